"""Get and list definitions."""

from functools import partial
from typing import Annotated, Any

from stepwell_engine.engine import Engine
from stepwell_engine.operations.channels import ListedChannel
from stepwell_engine.operations.versions import StoredVersion, list_versions
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import (
    about,
)
from stepwell_engine.store import definitions
from stepwell_schema.time import time_text

list_definitions = partial(list_versions, definitions.DEFINITIONS)


class StoredDefinition(StoredVersion):
    """One version of a process."""

    definition: Annotated[Any, about(component="Definition")]


class ListedProcess(StoredVersion):
    channels: list[ListedChannel]
    description: str | None


def get_definition(
    engine: Engine, name: str, *, version: int = 0, channel: str | None = None
) -> StoredDefinition:
    chosen = engine.catalog.choose(name, version=version, channel=channel)
    created = time_text(chosen.created_at, milliseconds=True)
    return StoredDefinition(name, chosen.version, created, chosen.definition.document)


def list_processes(engine: Engine, request: PageRequest) -> PageOf[ListedProcess]:
    """List the newest version of each process, by name, with the process's first channels."""

    def process(row: dict[str, Any]) -> ListedProcess:
        name, version = row["name"], row["version"]
        document: Any = engine.catalog.choose(name, version=version).definition.document
        created_at = time_text(row["created_at"], milliseconds=True)
        channels = [ListedChannel(**pointer) for pointer in row["channels"]]
        return ListedProcess(name, version, created_at, channels, document.get("description"))

    with engine.database.connection() as connection:
        page = definitions.DEFINITIONS.list_newest(connection, request)
    return page.of(process)
