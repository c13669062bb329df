"""Pages and claims end at a number of bytes, and still meet every item once."""

from functools import partial
from uuid import UUID

import pytest

from stepwell_engine.operations import external, inbox, reading, schedules
from stepwell_engine.pages import PageRequest
from stepwell_engine.store import paging, waits
from stepwell_engine.store.waits import TaskFilter

ASK = """
    input_schema: {type: string}
    tasks: [{id: ask, action: {type: external, input: "$: input"}, switch: end}]
"""
SIZES = [400, 400, 400, 3000, 10, 900, 400]
PAGES = [2, 1, 1, 2, 1]


@pytest.fixture(autouse=True)
def pages_of_1000_bytes(monkeypatch):
    monkeypatch.setattr(paging, "MAX_PAGE_BYTES", 1000)
    monkeypatch.setattr(waits, "MAX_PAGE_BYTES", 1000)


def park(rig):
    rig.define(ASK)
    return [rig.work(*rig.start(input="x" * size)) for size in SIZES]


def walk(read):
    """Return the items of each page, having checked the counts and the way back."""
    pages = [read(PageRequest(limit=100, order="asc"))]
    while after := pages[-1].page.after:
        pages.append(read(PageRequest(limit=100, order="asc", after=after)))
    items = [item for page in pages for item in page.items]
    for page in pages:
        assert page.page.items_before + len(page.items) + page.page.items_after == len(items)
    page, met = pages[-1], pages[-1].items
    while before := page.page.before:
        page = read(PageRequest(limit=100, order="asc", before=before))
        met = page.items + met
    assert met == items
    return [page.items for page in pages]


@pytest.mark.parametrize("read", [external.list_tasks, inbox.list_waiting])
@pytest.mark.parametrize("keep", [TaskFilter(), TaskFilter(process="p", task="ask")])
def test_tasks(rig, read, keep):
    park(rig)
    pages = walk(partial(read, rig.engine, keep))
    assert [len(page) for page in pages] == PAGES
    assert [len(task.input) for page in pages for task in page] == SIZES


def test_instances_with_long_errors(rig):
    park(rig)
    for size, (id,) in zip(
        SIZES, rig.sql("SELECT id FROM stepwell.instances ORDER BY created_at"), strict=True
    ):
        rig.sql("UPDATE stepwell.instances SET error = %s WHERE id = %s", "x" * size, id)
    pages = walk(partial(reading.list_instances, rig.engine, reading.InstanceFilter()))
    assert [len(page) for page in pages] == PAGES


@pytest.mark.parametrize("recursive", [False, True])
def test_logs(rig, recursive):
    rig.define(ASK)
    [message] = rig.start(input="")
    rig.work(message)
    rig.sql("UPDATE stepwell.logs SET data = repeat('x', 600)")
    id, keep = UUID(message.instance_id), reading.LogFilter(recursive=recursive)
    pages = walk(partial(reading.list_log, rig.engine, id, keep))
    assert [[entry.event for entry in page] for page in pages] == [
        [event] for event in rig.events(message)
    ]


def test_schedules(rig):
    rig.define(ASK)
    for name in "abc":
        schedule = schedules.Schedule(name=name, process="p", every="1h", input="x" * 600)
        schedules.put_schedule(rig.engine, schedule)
    pages = walk(partial(schedules.list_schedules, rig.engine))
    assert [[one.name for one in page] for page in pages] == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize("expired", [0, 1])
def test_a_claim_leases_only_the_tasks_that_it_returns(rig, expired):
    park(rig)
    claim = partial(external.claim, rig.engine, TaskFilter(), worker_id="w", lease_ms=60_000)
    if expired:
        assert len(claim(limit=expired)) == expired
        rig.advance_clock(minutes=2)
    sizes = []
    while granted := [len(task.external_input) for task in claim(limit=100)]:
        assert len(granted) == 1 or sum(granted) <= 1000
        sizes += granted
        live = "SELECT count(*) FROM stepwell.waits WHERE claim_expires > stepwell.now()"
        assert rig.sql(live) == [(len(sizes),)]
    assert sorted(sizes) == sorted(SIZES)
