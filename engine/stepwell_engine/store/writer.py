"""The one statement that saves what the machine has decided, for any number of instances."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, astuple

from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.state import ACTIVE, Instance, Transition, Wait
from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.store import undos
from stepwell_engine.store.database import Connection
from stepwell_engine.store.instances import WAKE_UP
from stepwell_engine.store.logs import ENTRY_COLUMNS, ENTRY_RECORD
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps

_COLUMNS = ", ".join(
    name for name in Instance.__struct_fields__ if name not in ("id", "revision", "due_at", "wait")
)
_WAIT_COLUMNS = ["version", "offered", "assignee", "exclude", *Wait.__struct_fields__]


class _Change(Struct, kw_only=True, omit_defaults=True, gc=False):
    """A transition, as the statement reads it."""

    n: int
    id: str
    claim: str | None = None
    revision: int
    """The transition is saved only if the row still has this claim and revision."""
    patch: dict[str, Any]
    """The fields of the instance that changed."""
    due_at: datetime | None = None
    due_now: bool = False
    """The step is due at once, by the database's clock. A worker's own may be ahead of it."""
    needs_message: bool = False
    updated_at: datetime | None = None
    values: Sequence[tuple[str, int, str]] | None = None
    log: Sequence[Entry] | None = None
    used_signal: int | None = None
    new_signal: tuple[str, str] | None = None
    wait: dict[str, Any] | None = None
    """The wait's row, if it is new or changed."""
    ends_wait: bool = False
    offered: bool | None = None
    """Given when nothing else about the wait changes."""
    new_undos: Sequence[Undo] | None = None
    undo_depth: int | None = None
    """Given when the stack of undos shrinks to so many entries."""


# The check of claim and revision is the fence: a worker that stalled past its lease must not
# overwrite its successor, and no decision may overwrite a change that it has not seen. A row with
# the same revision and no claim has lost that in a crash, or was given up with nothing called.
_SAVE = f"""
WITH change AS MATERIALIZED (
    SELECT *, CASE WHEN due_now THEN stepwell.now() ELSE due_at END AS due
    FROM jsonb_to_recordset(%(changes)s::jsonb) AS c(
        n integer, id uuid, claim uuid, revision bigint, patch jsonb, due_at timestamptz,
        due_now boolean, needs_message boolean, updated_at timestamptz, "values" jsonb, log jsonb,
        used_signal bigint, new_signal jsonb, wait jsonb, ends_wait boolean, offered boolean,
        new_undos jsonb, undo_depth integer)
), locked AS (
    SELECT id FROM stepwell.instances WHERE id = ANY(ARRAY(SELECT id FROM change))
    ORDER BY depth, id FOR NO KEY UPDATE
), saved AS (
    UPDATE stepwell.instances i
    SET ({_COLUMNS}) = (SELECT {_COLUMNS} FROM jsonb_populate_record(i, c.patch)),
        revision = i.revision + 1,
        due_at = c.due,
        expected_at = CASE
            WHEN c.needs_message IS NULL THEN i.expected_at
            WHEN coalesce(c.patch ->> 'status', i.status) <> 'paused'
                AND c.due <= stepwell.now() + %(horizon_ms)s * interval '1 millisecond'
            THEN greatest(c.due, stepwell.now()) END,
        lease_until = CASE WHEN NOT c.patch ? 'claim' THEN i.lease_until END,
        updated_at = CASE WHEN c.updated_at IS NULL THEN i.updated_at
            ELSE greatest(i.updated_at, c.updated_at, stepwell.now()) END
    FROM change c
    WHERE i.id = ANY(ARRAY(SELECT id FROM locked)) AND i.id = c.id
        AND (i.claim IS NULL OR i.claim = c.claim) AND i.revision = c.revision
    RETURNING i.id, i.step, i.pool, i.due_at, i.process, i.task, i.root_process, i.priority,
        i.expected_at, CASE WHEN i.side IS NULL THEN i.id ELSE i.parent_id END AS owner_id,
        c.n, c.needs_message, c.values, c.log, c.used_signal, c.new_signal,
        c.wait, c.ends_wait, c.offered, c.new_undos, c.undo_depth
), written AS (
    INSERT INTO stepwell.payloads (instance_id, slot, position, value)
    SELECT saved.id, v ->> 0, (v ->> 1)::integer, v ->> 2
    FROM saved, jsonb_array_elements(saved.values) AS v
    ON CONFLICT (instance_id, slot) DO UPDATE SET value = excluded.value
), logged AS (
    INSERT INTO stepwell.logs (instance_id, time, {ENTRY_COLUMNS})
    SELECT saved.owner_id, coalesce(e.time, stepwell.now()), e.{ENTRY_COLUMNS.replace(", ", ", e.")}
    FROM saved, jsonb_to_recordset(saved.log) AS e(time timestamptz, {ENTRY_RECORD})
){{more}}
SELECT i.n, i.needs_message AND i.expected_at IS NOT NULL, {WAKE_UP} FROM saved i ORDER BY i.n
"""

