"""Instances and their logs, as people read them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from psycopg.rows import dict_row

from stepwell_engine.machine import slots
from stepwell_engine.machine.state import SETTLED, UNSETTLED
from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import (
    Integer,
    Listing,
    Page,
    PageRequest,
    Time,
    read_page,
)
from stepwell_engine.store.side_runs import IS_NO_SIDE_RUN
from stepwell_engine.store.undos import HAS_UNDOS

# The condition of the index `instances_needing_attention`. An abandoned instance has a hold only
# if one of its undos has failed since.
NEEDS_ATTENTION = """(
    status = 'failed' AND (parent_id IS NULL OR apart) AND (NOT abandoned OR hold IS NOT NULL)
)"""
# As `is_held` in stepwell_engine.machine.holds. It is the condition of the index `instances_held`.
IS_HELD = f"""(
    status = 'failed' AND hold IS NOT NULL AND (hold ->> 'reason' = 'undo' OR {HAS_UNDOS})
)"""

_STATE = """
    process, root_process, version, updated_at, parent_id, status, task, phase, priority,
    retry_count, error_code, error, children, unsettled_children, undos, hold, apart, abandoned
"""
_COLUMNS = f"""
    id, created_at, {_STATE}, {IS_HELD} AS held,
    ARRAY(SELECT label FROM stepwell.labels WHERE instance_id = id ORDER BY label) AS labels,
    (SELECT key FROM stepwell.idempotency_keys WHERE instance_id = id) AS idempotency_key,
    CASE WHEN status = 'failing' THEN (
        SELECT true FROM stepwell.payloads WHERE instance_id = id AND slot = '{slots.MARKS}'
    ) END AS failing_with_marks
"""

# One statement, so that the row and its payloads are from the same moment.
_READ_INSTANCE = f"""
    SELECT {_COLUMNS}, ending, audience, trace ->> 'id' AS trace_id, ARRAY(
        SELECT ARRAY[slot, value] FROM stepwell.payloads
        WHERE instance_id = %(id)s ORDER BY position
    ) AS payloads,
        (SELECT dropped FROM stepwell.log_gaps WHERE instance_id = %(id)s) AS dropped_log_entries
    FROM stepwell.instances WHERE id = %(id)s
