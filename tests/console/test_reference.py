"""The API reference, against the OpenAPI document and a real server."""

import html
import json
import os
import re
import subprocess

import pytest

from stepwell_api.console.curl import curl_command
from stepwell_api.console.schema_tables import field, tables
from stepwell_engine.operations import tokens
from tests.support.console import NASTY, Visit
from tests.support.openapi import DOCUMENT, INSTANCE_ID, OPERATIONS, idle_app


@pytest.fixture(scope="module")
def reference():
    """As a stranger sees it, on a server that wants tokens and has no database."""
    reply = idle_app().test_client().get("/api/docs")
    assert reply.status_code == 200
    return reply.text


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("><p", "> <p"))).split())


def article(page, anchor):
    return re.search(rf'(?s)<article [^>]*id="{anchor}">.*?</article>', page)[0]


def command(page, name):
    return html.unescape(re.search(r'(?s)"command"[^>]*>(.*?)</pre>', article(page, name))[1])


def shell(script, **environ):
    environ["PATH"] = os.environ["PATH"]
    done = subprocess.run(["sh", "-c", script], env=environ, capture_output=True, timeout=30)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def described(value):
    """Each description and property name that a part of the document holds or refers to."""
    waiting, seen = [value], set()
    while waiting:
        match part := waiting.pop():
            case list():
                waiting += part
            case dict():
                if isinstance(link := part.get("$ref"), str) and link not in seen:
                    seen.add(link)
                    waiting.append(DOCUMENT["components"]["schemas"][link.rpartition("/")[2]])
                if isinstance(part.get("description"), str):
                    yield " ".join(part["description"].replace("`", "").split())
                yield from part.get("properties", ())
                waiting += part.get("properties", {}).values()
                waiting += [part[key] for key in part if key not in ("example", "properties")]


def test_every_operation_is_on_the_page_with_all_that_the_document_says(reference):
    schemas = words(reference.partition('id="schemas"')[2])
    for name, operation in OPERATIONS.items():
        spec, shown = operation.spec, words(article(reference, name))
        permission = spec["x-permission"].replace("public", "no token")
        assert shown.startswith(f"{operation.method} {operation.path} Needs {permission}")
        assert f'<li><a href="#{name}"' in reference
        own = [spec["summary"].replace("`", ""), *spec["responses"], "Example reply"]
        own += [parameter["name"] for parameter in spec["parameters"]]
        assert [text for text in own if text not in shown] == [], name
        assert [text for text in described(spec) if text not in shown + schemas] == [], name


def test_every_link_within_the_page_leads_to_one_place(reference):
    anchors = re.findall(r' id="([^"]*)"', reference)
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r'href="#([^"]*)"', reference)) <= set(anchors)
    assert 'href="/api/openapi.json"' in reference


def test_an_example_that_must_run_first_is_called_by_its_route(reference):
    named = set(re.findall(r'First run the example of <a href="#(\w+)">(.*?)</a>', reference))
    assert len(named) == 5
    for name, route in named:
        assert route == f"{OPERATIONS[name].method} {OPERATIONS[name].path}"


def test_no_markdown_is_left_unrendered(reference):
    prose = re.sub(r"(?s)<(pre|code)\b.*?</\1>", "", reference)
    assert re.findall(r"`|\*\w|\]\(", prose) == []
    assert "<code>***</code>" in reference


def test_a_field_has_its_type_and_bounds(reference):
    claim = words(article(reference, "claim"))
    assert "worker_id required string · 1 to 255 characters · no control characters" in claim
    assert "items[].token always string" in claim
    assert "tasks required array of DefinitionTask · at least 1 item" in words(
        article(reference, "put_definition")
    )
    assert 'DefinitionFetchAction The fields if type is "fetch".' in words(reference)


