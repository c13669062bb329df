"""SQL that keeps a token to the trees of its processes, which are the parameter `reach`.

An instance or a wait has a `root_process` only if that is not its own `process`. So the indexes on
that column hold nothing for roots, which the indexes on `process` find.
"""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from stepwell_engine.store.database import Connection

Reach = Collection[str] | None
"""The names of the processes. None is all of them."""

IN_REACH = "coalesce(root_process, process) = ANY(%(reach)s::text[])"


class Part(NamedTuple):
    """Rows that one index gives in order, for each process that is reached."""

    column: str
    condition: str


# The arrays are as `Listing.within` explains.
_PARTS = (
    Part("process", "process = ANY(ARRAY[reached]) AND root_process IS NULL"),
    Part("root_process", "root_process = ANY(ARRAY[reached]) AND root_process IS NOT NULL"),
)


def names(reach: Reach) -> list[str] | None:
    """Return the value of the parameter `reach`."""
    return None if reach is None else sorted(reach)


def condition(reach: Reach) -> str:
    """Return the condition on an instance or a wait, which costs nothing without a limit."""
    return "true" if reach is None else IN_REACH


def first_of_each(source: str, where: str, *, key: Collection[str], order: str, limit: int) -> str:
    """Return a source with the first `limit` rows that pass `where` of each process in reach.

    The first `limit` of them all are among those, and no walk passes over other trees' roots.
    """
    walks = " UNION ALL ".join(
        f"""(
            SELECT * FROM {source} WHERE {part.condition} AND {where}
            ORDER BY {", ".join(f"{name} {order}" for name in (part.column, *key))} LIMIT {limit}
        )"""
        for part in _PARTS
    )
    return f"(SELECT walked.* FROM unnest(%(reach)s::text[]) reached, LATERAL ({walks}) walked)"


def has_instance(connection: Connection, instance_id: UUID, reach: Reach) -> bool:
    query = f"SELECT FROM stepwell.instances WHERE id = %(id)s AND {condition(reach)}"
    return connection.execute(query, {"id": instance_id, "reach": names(reach)}).rowcount == 1
