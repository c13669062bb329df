"""Sagas, joins and repairs over real HTTP, and what the API, `why` and the metrics say of them."""

import threading
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

import stepwell
from stepwell_engine.operations import hold
from stepwell_engine.store.audit import stranded_instances
from stepwell_engine.store.database import Database, connect
from stepwell_schema.values import dumps
from tests.support.api import Api
from tests.support.remote import Reply
from tests.support.saga_stack import LOST, OK, REFUSED, Sagas
from tests.support.waiting import wait_until

EXTERNAL = {"type": "external"}
WAIT = {"id": "wait", "action": EXTERNAL}
SECRET = "hunter2-hunter2"
WITH_SECRET = {"required": ["key"], "properties": {"key": {"type": "string", "secret": True}}}


@pytest.fixture
def client(running_stack):
    with stepwell.Client(running_stack.url) as client:
        yield client


@pytest.fixture
def api(running_stack):
    return Api(running_stack)


@pytest.fixture
def sagas(client, remote):
    return Sagas(client, remote)


def gauges(api, process):
    """The process's gauges about undoing and attention that are not zero."""
    families = text_string_to_metric_families(api.send("GET", "/metrics").text)
    return {
        family.name.removeprefix("stepwell_instances_"): sample.value
        for family in families
        for sample in family.samples
        if family.type == "gauge" and family.name.startswith("stepwell_instances_")
        if sample.labels["process"] == process and sample.value
    }


def needing_attention(client, process):
    return [one.id for one in client.list_instances(process=process, needs_attention=True)]


def repairs(client, instance_id):
    found = client.why(instance_id).failure.repairs
    return [(one.command, one.instance, one.task, one.force, one.undo) for one in found]


def spawn(child, over, **keys):
    return {"id": "kids", "action": {"type": "child_list", "name": child, "over": over} | keys}


def test_a_failure_is_undone_newest_first_and_shows_its_progress(sagas, client, api):
    slow = threading.Event()
    tasks = sagas.call("a"), sagas.call("b", undo=[Reply(hold=slow)]), sagas.call("c", REFUSED)
    id = sagas.start(*tasks)
    wait_until(lambda: sagas.calls("unb"))

    busy = client.get_instance(id)
    assert (busy.status, busy.task, busy.undos) == ("undoing", "b.undo", {"pending": 2, "done": 0})
    assert (busy.ending.status, busy.ending.error_code, busy.error) == ("failed", "http.400", None)
    assert [one.id for one in client.list_instances(status="undoing")] == [id]
    assert gauges(api, busy.process) == {"undoing": 1}
    why = client.why(id)
    assert [(undo.task, undo.instance) for undo in why.undos] == [("b.undo", id)]
    assert [(wait.reason, wait.task) for wait in why.waits] == [("in_flight", "b.undo")]
    assert api.get(f"/instances/{id}", wait_ms=1)["status"] == "undoing"
    with closing(Database(api.stack.database_url)) as database:
        repeatable = [group for group, _ in hold.find_repeatable(database).tasks]
    assert [group.task for group in repeatable if group.process == busy.process] == ["b.undo"]

    slow.set()
    ended = sagas.ended(id)
    assert (ended.status, ended.error_code, ended.held) == ("failed", "http.400", False)
    assert (ended.undos, ended.ending) == ({"pending": 0, "done": 2}, None)
    assert sagas.calls("una", "unb", "unc") == ["unb", "una"]
    assert repairs(client, id) == [("abandon", id, None, False, True)]


def test_only_an_instance_that_has_had_undos_of_its_own_shows_them(sagas, client):
    root = sagas.ended(sagas.start(spawn(sagas.define(sagas.call("a")), [1])))
    (child,) = client.list_instances(parent_id=root.id)
    assert child.undos == {"pending": 0, "done": 0}
    assert not {"undos", "held", "apart", "abandoned", "ending"} & root.raw.keys()
    assert client.why(root.id).raw.keys() == {"status", "waits", "unread_signals"}


