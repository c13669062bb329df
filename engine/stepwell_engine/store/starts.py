"""What a start may carry besides its input: an idempotency key and labels."""

from collections.abc import Mapping
from typing import NamedTuple

from stepwell_engine.machine.state import Status
from stepwell_engine.store.database import Connection
from stepwell_schema.values import dumps

# It waits for a transaction that has taken the same key, and then does nothing if that committed.
# In one order, so that two servers never wait for each other.
_TAKE_KEYS = """
    INSERT INTO stepwell.idempotency_keys (key, instance_id, digest)
    SELECT key, id, decode(digest, 'hex')
    FROM jsonb_to_recordset(%s::jsonb) AS given (key text, id uuid, digest text)
    ORDER BY key COLLATE "C"
    ON CONFLICT (key) DO NOTHING
    RETURNING instance_id::text
"""

_READ_KEY_HOLDER = """
    SELECT k.digest, i.id::text, i.process, i.version, i.status
    FROM stepwell.idempotency_keys k JOIN stepwell.instances i ON i.id = k.instance_id
    WHERE k.key = %s
"""

_INSERT_LABELS = """
    INSERT INTO stepwell.labels (instance_id, label, created_at)
    SELECT given.id, given.label, (SELECT created_at FROM stepwell.instances WHERE id = given.id)
    FROM jsonb_to_recordset(%s::jsonb) AS given (id uuid, label text)
"""


class IdempotencyKey(NamedTuple):
    text: str
    digest: bytes
    """Equal for requests that are the same."""


class KeyHolder(NamedTuple):
    digest: bytes
    id: str
    process: str
    version: int
    status: Status


def take_keys(connection: Connection, by_instance: Mapping[str, IdempotencyKey]) -> set[str]:
    """Reserve each instance's key, and return the ids of those whose key was free."""
    rows = [
        {"key": key.text, "id": instance_id, "digest": key.digest.hex()}
        for instance_id, key in by_instance.items()
    ]
    return {row[0] for row in connection.execute(_TAKE_KEYS, [dumps(rows)]).fetchall()}


def read_key_holder(connection: Connection, key: str) -> KeyHolder | None:
    row = connection.execute(_READ_KEY_HOLDER, [key]).fetchone()
    return KeyHolder(*row) if row else None


def insert_labels(connection: Connection, by_instance: Mapping[str, Mapping[str, str]]) -> None:
    """Store the labels of instances that have just been inserted."""
    rows = [
        {"id": instance_id, "label": f"{key}:{value}"}
        for instance_id, labels in by_instance.items()
        for key, value in labels.items()
    ]
    connection.execute(_INSERT_LABELS, [dumps(rows)])
