"""The client against the real API and a worker."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

import stepwell
from tests.support.remote import Reply


@pytest.fixture(scope="module")
def client(running_stack):
    with stepwell.Client(running_stack.url) as client:
        yield client


def echo(name, **task):
    tasks = [{"id": "only", "switch": "end", **task}]
    return {"name": name, "input_schema": {}, "tasks": tasks, "output": "$: input"}


def test_health(client):
    assert client.health()["status"] == "ok"


def test_apply_reuses_a_version_and_put_does_not(client):
    definition = echo("versions")
    applied = [*client.apply_definitions([definition]), *client.apply_definitions([definition])]
    applied.append(client.put_definition(definition))
    assert [(it.version, it.saved) for it in applied] == [(1, True), (1, False), (2, True)]
    assert [it.version for it in client.list_definitions(name="versions")] == [2, 1]
    assert client.get_definition("versions", version=1).definition == definition


def test_a_channel_chooses_the_version(client):
    client.apply_definitions([echo("staged")])
    client.apply_definitions([echo("staged", output=1)], channel="next")
    assert client.get_definition("staged", channel="next").version == 2
    assert client.start("staged", channel="next").version == 2
    assert client.start("staged").version == 1


@pytest.mark.parametrize("name", ["a/b c?d#e%2F", "..", "žluť"])
def test_any_name_reaches_its_definition(client, name):
    client.put_definition(echo(name))
    assert client.get_definition(name).name == name


def test_validating_stores_nothing(client):
    assert [it["process"] for it in client.validate_definitions([echo("draft")])] == ["draft"]
    with pytest.raises(stepwell.NotFound):
        client.get_definition("draft")


def test_a_refused_definition_lists_its_missing_fields(client):
    with pytest.raises(stepwell.Invalid) as caught:
        client.put_definition({"name": "no-tasks"})
    assert [field["field"] for field in caught.value.fields] == ["tasks"]


def test_a_body_over_the_limit_is_a_refusal(client):
    with pytest.raises(stepwell.Invalid) as caught:
        client.start("anything", "x" * (11 * 2**20))
    assert caught.value.code == "too_large"


def test_numbers_come_back_with_every_digit(client):
    client.put_definition(echo("numbers"))
    started = client.start("numbers", [0.1, 9007199254740993, Decimal("0.12345678901234567890")])
    output = client.wait(started.id).output
    assert list(map(str, output)) == ["0.1", "9007199254740993", "0.12345678901234567890"]


def test_threads_share_a_client_and_a_list_spans_pages(client):
    client.put_definition(echo("many"))

    def run(number):
        return client.wait(client.start("many", number).id)

    with ThreadPoolExecutor(8) as pool:
        finished = list(pool.map(run, range(105)))
    assert [instance.output for instance in finished] == list(range(105))
    listed = [it.id for it in client.list_instances(process="many", status="completed")]
    assert sorted(listed) == sorted(instance.id for instance in finished)


def test_time_filters_take_aware_datetimes(client):
    client.put_definition(echo("timed"))
    started = client.start("timed")
    soon = datetime.now(UTC) + timedelta(hours=1)
    assert [it.id for it in client.list_instances(process="timed", created_before=soon)] == [
        started.id
    ]
    assert list(client.list_instances(created_after=soon)) == []
    with pytest.raises(stepwell.Invalid, match="has no zone"):
        client.list_instances(created_after=soon.replace(tzinfo=None))


def test_a_wait_that_runs_out_leaves_the_instance_running(client, remote):
    release = threading.Event()
    url = remote.script("/slow", Reply(hold=release))
    client.put_definition(echo("slow", action={"type": "fetch", "url": url}))
    started = client.start("slow")
    with pytest.raises(stepwell.WaitTimeout) as caught:
        client.wait(started.id, timeout_s=0.1)
    assert caught.value.instance.status == "running"
    release.set()
    assert client.wait(started.id).status == "completed"


def test_following_a_tree_gives_exactly_its_trail(client, remote):
    release = threading.Event()
    url = remote.script("/leaf", Reply(hold=release))
    leaf = echo("leaf", action={"type": "fetch", "url": url})
    fan_out = {"type": "child_list", "name": "leaf", "over": f"$: {list(range(30))}"}
    client.apply_definitions([echo("tree", action=fan_out), leaf])
    started = client.start("tree")
    followed = []
    for entry in client.follow_logs(started.id, recursive=True):
        followed.append(entry)
        if entry.depth == 1:
            release.set()
    trail = list(client.list_logs(started.id, recursive=True))
    assert len(trail) > 100

    def by_instance(entries):
        # An entry that is committed long after its time is followed late, but never lost.
        return sorted(entries, key=lambda entry: (entry.instance, entry.time))

    assert by_instance(followed) == by_instance(trail)
    assert len(list(client.list_instances(parent_id=started.id))) == 30


def asking(client, name):
    action = {"type": "external", "input": {"n": "$: input"}, "raises": {"declined": {}}}
    definition = echo(name, action=action, timeout="1h", output="$: self.result")
    client.apply_definitions([definition | {"output": "$: outputs.only"}])


def test_a_task_is_listed_claimed_renewed_released_and_resolved(client):
    asking(client, "ask")
    started = client.start("ask", Decimal("19.90"))
    [first] = client.claim("w", process="ask", wait_ms=30_000)
    [listed] = client.list_tasks(process="ask", task="only")
    for task in (first, listed):
        assert (task.instance_id, task.input) == (started.id, {"n": Decimal("19.90")})
        assert (task.claimed_by, task.raises) == ("w", {"declined": {}})
        assert task.waiting_since < task.claim_expires < task.deadline

    client.release(first.token)
    [second] = client.claim("w", process="ask")
    renewal = client.renew("w", [first.token, second.token], lease_ms=60_000)
    assert (renewal.lost, renewal.renewed) == ([first.token], [second.token])
    assert renewal.renew_before_ms == 20_000

    client.resolve(second.token, 2**53 + 1)
    assert client.wait(started.id, timeout_s=30).output == 2**53 + 1
    with pytest.raises(stepwell.Conflict):
        client.resolve(second.token)


def test_a_signal_waits_behind_a_claim_and_may_carry_an_error(client):
    asking(client, "signalled")
    started = client.start("signalled")
    [task] = client.claim("w", process="signalled", wait_ms=30_000)
    receipt = client.signal(started.id, "only", error=stepwell.TaskError("declined", "no", [1]))
    assert (receipt.delivered, receipt.buffered) == (False, True)
    client.release(task.token)
    assert client.wait(started.id, timeout_s=30).error_code == "declined"


def test_a_token_is_created_listed_and_revoked(client):
    new = client.create_token(["worker"], label="desk")
    assert new.token.startswith("stepwell_sk_")
    assert new.token not in repr(new)
    client.revoke_token(new.id)
    [listed] = client.list_tokens()
    assert (listed.id, listed.label, listed.perms) == (new.id, "desk", ("worker",))
    assert listed.revoked_at >= listed.created_at
    with pytest.raises(stepwell.NotFound):
        client.revoke_token(new.id)
