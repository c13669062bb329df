"""Set, delete, list and promote channel pointers, and find the pins that lag behind them."""

from collections.abc import Collection, Mapping
from typing import Annotated

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import Actor, Name, Record, Version, about
from stepwell_engine.store import channels, definitions
from stepwell_engine.store.channels import Pointer
from stepwell_engine.store.database import Connection
from stepwell_schema.definition import child_refs

ChannelName = Annotated[str, about(example="staging")]


class Channel(Record):
    """A channel of a process, and the version that it points at."""

    name: Name
    channel: ChannelName
    version: Version


class ListedChannel(Record):
    channel: ChannelName
    version: Version
    actor: Actor = None


class ProcessVersion(Record):
    name: Name
    version: Version


class Promotion(Record, rename={"source": "from", "target": "to"}):
    """The pointers that were copied, by name."""

    source: ChannelName
    target: Annotated[str, about(example="production")]
    promoted: list[ProcessVersion]


class StaleRef(Record):
    """A child task whose pin or `version` is below the child's version on the channel."""

    task_id: str
    child_name: str
    baked_version: Version
    channel_version: Version


class ChannelMember(ProcessVersion):
    """Each process on the channel, by name."""

    stale_refs: list[StaleRef] | None = None


def set_channel(
    engine: Engine, name: str, channel: str, version: int, *, caller: Principal = EVERYONE
) -> Channel:
    caller.require_reach(name)
    engine.catalog.choose(name, version=version)  # Refuses a version that is not stored.
    with engine.database.connection() as connection:
        definitions.point_channel(connection, channel, {name: version}, actor=caller.actor)
    return Channel(name, channel, version)


def delete_channel(
    engine: Engine, name: str, channel: str, *, caller: Principal = EVERYONE
) -> None:
    caller.require_reach(name)
    with engine.database.connection() as connection:
        channels.delete_pointer(connection, name, channel)


def list_channels(
    engine: Engine, name: str, request: PageRequest, *, caller: Principal = EVERYONE
) -> PageOf[ListedChannel]:
    with engine.database.connection() as connection:
        page = channels.list_pointers(connection, name, request, caller.processes)
    return page.of(lambda row: ListedChannel(row["channel"], row["version"], row["actor"]))


def promote_channel(
    engine: Engine,
    source: str,
    target: str,
    *,
    process: str | None = None,
    caller: Principal = EVERYONE,
) -> Promotion:
    """Copy the pointers of `source` in reach: all, or those of one process and its descendants."""
    if source == target:
        raise Invalid("from and to are the same channel")
    names: Collection[str] | None = caller.processes
    if process:
        caller.require_reach(process)
        names = _reached(engine, process, _read_channel(engine, source, caller))

    def write(connection: Connection) -> dict[str, int]:
        # Otherwise two promotions in opposite directions could swap their channels.
        definitions.lock_registry(connection)
        return channels.copy_pointers(connection, source, target, names=names, actor=caller.actor)

    copied = engine.database.transaction(write)
    return Promotion(source, target, [ProcessVersion(*pair) for pair in sorted(copied.items())])


def channel_status(
    engine: Engine, channel: str, *, caller: Principal = EVERYONE
) -> list[ChannelMember]:
    pointers = _read_channel(engine, channel, caller)
    return [
        ChannelMember(name, pointer.version, _stale(engine, name, pointers))
        for name, pointer in pointers.items()
    ]


def _read_channel(engine: Engine, channel: str, caller: Principal) -> dict[str, Pointer]:
    with engine.database.connection() as connection:
        pointers = channels.read_channel(connection, channel)
    return {name: pointer for name, pointer in pointers.items() if caller.reaches(name)}


def _reached(engine: Engine, process: str, pointers: Mapping[str, Pointer]) -> set[str]:
    """Return the names of the process and of those descendants that are on the channel."""
    reached, ahead = set(), [process]
    while ahead:
        name = ahead.pop()
        if name in pointers and name not in reached:
            reached.add(name)
            parent = engine.catalog.choose(name, version=pointers[name].version)
            ahead += [ref.name for _, ref in child_refs(parent.definition)]
    return reached


def _stale(engine: Engine, name: str, pointers: Mapping[str, Pointer]) -> list[StaleRef] | None:
    """Find the children that this process runs at a lower version than the channel has."""
    if not pointers[name].from_batch:
        return None
    parent = engine.catalog.choose(name, version=pointers[name].version)
    # A child_map may name one child under several keys.
    calls = dict.fromkeys(
        (task.id, ref.name, ref.version or parent.pins.processes.get(ref.name))
        for task, ref in child_refs(parent.definition)
    )
    return [
        StaleRef(task_id, child, baked, pointers[child].version)
        for task_id, child, baked in calls
        if baked and child in pointers and baked < pointers[child].version
    ] or None
