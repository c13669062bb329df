"""The `form` of a fetch, read back by other people's parsers."""

import json
from io import BytesIO
from urllib.parse import parse_qsl

import pytest
import qs_codec
from hypothesis import given, settings
from hypothesis import strategies as st
from werkzeug.formparser import FormDataParser

from stepwell_schema.checker import check_types
from stepwell_schema.definition import read_definition
from stepwell_schema.values import loads
from tests.support.machine import Driver, document, response

FORM = "application/x-www-form-urlencoded"
AWKWARD = ["a&b=c", "1 + 1", "%41%", "ž🙂", "\r\n\t\0", ";#?*'\"", " "]
SECRET = {"type": "string", "secret": True}


def definition(properties=None, **action):
    task = {"id": "call", "action": {"type": "fetch", "url": "http://a.invalid", **action}}
    schema = {"properties": properties} if properties else {"type": "object"}
    return json.dumps({"input_schema": schema, "tasks": [task | {"switch": "end"}]})


def sending(value, **action):
    return Driver(definition(**{"form": "$: input"} | action), value)


def refusals(**action):
    read, problems = read_definition(document(definition({"s": {"type": "string"}}, **action)))
    return [str(problem) for problem in problems or check_types(read, lambda _: None)]


@pytest.mark.parametrize(
    ("form", "fields"),
    [
        ('{"b": 1.50, "a": true, "c": "", "d": 1e3}', "a=true b=1.50 c= d=1000"),
        ('{"a": {"z": 1, "b": {"c": 2}}}', "a[b][c]=2 a[z]=1"),
        ('{"a": [2, null, 1]}', "a=2 a=1"),
        ('{"a": [{"b": 1}, null, {"b": [2, 3]}]}', "a[0][b]=1 a[2][b]=2 a[2][b]=3"),
        ('{"a": [1, [2], {"b": 3}]}', "a[0]=1 a[1]=2 a[2][b]=3"),
        ('{"a": null, "b": [], "c": {}, "d": {"e": null}}', ""),
        ('{"expand[]": ["x", "y"]}', "expand[]=x expand[]=y"),
    ],
)
def test_each_kind_of_value_has_its_fields(form, fields):
    request = sending(loads(form)).request()
    pairs = parse_qsl(request.body.decode("ascii"), keep_blank_values=True)
    assert [f"{name}={value}" for name, value in pairs] == fields.split()
    assert request.headers["Content-Type"] == FORM


def test_werkzeug_reads_awkward_keys_and_values_back():
    form = {key: [*AWKWARD, ""] for key in [*AWKWARD, "[x]"]}
    request = sending(form).request()
    size, kind = len(request.body), request.headers["Content-Type"]
    _, read, _ = FormDataParser(silent=False).parse(BytesIO(request.body), kind, size)
    assert read.to_dict(flat=False) == form


KEYS = st.sampled_from(["a", "b", *AWKWARD])
TEXTS = st.sampled_from(AWKWARD) | st.text(max_size=4)


def objects(values):
    return st.dictionaries(KEYS, values, min_size=1, max_size=3)


# An array of one scalar is left out: no reader can tell it from the scalar.
VALUES = st.recursive(
    TEXTS | st.lists(TEXTS, min_size=2, max_size=3),
    lambda inner: objects(inner) | st.lists(objects(inner), min_size=1, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(objects(VALUES))
def test_a_parser_that_knows_brackets_reads_any_form_back(form):
    text = sending(form).request().body.decode("ascii")
    assert qs_codec.decode(text, qs_codec.DecodeOptions(depth=50)) == form


@pytest.mark.parametrize("key", ["x][admin", "[", ""])
def test_a_computed_key_cannot_become_another_field(key):
    driver = sending({"metadata": [{key: 1}]}).step()
    assert driver.ending == ("failed", "engine.expression")
    assert "form: a key inside another must not be empty" in driver.instance.error


def test_a_form_that_grows_past_the_limit_is_not_sent():
    driver = sending({"k" * 2**20: [1] * 100_000}).step()
    assert "once encoded, it is longer than the limit of 16 MiB" in driver.instance.error


def test_the_content_type_can_have_a_parameter():
    headers = {"content-type": f"{FORM}; charset=utf-8"}
    sent = sending({"a": 1}, headers=headers).request().headers
    assert sent["content-type"] == headers["content-type"] and "Content-Type" not in sent


def test_a_computed_get_sends_no_form():
    request = sending({"a": 1}, method="${ 'get' }").request()
    assert request.body is None and "Content-Type" not in request.headers


@pytest.mark.parametrize(
    ("form", "logged"),
    [
        ({"card": {"pin": "$: input.pin"}, "n": "a b"}, "card%5Bpin%5D=***&n=a+b"),
        ({"a": "${ upper(input.pin ?? '') }", "n": 1}, "a=***&n=1"),
        ("$: input", "pin=***"),
        ("$: {a: input.pin}", "***"),
    ],
)
def test_the_log_masks_the_secrets_in_a_form(form, logged):
    driver = Driver(definition({"pin": SECRET}, form=form), {"pin": "ž 7&q"})
    call = driver.decide()
    assert call.entry.data == logged and b"+7%26" in call.request.body
    driver.step(response(400, body=b"refused: " + call.request.body))
    assert "7%26" not in repr(driver.log) + driver.instance.error


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ({"form": {}, "body": "a"}, "form: cannot stand beside `body`"),
        ({"form": {"a": 1}, "method": "get"}, "form: a GET request sends no form"),
        ({"form": "a=1"}, "must be an object or a `$:` expression"),
        ({"form": "$: input.s"}, "form: must be"),
        ({"form": {"a": "$: input.nope"}}, "nope"),
        ({"form": {"a": [{"b[]": 1}]}}, "a key inside another"),
        ({"form": {}, "headers": {"Content-Type": "multipart/form-data"}}, "says otherwise"),
        ({"body": {"a": 1}, "headers": {"Content-Type": FORM}}, "write `form` in place of"),
    ],
)
def test_registration_refuses_a_form_that_cannot_work(action, said):
    (refusal,) = refusals(**action)
    assert said in refusal


def test_registration_accepts_a_computed_content_type():
    assert refusals(form={"a": "$: input.s"}, headers={"Content-Type": "$: input.s ?? ''"}) == []
