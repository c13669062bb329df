"""The order in which a lock's waiters get in."""

import random
from collections import Counter

from stepwell_engine.machine.lock_queue import MAX_PASSES, Queue, Waiter, hand_over
from stepwell_schema.definition import PRIORITIES


def admitted(*waiters, holders=0, limit=None):
    return hand_over(Queue("k", holders, limit, {}, [Waiter(*one) for one in waiters])).admitted


def test_the_most_urgent_go_first_and_each_level_in_order():
    waiters = [("a", "low"), ("b", "normal"), ("c", "high"), ("d", "normal"), ("e", "high")]
    assert admitted(*[(*one, 4) for one in waiters]) == ["c", "e", "b", "d"]


def test_nobody_gets_in_past_its_own_limit_or_a_holders():
    assert admitted(("a", "normal", 5), holders=1, limit=1) == []
    assert admitted(("a", "normal", 1), holders=1, limit=5) == []
    assert admitted(("a", "normal", 2), ("b", "normal", 5), ("c", "normal", 5)) == ["a", "b"]


def test_a_waiter_with_a_low_limit_is_not_overtaken_by_those_with_high_ones():
    assert admitted(("a", "normal", 1), ("b", "normal", 5), holders=1, limit=5) == []


def test_no_level_is_starved_however_many_more_urgent_ones_come():
    dice, passes, waited, turns = random.Random(1), {}, Counter(), Counter()
    for _ in range(2000):
        levels = ["high", "low"] + ["normal"] * (waited["normal"] > 0 or dice.random() < 0.5)
        queue = Queue("k", 0, None, passes, [Waiter(level, level, 1) for level in levels])
        _, [winner], passes = hand_over(queue)
        waited.update(levels)
        waited[winner], turns[winner] = 0, turns[winner] + 1
        assert max(waited.values()) <= MAX_PASSES + 1
    assert turns["high"] > 1400
    assert all(turns[level] > 150 for level in PRIORITIES)
