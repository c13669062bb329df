"""Side runs in the store: hidden from readers, kept by retention, and safe with secrets."""

import json
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine.events import Fault, Woken
from stepwell_engine.operations import (
    external,
    inbox,
    lifecycle,
    progress,
    reading,
    repairs,
    retention,
    steps,
    upgrade,
    why,
)
from stepwell_engine.operations.reading import InstanceFilter, LogFilter
from stepwell_engine.pages import PageRequest
from stepwell_engine.store import overview, side_runs, upgrades
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.time import Duration
from tests.support.engine import as_json
from tests.support.machine import response

ASK = {"id": "ask", "action": {"type": "external"}, "switch": "end"}
BREAK = {"id": "t", "switch": [{"panic": {"code": "broke", "message": "m"}}]}
PUBLIC_URL = {"STEPWELL_PUBLIC_URL": "https://Flows.example/"}


def send(body=None, **keys):
    return {"action": {"type": "fetch", "url": "http://mail.invalid", "body": body}} | keys


def define(rig, *tasks, **keys):
    rig.define(json.dumps({"name": "p", "tasks": tasks} | keys))


def start(rig, *tasks, input=None, **keys):
    define(rig, *tasks, **keys)
    [message] = rig.start(input=input)
    rig.settle()
    return UUID(message.instance_id)


def log(rig, id):
    page = reading.list_log(rig.engine, id, LogFilter(), PageRequest(limit=100, order="asc"))
    return as_json(page.items)


def events(rig, id, prefix):
    return [entry["event"] for entry in log(rig, id) if entry["event"].startswith(prefix)]


def about_to_send(rig, *tasks, input=None, **keys):
    """Start an instance, and take its side run as far as the claim on its fetch."""
    define(rig, *tasks, **keys)
    [message] = rig.start(input=input)
    [claim] = rig.claim(*rig.work(*rig.work(message)))
    return UUID(message.instance_id), claim


def test_a_side_run_is_never_listed_or_counted(rig):
    id = start(rig, ASK | {"notify": send(every="1h")})
    engine, page = rig.engine, PageRequest()
    for keep in (InstanceFilter(), InstanceFilter(status="running"), InstanceFilter(process="p")):
        assert [one.id for one in reading.list_instances(engine, keep, page).items] == [str(id)]
    assert reading.list_instances(engine, InstanceFilter(parent_id=id), page).items == []
    assert progress.count_children(engine, id) == {}
    assert progress.list_children(engine, id, (), page).items == []
    with engine.database.connection() as connection:
        [(now,)] = rig.sql("SELECT now()")
        [tally] = overview.tally(connection, {"running": None}, updated_since=now, most=9)
        assert (tally.instances, len(upgrades.read_live(connection, "p", most=9)[0])) == (1, 1)

    engine.counts.take()
    lifecycle.pause(engine, id)
    lifecycle.resume(engine, id)
    assert lifecycle.cancel(engine, id).instances == 1
    assert sum(engine.counts.take().values()) == 1
    assert {entry["event"] for entry in log(rig, id) if entry.get("task") == "ask.notify"} == {
        "action_succeeded",
        "notify_completed",
    }


def test_a_definition_without_them_asks_nothing_about_side_runs(rig, monkeypatch):
    monkeypatch.setattr("stepwell_engine.machine.following.to_read", None)
    monkeypatch.setattr(side_runs, "insert", None)
    id = start(rig, {"id": "a", "undo": send(), "switch": "next"}, ASK)
    lifecycle.cancel(rig.engine, id)
    rig.settle()
    assert events(rig, id, "undo") == ["undo_completed"]


def test_why_and_the_path_tell_of_reminders_apart_from_the_wait(rig):
    id = start(rig, {"id": "a", "switch": "next"}, ASK | {"notify": send(every="1h")})
    found = why.explain(rig.engine, id)
    [wait], [reminder] = found.waits, found.side_tasks
    assert wait.reason == "external_unclaimed"
    assert (reminder.task, reminder.reason, reminder.instance) == ("ask.notify", "delay", str(id))
    path = progress.get_path(rig.engine, id)
    assert (path.visited, path.moves) == ({"a", "ask.notify"}, {("a", "ask")})


def test_an_outage_is_followed_by_one_reminder(rig):
    id = start(rig, ASK | {"notify": send(every="1h")})
    rig.advance_clock(hours=30, minutes=30)
    rig.settle()
    assert events(rig, id, "notify") == ["notify_completed"] * 2


def test_no_reminder_begins_past_the_deadline_even_before_the_timeout_is_taken(rig):
    id = start(rig, ASK | {"timeout": "90m", "notify": send(every="1h")})
    rig.advance_clock(hours=2)
    [row] = rig.sql("SELECT id::text, step FROM stepwell.instances WHERE side IS NOT NULL")
    rig.drain(WakeUp(*row, "default", None, None))
    rig.settle()
    assert events(rig, id, ("notify", "extern_timeout")) == ["notify_completed", "extern_timeout"]


def test_a_reminder_in_flight_is_logged_and_not_repeated_once_the_wait_has_ended(rig):
    id, claim = about_to_send(rig, ASK | {"notify": send(every="1h")})
    external.resolve(rig.engine, f"{id}.1")
    for seen, is_saved in ((claim, False), (steps.reread(rig.engine, claim), True)):
        assert rig.commit(steps.decide(rig.engine, seen, response(503))) == [is_saved]
    rig.settle()
    assert events(rig, id, "notify") == ["notify_failed"]
    assert why.explain(rig.engine, id).side_tasks is None


