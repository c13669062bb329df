"""Each example request, with one part at a time swapped for what Postgres would refuse."""

import http.client
import json
import zlib
from base64 import urlsafe_b64encode
from contextlib import closing
from itertools import product
from urllib.parse import quote

import pytest

from tests.support.openapi import CLAIM_TOKEN, INSTANCE_ID, OPERATIONS, example_scene, replaced

NO_SUCH_TEXT = ["%00", "a%00b", "a:%00", "%FF", "%C0%80", "%ED%A0%80", "9" * 5000]
LARGE_NUMBERS = [str(2**31), str(2**63 - 1), str(2**63), "9" * 1000, "-1", "1e999"]
NEVER_JSON = [rb'"\ud800"', rb'"a\udc00"', b'"\xff"', b"9" * 5000, b"1e999999999"]
AWKWARD_JSON = [rb'"\u0000"', rb'{"\u0000": "\u0000"}', rb'["\u0000"]', b"%d" % 2**63, b"1e999"]
HOLE = "the hole"


@pytest.fixture(scope="module")
def scene(databases):
    with example_scene(databases) as scene:
        yield scene


def fresh_ids(scene):
    token = scene.claimed_task()
    return {CLAIM_TOKEN: token, INSTANCE_ID: token.partition(".")[0]}


def send(scene, operation, parts, *, swap=None, body=None):
    """`swap` is a parameter's place, name and text, which goes out as it is."""
    texts = {
        place: {
            name: quote(str(value[0] if isinstance(value, list) else value))
            for name, value in parts[place].items()
        }
        for place in ("path", "query", "header")
    }
    if swap:
        place, name, text = swap
        texts[place][name] = text
    query = "&".join(f"{name}={text}" for name, text in texts["query"].items())
    target = f"{operation.path.format(**texts['path'])}?{query}"
    body = body or (operation.body and json.dumps(parts["body"]))
    with closing(http.client.HTTPConnection("127.0.0.1", scene.api.stack.port, timeout=60)) as link:
        link.request(operation.method, target, body, texts["header"])
        reply = link.getresponse()
        return reply.status, json.loads(reply.read() or "{}")


def in_url(operation):
    return [found for found in operation.spec["parameters"] if found["in"] != "header"]


@pytest.mark.parametrize("name", [name for name in OPERATIONS if in_url(OPERATIONS[name])])
def test_awkward_text_in_a_url_is_refused_or_matches_nothing(scene, name):
    operation, wrong = OPERATIONS[name], []
    parts = operation.example(fresh_ids(scene))
    # A version would win over the channel, which then goes unread.
    parts["query"].pop("version", None)
    for parameter in in_url(operation):
        is_number = parameter["schema"]["type"] == "integer"
        for text in NO_SUCH_TEXT + LARGE_NUMBERS:
            swap = parameter["in"], parameter["name"], text
            status, reply = send(scene, operation, parts, swap=swap)
            may_match = is_number and text in LARGE_NUMBERS
            is_harmless = status == 200 and (may_match or reply.get("items") == [])
            if status not in (400, 404) and not is_harmless:
                wrong.append((parameter["name"], text[:30], status))
    assert wrong == []


def with_holes(value, depth):
    """The value with each of its parts, and each of its keys, in turn replaced by HOLE."""
    yield HOLE
    if depth == 0:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {HOLE if other == key else other: kept for other, kept in value.items()}
            yield from (value | {key: holed} for holed in with_holes(inner, depth - 1))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from (
                [*value[:index], holed, *value[index + 1 :]]
                for holed in with_holes(inner, depth - 1)
            )


def filled(holed, text, ids):
    return replaced(json.dumps(holed), ids).encode().replace(json.dumps(HOLE).encode(), text)


@pytest.mark.parametrize("name", [name for name in OPERATIONS if OPERATIONS[name].body])
def test_awkward_json_anywhere_in_a_body_is_never_a_500(scene, name):
    operation, wrong = OPERATIONS[name], []
    ids = fresh_ids(scene)
    body, fields = operation.body["example"], operation.body["schema"].get("properties", {})
    if name == "start_instance":
        body = body | {"idempotency_key": None}
    # The put already tries every part of the definition that these two hold.
    depth = 3 if name in ("apply_batch", "validate_definitions") else 100
    holes = [*with_holes(body, depth), *(body | {key: HOLE} for key in fields if key not in body)]
    parts = operation.example(ids)
    for text in NEVER_JSON:
        assert send(scene, operation, parts, body=filled(holes[-1], text, ids))[0] == 400, text[:30]
    for holed, text in product(holes, AWKWARD_JSON):
        status, _ = send(scene, operation, parts, body=filled(holed, text, ids))
        if status not in (200, 400, 404, 409):
            wrong.append((status, holed, text))
        if status == 200 and name == "resolve":
            ids = fresh_ids(scene)
    assert wrong == []


@pytest.mark.parametrize("mark", [rb'"\u0000"', rb'"\ud800"', b'"\xff"', b"9" * 30])
def test_a_cursor_with_a_right_checksum_and_awkward_marks_is_refused(scene, mark):
    def status_after(mark):
        payload = b"[%s]" % mark
        checksum = zlib.crc32(b"schedules name asc" + payload).to_bytes(4)
        cursor = urlsafe_b64encode(checksum + payload).decode().rstrip("=")
        return scene.api.send("GET", "/schedules", params={"after": cursor}).status_code

    assert (status_after(b'"a"'), status_after(mark)) == (200, 400)
