"""The queries that definitions and rulesets share. Both are stored as numbered versions by name."""

from dataclasses import dataclass
from typing import Annotated, Any

from stepwell_engine.records import Name, Record, Version, Warnings, about
from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import (
    Integer,
    Listing,
    Page,
    PageRequest,
    Text,
    Time,
    read_page,
)

# Every name has a version 1, so the first half finds each name once.
_NEWEST_VERSIONS = """
    (SELECT name FROM stepwell.{table} WHERE version = 1) AS names, LATERAL (
        SELECT version, created_at, actor FROM stepwell.{table}
        WHERE name = names.name ORDER BY version DESC LIMIT 1
    ) AS newest
"""

_FILTERS = {
    "name": "name = %(name)s",
    "reach": "name = ANY(%(reach)s::text[])",
    "created_after_ms": "created_at >= %(created_after_ms)s",
    "created_before_ms": "created_at < %(created_before_ms)s",
}


class Saved(Record):
    """The version that is stored."""

    name: Name
    version: Version
    saved: Annotated[bool, about("False if that version was there before.")]
    warnings: Warnings = None


@dataclass(frozen=True, slots=True, kw_only=True)
class VersionTable:
    """A table of versions. Its texts are SQL, and never come from a request."""

    table: str
    newest_listing: str
    """The name of the list of newest versions, which its cursors are tied to."""
    columns: str = "name, version, created_at, actor"
    large: tuple[str, ...] = ()
    newest_columns: str = "name, version, created_at, actor"

    def list_versions(self, connection: Connection, request: PageRequest, **filters: Any) -> Page:
        """List every version that passes the filters, which are named as in `_FILTERS`."""
        listing = Listing(
            name=self.table,
            columns=self.columns,
            large=self.large,
            source=f"stepwell.{self.table}",
            sorts={
                "created": {"created_at": Time, "name": Text, "version": Integer},
                "name": {"name": Text, "version": Integer},
            },
        )
        return read_page(connection, listing, request, conditions=_FILTERS, values=filters)

    def list_newest(self, connection: Connection, request: PageRequest, **filters: Any) -> Page:
        """List the newest version of each name."""
        listing = Listing(
            name=self.newest_listing,
            columns=self.newest_columns,
            source=_NEWEST_VERSIONS.format(table=self.table),
            sorts={"name": {"name": Text}},
            default_order="asc",
        )
        return read_page(connection, listing, request, conditions=_FILTERS, values=filters)
