"""The search for lost messages begins at the oldest one that is still expected."""

from datetime import timedelta

import pytest

from stepwell_engine.operations import recovery
from stepwell_engine.store import hold


@pytest.fixture(autouse=True)
def process(rig):
    rig.define("{name: p, tasks: [{id: t, switch: end}]}")


def start_of_search(rig, after=None):
    return recovery.search_start(rig.engine, "default", after=after)


def test_the_search_does_not_move_past_a_message_that_is_still_expected(rig):
    (done,) = rig.start()
    rig.advance_clock(minutes=1)
    (waiting,) = rig.start()
    rig.advance_clock(minutes=1)
    assert (since := start_of_search(rig)) == done.due_at
    rig.work(done)
    assert (since := start_of_search(rig, since)) == waiting.due_at
    rig.work(waiting)
    assert start_of_search(rig, since) > waiting.due_at + timedelta(seconds=50)


def test_the_search_follows_a_clock_that_steps_back(rig):
    since = start_of_search(rig)
    rig.advance_clock(hours=-1)
    (message,) = rig.start()
    assert start_of_search(rig, since) < message.due_at


def test_a_hold_keeps_the_search_whole(rig):
    since = start_of_search(rig)
    with rig.engine.database.connection() as connection:
        hold.hold(connection)
        assert start_of_search(rig, since) is None
        hold.lift(connection)
