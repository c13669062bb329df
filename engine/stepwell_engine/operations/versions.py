"""List the versions of definitions or of rulesets."""

from typing import Annotated, Any

from stepwell_engine.engine import Engine
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import Name, Record, Time, Version, about
from stepwell_engine.store.versions import VersionTable
from stepwell_schema.time import time_text


class StoredVersion(Record):
    name: Name
    version: Version
    created_at: Time


class ListedVersion(StoredVersion):
    raises: Annotated[list[str] | None, about("The codes that a process can raise.")] = None


def list_versions(
    table: VersionTable,
    engine: Engine,
    request: PageRequest,
    *,
    name: str | None = None,
    created_after_ms: int = 0,
    created_before_ms: int = 0,
) -> PageOf[ListedVersion]:
    with engine.database.connection() as connection:
        page = table.list_versions(
            connection,
            request,
            name=name,
            created_after_ms=created_after_ms,
            created_before_ms=created_before_ms,
        )
    return page.of(listed_version)


def listed_version(row: dict[str, Any]) -> ListedVersion:
    created_at = time_text(row["created_at"], milliseconds=True)
    return ListedVersion(row["name"], row["version"], created_at, row.get("raises") or None)