# Apart, so that a batch with no external task does not pay for them. The parts of a statement do
# not see each other's rows, so ending a wait leaves the next one alone.
_SAVE_WAITS_AND_SIGNALS = f""", used_signals AS (
    DELETE FROM stepwell.signals
    WHERE instance_id = ANY(ARRAY(SELECT id FROM saved WHERE used_signal IS NOT NULL))
        AND id = ANY(ARRAY(SELECT used_signal FROM saved WHERE used_signal IS NOT NULL))
), new_signals AS (
    INSERT INTO stepwell.signals (instance_id, task, answer)
    SELECT id, new_signal ->> 0, new_signal ->> 1 FROM saved WHERE new_signal IS NOT NULL
), ended_waits AS (
    DELETE FROM stepwell.waits
    WHERE instance_id = ANY(ARRAY(SELECT id FROM saved WHERE ends_wait))
), changed_waits AS (
    INSERT INTO stepwell.waits
    SELECT w.* FROM saved, jsonb_populate_record(NULL::stepwell.waits, saved.wait) w
    WHERE saved.wait IS NOT NULL
    ON CONFLICT (instance_id, number) DO UPDATE
    SET {", ".join(f"{name} = excluded.{name}" for name in _WAIT_COLUMNS)}
), offered_waits AS (
    UPDATE stepwell.waits SET offered = instance_id IN (SELECT id FROM saved WHERE saved.offered)
    WHERE instance_id = ANY(ARRAY(SELECT id FROM saved WHERE offered IS NOT NULL))
)"""

_SAVE_EVENT_WAITS = """, ended_event_waits AS (
    DELETE FROM stepwell.event_waits
    WHERE instance_id = ANY(ARRAY(SELECT id FROM saved WHERE ends_wait))
), new_event_waits AS (
    INSERT INTO stepwell.event_waits (instance_id, number, address, started_at)
    SELECT saved.id, w.number, (w.event ->> 'digest') || name, w.started_at
    FROM saved, jsonb_populate_record(NULL::stepwell.waits, saved.wait) w,
        jsonb_array_elements_text(w.event -> 'names') name
    ON CONFLICT DO NOTHING
)"""

_SAVE_ANSWERS = """, answers AS (
    INSERT INTO stepwell.answers (instance_id, subject, process, task, answered_at)
    SELECT saved.id, answer ->> 1, saved.process, answer ->> 2, stepwell.now()
    FROM saved JOIN jsonb_array_elements(%(answers)s::jsonb) answer ON n = (answer ->> 0)::integer
)"""

