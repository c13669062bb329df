"""Keeps who may answer the current task, or works that out again if the new version differs."""

from collections.abc import Mapping

from stepwell_engine.machine.actions import audience
from stepwell_engine.machine.outcomes import EngineFailure
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.state import Facts
from stepwell_engine.machine.upgrading.move import Move, Problem
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import External
from stepwell_schema.values import Json, dumps


def move_audience(move: Move, environ: Mapping[str, str]) -> None:
    """Call it once the values and the undos have been moved."""
    instance, wait = move.instance, move.instance.wait
    old, new = move.old.all_tasks[move.before.task].action, move.new.all_tasks[instance.task].action
    if not (isinstance(old, External) and isinstance(new, External)):
        return
    if _written(old) == _written(new):
        return
    try:
        run = _run(move, new, environ)
        audience.evaluate(run, new)
        instance.audience = run.instance.audience
    except (EngineFailure, ConfigError):
        instance.audience = None
        if wait:
            # The failure's own text may quote a stored value.
            move.refuse("cannot tell who may answer: its `assignee` or `exclude` fails to evaluate")
            return
    # The holder might lose the right to report work that it has done.
    if wait and wait.is_claimed(move.transition.now) and instance.audience != move.before.audience:
        message = "its task is claimed, and is to be reassigned; try again when the claim has ended"
        move.problems.append(Problem(instance.id, move.before.task, message, "in_flight"))


def _written(action: External) -> list[Json]:
    return [one.source if one else None for one in (action.assignee, action.exclude)]


def _run(move: Move, action: External, environ: Mapping[str, str]) -> Run:
    """Return a step of the new version, which is only there to evaluate templates."""
    facts = Facts(
        now=move.transition.now,
        environ=environ,
        jitter=0,
        values={slot: dumps(value) for slot, value in move.values.items()},
        undos={one.number: one for one in move.belongings.undos} | move.transition.new_undos,
    )
    run = Run(move.new, move.instance, facts)
    if move.new.config and any(root == "config" for one in action.people for root, _ in one.reads):
        run.config = move.new.config.resolve(environ)
    if run.task.side:
        run.enter_undo()
    return run
