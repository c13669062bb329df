"""The three parts of a step: claim it, decide it, commit it."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from stepwell_engine.engine import Engine, WakeUp
from stepwell_engine.ids import new_id
from stepwell_engine.machine.actions.children import MAX_PAYLOAD_BYTES
from stepwell_engine.machine.advance import advance
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.state import (
    SETTLED,
    Call,
    Event,
    Facts,
    Fault,
    Instance,
    Need,
    NeedChildren,
    NeedProcesses,
    NeedSignal,
    NeedUnreadSignals,
    NeedValues,
    Process,
    Transition,
)
from stepwell_engine.store import external, instances, logs, signals, steps
from stepwell_engine.store.database import Connection
from stepwell_engine.store.steps import Bid, Snapshot, Unclaimed
from stepwell_engine.topics import offer_topics, settled_topic

ROUTING_SHARE_S = 0.025
"""A step that has routed for this long is saved, so that a costly loop starves nothing."""


@dataclass(frozen=True, slots=True)
class Claim:
    """A step that this worker has seen itself claim."""

    snapshot: Snapshot
    asked_at: float
    answered_at: float
    """The monotonic clock before and after the statement that took the snapshot."""

    def clock(self) -> tuple[datetime, timedelta]:
        """The latest that the database's clock can read now, and how much earlier it may be."""
        moment, snapshot = time.monotonic(), self.snapshot
        earliest = snapshot.now + timedelta(seconds=moment - self.answered_at)
        latest = snapshot.now + timedelta(seconds=moment - self.asked_at)
        # Time never runs backward for an instance, so its log stays in order.
        latest = max(latest, snapshot.updated_at)
        return latest, latest - earliest


@dataclass(frozen=True, slots=True)
class Commit:
    claim: Claim
    transition: Transition
    earlier: Sequence[Entry] = ()
    """Entries of this step from before its outcome."""


# Claiming


def claim_steps(
    engine: Engine, bids: Sequence[Bid], *, lease_ms: int, take_lapsed: bool
) -> list[Claim | Unclaimed | None]:
    """Answer each bid. None means that its message is stale, or another worker has the step."""
    answers: dict[str, Claim | Unclaimed] = {}
    with engine.database.connection() as connection:
        asked_at = time.monotonic()
        for won in steps.claim_if_due(connection, bids, lease_ms=lease_ms, take_lapsed=take_lapsed):
            answers[won.claim] = Claim(won, asked_at, time.monotonic())
        if lost := [bid for bid in bids if bid.claim not in answers]:
            for step in steps.still_wanted(connection, lost, take_lapsed=take_lapsed):
                answers[step.claim] = step
    return [answers.get(bid.claim) for bid in bids]


def reread(engine: Engine, claim: Claim) -> Claim | None:
    """The instance as it is now, if the claim is still this worker's."""
    with engine.database.connection() as connection:
        asked_at = time.monotonic()
        fresh = steps.reread_if_held(connection, claim.snapshot.instance.id, claim.snapshot.claim)
    return Claim(fresh, asked_at, time.monotonic()) if fresh else None


# Deciding


