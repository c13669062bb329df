import gevent
from gevent.event import Event

from stepwell_workers.stepping.suspects import Suspects


def test_suspects_take_turns_and_a_repeated_message_adds_none():
    trail = []

    def run(instance_id, step):
        trail.append(f"{instance_id} in")
        gevent.sleep(0)
        trail.append(f"{instance_id} out")

    suspects = Suspects(run)
    for instance_id in "aba":
        suspects.add(instance_id, 0, lapses=9)
    suspects.join()
    assert trail == ["a in", "a out", "b in", "b out"]


def test_a_slow_step_s_turn_ends_before_it_does():
    next_began, released = Event(), []

    def run(instance_id, step):
        if instance_id == "slow":
            released.append(next_began.wait(30))
        else:
            next_began.set()

    suspects = Suspects(run)
    suspects.add("slow", 0, lapses=2)
    suspects.add("next", 0, lapses=2)
    suspects.join()
    assert released == [True]
