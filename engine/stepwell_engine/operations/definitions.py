"""Get and list definitions."""

from functools import partial
from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.operations.replies import Reply, page_reply
from stepwell_engine.operations.versions import list_versions, version_reply
from stepwell_engine.store import definitions
from stepwell_engine.store.paging import PageRequest
from stepwell_schema.time import time_text

list_definitions = partial(list_versions, definitions.DEFINITIONS)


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


def list_processes(engine: Engine, request: PageRequest) -> Reply:
    """The newest version of each process, by name, with the process's first channels."""

    def process(row: dict[str, Any]) -> Reply:
        document = engine.catalog.choose(row["name"], version=row["version"]).definition.document
        return version_reply(row) | {
            "channels": row["channels"],
            "description": document.get("description") if isinstance(document, dict) else None,
        }

    with engine.database.connection() as connection:
        page = definitions.DEFINITIONS.list_newest(connection, request)
    return page_reply(page, process)
