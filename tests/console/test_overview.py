"""The first page, and the counting behind it."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest

from stepwell import Client
from stepwell.documents.yaml_text import parse_yaml
from stepwell_engine.machine.state import STATUSES
from stepwell_engine.operations.overview import read_overview
from stepwell_engine.store import overview
from tests.support.console import NASTY, Visit
from tests.support.waiting import wait_until

END = {"id": "only", "switch": "end"}
PANIC = {"id": "only", "switch": [{"panic": {"code": "out_of_tea", "message": "none left"}}]}

_INSERT = """
    INSERT INTO stepwell.instances (
        id, root_id, process, version, created_at, updated_at, depth, status, task, phase, pool,
        error_code)
    SELECT id, id, 'p', 1, now() - %s - n * interval '1 ms', now() - %s, 0, %s, 'only', 'ready',
        'default', %s
    FROM (SELECT gen_random_uuid() AS id, n FROM generate_series(1, %s) AS n) AS made
"""


def store(rig, count, status, *, started_h=0, ended_h=0, code=None):
    rig.sql(_INSERT, timedelta(hours=started_h), timedelta(hours=ended_h), status, code, count)


def part(page, id):
    """The markup of the element with that id."""
    return re.search(rf'<(\w+) id="{id}".*?</\1>', page, re.S)[0]


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def in_words(time):
    return f"{datetime.fromisoformat(time):%-d %b %Y, %H:%M:%S} UTC"


def links(markup):
    found = re.findall(r'href="([^"]*)"[^>]*>(.*?)</a>', markup, re.S)
    return {words(text): html.unescape(href) for href, text in found}


def listed(visit, link):
    """How many instances the list behind a link shows."""
    return visit.page(link).count('<tr id="instance-')


def test_a_new_server_offers_a_first_step_and_then_shows_a_pool_that_lacks_a_worker(stack):
    stack.start_api()
    with Visit(stack.url) as visit, Client(stack.url, token="") as client:
        welcome = html.unescape(part(visit.page("/"), "welcome"))
        assert f"export STEPWELL_URL={stack.url}\n" in welcome
        (offered,) = parse_yaml(welcome.split("END")[1].partition("\n")[2], "welcome")
        client.apply_definitions([offered.value])

        client.put_definition({"name": "pay", "pool": "bank", "tasks": [END]})
        page = visit.page("/")
        assert 'id="welcome"' not in page
        assert "Nothing has run lately" in page
        assert "has work and no worker" not in page

        started = [client.start("pay").id for _ in range(3)]
        page = visit.page("/")
        assert "stepwell worker --pool bank" in part(page, "stuck-bank")
        assert re.fullmatch(r"bank No worker .+ UTC 3", words(part(page, "pool-bank")))

        stack.start_worker(args=["--pool=bank"])
        for instance_id in started:
            client.wait(instance_id, timeout_s=60)
        wait_until(lambda: words(part(visit.page("/"), "pool-bank")) == "bank 1 live – 0")
        assert "has work and no worker" not in visit.page("/")


def test_each_count_links_to_the_instances_that_it_counts(client, visit):
    client.put_definition({"name": "fine", "tasks": [END]})
    client.put_definition({"name": NASTY, "tasks": [PANIC]})
    client.put_definition({"name": "asks", "tasks": [END | {"action": {"type": "external"}}]})
    for process in ["fine"] * 3 + [NASTY] * 2:
        client.wait(client.start(process).id, timeout_s=60)
    client.start("asks")
    wait_until(lambda: list(client.list_tasks()))

    page = visit.page("/")
    assert NASTY not in page
    assert words(part(page, "count-inbox")) == "1 In the inbox"
    for status, count in {"completed": 3, "failed": 2, "running": 1, "paused": 0}.items():
        ((text, link),) = links(part(page, f"count-{status}")).items()
        name = "Need attention" if status == "failed" else status.capitalize()
        assert (text, listed(visit, link)) == (f"{count} {name}", count)
    rows = {text: listed(visit, link) for text, link in links(part(page, "by-process")).items()}
    del rows["All processes"]
    assert rows == {
        "fine": 3,
        "3 completed": 3,
        NASTY: 2,
        "2 needing attention": 2,
        "asks": 1,
        "1 running": 1,
    }
    failures = part(page, "failures")
    assert f"out_of_tea {NASTY}" in words(failures)
    assert listed(visit, links(failures)["out_of_tea"]) == 2


def test_schedules_show_their_next_time_and_never_their_input(client, visit):
    schema = {"type": "object", "properties": {"key": {"type": "string", "secret": True}}}
    process = f"{NASTY} yearly"
    client.put_definition({"name": process, "input_schema": schema, "tasks": [END]})
    due = client.put_schedule("leap", process, {"key": "s3cret"}, cron="0 0 29 2 *", tz="UTC")
    client.put_schedule("resting", process, {}, every="1h", paused=True)

    page = visit.page("/")
    assert (
        words(part(page, "schedule-leap"))
        == f"leap {process} 0 0 29 2 * UTC {in_words(due.raw['next_at'])}"
    )
    assert words(part(page, "schedule-resting")) == f"resting {process} Every 1h paused"
    assert "s3cret" not in page


def test_a_schedule_that_has_skipped_says_so(client, visit):
    waits = {"id": "t", "action": {"type": "external"}, "switch": "end"}
    client.put_definition({"name": "overlapping", "tasks": [waits]})
    client.put_schedule("eager", "overlapping", every="1s")
    wait_until(lambda: client.get_schedule("eager").skipped)
    paused = client.put_schedule("eager", "overlapping", every="1s", paused=True)

    shown = words(part(visit.page("/"), "schedule-eager"))
    assert f"Skipped {paused.skipped}, last {in_words(paused.raw['last_skipped_at'])}" in shown
    client.cancel(paused.last_instance)


def test_old_instances_count_only_if_they_may_need_someone(rig):
    store(rig, 1, "completed", started_h=23)
    store(rig, 2, "completed", started_h=25)
    store(rig, 3, "paused", started_h=900, ended_h=900)
    store(rig, 4, "failed", started_h=900, ended_h=1, code="lately")
    store(rig, 5, "failed", started_h=900, ended_h=25, code="long_ago")

    seen = read_overview(rig.engine)
    assert seen.by_status == seen.by_process["p"] == {"completed": 1, "paused": 3, "failed": 9}
    assert [(it.error_code, it.updated_lately) for it in seen.failures] == [("lately", 4)]
    assert read_overview(rig.engine, most=2).by_status == {"completed": 1, "paused": 2, "failed": 2}


def test_a_backlog_has_the_due_steps_that_nobody_holds_and_timers_that_nobody_sent(rig):
    rig.define("{name: p, tasks: [{id: nap, action: {type: delay, for: 1h}, switch: end}]}")

    def backlog(**options):
        return {pool.name: pool.backlog for pool in read_overview(rig.engine, **options).pools}

    first, second, *rest = rig.start(count=5)
    assert (backlog(), backlog(most=3)) == ({"default": 5}, {"default": 3})
    claims = rig.claim(first, second)
    assert backlog() == {"default": 3}
    rig.commit(*map(rig.decide, claims))
    rig.work(*rest)
    assert backlog() == {"default": 0}
    rig.advance_clock(hours=2)
    assert backlog() == {"default": 5}


@pytest.mark.parametrize("plans", ["force_custom_plan", "force_generic_plan"])
@pytest.mark.parametrize("is_analyzed", [True, False])
def test_counting_reads_no_more_rows_than_it_counts(rig, plans, is_analyzed):
    store(rig, 5000, "completed")
    if is_analyzed:
        rig.sql("ANALYZE stepwell.instances")
    rows_read = """
        SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
        WHERE relnamespace = 'stepwell'::regnamespace AND relname LIKE 'instances%'
    """

    with rig.engine.database.connection() as connection, connection.transaction():
        connection.execute(f"SET LOCAL plan_cache_mode = {plans}")
        (before,) = connection.execute(rows_read).fetchone()
        (counted,) = overview.tally(
            connection, dict.fromkeys(STATUSES), updated_since=datetime.now(UTC), most=1000
        )
        (after,) = connection.execute(rows_read).fetchone()
    assert counted.instances == 1000
    assert 1000 <= after - before < 1100
