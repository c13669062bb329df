"""The `child`, `child_map` and `child_list` actions: spawn, wait, resolve."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from msgspec import convert

from stepwell_engine.machine import marks, slots
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.labels import BadLabel
from stepwell_engine.machine.marks import InstanceMarks, Marks
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Outcome, Parked, Succeeded
from stepwell_engine.machine.run import Missing, Run
from stepwell_engine.machine.state import ChildResult, NeedChildren, NeedProcesses, Process
from stepwell_schema.definition import Child, ChildList, ChildMap, ChildRef
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.values import Json, dumps, kind_of, loads
from stepwell_schema.work import TOO_MUCH_WORK

MAX_CHILDREN = 100_000
MAX_DEPTH = 10_000
MAX_PAYLOAD_BYTES = 128 * 1024 * 1024
"""The limit on the inputs of one task's children together, and again on their outputs."""
MAX_OUTPUT_MARKS = 10_000_000
"""The limit on commas and opening brackets. A tiny value takes 25 times its text in memory."""
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')

Action: TypeAlias = Child | ChildMap | ChildList


class _Member(NamedTuple):
    """One child's place in its action."""

    key: str | int | None
    process: ChildRef
    result_schema: Schema | None

    def __str__(self) -> str:
        place = "" if self.key is None else f" [{dumps(self.key)}]"
        return f"child {dumps(self.process.name)}{place}"


def act(run: Run, action: Action) -> Outcome:
    return _spawn(run, action) if run.instance.spawn_step is None else _resolve(run, action)


def _members(action: Action, count: int) -> list[_Member]:
    match action:
        case Child():
            return [_Member(None, action.process, action.result_schema)]
        case ChildMap():
            return [_Member(k, c.process, c.result_schema) for k, c in action.children.items()]
        case ChildList():
            return [_Member(i, action.process, action.result_schema) for i in range(count)]


def _failure(run: Run, code: str, message: str) -> EngineFailure:
    return EngineFailure(code, f"task {dumps(run.task.id)}: {message}")


# Spawning


def _spawn(run: Run, action: Action) -> Outcome:
    processes = _processes(run, action)
    inputs = _inputs(run, action)
    window = None if isinstance(action, Child) else action.concurrency
    concurrency = MAX_CHILDREN if window is None else run.number(window, least=1)
    if not inputs:
        return Succeeded([])
    if len(inputs) > MAX_CHILDREN:
        raise _failure(run, "engine.spawn", f"a task spawns at most {MAX_CHILDREN} children")
    if run.instance.depth >= MAX_DEPTH:
        raise _failure(run, "engine.spawn", f"a tree is at most {MAX_DEPTH} deep")

    spawn, size = [], 0
    for member, (value, given) in zip(_members(action, len(inputs)), inputs, strict=True):
        process = processes[member.process]
        if process is None:
            raise _failure(run, "engine.definition", f"{member} cannot be found")
        secrets = run.secrets if given else None
        try:
            new = new_instance(
                process,
                value,
                environ=run.facts.environ,
                allowance=run.allowance,
                marks=given,
                parts=secrets.parts_of(marks.secret_values(given, value)) if secrets else (),
            )
        except Mismatch as error:
            raise _failure(run, "engine.input", f"the input of {member}: {error}") from None
        except BadLabel as error:
            raise _failure(run, "engine.input", f"{member}: {error}") from None
        if run.allowance.left < 0:
            raise _failure(run, "engine.spawn", TOO_MUCH_WORK)
        spawn.append(new)
        size += sum(map(len, [*new.values.values(), *(new.labels or {}).values()]))
        if size > MAX_PAYLOAD_BYTES:
            raise _failure(run, "engine.spawn", f"the inputs are over {MAX_PAYLOAD_BYTES} bytes")

    run.spawn = spawn
    run.instance.spawn_step = run.instance.step
    run.instance.children = run.instance.unsettled_children = len(spawn)
    run.instance.concurrency = int(concurrency) if concurrency < len(spawn) else None
    run.instance.park("waiting")
    run.log("child_spawned", meta={"children": len(spawn)})
    return Parked()


def _processes(run: Run, action: Action) -> dict[ChildRef, Process | None]:
    refs = frozenset(member.process for member in _members(action, 1))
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


# Resolving


def _resolve(run: Run, action: Action) -> Outcome:
    declared = any(member.result_schema for member in _members(action, 1))
    wanted = declared or run.reads_self("result")
    results = run.facts.children
    if results is None:
        raise Missing(NeedChildren(with_outputs=wanted))
    pairs = list(zip(_members(action, len(results)), results, strict=True))
    run.log("child_collected", meta={"children": len(results)})

    for member, result in pairs:
        if result.status == "raised":
            return _raised(member, result)
    if not wanted:
        return Succeeded()

    texts = [result.output or "" for result in results]
    if _has_too_many_marks(texts) and _has_too_many_marks(_STRING.sub("", t) for t in texts):
        message = f"the outputs have over {MAX_OUTPUT_MARKS} commas and opening brackets"
        raise _failure(run, "engine.collect", message)

    outputs: dict[str | int | None, Json] = {}
    for member, result in pairs:
        if result.output is None:
            raise _failure(run, "engine.collect", f"the outputs are over {MAX_PAYLOAD_BYTES} bytes")
        # Beside declared outputs, an undeclared one stays hidden: the result has no type for it.
        if declared and not member.result_schema:
            continue
        output = loads(result.output)
        try:
            outputs[member.key] = (
                member.result_schema.conform(output, run.allowance)
                if member.result_schema
                else output
            )
        except Mismatch as error:
            return Failed("output.invalid", f"the output of {member} does not fit: {error}")
        if run.allowance.left < 0:
            raise _failure(run, "engine.collect", TOO_MUCH_WORK)
    return Succeeded(_shaped(action, list(outputs.items())), {}, *_returned_secrets(action, pairs))


def _returned_secrets(
    action: Action, pairs: Sequence[tuple[_Member, ChildResult]]
) -> tuple[Marks, list[str]]:
    """Return the marks that the children's outputs bring to `self`, and their secrets' parts."""
    by_key: dict[str, Marks] = {}
    parts: list[str] = []
    for member, result in pairs:
        stored = convert(loads(result.marks), InstanceMarks) if result.marks else None
        if stored and slots.OUTPUT in stored.slots:
            by_key[str(member.key)] = stored.slots[slots.OUTPUT]
            parts += stored.parts
    match action:
        case Child():
            returned = marks.union(by_key.values())
        case ChildMap():
            returned = marks.of_members(by_key)
        case ChildList():
            returned = marks.of_elements(by_key.values())
    return marks.of_members({"result": returned}), [*dict.fromkeys(parts)]


def _has_too_many_marks(texts: Iterable[str]) -> bool:
    return sum(text.count(mark) for text in texts for mark in ",[{") > MAX_OUTPUT_MARKS


def _raised(member: _Member, result: ChildResult) -> Failed:
    details: dict[str, Json] = {}
    if member.key is not None:
        details["child_key" if isinstance(member.key, str) else "child_index"] = member.key
    code = result.error_code or ""
    return Failed(code, result.error or f"{member} raised {code}", details, origin=str(member))


def _shaped(action: Action, outputs: Sequence[tuple[str | int | None, Json]]) -> Json:
    match action:
        case Child():
            return outputs[0][1]
        case ChildMap():
            return {str(key): output for key, output in outputs}
        case ChildList():
            return [output for _, output in outputs]