def test_a_held_charge_goes_on_once_its_outcome_is_supplied(sagas, client, api):
    process = sagas.held_charge()
    held = sagas.ended(client.start(process).id)
    id = held.id
    assert (held.held, held.undos) == (True, {"pending": 1, "done": 0})
    assert 'task "charge"' in held.held_because
    assert needing_attention(client, process) == [id]
    assert gauges(api, process) == {"needing_attention": 1, "held": 1}
    assert held.held_because in client.why(id).failure.detail
    assert repairs(client, id) == [
        ("supply", id, "charge", False, True),
        ("retry", id, None, True, True),
        ("abandon", id, None, False, True),
    ]
    with pytest.raises(stepwell.Conflict, match='is at task "charge", not "reserve"'):
        client.supply(id, "reserve", reason="A slip")

    client.supply(id, "charge", {}, reason="The bank\x00 confirms it")
    assert sagas.ended(id).status == "completed"
    assert sagas.calls("charge", "uncharge", "unreserve") == ["charge"]
    assert (needing_attention(client, process), gauges(api, process)) == ([], {})
    (logged,) = (entry for entry in client.list_logs(id) if entry.event == "outcome_supplied")
    assert logged.meta == {"task": "charge", "reason": "The bank\x00 confirms it"}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"reason": None}, "reason: "),
        ({"reason": " \n"}, "reason: must say why"),
        ({"reason": "x" * 1001}, "at most 1,000 characters"),
        ({"task": ""}, "task: must not be empty"),
        ({"force": "yes"}, "force: must be true or false"),
        ({"result": 1, "error": {"code": "no", "message": "No"}}, "not both"),
        ({"error": {"code": "engine.panic", "message": "No"}}, "Stepwell's own"),
        ({"error": {"code": "a\x00", "message": "No"}}, "error.code: "),
        ({"error": {"code": "no"}}, "error.message: "),
        ({"result": {"key": 1}}, "result validation: "),
    ],
)
def test_a_supply_that_does_not_fit_changes_nothing(sagas, client, api, change, said):
    id = sagas.start({"id": "wait", "action": EXTERNAL | {"result_schema": WITH_SECRET}})
    sagas.offered(id, "wait")
    body = {"task": "wait", "reason": "By phone"} | change
    status, _, error = api.refusal("POST", f"/instances/{id}/supply", body)
    assert (status, said in error) == (400, True), error
    assert client.get_instance(id).wait_state == "external"


@pytest.mark.parametrize("undo", [True, False])
def test_an_abandoned_instance_needs_no_attention(sagas, client, api, undo):
    process = sagas.held_charge()
    id = sagas.ended(client.start(process).id).id
    assert client.abandon(id, undo=undo).status == ("undoing" if undo else "failed")
    ended = sagas.ended(id)
    assert (ended.status, ended.abandoned, ended.held) == ("failed", True, False)
    assert sagas.calls("unreserve") == ["unreserve"] * undo
    assert (needing_attention(client, process), gauges(api, process)) == ([], {})
    assert [one.id for one in client.list_instances(process=process, needs_attention=False)] == [id]
    assert repairs(client, id) == []


def test_an_undo_that_fails_needs_attention_even_after_an_abandon(sagas, client, api, remote):
    process = sagas.held_charge()
    remote.script("/unreserve", REFUSED, OK)
    id = sagas.ended(client.start(process).id).id
    client.abandon(id)
    stuck = sagas.ended(id)
    assert (stuck.error_code, stuck.held, stuck.task) == ("undo.failed", True, "reserve.undo")
    assert gauges(api, process) == {"needing_attention": 1, "undo_failed": 1}
    assert repairs(client, id)[:2] == [
        ("supply", id, "reserve.undo", False, True),
        ("retry", id, None, False, True),
    ]
    client.retry(id)
    assert sagas.ended(id).undos == {"pending": 0, "done": 1}
    assert gauges(api, process) == {}


@pytest.mark.parametrize(("query", "status", "undone"), [("", 202, 1), ("?undo=false", 200, 0)])
def test_a_cancel_undoes_unless_it_is_told_not_to(sagas, api, query, status, undone):
    id = sagas.start(sagas.call("a"), WAIT)
    sagas.offered(id, "wait")
    assert api.send("POST", f"/instances/{id}/cancel{query}").status_code == status
    assert (sagas.ended(id).status, len(sagas.calls("una"))) == ("cancelled", undone)


