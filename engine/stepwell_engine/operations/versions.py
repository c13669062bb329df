"""List the versions of definitions or of rulesets."""

from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.operations.replies import Reply, page_reply, present
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.versions import VersionTable
from stepwell_schema.time import time_text


def list_versions(
    table: VersionTable,
    engine: Engine,
    request: PageRequest,
    *,
    name: str | None = None,
    created_after_ms: int = 0,
    created_before_ms: int = 0,
) -> Reply:
    with engine.database.connection() as connection:
        page = table.list_versions(
            connection,
            request,
            name=name,
            created_after_ms=created_after_ms,
            created_before_ms=created_before_ms,
        )
    return page_reply(page, version_reply)


def version_reply(row: dict[str, Any]) -> Reply:
    return present(
        name=row["name"],
        version=row["version"],
        created_at=time_text(row["created_at"], milliseconds=True),
        raises=row.get("raises") or None,
    )
