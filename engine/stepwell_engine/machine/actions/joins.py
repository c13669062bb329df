"""From the way that a task's children ended to the task's outcome, under each kind of `join`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from msgspec import convert

from stepwell_engine.machine import marks, slots
from stepwell_engine.machine.marks import InstanceMarks, Marks
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Outcome, Parked, Succeeded
from stepwell_engine.machine.run import Missing, Run
from stepwell_engine.machine.state import ChildResult, NeedChildren
from stepwell_schema.definition import Child, ChildList, ChildMap, ChildRef, Priority
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.values import Json, dumps, loads
from stepwell_schema.work import TOO_MUCH_WORK

MAX_PAYLOAD_BYTES = 128 * 1024 * 1024
"""The limit on the inputs of one task's children together, and again on their outputs."""
MAX_OUTPUT_MARKS = 10_000_000
"""The limit on commas and opening brackets. A tiny value takes 25 times its text in memory."""
MAX_REPORTED_ERROR = 1000
"""Under `join: settled`, each child's error is cut to so many characters."""
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')

Action: TypeAlias = Child | ChildMap | ChildList


class Member(NamedTuple):
    """One child's place in its action."""

    key: str | int | None
    process: ChildRef
    result_schema: Schema | None
    priority: Priority | None

    def __str__(self) -> str:
        place = "" if self.key is None else f" [{dumps(self.key)}]"
        return f"child {dumps(self.process.name)}{place}"


_Pairs: TypeAlias = Sequence[tuple[Member, ChildResult]]


def members(action: Action, count: int) -> list[Member]:
    match action:
        case Child():
            return [Member(None, action.process, action.result_schema, action.priority)]
        case ChildMap():
            return [
                Member(k, c.process, c.result_schema, c.priority)
                for k, c in action.children.items()
            ]
        case ChildList():
            return [
                Member(i, action.process, action.result_schema, action.priority)
                for i in range(count)
            ]


def failure(run: Run, code: str, message: str) -> EngineFailure:
    return EngineFailure(code, f"task {dumps(run.task.id)}: {message}")


def collect(run: Run, action: Action) -> Outcome:
    """Return the outcome of a task whose children have all settled."""
    instance, join = run.instance, run.instance.joining
    kind = join.kind if join else "all"
    declared = any(member.result_schema for member in members(action, 1))
    wanted = not run.task.side and (declared or run.reads_self("result"))
    if (results := run.facts.children) is None:
        raise Missing(NeedChildren(with_outputs=wanted))
    pairs = list(zip(members(action, len(results)), results, strict=True))
    meta: dict[str, Json] = {"children": len(results)}
    if join and kind == "first" and join.decided_by is not None:
        pairs = [pairs[join.decided_by]]
        meta["winner"] = results[join.decided_by].id

    reports = kind == "settled" and not instance.side
    passable = ("completed", "raised", "failed") if reports else ("completed",)
    unfinished = [(member, result) for member, result in pairs if result.status not in passable]
    if unfinished and instance.status == "cancelling":
        instance.risk = None
        return Parked()
    run.log("child_collected", meta=meta)
    if unfinished:
        if join and kind == "fail_fast" and join.decided_by is not None:
            # The child that stopped the others comes before any that raised while it was stopped.
            decider = pairs[join.decided_by][0]
            unfinished.sort(key=lambda pair: pair[0] is not decider)
        return _unfinished(run, unfinished)
    if not wanted:
        return Succeeded()

    _require_small(run, [result.output for _, result in pairs])
    values: dict[str | int | None, Json] = {}
    for member, result in pairs:
        # Beside declared outputs, an undeclared one stays hidden: the result has no type for it.
        is_shown = result.status == "completed" and (member.result_schema or not declared)
        output = _output(run, member, result) if is_shown else None
        if kind == "settled":
            values[member.key] = _report(result, output)
        elif isinstance(output, Failed):
            return output
        elif is_shown or kind == "first":
            values[member.key] = output
    secret, parts = _returned_secrets(action, kind, pairs)
    return Succeeded(_shaped(action, kind, values), {}, marks.of_members({"result": secret}), parts)


