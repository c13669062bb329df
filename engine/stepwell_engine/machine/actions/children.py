"""The `child`, `child_map` and `child_list` actions: spawn the children, and wait for them."""

from stepwell_engine.machine import marks
from stepwell_engine.machine.actions.joins import (
    MAX_PAYLOAD_BYTES,
    Action,
    collect,
    failure,
    members,
)
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.labels import BadLabel
from stepwell_engine.machine.marks import Marks
from stepwell_engine.machine.outcomes import Outcome, Parked, Succeeded
from stepwell_engine.machine.run import Missing, Run
from stepwell_engine.machine.state import NeedProcesses, Process, Transition
from stepwell_engine.machine.undo_state import Join
from stepwell_schema.definition import Child, ChildList, ChildRef
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import Json, kind_of
from stepwell_schema.work import TOO_MUCH_WORK

MAX_CHILDREN = 100_000
MAX_DEPTH = 10_000
MAX_UNSETTLED = 1_000_000
"""In one tree. The store checks this as it saves a spawn."""


def act(run: Run, action: Action) -> Outcome:
    return _spawn(run, action) if run.instance.spawn_step is None else collect(run, action)


def refusal_for_room(spawning: Transition) -> Transition:
    """Return what to save in place of a step whose children would make its tree too large."""
    refusal = Transition.begin(spawning.before, spawning.now)
    refusal.instance.lacks_room = True
    return refusal


def _spawn(run: Run, action: Action) -> Outcome:
    processes = _processes(run, action)
    inputs = _inputs(run, action)
    window = None if isinstance(action, Child) else action.concurrency
    concurrency = MAX_CHILDREN if window is None else run.number(window, least=1)
    join = "all" if isinstance(action, Child) else action.join
    if run.instance.side:
        # A child that fails is then undone, or set apart for a person, and the side run goes on.
        join = "settled"
    if not inputs and join == "first":
        raise failure(run, "engine.spawn", "`join: first` needs a child, and there is none")
    if not inputs:
        return Succeeded([])
    if len(inputs) > MAX_CHILDREN:
        raise failure(run, "engine.spawn", f"a task spawns at most {MAX_CHILDREN} children")
    if run.instance.depth >= MAX_DEPTH:
        raise failure(run, "engine.spawn", f"a tree is at most {MAX_DEPTH} deep")
    if run.before.lacks_room:
        limit = f"a tree has at most {MAX_UNSETTLED:,} unsettled instances"
        remedy = "spawn fewer at a time, or give a parent further up a `concurrency`"
        raise failure(
            run, "engine.spawn", f"{limit}, and {len(inputs):,} more do not fit; {remedy}"
        )

    spawn, size = [], 0
    for member, (value, given) in zip(members(action, len(inputs)), inputs, strict=True):
        process = processes[member.process]
        if process is None:
            raise failure(run, "engine.definition", f"{member} cannot be found")
        secrets = run.secrets if given else None
        try:
            new = new_instance(
                process,
                value,
                environ=run.facts.environ,
                allowance=run.allowance,
                log_body_bytes=run.facts.log_body_bytes,
                marks=given,
                priority=member.priority,
                inherited=run.instance.priority,
                parts=secrets.parts_of(marks.secret_values(given, value)) if secrets else (),
            )
        except Mismatch as error:
            raise failure(run, "engine.input", f"the input of {member}: {error}") from None
        except BadLabel as error:
            raise failure(run, "engine.input", f"{member}: {error}") from None
        if run.allowance.left < 0:
            raise failure(run, "engine.spawn", TOO_MUCH_WORK)
        spawn.append(new)
        size += sum(map(len, [*new.values.values(), *(new.labels or {}).values()]))
        if size > MAX_PAYLOAD_BYTES:
            raise failure(run, "engine.spawn", f"the inputs are over {MAX_PAYLOAD_BYTES} bytes")

    run.spawn = spawn
    run.instance.spawn_step = run.instance.step
    run.instance.children = run.instance.unsettled_children = len(spawn)
    run.instance.concurrency = int(concurrency) if concurrency < len(spawn) else None
    run.instance.joining = None if join == "all" else Join(join)
    run.instance.risk = "undo" if run.task.undo else None
    run.instance.park("waiting")
    run.log("child_spawned", meta={"children": len(spawn)})
    return Parked()


def _processes(run: Run, action: Action) -> dict[ChildRef, Process | None]:
    refs = frozenset(member.process for member in members(action, 1))
    if unknown := refs - run.facts.processes.keys():
        raise Missing(NeedProcesses(frozenset(unknown)))
    return run.facts.processes


def _inputs(run: Run, action: Action) -> list[tuple[Json, Marks]]:
    """Return each child's input, with its secret parts."""
    if isinstance(action, ChildList):
        elements = run.evaluate(action.over)
        if not isinstance(elements, list):
            raise run.unusable(action.over.path, f"must be an array, not {kind_of(elements)}")
        shared = marks.member(run.marks_for_child(action.over, elements), marks.ELEMENTS)
        return [(element, marks.trimmed(shared, element)) for element in elements]
    inputs: list[tuple[Json, Marks]] = []
    for entry in [action] if isinstance(action, Child) else action.children.values():
        value = run.evaluate(entry.input) if entry.input else {}
        inputs.append((value, run.marks_for_child(entry.input, value) if entry.input else False))
    return inputs
