"""The checks that hold for every kind of work. Each kind adds its own."""

from collections import Counter
from typing import NamedTuple

from stepwell_engine.machine.state import SETTLED
from stepwell_engine.store.audit import stranded_instances

KINDS = ("lost", "stuck", "repeated", "wrong")


class Finding(NamedTuple):
    kind: str
    text: str


class Row(NamedTuple):
    id: str
    process: str
    status: str
    version: int = 1
    parent_id: str | None = None
    position: int | None = None
    apart: bool = False
    is_held: bool = False
    is_undoing: bool = False
    error_code: str | None = None
    error: str | None = None
    output: str | None = None
    order: str | None = None
    children: int = 0


# An instance does not say which occurrence started it, so a trigger writes that down.
WATCH_SCHEDULES = """
    CREATE TABLE firings (occurrence timestamptz, instance_id uuid);
    CREATE FUNCTION note_firing() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN INSERT INTO firings VALUES (NEW.last_at, NEW.last_instance); RETURN NULL; END';
    CREATE TRIGGER note_firing AFTER UPDATE ON stepwell.schedules FOR EACH ROW
        WHEN (OLD.last_instance IS DISTINCT FROM NEW.last_instance) EXECUTE FUNCTION note_firing()
"""

_INSTANCES = """
    SELECT id::text, process, status, version, parent_id::text, position, apart,
        hold IS NOT NULL, coalesce(ending ? 'stopped_at', false), error_code, error,
        (SELECT value FROM stepwell.payloads WHERE instance_id = i.id AND slot = 'output'),
        (SELECT substr(label, 7) FROM stepwell.labels
            WHERE instance_id = i.id AND label LIKE 'order:%'),
        (SELECT count(*) FROM stepwell.instances WHERE parent_id = i.id AND side IS NULL)
    FROM stepwell.instances i WHERE side IS NULL
"""
_UNSETTLED = """
    SELECT count(*) FROM stepwell.instances
    WHERE status NOT IN ('completed', 'raised', 'failed', 'cancelled')
"""
_UNFINISHED_SIDE_RUNS = """
    SELECT task, parent_id::text, status FROM stepwell.instances
    WHERE side IS NOT NULL AND status NOT IN ('completed', 'cancelled')
"""


def all_settled(cluster):
    return cluster.sql(_UNSETTLED) == [(0,)]


def read_rows(cluster):
    return [Row(*row) for row in cluster.sql(_INSTANCES)]


def check(cluster, rows):
    """Everything that is amiss, once the work has had time to end."""
    return [
        *_check_endings(rows),
        *(
            Finding("stuck", "{} of {} is still {}".format(*run))
            for run in cluster.sql(_UNFINISHED_SIDE_RUNS)
        ),
        *check_reasons_to_move(cluster),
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
        elif row.process in ("tick", "probe") and row.status != "completed":
            yield Finding("wrong", f"{row.process} {row.id} is {row.status}: {row.error}")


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
