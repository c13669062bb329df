"""The three parts of a step: claim it, decide it, commit it."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from stepwell_engine.engine import Engine
from stepwell_engine.machine import following, locks, sleepers
from stepwell_engine.machine.actions.joins import MAX_PAYLOAD_BYTES
from stepwell_engine.machine.advance import advance
from stepwell_engine.machine.event_waits import begun_by
from stepwell_engine.machine.events import Fault, StepEvent
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.state import (
    Call,
    Facts,
    Instance,
    Need,
    NeedChildren,
    NeedProcesses,
    NeedSignal,
    NeedUndos,
    NeedValues,
    Process,
    Transition,
)
from stepwell_engine.machine.undo_state import Undo
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.operations.event_waits import Save, save_and_take_unread
from stepwell_engine.store import instances, logs, signals, steps, tree_locks, trees, undos
from stepwell_engine.store.database import Connection
from stepwell_engine.store.steps import ClaimRequest, Snapshot, Unclaimed
from stepwell_schema.work import pause

ROUTING_SHARE_S = 0.025
"""A step that has routed for this long is saved, so that a costly loop starves nothing."""
_UNDO_BYTES_WITH_CLAIM = 16 * 1024


@dataclass(frozen=True, slots=True)
class Claim:
    """A step that this worker has seen itself claim."""

    snapshot: Snapshot
    asked_at: float
    answered_at: float
    """The monotonic clock before and after the statement that took the snapshot."""
    claimed_at: datetime
    """The instance's time when it was claimed, which a later snapshot does not change."""
    undos: dict[int, Undo] = field(default_factory=dict)
    """What has been read of the stack of undos, so that it is not read again after the call."""

    def clock(self) -> tuple[datetime, timedelta]:
        """The latest that the database's clock can read now, and how much earlier it may be."""
        moment, snapshot = time.monotonic(), self.snapshot
        earliest = snapshot.now + timedelta(seconds=moment - self.answered_at)
        latest = snapshot.now + timedelta(seconds=moment - self.asked_at)
        # Time never runs backward for an instance, so its log stays in order.
        latest = max(latest, snapshot.updated_at)
        return latest, latest - earliest


# Claiming


def claim_steps(
    engine: Engine,
    requests: Sequence[ClaimRequest],
    *,
    lease_ms: int,
    expired_before: datetime | None,
) -> list[Claim | Unclaimed | None]:
    """Answer each request. None means that its message is stale, or another worker has the step."""
    answers: dict[str, Claim | Unclaimed] = {}
    with engine.database.connection() as connection:
        asked_at = time.monotonic()
        claimed = steps.claim_if_due(
            connection, requests, lease_ms=lease_ms, expired_before=expired_before
        )
        answered_at = time.monotonic()
        stacks = _read_undos(connection, [won.instance for won in claimed])
        for won in claimed:
            claimed_at, stack = max(won.now, won.updated_at), stacks.get(won.instance.id, {})
            answers[won.claim] = Claim(won, asked_at, answered_at, claimed_at, stack)
        if lost := [request for request in requests if request.claim not in answers]:
            for step in steps.still_wanted(connection, lost, expired_before=expired_before):
                answers[step.claim] = step
    return [answers.get(request.claim) for request in requests]


def _read_undos(connection: Connection, claimed: Sequence[Instance]) -> dict[str, dict[int, Undo]]:
    """Read in one statement the undos that a group of steps is about to run, if they are small."""
    depths = {one.id: one.undos.depth for one in claimed if one.undos and one.is_undoing}
    return undos.read_newest(connection, depths, max_bytes=_UNDO_BYTES_WITH_CLAIM) if depths else {}


def reread(engine: Engine, claim: Claim) -> Claim | None:
    """The instance as it is now, if the claim is still this worker's."""
    with engine.database.connection() as connection:
        asked_at = time.monotonic()
        fresh = steps.reread_if_held(connection, claim.snapshot.instance.id, claim.snapshot.claim)
    return Claim(fresh, asked_at, time.monotonic(), claim.claimed_at) if fresh else None


# Deciding


def decide(engine: Engine, claim: Claim, event: StepEvent) -> Transition | Call:
    """Run the machine, looking up whatever it asks for."""
    instance = claim.snapshot.instance
    # After a fault nothing more is loaded, in case loading was the fault.
    broken = isinstance(event, Fault)
    registered = None if broken else engine.catalog.get(instance.process, instance.version)
    now, doubt = claim.clock()
    yield_at = time.monotonic() + ROUTING_SHARE_S

    def should_yield() -> bool:
        pause()
        return time.monotonic() > yield_at

    facts = Facts(
        now=now,
        claimed_at=claim.claimed_at,
        doubt=doubt,
        should_yield=should_yield,
        environ=engine.environ,
        jitter=random.random(),
        log_body_bytes=engine.log_body_bytes,
        values=claim.snapshot.values,
        undos=claim.undos,
        sizes=claim.snapshot.sizes or {},
        ruleset_pins=registered.pins.rulesets if registered else {},
    )
    while True:
        decision = advance(registered.definition if registered else None, instance, event, facts)
        if isinstance(decision, (Transition, Call)):
            return decision
        _look_up(engine, claim, decision, facts)
        facts.now, facts.doubt = claim.clock()


