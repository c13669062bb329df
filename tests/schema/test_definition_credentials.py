"""What registration accepts and refuses in a fetch's `auth` and `tls`."""

import jsonschema
import pytest

from stepwell_schema.checker import check_types
from stepwell_schema.definition import read_definition
from stepwell_schema.definition.json_schema import process_schema
from stepwell_schema.problems import path_text
from tests.support.machine import document

CLIENT = "token_url: 'https://a.test', client_id: a, client_secret: b"


def definition(fields, task=""):
    return document(f"""
        input_schema: {{required: [n], properties: {{n: {{type: integer}}, s: {{type: string}}}}}}
        tasks: [{{id: t, action: {{type: fetch, url: a, {fields}}}, switch: end, {task}}}]
        """)


def problems_of(fields, task=""):
    compiled, problems = read_definition(definition(fields, task))
    return problems or check_types(compiled, lambda _: None)


@pytest.mark.parametrize(
    "fields",
    [
        "auth: {bearer: '${ input.n }', basic: null}",
        "auth: {basic: {user: key, password: ''}}",
        f"auth: {{oauth2: {{{CLIENT}, scope: '$: input.s', audience: b}}}}",
        "tls: {ca: '$: input.s', cert: '$: input.s', key: '$: input.s'}",
    ],
)
def test_the_reader_and_the_editors_schema_accept(fields):
    assert problems_of(fields) == []
    jsonschema.validate(definition(fields), process_schema())


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ("auth: {}", "auth", "exactly one of"),
        ("auth: {bearer: a, basic: {user: a, password: b}}", "auth", "exactly one of"),
        ("auth: {bearer: ''}", "auth.bearer", "must not be empty"),
        ("auth: {baerer: a}", "auth.baerer", 'did you mean "bearer"'),
        ("auth: {basic: {user: a}}", "auth.basic.password", "is required"),
        ("auth: {basic: {user: a, password: 1234}}", "auth.basic.password", "put it in quotes"),
        ("auth: {oauth2: {client_id: a, client_secret: b}}", "auth.oauth2.token_url", "required"),
        (
            "auth: {bearer: a}, headers: {authorization: b}",
            "headers.authorization",
            "beside `auth`",
        ),
        ("auth: {bearer: '$: input.n'}", "auth.bearer", "string"),
        ("auth: {bearer: '$: input.s'}", "auth.bearer", "null"),
        ("tls: {cert: a}", "tls.key", "is required beside `cert`"),
        ("tls: {key: a}", "tls.cert", "is required beside `key`"),
        ("tls: {ca: '$: input.nothing'}", "tls.ca", "nothing"),
    ],
)
def test_a_fault_is_reported_once_at_its_place(fields, place, words):
    [problem] = problems_of(fields)
    assert path_text(problem.path[3:]) == place
    assert words in problem.message


def test_the_editors_schema_knows_the_keys_inside():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(definition("auth: {basic: {user: a, pass: b}}"), process_schema())


def test_only_a_fetch_with_oauth2_gets_pre_auth_and_may_always_retry_it():
    rule = "only_once: true, on_error: [{code: [pre.auth], retry: 2}]"
    assert problems_of(f"auth: {{oauth2: {{{CLIENT}}}}}", rule) == []
    [problem] = problems_of("auth: {bearer: a}", rule)
    assert problem.message.endswith("that takes `auth` with `oauth2`")
