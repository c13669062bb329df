"""Random trees, outcomes and commands turn out the same offline and on the real store."""

import json
import os

import pytest

from stepwell.testing import Failure
from stepwell_engine.store import rosters, tree_locks
from tests.support.mirror import MirroredRun
from tests.support.random_runs import RandomLocks, RandomNotices, RandomSaga, RandomTest

FIRST, LAST = map(int, os.environ.get("AGREEMENT_SEEDS", "0-29").split("-"))


@pytest.fixture
def play(rig, monkeypatch, tmp_path):
    """Play each seed on both sides. Set AGREEMENT_SEEDS to a range, such as 0-999, for more."""

    def play(make, *, stride=1):
        seen = set()
        for seed in range(FIRST, LAST + 1, stride):
            # Offline a tree is decided whole. The store may take it in parts.
            monkeypatch.setattr(rosters, "PART_SIZE", (1000, 1, 2, 3)[seed % 4])
            monkeypatch.setattr(tree_locks, "LARGE_TREE", rosters.PART_SIZE)
            test = make(seed)
            for definition in reversed(test.definitions):
                rig.define(json.dumps(definition))
            run = MirroredRun(rig, monkeypatch, *test.load(tmp_path))
            try:
                run.run()
            except AssertionError as error:
                if not (isinstance(error, Failure) and "waits for an outcome" in str(error)):
                    error.add_note(f"seed {seed}: {test.definitions} {test.fields}")
                    raise
            seen |= run.seen
        return seen

    return play


def verdicts(*commands):
    return {f"{do} {verdict}" for do in commands for verdict in ("accepted", "refused")}


def test_the_offline_runner_and_the_store_agree(play):
    seen = play(RandomTest)
    assert seen >= verdicts("pause", "resume", "retry", "signal")
    assert seen >= {"stale", "inst_pausing", "inst_cancelling", "inst_settled", "extern_lost"}


def test_they_agree_on_undos_joins_and_repairs(play):
    seen = play(RandomSaga)
    assert seen >= verdicts("supply", "abandon")
    assert seen >= {"inst_undone", "undo_failed", "undos_held", "inst_timed_out"}


def test_they_agree_on_locks(play):
    assert play(RandomLocks, stride=3) >= {"lock_waiting", "lock_acquired", "inst_undone"}


def test_they_agree_on_reminders_and_on_end(play):
    # These runs are the longest.
    assert play(RandomNotices, stride=3) >= {
        *("notify_completed", "notify_failed"),
        *("on_end_completed", "on_end_failed", "on_end_skipped"),
    }
