"""The installation's metrics, as Prometheus's families."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

import redis
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from stepwell_engine import counts
from stepwell_engine.engine import Engine
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.operations.metrics import Concern, Reading, count_parked, read_metrics
from stepwell_engine.troubles import CAUSES
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.lanes import backlog
from stepwell_workers.shared.trouble_watcher import TroubleWatcher

PARKED_FRESH_S = 5

_COUNTERS = {
    counts.STEPS: (["process"], "Steps committed."),
    counts.SETTLED_INSTANCES: (["process", "status"], "Instances that reached their end."),
    counts.ERRORS: (["process", "code"], "Failed attempts and engine failures."),
    counts.LEASES_LOST: ([], "Claims taken over after their lease expired."),
    counts.REPUBLISHED: (["pool"], "Messages sent again because their step was overdue."),
    counts.SCHEDULE_SKIPS: (["process", "schedule"], "Occurrences that a schedule passed over."),
    counts.CLAIMS_EXPIRED: (["process"], "Outside claims that expired on ordinary tasks."),
    counts.OFFERS_DELAYED: (["process"], "Those after which the next offer was delayed."),
    counts.EVENTS_EXPIRED: ([], "Events that expired before any task waited for them."),
}
_HISTOGRAMS = {
    counts.FETCH_DURATION: (["process"], "How long fetches took, failed ones too."),
    counts.TIMER_LATENESS: ([], "From a timer's due time until a worker claimed its step."),
}
_CONCERNS: Mapping[Concern, str] = {
    "undoing": "Instances whose undos are running.",
    "needing_attention": "Failed roots, and failed children set apart, that are not given up.",
    "held": "Those whose undos wait for a person's decision.",
    "undo_failed": "Those in whose tree an undo has failed.",
}


class Scraper:
    """A collector, in prometheus-client's sense."""

    def __init__(self, engine: Engine, broker: Broker, watcher: TroubleWatcher) -> None:
        self._watcher = watcher
        self._engine = engine
        self._broker = broker
        self._parked: Mapping[str, int] = {}
        self._parked_at = -math.inf
        self._counting = threading.Lock()

    def collect(self) -> Iterator[Metric]:
        parked = self.count_parked()
        reading = read_metrics(self._engine)
        yield from _totals(reading)
        idle = {subject: 0 for metric, subject, _ in reading.totals if metric == counts.STEPS}
        yield _gauge(
            "external_tasks_parked", "External tasks that wait.", "process", {**idle, **parked}
        )
        for concern, about in _CONCERNS.items():
            counted = {**idle, **reading.concerns.get(concern, {})}
            yield _gauge(f"instances_{concern}", about, "process", counted)
        about = "The longest time for which an undoing instance has not changed."
        yield _gauge("undoing_idle_seconds", about, "process", {**idle, **reading.undoing_idle_s})
        yield _gauge("workers", "Live workers that take work.", "pool", reading.workers)
        yield GaugeMetricFamily(
            "stepwell_on_hold", "Whether work is held after a restore.", value=reading.on_hold
        )
        about = "Steps that wait because others like them have their share of the slots."
        yield _gauge("steps_held_back", about, "pool", reading.held_back)
        about = "How long the oldest step that no worker has taken has been due."
        yield _gauge("steps_overdue_seconds", about, "pool", reading.overdue.steps_s)
        yield GaugeMetricFamily(
            "stepwell_schedules_overdue_seconds",
            "How long the oldest occurrence that has not started has been due.",
            value=reading.overdue.schedules_s,
        )
        found = {trouble.cause for trouble in self._watcher.while_connected()}
        troubles = {str(cause): cause in found for cause in CAUSES}
        yield _gauge("trouble", "Whether this trouble is present.", "cause", troubles)
        yield from self._queues(reading)

    def count_parked(self) -> Mapping[str, int]:
        """Count the waiting external tasks by process. A count is reused for `PARKED_FRESH_S`."""
        with self._counting:
            if time.monotonic() - self._parked_at > PARKED_FRESH_S:
                self._parked = count_parked(self._engine)
                self._parked_at = time.monotonic()
        return self._parked

    def _queues(self, reading: Reading) -> Iterator[Metric]:
        try:
            broker = self._broker
            broker.client.ping()
            found = {
                pool: backlog(broker.client, broker.queue_name(pool)) for pool in reading.workers
            }
            is_up = True
        except redis.RedisError:
            # Left out, since a zero would say that the queues are empty.
            found, is_up = {}, False
        depths = {pool: waiting.depth for pool, waiting in found.items()}
        ages = {
            pool: max((reading.now - (waiting.oldest or reading.now)).total_seconds(), 0)
            for pool, waiting in found.items()
        }
        yield _gauge("queue_depth", "Messages that wait in Redis.", "pool", depths)
        yield _gauge("queue_oldest_age_seconds", "How long the first has waited.", "pool", ages)
        yield GaugeMetricFamily("stepwell_redis_up", "Whether Redis answered.", value=is_up)


def _totals(reading: Reading) -> Iterator[Metric]:
    found: defaultdict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for (metric, subject, detail), total in (_zeros(reading) | dict(reading.totals)).items():
        found[metric].setdefault(subject, {})[detail] = total

    for metric, (labels, about) in _COUNTERS.items():
        counter = CounterMetricFamily(f"stepwell_{metric}", about, labels=labels)
        for subject, details in found[metric].items():
            for detail, total in sorted(details.items()):
                counter.add_metric([subject, detail][: len(labels)], total)
        yield counter
    for metric, (labels, about) in _HISTOGRAMS.items():
        histogram = HistogramMetricFamily(f"stepwell_{metric}", about, labels=labels)
        for subject, details in found[metric].items():
            running = accumulate(details.get(bucket, 0) for bucket in counts.BUCKETS)
            buckets = list(zip(counts.BUCKETS, running, strict=True))
            histogram.add_metric([subject][: len(labels)], buckets, details.get(counts.SUM, 0))
        yield histogram


def _zeros(reading: Reading) -> dict[counts.Key, float]:
    """Return the series to start at zero. Prometheus sees no increase in a first value."""
    processes = [subject for metric, subject, _ in reading.totals if metric == counts.STEPS]
    keys = [
        (counts.LEASES_LOST, "", ""),
        (counts.EVENTS_EXPIRED, "", ""),
        (counts.TIMER_LATENESS, "", counts.SUM),
        *((counts.REPUBLISHED, pool, "") for pool in reading.workers),
        *((counts.SETTLED_INSTANCES, name, status) for name in processes for status in SETTLED),
        *((counts.CLAIMS_EXPIRED, name, "") for name in processes),
        *((counts.OFFERS_DELAYED, name, "") for name in processes),
    ]
    return dict.fromkeys(keys, 0)


def _gauge(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"stepwell_{name}", about, labels=[label])
    for subject, value in sorted(values.items()):
        gauge.add_metric([subject], value)
    return gauge
