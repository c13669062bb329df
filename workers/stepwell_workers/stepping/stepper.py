"""Runs one step for one message: claim, commit the claim, call, commit the outcome."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from datetime import timedelta
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.machine import log
from stepwell_engine.machine.events import Fault, StepEvent, Withheld, Woken
from stepwell_engine.machine.http import NoResponse, Response
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.pacing import LEAD, Deferred, TurnRequest
from stepwell_engine.machine.rule_runs import RuleRun, perform
from stepwell_engine.machine.state import Call, Instance, Transition
from stepwell_engine.operations import steps
from stepwell_engine.operations.rate_limits import take_turns
from stepwell_engine.operations.steps import Claim
from stepwell_engine.operations.workers import ClaimRequest, Snapshot, Unclaimed
from stepwell_workers.caller import Caller, NotSent
from stepwell_workers.shared.batcher import Batcher
from stepwell_workers.shared.budget import Budgets, Reservation, StepMemory
from stepwell_workers.shared.logs import about
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.shared.threads import in_rules_thread
from stepwell_workers.stepping.computing import Computing
from stepwell_workers.stepping.leases import Lease, Leases
from stepwell_workers.stepping.pending_log import PendingLog
from stepwell_workers.stepping.shares import COMPUTING, Place, Shares, origin_of
from stepwell_workers.stepping.suspects import EXPIRIES_TO_RUN_ALONE, Start, Suspects
from stepwell_workers.stepping.workload import Workload

logger = logging.getLogger("stepwell.worker")

T = TypeVar("T")

LOCKED_WAITS_S = (0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
OUTAGE_WAIT_S = 0.25
BUSY_TREE_WAIT_S = 0.1
MAX_EARLY_WAIT_S = 1.0
MAX_RATE_LIMIT_WAIT = timedelta(milliseconds=100)
LARGE_ROWS = 200
LARGE_CHARACTERS = 256 * 1024

_ANY_EXPIRIES = 2**31 - 1


class _Commit(Enum):
    """What came of an attempt to store a transition."""

    STORED = auto()
    REJECTED = auto()
    UNKNOWN = auto()
    """It was rejected, but an earlier attempt whose reply was lost may have stored it."""


class Stepper:
    """Runs the steps of one worker, and groups their statements."""

    def __init__(
        self,
        engine: Engine,
        *,
        name: str,
        leases: Leases,
        publisher: Publisher,
        caller: Caller,
        shares: Shares,
    ) -> None:
        self.stopping = False
        self._engine = engine
        self._name = name
        self._leases = leases
        self._publisher = publisher
        self._caller = caller
        self._shares = shares
        self._budgets = Budgets()
        self._computing = Computing()
        self._claims = Batcher(self._claim_group)
        self._commits = Batcher(self._commit_group)
        self._entries = Batcher(self._log_group)
        self._rate_limits = Batcher(partial(take_turns, engine))
        self._busy_trees = Batcher(partial(steps.in_busy_trees, engine))
        self._given_up = Batcher(partial(steps.give_up_claims, engine))
        self._suspects = Suspects()
        self.workload = Workload()
        self.lend_slot: Callable[[], AbstractContextManager[None]] = nullcontext

    def run(self, instance_id: str, step: int, *, repeater: Callable[[], Start]) -> None:
        """Run the step, unless the message is stale or another worker has claimed it.

        A step that must run alone is only queued, with what `repeater` returns to start it again.
        """
        has_turn = self._suspects.has_turn(instance_id, step)
        max_expiries = _ANY_EXPIRIES if has_turn else EXPIRIES_TO_RUN_ALONE - 1
        answer = self._claim(ClaimRequest(instance_id, step, new_id(), max_expiries))
        if isinstance(answer, Claim):
            self._work(answer)
        elif answer:
            self._suspects.add(instance_id, step, expiries=answer.expiries, start=repeater())

    def close(self) -> None:
        """Claim no more steps, and wait for those that run alone."""
        self.stopping = True
        self._suspects.join()

    # Claiming

    def _claim(self, request: ClaimRequest) -> Claim | Unclaimed | None:
        """Claim the step, waiting briefly if its row is locked or its message came early.

        Return `Unclaimed` if its lease has expired too often, and None if there is nothing to do.
        """
        locked_waits = iter(LOCKED_WAITS_S)
        # A step that a stopping worker leaves is sent again by the reconciler.
        while not self.stopping:
            try:
                with self.workload:
                    answer = self._claims.submit(request)
            except Unavailable:
                time.sleep(OUTAGE_WAIT_S)
                continue
            if not isinstance(answer, Unclaimed) or answer.expiries > request.max_expiries:
                return answer
            early_s = (answer.wake_up.due_at - answer.wake_up.sent_at).total_seconds()
            if early_s <= 0 and self._is_in_busy_tree(request.id):
                # Its row may stay locked for long. The reconciler sends it again if need be.
                return None
            wait_s = early_s if early_s > 0 else next(locked_waits, None)
            if wait_s is None or wait_s > MAX_EARLY_WAIT_S:
                # The slot is better spent on other work. The reconciler sends far timers itself.
                if early_s * 1000 <= self._publisher.horizon_ms():
                    self._publisher.wake([answer.wake_up])
                return None
            time.sleep(wait_s)
        return None

    def _claim_group(self, requests: Sequence[ClaimRequest]) -> list[Claim | Unclaimed | None]:
        return steps.claim_steps(
            self._engine,
            requests,
            lease_ms=self._leases.lease_ms,
            expired_before=self._leases.expired_before(),
        )

    def _is_in_busy_tree(self, instance_id: str) -> bool:
        return _retry_until_available(self._busy_trees.submit, instance_id)

    # Working

    def _work(self, claim: Claim) -> None:
        """Run a claimed step under its lease. A bug in Stepwell fails the step's instance."""
        instance, expiries = claim.snapshot.instance, claim.snapshot.instance.expiries
        pending = PendingLog(
            lambda entries: self._entries.submit([(instance.owner_id, e) for e in entries])
        )
        if instance.step == 0 or expiries:
            pending.unwritten.append(self._entry(claim, "work_started"))
        if expiries:
            self._engine.counts.lease_lost()
        with (
            self._leases.hold(claim) as lease,
            closing(StepMemory(self._budgets)) as memory,
            closing(Place(self._shares)) as place,
        ):
            try:
                self._advance(
                    claim, lease, self._first_event(instance, place), pending, memory, place
                )
            except Exception as error:
                logger.exception("a fault in Stepwell", extra=about(instance))
                fault = Fault(f"a fault in Stepwell ({type(error).__name__}); see the worker's log")
                self._advance(claim, lease, fault, pending, memory, place)

    def _first_event(self, instance: Instance, place: Place) -> StepEvent:
        """Wake the step, unless it is heavy and steps like it have their share of slots."""
        woken = Woken(instance.expiries)
        if _kind(instance, woken) not in self._computing.heavy:
            return woken
        # One that was woken for its origin must get there, or it could go to and fro for ever.
        if instance.call_queue and not instance.call_queue.startswith(COMPUTING):
            return woken
        # Being parked would make it forget any other phase.
        can_wait = instance.phase == "ready" and instance.status == "running" and not woken.expiries
        return (place.take(COMPUTING, instance) if can_wait else None) or woken

    def _advance(
        self,
        claim: Claim,
        lease: Lease,
        event: StepEvent,
        pending: PendingLog,
        memory: StepMemory,
        place: Place,
    ) -> None:
        """Decide, make the call if there is one, and commit. Decide again if the row changed."""
        claimed, fetch_s = claim.snapshot, None
        tracer, span, is_span_ended = self._engine.tracer, None, False
        while True:
            decision = self._decide(claim, event, memory.result)
            if isinstance(decision, Call):
                if held_back := place.take(origin_of(decision.request), claim.snapshot.instance):
                    event = held_back
                    continue
                if decision.turn_request and (
                    deferred := self._wait_for_rate_limit(claim, decision.turn_request)
                ):
                    event = deferred
                    continue
                began = time.monotonic()
                call, span = tracer.begin_call(claim.snapshot.instance, decision)
                event, is_span_ended = self._call(call, lease, pending, memory), False
                if isinstance(event, (Response, NoResponse)):
                    fetch_s = time.monotonic() - began
                continue
            if not is_span_ended:
                tracer.end_call(span, event, decision)
                is_span_ended = True
            if decision.cooldown:
                _retry_until_available(self._rate_limits.submit, decision.cooldown)
            commit = self._commit(replace(decision, log=[*pending.unwritten, *decision.log]))
            if commit is _Commit.STORED:
                self._count(claimed, fetch_s)
                for entry in decision.log:
                    if entry.event == "config_missing":
                        logger.warning(
                            "left a step: %s", entry.message, extra=about(claimed.instance)
                        )
                return
            if not self._outwait_command(claim.snapshot.instance):
                return
            fresh = _retry_until_available(steps.reread, self._engine, claim)
            if fresh is None:
                # A pause or a cancel voids the claim on a step that calls nothing.
                if commit is _Commit.REJECTED and claim.snapshot.instance.calls:
                    self._report_lost(claim, pending)
                return
            claim = fresh

    def _outwait_command(self, instance: Instance) -> bool:
        """Wait while the instance's tree is busy. Return False if the step was given up instead."""
        if not self._is_in_busy_tree(instance.id):
            return True
        # The tree's steps may have all the slots, and the command may take many seconds.
        with self.lend_slot():
            time.sleep(BUSY_TREE_WAIT_S)
            while self._is_in_busy_tree(instance.id):
                # With no outcome to keep, it need not stay in memory.
                if not instance.calls:
                    _retry_until_available(self._given_up.submit, instance)
                    return False
                time.sleep(BUSY_TREE_WAIT_S)
        return True

    def _decide(self, claim: Claim, event: StepEvent, room: Reservation) -> Transition | Call:
        """Decide the step. After a response, wait for room in the memory budget."""
        if not isinstance(event, Response):
            return _retry_until_available(self._compute, claim, event)
        size_bytes = len(event.body)
        while True:
            room.resize(size_bytes)
            decision = _retry_until_available(self._compute, claim, event)
            size_bytes = _characters(decision) if isinstance(decision, Transition) else 0
            if room.try_resize(size_bytes):
                return decision
            # A short body can give a long result. Deciding changes nothing, so it is done again.
            del decision

    def _compute(self, claim: Claim, event: StepEvent) -> Transition | Call:
        return self._computing.run(
            _kind(claim.snapshot.instance, event),
            partial(steps.decide, self._engine, claim, event),
            is_large=isinstance(event, Response) and len(event.body) > LARGE_CHARACTERS,
        )

    def _wait_for_rate_limit(self, claim: Claim, turn_request: TurnRequest) -> Deferred | None:
        """Sleep until the rate limit allows the request, or return `Deferred` if that is long."""
        give_up_at = claim.clock()[0] + MAX_RATE_LIMIT_WAIT
        while isinstance(
            answer := _retry_until_available(self._rate_limits.submit, turn_request), Deferred
        ):
            if answer.until is None or answer.until > give_up_at:
                return answer
            time.sleep(max((answer.until - LEAD / 2 - claim.clock()[0]).total_seconds(), 0.001))
            turn_request = replace(turn_request, ticket=answer.ticket)
        if answer:
            time.sleep(answer.total_seconds())
        return None

    def _call(self, call: Call, lease: Lease, pending: PendingLog, memory: StepMemory) -> StepEvent:
        """Send the request or run the ruleset, unless the lease is too near its end."""
        pending.unwritten.append(call.entry)
        try:
            with pending.during_call():
                if isinstance(call.request, RuleRun):
                    return self._run_rules(call.request, lease)
                room = memory.body(only_once=call.request.only_once)
                answer = self._caller.call(
                    call.request, may_send=lease.has_time_left, make_room=room.resize
                )
                room.resize(len(answer.body) if isinstance(answer, Response) else 0)
                return answer
        except NotSent:
            pending.unwritten = []
            return Withheld()

    def _run_rules(self, run: RuleRun, lease: Lease) -> StepEvent:
        ruleset = _retry_until_available(self._engine.catalog.rulesets.get, run.name, run.version)

        def perform_if_held() -> StepEvent:
            # Asked here, since the run may have waited long for its thread.
            if not lease.has_time_left():
                raise NotSent
            return perform(ruleset, run)

        return in_rules_thread(perform_if_held)

    def _entry(self, claim: Claim, event: str, message: str | None = None) -> Entry:
        task, (now, _) = claim.snapshot.instance.task, claim.clock()
        return log.entry(event, time=now, task=task, message=message, meta={"worker": self._name})

    def _log_group(self, group: Sequence[Sequence[tuple[str, Entry]]]) -> list[None]:
        steps.append_to_log(self._engine, [entry for entries in group for entry in entries])
        return [None] * len(group)

    # Committing

    def _commit(self, transition: Transition) -> _Commit:
        """Store the transition, trying again for as long as the database is unavailable."""
        alone = transition.before.expiries >= EXPIRIES_TO_RUN_ALONE or _is_large(transition)
        if_refused = _Commit.REJECTED
        while True:
            try:
                if alone:
                    (stored,) = self._commit_group([transition])
                else:
                    with self.workload:
                        stored = self._commits.submit(transition)
                if stored is None:
                    stored = steps.commit_sweeping_step(
                        self._engine, transition, horizon_ms=self._publisher.horizon_ms()
                    )
                return _Commit.STORED if stored else if_refused
            except Unavailable:
                # Alone from now on, in case it is this commit that the database cannot take.
                alone, if_refused = True, _Commit.UNKNOWN
                time.sleep(OUTAGE_WAIT_S)

    def _commit_group(self, commits: Sequence[Transition]) -> list[bool | None]:
        stored = steps.commit_steps(self._engine, commits, horizon_ms=self._publisher.horizon_ms())
        # The next messages leave before Celery winds these steps up.
        time.sleep(0)
        return stored

    def _count(self, claimed: Snapshot, fetch_s: float | None) -> None:
        counts = self._engine.counts
        counts.woken(claimed.instance, at=claimed.now, updated_at=claimed.updated_at)
        if fetch_s is not None:
            counts.fetch(claimed.instance.process, fetch_s)

    def _report_lost(self, claim: Claim, pending: PendingLog) -> None:
        message = "another worker took this step over, so this one's outcome was dropped"
        logger.warning(message, extra=about(claim.snapshot.instance))
        pending.unwritten = [self._entry(claim, "lease_lost", message)]
        pending.write()


def _kind(instance: Instance, event: StepEvent) -> tuple[str, str, type]:
    """Return what steps have in common that are likely to compute for about as long."""
    return instance.process, instance.task, type(event)


def _is_large(transition: Transition) -> bool:
    """Return whether the step is large enough to hold up others that are committed with it."""
    rows = len(transition.values) + len(transition.spawn)
    return rows > LARGE_ROWS or _characters(transition) > LARGE_CHARACTERS


def _characters(transition: Transition) -> int:
    """Return the length of the values and child inputs that it stores."""
    return sum(map(len, [*transition.values.values(), *(new.input for new in transition.spawn)]))


def _retry_until_available(work: Callable[..., T], *arguments: object) -> T:
    """Call `work` until the database answers. An outcome may be the only record of a payment."""
    while True:
        try:
            return work(*arguments)
        except Unavailable:
            time.sleep(OUTAGE_WAIT_S)
