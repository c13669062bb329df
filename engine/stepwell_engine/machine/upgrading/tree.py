"""Chooses the members of a tree that an upgrade moves, and their versions, and moves them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from stepwell_engine.errors import Invalid
from stepwell_engine.machine import holds, repair, slots
from stepwell_engine.machine.actions.joins import Action
from stepwell_engine.machine.state import SETTLED, ChildResult, Instance, Process
from stepwell_engine.machine.tree import Tree
from stepwell_engine.machine.upgrading import audience, masking, position, undos, values
from stepwell_engine.machine.upgrading.move import Belongings, BufferedSignal, Move, Problem
from stepwell_schema.definition import ChildRef, Definition, child_refs
from stepwell_schema.problems import did_you_mean
from stepwell_schema.values import Json, dumps

MAX_PROBLEMS = 100


class Stored(Protocol):
    """Reads what an upgrade judges."""

    def descendants(self, top: Instance) -> Sequence[Instance]:
        """Return, parents first, at least the descendants that may still run a task or an undo."""

    def belongings(self, instances: Sequence[Instance]) -> Iterator[Belongings]:
        """Yield those of each instance in turn, without holding all of them in memory."""

    def child_results(self, parent: Instance) -> Sequence[ChildResult]: ...


class Versions(Protocol):
    environ: Mapping[str, str]
    """Where their config is read from."""

    def definition_of(self, instance: Instance) -> Definition | None: ...

    def child(self, parent: Process, ref: ChildRef) -> Process | None:
        """Return the version of a child process that `parent` would start."""


@dataclass(slots=True)
class Decision:
    """What an upgrade has to save besides its tree's transitions. With a problem, nothing is."""

    problems: list[Problem] = field(default_factory=list)
    moved: int = 0
    removed_slots: dict[str, list[str]] = field(default_factory=dict)
    signals: dict[str, list[BufferedSignal]] = field(default_factory=dict)
    """Those that change. This and `removed_slots` are by instance."""


class _Member(NamedTuple):
    instance: Instance
    target: Process
    goes_on: bool
    """Whether it may still run tasks of its process."""
    afresh: bool = False
    """A join or a timeout stopped it, and a repair would start it over."""


def require_known_tasks(target: Process, renames: Mapping[str, str]) -> None:
    tasks = target.definition.tasks
    for old, new in renames.items():
        if new not in tasks:
            raise Invalid(
                f"tasks: {dumps(old)} is to become {dumps(new)}, but version {target.version} has "
                f"no such task{did_you_mean(new, tasks)}"
            )


