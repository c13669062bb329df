"""Idempotency keys and labels."""

import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.support.registry import plain


@pytest.fixture
def start(api, name):
    api.ok("PUT", "/definitions", plain(name))
    return lambda **fields: api.ok("POST", "/instances", {"process": name} | fields)


def ids(api, **filters):
    return [item["id"] for item in api.get("/instances", **filters)["items"]]


def test_twenty_concurrent_starts_with_one_key_make_one_instance(api, name, start):
    together = threading.Barrier(20)

    def race(_):
        together.wait(timeout=30)
        return start(idempotency_key=name, labels={"race": name})

    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(race, range(20)))

    [first] = [reply for reply in replies if "replayed" not in reply]
    assert replies.count(first | {"replayed": True}) == 19
    assert ids(api, process=name) == ids(api, label=f"race:{name}") == [first["id"]]


def test_a_starts_priority_comes_before_the_definitions_and_is_part_of_the_request(api, name):
    api.ok("PUT", "/definitions", plain(name) | {"priority": "low"})
    asked = {"process": name, "wait_ms": 1}
    assert api.ok("POST", "/instances", asked)["priority"] == "low"
    asked["idempotency_key"] = name
    assert api.ok("POST", "/instances", asked | {"priority": "high"})["priority"] == "high"
    assert api.send("POST", "/instances", asked | {"priority": "low"}).status_code == 409
    assert api.send("POST", "/instances", asked | {"priority": "top"}).status_code == 400


def test_order_spelling_nulls_and_the_wait_do_not_make_another_request(name, start):
    first = start(idempotency_key=name, input={"a": 1, "b": Decimal("2.50")})
    again = start(
        idempotency_key=name,
        input={"b": Decimal("2.5"), "a": Decimal("1.0")},
        version=None,
        channel=None,
        labels=None,
        wait_ms=1,
    )

    assert (again["id"], again["replayed"], again["idempotency_key"]) == (first["id"], True, name)
    assert str(again["context"]["input"]["b"]) == "2.50"


@pytest.mark.parametrize(
    "change",
    [
        {"input": True},
        {"input": "1"},
        {"version": 1},
        {"channel": "latest"},
        {"labels": {"a": "b"}},
        {"process": "never defined"},
    ],
)
def test_another_request_with_a_used_key_is_a_conflict(api, name, start, change):
    first = start(idempotency_key=name, input=1)
    body = {"process": name, "idempotency_key": name, "input": 1} | change
    status, _, error = api.refusal("POST", "/instances", body)

    assert status == 409
    assert first["id"] in error
    assert ids(api, process=name) == [first["id"]]


def test_a_replay_gives_the_present_status_though_its_channel_is_gone(api, name, start):
    first = start(idempotency_key=name, channel="latest")
    api.execute("DELETE FROM stepwell.channels WHERE name = %s", [name])
    settle = "UPDATE stepwell.instances SET status = 'completed', due_at = NULL, expected_at = NULL"
    api.execute(f"{settle} WHERE id = %s", [first["id"]])

    replayed = first | {"status": "completed", "replayed": True}
    assert start(idempotency_key=name, channel="latest") == replayed


def test_a_refused_start_leaves_its_key_free_and_an_empty_key_is_none(api, name, start):
    body = {"process": name, "idempotency_key": name, "version": 2}
    assert api.refusal("POST", "/instances", body)[0] == 404
    assert "replayed" not in start(idempotency_key=name)
    assert start(idempotency_key="")["id"] != start(idempotency_key="")["id"]


def test_the_header_holds_the_same_key_as_the_body(api, name, start):
    key = f"účet {name}"
    first = start(idempotency_key=key)

    def send(header, **fields):
        body = {"process": name} | fields
        return api.send("POST", "/instances", body, headers={"Idempotency-Key": header})

    assert send(key.encode()).json()["id"] == first["id"]
    assert send(key.encode(), idempotency_key=key).json()["id"] == first["id"]
    assert send("other", idempotency_key=key).status_code == 400
    assert "255" in send("k" * 256).json()["error"]
    assert "UTF-8" in send(b"\xff").json()["error"]


def test_labels_come_back_as_given_and_match_exactly(api, name, start):
    labels = {"at": "12:30", "empty": "", "a/b.c-d_": "💶" * 255, "odd": '{"%s", \\}'}
    wanted = start(labels=labels)["id"]
    start(labels={"at": "12"})

    assert api.get(f"/instances/{wanted}")["labels"] == labels
    for key, value in labels.items():
        assert ids(api, process=name, label=f"{key}:{value}") == [wanted]
    assert ids(api, label=[f"{key}:{value}" for key, value in labels.items()]) == [wanted]
    assert ids(api, label=["at:12", "at:12:30"]) == []
    assert ids(api, label="at:12:30", parent_id=wanted) == []


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (["a"], "must be an object"),
        ({"a": None}, "must be a string"),
        ({"a": "x" * 256}, "255"),
        ({"a": "\x00"}, "control character"),
        ({"a\n": "x"}, "1 to 63"),
        ({"a:b": "x"}, "1 to 63"),
        ({"": "x"}, "1 to 63"),
        ({"k" * 64: "x"}, "1 to 63"),
        ({f"k{n}": "x" for n in range(21)}, "limit of 20"),
    ],
)
def test_bad_labels_are_refused(api, labels, said):
    status, _, error = api.refusal("POST", "/instances", {"process": "any", "labels": labels})
    assert status == 400
    assert said in error


@pytest.mark.parametrize("label", ["shop", ":x", "a:\x00", ["a:b"] * 21])
def test_a_bad_label_filter_is_refused(api, label):
    status, _, error = api.refusal("GET", "/instances", params={"label": label})
    assert (status, error[:7]) == (400, "label: ")
