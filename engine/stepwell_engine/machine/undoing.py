"""The parts of a step that concern undos: making one pending, and going on after one has run."""

from collections.abc import Iterator
from itertools import islice

from stepwell_engine.machine import ending, slots, undo_stack
from stepwell_engine.machine.marks import Marks, member, of_members
from stepwell_engine.machine.outcomes import EngineFailure
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.side_scope import SideScope
from stepwell_engine.machine.undo_state import Undo, Undos
from stepwell_schema.definition import Task
from stepwell_schema.values import Json, dumps

MAX_PENDING = 10_000

# Values that an undo does not read are kept too while they are small, for a mended version to use.
_SPARE_VALUES = 50
_SPARE_BYTES = 4096


def require_room(run: Run) -> None:
    """Refuse to begin a task whose undo could not be remembered."""
    task, undos = run.task, run.instance.undos
    if task.undo and not task.commit and undos and undos.pending >= MAX_PENDING:
        raise EngineFailure(
            "engine.undo",
            f"task {dumps(task.id)}: the instance has the limit of {MAX_PENDING:,} pending undos; "
            "put `commit: true` on a task after which earlier work need not be undone",
        )


def record_success(run: Run, own: dict[str, Json]) -> None:
    """Apply the current task's `commit`, and make its undo pending. `own` is the root `self`."""
    task, instance = run.task, run.instance
    if task.commit:
        if instance.has_undos:
            run.log("undos_committed")
        undo_stack.drop(run)
        instance.acted = True
    elif task.undo:
        undos = instance.undos or Undos()
        again = run.has_pushed_undo and undos.newest and undos.newest.task == task.undo.id
        undo = Undo(
            number=undos.depth + (not again),
            task=task.undo.id,
            pool=task.undo.pool,
            calls=task.undo.calls,
            scope=dumps(_capture(run, task.undo, own)),
        )
        undo_stack.push(run, undo)
        run.has_pushed_undo = True


def _capture(run: Run, undo: Task, own: dict[str, Json]) -> SideScope:
    """Copy what the task's switch sees, since later tasks may overwrite it."""
    reads = undo.reads
    values: dict[str, Json] = {}
    marks: dict[str, Marks] = {}
    room = _SPARE_BYTES

    def keeps(root: str, name: str | None, text: str | None) -> bool:
        nonlocal room
        if any(root == one and (None in (name, read) or name == read) for one, read in reads):
            return True
        fits = text is not None and len(text) <= room and name != "headers"
        room -= len(text or "") if fits else 0
        return fits

    values["self"] = {name: one for name, one in own.items() if keeps("self", name, dumps(one))}
    marks["self"] = run.secrets.own_marks if run.secrets else False
    for root, slot in (("vars", slots.VARS), ("error", slots.ERROR)):
        if run.has(slot) and keeps(root, None, run.loaded(slot)):
            values[root], marks[root] = run.read(slot), run.marks_in(slot)
    outputs = {
        task: slot
        for task, slot in _output_slots(run, undo)
        if keeps("outputs", task, run.loaded(slot))
    }
    found = run.read_all(outputs.values())
    values["outputs"] = {task: found[slot] for task, slot in outputs.items()}
    marks["outputs"] = of_members({task: run.marks_in(slot) for task, slot in outputs.items()})
    return SideScope(values, of_members({root: member(marks, root) for root in values}))


def _output_slots(run: Run, undo: Task) -> Iterator[tuple[str, str]]:
    """Yield each task whose stored output the undo reads, then the latest of the others."""
    named = {name: None for root, name in undo.reads if root == "outputs"}
    stored = filter(None, map(slots.task_of, reversed(run.slot_names())))
    for task in named | dict.fromkeys(stored if None in named else islice(stored, _SPARE_VALUES)):
        if task is not None and run.has(slot := slots.task_output(task)):
            yield task, slot


def after_undo(run: Run) -> None:
    """Go on from an undo that has succeeded, or from children that have all been undone."""
    depth = run.instance.undos.depth if run.instance.undos else 0
    if not run.instance.undoes_children:
        run.log("undo_completed")
    undo_stack.pop(run, run.undo(depth - 1) if depth > 1 else None)
    ending.next_undo(run)


def step_at_children(run: Run) -> None:
    """Have the children of the newest entry undone, or take the news that they have been."""
    instance = run.instance
    if instance.phase != "collecting":
        instance.park("waiting")
        run.undoes_children = True
    elif instance.hold:
        ending.fail_undo(run, instance.hold.message)
    else:
        after_undo(run)
