"""The stack of an instance's pending undos.

A child keeps its own undos. Its parent's stack has one entry that stands for those of all the
children of a task.
"""

from msgspec.structs import replace

from stepwell_engine.machine.state import Change
from stepwell_engine.machine.undo_state import Undo, Undos


def push(change: Change, undo: Undo) -> None:
    """Make an entry the newest. One with the newest's number takes its place."""
    undos = change.instance.undos or Undos()
    is_new_and_own = undo.spawn_step is None and undo.number > undos.depth
    change.instance.undos = replace(
        undos,
        newest=replace(undo, scope=None),
        pending=undos.pending + is_new_and_own,
        has_had_own=undos.has_had_own or is_new_and_own,
        children_from=undo.spawn_step if undos.children_from is None else undos.children_from,
    )
    change.new_undos[undo.number] = undo


def push_children(change: Change) -> None:
    """Record that children of the current task have pending undos, unless that is known."""
    instance = change.instance
    undos = instance.undos or Undos()
    if not (undos.newest and undos.newest.spawn_step == instance.spawn_step):
        undo = Undo(
            number=undos.depth + 1,
            task=instance.task,
            pool=instance.pool,
            spawn_step=instance.spawn_step,
            concurrency=instance.concurrency,
        )
        push(change, undo)


def pop(change: Change, older: Undo | None) -> None:
    """Take off the newest entry, which has been undone. `older` is the one below it."""
    instance = change.instance
    undos = instance.undos or Undos()
    is_own = not instance.undoes_children
    if is_own:
        # An undo is never undone, so neither is a child that it ran.
        change.drops_children_from = instance.spawn_step
    instance.undos = replace(
        undos,
        newest=older and replace(older, scope=None),
        pending=undos.pending - is_own,
        done=undos.done + is_own,
    )


def drop(change: Change) -> None:
    """Forget every pending undo of the instance and of its descendants."""
    instance = change.instance
    if undos := instance.undos:
        spawns = [undos.children_from, change.drops_children_from]
        if instance.is_undoing:
            spawns.append(instance.spawn_step)
        change.drops_children_from = min((one for one in spawns if one is not None), default=None)
        change.new_undos.clear()
        instance.undos = replace(undos, newest=None, pending=0, children_from=None)
