"""Compares what the customers were told with the bank's record and the database."""

from collections import Counter, defaultdict
from typing import NamedTuple

from stepwell_engine.machine.state import SETTLED
from stepwell_engine.store.audit import stranded_instances
from stepwell_schema.values import loads
from tests.chaos.bank import NOT_PAID, receipt

KINDS = ("lost", "stuck", "repeated", "wrong")
DELAY_S = 0.3


class Finding(NamedTuple):
    kind: str
    text: str


class Row(NamedTuple):
    id: str
    process: str
    status: str
    error: str | None
    output: str | None
    order: str | None
    children: int


# An instance does not say which occurrence started it, so a trigger writes that down.
WATCH_SCHEDULES = """
    CREATE TABLE firings (occurrence timestamptz, instance_id uuid);
    CREATE FUNCTION note_firing() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN INSERT INTO firings VALUES (NEW.last_at, NEW.last_instance); RETURN NULL; END';
    CREATE TRIGGER note_firing AFTER UPDATE ON stepwell.schedules FOR EACH ROW
        WHEN (OLD.last_instance IS DISTINCT FROM NEW.last_instance) EXECUTE FUNCTION note_firing()
"""

_INSTANCES = """
    SELECT id::text, process, status, error,
        (SELECT value FROM stepwell.payloads WHERE instance_id = i.id AND slot = 'output'),
        (SELECT substr(label, 7) FROM stepwell.labels
            WHERE instance_id = i.id AND label LIKE 'order:%'),
        (SELECT count(*) FROM stepwell.instances WHERE parent_id = i.id)
    FROM stepwell.instances i
"""

# Only a tally loops, so elsewhere each of these happens at most once for a task.
_TOLD_TWICE = """
    SELECT id::text, event, task FROM (
        SELECT i.id, l.event, l.task FROM stepwell.logs l
        JOIN stepwell.instances i ON i.id = l.instance_id AND i.process <> 'tally'
        WHERE l.event IN ('inst_created', 'task_completed', 'delay_armed', 'child_spawned',
            'child_collected', 'extern_armed', 'extern_resolved', 'inst_completed')
    ) entries GROUP BY id, event, task HAVING count(*) > 1
"""


def check(cluster, bank, customers):
    """Everything that is amiss, once the work has had time to end."""
    rows = [Row(*row) for row in cluster.sql(_INSTANCES)]
    return [
        *(Finding("wrong", text) for text in customers.errors),
        *_check_endings(rows),
        *check_reasons_to_move(cluster),
        *_check_charges(bank),
        *(Finding("repeated", "{}: {} at {}".format(*row)) for row in cluster.sql(_TOLD_TWICE)),
        *_check_orders(customers.orders, rows, bank),
        *_check_answers(customers.answers, rows),
        *_check_firings(cluster.sql("SELECT occurrence, instance_id::text FROM firings"), rows),
    ]


def check_reasons_to_move(cluster):
    with cluster.connect() as connection:
        stranded = stranded_instances(connection)
    return [Finding("stuck", f"{id} has no reason to move") for id in stranded]


def _check_endings(rows):
    for row in rows:
        if row.status not in SETTLED:
            yield Finding("stuck", f"{row.process} {row.id} is still {row.status}")
        elif row.status not in ("completed", "cancelled"):
            yield Finding("wrong", f"{row.process} {row.id} is {row.status}: {row.error}")


def _check_charges(bank):
    for order, count in bank.charges.items():
        if count > 1:
            yield Finding("repeated", f"the only_once charge of {order} arrived {count} times")
        # Only the first is sure to be before the delay: a thawed worker's may come at any time.
        if bank.times["/charge", order][0] - bank.times["/reserve", order][0] < DELAY_S:
            yield Finding("wrong", f"{order} was charged before its delay was over")


def _check_orders(orders, rows, bank):
    by_order = defaultdict(list)
    for row in rows:
        by_order[row.order].append(row)
    for order in orders:
        found = by_order[order.name]
        if len(found) > 1:
            yield Finding("repeated", f"{order.name} was started {len(found)} times")
        if order.instance_id and order.instance_id not in [row.id for row in found]:
            yield Finding("lost", f"the start of {order.name} was acknowledged, but is not stored")
        for row in found:
            yield from _check_order(order, row, bank)


def _check_order(order, row, bank):
    if row.status in SETTLED and order.cancelled != (row.status == "cancelled"):
        yield Finding("wrong", f"{order} is {row.status}")
    if row.children > max(len(order.parts), 1):
        yield Finding("repeated", f"{order.name} has {row.children} children")
    if row.status != "completed" or order.process == "approval":
        return
    output = loads(row.output)
    if order.process == "tally":
        yield from _check_tally(order, output.split())
        return
    truth = [
        receipt(name) if name in bank.paid else NOT_PAID for name in order.parts or [order.name]
    ]
    if (output if order.parts else [output]) != truth:
        yield Finding("wrong", f"{order.name} gave {output}, but the bank has {truth}")


def _check_tally(order, counted):
    acknowledged = [word for word, was in order.signals.items() if was]
    if len(set(counted)) < len(counted):
        yield Finding("repeated", f"{order.name} counted {counted}")
    elif [word for word in counted if word in acknowledged] != acknowledged:
        yield Finding("lost", f"{order.name} counted {counted}, and acknowledged {acknowledged}")
    elif not set(counted) <= {*order.signals, "last"}:
        yield Finding("wrong", f"{order.name} counted {counted}, but was sent {order.signals}")


def _check_answers(answers, rows):
    by_task = defaultdict(list)
    for answer in answers:
        by_task[answer.instance_id, answer.task].append(answer)
    for row in rows:
        if row.process != "approval" or row.status != "completed":
            continue
        if len(by_task[row.id, "dispatch"]) > 1:
            yield Finding("repeated", f"the only_once dispatch of {row.id} was granted again")
        for task, result in loads(row.output).items():
            claims = by_task[row.id, task]
            if any(claim.acknowledged and claim.token != result for claim in claims):
                yield Finding("lost", f"{task} of {row.id} gave {result}, after {claims}")
            elif result not in ["lost", *(claim.token for claim in claims if claim.may_count)]:
                yield Finding("wrong", f"{task} of {row.id} gave {result}, after {claims}")


def _check_firings(firings, rows):
    for occurrence, count in Counter(occurrence for occurrence, _ in firings).items():
        if count > 1:
            yield Finding("repeated", f"the occurrence at {occurrence} started {count} instances")
    noted = {instance_id for _, instance_id in firings}
    stored = {row.id for row in rows if row.process == "tick"}
    for instance_id in stored - noted:
        yield Finding("repeated", f"the schedule started {instance_id} without moving on")
    for instance_id in noted - stored:
        yield Finding("lost", f"the schedule moved on without starting {instance_id}")
