"""Races for a lock on real Postgres."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from stepwell_engine.errors import Conflict
from stepwell_engine.operations import lifecycle, locks
from stepwell_engine.store import database, instances
from stepwell_engine.store.database import connect
from tests.support.locks import Locked
from tests.support.waiting import wait_until

_UNDER_WAY = """
    SELECT count(*) FROM stepwell.instances
    WHERE phase <> 'lock' AND status NOT IN ('completed', 'cancelled')
"""


@pytest.fixture
def locked(rig, monkeypatch):
    # So that a deadlock fails the test.
    monkeypatch.setattr(database, "_DEADLOCK_TRIES", 1)
    locked = Locked(rig)
    locked.define()
    return locked


def race(rig, database_url, operations):
    """Queue the operations for the lock's row in this order, and let them go."""
    waiting, futures = "SELECT count(*) FROM pg_locks WHERE NOT granted", []
    with ThreadPoolExecutor() as threads, connect(database_url) as gate, gate.transaction():
        gate.execute("SELECT FROM stepwell.locks FOR UPDATE")
        for operation in operations:
            futures.append(threads.submit(operation))
            wait_until(lambda: rig.sql(waiting) == [(len(futures),)])
    return [future.result() for future in futures]


@pytest.mark.parametrize("order", [1, -1])
def test_a_place_that_goes_to_a_waiter_as_it_is_cancelled_passes_on(locked, database_url, order):
    holder, second, third = (locked.start() for _ in range(3))
    cancels = [lambda id=id: locked.command(lifecycle.cancel, id) for id in (holder, second)]
    race(locked.rig, database_url, cancels[::order])
    assert locked.states(holder, second, third) == ["cancelled", "cancelled", "external"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_start_gets_the_lock_that_its_last_holder_is_giving_back(locked, database_url, order):
    holder = locked.start()
    both = [lambda: locked.command(lifecycle.cancel, holder), lambda: locked.start(run=False)]
    _, newcomer = race(locked.rig, database_url, both[::order])[::order]
    assert locked.states(newcomer) == ["external"]


def test_a_waiter_whose_row_is_locked_gets_its_place_at_once_and_is_woken_later(
    locked, database_url
):
    holder, waiter = locked.start(), locked.start()
    with connect(database_url) as gate, gate.transaction():
        instances.lock(gate, [waiter])
        locked.command(lifecycle.cancel, holder)
        newcomer = locked.start(priority="high")
    assert locked.states(waiter, newcomer) == ["lock", "lock"]
    locks.wake_new_holders(locked.engine)
    assert locked.states(waiter, newcomer) == ["external", "lock"]


def test_a_crowd_of_starts_and_commands_never_passes_the_limit_and_leaks_nothing(locked, rig):
    locked.define(limit=2)
    started = []

    def customer(seed):
        dice = random.Random(seed)
        for _ in range(10):
            started.append(locked.start(run=False, priority=dice.choice(["high", "low"])))
            command = dice.choice([lifecycle.pause, lifecycle.resume, *[lifecycle.cancel] * 2])
            with suppress(Conflict):
                locked.command(command, dice.choice([*started[:3], *started[-3:]]))
            assert rig.sql(_UNDER_WAY)[0][0] <= 2

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(customer, range(6)))
        assert rig.stranded() == []
        list(threads.map(lambda id: locked.command(lifecycle.cancel, id), started))
    assert locked.leftovers() == []