"""

_READ_STATUSES = "SELECT id, status FROM stepwell.instances WHERE id = ANY(%(ids)s::uuid[])"

_READ_PHASES = "SELECT id::text, phase, due_at FROM stepwell.instances WHERE id = ANY(%s::uuid[])"

_INSTANCES = Listing(
    name="instances",
    columns=_COLUMNS,
    large=("error", "hold"),
    source=f"(SELECT * FROM stepwell.instances WHERE {IS_NO_SIDE_RUN}) AS instances",
    sorts={
        "created": {"created_at": Time, "id": UUID},
        "updated": {"updated_at": Time, "id": UUID},
    },
)
# OFFSET 0 keeps the planner to the parent's index. It would otherwise look for the children of a
# wide, old parent by walking every newer instance.
_CHILDREN = replace(
    _INSTANCES,
    source=f"""(
        SELECT id, created_at, {_STATE} FROM stepwell.instances
        WHERE parent_id = %(parent_id)s AND {IS_NO_SIDE_RUN} OFFSET 0
    ) AS children_of_parent""",
)
# Walks one label's index, which is in order of creation, and looks up each instance.
_LABELLED = replace(
    _INSTANCES,
    columns=f"label, {_COLUMNS}",
    source=f"""(
        SELECT label, instance_id AS id, created_at, state.* FROM stepwell.labels, LATERAL (
            SELECT {_STATE} FROM stepwell.instances WHERE id = instance_id OFFSET 0
        ) AS state
    ) AS labelled""",
    within="label",
)
# Finds the last 8 characters in the index `payloads_by_short_id`, and looks up each instance.
_WITH_SHORT_ID = replace(
    _INSTANCES,
    source=f"""(
        SELECT found.* FROM stepwell.payloads, LATERAL (
            SELECT id, created_at, {_STATE} FROM stepwell.instances
            WHERE id = instance_id AND {IS_NO_SIDE_RUN} OFFSET 0
        ) AS found
        WHERE slot || '' = '{slots.INPUT}'
            AND substr(uuid_send(instance_id), 13) = decode(right(%(short_id)s, 8), 'hex')
        OFFSET 0
    ) AS with_short_id""",
)
_INSTANCE_FILTERS = {
    "short_id": "right(id::text, length(%(short_id)s)) = lower(%(short_id)s)",
    "ids": "id = ANY(%(ids)s::uuid[])",
    "idempotency_key": """
        id = (SELECT instance_id FROM stepwell.idempotency_keys WHERE key = %(idempotency_key)s)
    """,
    # All but the first part is always true of a root. It lets the planner find a few roots among
    # many children by `instances_settled_roots` and `instances_by_status`.
    "is_root": f"""parent_id IS NULL AND root_process IS NULL
        AND (status IN {tuple(sorted(SETTLED))} OR status IN {UNSETTLED})""",
    "parent_id": "parent_id = %(parent_id)s",
    "status": "status = %(status)s",
    "settled": f"(status NOT IN {UNSETTLED}) = %(settled)s",
    "task": "task = %(task)s",
    "error_code": "error_code = %(error_code)s",
    "needs_attention": f"{NEEDS_ATTENTION} = %(needs_attention)s",
    "process": "process = %(process)s",
    "reach": reach.IN_REACH,
    "version": "version = %(version)s",
    "created_after_ms": "created_at >= %(created_after_ms)s",
    "created_before_ms": "created_at < %(created_before_ms)s",
    "updated_after_ms": "updated_at >= %(updated_after_ms)s",
    "updated_before_ms": "updated_at < %(updated_before_ms)s",
    "label": "label = ANY(ARRAY[%(label)s::text])",
    "labels": """
        %(labels)s::text[] <@ ARRAY(SELECT label FROM stepwell.labels WHERE instance_id = id)
    """,
}

# Counting stops here, and whatever has this many rows is common.
_COMMON = 10_000
# Of two that are common, the one whose count reached further along the list is the sparser.
_MEASURE = f"""(
    SELECT ARRAY[count(*), coalesce({{nearness}}, 0)] FROM (
        SELECT created_at FROM stepwell.{{table}} WHERE {{column}} = ANY(ARRAY[%s::text])
        ORDER BY {{column}} {{order}}, created_at {{order}} LIMIT {_COMMON}
    ) AS counted
)"""
_NEWEST_FIRST = {"order": "DESC", "nearness": "extract(epoch FROM min(created_at))"}
_OLDEST_FIRST = {"order": "ASC", "nearness": "-extract(epoch FROM max(created_at))"}

_ENTRY_COLUMNS = "instance_id, time, id, level, event, task, message, code, data, meta"
_LOG = Listing(
    name="logs",
    columns=f"{_ENTRY_COLUMNS}, 0 AS depth",
    large=("message", "data", "meta"),
    source="(SELECT * FROM stepwell.logs WHERE instance_id = %(instance_id)s) AS entries",
    sorts={"created": {"time": Time, "id": Integer}},
)
# OFFSET 0 makes each join a look-up by index, so the cost follows the tree and not the table.
_TREE_LOG = replace(
    _LOG,
    prelude="""
        WITH RECURSIVE tree (member, depth) AS (
            SELECT %(instance_id)s::uuid, 0
            UNION ALL
            SELECT child.id, tree.depth + (child.side IS NULL)::integer FROM tree, LATERAL (
                SELECT id, side FROM stepwell.instances WHERE parent_id = tree.member OFFSET 0
            ) AS child
        )
    """,
    columns=f"{_ENTRY_COLUMNS}, depth",
    source="""tree, LATERAL (
        SELECT * FROM stepwell.logs WHERE instance_id = tree.member OFFSET 0
    ) AS entries""",
)
_LOG_FILTERS = {
    "level": "level = %(level)s",
    "created_after_ms": "time >= %(created_after_ms)s",
    "created_before_ms": "time < %(created_before_ms)s",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class InstanceFilter:
    short_id: str | None = None
    """The end of an id."""
    ids: list[UUID] | None = None
    idempotency_key: str | None = None
    is_root: Literal[True] | None = None
    status: str | None = None
    settled: bool | None = None
    task: str | None = None
    """The task that it is at, or that it settled at."""
    error_code: str | None = None
    needs_attention: bool | None = None
    process: str | None = None
    version: int = 0
    parent_id: UUID | None = None
    labels: Sequence[str] = ()
    """Each is `key:value`."""
    created_after_ms: int = 0
    created_before_ms: int = 0
    updated_after_ms: int = 0
    updated_before_ms: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class LogFilter:
    level: str | None = None
    recursive: bool = False
    created_after_ms: int = 0
    created_before_ms: int = 0


def read_instance(connection: Connection, instance_id: UUID) -> dict[str, Any] | None:
    """Read an instance. Its `payloads` are pairs of slot and JSON text, oldest slot first."""
    reader = connection.cursor(row_factory=dict_row, binary=True)
    return reader.execute(_READ_INSTANCE, {"id": instance_id}).fetchone()


def read_statuses(connection: Connection, ids: list[UUID]) -> dict[UUID, str]:
    return dict(connection.execute(_READ_STATUSES, {"ids": ids}).fetchall())


def read_phases(connection: Connection, ids: list[str]) -> list[tuple[str, str, datetime | None]]:
    """Read the id, the phase and the due time of each instance."""
    return connection.execute(_READ_PHASES, [ids]).fetchall()


def list_instances(
    connection: Connection,
    keep: InstanceFilter,
    request: PageRequest,
    processes: reach.Reach = None,
) -> Page:
    listing, conditions, label = _INSTANCES, _INSTANCE_FILTERS, None
    if keep.short_id:
        listing = _WITH_SHORT_ID
    elif keep.ids is not None or keep.idempotency_key:
        pass  # The primary key finds them.
    elif keep.parent_id:
        listing = _CHILDREN
    elif keep.labels and (label := _label_to_walk(connection, keep, request)):
        listing = _LABELLED
    elif keep.settled is False and request.sort != "updated" and not keep.error_code:
        listing = replace(listing, by_statuses=UNSETTLED)
    elif processes is not None and request.sort != "updated" and _is_broad(keep):
        listing = replace(listing, by_reach="instances")
    elif request.sort != "updated" and (column := _narrowest_index(keep)):
        listing = replace(listing, within=column)
        conditions = conditions | {column: f"{column} = ANY(ARRAY[%({column})s::text])"}
    others = [other for other in keep.labels if other != label]
    values = asdict(keep) | {"version": keep.version or None, "labels": others or None}
    values |= {"label": label, "reach": reach.names(processes)}
    return read_page(connection, listing, request, conditions=conditions, values=values)


def _label_to_walk(
    connection: Connection, keep: InstanceFilter, request: PageRequest
) -> str | None:
    """Choose the rarest label to search by, unless an index of the instances is quicker.

    It counts, since the planner's statistics know nothing of a label that is new.
    """
    column, by_created = _narrowest_index(keep), request.sort != "updated"
    if by_created and not column and len(keep.labels) == 1:
        return keep.labels[0]
    direction = _OLDEST_FIRST if request.order == "asc" else _NEWEST_FIRST
    measures = [_MEASURE.format(table="labels", column="label", **direction)] * len(keep.labels)
    values = list(keep.labels)
    if column:
        measures.append(_MEASURE.format(table="instances", column=column, **direction))
        values.append(getattr(keep, column))
    (row,) = connection.execute(f"SELECT {', '.join(measures)}", values, prepare=False).fetchall()
    sparsest, label = min(zip(row, keep.labels, strict=False))
    if (column and row[-1] < sparsest) or (sparsest[0] == _COMMON and not by_created):
        return None
    return label


def _is_broad(keep: InstanceFilter) -> bool:
    """Say whether no filter has an index that is likely to match less than a process's does."""
    return not keep.needs_attention and _narrowest_index(keep) in (None, "process")


def _narrowest_index(keep: InstanceFilter) -> str | None:
    """Choose the filtered column whose index with `created_at` is likely to match least."""
    if keep.error_code:
        return "error_code"
    if keep.needs_attention:
        # It has an index of its own, which the planner finds.
        return None
    if keep.process and keep.status in (None, "completed"):
        return "process"
    return "status" if keep.status else None


def list_log(
    connection: Connection, instance_id: UUID, keep: LogFilter, request: PageRequest
) -> Page:
    values = asdict(keep) | {"instance_id": instance_id}
    listing = _TREE_LOG if keep.recursive else _LOG
    return read_page(connection, listing, request, conditions=_LOG_FILTERS, values=values)
