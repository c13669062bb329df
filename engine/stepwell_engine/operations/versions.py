"""List the versions of definitions or of rulesets."""

from typing import Annotated, Any

from stepwell_engine.engine import Engine
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import Actor, Name, Record, Time, Version, about
from stepwell_engine.store.versions import VersionTable
from stepwell_schema.time import time_text


class StoredVersion(Record):
    name: Name
    version: Version
    created_at: Time


class ListedVersion(StoredVersion):
    raises: Annotated[list[str] | None, about("The codes that a process can raise.")] = None
    actor: Actor = None


def list_versions(
    table: VersionTable, engine: Engine, request: PageRequest, **filters: Any
) -> PageOf[ListedVersion]:
    """List versions, filtered by any of `name`, `created_after_ms` and `created_before_ms`."""
    with engine.database.connection() as connection:
        return table.list_versions(connection, request, **filters).of(listed_version)


def listed_version(row: dict[str, Any]) -> ListedVersion:
    created_at = time_text(row["created_at"], milliseconds=True)
    raises = row.get("raises") or None
    return ListedVersion(row["name"], row["version"], created_at, raises, row["actor"])
