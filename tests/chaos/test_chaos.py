"""A short run of every fault, and proof that the checker can fail."""

import pytest

from tests.chaos.cluster import running_cluster
from tests.chaos.exports import PASSED
from tests.chaos.faults import FAULTS
from tests.chaos.payments import Payments
from tests.chaos.run import plan, run
from tests.chaos.sagas import Sagas

SEED = 1
LEASE_MS = 2000


def test_nothing_is_lost_stuck_or_repeated_under_every_fault(tmp_path):
    with running_cluster(tmp_path, seed=SEED, lease_ms=LEASE_MS) as cluster:
        report = run(cluster, plan(SEED, len(FAULTS)), seed=SEED, orders_per_s=6, exported=16)
        assert report.findings == [], cluster.stack.output()
    assert all(report.counts.values()), report.counts
    assert report.exports[PASSED] > report.exports.total() / 3, report.exports


def findings_without(safeguard, fault, folder):
    with running_cluster(folder, seed=SEED, lease_ms=LEASE_MS, without=safeguard) as cluster:
        blows = [[fault]] * 2
        return run(cluster, blows, seed=SEED, kinds=[Payments], patience_s=8, finish_s=8).findings


def test_without_the_fence_a_thawed_worker_repeats_what_its_successor_did(tmp_path):
    findings = findings_without("fence", "freeze-worker", tmp_path)
    assert any(finding.kind == "repeated" for finding in findings), findings


def test_without_the_attempt_record_a_charge_arrives_twice(tmp_path):
    findings = findings_without("attempt-record", "kill-all-workers", tmp_path)
    assert any("only_once charge" in finding.text for finding in findings), findings


@pytest.mark.parametrize("safeguard", ["older-undos", "holds"])
def test_with_undoing_sabotaged_the_ledger_has_effects_that_should_be_gone(safeguard, tmp_path):
    with running_cluster(tmp_path, seed=SEED, lease_ms=LEASE_MS, without=safeguard) as cluster:
        report = run(cluster, [], seed=SEED, kinds=[Sagas], instances=100, finish_s=8)
    assert any("was never undone" in finding.text for finding in report.findings), report.findings
