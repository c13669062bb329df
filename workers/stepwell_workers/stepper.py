"""Runs one step for one message: claim, commit the claim, call, commit the outcome."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import gevent
from gevent.lock import Semaphore

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.machine import log
from stepwell_engine.machine.advance import MAX_LAPSES
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.state import Call, Event, Fault, Transition, Withheld, Woken
from stepwell_engine.operations import steps
from stepwell_engine.operations.steps import Claim, Commit
from stepwell_engine.store.steps import Bid, Unclaimed
from stepwell_workers.batcher import Batcher
from stepwell_workers.caller import Caller, NotSent
from stepwell_workers.leases import Lease, Leases
from stepwell_workers.publisher import Publisher

logger = logging.getLogger("stepwell.worker")

T = TypeVar("T")

LAPSES_TO_RUN_ALONE = 2
LOCKED_WAITS_S = (0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
OUTAGE_WAIT_S = 0.25
MAX_EARLY_WAIT_S = 1.0
SLOW_CALL_S = 0.5
"""A call that takes longer has its start logged at once, and not only with its outcome."""
LARGE_SPAWN = 200
"""A step that spawns more is committed apart, so that it does not hold up the others."""


class Stepper:
    def __init__(
        self, engine: Engine, *, name: str, leases: Leases, publisher: Publisher, caller: Caller
    ) -> None:
        self.stopping = False
        self._engine = engine
        self._name = name
        self._leases = leases
        self._publisher = publisher
        self._caller = caller
        self._claims = Batcher(self._claim_group)
        self._commits = Batcher(self._commit_group)
        self._entries = Batcher(self._log_group)
        self._alone = Semaphore()
        self._suspects: set[str] = set()

    def run(self, instance_id: str, step: int) -> None:
        answer = self._claim(Bid(instance_id, step, new_id(), LAPSES_TO_RUN_ALONE - 1))
        if isinstance(answer, Claim):
            self._work(answer)
        elif answer and instance_id not in self._suspects:
            self._run_alone(instance_id, step)

    def _run_alone(self, instance_id: str, step: int) -> None:
        """Steps cut short twice take turns, so that only one that kills workers goes on to ten."""
        self._suspects.add(instance_id)
        try:
            with self._alone:
                bid = Bid(instance_id, step, new_id(), MAX_LAPSES * 1000)
                answer = None if self.stopping else self._claim(bid)
                if isinstance(answer, Claim):
                    self._work(answer)
        finally:
            self._suspects.discard(instance_id)

    # Claiming

    def _claim(self, bid: Bid) -> Claim | Unclaimed | None:
        """`Unclaimed` comes back only for a step with more lapses than the bid allows."""
        locked_waits = iter(LOCKED_WAITS_S)
        while True:
            try:
                answer = self._claims.submit(bid)
            except Unavailable:
                if self.stopping:
                    return None
                time.sleep(OUTAGE_WAIT_S)
                continue
            if not isinstance(answer, Unclaimed) or answer.lapses > bid.max_lapses:
                return answer
            early_s = (answer.wake_up.due_at - answer.wake_up.sent_at).total_seconds()
            wait_s = early_s if early_s > 0 else next(locked_waits, None)
            if wait_s is None or wait_s > MAX_EARLY_WAIT_S:
                # The slot is better spent on other work. The reconciler sends far timers itself.
                if early_s * 1000 <= self._publisher.horizon_ms():
                    self._publisher.wake([answer.wake_up])
                return None
            time.sleep(wait_s)

    def _claim_group(self, bids: Sequence[Bid]) -> list[Claim | Unclaimed | None]:
        return steps.claim_steps(
            self._engine,
            bids,
            lease_ms=self._leases.lease_ms,
            take_lapsed=self._leases.may_take_lapsed(),
        )

    # Working

    def _work(self, claim: Claim) -> None:
        instance = claim.snapshot.instance
        earlier: list[Entry] = []
        if instance.step == 0 or claim.snapshot.lapses:
            meta = {"worker": self._name}
            earlier.append(
                log.entry("work_started", time=claim.now(), task=instance.task, meta={**meta})
            )
        with self._leases.hold(claim) as lease:
            try:
                self._advance(claim, lease, Woken(claim.snapshot.lapses), earlier)
            except Exception as error:
                logger.exception("instance %s: a fault in Stepwell", instance.id)
                fault = Fault(f"a fault in Stepwell ({type(error).__name__}); see the worker's log")
                self._advance(claim, lease, fault, earlier)

    def _advance(self, claim: Claim, lease: Lease, event: Event, earlier: list[Entry]) -> None:
        while True:
            decision = _through_outage(steps.decide, self._engine, claim, event)
            if isinstance(decision, Call):
                event = self._call(claim, lease, decision, earlier)
                continue
            stored, certain = self._commit(claim, decision, earlier)
            if stored:
                return
            fresh = _through_outage(steps.reread, self._engine, claim)
            if fresh is None:
                if certain:
                    self._report_lost(claim)
                return
            claim = fresh

    def _call(self, claim: Claim, lease: Lease, call: Call, earlier: list[Entry]) -> Event:
        earlier.append(call.entry)
        writers = []
        timer = gevent.get_hub().loop.timer(SLOW_CALL_S)
        timer.start(lambda: writers.append(gevent.spawn(self._log_now, claim, earlier)))
        try:
            return self._caller.call(call.request, may_send=lease.has_time_left)
        except NotSent:
            earlier.clear()
            return Withheld()
        finally:
            timer.close()
            for writer in writers:
                writer.join()

    def _log_now(self, claim: Claim, entries: list[Entry]) -> None:
        """If this fails, the entries stay in the list and go in with the outcome."""
        with suppress(Unavailable):
            self._entries.submit([(claim.snapshot.instance.id, entry) for entry in entries])
            entries.clear()

    def _log_group(self, group: Sequence[Sequence[tuple[str, Entry]]]) -> list[None]:
        steps.append_to_log(self._engine, [entry for entries in group for entry in entries])
        return [None] * len(group)

    # Committing

    def _commit(
        self, claim: Claim, transition: Transition, earlier: list[Entry]
    ) -> tuple[bool, bool]:
        """Say whether it was stored, and whether a no is certain: a lost reply may hide a yes."""
        commit = Commit(claim, transition, earlier)
        apart = len(transition.spawn) > LARGE_SPAWN or claim.snapshot.lapses >= LAPSES_TO_RUN_ALONE
        certain = True
        while True:
            try:
                stored = self._commit_group([commit])[0] if apart else self._commits.submit(commit)
                return stored, certain
            except Unavailable:
                certain = False
                time.sleep(OUTAGE_WAIT_S)

    def _commit_group(self, commits: Sequence[Commit]) -> list[bool]:
        return steps.commit_steps(self._engine, commits, horizon_ms=self._publisher.horizon_ms())

    def _report_lost(self, claim: Claim) -> None:
        instance = claim.snapshot.instance
        message = "another worker took this step over, so this one's outcome was dropped"
        logger.warning("instance %s: %s", instance.id, message)
        entry = log.entry(
            "lease_lost", task=instance.task, message=message, meta={"worker": self._name}
        )
        self._log_now(claim, [entry])


def _through_outage(work: Callable[..., T], *arguments: object) -> T:
    """An outcome may be the only record of a payment, so it is kept until the database is back."""
    while True:
        try:
            return work(*arguments)
        except Unavailable:
            time.sleep(OUTAGE_WAIT_S)