def test_nested_fields_are_spelled_out_and_references_are_links():
    node = {"$ref": "#/components/schemas/Node"}
    line = {"type": "object", "properties": {"next": node}, "required": ["next"]}
    lines = {"type": ["array", "null"], "items": line}
    by_name = {"type": "object", "additionalProperties": line}
    (table,) = tables({"type": "object", "properties": {"lines": lines, "by": by_name}})
    assert [(row.name, row.kinds, row.required) for row in table.fields] == [
        ("lines", [("array of object", None), ("null", None)], False),
        ("lines[].next", [("", "Node")], True),
        ("by", [("map of object", None)], False),
        ("by.*.next", [("", "Node")], True),
    ]


@pytest.mark.parametrize(
    ("schema", "bound"),
    [
        ({"minimum": 0, "maximum": 30000}, "0 to 30,000"),
        ({"maximum": 0}, "at most 0"),
        ({"exclusiveMinimum": 0}, "above 0"),
        ({"enum": ["a", None]}, "one of `a`"),
        ({"type": "boolean", "const": True}, "always `true`"),
        ({"propertyNames": {"maxLength": 63}}, "each key: at most 63 characters"),
    ],
)
def test_a_bound_reads_as_words(schema, bound):
    assert field("x", schema).bounds == [bound]


def test_a_command_gives_curl_awkward_text_unchanged():
    text = f"{NASTY} $HOME `id` \\ é"
    places = ("path", "query", "header")
    operation = {
        "security": [{"bearer": []}],
        "parameters": [
            *({"in": place, "name": "n", "example": text} for place in places[2:]),
            *({"in": place, "name": "n", "example": "a/b &'[1]"} for place in places[:2]),
            {"in": "query", "name": "force", "example": True},
        ],
        "requestBody": {"content": {"application/json": {"example": {"said": text}}}},
    }
    pasted = curl_command("PUT", "http://[::1]:1", "/{n}", operation, with_token=True)
    printed = shell(f"curl() {{ printf '%s\\0' \"$@\"; }}\n{pasted}", STEPWELL_TOKEN="t k")
    *arguments, body, _ = printed.split("\0")
    assert arguments == [
        *("-X", "PUT", "http://[::1]:1/a%2Fb%20%26%27%5B1%5D?n=a%2Fb+%26%27%5B1%5D&force=true"),
        *("-H", "Authorization: Bearer t k", "-H", f"n: {text}"),
        *("-H", "Content-Type: application/json", "-d"),
    ]
    assert json.loads(body) == {"said": text}


def test_the_commands_work_as_they_are_shown(stack, database):
    stack.start_api({"STEPWELL_AUTH": "true"})
    token = tokens.create_token(database, ["admin"], label=None).token
    with Visit(stack.url) as visit:
        page = visit.page("/api/docs")

    def paste(name, instance_id=INSTANCE_ID):
        script = command(page, name).replace(INSTANCE_ID, instance_id)
        assert f" {stack.url}/" in script.replace("'", "")
        return json.loads(shell(script, STEPWELL_TOKEN=token))

    def run_first(name):
        return re.findall(r'First run the example of <a href="#(\w+)"', article(page, name))

    assert paste("health")["status"] == "ok"
    for name in ("evaluate", "start_instance"):
        assert paste(name)["code"] == "not_found"
        (first,) = run_first(name)
        assert (run_first(first), paste(first)["saved"]) == ([], True)
    assert paste("evaluate")["data"] == {"amount_cents": 4200, "needs_review": False}
    started = paste("start_instance")["id"]
    assert run_first("promote_channel") == ["apply_batch"]
    assert paste("apply_batch")[0]["name"] == "refund"
    assert "error" not in paste("promote_channel")
    assert run_first("get_schedule") == ["put_schedule"]
    assert [item["id"] for item in paste("list_instances")["items"]] == [started]
    assert paste("cancel", started)["status"] == "cancelled"
    assert paste("put_schedule")["name"] == paste("get_schedule")["name"]
    assert paste("delete_schedule") == {"deleted": True}
