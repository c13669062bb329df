"""The worker's budget of bytes in flight."""

import gevent
import pytest

from stepwell_workers.shared.budget import MIB, SMALL_BYTES, Budget, Reservation


@pytest.fixture
def budget():
    return Budget(10 * MIB)


def holding(budget, size_bytes):
    reservation = Reservation(budget)
    assert reservation.try_resize(size_bytes)
    return reservation


def asking(reservation, size_bytes):
    greenlet = gevent.spawn(reservation.resize, size_bytes)
    gevent.idle()
    return greenlet


def test_large_sizes_wait_in_order_and_small_ones_go_on(budget):
    first = holding(budget, 8 * MIB)
    second, third = asking(Reservation(budget), 9 * MIB), asking(Reservation(budget), 2 * MIB)
    assert asking(Reservation(budget), SMALL_BYTES).ready()
    assert (second.ready(), third.ready()) == (False, False)
    first.release()
    gevent.idle()
    assert (second.ready(), third.ready()) == (True, False)


def test_shrinking_lets_others_in(budget):
    first = holding(budget, 8 * MIB)
    second = asking(Reservation(budget), 8 * MIB)
    first.resize(2 * MIB)
    gevent.idle()
    assert second.ready()


def test_two_that_must_grow_do_not_deadlock(budget):
    first, second = holding(budget, 5 * MIB), holding(budget, 5 * MIB)
    growing = [asking(first, 8 * MIB), asking(second, 8 * MIB)]
    gevent.idle()
    assert [greenlet.ready() for greenlet in growing] == [False, True]
    second.release()
    gevent.idle()
    assert growing[0].ready()


def test_a_size_over_the_capacity_runs_alone(budget):
    holding(budget, 50 * MIB)
    assert not Reservation(budget).try_resize(SMALL_BYTES + 1)


def test_a_killed_waiter_leaves_nothing_taken(budget):
    first = holding(budget, 8 * MIB)
    killed, behind = asking(Reservation(budget), 8 * MIB), asking(Reservation(budget), MIB)
    killed.kill()
    gevent.idle()
    assert behind.ready()
    first.release()
    holding(budget, 9 * MIB)
