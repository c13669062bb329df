"""Reading, copying and deleting channel pointers. `definitions.point_channel` sets them."""

from collections.abc import Collection
from typing import NamedTuple

from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.definitions import MOVE_CHANNEL
from stepwell_engine.store.paging import Listing, Page, PageRequest, Text, read_page

_READ_CHANNEL = """
    SELECT name, version, digest IS NOT NULL
    FROM stepwell.channels JOIN stepwell.definitions USING (name, version)
    WHERE channel = %s ORDER BY name
"""

_COPY = f"""
    INSERT INTO stepwell.channels (name, channel, version, actor)
    SELECT name, %(target)s, version, %(actor)s FROM stepwell.channels
    WHERE channel = %(source)s AND (%(names)s::text[] IS NULL OR name = ANY(%(names)s::text[]))
    ON CONFLICT (name, channel) {MOVE_CHANNEL}
    RETURNING name, version
"""

_DELETE = "DELETE FROM stepwell.channels WHERE name = %s AND channel = %s"

_LISTING = Listing(
    name="channels",
    columns="channel, version, actor",
    source="stepwell.channels",
    sorts={"channel": {"channel": Text}},
    default_order="asc",
)


class Pointer(NamedTuple):
    version: int
    from_batch: bool
    """Whether a batch stored that version, and not a put."""


def read_channel(connection: Connection, channel: str) -> dict[str, Pointer]:
    """Read a channel's version of each process, in order of name."""
    return {name: Pointer(*rest) for name, *rest in connection.execute(_READ_CHANNEL, [channel])}


def copy_pointers(
    connection: Connection,
    source: str,
    target: str,
    *,
    names: Collection[str] | None,
    actor: str | None,
) -> dict[str, int]:
    """Copy one channel's versions to another, and return them. `names` None copies all."""
    values = {"source": source, "target": target, "names": None if names is None else list(names)}
    return dict(connection.execute(_COPY, values | {"actor": actor}).fetchall())


def delete_pointer(connection: Connection, name: str, channel: str) -> None:
    connection.execute(_DELETE, [name, channel])


def list_pointers(
    connection: Connection, name: str, request: PageRequest, processes: reach.Reach
) -> Page:
    conditions = {"name": "name = %(name)s", "reach": "name = ANY(%(reach)s::text[])"}
    values = {"name": name, "reach": reach.names(processes)}
    return read_page(connection, _LISTING, request, conditions=conditions, values=values)
