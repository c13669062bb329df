"""Get and list definitions."""

from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.operations.replies import Reply, page_reply, present
from stepwell_engine.store import definitions
from stepwell_engine.store.paging import PageRequest
from stepwell_schema.time import time_text


def get_definition(
    engine: Engine, name: str, *, version: int = 0, channel: str | None = None
) -> Reply:
    chosen = engine.catalog.choose(name, version=version, channel=channel)
    with engine.database.connection() as connection:
        created_at = definitions.read_created_at(connection, name, chosen.version)
    return {
        "name": name,
        "version": chosen.version,
        "created_at": time_text(created_at, milliseconds=True),
        "definition": chosen.definition.document,
    }


def list_definitions(
    engine: Engine,
    request: PageRequest,
    *,
    name: str | None = None,
    created_after_ms: int = 0,
    created_before_ms: int = 0,
) -> Reply:
    with engine.database.connection() as connection:
        page = definitions.list_versions(
            connection,
            request,
            name=name,
            created_after_ms=created_after_ms,
            created_before_ms=created_before_ms,
        )
    return page_reply(page, _version)


def list_processes(engine: Engine, request: PageRequest) -> Reply:
    """The newest version of each process, by name, with the process's first channels."""

    def process(row: dict[str, Any]) -> Reply:
        document = engine.catalog.choose(row["name"], version=row["version"]).definition.document
        return {
            "name": row["name"],
            "version": row["version"],
            "channels": row["channels"],
            "created_at": time_text(row["created_at"], milliseconds=True),
            "description": document.get("description") if isinstance(document, dict) else None,
        }

    with engine.database.connection() as connection:
        page = definitions.list_processes(connection, request)
    return page_reply(page, process)


def _version(row: dict[str, Any]) -> Reply:
    return present(
        name=row["name"],
        version=row["version"],
        created_at=time_text(row["created_at"], milliseconds=True),
        raises=row["raises"] or None,
    )
