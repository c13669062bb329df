"""Creating, locking and reading instances for the machine.

Lists travel as one JSON parameter, which is far cheaper to build than an array per column.
Whoever waits for several rows locks them in the order of `(depth, id)`.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.json import Decoder

from stepwell_engine.machine import slots
from stepwell_engine.machine.creation import Placed
from stepwell_engine.machine.state import Instance
from stepwell_engine.store import plans
from stepwell_engine.store.database import Connection
from stepwell_engine.store.logs import ENTRY_COLUMNS, ENTRY_RECORD
from stepwell_engine.store.starts import insert_labels
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps

WAKE_UP = """
    i.id::text, i.step, i.pool, stepwell.now(), i.due_at, i.process, i.task, i.root_process,
    i.priority"""
"""The columns of a `WakeUp`, from instances `i`."""

_WAIT = """CASE WHEN i.waits > 0 THEN (
    SELECT w FROM stepwell.waits w WHERE w.instance_id = i.id AND w.number = i.waits
) END AS wait"""
INSTANCE = ", ".join(
    _WAIT if name == "wait" else f"i.{name}" for name in Instance.__struct_fields__
)
"""The columns of an `Instance`, from instances `i`."""

_INSERT = f"""
WITH placed AS MATERIALIZED (
    SELECT p.id, p.root_id, p.parent_id, p.depth, p.parent_step, p.position, p.status, p.phase, n.*,
        p.root_process, CASE WHEN p.is_due THEN stepwell.now() END AS due_at
    FROM jsonb_to_recordset(%(placed)s::jsonb) AS p(
            id uuid, new jsonb, root_id uuid, root_process text, parent_id uuid, depth integer,
            parent_step bigint, position integer, status text, phase text, is_due boolean),
        jsonb_to_record(p.new) AS n(
            process text, version integer, task text, pool text, calls boolean, input text,
            entry jsonb, marks text, vars text, scheduled_at timestamptz, on_end jsonb,
            priority text, lock jsonb, trace jsonb)
), inputs AS (
    INSERT INTO stepwell.payloads (instance_id, slot, position, value)
    SELECT id, '{slots.INPUT}', 0, input FROM placed
    UNION ALL
    SELECT id, '{slots.MARKS}', 1, marks FROM placed WHERE marks IS NOT NULL
    UNION ALL
    SELECT id, '{slots.VARS}', 1, vars FROM placed WHERE vars IS NOT NULL
), entries AS (
    INSERT INTO stepwell.logs (instance_id, time, {ENTRY_COLUMNS})
    SELECT id, stepwell.now(), e.*
    FROM placed, LATERAL (SELECT {ENTRY_COLUMNS} FROM jsonb_to_record(entry) AS e({ENTRY_RECORD})) e
)
INSERT INTO stepwell.instances AS i (
    id, process, version, root_id, parent_id, depth, parent_step, position, task, pool, calls,
    status, phase, created_at, updated_at, due_at, expected_at, root_process, scheduled_at, on_end,
    priority, lock, trace)
SELECT id, process, version, root_id, parent_id, depth, parent_step, position, task, pool, calls,
    status, phase, stepwell.now(), stepwell.now(), due_at, due_at, root_process, scheduled_at,
    on_end, priority, lock, trace
FROM placed
RETURNING {WAKE_UP}
"""


def insert(connection: Connection, placed: Sequence[Placed]) -> list[WakeUp]:
    """Store new instances. Labels take a second statement, and so need a transaction."""
    rows = connection.execute(_INSERT, {"placed": dumps(placed)}).fetchall()
    if labels := {one.id: one.new.labels for one in placed if one.new.labels}:
        insert_labels(connection, labels)
    return [wake_up for row in rows if (wake_up := WakeUp(*row)).due_at]


_BY_IDS = f"stepwell.instances i WHERE id = ANY({plans.array('ids')}) ORDER BY depth, id"


def _array_text(ids: Collection[str]) -> str:
    """Write the ids as an array's text, which is far quicker to build than a list is to adapt."""
    return f"{{{','.join(ids)}}}"


def lock(connection: Connection, ids: Collection[str]) -> None:
    """Lock the rows. Read them afterwards, so that their waits and the time are current too."""
    connection.execute(f"SELECT FROM {_BY_IDS} FOR NO KEY UPDATE", {"ids": _array_text(ids)})


class Found(NamedTuple):
    instances: list[Instance]
    now: datetime


_instances = Decoder(list[Instance])


def select(connection: Connection, source: str, params: dict[str, object]) -> Found:
    """Read the instances `i` of `source`, which is the SQL that follows `FROM`."""
    query = f"""
        SELECT coalesce(json_agg(found), '[]')::text, stepwell.now()
        FROM (SELECT {INSTANCE} FROM {source}) found
    """
    text, now = connection.execute(query, params).fetchall()[0]
    return Found(_instances.decode(text), now)


def read(connection: Connection, ids: Collection[str]) -> Found:
    """Read those of the instances that exist, parents before their children."""
    return select(connection, _BY_IDS, {"ids": _array_text(ids)})


def read_slots(connection: Connection, instance_id: str) -> list[str]:
    query = "SELECT slot FROM stepwell.payloads WHERE instance_id = %s"
    return [row[0] for row in connection.execute(query, [instance_id])]


_READ_VALUES = "SELECT slot, value FROM stepwell.payloads WHERE instance_id = %s AND slot = ANY(%s)"


def read_values(connection: Connection, instance_id: str, wanted: Iterable[str]) -> dict[str, str]:
    """Return the JSON text of each slot, with `null` for one that is not stored."""
    values = dict.fromkeys(wanted, "null")
    return values | dict(connection.execute(_READ_VALUES, [instance_id, list(values)]).fetchall())