def test_an_interrupted_only_once_on_end_is_not_sent_again(rig):
    id, _ = about_to_send(rig, BREAK, on_end=send(only_once=True))
    rig.advance_clock(minutes=2)
    rig.settle()
    assert (log(rig, id)[-1]["event"], log(rig, id)[-1]["code"]) == (
        "on_end_failed",
        "only_once.interrupted",
    )
    assert reading.get_instance(rig.engine, id).error_code == "broke"
    attention = InstanceFilter(needs_attention=True)
    assert len(reading.list_instances(rig.engine, attention, PageRequest()).items) == 1


def test_a_fault_in_a_side_run_is_logged_and_fails_nothing(rig):
    id, claim = about_to_send(rig, ASK | {"notify": send()})
    assert rig.commit(steps.decide(rig.engine, claim, Fault("a bug"))) == [True]
    assert (log(rig, id)[-1]["event"], log(rig, id)[-1]["code"]) == (
        "notify_failed",
        "engine.panic",
    )
    assert reading.get_instance(rig.engine, id).status == "running"


def test_retention_waits_for_on_end_which_a_supply_can_end(rig):
    id = start(rig, ASK, on_end={"action": {"type": "external"}})
    lifecycle.cancel(rig.engine, id)
    rig.settle()
    rig.advance_clock(days=2)
    assert not retention.prune(rig.engine, Duration(days=1))
    assert [one.task for one in why.explain(rig.engine, id).side_tasks] == ["on_end"]
    [task] = inbox.list_waiting(rig.engine, external.TaskFilter(), PageRequest()).items
    with pytest.raises(Invalid, match=f"the on_end of instance {id}"):
        lifecycle.cancel(rig.engine, UUID(task.instance_id))

    repairs.supply(rig.engine, id, "on_end", reason="told by phone")
    rig.settle()
    with pytest.raises(Conflict, match="not under way"):
        external.signal(rig.engine, str(id), "on_end")
    assert events(rig, id, "on_end") == ["on_end_completed"]
    assert retention.prune(rig.engine, Duration(days=1))
    assert (
        rig.sql("SELECT id FROM stepwell.instances UNION SELECT instance_id FROM stepwell.payloads")
        == []
    )


def test_secrets_stay_masked_in_on_end(rig):
    schema = {"properties": {"pin": {"type": "string", "secret": True}}, "required": ["pin"]}
    keys = {"input_schema": schema, "output": "$: input", "input": {"pin": "pin-739142"}}
    on_end = send(["$: ending.output", "$: input.pin"])
    _, claim = about_to_send(rig, {"id": "t", "switch": "end"}, on_end=on_end, **keys)
    call = steps.decide(rig.engine, claim, Woken())
    assert json.loads(call.request.body) == [{"pin": "pin-739142"}, "pin-739142"]
    assert "739142" not in call.entry.data


@pytest.mark.parametrize(("before", "after", "runs"), [(0, 1, 1), (1, 0, 0), (1, 1, 1)])
def test_an_upgrade_owes_the_on_end_of_the_new_version(rig, before, after, runs):
    id = start(rig, ASK | {"notify": send(every="1h")}, on_end=send() if before else None)
    define(rig, ASK, on_end=send() if after else None)
    upgrade.upgrade(rig.engine, id, version=2)
    lifecycle.cancel(rig.engine, id)
    rig.settle()
    assert events(rig, id, "on_end") == ["on_end_completed"] * runs
    assert why.explain(rig.engine, id).side_tasks is None


def test_an_ending_from_before_an_upgrade_is_not_told_but_the_next_is(rig):
    id = start(rig, BREAK)
    define(rig, BREAK, on_end=send())
    upgrade.upgrade(rig.engine, id, version=2)
    rig.settle()
    assert events(rig, id, "on_end") == []
    repairs.retry(rig.engine, id)
    rig.settle()
    assert events(rig, id, "on_end") == ["on_end_completed"]


# The link

LINKED = ASK | {"notify": send("Open ${ wait.url } now", every="1h")}


def test_a_link_needs_the_public_url_at_registration_and_on_the_worker(rig):
    with pytest.raises(Invalid, match="STEPWELL_PUBLIC_URL is not set"):
        define(rig, LINKED)
    rig.engine.environ.update(PUBLIC_URL)
    define(rig, LINKED)
    rig.engine.environ.clear()
    [message] = rig.start()
    rig.work(*rig.work(message))
    [reminder] = why.explain(rig.engine, UUID(message.instance_id)).side_tasks
    assert (reminder.reason, "STEPWELL_PUBLIC_URL" in reminder.detail) == ("config", True)


def test_a_links_key_is_in_no_log_and_dies_with_a_cancel_even_under_a_claim(rig):
    rig.engine.environ.update(PUBLIC_URL)
    id, claim = about_to_send(rig, LINKED)
    call = steps.decide(rig.engine, claim, Woken())
    url = call.request.body.decode().split()[1]
    assert url.startswith("https://flows.example/console/answer/")
    key = url.rpartition("/")[2]
    rig.commit(rig.decide(claim, response(400, f"no such code: {key}")))
    assert events(rig, id, "notify") == ["notify_failed"]
    side_run = reading.get_instance(rig.engine, UUID(claim.snapshot.instance.id))
    shown = [call.entry, log(rig, id), side_run, rig.sql("SELECT w::text FROM stepwell.waits w")]
    assert key[-20:] not in str(shown)

    assert inbox.get_linked(rig.engine, key).task == "ask"
    assert inbox.get_linked(rig.engine, key[:-1]) is None
    external.claim(rig.engine, external.TaskFilter(), worker_id="w", limit=1, lease_ms=60_000)
    lifecycle.cancel(rig.engine, id)
    assert inbox.get_linked(rig.engine, key) is None
