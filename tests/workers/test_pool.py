"""The pool in which Celery runs a worker's steps."""

import signal

import gevent
from gevent.event import Event

from stepwell_workers.celery.private import pool as pool_module
from stepwell_workers.celery.private.pool import GreenletPool


def start(pool, task, callback=bool):
    return pool.apply_async(task, callback=callback)


def test_a_task_runs_in_the_greenlet_of_the_one_before():
    pool, greenlets = GreenletPool(5), []
    for _ in range(3):
        assert start(pool, gevent.getcurrent, greenlets.append).wait(30)
    assert len(greenlets) == 3
    assert len(set(greenlets)) == 1


def test_only_some_greenlets_outlast_a_burst(monkeypatch):
    monkeypatch.setattr(pool_module, "MAX_IDLE_GREENLETS", 2)
    pool, greenlets = GreenletPool(5), []
    gevent.wait([start(pool, gevent.getcurrent, greenlets.append) for _ in range(5)], 30)
    assert sorted(one.dead for one in greenlets) == [False, False, True, True, True]


def test_a_task_waits_for_a_slot_that_is_freed_or_lent():
    pool, first, others = GreenletPool(1), Event(), Event()
    start(pool, first.wait)
    waiting = [gevent.spawn(start, pool, others.wait) for _ in range(2)]

    def started():
        gevent.idle()
        return sum(one.ready() for one in waiting)

    assert started() == 0
    first.set()
    assert started() == 1
    pool.grow()
    assert started() == 2
    pool.shrink()
    assert pool.free_slots == 0
    others.set()
    pool.stop()
    assert pool.free_slots == 1


def test_a_task_that_raises_frees_its_slot(capsys):
    pool = GreenletPool(1)
    assert start(pool, lambda: 1 / 0).wait(30)
    assert start(pool, int).wait(30)
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_terminating_a_task_frees_its_slot_and_spares_the_next_in_its_greenlet():
    pool, release, results = GreenletPool(1), Event(), []
    first = start(pool, Event().wait)
    gevent.idle()
    first.terminate(signal.SIGTERM)
    assert first.wait(30)

    second = start(pool, release.wait, results.append)
    gevent.idle()
    first.terminate(signal.SIGTERM)
    gevent.idle()
    release.set()
    assert second.wait(30)
    assert results == [True]


def test_stopping_from_a_signal_handler_in_the_hub_does_not_block():
    pool, release = GreenletPool(1), Event()
    pool.start()
    running = start(pool, release.wait)
    gevent.get_hub().loop.run_callback(pool.stop)
    gevent.idle()
    assert not pool.active
    release.set()
    assert running.wait(30)
