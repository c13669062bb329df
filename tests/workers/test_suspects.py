from functools import partial

import gevent
from gevent.event import Event

from stepwell_workers.celery.private.pool import GreenletPool
from stepwell_workers.stepping.suspects import Suspects


def add(suspects, run, instance_id, *, expiries):
    start = partial(GreenletPool(1).apply_async, run, (instance_id, 0), callback=bool)
    suspects.add(instance_id, 0, expiries=expiries, start=start)


def test_suspects_take_turns_and_a_repeated_message_adds_none():
    trail = []

    def run(instance_id, step):
        assert [one for one in "ab" if suspects.has_turn(one, 0)] == [instance_id]
        trail.append(f"{instance_id} in")
        gevent.sleep(0)
        trail.append(f"{instance_id} out")

    suspects = Suspects()
    for instance_id in "aba":
        add(suspects, run, instance_id, expiries=9)
    suspects.join()
    assert trail == ["a in", "a out", "b in", "b out"]


def test_a_slow_step_s_turn_ends_before_it_does():
    next_began, released = Event(), []

    def run(instance_id, step):
        if instance_id == "slow":
            released.append(next_began.wait(30))
        else:
            next_began.set()

    suspects = Suspects()
    add(suspects, run, "slow", expiries=2)
    add(suspects, run, "next", expiries=2)
    suspects.join()
    assert released == [True]
