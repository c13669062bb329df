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
        return sorted(entries, key=lambda entry: entry.instance)

    assert by_instance(followed) == by_instance(trail)
    assert len(list(client.list_instances(parent_id=started.id))) == 30