def test_a_child_that_is_set_apart_is_repaired_by_its_own_id(sagas, client, api):
    child = sagas.define(sagas.call("a"), sagas.call("pay", OK, LOST, only_once=True))
    root = sagas.ended(sagas.start(spawn(child, [1, 2], join="settled", concurrency=1)))
    assert root.status == "completed"
    (id,) = needing_attention(client, child)
    apart = client.get_instance(id)
    assert (apart.apart, apart.held, apart.parent_id) == (True, True, root.id)
    assert gauges(api, child) == {"needing_attention": 1, "held": 1}
    assert {instance for _, instance, *_ in repairs(client, id)} == {id}

    client.supply(id, "pay", error=stepwell.TaskError("declined", "No funds"), reason="It says so")
    assert (sagas.ended(id).error_code, sagas.calls("una")) == ("declined", ["una"])
    assert client.get_instance(root.id).updated_at == root.updated_at


def test_the_audit_does_not_count_a_repaired_child_that_is_apart(sagas, client, running_stack):
    child = sagas.define(sagas.call("pay", LOST, only_once=True), WAIT)
    later = spawn(sagas.define(WAIT), [1, 2], concurrency=1) | {"id": "later"}
    root = sagas.start(spawn(child, [1], join="settled"), later)
    wait_until(lambda: client.get_instance(root).task == "later")
    (id,) = needing_attention(client, child)
    client.supply(id, "pay", reason="It says so")
    sagas.offered(id, "wait")
    with connect(running_stack.database_url) as connection:
        assert stranded_instances(connection) == []


def test_a_failing_root_is_retried_while_a_sibling_waits(sagas, client):
    children = {
        "flaky": {"name": sagas.define(sagas.call("a", REFUSED, OK, undo=None))},
        "slow": {"name": sagas.define(WAIT)},
    }
    id = sagas.start({"id": "kids", "action": {"type": "child_map", "children": children}})
    wait_until(lambda: client.get_instance(id).status == "failing")
    flaky, slow = (next(client.list_instances(process=one["name"])).id for one in children.values())
    assert repairs(client, flaky) == repairs(client, id)
    assert [repair[:2] for repair in repairs(client, id)] == [("supply", flaky), ("retry", id)]
    client.retry(id)
    client.signal(slow, "wait")
    assert sagas.ended(id).status == "completed"


def test_why_names_an_undo_that_runs_a_child(sagas, client):
    undo = {"action": {"type": "child", "name": sagas.define(WAIT)}}
    id = sagas.start({"id": "a", "undo": undo}, sagas.call("b", REFUSED))
    wait_until(lambda: [one.task for one in client.why(id).waits] == ["wait"])
    assert [(one.task, one.instance) for one in client.why(id).undos] == [("a.undo", id)]


def test_a_stop_waits_for_a_claim_and_says_so(sagas, client):
    id = sagas.start(sagas.call("book", action=EXTERNAL), WAIT)
    claimed = client.claim("desk", process=sagas.offered(id, "book").process)[0]
    assert client.cancel(id).status == "cancelling"
    assert client.get_instance(id).ending.status == "cancelled"
    (wait,) = client.why(id).waits
    assert (wait.reason, "The stop waits" in wait.detail) == ("external_claimed", True)
    client.release(claimed.token)
    assert (sagas.ended(id).status, sagas.calls("unbook")) == ("cancelled", [])


@pytest.mark.parametrize(("booked", "undone"), [({"seat": 7}, [7]), (None, [])])
def test_a_worker_answers_or_releases_a_cancelled_claim_and_serves_the_undo(
    sagas, client, booked, undone
):
    seat = {"required": ["seat"], "properties": {"seat": {"type": "integer"}}}
    undo = {"action": EXTERNAL | {"input": "$: self.result.seat"}}
    process = sagas.define(
        {"id": "book", "action": EXTERNAL | {"result_schema": seat}, "undo": undo}
    )
    worker, freed = stepwell.Worker(client.url, concurrency=2, lease_ms=4000), []

    @worker.task(process, "book")
    def book(task):
        client.cancel(task.instance_id)
        assert task.wait(60)
        return booked

    worker.task(process, "book.undo")(lambda task: freed.append(task.input))
    thread = threading.Thread(target=worker.run)
    thread.start()
    try:
        assert (sagas.ended(client.start(process).id).status, freed) == ("cancelled", undone)
    finally:
        worker.stop()
        thread.join()


