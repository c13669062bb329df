"""What a caller with `processes` finds in lists, counts and claims, and what finding it costs."""

import pytest

from stepwell_engine.operations import external, overview, reading, upgrade_preview
from stepwell_engine.operations.external import TaskFilter
from stepwell_engine.operations.reading import InstanceFilter
from stepwell_engine.pages import PageRequest
from stepwell_engine.principal import Principal
from stepwell_engine.store import reading as store
from stepwell_engine.store import waits

ASKS = "tasks: [{id: ask, action: {type: external}, switch: end}]"
SHOP = Principal("shop", processes=frozenset(["order", "pack"]))


def calls(name, child):
    action = f"{{type: child, name: {child}}}"
    return f"{{name: {name}, tasks: [{{id: call, action: {action}, switch: end}}]}}"


@pytest.fixture
def trees(rig):
    """Start three rounds of trees, and return the ids in those of `SHOP`, oldest first.

    `pack` is the shop's, but not below `payroll`. `ship` and `label` are not, except below `order`.
    """
    for name in ("pack", "label"):
        rig.define(f"{{name: {name}, {ASKS}}}")
    for name, child in [("ship", "label"), ("order", "ship"), ("payroll", "pack")]:
        rig.define(calls(name, child))
    for process in ("order", "payroll", "pack", "ship") * 3:
        rig.start(process)
        rig.settle()
    found = rig.sql("""
        SELECT i.id::text
        FROM stepwell.instances i JOIN stepwell.instances root ON root.id = i.root_id
        WHERE root.process IN ('order', 'pack') ORDER BY i.created_at, i.id
    """)
    assert len(found) == 12
    return [id for (id,) in found]


def listed(rig, paging=None, caller=SHOP, **filters):
    paging = paging or PageRequest(limit=100, order="asc")
    return reading.list_instances(rig.engine, InstanceFilter(**filters), paging, caller=caller)


def test_every_filter_keeps_to_the_trees_of_the_callers_roots(rig, trees):
    rig.sql("INSERT INTO stepwell.labels SELECT id, 'a:b', created_at FROM stepwell.instances")
    parents = rig.sql("SELECT id FROM stepwell.instances WHERE children > 0")
    for filters in [
        {},
        {"status": "running"},
        {"needs_attention": False},
        {"labels": ["a:b"]},
        {"labels": ["a:b"], "process": "pack"},
        *({"process": name} for name in ("pack", "ship", "label", "payroll")),
        *({"parent_id": id} for (id,) in parents),
    ]:
        for sort in ("created", "updated"):
            paging = PageRequest(limit=100, sort=sort)
            everything = listed(rig, paging, Principal(None), **filters).items
            assert everything, filters
            expected = [one.id for one in everything if one.id in trees]
            assert [one.id for one in listed(rig, paging, **filters).items] == expected, filters


def test_pages_and_their_counts_pass_over_other_trees(rig, trees):
    first = listed(rig, PageRequest(limit=5, order="asc"))
    second = listed(rig, PageRequest(limit=5, order="asc", after=first.page.after))
    assert [one.id for one in first.items + second.items] == trees[:10]
    assert (second.page.items_before, second.page.items_after) == (5, 2)
    assert listed(rig, PageRequest(limit=5, order="asc", before=second.page.before)) == first


def test_counts_leave_out_other_trees(rig, trees):
    seen = overview.read_overview(rig.engine, caller=SHOP)
    counts = {process: by_status.total() for process, by_status in seen.by_process.items()}
    assert (counts, seen.pools) == ({"label": 3, "order": 3, "pack": 3, "ship": 3}, [])
    (live,) = upgrade_preview.live_versions(rig.engine, "pack", caller=SHOP).versions
    assert (live.instances, live.roots) == (3, 3)


def ids_of(tasks):
    return [task.token.partition(".")[0] for task in tasks]


@pytest.mark.parametrize(
    ("filters", "processes"),
    [
        ({}, {"label", "pack"}),
        ({"task": "ask"}, {"label", "pack"}),
        ({"process": "label"}, {"label"}),
        ({"process": "pack", "version": 1}, {"pack"}),
    ],
)
def test_tasks_are_listed_and_claimed_oldest_first_within_reach(rig, trees, filters, processes):
    expected = [one.id for one in listed(rig).items if one.process in processes]
    keep = TaskFilter(caller=SHOP, **filters)
    assert ids_of(external.list_tasks(rig.engine, keep, PageRequest(order="asc")).items) == expected
    claimed = [
        external.claim(rig.engine, keep, worker_id="w", limit=limit, lease_ms=60_000)
        for limit in (2, 100)
    ]
    assert [ids_of(tasks) for tasks in claimed] == [expected[:2], expected[2:]]


@pytest.mark.parametrize("is_analyzed", [True, False])
def test_lists_and_claims_do_not_walk_past_the_work_of_others(rig, is_analyzed):
    rig.define(f"{{name: pack, {ASKS}}}")
    rig.define(f"{{name: payroll, {ASKS}}}")
    for process, count in [("payroll", 400), ("pack", 3), ("payroll", 400)]:
        rig.start(process, count=count)
        rig.settle()
    if is_analyzed:
        rig.sql("ANALYZE stepwell.instances, stepwell.waits")
    rows_read = """
        SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
        WHERE relnamespace = 'stepwell'::regnamespace AND relname ~ '^(instances|waits)'
    """
    keep, paging = TaskFilter(caller=SHOP), PageRequest()
    with rig.engine.database.connection() as connection:
        for read in [
            lambda: store.list_instances(connection, InstanceFilter(), paging, SHOP.processes),
            lambda: waits.list_offered(connection, keep, paging),
            lambda: waits.grant_oldest(connection, keep, worker="w", limit=5, lease_ms=60_000),
        ]:
            with connection.transaction():
                (before,) = connection.execute(rows_read).fetchone()
                assert len(read().rows) == 3
                (after,) = connection.execute(rows_read).fetchone()
            assert after - before < 100
