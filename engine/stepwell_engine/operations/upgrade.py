"""Upgrade: move a tree of instances to another version of its process."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Literal, TypeVar
from uuid import UUID

from stepwell_engine.catalog import Registered
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine.state import Instance, Process
from stepwell_engine.machine.upgrading.tree import Decision, Upgrade, require_known_tasks
from stepwell_engine.operations.commands import Locked, find_top, run_command
from stepwell_engine.records import Count, Id, Record, TaskId, Version, about
from stepwell_engine.store import upgrades
from stepwell_schema.checker.expectations import expectations_of
from stepwell_schema.definition import ChildRef, Definition
from stepwell_schema.values import dumps

T = TypeVar("T")

_PROBLEMS_IN_A_MESSAGE = 3


class UpgradeProblem(Record):
    instance: Id
    task: Annotated[TaskId, about("The task that it concerns, by its id in the old version.")]
    message: Annotated[str, about(example="version 2 reads outputs.fee, which the instance lacks")]
    code: Annotated[
        Literal["in_flight", "ended"] | None,
        about("`in_flight` passes by itself, and `ended` says that there is nothing to move."),
    ] = None


class Upgraded(Record):
    """The tree is on that version, or under `dry_run`, whether it could be."""

    upgraded: bool
    problems: Annotated[list[UpgradeProblem], about("At most 100.", [])]
    version: Annotated[Version, about("The version that was asked for.")]
    instances: Annotated[Count, about("How many moved, or would. 0 if all were there already.")]


class CannotUpgrade(Conflict):
    def __init__(self, top_id: str, problems: Sequence[UpgradeProblem]) -> None:
        told = [
            f"{'' if one.instance == top_id else f'in its descendant {one.instance}, '}"
            f"at {dumps(one.task)}, {one.message}"
            for one in problems[:_PROBLEMS_IN_A_MESSAGE]
        ]
        if untold := len(problems) - len(told):
            told.append(f"and {untold} more")
        super().__init__(f"instance {top_id} cannot move: {'; '.join(told)}")
        self.problems = problems


class _NotLoaded(Exception):
    """Raised inside a transaction, with the look-up that has to be made outside it."""

    def __init__(self, load: Callable[[], object]) -> None:
        self.load = load


class _DryRun(Exception):
    """Rolls back the transaction of a dry run."""

    def __init__(self, decision: Decision) -> None:
        self.decision = decision


class Versions:
    """The versions that a move reads. Loading takes a connection, so it comes between tries."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.environ = engine.environ
        self._stored: dict[tuple[str, int], Registered | None] = {}
        self._children: dict[tuple[str, int, ChildRef], Process | None] = {}

    def run(self, transaction: Callable[[], T]) -> T:
        while True:
            try:
                return transaction()
            except _NotLoaded as lack:
                lack.load()

    def choose(
        self, process: str, version: int, channel: str | None, tasks: Mapping[str, str]
    ) -> Process:
        """Return the version that a request names."""
        if bool(version) == bool(channel):
            raise Invalid("give either a version or a channel to move to")
        chosen = self._engine.catalog.choose(process, version=version, channel=channel)
        target = self.prepare(chosen.version, chosen.definition)
        require_known_tasks(target, tasks)
        return target

    def prepare(self, version: int, definition: Definition) -> Process:
        """Analyse a version that instances are to move to, which is too slow to do under a lock."""
        self._engine.offload(lambda: expectations_of(definition))
        return Process(version, definition)

    def load(self, process: str, version: int) -> None:
        self._stored[process, version] = self._engine.catalog.get(process, version)

    def name_child(self, parent: Process, ref: ChildRef, child: Process | None) -> None:
        self._children[parent.definition.name, parent.version, ref] = child

    def definition_of(self, instance: Instance) -> Definition | None:
        key = instance.process, instance.version
        if key not in self._stored:
            raise _NotLoaded(lambda: self.load(*key))
        return registered.definition if (registered := self._stored[key]) else None

    def child(self, parent: Process, ref: ChildRef) -> Process | None:
        key = parent.definition.name, parent.version, ref
        if key not in self._children:
            raise _NotLoaded(lambda: self._load_child(parent, ref))
        return self._children[key]

    def _load_child(self, parent: Process, ref: ChildRef) -> None:
        catalog = self._engine.catalog
        registered = catalog.get(parent.definition.name, parent.version)
        child = catalog.child(registered, ref) if registered else None
        found = self.prepare(child.version, child.definition) if child else None
        self.name_child(parent, ref, found)


def upgrade(
    engine: Engine,
    instance_id: UUID,
    *,
    version: int = 0,
    channel: str | None = None,
    tasks: Mapping[str, str] | None = None,
    dry_run: bool = False,
    actor: str | None = None,
    if_state: str | None = None,
) -> Upgraded:
    """Move a whole tree or none of it. Problems raise `CannotUpgrade`, except in a dry run."""
    seen, versions, renames = find_top(engine, instance_id), Versions(engine), tasks or {}
    target = versions.choose(seen.process, version, channel, renames)
    versions.load(seen.process, seen.version)

    def decide(locked: Locked) -> Decision:
        if dry_run:
            raise _DryRun(_decide(locked, versions, target, renames, actor))
        return move_locked(locked, versions, target, renames, actor)

    try:
        decision = versions.run(lambda: run_command(engine, seen, decide, if_state))
    except _DryRun as tried:
        decision = tried.decision
    problems = _problems_of(decision)
    return Upgraded(not problems, problems, target.version, 0 if problems else decision.moved)


def move_locked(
    locked: Locked,
    versions: Versions,
    target: Process,
    renames: Mapping[str, str],
    actor: str | None,
) -> Decision:
    """Upgrade as part of a command, which goes on to save its tree."""
    decision = _decide(locked, versions, target, renames, actor)
    if decision.problems:
        raise CannotUpgrade(locked.instance.id, _problems_of(decision))
    upgrades.save(locked.connection, decision)
    return decision


def _decide(
    locked: Locked,
    versions: Versions,
    target: Process,
    renames: Mapping[str, str],
    actor: str | None,
) -> Decision:
    deciding = Upgrade(locked.tree, upgrades.Reader(locked.connection), versions, renames)
    return deciding.decide(locked.instance, target, actor)


def _problems_of(decision: Decision) -> list[UpgradeProblem]:
    return [UpgradeProblem(*problem) for problem in decision.problems]
