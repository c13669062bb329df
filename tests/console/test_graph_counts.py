"""The counts of instances on a process's graph, and the graph on a narrow screen."""

import re

from playwright.sync_api import expect

from stepwell_engine.operations.task_counts import count_by_task
from stepwell_engine.pages import PageRequest
from stepwell_engine.principal import Principal
from stepwell_engine.store.reading import InstanceFilter, list_instances
from tests.support.waiting import wait_until

ASK = {"id": "ask", "action": {"type": "external"}}
PANIC = {"panic": {"code": "refused", "message": "it was refused"}}

_INSERT = """
    INSERT INTO stepwell.instances (
        id, root_id, parent_id, root_process, process, version, created_at, updated_at, depth,
        status, task, phase, pool, error_code, abandoned)
    SELECT id, coalesce(parent, id), parent, root_process, %s, %s, clock_timestamp(), now(), 0,
        status, %s, 'ready', 'default', CASE status WHEN 'failed' THEN 'broke' END, %s
    FROM (VALUES (%s, %s::text)) AS given (status, root_process), LATERAL (
        SELECT gen_random_uuid() AS id,
            CASE WHEN root_process IS NOT NULL THEN gen_random_uuid() END AS parent
        FROM generate_series(1, %s)
    ) AS made
"""
_ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relnamespace = 'stepwell'::regnamespace AND relname LIKE 'instances%'
"""


def store(rig, count, status, task="a", *, process="p", version=1, under=None, abandoned=False):
    rig.sql(_INSERT, process, version, task, abandoned, status, under, count)


def test_a_task_counts_what_waits_or_needs_attention_in_that_version_and_scope(rig):
    store(rig, 2, "paused")
    store(rig, 1, "paused", "b", under="outer")
    store(rig, 3, "failed", "b")
    store(rig, 1, "failed", under="outer")
    store(rig, 1, "failed", abandoned=True)
    store(rig, 1, "completed")
    for status in ("paused", "failed"):
        store(rig, 1, status, version=2)
        store(rig, 1, status, process="other")

    def counted(*reach):
        caller = Principal("a", processes=frozenset(reach) or None)
        return count_by_task(rig.engine, "p", 1, caller=caller)

    assert counted() == (({"a": 2, "b": 1}, True), ({"b": 3}, True))
    assert counted("p") == (({"a": 2}, True), ({"b": 3}, True))
    assert counted("outer") == (({"b": 1}, True), ({}, True))


def test_a_count_is_whole_if_either_the_process_or_the_status_is_rare(rig):
    def waiting():
        return count_by_task(rig.engine, "p", 1, most=5).waiting

    store(rig, 3, "paused")
    store(rig, 9, "completed", process="other")
    assert waiting() == ({"a": 3}, True)
    store(rig, 9, "paused", process="other")
    assert waiting() == ({"a": 3}, True)
    store(rig, 3, "completed")
    assert waiting() == ({"a": 2}, False)
    store(rig, 4, "paused", "b")
    assert waiting() == ({"b": 4}, False)


def test_the_list_of_what_waits_is_paged_in_order_and_reads_no_settled_row(rig):
    # The index entries of earlier tests' rows would count as read.
    rig.sql("TRUNCATE stepwell.instances")
    for status in ("paused", "running", "undoing", "paused"):
        store(rig, 2, status)
        store(rig, 1, status, "b")
    store(rig, 3000, "completed")
    rig.sql("ANALYZE stepwell.instances")
    wanted = rig.sql("""
        SELECT id FROM stepwell.instances WHERE task = 'a' AND status <> 'completed'
        ORDER BY created_at DESC, id DESC
    """)
    keep = InstanceFilter(process="p", version=1, task="a", settled=False)
    with rig.engine.database.connection() as connection, connection.transaction():
        (before,) = connection.execute(_ROWS_READ).fetchone()
        first = list_instances(connection, keep, PageRequest(limit=5))
        rest = list_instances(connection, keep, PageRequest(after=first.position.after), ["p"])
        (after,) = connection.execute(_ROWS_READ).fetchone()
        connection.execute("DELETE FROM stepwell.instances")
    assert [(row["id"],) for row in first.rows + rest.rows] == wanted
    assert (first.position.items_after, rest.position.items_before) == (3, 5)
    assert after - before < 200


def test_the_list_of_a_few_roots_does_not_read_through_their_children(rig):
    rig.sql("TRUNCATE stepwell.instances")
    for status in ("completed", "paused", "failed"):
        store(rig, 2, status)
    store(rig, 5000, "completed", process="item", under="p")
    rig.sql("ANALYZE stepwell.instances")
    with rig.engine.database.connection() as connection, connection.transaction():
        for sort, reach in [("created", None), ("updated", None), ("created", ["p"])]:
            (before,) = connection.execute(_ROWS_READ).fetchone()
            keep, paging = InstanceFilter(is_root=True), PageRequest(sort=sort)
            assert len(list_instances(connection, keep, paging, reach).rows) == 6
            (after,) = connection.execute(_ROWS_READ).fetchone()
            assert after - before < 200, (sort, reach)
        connection.execute("DELETE FROM stepwell.instances")


def listed_on(page):
    return set(re.findall(r'href="/console/instances/([0-9a-f-]{36})', page.content()))


def test_each_count_on_the_graph_leads_to_its_instances(client, page):
    name = "a&b #1"
    schema = {"type": "object", "properties": {"bad": {"type": "boolean", "default": False}}}
    check = {"id": "check", "switch": [{"case": "input.bad", **PANIC}, {"goto": "next"}]}
    tasks = [check, ASK | {"switch": "end"}]
    call = {"id": "ask", "action": {"type": "child", "name": name, "input": {}}, "switch": "end"}
    client.apply_definitions(
        [{"name": name, "input_schema": schema, "tasks": tasks}, {"name": "outer", "tasks": [call]}]
    )
    failed = {client.wait(client.start(name, {"bad": True}).id).id for _ in range(2)}
    paused, _ = client.start(name, {}).id, client.start(name, {})
    client.start("outer")
    wait_until(lambda: len(list(client.list_tasks())) == 3)
    waiting = {task.instance_id for task in client.list_tasks()}
    client.pause(paused)

    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{client.url}/console/processes")
        page.get_by_role("link", name=name, exact=True).click()
        for label, ids in [("3 waiting at ask", waiting), ("2 failed at check", failed)]:
            link = page.get_by_role("link", name=label)
            link.click() if width == 390 else link.press("Enter")
            page.wait_for_url("**/console/instances?*")
            assert listed_on(page) >= ids
            expect(page.locator("main tbody tr")).to_have_count(len(ids))
            page.go_back()
        expect(page.locator(".graph-more")).to_be_hidden()

    page.get_by_text("As a list").click()
    client.abandon(failed.pop())
    expect(page.locator(".graph-list").get_by_role("link")).to_have_text(["1 failed", "3 waiting"])


def test_a_graph_that_is_wider_than_a_phone_says_so_and_can_be_fitted(client, open_page):
    arms = [{"case": f"1 == {index}", "goto": f"$way{index}"} for index in range(4)]
    ways = [ASK | {"id": f"way{index}", "switch": "end"} for index in range(4)]
    fork = {"id": "fork", "switch": [*arms, {"goto": "end"}]}
    client.put_definition({"name": "wide", "tasks": [fork, *ways]})

    for scripts in (True, False):
        page = open_page(java_script_enabled=scripts)
        page.goto(f"{client.url}/console/process?name=wide")
        hint, graph = page.get_by_text("Scroll to see all"), page.locator(".graph svg")
        expect(hint).to_be_hidden()
        page.set_viewport_size({"width": 390, "height": 800})
        expect(hint).to_be_visible()
        assert graph.bounding_box()["width"] > 390
        page.get_by_label("Fit to the width").check()
        expect(hint).to_be_hidden()
        assert graph.bounding_box()["width"] < 390
