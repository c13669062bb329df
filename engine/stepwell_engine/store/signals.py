"""Buffered signals, and the idempotency keys of signals."""

from typing import NamedTuple

from stepwell_engine.machine.state import Signal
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


_OLDEST = """
SELECT id, answer FROM stepwell.signals WHERE instance_id = %s AND task = %s ORDER BY id LIMIT 1
"""


def read_oldest(connection: Connection, instance_id: str, task: str) -> Signal | None:
    row = connection.execute(_OLDEST, [instance_id, task]).fetchone()
    return Signal(*row) if row else None
