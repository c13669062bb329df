"""Get and list definitions."""

from typing import Annotated, Any

from stepwell_engine.catalog import require_visible
from stepwell_engine.engine import Engine
from stepwell_engine.operations.channels import ListedChannel
from stepwell_engine.operations.versions import ListedVersion, StoredVersion, list_versions
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import Actor, about
from stepwell_engine.store import definitions, reach
from stepwell_schema.time import time_text


class StoredDefinition(StoredVersion):
    """One version of a process."""

    definition: Annotated[Any, about(component="Definition")]
    actor: Actor = None


class ListedProcess(StoredVersion):
    channels: list[ListedChannel]
    description: str | None


def get_definition(
    engine: Engine,
    name: str,
    *,
    version: int = 0,
    channel: str | None = None,
    caller: Principal = EVERYONE,
) -> StoredDefinition:
    require_visible(name, caller)
    chosen = engine.catalog.choose(name, version=version, channel=channel)
    created = time_text(chosen.created_at, milliseconds=True)
    return StoredDefinition(name, chosen.version, created, chosen.definition.document, chosen.actor)


def list_definitions(
    engine: Engine, request: PageRequest, *, caller: Principal = EVERYONE, **filters: Any
) -> PageOf[ListedVersion]:
    names = reach.names(caller.processes)
    return list_versions(definitions.DEFINITIONS, engine, request, reach=names, **filters)


def list_processes(
    engine: Engine, request: PageRequest, *, caller: Principal = EVERYONE
) -> PageOf[ListedProcess]:
    """List the newest version of each process, by name, with the process's first channels."""

    def process(row: dict[str, Any]) -> ListedProcess:
        name, version = row["name"], row["version"]
        document: Any = engine.catalog.choose(name, version=version).definition.document
        created_at = time_text(row["created_at"], milliseconds=True)
        channels = [ListedChannel(**pointer) for pointer in row["channels"]]
        return ListedProcess(name, version, created_at, channels, document.get("description"))

    with engine.database.connection() as connection:
        page = definitions.DEFINITIONS.list_newest(
            connection, request, reach=reach.names(caller.processes)
        )
    return page.of(process)
