"""Moves an instance's pending undos, so that each runs as the new version writes it."""

from typing import Any

from msgspec import convert
from msgspec.structs import replace

from stepwell_engine.machine import slots
from stepwell_engine.machine.side_scope import SideScope
from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.machine.upgrading import conforming, masking
from stepwell_engine.machine.upgrading.move import Move
from stepwell_engine.machine.upgrading.position import find_task
from stepwell_engine.machine.upgrading.values import move_output
from stepwell_schema.definition import Task
from stepwell_schema.problems import path_text
from stepwell_schema.values import dumps, loads


def move_undos(move: Move) -> None:
    instance = move.instance
    for undo in move.belongings.undos:
        is_own = undo.spawn_step is None
        purpose = ", whose undo is pending" if is_own else ", whose children have pending undos"
        if (task := find_task(move, undo.task, purpose)) is None:
            continue
        moved = replace(undo, task=task.id, pool=task.pool)
        if is_own:
            moved = replace(moved, calls=task.calls, scope=dumps(_scope(move, undo, task)))
        if moved != undo:
            move.transition.new_undos[undo.number] = moved
        if instance.undos and undo.number == instance.undos.depth:
            instance.undos = replace(instance.undos, newest=replace(moved, scope=None))


def _scope(move: Move, undo: Undo, task: Task) -> SideScope:
    """Rename and conform the values that were saved with an undo."""
    scope = convert(loads(undo.scope or "null"), SideScope)
    values, owner = scope.values, move.new.tasks[task.owner_id]
    values["outputs"] = {move.renamed(name): one for name, one in values["outputs"].items()}
    if error := values.get("error"):
        error["task"] = move.renamed(error["task"])

    # After a failure in `output` or `set`, a retry computes the output again and saves it afresh.
    kept = move.values.get(slots.OUTCOME) or {}
    is_routed_again = move.goes_on and kept.keys() >= {"has_pushed_undo", "succeeded"}
    is_replaced = is_routed_again and undo is move.belongings.undos[-1]
    roots = {root for root, _ in task.reads}
    if "self" in roots:
        _move_self(move, undo, task, values["self"], skips_output=is_replaced)
    _move_outputs(move, undo, task, values["outputs"], skipped=owner.id if is_replaced else None)
    if "vars" in roots and "vars" not in values and move.old.variables:
        _lacks(move, undo, "vars")
    elif "vars" in roots:
        with move.judging("the variables", undo.task):
            values["vars"] = conforming.variables(move, values.get("vars"))
    if "error" in roots:
        if "error" not in values and slots.ERROR in move.values and not _read(move, undo, "error"):
            _lacks(move, undo, "error")
        with move.judging("`error`", undo.task):
            values["error"] = conforming.entry_error(move, owner.id, values.get("error"))
    return SideScope(values, masking.scope_marks(move, owner, scope.marks, values))


def _move_self(
    move: Move, undo: Undo, task: Task, own: dict[str, Any], *, skips_output: bool
) -> None:
    owner = move.new.tasks[task.owner_id]
    old_owner = move.old.tasks[move.old.all_tasks[undo.task].owner_id]
    names = {name for root, name in task.reads if root == "self"}
    if None in names:
        names |= {"result", *["output"] * (owner.output is not None)}
    for name in sorted(filter(None, names)):
        if name == "output" and skips_output:
            continue
        is_lost = name == "result" and conforming.was_discarded(old_owner, owner, own.get(name))
        if name not in own or is_lost:
            _lacks(move, undo, f"self.{name}")
            continue
        with move.judging(f"self.{name}", undo.task):
            if name == "result":
                own[name] = conforming.result(move, owner, own[name], own.get("status"))
            elif name == "output" or (name == "previous" and own[name] is not None):
                own[name] = conforming.output(move, owner.id, own[name])


def _move_outputs(
    move: Move, undo: Undo, task: Task, outputs: dict[str, Any], *, skipped: str | None
) -> None:
    old = move.old.all_tasks[undo.task]
    read_before = {name and move.renamed(name) for root, name in old.reads if root == "outputs"}
    for name, is_required in move.expected.outputs_read(task.id).items():
        if name == skipped:
            continue
        # A large output that the old undo did not read was left out, so null would be a guess.
        may_be_lost = slots.task_output(name) in move.values and not read_before & {name, None}
        if name not in outputs and (is_required or may_be_lost):
            _lacks(move, undo, path_text(("outputs", name)))
        else:
            move_output(move, outputs, name, name, is_required=is_required, reader=undo.task)


def _read(move: Move, undo: Undo, root: str) -> bool:
    """Whether the undo read this root in the old version."""
    return any(root == one for one, _ in move.old.all_tasks[undo.task].reads)


def _lacks(move: Move, undo: Undo, name: str) -> None:
    move.refuse(f"reads {name} in this undo, which was not saved with it", undo.task)