def decide(engine: Engine, claim: Claim, event: Event) -> Transition | Call:
    """Run the machine, looking up whatever it asks for."""
    instance = claim.snapshot.instance
    # After a fault nothing more is loaded, in case loading was the fault.
    broken = isinstance(event, Fault)
    registered = None if broken else engine.catalog.get(instance.process, instance.version)
    now, doubt = claim.clock()
    yield_at = time.monotonic() + ROUTING_SHARE_S
    facts = Facts(
        now=now,
        doubt=doubt,
        should_yield=lambda: time.monotonic() > yield_at,
        environ=engine.environ,
        jitter=random.random(),
        values=claim.snapshot.values,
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
                facts.values |= steps.read_values(connection, instance.id, slots)
        case NeedChildren(with_outputs):
            with engine.database.connection() as connection:
                facts.children = instances.child_results(
                    connection, instance, max_output_bytes=MAX_PAYLOAD_BYTES if with_outputs else 0
                )
        case NeedSignal(task):
            with engine.database.connection() as connection:
                facts.signals[task] = external.oldest_signal(connection, instance.id, task)
        case NeedUnreadSignals():
            with engine.database.connection() as connection:
                unread = signals.read_unread(connection, [instance.id])
            facts.unread_signals = unread.get(instance.id, {})
        case NeedProcesses(refs):
            parent = engine.catalog.get(instance.process, instance.version)
            for ref in refs:
                child = parent and engine.catalog.child(parent, ref)
                facts.processes[ref] = Process(child.version, child.definition) if child else None


# Committing


def commit_steps(engine: Engine, commits: Sequence[Commit], *, horizon_ms: int) -> list[bool]:
    """Say of each whether it was stored. If not, its claim or its revision had moved.

    A message is sent for what falls due within the horizon; the rest is left to the reconciler.
    """
    if any(_touches_tree(commit.transition) for commit in commits):
        stored, wake_ups = engine.database.transaction(
            lambda connection: _save_with_trees(connection, commits, horizon_ms)
        )
    else:
        with engine.database.connection() as connection:
            stored, wake_ups = _save(connection, commits, horizon_ms)

    engine.notifier.wake(wake_ups)
    topics = {topic for commit in stored.values() for topic in _topics(commit.transition.instance)}
    engine.notifier.announce(list(topics))
    return [commit.claim.snapshot.claim in stored for commit in commits]


def append_to_log(engine: Engine, entries: Sequence[tuple[str, Entry]]) -> None:
    with engine.database.connection() as connection:
        logs.append(connection, entries)


def _topics(instance: Instance) -> list[str]:
    if instance.phase == "external":
        return offer_topics(instance.process, instance.task)
    return [settled_topic(instance.id)] if instance.status in SETTLED else []


def _touches_tree(transition: Transition) -> bool:
    instance = transition.instance
    return bool(transition.spawn or (instance.parent_id and instance.status in SETTLED))


def _save(
    connection: Connection, commits: Sequence[Commit], horizon_ms: int
) -> tuple[dict[str, Commit], list[WakeUp]]:
    """Give the commits that were stored, by claim."""
    by_claim = {commit.claim.snapshot.claim: commit for commit in commits}
    saved = steps.save_if_held(connection, [_change(c) for c in commits], horizon_ms=horizon_ms)
    stored = {row.claim: by_claim[row.claim] for row in saved}
    return stored, [row.wake_up for row in saved if row.wake_up]


def _change(commit: Commit) -> steps.Change:
    snapshot, transition = commit.claim.snapshot, commit.transition
    order = {slot: n for n, slot in enumerate({**snapshot.values, **transition.values})}
    values = [steps.Value(slot, order[slot], value) for slot, value in transition.values.items()]
    return steps.Change(
        id=snapshot.instance.id,
        claim=snapshot.claim,
        revision=snapshot.revision,
        now=transition.now,
        instance=transition.instance,
        spawned=len(transition.spawn),
        used_signal=transition.used_signal,
        lapses=transition.lapses,
        values=values,
        log=[*commit.earlier, *transition.log],
    )


def _save_with_trees(
    connection: Connection, commits: Sequence[Commit], horizon_ms: int
) -> tuple[dict[str, Commit], list[WakeUp]]:
    """Save the steps together with the children that they spawn and the parents that they tell."""
    after = [commit.transition.instance for commit in commits]
    if spawning := {c.transition.instance.root_id for c in commits if c.transition.spawn}:
        instances.share_trees(connection, spawning)
    parents = {i.parent_id for i in after if i.parent_id and i.status in SETTLED}
    ancestors = {
        parent: instances.ancestors_not_failing(connection, parent)
        for parent in {i.parent_id for i in after if i.parent_id and i.status == "failed"}
    }
    instances.lock(connection, parents.union([i.id for i in after], *ancestors.values()))

    stored, wake_ups = _save(connection, commits, horizon_ms)
    transitions = [c.transition for c in commits if c.claim.snapshot.claim in stored]
    if children := [child for transition in transitions for child in _children(transition)]:
        wake_ups += instances.insert(connection, children)

    told = []
    for child in (transition.instance for transition in transitions):
        if child.parent_id and child.status in SETTLED:
            told.append(child.parent_id)
            if child.status == "failed" and (ids := ancestors.pop(child.parent_id, None)):
                instances.mark_failing(connection, ids, child)
    if told:
        wake_ups += instances.count_settled_children(connection, told)
    return stored, wake_ups


def _children(transition: Transition) -> list[instances.Placed]:
    parent = transition.instance
    return [
        instances.Placed(
            new_id(),
            new,
            parent.root_id,
            parent.id,
            parent.depth + 1,
            parent.spawn_step,
            position,
            held=parent.concurrency is not None and position >= parent.concurrency,
        )
        for position, new in enumerate(transition.spawn)
    ]