def _look_up(engine: Engine, claim: Claim, need: Need, facts: Facts) -> None:
    instance = claim.snapshot.instance
    match need:
        case NeedValues(slots):
            with engine.database.connection() as connection:
                facts.values |= instances.read_values(connection, instance.id, slots)
        case NeedChildren(with_outputs):
            with engine.database.connection() as connection:
                facts.children = trees.child_results(
                    connection, instance, max_output_bytes=MAX_PAYLOAD_BYTES if with_outputs else 0
                )
        case NeedSignal(task):
            with engine.database.connection() as connection:
                facts.signals[task] = signals.read_oldest(connection, instance.id, task)
        case NeedUndos(number):
            with engine.database.connection() as connection:
                found = undos.read_newest(connection, {instance.id: number})[instance.id]
            # A command has dropped them, so this decision is stale and will not be saved.
            gone = Undo(
                number=number, task=instance.task, pool=instance.pool, scope='{"values":{}}'
            )
            facts.undos |= {number: gone, number - 1: gone} | found
        case NeedProcesses(refs):
            parent = engine.catalog.get(instance.process, instance.version)
            for ref in refs:
                child = parent and engine.catalog.child(parent, ref)
                facts.processes[ref] = Process(child.version, child.definition) if child else None


# Committing


def commit_steps(
    engine: Engine, transitions: Sequence[Transition], *, horizon_ms: int
) -> list[bool | None]:
    """Save the steps, and say of each whether it was saved.

    If not, its instance had changed, or its tree is busy with a command. None means that it would
    stop or undo very many children, and has been left for `commit_sweeping_step`.
    """
    in_trees = [one for one in transitions if _is_in_a_tree(one.before) or one.undoes_children]
    with_relatives = any(one.concerns_relatives for one in transitions)
    save: Save = Changes.save_with_relatives if with_relatives else Changes.save
    if awaits_events := any(map(begun_by, transitions)):
        save = partial(save_and_take_unread, save)

    def work(changes: Changes) -> tuple[list[Transition], set[str]]:
        if not in_trees:
            return save(changes, transitions), set()
        # Waiting for a busy tree would hold up the whole group, and the groups behind it.
        busy, large = tree_locks.sort_out(changes.connection, in_trees)
        left_out = busy | large
        return save(changes, [one for one in transitions if one.before.id not in left_out]), large

    atomic = bool(in_trees) or with_relatives or awaits_events
    atomic = atomic or any(following.concerns(one) or locks.concerns(one) for one in transitions)
    atomic = atomic or any(map(sleepers.falls_asleep, transitions))
    saved, large = commit(engine, work, horizon_ms=horizon_ms, atomic=atomic)
    identities = set(map(id, saved))
    return [None if one.before.id in large else id(one) in identities for one in transitions]


def commit_sweeping_step(engine: Engine, transition: Transition, *, horizon_ms: int) -> bool:
    """Save a step that changes much of a large tree, which is busy meanwhile, as for a command."""

    def work(changes: Changes) -> bool:
        if not changes.try_mark_busy(transition.before.root_id):
            return False
        return bool(changes.save_with_relatives([transition]))

    return commit(engine, work, horizon_ms=horizon_ms)


def _is_in_a_tree(instance: Instance) -> bool:
    return instance.parent_id is not None or instance.spawn_step is not None


def in_busy_trees(engine: Engine, instance_ids: Sequence[str]) -> list[bool]:
    """Say of each instance whether a command is changing its tree, and that tree is large."""
    with engine.database.connection() as connection:
        busy = tree_locks.in_busy_trees(connection, instance_ids)
    return [id in busy for id in instance_ids]


def give_up_claims(engine: Engine, claimed: Sequence[Instance]) -> list[None]:
    """Leave steps that have called nothing to be sent again."""
    with engine.database.connection() as connection:
        tree_locks.give_up_claims(connection, claimed)
    return [None] * len(claimed)


def append_to_log(engine: Engine, entries: Sequence[tuple[str, Entry]]) -> None:
    with engine.database.connection() as connection:
        logs.append(connection, entries)