def _unfinished(run: Run, pairs: _Pairs) -> Outcome:
    """Take the first failure, or else the first raise. Children that were stopped say nothing."""
    for member, result in pairs:
        if result.status == "failed" and not run.instance.side:
            # Only under `first` and in an undo does a failure wait for the parent's own step.
            run.fail(result.error_code or "", result.error or f"{member} failed")
            return Parked()
    member, result = next((pair for pair in pairs if pair[1].status == "raised"), pairs[0])
    if result.status == "cancelled":
        cause = f"{member} was stopped and partly undone, and has only_once or committed work"
        raise failure(run, "engine.collect", f"{cause}; to begin it afresh, retry with force")
    if run.task.side:
        # A retry of the undo has to start another child, since this one would only raise again.
        run.instance.spawn_step = None
    details: dict[str, Json] = {}
    if member.key is not None:
        details["child_key" if isinstance(member.key, str) else "child_index"] = member.key
    code = result.error_code or ""
    return Failed(code, result.error or f"{member} raised {code}", details, origin=str(member))


def _require_small(run: Run, outputs: Sequence[str | None]) -> None:
    if None in outputs:
        raise failure(run, "engine.collect", f"the outputs are over {MAX_PAYLOAD_BYTES} bytes")
    texts = [output or "" for output in outputs]
    if _has_too_many_marks(texts) and _has_too_many_marks(_STRING.sub("", t) for t in texts):
        message = f"the outputs have over {MAX_OUTPUT_MARKS} commas and opening brackets"
        raise failure(run, "engine.collect", message)


def _has_too_many_marks(texts: Iterable[str]) -> bool:
    return sum(text.count(mark) for text in texts for mark in ",[{") > MAX_OUTPUT_MARKS


def _output(run: Run, member: Member, result: ChildResult) -> "Json | Failed":
    output = loads(result.output or "null")
    try:
        output = (
            member.result_schema.conform(output, run.allowance) if member.result_schema else output
        )
    except Mismatch as error:
        return Failed("output.invalid", f"the output of {member} does not fit: {error}")
    if run.allowance.left < 0:
        raise failure(run, "engine.collect", TOO_MUCH_WORK)
    return output


def _report(result: ChildResult, output: "Json | Failed") -> Json:
    """Describe one child's ending for `join: settled`."""
    code, error = result.error_code, result.error
    if isinstance(output, Failed):
        code, error, output = output.code, output.message, None
    return {
        "id": result.id,
        "status": result.status,
        "output": output,
        "error_code": code,
        "error": error and error[:MAX_REPORTED_ERROR],
    }


def _shaped(action: Action, kind: str, values: dict[str | int | None, Json]) -> Json:
    if isinstance(action, Child):
        return values[None]
    if kind == "first":
        [(key, output)] = values.items()
        return {"key" if isinstance(action, ChildMap) else "index": key, "output": output}
    if isinstance(action, ChildMap):
        return {str(key): value for key, value in values.items()}
    return list(values.values())


def _returned_secrets(action: Action, kind: str, pairs: _Pairs) -> tuple[Marks, list[str]]:
    """Return the marks that the children's outputs bring to the result, and the secrets' parts."""
    by_key: dict[str, Marks] = {}
    parts: list[str] = []
    for member, result in pairs:
        stored = convert(loads(result.marks), InstanceMarks) if result.marks else None
        if stored and slots.OUTPUT in stored.slots:
            secret = stored.slots[slots.OUTPUT]
            by_key[str(member.key)] = {"output": secret} if kind in ("settled", "first") else secret
            parts += stored.parts
    if isinstance(action, Child) or kind == "first":
        returned = marks.union(by_key.values())
    elif isinstance(action, ChildMap):
        returned = marks.of_members(by_key)
    else:
        returned = marks.of_elements(by_key.values())
    return returned, [*dict.fromkeys(parts)]
