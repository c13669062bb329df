"""A short run of every fault, and proof that the checker can fail."""

from functools import partial

import pytest

from tests.chaos.cluster import running_cluster
from tests.chaos.exports import PASSED
from tests.chaos.faults import FAULTS
from tests.chaos.payments import Payments
from tests.chaos.payouts import Payouts
from tests.chaos.run import plan, run
from tests.chaos.sagas import Sagas

SEED = 1
LEASE_MS = 2000

short_cluster = partial(running_cluster, seed=SEED, lease_ms=LEASE_MS, sentinel=False)


def every_fault_once():
    """The clock's steps join other blows, so they take no time. The second frees the timers."""
    others = [name for name, (part, _) in FAULTS.items() if part != "clock"]
    # Only the long run has a Sentinel. The tests of Redis have a failover of their own.
    others.remove("fail-over-redis")
    first, second, *rest = plan(SEED, len(others), others)
    return [["step-clock-back", *first], ["step-clock-forward", *second], *rest]


def test_nothing_is_lost_stuck_or_repeated_under_every_fault(tmp_path):
    with short_cluster(tmp_path) as cluster:
        report = run(cluster, every_fault_once(), seed=SEED, orders_per_s=6, exported=16)
        assert report.findings == [], cluster.stack.output()
    assert all(report.counts.values()), report.counts
    assert report.exports[PASSED] > report.exports.total() / 3, report.exports


def findings_without(safeguard, fault, folder):
    with short_cluster(folder, without=safeguard) as cluster:
        blows = [[fault]] * 2
        return run(cluster, blows, seed=SEED, kinds=[Payments], patience_s=8, finish_s=8).findings


def test_without_the_fence_a_thawed_worker_repeats_what_its_successor_did(tmp_path):
    findings = findings_without("fence", "freeze-worker", tmp_path)
    assert any(finding.kind == "repeated" for finding in findings), findings


def test_without_the_attempt_record_a_charge_arrives_twice(tmp_path):
    findings = findings_without("attempt-record", "kill-all-workers", tmp_path)
    assert any("only_once charge" in finding.text for finding in findings), findings


def test_without_counting_its_holders_a_lock_lets_too_many_in(tmp_path):
    with running_cluster(tmp_path, seed=SEED, lease_ms=LEASE_MS, without="holders") as cluster:
        report = run(cluster, [], seed=SEED, kinds=[Payouts], instances=80, finish_s=8)
    assert any("at once" in finding.text for finding in report.findings), report.findings


@pytest.mark.parametrize("safeguard", ["older-undos", "holds"])
def test_with_undoing_sabotaged_the_ledger_has_effects_that_should_be_gone(safeguard, tmp_path):
    with short_cluster(tmp_path, without=safeguard) as cluster:
        report = run(cluster, [], seed=SEED, kinds=[Sagas], instances=100, finish_s=8)
    assert any("was never undone" in finding.text for finding in report.findings), report.findings
