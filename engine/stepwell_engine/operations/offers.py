"""Which repairs an instance would accept, found by deciding each one and saving nothing."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Forbidden
from stepwell_engine.machine import repair
from stepwell_engine.machine.state import UNSETTLED, Instance, Status
from stepwell_engine.machine.tree import Tree
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store import instances, standing
from stepwell_schema.definition import Definition

MAX_MEMBERS = 1000
"""A tree is judged by its first so many instances. The command itself sees them all."""

Verdict: TypeAlias = Literal["accepted", "needs_force"] | None
"""None stands for a refusal."""


class _Snapshot:
    """The relatives of a `Tree` that is never saved. Each is read once, and without a lock."""

    def __init__(self, engine: Engine, instance: Instance) -> None:
        self._database = engine.database
        self._known = {instance.id: instance}
        self._walks: dict[tuple[str, frozenset[Status]], list[Instance]] = {}

    def instance(self, instance_id: str) -> Instance:
        if instance_id not in self._known:
            with self._database.connection() as connection:
                found = instances.read(connection, [instance_id]).instances
            if not found:
                raise no_instance(instance_id)
            self._known[instance_id] = found[0]
        return self._known[instance_id]

    def members(self, top_id: str, statuses: Collection[Status]) -> list[Instance]:
        key = top_id, frozenset(statuses)
        if key not in self._walks:
            with self._database.connection() as connection:
                found = standing.first_members(connection, top_id, statuses, limit=MAX_MEMBERS)
            self._walks[key] = [self._known.setdefault(one.id, one) for one in found]
        return self._walks[key]

    # A repair asks for neither of these. They are for the steps that follow it.

    def next_in_window(self, room: Mapping[str, int]) -> Sequence[Instance]:
        return ()

    def children_with_undos(self, parent: Instance) -> Sequence[Instance]:
        return ()


class Offers:
    """Tries repairs by the rules that the commands use, so that the two cannot disagree."""

    def __init__(self, engine: Engine, instance: Instance, caller: Principal = EVERYONE) -> None:
        self._engine, self._caller = engine, caller
        self._instance = instance
        self._snapshot = _Snapshot(engine, instance)
        self._need_of_force = ""
        with engine.database.connection() as connection:
            self._now = instances.read(connection, []).now

    def retry(self) -> Verdict:
        top = self._instance
        if not top.is_top:
            return None
        return self._try(lambda tree: repair.retry(tree, top, self._definition, None, force=False))

    def why_retry_needs_force(self) -> str | None:
        """Give the words with which a plain retry would be refused, if force would overcome it."""
        return self._need_of_force if self.retry() == "needs_force" else None

    def blocks_up_to(self) -> Instance | None:
        return repair.blocks_up_to(Tree(self._snapshot, self._now), self._instance)

    def abandon(self, *, undo: bool) -> bool:
        top = self._instance
        return top.is_top and bool(
            self._try(lambda tree: repair.abandon(tree, top, self._definition, None, undo=undo))
        )

    def supply(self, descendant: Instance | None = None) -> Verdict:
        target = descendant or self._instance

        def decide(tree: Tree) -> None:
            repair.require_suppliable(target, target.task, tree)
            repair.supply(tree, target, "", self._definition, self._caller, reason="")

        return self._try(decide)

    def to_supply(self, *, most: int) -> list[Instance]:
        """Find where the failure began, the instance included, if an outcome can be given there."""
        top = self._instance
        if top.status not in repair.BLOCKED:
            return [top] if self.supply() else []
        members = self._snapshot.members(top.id, repair.BLOCKED)
        above = {one.parent_id for one in members if one.status != "cancelled"}
        leaves = [
            one
            for one in members
            if (one.status == "failed" or one.hold) and (one.id not in above or one.is_undoing)
        ]
        # Those whose outcome is unknown come first, since they hold the rest.
        leaves.sort(key=lambda one: one.hold is None)
        return [one for one in leaves[: most + 1] if self.supply(one)][:most]

    def may_undo(self) -> bool:
        """Whether a cancel could run undos: some are pending, or an action under way has one."""
        members = self._snapshot.members(self._instance.id, UNSETTLED)
        return len(members) == MAX_MEMBERS or any(map(self._has_or_gains_undo, members))

    def _has_or_gains_undo(self, member: Instance) -> bool:
        definition = self._definition(member)
        return member.has_undos or bool(definition and definition.all_tasks[member.task].undo)

    def _definition(self, instance: Instance) -> Definition | None:
        registered = self._engine.catalog.get(instance.process, instance.version)
        return registered.definition if registered else None

    def _try(self, decide: Callable[[Tree], None]) -> Verdict:
        with suppress(Conflict, Forbidden):
            try:
                decide(Tree(self._snapshot, self._now))
            except repair.NeedsForce as refusal:
                self._need_of_force = str(refusal)
                return "needs_force"
            return "accepted"
        return None