class Upgrade:
    """Decides the upgrade of one tree. `renames` applies to the instances of the top's process."""

    _top: Instance

    def __init__(
        self, tree: Tree, stored: Stored, versions: Versions, renames: Mapping[str, str]
    ) -> None:
        self._tree, self._stored, self._versions = tree, stored, versions
        self._renames = renames
        self._decision = Decision()
        self._members: dict[str, _Member | None] = {}
        """Also the ancestors that stay. None for an instance that is not below the top."""
        self._spawned_at: dict[tuple[str, int | None], str] = {}
        """The old id of the task that spawned children, by their parent and its step."""

    def decide(self, top: Instance, target: Process, actor: str | None) -> Decision:
        decision = self._decision
        if top.status in SETTLED and top.status != "failed":
            message = f"it is {top.status}; only an unsettled or failed instance can be upgraded"
            return Decision([Problem(top.id, top.task, message, "ended")])
        self._top = top
        self._members[top.id] = _Member(top, target, _may_go_on(top))
        instances, lasting = [top, *self._stored.descendants(top)], 0
        for instance, belongings in zip(instances, self._stored.belongings(instances), strict=True):
            known = len(decision.problems)
            self._consider(instance, belongings)
            lasting += sum(problem.code is None for problem in decision.problems[known:])
            if lasting >= MAX_PROBLEMS:
                break
        # Those that last come first, so that a caller does not wait for the others in vain.
        decision.problems.sort(key=lambda problem: problem.code is not None)
        del decision.problems[MAX_PROBLEMS:]
        if decision.moved:
            meta: dict[str, Json] = {"from": top.version, "to": target.version}
            meta |= {"tasks": {**self._renames}} if self._renames else {}
            self._tree.log_request(top, "inst_upgraded", actor, **meta, instances=decision.moved)
        return decision

    # Who moves, and where to

    def _consider(self, instance: Instance, belongings: Belongings) -> None:
        for undo in belongings.undos:
            self._spawned_at[instance.id, undo.spawn_step] = undo.task
        member = self._member(instance)
        if member is None or member.target.version == instance.version:
            return
        is_live = member.goes_on or member.afresh or instance.status not in SETTLED
        if is_live or instance.has_undos or instance.apart or instance.id == self._top.id:
            self._move(member, belongings)

    def _member(self, instance: Instance) -> _Member | None:
        """Work out an instance's version, and first those of any ancestors that are not known."""
        line = [instance]
        while line[-1].id not in self._members and line[-1].depth > self._top.depth:
            line.append(self._tree.get(line[-1].parent_id or ""))
        above = self._members.get(line.pop().id)
        for child in reversed(line):
            above = self._members[child.id] = above and self._below(above, child)
        return above

    def _below(self, parent: _Member, child: Instance) -> _Member | None:
        above, target = parent.instance, self._target(parent, child)
        if target is None:
            return None
        is_current = child.parent_step == above.spawn_step and not above.undoes_children
        is_wanted = is_current and (parent.goes_on or above.is_undoing)
        if child.status != "cancelled" or child.apart:
            is_reached = is_wanted or child.apart or child.status not in SETTLED
            return _Member(child, target, is_reached and _may_go_on(child))
        restarts = is_wanted and _may_restart_children(above)
        afresh = restarts and repair.begins_afresh(child)
        # One that holds a stop may still be given its outcome.
        goes_on = restarts or (is_wanted and child.hold is not None)
        return _Member(child, target, goes_on and not afresh, afresh)

    def _target(self, parent: _Member, child: Instance) -> Process | None:
        """Return the version that the parent's new one names, or else the one the child has."""
        above = parent.instance
        named = [
            (task, ref)
            for task, ref in child_refs(parent.target.definition)
            if ref.name == child.process
        ]
        is_current = child.parent_step == above.spawn_step
        old_id = above.task if is_current else self._spawned_at.get((above.id, child.parent_step))
        new_id = self._renames_of(above, parent.target).get(old_id or "", old_id)
        refs = [ref for task, ref in named if task.id == new_id] or [ref for _, ref in named]
        if len(set(refs)) > 1:
            refs = list(_refs_at(parent.target.definition, new_id, child)) or refs
        if len(set(refs)) == 1 and (found := self._versions.child(parent.target, refs[0])):
            return found
        definition = self._versions.definition_of(child)
        return Process(child.version, definition) if definition else None

    def _renames_of(self, instance: Instance, target: Process) -> Mapping[str, str]:
        is_moving = instance.version != target.version
        return self._renames if is_moving and instance.process == self._top.process else {}

    # Moving

    def _move(self, member: _Member, belongings: Belongings) -> None:
        instance, target, decision = member.instance, member.target, self._decision
        if (old := self._versions.definition_of(instance)) is None:
            message = f"its version, {instance.version}, cannot be found"
            decision.problems.append(Problem(instance.id, instance.task, message))
            return
        if instance.in_flight and not belongings.has_expired_lease:
            message = "its action is in flight; try again when that has ended"
            decision.problems.append(Problem(instance.id, instance.task, message, "in_flight"))

        transition, renames = self._tree.change(instance), self._renames_of(instance, target)
        afresh = member.afresh or instance.resumes == "afresh"
        goes_on = member.goes_on and not afresh
        move = Move(transition, belongings, old, target, renames, goes_on=goes_on)
        move.instance.version = target.version
        # The move voids the claim, so the next worker would not count this expiry itself.
        move.instance.expiries += belongings.has_expired_lease
        values.rename_tasks(move)
        task = None
        if afresh:
            position.move_to_start(move)
        elif task := position.move_position(move, in_window=self._has_window(instance)):
            values.move_values(move, task)
            self._judge_children(move)
        position.move_on_end(move)
        on_end = move.instance.on_end
        if afresh or goes_on or _undos_read_input(move) or (on_end and slots.INPUT in on_end.reads):
            values.move_input(move)
        values.move_signals(move, runs_tasks=afresh or goes_on)
        undos.move_undos(move)
        if task and not move.problems:
            audience.move_audience(move, self._versions.environ)

        decision.problems += move.problems
        if not move.problems:
            self._accept(move)

    def _has_window(self, instance: Instance) -> bool:
        parent = self._members.get(instance.parent_id or "")
        return parent is not None and parent.instance.concurrency is not None

    def _judge_children(self, move: Move) -> None:
        instance = move.before
        old = move.old.all_tasks[instance.task].action
        new = move.new.all_tasks[move.instance.task].action
        # Under `settled` an output that does not fit is reported, and fails nothing.
        is_strict = move.goes_on and not (instance.joining and instance.joining.kind == "settled")
        is_out = instance.spawn_step is not None and is_strict
        if not (is_out and isinstance(old, Action) and isinstance(new, Action)):
            return
        if values.has_other_schemas(old, new):
            values.judge_children(move, old, new, self._stored.child_results(instance))

    def _accept(self, move: Move) -> None:
        instance, decision = move.instance, self._decision
        masking.move_marks(move)
        if removed := move.write_values():
            decision.removed_slots[instance.id] = removed
        if move.signals:
            decision.signals[instance.id] = move.signals
        decision.moved += 1
        if instance.id != self._top.id:
            move.transition.note(
                "inst_upgraded", meta={"from": move.before.version, "to": instance.version}
            )
        if instance.hold != move.before.hold:
            self._pass_hold_up(instance)

    def _pass_hold_up(self, child: Instance) -> None:
        """Tell the ancestors what they would have heard, had the child settled with this hold."""
        while child.status in SETTLED and not child.is_top:
            parent = self._tree.get(child.parent_id or "")
            if parent.spawn_step != child.parent_step or _has_done_without(parent):
                return
            parent = self._tree.change(parent).instance
            holds.add_from_child(parent, child.hold)
            child = parent


def _may_go_on(instance: Instance) -> bool:
    is_final = instance.status in SETTLED and instance.closed and not instance.ending
    return not (instance.status in ("completed", "raised") or instance.is_undoing or is_final)


def _may_restart_children(parent: Instance) -> bool:
    return not (parent.closed or parent.is_undoing or repair.has_winner(parent))


def _has_done_without(parent: Instance) -> bool:
    """Whether a child's failure does not become the parent's."""
    return repair.has_winner(parent) or bool(parent.joining and parent.joining.kind == "settled")


def _refs_at(definition: Definition, task: str | None, child: Instance) -> Iterator[ChildRef]:
    """Yield the reference at the child's place in a `child_map` that names its process twice."""
    refs = [ref for one, ref in child_refs(definition) if one.id == task]
    position = child.position or 0
    return (ref for ref in refs[position : position + 1] if ref.name == child.process)


def _undos_read_input(move: Move) -> bool:
    tasks = (move.new.all_tasks.get(move.renamed(undo.task)) for undo in move.belongings.undos)
    return any(root == "input" for task in tasks if task and task.side for root, _ in task.reads)
