"""The idempotency keys of signals, and the signals that no task has read."""

from collections.abc import Collection
from typing import NamedTuple

from stepwell_engine.store.database import Connection
from stepwell_engine.store.starts import IdempotencyKey


class KeyedSignal(NamedTuple):
    """What is remembered of the first signal that had a key."""

    digest: bytes
    delivered: bool


def read_keyed(connection: Connection, instance_id: str, key: str) -> KeyedSignal | None:
    query = "SELECT digest, delivered FROM stepwell.signal_keys WHERE instance_id = %s AND key = %s"
    row = connection.execute(query, [instance_id, key]).fetchone()
    return KeyedSignal(*row) if row else None


_INSERT_KEY = """
INSERT INTO stepwell.signal_keys (instance_id, key, digest, delivered) VALUES (%s, %s, %s, %s)
"""


def insert_key(
    connection: Connection, instance_id: str, key: IdempotencyKey, *, delivered: bool
) -> None:
    connection.execute(_INSERT_KEY, [instance_id, key.text, key.digest, delivered])


_READ_UNREAD = """
SELECT instance_id::text, id, task FROM stepwell.signals
WHERE instance_id = ANY(%s::uuid[]) ORDER BY id
"""


def read_unread(connection: Connection, instance_ids: Collection[str]) -> dict[str, dict[int, str]]:
    """For each instance that has signals buffered, the task of each by its id, oldest first."""
    unread: dict[str, dict[int, str]] = {}
    for instance_id, signal_id, task in connection.execute(_READ_UNREAD, [list(instance_ids)]):
        unread.setdefault(instance_id, {})[signal_id] = task
    return unread