# Secrets


def everything_about(client, id):
    instances = [client.get_instance(id), *client.list_instances(parent_id=id)]
    ids = [one.id for one in instances]
    records = [
        *instances,
        *map(client.get_instance, ids),
        *map(client.why, ids),
        *client.list_instances(process=instances[0].process),
        *client.list_logs(id, recursive=True),
        *client.list_tasks(masked=True),
    ]
    return dumps([one.raw for one in records])


def test_an_undo_keeps_the_secrets_of_its_saved_values_and_of_the_ending(sagas, client, remote):
    echo = Reply(status=400, echo=True)
    send = {"method": "POST", "body": {"key": "$: self.result.key"}}
    issue = sagas.fetch("issue", Reply(json={"key": SECRET}), result_schema=WITH_SECRET)
    id = sagas.start(
        {"id": "note", "undo": {"action": EXTERNAL | {"input": "$: input.key"}}},
        {"id": "issue", "action": issue, "undo": {"action": sagas.fetch("revoke", echo, **send)}},
        {"id": "use", "action": sagas.fetch("use", echo, method="POST", body="$: input")},
        input={"key": SECRET[::-1]},
        input_schema=WITH_SECRET,
    )
    stuck = sagas.ended(id)
    assert remote.calls("/revoke")[0].json == {"key": SECRET}
    assert all("***" in text for text in (stuck.error, stuck.held_because, stuck.ending.error))
    seen = everything_about(client, id)

    client.supply(id, "issue.undo", {"key": SECRET}, reason="Revoked by hand")
    assert sagas.offered(id, "note.undo").input == SECRET[::-1]
    seen += everything_about(client, id)
    assert (SECRET in seen, SECRET[::-1] in seen) == (False, False)


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_supplied_result_keeps_its_secrets(sagas, client, remote, is_declared):
    """One is secret by the result's schema, and the other because the task had sent it."""
    schema = WITH_SECRET if is_declared else {"properties": {"key": {"type": "string"}}}
    action = sagas.fetch("pay", LOST, method="POST", body="$: input", result_schema=schema)
    id = sagas.start(
        {"id": "pay", "action": action, "only_once": True, "output": "$: self.result"},
        {"id": "use", "action": sagas.fetch("use", method="POST", body="$: outputs.pay")},
        input={"key": "another secret" if is_declared else SECRET},
        input_schema=WITH_SECRET,
    )
    sagas.ended(id)
    client.supply(id, "pay", {"key": SECRET}, reason="From the statement")
    assert sagas.ended(id).outputs["pay"] == {"key": "***"}
    assert remote.calls("/use")[0].json == {"key": SECRET}
    assert SECRET not in everything_about(client, id)


def test_a_supplied_error_and_its_reason_keep_the_instances_secrets(sagas, client):
    id = sagas.start(WAIT, input={"key": SECRET}, input_schema=WITH_SECRET)
    sagas.offered(id, "wait")
    said = f"The key {SECRET} was refused"
    client.supply(id, "wait", error=stepwell.TaskError("refused", said), reason=said)
    assert sagas.ended(id).error.endswith("The key *** was refused")
    assert SECRET not in everything_about(client, id)


def test_the_report_of_a_settled_join_keeps_its_childrens_secrets(sagas, client):
    issue = sagas.fetch("issue", Reply(json={"key": SECRET}), result_schema=WITH_SECRET)
    use = sagas.fetch("use", OK, Reply(status=400, echo=True), method="POST", body="$: outputs.a")
    child = sagas.define(
        {"id": "a", "action": issue, "output": "$: self.result"},
        {"id": "use", "action": use},
        output="$: outputs.a",
    )
    kids = spawn(child, [1, 2], join="settled", concurrency=1, result_schema={"type": "object"})
    root = sagas.ended(sagas.start(kids | {"output": "$: self.result"}, output="$: outputs.kids"))
    completed, failed = root.output
    assert (completed["output"], failed["error_code"]) == ({"key": "***"}, "http.400")
    assert SECRET not in everything_about(client, root.id)
