"""Metrics that this process has counted and not yet added to the totals in the database."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import TypeAlias

from stepwell_engine.machine.state import ACTIVE, SETTLED, Instance, Transition
from stepwell_engine.machine.waits import EXPIRIES_BEFORE_DELAY
from stepwell_schema.values import MAX_NAME_LENGTH

Key: TypeAlias = tuple[str, str, str]
"""The metric; its process or pool; and its status, code, schedule or bucket.

The last two may be empty.
"""

STEPS = "steps"
SETTLED_INSTANCES = "instances_settled"
ERRORS = "errors"
LEASES_LOST = "leases_lost"
REPUBLISHED = "messages_republished"
FETCH_DURATION = "fetch_duration_seconds"
TIMER_LATENESS = "timer_lateness_seconds"
SCHEDULE_SKIPS = "schedule_occurrences_skipped"
CLAIMS_EXPIRED = "external_claims_expired"
OFFERS_DELAYED = "external_offers_delayed"
EVENTS_EXPIRED = "events_expired"

BY_PROCESS = (
    STEPS,
    SETTLED_INSTANCES,
    ERRORS,
    FETCH_DURATION,
    SCHEDULE_SKIPS,
    CLAIMS_EXPIRED,
    OFFERS_DELAYED,
)
NAMED_BY_USERS = (ERRORS, SCHEDULE_SKIPS)
"""Users choose the last part of these keys, so the number of its values needs a limit."""

BOUNDS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0)
BUCKETS = (*map(str, BOUNDS_S), "+Inf")
"""Each counts only what is above the bound before it. A scrape adds them up."""
SUM = "sum"

_FAILED_ATTEMPTS = frozenset({"action_failed", "extern_failed", "extern_timeout", "extern_lost"})
_TIMED_PHASES = frozenset({"delay", "backoff", "rate_limit", "external"})


class Counts:
    """Unsaved metric counts. It takes no lock, so greenlets may share it but threads may not."""

    def __init__(self) -> None:
        self._amounts: defaultdict[Key, float] = defaultdict(float)

    def transition(self, transition: Transition) -> None:
        instance = transition.instance
        process, status = instance.process, instance.status
        if transition.is_step:
            self._amounts[STEPS, process, ""] += 1
        was_counted = transition.before.ending and transition.before.ending.has_settled
        if (
            status in SETTLED
            and status != transition.before.status
            and not (was_counted or instance.side)
        ):
            self._amounts[SETTLED_INSTANCES, process, status] += 1
        for entry in transition.log:
            if (code := entry.code) and (
                entry.event in _FAILED_ATTEMPTS
                or (entry.event == "inst_failed" and code.startswith("engine."))
            ):
                self._amounts[ERRORS, process, code[:MAX_NAME_LENGTH]] += 1
            elif entry.event == "extern_expired":
                self._amounts[CLAIMS_EXPIRED, process, ""] += 1
                if instance.wait and instance.wait.expired_claims >= EXPIRIES_BEFORE_DELAY:
                    self._amounts[OFFERS_DELAYED, process, ""] += 1

    def fetch(self, process: str, seconds: float) -> None:
        self._observe(FETCH_DURATION, process, seconds)

    def woken(self, instance: Instance, *, at: datetime, updated_at: datetime) -> None:
        """Record how late the instance's timer fired, if a timer woke it."""
        if instance.phase in _TIMED_PHASES and instance.status in ACTIVE and instance.due_at:
            # A timer that ran out during a pause is late only from the resumption.
            late = at - max(instance.due_at, updated_at)
            self._observe(TIMER_LATENESS, "", max(late.total_seconds(), 0))

    def lease_lost(self) -> None:
        self._amounts[LEASES_LOST, "", ""] += 1

    def republished(self, pool: str, messages: int) -> None:
        self._amounts[REPUBLISHED, pool, ""] += messages

    def occurrences_skipped(self, process: str, schedule: str, occurrences: int) -> None:
        self._amounts[SCHEDULE_SKIPS, process, schedule] += occurrences

    def take(self) -> Mapping[Key, float]:
        """Return the counts so far, and start again from zero."""
        taken, self._amounts = self._amounts, defaultdict(float)
        return taken

    def put_back(self, amounts: Mapping[Key, float]) -> None:
        """Restore counts that were taken and could not be saved."""
        for key, amount in amounts.items():
            self._amounts[key] += amount

    def _observe(self, metric: str, subject: str, seconds: float) -> None:
        self._amounts[metric, subject, BUCKETS[bisect_left(BOUNDS_S, seconds)]] += 1
        self._amounts[metric, subject, SUM] += seconds
