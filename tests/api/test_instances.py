from datetime import timedelta

import pytest

from tests.support.api import NOON, NOON_MS
from tests.support.registry import plain


def test_a_start_is_stored_before_it_is_answered(api, name):
    api.ok("PUT", "/definitions", plain(name))
    started = api.ok("POST", "/instances", {"process": name, "channel": "", "wait_ms": None})

    assert started == {"id": started["id"], "process": name, "version": 1, "status": "running"}
    assert api.get(f"/instances/{started['id'].upper()}").items() >= started.items()


def test_a_start_with_bad_input_stores_nothing(api, name):
    api.ok("PUT", "/definitions", plain(name, input_schema={"type": "integer"}))
    status, _, error = api.refusal("POST", "/instances", {"process": name, "input": "two"})

    assert status == 400
    assert error.startswith("input validation: ")
    assert api.get("/instances", process=name)["items"] == []


def test_a_completed_instance_shows_its_outputs_in_order_of_completion(api):
    payloads = {"input": [], "outputs.z": None, "outputs.a.b": 2, "output": None, "error": None}
    instance_id = api.insert_instance(payloads=payloads, phase="collecting")

    instance = api.get(f"/instances/{instance_id}")
    assert instance == {
        "id": instance_id,
        "process": "inserted",
        "version": 1,
        "status": "completed",
        "task": "work",
        "priority": "normal",
        "retry_count": 0,
        "created_at": "2031-05-04T12:00:00Z",
        "updated_at": "2031-05-04T12:00:00Z",
        "context": {"input": [], "outputs": {"z": None, "a.b": 2}, "output": None, "error": {}},
    }
    assert list(instance["context"]["outputs"]) == ["z", "a.b"]


@pytest.mark.parametrize(("final", "shown"), [({"code": "last"}, "last"), (None, "entered")])
def test_the_error_that_an_instance_ended_on_hides_the_one_in_scope(api, final, shown):
    payloads = {"error": {"code": "entered"}, "final_error": final, "output": 1}
    instance_id = api.insert_instance(
        payloads=payloads, status="failed", error_code="last", error="it broke"
    )

    instance = api.get(f"/instances/{instance_id}")
    assert (instance["error_code"], instance["error"]) == ("last", "it broke")
    assert instance["context"] == {"input": None, "outputs": {}, "error": {"code": shown}}


@pytest.mark.parametrize(
    ("phase", "wait_state", "children"),
    [
        ("waiting", "waiting", {"total": 5, "settled": 3}),
        ("external", "external", None),
        ("delay", None, None),
    ],
)
def test_an_unsettled_instance_says_what_it_waits_for(api, phase, wait_state, children):
    instance_id = api.insert_instance(
        status="running", phase=phase, children=5, unsettled_children=2
    )
    instance = api.get(f"/instances/{instance_id}")
    assert (instance.get("wait_state"), instance.get("children")) == (wait_state, children)


def test_list_filters_combine(api, name):
    later = NOON + timedelta(milliseconds=1)
    old = api.insert_instance(process=name, updated_at=later + timedelta(milliseconds=1))
    new = api.insert_instance(
        process=name,
        version=2,
        parent=old,
        status="raised",
        error_code=name,
        created_at=later,
        updated_at=later,
    )

    def ids(**filters):
        return [item["id"] for item in api.get("/instances", process=name, **filters)["items"]]

    assert ids() == ids(version=0, created_before=0) == ids(created_before=2**63 - 1) == [new, old]
    assert ids(sort="updated") == ids(order="asc") == [old, new]
    assert ids(status="raised") == ids(error_code=name) == ids(version=2) == [new]
    assert ids(parent_id=old) == ids(created_after=NOON_MS + 1) == [new]
    assert ids(created_before=NOON_MS + 1) == ids(updated_after=NOON_MS + 2) == [old]
    assert ids(updated_before=NOON_MS + 2) == [new]
    assert ids(parent_id=old, status="completed") == ids(parent_id=new) == []

    first = api.get("/instances", process=name, limit=1)
    assert ids(after=first["page"]["after"]) == [old]
    whole = api.get(f"/instances/{new}")
    assert whole["parent_id"] == old
    assert first["items"] == [{key: whole[key] for key in whole if key != "context"}]


def test_entries_of_one_moment_keep_their_order_across_pages(api):
    instance_id = api.insert_instance()
    for event in "abc":
        api.insert("logs", instance_id=instance_id, time=NOON, level="info", event=event)

    first = api.get(f"/instances/{instance_id}/logs", order="asc", limit=2)
    rest = api.get(f"/instances/{instance_id}/logs", order="asc", after=first["page"]["after"])
    assert [entry["event"] for entry in first["items"] + rest["items"]] == ["a", "b", "c"]


def test_a_recursive_log_merges_descendants_below_any_instance(api):
    line = [api.insert_instance()]
    for _ in range(3):
        line.append(api.insert_instance(parent=line[-1]))
    for instance_id, ms, level in zip(
        line, (0, 3, 1, 2), ("info", "info", "info", "warn"), strict=True
    ):
        time = NOON + timedelta(milliseconds=ms)
        details = {"data": '"text"', "meta": '{"status":500}'}
        api.insert("logs", instance_id=instance_id, time=time, level=level, event="e", **details)

    def depths(**filters):
        entries = api.get(f"/instances/{line[1]}/logs", **filters)["items"]
        return [entry["depth"] for entry in entries]

    assert depths() == depths(recursive=0) == [0]
    assert depths(recursive="true") == [0, 2, 1]
    assert depths(recursive=1, created_after=NOON_MS + 2, created_before=NOON_MS + 3) == [2]
    assert depths(level="error") == []
    assert api.get(f"/instances/{line[1]}/logs", recursive=1, level="warn")["items"] == [
        {
            "time": "2031-05-04T12:00:00.125Z",
            "instance": line[3],
            "depth": 2,
            "level": "warn",
            "event": "e",
            "data": '"text"',
            "meta": {"status": 500},
        }
    ]


@pytest.mark.parametrize("command", ["resume", "retry"])
def test_a_conflict_names_the_instance(api, name, command):
    api.ok("PUT", "/definitions", {"name": name, "tasks": [{"id": "t", "switch": "end"}]})
    instance_id = api.ok("POST", "/instances", {"process": name})["id"]
    reply = api.request("POST", f"/api/instances/{instance_id}/{command}")
    assert reply.status_code == 409
    assert reply.json()["error"].startswith(f"instance {instance_id}")
