"""Retry, supply and abandon: what an operator can do about an instance that has failed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Literal
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid, Unavailable
from stepwell_engine.machine import people, repair, supplied
from stepwell_engine.machine.actions.external import BadAnswer
from stepwell_engine.machine.state import Instance, Status
from stepwell_engine.operations.commands import Locked, find, find_addressee, find_top, run_command
from stepwell_engine.operations.external import Error, require_one_outcome
from stepwell_engine.operations.masking import scrubber_of
from stepwell_engine.operations.upgrade import Versions, move_locked
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import Record, Version, about
from stepwell_schema.definition import Task
from stepwell_schema.values import Json, dumps

_PROCESSES_IN_A_NOTE = 5


class Retried(Record):
    """It is reopened."""

    retried: Literal[True]
    newer_version: Annotated[Version | None, about("The highest, if that was not used.")] = None
    note: Annotated[str | None, about("Says which newer versions the tree does not use.")] = None


def retry(
    engine: Engine,
    instance_id: UUID,
    *,
    force: bool = False,
    version: int = 0,
    channel: str | None = None,
    tasks: Mapping[str, str] | None = None,
    actor: str | None = None,
    if_state: str | None = None,
) -> Retried:
    """Reopen a failed tree. Given a version or a channel, upgrade it first, or do neither."""
    seen, versions, renames = find_top(engine, instance_id), Versions(engine), tasks or {}
    moves = version or channel or renames
    target = versions.choose(seen.process, version, channel, renames) if moves else None
    versions.load(seen.process, seen.version)

    def decide(locked: Locked) -> list[Instance]:
        tree, top = locked.tree, locked.instance
        if target and top.status in ("failed", "failing"):
            move_locked(locked, versions, target, renames, actor)
        repair.retry(tree, tree.current(top), versions.definition_of, actor, force=force)
        if seen.status == "failed" and top.revision != seen.revision:
            raise Conflict(f"someone else has just repaired instance {seen.id}; look at it again")
        return [top, *(one.instance for one in tree.transitions)]

    reopened = versions.run(lambda: run_command(engine, seen, decide, if_state))
    return Retried(True) if target else _with_newer_versions(engine, reopened)


def _with_newer_versions(engine: Engine, reopened: Sequence[Instance]) -> Retried:
    """Tell of versions that might have mended the failure. The top is the first instance."""
    used = list(dict.fromkeys((one.process, one.version) for one in reopened))
    notes, newer_version = [], None
    # The retry is saved, so an outage now must not make it look refused.
    with suppress(Unavailable):
        for process, version in used[:_PROCESSES_IN_A_NOTE]:
            if (highest := engine.catalog.head(process).highest or 0) > version:
                newer_version = highest if (process, version) == used[0] else newer_version
                notes.append(
                    f"{dumps(process)} runs on version {version}, "
                    f"and the newer version {highest} is not used"
                )
    return Retried(True, newer_version, "; ".join(notes) or None)


def supply(
    engine: Engine,
    instance_id: UUID,
    task: str,
    *,
    reason: str,
    result: Json = None,
    error: Error | None = None,
    event: str | None = None,
    force: bool = False,
    caller: Principal = EVERYONE,
    if_state: str | None = None,
    if_entries: int | None = None,
) -> None:
    """Say what came of the instance's current task, without sending anything.

    Given `if_entries`, it is refused unless the instance is still at that visit to the task.
    """
    require_one_outcome(result, error, event)
    seen = find_addressee(engine, find(engine, instance_id), task)
    registered = engine.catalog.choose(seen.process, version=seen.version)
    definition = registered.definition
    require_may_supply(engine, seen, caller)
    answer = (
        _answer(definition.all_tasks[seen.task], result, error, event) if task == seen.task else ""
    )
    if scrubber := scrubber_of(engine, seen):
        reason = scrubber.text(reason)

    def decide(locked: Locked) -> None:
        target = locked.instance
        repair.require_suppliable(target, task, locked.tree)
        # In a loop the same task may be current again, but for another piece of work.
        entries = seen.entries if if_entries is None else if_entries
        if (target.task, target.entries, target.version) != (seen.task, entries, seen.version):
            raise Conflict(f"instance {seen.id} has just moved on; look at it again")
        repair.supply(
            locked.tree, target, answer, locked.definition_of, caller, reason=reason, force=force
        )

    run_command(engine, seen, decide, if_state, own_version=registered)


def require_may_supply(engine: Engine, instance: Instance, caller: Principal) -> None:
    definition = engine.catalog.choose(instance.process, version=instance.version).definition
    people.require_may_supply(definition, instance.task, instance.audience, caller)


def _answer(task: Task, result: Json, error: Error | None, event: str | None) -> str:
    try:
        if error:
            return supplied.error_text(task, error.code, error.message, error.data)
        return supplied.result_text(task, result, event)
    except BadAnswer as fault:
        raise Invalid(f"task {dumps(task.id)}: {fault}") from None


def abandon(
    engine: Engine,
    instance_id: UUID,
    *,
    undo: bool = True,
    actor: str | None = None,
    if_state: str | None = None,
) -> Status:
    """Give up a failed tree. Returns its status: `undoing`, or `failed` with nothing to undo."""

    def decide(locked: Locked) -> Status:
        top = locked.instance
        if not top.is_top:
            raise Conflict(f"this is a child; only its root, {top.root_id}, can be abandoned")
        repair.abandon(locked.tree, top, locked.definition_of, actor, undo=undo)
        return locked.tree.current(top).status

    return run_command(engine, find(engine, instance_id), decide, if_state)
