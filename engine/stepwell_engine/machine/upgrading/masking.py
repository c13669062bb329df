"""Keeps secrets masked through a move: whatever either version hides stays hidden."""

from typing import Any

from msgspec import convert
from msgspec.structs import replace

from stepwell_engine.machine import declared, marks, slots
from stepwell_engine.machine.credential_sources import sources_of
from stepwell_engine.machine.marks import InstanceMarks, Marks
from stepwell_engine.machine.propagation import Propagation
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.upgrading.move import Move
from stepwell_schema.definition import Definition, Task
from stepwell_schema.values import loads


def move_marks(move: Move) -> None:
    """Store the marks that the instance had, under the slots' new names, with the new version's."""
    had = _old_marks(move)
    if had is None and not declared.has_secrets(move.new):
        return
    stored = had or InstanceMarks()
    found: dict[str, Marks] = {move.slot(slot): one for slot, one in stored.slots.items()}
    if declared.has_secrets(move.new):
        # An error is marked by its task, which the new version need not have.
        values = {
            slot: value
            for slot, value in move.values.items()
            if not (slot in slots.ERRORS and value and value["task"] not in move.new.all_tasks)
        }
        new = _declared_marks(move.new, move.instance.task, values)
        stored.exports_errors |= new.exports_errors
        for slot, one in new.slots.items():
            found[slot] = marks.union([found.get(slot, False), one])
    # A retry puts these variables back, with these marks.
    if "vars" in (kept := move.values.get(slots.OUTCOME) or {}):
        secret = declared.variable_marks(move.new, kept["vars"])
        kept["vars_marks"] = marks.union([kept["vars_marks"], secret])
    stored.slots = found
    move.values[slots.MARKS] = stored
    _hide_event_key(move, stored)
    _hide_lock_key(move, stored)


def _hide_event_key(move: Move, stored: InstanceMarks) -> None:
    """Stop showing the key of a wait, if it holds a value that has become secret."""
    wait = move.instance.wait
    if not (wait and wait.event and (key := wait.event.key)):
        return
    if Secrets(stored, {}, move.values).scrubber().text(key) != key:
        move.instance.wait = replace(wait, event=replace(wait.event, key=None))


def _hide_lock_key(move: Move, stored: InstanceMarks) -> None:
    lock = move.instance.lock
    if lock and lock.key and Secrets(stored, {}, move.values).scrubber().text(lock.key) != lock.key:
        move.instance.lock = replace(lock, key=None)


def _old_marks(move: Move) -> InstanceMarks | None:
    """An instance from the first release has stored none, and its version's types stand in."""
    if slots.MARKS in move.values:
        return convert(move.values[slots.MARKS], InstanceMarks)
    if not declared.has_secrets(move.old):
        return None
    values = {slot: loads(text) for slot, text in move.belongings.values.items()}
    return declared.inferred_marks(move.old, move.before.task, values)


def _declared_marks(definition: Definition, task: str, values: dict[str, Any]) -> InstanceMarks:
    """Mark what the definition's types call secret, and what it takes its credentials from."""
    found = declared.inferred_marks(definition, task, values)
    roots = {
        "input": declared.input_marks(definition, values.get(slots.INPUT)),
        "vars": declared.variable_marks(definition, values.get(slots.VARS)),
    }
    more = {slots.INPUT: roots["input"], slots.VARS: roots["vars"]}
    for name, own in sources_of(definition).results.items():
        if output := definition.tasks[name].output:
            every = dict.fromkeys(("outputs", "error", "config"), False) | roots | {"self": own}
            more[slots.task_output(name)] = Propagation(every).template(output.node)
    for slot, one in more.items():
        if trimmed := marks.trimmed(one, values[slot]) if slot in values else False:
            found.slots[slot] = marks.union([found.slots.get(slot, False), trimmed])
    return found


def with_marks(definition: Definition, task: Task, answer: dict[str, Any]) -> dict[str, Any]:
    """Note in a stored answer which parts are secret to the version that took it."""
    if "result" in answer:
        own = {"result": answer["result"], **answer.get("details", {})}
        secret = declared.result_marks(definition, task, own)
    else:
        secret = declared.error_marks(definition, task.action, answer)
    secret = marks.union([answer.get("marks", False), secret])
    return answer | {"marks": secret} if secret else answer


def scope_marks(move: Move, owner: Task, had: Marks, values: dict[str, Any]) -> Marks:
    """Return the marks of the values that are saved with an undo, once those are renamed."""
    if isinstance(had, dict) and isinstance(outputs := had.get("outputs"), dict):
        had = had | {"outputs": {move.renamed(name): one for name, one in outputs.items()}}
    if not declared.has_secrets(move.new):
        return had
    own = values["self"]
    by_slot = {slots.task_output(name): one for name, one in values["outputs"].items()}
    found = _declared_marks(move.new, owner.id, by_slot | {slots.VARS: values.get("vars")}).slots
    exported = marks.of_type(move.expected.output_type(owner.id), own.get("output"))
    new = {
        "self": marks.union(
            [
                declared.result_marks(move.new, owner, own),
                marks.of_members({"output": exported, "previous": exported}),
            ]
        ),
        "vars": found.get(slots.VARS, False),
        "outputs": marks.of_members(
            {name: found.get(slots.task_output(name), False) for name in values["outputs"]}
        ),
    }
    return marks.union([had, marks.of_members(new)])
