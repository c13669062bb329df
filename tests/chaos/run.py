"""One run: work all the time, one blow after another, and the checker at the end."""

import random
import time
from collections import defaultdict
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

from stepwell import Client
from tests.chaos import checker
from tests.chaos.bank import Bank
from tests.chaos.checker import Finding
from tests.chaos.customers import Customers
from tests.chaos.faults import FAULTS
from tests.support.waiting import wait_until

_DUE = "SELECT id, step FROM stepwell.instances WHERE due_at <= now() AND status <> 'paused'"
_UNSETTLED = """
    SELECT count(*) FROM stepwell.instances
    WHERE status NOT IN ('completed', 'raised', 'failed', 'cancelled')
"""


@dataclass
class Report:
    findings: list = field(default_factory=list)
    resumed_s: dict = field(default_factory=lambda: defaultdict(list))
    """By fault: how long work took to resume each time."""
    counts: dict = field(default_factory=dict)


def plan(seed, count):
    """Blows of one fault or two at once, with every kind in turn before any comes again."""
    dice, names = random.Random(seed), []
    while len(names) < count:
        names += dice.sample(sorted(FAULTS), len(FAULTS))
    while names:
        blow = [names.pop()]
        if names and dice.random() < 0.3 and _can_overlap(blow[0], names[-1]):
            blow.append(names.pop())
        yield blow


def _can_overlap(*names):
    parts = {FAULTS[name][0] for name in names}
    return len(parts) == 2 and "everything" not in parts


def run(
    cluster,
    blows,
    *,
    seed,
    orders_per_s=5,
    instances=0,
    patience_s=60,
    always_hold=True,
    say=lambda text: None,
):
    """Go on after the last blow until there are that many `instances`."""
    report, dice = Report(), random.Random(seed)
    with ExitStack() as cleanup:
        bank = cleanup.enter_context(closing(Bank(seed)))
        client = cleanup.enter_context(Client(cluster.stack.url, token=""))
        client.apply_definitions(
            list(YAML(typ="safe").load_all(Path(__file__).with_name("processes.yaml")))
        )
        cluster.sql(checker.WATCH_SCHEDULES)
        client.put_schedule("tick", "tick", every="1s", overlap="allow")
        customers = cleanup.enter_context(
            closing(Customers(client, bank, seed=seed, orders_per_s=orders_per_s))
        )
        wait_until(lambda: len(bank.charges) > 20)

        for blow in blows:
            _strike(cluster, bank, blow, dice, hold=always_hold or dice.random() < 0.8)
            resumed_s = _time_to_resume(cluster, client, patience_s)
            say(f"{' and '.join(blow)}: work resumed after {resumed_s:.1f} s")
            for name in blow:
                report.resumed_s[name].append(resumed_s)
            if resumed_s > patience_s:
                report.findings.append(Finding("stuck", f"{resumed_s:.0f} s to resume from {blow}"))
            report.findings += checker.check_reasons_to_move(cluster)
            if ended := cluster.ended():
                raise ended[0].failure(f"ended by itself after {blow}")
            time.sleep(dice.uniform(0, 1))
        while _count(cluster, "instances") < instances:
            time.sleep(1)

        customers.stop_arriving()
        client.put_schedule("tick", "tick", every="1s", paused=True)
        # The checker names whatever has not ended by then.
        with suppress(AssertionError):
            wait_until(
                lambda: customers.all_served() and cluster.sql(_UNSETTLED) == [(0,)], patience_s
            )
        if not customers.all_served():
            report.findings.append(Finding("stuck", "some customers still wait"))
        customers.close()
        report.findings += checker.check(cluster, bank, customers)
        report.counts = _counts(cluster, bank, customers)
    return report


def _strike(cluster, bank, blow, dice, *, hold):
    # Mended in reverse, so the servers are back before anything that needs them starts.
    in_order = sorted(blow, key=lambda name: FAULTS[name][0] in ("redis", "postgres"))
    with ExitStack() as faults, bank.holding_charges() if hold else nullcontext():
        for name in in_order:
            faults.enter_context(FAULTS[name][1](cluster, dice))


def _time_to_resume(cluster, client, patience_s):
    """Until every step that is due has been taken, a new instance has run, and a tick has come."""
    began = time.monotonic()
    overdue, firings = set(cluster.sql(_DUE)), _count(cluster, "firings")
    probe = client.start("probe", idempotency_key=f"probe {began}")
    with suppress(AssertionError):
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


def _counts(cluster, bank, customers):
    """These show that the faults met work in flight."""
    signals = [was for order in customers.orders for was in order.signals.values()]
    return {
        "instances": _count(cluster, "instances"),
        "only_once calls": bank.charges.total(),
        "only_once calls interrupted": _count(
            cluster, "logs WHERE event = 'action_failed' AND code = 'only_once.interrupted'"
        ),
        "late outcomes dropped": _count(cluster, "logs WHERE event = 'lease_lost'"),
        "resolves acknowledged": sum(answer.acknowledged for answer in customers.answers),
        "signals acknowledged": sum(signals),
        "trees paused": sum(order.paused for order in customers.orders),
        "trees cancelled": sum(order.cancelled for order in customers.orders),
        "connections cut": cluster.wire.cuts,
    }
