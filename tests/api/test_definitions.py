from datetime import datetime
from decimal import Decimal
from urllib.parse import quote

import pytest

from stepwell_schema.definition.json_schema import process_schema
from tests.support.registry import calling, plain


@pytest.mark.parametrize("name", ["a/b", "/a//b/", "batch", "50% off?#", "😀" * 255])
def test_any_name_is_read_back_percent_encoded(api, name):
    document = plain(name, output=Decimal("1.50"))
    assert api.ok("PUT", "/definitions", document) == {"name": name, "version": 1, "saved": True}

    stored = api.get(f"/definitions/{quote(name, safe='')}")
    assert list(stored["definition"].items()) == list(document.items())
    assert str(stored["definition"]["output"]) == "1.50"


def test_a_batch_goes_to_its_channel(api, name):
    api.ok("PUT", "/definitions", plain(name))
    body = {"definitions": [calling(f"{name}-top", name), plain(name)], "channel": "trial"}

    assert api.ok("PUT", "/definitions/batch", body) == [
        {"name": name, "version": 2, "saved": True},
        {"name": f"{name}-top", "version": 1, "saved": True},
    ]
    assert api.get(f"/definitions/{name}")["version"] == 1
    assert api.get(f"/definitions/{name}", channel="trial")["version"] == 2
    assert api.get(f"/definitions/{name}-top", channel="latest")["version"] == 1


def test_a_refusal_lists_the_missing_fields(api):
    response = api.send("PUT", "/definitions", {"tasks": []})
    assert response.status_code == 400
    assert [(field["field"], field["rule"]) for field in response.json()["fields"]] == [
        ("name", "required"),
        ("tasks", "min"),
    ]


@pytest.mark.parametrize("body", [{}, {"definitions": None}, {"definitions": {}}, []])
def test_a_batch_needs_an_array_of_definitions(api, body):
    assert api.refusal("PUT", "/definitions/batch", body)[:2] == (400, "invalid")


def test_versions_are_listed_in_pages_and_by_time(api, name):
    stop = {"raise": {"code": "empty", "message": "none left"}}
    api.ok("PUT", "/definitions", {"name": name, "tasks": [{"id": "a", "switch": [stop]}]})
    api.ok("PUT", "/definitions", plain(name))

    for sort in ("created", "name"):
        first = api.get("/definitions", name=name, sort=sort, limit=1)
        second = api.get("/definitions", name=name, sort=sort, after=first["page"]["after"])
        items = first["items"] + second["items"]
        assert [(item["version"], item.get("raises")) for item in items] == [
            (2, None),
            (1, ["empty"]),
        ]
    oldest_ms = round(datetime.fromisoformat(items[1]["created_at"]).timestamp() * 1000)
    assert api.get("/definitions", name=name, created_after=oldest_ms)["items"] == items
    assert api.get("/definitions", name=name, created_before=oldest_ms)["items"] == []


def test_the_schema_for_editors_is_served(api):
    assert api.get("/process-schema.json") == process_schema()
