"""Writing the audit trail. Most entries go in with the transition that they tell of."""

from collections.abc import Sequence

from stepwell_engine.machine.log import Entry
from stepwell_engine.store.database import Connection
from stepwell_schema.values import dumps

ENTRY_COLUMNS = "level, event, task, message, code, data, meta"
ENTRY_RECORD = "level text, event text, task text, message text, code text, data text, meta text"

_APPEND = f"""
INSERT INTO stepwell.logs (instance_id, time, {ENTRY_COLUMNS})
SELECT (pair ->> 0)::uuid, coalesce(time, stepwell.now()), {ENTRY_COLUMNS}
FROM jsonb_array_elements(%s::jsonb) AS pair,
    jsonb_to_record(pair -> 1) AS e(time timestamptz, {ENTRY_RECORD}),
    LATERAL (SELECT FROM stepwell.instances WHERE id = (pair ->> 0)::uuid LIMIT 1) AS kept
"""


def append(connection: Connection, entries: Sequence[tuple[str, Entry]]) -> None:
    """Each entry comes with the id of its instance, and is dropped if that has been deleted."""
    connection.execute(_APPEND, [dumps(entries)])