_SAVE_UNDOS = f""", popped_undos AS (
    DELETE FROM stepwell.undos WHERE ctid = ANY(ARRAY(
        SELECT popped.ctid FROM saved, LATERAL (
            SELECT ctid FROM stepwell.undos
            WHERE instance_id = saved.id AND number > saved.undo_depth OFFSET 0
        ) popped))
), pushed_undos AS (
    INSERT INTO stepwell.undos (instance_id, {undos.COLUMNS})
    SELECT saved.id, u.number, u.task, u.pool, u.calls IS TRUE, u.spawn_step, u.concurrency, u.scope
    FROM saved, jsonb_populate_recordset(NULL::stepwell.undos, saved.new_undos) u
    ON CONFLICT (instance_id, number) DO UPDATE
    SET ({undos.COLUMNS}) = (excluded.{undos.COLUMNS.replace(", ", ", excluded.")})
)"""


def save(
    connection: Connection, transitions: Sequence[Transition], *, horizon_ms: int
) -> tuple[list[Transition], list[WakeUp]]:
    """Return the transitions that passed the fence, and the messages due within the horizon."""
    changes = [_change(n, transition) for n, transition in enumerate(transitions)]
    is_external = any(
        one.wait or one.ends_wait or one.offered is not None or one.used_signal or one.new_signal
        for one in changes
    )
    has_undos = any(one.new_undos or one.undo_depth is not None for one in changes)
    more = _SAVE_WAITS_AND_SIGNALS * is_external + _SAVE_UNDOS * has_undos
    waits = (wait for one in transitions for wait in (one.before.wait, one.instance.wait))
    more += _SAVE_EVENT_WAITS * (is_external and any(wait and wait.event for wait in waits))
    params = {"changes": dumps(changes), "horizon_ms": horizon_ms}
    if answers := [(n, *one.answered_by) for n, one in enumerate(transitions) if one.answered_by]:
        more, params["answers"] = more + _SAVE_ANSWERS, dumps(answers)
    statement = _SAVE.replace("{more}", more)
    rows = connection.execute(statement, params).fetchall()
    return [transitions[row[0]] for row in rows], [WakeUp(*row[2:]) for row in rows if row[1]]


def _change(n: int, transition: Transition) -> _Change:
    before, after = transition.before, transition.instance
    fields = zip(Instance.__struct_fields__, astuple(before), astuple(after), strict=True)
    patch = {name: new for name, old, new in fields if old != new}
    change = _Change(
        n=n,
        id=before.id,
        claim=before.claim,
        revision=before.revision,
        patch=patch,
        due_at=after.due_at,
        due_now=after.due_at == transition.now,
        log=transition.log or None,
        used_signal=transition.used_signal,
        new_signal=transition.new_signal,
    )
    # While a worker keeps its claim, its own commit sends the next message.
    is_free = after.claim is None and ("status" in patch or "claim" in patch)
    change.needs_message = is_free or "step" in patch or "due_at" in patch
    if transition.is_step or "status" in patch or "phase" in patch:
        change.updated_at = transition.now
    if transition.values:
        slots = dict.fromkeys([*transition.slots, *transition.values])
        order = {slot: position for position, slot in enumerate(slots)}
        change.values = [(slot, order[slot], text) for slot, text in transition.values.items()]

    change.new_undos = list(transition.new_undos.values()) or None
    depth = after.undos.depth if after.undos else 0
    if before.undos and depth < before.undos.depth:
        change.undo_depth = depth

    is_work = not (after.wait and after.wait.event)
    offered = is_work and after.status in ACTIVE
    change.ends_wait = bool(before.wait and (after.wait is None or after.waits != before.waits))
    if (patch.pop("wait", None) or "version" in patch) and after.wait:
        owner = {"instance_id": after.id, "process": after.process, "version": after.version}
        owner["root_process"] = after.root_process
        change.wait = asdict(after.wait) | owner | {"offered": offered}
        change.wait |= asdict(after.audience) if after.audience else {}
    elif after.wait and is_work and offered != (before.status in ACTIVE):
        change.offered = offered
    patch.pop("due_at", None)
    return change
