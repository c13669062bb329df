import pytest


@pytest.fixture
def body(api, name):
    tasks = [{"id": "t", "switch": "end"}]
    api.ok(
        "PUT", "/definitions", {"name": name, "input_schema": {"type": "integer"}, "tasks": tasks}
    )
    return {"name": name, "process": name, "input": 0, "every": "1h"}


def test_a_schedule_is_its_request_and_nulls_are_absent(api, body):
    nulls = dict.fromkeys(["cron", "tz", "channel", "labels", "overlap", "paused"])
    put = api.ok("PUT", "/schedules", body | nulls)
    added = {"overlap": "skip", "paused": False, "skipped": 0, "next_at": put["next_at"]}
    assert put == body | added

    path = f"/schedules/{body['name']}"
    assert api.get(path) == put
    assert api.ok("DELETE", path) == {"deleted": True}
    for method in ("GET", "DELETE"):
        assert api.refusal(method, path)[0] == api.refusal(method, "/schedules/%00")[0] == 404


def test_paused_changes_only_when_it_is_given(api, body):
    changes = [{"paused": True}, {}, {"paused": None}, {"paused": False}, {}]
    paused = [api.ok("PUT", "/schedules", body | change)["paused"] for change in changes]
    assert paused == [True, True, True, False, False]


def test_the_list_is_paged_by_name(api, body):
    for name in ("-c", "-a", "-b"):
        api.ok("PUT", "/schedules", body | {"name": name})
    first = api.get("/schedules", limit=2)
    second = api.get("/schedules", limit=1, after=first["page"]["after"])
    assert [item["name"] for item in first["items"] + second["items"]] == ["-a", "-b", "-c"]


@pytest.mark.parametrize(
    ("change", "status", "text"),
    [
        ({"name": "a/b"}, 400, "name:"),
        ({"name": "a" * 64}, 400, "name:"),
        ({"every": None}, 400, "exactly one"),
        ({"cron": "0 0 * * *"}, 400, "exactly one"),
        ({"every": 5000}, 400, "every:"),
        ({"every": "1d"}, 400, "every:"),
        ({"every": None, "cron": "0 0 31 4 *"}, 400, "cron:"),
        ({"tz": "CET"}, 400, "tz:"),
        ({"overlap": "queue"}, 400, "overlap:"),
        ({"paused": "yes"}, 400, "paused:"),
        ({"labels": {"schedule": "other"}}, 400, "labels:"),
        ({"input": "0"}, 400, "input validation:"),
        ({"input": "x" * 2**20}, 400, "1 MiB"),
        ({"channel": "nowhere"}, 404, "nowhere"),
        ({"process": "nothing"}, 404, "nothing"),
    ],
)
def test_a_put_that_cannot_work_is_refused_and_changes_nothing(api, body, change, status, text):
    before = api.ok("PUT", "/schedules", body)
    refused, _, error = api.refusal("PUT", "/schedules", body | change)
    assert (refused, text in error) == (status, True), error
    assert api.get(f"/schedules/{body['name']}") == before
