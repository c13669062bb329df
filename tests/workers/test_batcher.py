import gevent
import pytest

from stepwell_engine.errors import Unavailable
from stepwell_workers.shared.batcher import Batcher


def submit_all(work, items):
    """What each submitter got, and the groups that were tried."""
    groups = []

    def recorded(group):
        groups.append(list(group))
        return work(group)

    def submit(item):
        try:
            return batcher.submit(item)
        except Exception as error:
            return type(error)

    batcher = Batcher(recorded)
    return [g.get(timeout=30) for g in [gevent.spawn(submit, item) for item in items]], groups


def test_concurrent_items_travel_together_and_each_gets_its_own_result():
    assert submit_all(lambda group: [n * 2 for n in group], [1, 2, 3]) == ([2, 4, 6], [[1, 2, 3]])


def test_one_bad_item_does_not_fail_its_group():
    results, _ = submit_all(lambda group: [6 // n for n in group], [1, 0, 3])
    assert results == [6, ZeroDivisionError, 2]


@pytest.mark.parametrize("count", [1, 3])
def test_an_outage_is_not_tried_again_item_by_item(count):
    def down(group):
        raise Unavailable("down")

    assert submit_all(down, range(count)) == ([Unavailable] * count, [list(range(count))])


def test_items_that_arrive_while_a_lone_one_runs_form_the_next_group():
    groups = []

    def slow(group):
        groups.append(list(group))
        gevent.sleep(0.001)
        return [6 // n for n in group]

    batcher = Batcher(slow)
    assert batcher.submit(1) == 6
    lone, *others = (gevent.spawn(batcher.submit, n) for n in (0, 2, 3))
    assert [one.get(timeout=30) for one in others] == [3, 2]
    assert isinstance(lone.exception, ZeroDivisionError)
    gevent.joinall([gevent.spawn(batcher.submit, n) for n in (1, 6)], timeout=30)
    assert groups == [[1], [0], [2, 3], [1, 6]]
