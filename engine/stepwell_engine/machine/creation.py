"""How an instance begins, as a root or as a child."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from stepwell_engine.machine import declared, log, slots
from stepwell_engine.machine.labels import BadLabel, computed
from stepwell_engine.machine.lock_keys import lock_of
from stepwell_engine.machine.marks import InstanceMarks, Marks, union
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.side_state import on_end_of
from stepwell_engine.machine.state import NewInstance, Phase, Process, Status, Transition
from stepwell_schema.definition import Priority
from stepwell_schema.labels import MAX_LABELS
from stepwell_schema.values import Json, dumps
from stepwell_schema.work import Allowance

Origin = Literal["caller", "schedule", "parent"]
"""Who gave the input. Only a caller is there to be told of a misspelt key, and correct it."""


def new_instance(
    process: Process,
    value: Json,
    *,
    environ: Mapping[str, str],
    origin: Origin = "parent",
    labels: Mapping[str, str] | None = None,
    allowance: Allowance | None = None,
    marks: Marks = False,
    parts: Sequence[str] = (),
    actor: str | None = None,
    log_body_bytes: int = log.BODY_BYTES,
    priority: Priority | None = None,
    inherited: Priority = "normal",
) -> NewInstance:
    """Prepare an instance from its input, or raise `Mismatch` or `BadLabel`.

    A parent passes on its secrets. The `priority` of a start or a child action comes before the
    definition's, and that before the one `inherited` from a parent.
    """
    definition = process.definition
    schema, message = definition.input_schema, None
    if schema and origin == "parent":
        value = schema.conform(value, allowance)
    elif schema:
        dropped = (
            schema.conform_submitted(value) if origin == "caller" else schema.conform_noting(value)
        )
        value, message = dropped.cleaned, dropped.summary()
    text = dumps(value)
    first, variables = definition.first_task, definition.variables
    shown, scrubber, stored = text, None, None
    if marks or declared.has_secrets(definition):
        config = declared.config_secrets(definition, environ)
        secrets = Secrets(InstanceMarks(parts=[*parts]), config, {})
        marks = union([marks, declared.input_marks(definition, value)])
        secrets.write(slots.INPUT, value, marks)
        if variables:
            initial = variables.initial
            secrets.write(slots.VARS, initial, declared.variable_marks(definition, initial))
        shown, scrubber = dumps(secrets.shown(slots.INPUT, value)), secrets.scrubber()
        stored = dumps(secrets.stored)
    if definition.labels:
        given = labels or {}
        labels = {**computed(definition, value, marks, given, allowance or Allowance()), **given}
        # The label that names a schedule is not counted.
        if (count := len(labels) - (origin == "schedule")) > MAX_LABELS:
            raise BadLabel(
                f"labels: with those of the definition there are {count}, "
                f"over the limit of {MAX_LABELS}"
            )
    meta: dict[str, Json] | None = {"actor": actor} if actor else None
    return NewInstance(
        process=definition.name,
        version=process.version,
        task=first.id,
        pool=first.pool,
        calls=first.calls,
        input=text,
        entry=log.entry(
            "inst_created",
            message=message,
            data=shown,
            meta=meta,
            scrubber=scrubber,
            body_bytes=log_body_bytes,
        ),
        marks=stored,
        vars=dumps(variables.initial) if variables else None,
        labels=labels or None,
        on_end=on_end_of(definition),
        priority=priority or definition.priority or inherited,
        lock=lock_of(definition, value, marks, scrubber, allowance),
    )


class Placed(Struct, frozen=True, kw_only=True):
    """A new instance, its place in a tree, and the state in which it begins."""

    id: str
    new: NewInstance
    root_id: str
    root_process: str | None = None
    parent_id: str | None = None
    depth: int = 0
    parent_step: int | None = None
    position: int | None = None
    status: Status = "running"
    phase: Phase = "ready"
    is_due: bool = True
    """One with a lock becomes due when it is given a place."""


def as_root(id: str, new: NewInstance) -> Placed:
    return Placed(id=id, new=new, root_id=id, is_due=new.lock is None)


def children_of(transition: Transition, new_id: Callable[[], str]) -> Iterator[Placed]:
    """Place the children that a transition spawns. Those past its concurrency wait their turn."""
    parent = transition.instance
    root_process = parent.root_process or parent.process
    for position, new in enumerate(transition.spawn):
        begins = parent.concurrency is None or position < parent.concurrency
        yield Placed(
            id=new_id(),
            new=replace(new, scheduled_at=parent.scheduled_at) if parent.scheduled_at else new,
            root_id=parent.root_id,
            root_process=None if root_process == new.process else root_process,
            parent_id=parent.id,
            depth=parent.depth + 1,
            parent_step=parent.spawn_step,
            position=position,
            phase="ready" if begins else "window",
            is_due=begins and new.lock is None,
        )
