"""Set, delete, list and promote channel pointers, and find the pins that lag behind them."""

from collections.abc import Mapping

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid
from stepwell_engine.operations.replies import Reply, page_reply, present
from stepwell_engine.store import channels, definitions
from stepwell_engine.store.channels import Pointer
from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import PageRequest
from stepwell_schema.definition import child_refs


def set_channel(engine: Engine, name: str, channel: str, version: int) -> Reply:
    engine.catalog.choose(name, version=version)  # Refuses a version that is not stored.
    with engine.database.connection() as connection:
        definitions.point_channel(connection, channel, {name: version})
    return {"name": name, "channel": channel, "version": version}


def delete_channel(engine: Engine, name: str, channel: str) -> Reply:
    with engine.database.connection() as connection:
        channels.delete_pointer(connection, name, channel)
    return {"deleted": True}


def list_channels(engine: Engine, name: str, request: PageRequest) -> Reply:
    with engine.database.connection() as connection:
        page = channels.list_pointers(connection, name, request)
    return page_reply(page, lambda row: {"channel": row["channel"], "version": row["version"]})


def promote_channel(
    engine: Engine, source: str, target: str, *, process: str | None = None
) -> Reply:
    """Copy all the pointers of `source`, or those of one process and its descendants."""
    if source == target:
        raise Invalid("from and to are the same channel")
    names = _reached(engine, process, _read_channel(engine, source)) if process else None

    def write(connection: Connection) -> dict[str, int]:
        # Otherwise two promotions in opposite directions could swap their channels.
        definitions.lock_registry(connection)
        return channels.copy_pointers(connection, source, target, names=names)

    copied = engine.database.transaction(write)
    promoted = [{"name": name, "version": copied[name]} for name in sorted(copied)]
    return {"from": source, "to": target, "promoted": promoted}


def channel_status(engine: Engine, channel: str) -> list[Reply]:
    pointers = _read_channel(engine, channel)
    return [
        present(name=name, version=pointer.version, stale_refs=_stale(engine, name, pointers))
        for name, pointer in pointers.items()
    ]


def _read_channel(engine: Engine, channel: str) -> dict[str, Pointer]:
    with engine.database.connection() as connection:
        return channels.read_channel(connection, channel)


def _reached(engine: Engine, process: str, pointers: Mapping[str, Pointer]) -> set[str]:
    """The process and its descendants, as far as they are on the channel."""
    reached, ahead = set(), [process]
    while ahead:
        name = ahead.pop()
        if name in pointers and name not in reached:
            reached.add(name)
            parent = engine.catalog.choose(name, version=pointers[name].version)
            ahead += [ref.name for _, ref in child_refs(parent.definition)]
    return reached


def _stale(engine: Engine, name: str, pointers: Mapping[str, Pointer]) -> list[Reply] | None:
    """The children that this process runs at a lower version than the channel has."""
    if not pointers[name].from_batch:
        return None
    parent = engine.catalog.choose(name, version=pointers[name].version)
    # A child_map may name one child under several keys.
    calls = dict.fromkeys(
        (task.id, ref.name, ref.version or parent.pins.processes.get(ref.name))
        for task, ref in child_refs(parent.definition)
    )
    return [
        {
            "task_id": task_id,
            "child_name": child,
            "baked_version": baked,
            "channel_version": pointers[child].version,
        }
        for task_id, child, baked in calls
        if baked and child in pointers and baked < pointers[child].version
    ] or None
