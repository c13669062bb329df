"""How a worker's slots are shared among origins and processes."""

from datetime import UTC, datetime

import gevent
import pytest

from stepwell_engine.machine.call_queues import HeldBack
from stepwell_engine.machine.http import Request
from stepwell_engine.machine.state import Instance
from stepwell_workers.stepping import shares as module
from stepwell_workers.stepping.shares import Shares, origin_of


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(module, "MAX_WAIT_S", 0)


def step(process="p", **more):
    fields = {"id": "i", "root_id": "i", "version": 1, "task": "t", "pool": "default"}
    return Instance(process=process, created_at=datetime.now(UTC), **fields, **more)


def fill(shares, origin, instance):
    """Take places until a step is held back, and say how many."""
    return next(n for n in range(9999) if isinstance(shares.take(origin, instance), HeldBack))


def origin(url):
    return origin_of(Request("GET", url, {}, None, 1, only_once=False))


def test_an_origin_is_a_scheme_a_host_and_a_port():
    same = ["http://a.test", "HTTP://A.test:80/x/y", "http://me:pw@a.test?q=/", "http://a.test#/"]
    assert len(set(map(origin, same))) == 1
    others = ["https://a.test/", "http://a.test:81/", "http://b.test/", "no url"]
    assert len(set(map(origin, [*same, *others]))) == 5


@pytest.mark.parametrize(("slots", "most"), [(1, 1), (2, 1), (4, 3), (100, 91), (1000, 903)])
def test_one_origin_gets_most_slots_but_never_all_of_several(slots, most):
    assert fill(Shares(slots), "a", step()) == most


def test_each_further_origin_and_process_finds_room():
    shares = Shares(1000)
    assert [fill(shares, name, step()) for name in "abc"] == [903, 88, 8]
    shares = Shares(1000)
    assert fill(shares, "a", step(root_process="batch")) == 903
    assert fill(shares, "a", step()) == 40
    assert fill(shares, "b", step()) == 52


def test_new_steps_leave_room_for_those_that_are_parked():
    shares = Shares(100)
    for _ in range(fill(shares, "a", step())):
        shares.leave("a p")
    assert fill(shares, "a", step()) == 82
    assert shares.room_to_wake("a", "a p") == 9
    shares.expect("a", 9)
    assert shares.room_to_wake("a", "a p") == 0
    assert fill(shares, "a", step(call_queue="a p")) == 9


def test_at_an_origin_that_moves_a_step_waits_in_its_slot_for_the_next_place(monkeypatch):
    monkeypatch.setattr(module, "MAX_WAIT_S", 60)
    shares = Shares(2)
    queue = shares.take("a", step())
    first, second = (gevent.spawn(shares.take, "a", step()) for _ in range(2))
    gevent.idle()
    shares.leave(queue)
    assert (first.get(timeout=5), second.ready()) == (queue, False)
    shares.leave(queue)
    assert (second.get(timeout=5), shares.held) == (queue, {})
