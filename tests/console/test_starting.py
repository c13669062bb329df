"""The start form."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

from stepwell import Client
from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Engine
from stepwell_engine.operations import registration, tokens
from stepwell_engine.store.database import Database
from tests.support.console import ESCAPES, NASTY, Visit
from tests.support.engine import Outbox
from tests.support.forms import form_with

START = "/console/start"
PAYMENT = {
    "properties": {
        "amount": {"type": "number", "minimum": 1, "title": NASTY, "description": NASTY},
        "note": {"type": "string", "default": "none given"},
        "pin": {"type": "string", "secret": True, "default": "default-pin"},
    },
    "required": ["amount"],
}


def definition(name, schema=PAYMENT):
    tasks = [{"id": "done", "switch": "end"}]
    return {"name": name, "tasks": tasks} | ({"input_schema": schema} if schema else {})


@pytest.fixture
def name(client, request):
    name = f"a/b c.{request.node.name[:200]}"
    client.put_definition(definition(name))
    return name


@pytest.fixture
def form(visit, name):
    return form_with(visit.page(START, name=name), "nonce")


def started(client, name):
    return [client.get_instance(it.id) for it in client.list_instances(process=name)]


def test_the_form_starts_the_version_that_it_showed(client, visit, name, form):
    client.put_definition(definition(name, {"type": "string"}))
    labels = {"labels": ["0", "1", "2"], "labels.0": "order: 7", "labels.1": "url:a:b"}
    reply = form.send(visit, {"input.0": "12.50"} | labels)
    (instance,) = started(client, name)
    assert reply.request.path_url == f"/console/instances/{instance.id}"
    assert instance.input == {"amount": Decimal("12.50"), "note": "none given", "pin": "***"}
    assert (instance.version, instance.labels) == (1, {"order": "7", "url": "a:b"})


def test_the_form_can_set_a_priority(client, visit, name, form):
    form.send(visit, {"input.0": "5", "priority": "0"})
    assert [instance.priority for instance in started(client, name)] == ["high"]


def test_a_form_that_is_sent_again_starts_one_instance(client, visit, name, form):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: form.send(visit, {"input.0": "5"}), range(4)))
    (instance,) = started(client, name)
    assert all(instance.id in reply.text for reply in replies)
    assert sum("Already started" in reply.text for reply in replies) == 3
    form.send(visit, {"input.0": "6"})
    form_with(visit.page(START, name=name), "nonce").send(visit, {"input.0": "5"})
    assert sorted(it.input["amount"] for it in started(client, name)) == [5, 5, 6]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"input.0": "12,50"}, "A comma could mark"),
        ({"input.0": "0"}, "Must be at least 1."),
        ({"labels.0": "order"}, "key:value"),
        ({"labels.0": "a b:1"}, "of the characters"),
        ({"labels.0": "a:\x00"}, "control character"),
    ],
)
def test_a_refusal_keeps_all_but_the_secret(client, visit, name, form, changes, fault):
    typed = {"input.0": "5", "input.1": NASTY + ESCAPES, "input.2": "typed-pin"} | changes
    reply = form.send(visit, typed)
    assert (reply.status_code, started(client, name)) == (400, [])
    assert fault in reply.text
    assert form_with(reply.text, "nonce").fields == form.fields | typed | {"input.2": ""}
    assert not any(text in reply.text for text in ("typed-pin", "default-pin", "<script>alert"))


def test_each_bad_label_is_marked(visit, form):
    labels = {"labels": ["0", "1", "2"], "labels.0": "a:1", "labels.1": "b", "labels.2": "a:2"}
    page = form.send(visit, labels).text
    faults = re.findall(r'id="([\w.]+)-notes"><p class="fault bad">(.*?)<', page)
    assert faults == [
        ("labels.1", "Must be written as key:value."),
        ("labels.2", "The key &#34;a&#34; is there twice."),
    ]


def test_the_form_can_be_edited_as_json(client, visit, name, form):
    reply = form.send(visit, {"input.0": "2.50", "input.2": "typed-pin", "switch": "1"})
    as_json = form_with(reply.text, "input.json")
    assert (as_json.fields["input"], started(client, name)) == ('{\n  "amount": 2.50\n}', [])
    as_json.send(visit, {"input": '{"amount": 3, "note": ""}'})
    assert started(client, name)[0].input["note"] == ""


def test_without_a_schema_the_input_is_json_or_nothing(client, visit):
    client.put_definition(definition("free", None))
    form = form_with(visit.page(START, name="free"), "nonce")
    form.send(visit)
    form.send(visit, {"input": "[1]"})
    assert [instance.input for instance in started(client, "free")] == [[1], None]


def test_a_refusal_that_concerns_no_field_is_shown_above(running_stack, visit):
    config = {"type": "object", "properties": {"unset": {"type": "string"}}, "required": ["unset"]}
    # Stored as by a server that has the variable, which this one lacks.
    with closing(Database(running_stack.database_url)) as database:
        engine = Engine(database, Catalog(database), Outbox(), {"GENROC_GLOBAL_UNSET": "x"})
        registration.put_definition(engine, definition("unconfigured") | {"config_schema": config})
    reply = form_with(visit.page(START, name="unconfigured"), "nonce").send(visit, {"input.0": "5"})
    assert (reply.status_code, form_with(reply.text, "nonce").fields["input.0"]) == (400, "5")
    assert "UNSET" in reply.text


@pytest.mark.parametrize(
    ("query", "status"), [("", 400), ("name=%00", 400), ("name=x&version=x", 400), ("name=x", 404)]
)
def test_a_bad_address_is_refused(visit, query, status):
    assert visit.get(f"{START}?{query}").status_code == status


def test_without_read_the_schema_is_hidden_and_the_id_is_told(guarded):
    url, database = guarded
    admin, operator = (
        tokens.create_token(database, [perm], label=perm).token for perm in ("admin", "operate")
    )
    with Client(url, token=admin) as client, Visit(url) as visit:
        client.put_definition(definition("pay") | {"description": "Confidential"})
        visit.sign_in(operator)
        html = visit.page(START, name="pay")
        assert not any(text in html for text in ("Confidential", "none given", "alert(1)"))
        form = form_with(html, "nonce")
        refused = form.send(visit, {"input": '{"amount": 0, "pin": "typed-pin"}'})
        assert (refused.status_code, "typed-pin" in refused.text) == (400, False)
        reply = form.send(visit, {"input": '{"amount": 5}'})
        (instance,) = started(client, "pay")
        assert (reply.status_code, instance.id in reply.text) == (200, True)
