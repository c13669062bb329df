"""Writing and trimming the audit trail. Most entries go in with their transition."""

from collections.abc import Sequence

from msgspec.structs import asdict

from stepwell_engine.machine import log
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


_MOST_PER_TRIM = 20_000

# It goes on from the last gap, so the entries that were kept there are not read again.
_DROP_MIDDLE = """
WITH gap AS (
    SELECT time, id, dropped FROM stepwell.log_gaps WHERE instance_id = %(id)s
), oldest AS (
    SELECT time, id FROM gap
    UNION ALL
    (SELECT time, id FROM stepwell.logs WHERE instance_id = %(id)s AND NOT EXISTS (SELECT FROM gap)
     ORDER BY time, id OFFSET %(first)s LIMIT 1)
), newest AS (
    SELECT time, id FROM stepwell.logs WHERE instance_id = %(id)s
    ORDER BY time DESC, id DESC OFFSET %(newest)s LIMIT 1
), gone AS (
    DELETE FROM stepwell.logs WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM stepwell.logs
        WHERE instance_id = %(id)s AND event <> ALL(%(kept)s)
            AND (time, id) >= ((SELECT time FROM oldest), (SELECT id FROM oldest))
            AND (time, id) <= ((SELECT time FROM newest), (SELECT id FROM newest))
        ORDER BY time, id LIMIT %(most)s))
    RETURNING time, id, event
)
SELECT time, id, coalesce((SELECT dropped FROM gap), 0)
    + count(*) FILTER (WHERE event <> 'entries_dropped') OVER ()
FROM gone ORDER BY time DESC, id DESC LIMIT 1
"""

_MARK_GAP = """
WITH marked AS (
    INSERT INTO stepwell.logs (instance_id, time, id, level, event, message, meta)
    OVERRIDING SYSTEM VALUE
    VALUES (%(instance)s, %(time)s, %(id)s, %(level)s, %(event)s, %(message)s, %(meta)s)
)
INSERT INTO stepwell.log_gaps (instance_id, time, id, dropped)
VALUES (%(instance)s, %(time)s, %(id)s, %(dropped)s)
ON CONFLICT (instance_id) DO UPDATE
SET time = excluded.time, id = excluded.id, dropped = excluded.dropped
"""


def trim(connection: Connection, instance_id: str) -> None:
    """Drop the middle of a long log, and leave one entry there that counts all that were dropped.

    It needs a transaction, and does nothing if somebody else is trimming that log.
    """
    lock = "SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))"
    if not connection.execute(lock, [f"log {instance_id}"]).fetchall()[0][0]:
        return
    ends = {"first": log.FIRST_KEPT, "newest": log.NEWEST_KEPT, "kept": list(log.ALWAYS_KEPT)}
    params = {"id": instance_id, "most": _MOST_PER_TRIM, **ends}
    if last := connection.execute(_DROP_MIDDLE, params, prepare=False).fetchone():
        time, entry_id, dropped = last
        place = {"instance": instance_id, "time": time, "id": entry_id, "dropped": dropped}
        connection.execute(_MARK_GAP, asdict(log.gap(dropped)) | place)
