"""One run: work all the time, one blow after another, and the checker at the end."""

import random
import time
from collections import defaultdict
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, field

from stepwell import Client, Unavailable
from tests.chaos import checker, exports
from tests.chaos.bank import Bank
from tests.chaos.checker import Finding
from tests.chaos.checkouts import Checkouts
from tests.chaos.customers import Customers
from tests.chaos.faults import FAULTS
from tests.chaos.payments import Payments
from tests.chaos.payouts import Payouts
from tests.chaos.sagas import Sagas
from tests.support.waiting import wait_until

WORK = (Payments, Sagas, Checkouts, Payouts)
OVERLAP_CHANCE = 0.6

_TICK = {"name": "tick", "tasks": [{"id": "tock", "switch": "end"}]}
_BREATHE = {"id": "breathe", "action": {"type": "delay", "for": "10ms"}, "switch": "end"}
_PROBE = {"name": "probe", "tasks": [_BREATHE]}
_INSTANCES = "instances WHERE side IS NULL"
_DUE = """
    SELECT id, step FROM stepwell.instances WHERE due_at <= stepwell.now() AND status <> 'paused'
"""


@dataclass
class Report:
    findings: list = field(default_factory=list)
    resumed_s: dict = field(default_factory=lambda: defaultdict(list))
    """By fault: how long work took to resume each time."""
    counts: dict = field(default_factory=dict)
    exports: dict = field(default_factory=dict)
    """How many exported runs passed, and how many named what was not recorded."""


def plan(seed, count, kinds=FAULTS):
    """Blows of one fault or two at once, with every kind in turn before any comes again."""
    dice = random.Random(seed)
    for _ in range(0, count, len(kinds)):
        names = dice.sample(sorted(kinds), len(kinds))
        while names:
            blow = [names.pop()]
            partners = [name for name in names if _can_overlap(blow[0], name)]
            if partners and dice.random() < OVERLAP_CHANCE:
                blow.append(partners[0])
                names.remove(partners[0])
            yield blow


def _can_overlap(*names):
    parts = {FAULTS[name][0] for name in names}
    return len(parts) == 2 and "everything" not in parts


def run(
    cluster,
    blows,
    *,
    seed,
    kinds=WORK,
    orders_per_s=8,
    instances=0,
    patience_s=60,
    finish_s=120,
    always_hold=True,
    exported=0,
    say=lambda text: None,
):
    """Go on after the last blow until there are that many `instances`.

    Work has `patience_s` to resume after each blow, and `finish_s` to end after the last order.
    Then up to `exported` runs are exported and replayed.
    """
    report, dice, during_undos = Report(), random.Random(seed), 0
    with ExitStack() as cleanup:
        bank = cleanup.enter_context(closing(Bank(seed)))
        client = cleanup.enter_context(Client(cluster.stack.url, token=""))
        client.apply_definitions([_TICK, _PROBE])
        cluster.sql(checker.WATCH_SCHEDULES)
        client.put_schedule("tick", "tick", every="1s", overlap="allow")
        customers = cleanup.enter_context(closing(Customers(seed=seed, orders_per_s=orders_per_s)))
        works = [kind(cluster, client, bank, customers) for kind in kinds]
        customers.begin(works)
        wait_until(lambda: bank.arrivals.total() > 40)

        for blow in blows:
            if cluster.watched and any(FAULTS[name][0] == "redis" for name in blow):
                # After a failover, the old master needs ten seconds to become the replica.
                cluster.watched.wait_for_replica()
            hold = always_hold or dice.random() < 0.8
            during_undos += _strike(cluster, bank, blow, dice, hold=hold)
            resumed_s = _time_to_resume(cluster, client, patience_s)
            say(f"{' and '.join(blow)}: work resumed after {resumed_s:.1f} s")
            for name in blow:
                report.resumed_s[name].append(resumed_s)
            if resumed_s > patience_s:
                report.findings.append(Finding("stuck", f"{resumed_s:.0f} s to resume from {blow}"))
            report.findings += checker.check_reasons_to_move(cluster)
            if ended := cluster.ended():
                raise ended[0].failure(f"ended by itself after {blow}")
        while _count(cluster, _INSTANCES) < instances:
            time.sleep(1)

        customers.stop_arriving()
        client.put_schedule("tick", "tick", every="1s", paused=True)
        # The checker names whatever has not ended by then.
        with suppress(AssertionError):
            wait_until(lambda: _is_over(cluster, customers, works), finish_s)
        if not customers.all_served():
            report.findings.append(Finding("stuck", "some customers still wait"))
        customers.close()
        rows = checker.read_rows(cluster)
        report.findings += [Finding("wrong", text) for text in customers.errors]
        report.findings += checker.check(cluster, rows)
        report.counts = _counts(cluster) | {"faults while an undo was in flight": during_undos}
        for work in works:
            report.findings += work.check(rows)
            report.counts |= work.counts(rows)
        if exported:
            findings, report.exports = exports.check(cluster, client, rows, exported, dice)
            report.findings += findings
    return report


def _is_over(cluster, customers, works):
    return (
        customers.all_served()
        and checker.all_settled(cluster)
        and all(work.is_finished() for work in works)
    )


def _strike(cluster, bank, blow, dice, *, hold):
    """Strike and mend. Return how many of the faults began while an undo had no answer yet."""
    # Mended in reverse, so the servers are back before anything that needs them starts.
    in_order = sorted(blow, key=lambda name: FAULTS[name][0] in ("redis", "postgres"))
    during_undos = 0
    with ExitStack() as faults, bank.holding_calls() if hold else nullcontext():
        for name in in_order:
            during_undos += bank.unanswered["/undo"] > 0
            faults.enter_context(FAULTS[name][1](cluster, dice))
    return during_undos


def _time_to_resume(cluster, client, patience_s):
    """Until every step that is due has been taken, a new instance has run, and a tick has come."""
    began = time.monotonic()
    overdue, firings = set(cluster.sql(_DUE)), _count(cluster, "firings")

    def start_probe():
        with suppress(Unavailable):
            return client.start("probe", idempotency_key=f"probe {began}")
        return None

    with suppress(AssertionError):
        probe = wait_until(start_probe, timeout=patience_s)
        wait_until(
            lambda: (
                overdue.isdisjoint(cluster.sql(_DUE))
                and _has_completed(cluster, probe.id)
                and _count(cluster, "firings") > firings
            ),
            timeout=patience_s,
        )
    return time.monotonic() - began


def _has_completed(cluster, instance_id):
    return _count(cluster, "instances WHERE id = %s AND status = 'completed'", instance_id)


def _count(cluster, rows, *params):
    return cluster.sql(f"SELECT count(*) FROM stepwell.{rows}", params)[0][0]


def _counts(cluster):
    """These show that the faults met work in flight."""
    return {
        "instances": _count(cluster, _INSTANCES),
        "only_once calls interrupted": _count(
            cluster, "logs WHERE event = 'action_failed' AND code = 'only_once.interrupted'"
        ),
        "late outcomes dropped": _count(cluster, "logs WHERE event = 'lease_lost'"),
        "connections cut": cluster.wire.cuts,
    }
