"""Judges an instance's stored values and buffered signals by the new version, and fills them in."""

from collections.abc import Iterable, Sequence
from typing import Any

from stepwell_engine.machine import slots
from stepwell_engine.machine.actions.joins import Action, members
from stepwell_engine.machine.state import ChildResult
from stepwell_engine.machine.upgrading import conforming, masking
from stepwell_engine.machine.upgrading.move import BufferedSignal, Move
from stepwell_engine.machine.upgrading.position import find_task, kind_of_action
from stepwell_schema.definition import External, Task
from stepwell_schema.problems import path_text
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.values import dumps, loads


def rename_tasks(move: Move) -> None:
    """Rename the tasks that errors name, and refuse to make one task of two that hold something."""
    for slot in slots.ERRORS:
        if error := move.values.get(slot):
            error["task"] = move.renamed(error["task"])
    _require_distinct(move, filter(None, map(slots.task_of, move.belongings.values)), "outputs")
    waited_at = [move.before.task] * (move.before.wait is not None)
    _require_distinct(move, [*waited_at, *(move.before.signals or ())], "waits or signals")


def _require_distinct(move: Move, tasks: Iterable[str], held: str) -> None:
    seen: dict[str, str] = {}
    for task in tasks:
        name = move.renamed(task)
        if (other := seen.setdefault(name, task)) != task:
            both = f"{dumps(other)} and {dumps(task)}"
            move.refuse(f"cannot keep the {held} of both {both} at task {dumps(name)}")


def move_input(move: Move) -> None:
    schema, value = move.new.input_schema, move.values.get(slots.INPUT)
    with move.judging("the input"):
        try:
            move.values[slots.INPUT] = conforming.to_schema(schema, value)
        except Mismatch:
            if value is not None:
                raise
            # It was started with no input, which defaults alone may make up for.
            move.values[slots.INPUT] = conforming.to_schema(schema, {})


def move_values(move: Move, task: Task) -> None:
    """Judge all that may be read from the current task on."""
    values = move.values
    kept = values.get(slots.OUTCOME) or {}
    is_answered = "answered" in (move.instance.phase, kept.get("phase"))
    if is_answered or move.instance.resumes == "supplied":
        values[slots.ANSWER] = _answer(move, move.before.task, task, values[slots.ANSWER], "answer")
    if task.side:
        return

    _move_kept_outcome(move, task, kept)
    # A retry puts back the variables and the output that were kept from before a failure.
    if move.new.variables:
        holder, key = (kept, "vars") if "vars" in kept else (values, slots.VARS)
        with move.judging("the variables"):
            holder[key] = conforming.variables(move, holder.get(key))
    for name, is_required in move.expected.outputs_read(task.id).items():
        is_kept = name == task.id and "previous" in kept
        holder, key = (kept, "previous") if is_kept else (values, slots.task_output(name))
        move_output(move, holder, key, name, is_required=is_required)
    with move.judging("`error`"):
        if error := conforming.entry_error(move, task.id, values.get(slots.ERROR)):
            values[slots.ERROR] = error


def move_output(
    move: Move,
    holder: dict[str, Any],
    key: str,
    name: str,
    *,
    is_required: bool,
    reader: str | None = None,
) -> None:
    """Conform the output of the task `name`, which is in `holder` if it is anywhere."""
    shown = path_text(("outputs", name))
    if key in holder and (holder[key] is not None or is_required):
        with move.judging(shown, reader):
            holder[key] = conforming.output(move, name, holder[key])
    elif is_required:
        move.refuse(f"reads {shown}, which the instance lacks", reader)


def _move_kept_outcome(move: Move, task: Task, kept: dict[str, Any]) -> None:
    with move.judging("the kept outcome"):
        if outcome := kept.get("succeeded"):
            if conforming.was_discarded(move.old.tasks[move.before.task], task, outcome["result"]):
                move.refuse("reads self.result, which the instance lacks")
            else:
                status = outcome["details"].get("status")
                outcome["result"] = conforming.result(move, task, outcome["result"], status)
        elif outcome := kept.get("failed"):
            outcome["details"] = conforming.error_data(task, outcome["code"], outcome["details"])


def _answer(move: Move, old_id: str, task: Task, answer: dict[str, Any], noun: str) -> Any:
    """Conform an answer that the old version took, and that the new one will route."""
    old = move.old.all_tasks[old_id]
    answer = masking.with_marks(move.old, old, answer)
    # A posted event's data is stored as it came, and the step that routes it conforms it.
    if "posted" in answer:
        return answer
    with move.judging(f"the stored {noun}", old_id):
        if "result" in answer:
            status = answer.get("details", {}).get("status")
            return answer | {"result": conforming.result(move, task, answer["result"], status)}
        if answer["code"] in _raises(old) - _raises(task):
            move.refuse(f"does not declare {dumps(answer['code'])}, the {noun}'s error", old_id)
        return conforming.error_data(task, answer["code"], answer)
    return answer


def _raises(task: Task) -> set[str]:
    return set(task.action.raises or ()) if isinstance(task.action, External) else set()


def move_signals(move: Move, *, runs_tasks: bool) -> None:
    before = move.before
    if before.signals:
        move.instance.signals = {move.renamed(task): n for task, n in before.signals.items()}
    for signal in move.belongings.signals:
        answer = signal.answer
        may_be_read = runs_tasks or (before.is_undoing and signal.task == before.task)
        if may_be_read and (task := find_task(move, signal.task, ", for which a signal is kept")):
            kind, old_kind = kind_of_action(task), kind_of_action(move.old.all_tasks[signal.task])
            if not isinstance(task.action, External):
                move.refuse(f"takes no signal at task {dumps(task.id)}", signal.task)
            elif kind != old_kind:
                kept = f"a signal is kept for {old_kind}"
                move.refuse(f"has {kind} at task {dumps(task.id)}, where {kept}", signal.task)
            else:
                answer = dumps(_answer(move, signal.task, task, loads(answer), "signal"))
        if (moved := BufferedSignal(signal.id, move.renamed(signal.task), answer)) != signal:
            move.signals.append(moved)


def has_other_schemas(old: Action, new: Action) -> bool:
    """Whether two versions of a task ask different things of their children's outputs."""

    def schemas(action: Action) -> list[Any]:
        found = (member.result_schema for member in members(action, 1))
        return [schema.standalone() if schema else None for schema in found]

    return schemas(old) != schemas(new)


def judge_children(move: Move, old: Action, new: Action, results: Sequence[ChildResult]) -> None:
    """Refuse a version that would reject the output of a child that has completed."""
    count = len(results)
    for earlier, member, child in zip(
        members(old, count), members(new, count), results, strict=True
    ):
        if child.status == "completed" and child.output:
            output = loads(child.output)
            if _fits(earlier.result_schema, output):
                with move.judging(f"the output of a completed {dumps(child.process)}"):
                    conforming.to_schema(member.result_schema, output)


def _fits(schema: Schema | None, value: Any) -> bool:
    try:
        conforming.to_schema(schema, value)
    except Mismatch:
        return False
    return True
