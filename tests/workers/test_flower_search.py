"""The lazy index finds what Flower's own would."""

import random

from flower.events import EventsState

from stepwell_workers.flower.search import LazyIndex

QUERIES = ("", "kwargs:task=charge", "kwargs:instance=7", "state:SUCCESS", "state:STARTED", "order")


def events(rng):
    """The three events of each of 60 steps, with neighbouring steps interleaved."""
    timed = []
    for n in range(60):
        names = {"instance": str(n % 10), "task": rng.choice(["charge", "ship"])}
        received = {"name": "stepwell.step", "args": "order", "kwargs": repr(names)}
        at = n
        for kind, fields in (("received", received), ("started", {}), ("succeeded", {})):
            at += rng.random() * 4
            timed.append({"type": f"task-{kind}", "uuid": f"step-{n}", "timestamp": at, **fields})
    for clock, event in enumerate(sorted(timed, key=lambda event: event["timestamp"])):
        yield event | {"hostname": "worker", "clock": clock, "local_received": event["timestamp"]}


def test_searches_agree_with_flowers_own_index_while_tasks_change_and_are_evicted():
    rng, found = random.Random(1), set()
    own, lazy = EventsState(max_tasks_in_memory=20), EventsState(max_tasks_in_memory=20)
    lazy.search_engine = LazyIndex()
    for event in events(rng):
        own.event(dict(event))
        lazy.event(dict(event))
        for query in QUERIES if rng.random() < 0.2 else ():
            page = lazy.search_engine.search(lazy.tasks, query)
            assert page == own.search_engine.search(own.tasks, query)
            found |= {query} if page.task_ids else set()
    assert found == set(QUERIES)


def test_an_index_that_nobody_searches_holds_only_the_tasks_that_flower_keeps():
    state = EventsState(max_tasks_in_memory=20)
    state.search_engine = LazyIndex()
    for event in events(random.Random(1)):
        state.event(event)
    assert state.search_engine.documents == {}
    assert set(state.search_engine._changed) == set(state.tasks)
