from dataclasses import replace
from decimal import Decimal

import pytest

from stepwell_engine.machine import slots
from stepwell_engine.machine.events import Withheld, Woken
from stepwell_engine.machine.http import MAX_RESPONSE_BYTES, NoResponse, Redirect
from stepwell_schema.values import loads
from tests.support.machine import ID, NOON, Driver, response

ACCEPT = "application/json, */*;q=0.5"
IDENTITY = {
    "X-Stepwell-Instance-Id": ID,
    "X-Stepwell-Root-Id": ID,
    "X-Stepwell-Task-Id": "pay",
    "X-Genroc-Instance-Id": ID,
    "X-Genroc-Task-Id": "pay",
}


def fetch(fields="", task="", *, url="http://shop.invalid/pay", input=None):
    return Driver(
        f"""
        input_schema: {{}}
        tasks:
          - {{id: pay, action: {{type: fetch, url: "{url}", {fields}}}, switch: end, {task}}}
        """,
        input,
    )


# Requests


def test_the_default_request_is_a_bare_post_that_names_its_instance():
    request = fetch().request()
    assert (request.method, request.body, request.timeout_ms) == ("POST", None, 30_000)
    assert request.headers == {"Accept": ACCEPT, **IDENTITY}


@pytest.mark.parametrize(
    ("fields", "body", "content_type"),
    [
        ("body: {sum: '$: 0.1 + 0.2'}", b'{"sum":0.3}', "application/json"),
        ("body: false", b"false", "application/json"),
        ("body: žal", "žal".encode(), None),
        ("body: ''", b"", None),
        ("body: '$: null'", None, None),
        ("body: {a: 1}, method: \"${ ' get ' }\"", None, None),
    ],
)
def test_a_body_is_text_or_json_by_its_value(fields, body, content_type):
    request = fetch(fields).request()
    assert (request.body, request.headers.get("Content-Type")) == (body, content_type)


def test_headers_override_the_content_type_and_never_the_identity():
    forged = "x-genroc-task-id: forged, x-stepwell-root-id: forged"
    request = fetch(f"body: 1, headers: {{CONTENT-TYPE: a/b, {forged}}}").request()
    assert request.headers == {"Accept": ACCEPT, "CONTENT-TYPE": "a/b", **IDENTITY}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://a.invalid/x", "http://a.invalid/x?B=1&B=true&a%20b=%2F%C5%BE~"),
        ("http://a.invalid/x?", "http://a.invalid/x?B=1&B=true&a%20b=%2F%C5%BE~"),
        ("http://a.invalid/x?z=1#top", "http://a.invalid/x?z=1&B=1&B=true&a%20b=%2F%C5%BE~"),
    ],
)
def test_a_query_is_sorted_escaped_and_appended(url, expected):
    fields = "query: {a b: /ž~, B: [1, null, true], gone: '$: null', none: []}"
    assert fetch(fields, url=url).request().url == expected


@pytest.mark.parametrize(
    ("fields", "task", "input"),
    [
        ("method: '$: input'", "", None),
        ("headers: '$: input'", "", {"X-Count": 3}),
        ("headers: '$: input'", "", []),
        ("query: '$: input'", "", {"a": {"b": 1}}),
        ("query: '$: input'", "", {"a": [[1]]}),
        ("accepted_status: '$: input'", "", [200]),
        ("", "timeout: '$: input'", 0),
        ("", "timeout: '$: input'", -1),
        ("", "timeout: '$: input'", "0s"),
        ("", "timeout: '$: input'", "soon"),
    ],
)
def test_a_request_with_an_unusable_field_is_not_sent(fields, task, input):
    assert fetch(fields, task, input=input).step().ending == ("failed", "engine.expression")


def test_the_log_does_not_show_a_password_in_the_url():
    entry = fetch(url="https://ann:hunter2@shop.invalid/a@b").decide().entry
    assert loads(entry.meta)["url"] == "https://***@shop.invalid/a@b"


# Responses

JSON = {"content-type": "application/json"}
INTEGER = "result_schema: {type: integer}"
DECLARED = "responses: {'200': {type: integer}, '202': null, 4xx: {type: string}}"


@pytest.mark.parametrize(
    ("fields", "status", "body", "code"),
    [
        ("", 204, b"", None),
        ("", 200, b"\xef\xbb\xbf {} ", None),
        ("", 200, b"{} x", "output.parse"),
        ("", 200, b"[" * 129 + b"]" * 129, "output.parse"),
        ("", 200, b"1e1001", "output.parse"),
        ("", 200, b'"\xff"', "output.parse"),
        ("", 200, b" " * (MAX_RESPONSE_BYTES + 1), "output.too_large"),
        ("", 500, b" " * (MAX_RESPONSE_BYTES + 1), "http.500"),
        ("accepted_status: ['404']", 200, b"", "http.200"),
        ("accepted_status: []", 201, b"", None),
        (INTEGER, 200, b" ", "output.parse"),
        (INTEGER, 200, b"1.5", "output.invalid"),
        (INTEGER, 500, b"oops", "http.500"),
        (DECLARED, 200, b"", "output.invalid"),
        (DECLARED, 201, b"1", "http.201"),
        (DECLARED, 202, b"{}", None),
        (DECLARED, 409, b'"taken"', "http.409"),
        (DECLARED, 409, b"7", "output.invalid"),
        (DECLARED, 409, b"<p>", "output.parse"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_response_is_judged_by_its_status_and_its_declared_body(fields, status, body, code):
    reply = response(status, body=body, headers=JSON)
    assert fetch(fields).step(reply).instance.error_code == code


@pytest.mark.parametrize(
    ("fields", "content_type", "status", "code"),
    [
        ("", "text/html", 200, None),
        ("", "application/x-ndjson", 200, None),
        ("", None, 200, None),
        ("", "Application/JSON; charset=utf-8", 200, "output.parse"),
        ("", "application/problem+json", 200, "output.parse"),
        ("responses: {'200': null}", "application/json", 200, None),
        ("responses: {'404': null}", "application/json", 404, "http.404"),
        ("responses: {'200': {}}", "text/html", 200, "output.parse"),
        ("responses: {'200': {}}, accepted_status: [2xx]", "text/html", 201, None),
        ("result_schema: {}", "text/html", 200, "output.parse"),
    ],
)
def test_a_body_is_parsed_if_it_is_declared_or_says_json(fields, content_type, status, code):
    headers = {"content-type": content_type} if content_type else {}
    run = fetch(fields).step(response(status, body=b"ok", headers=headers))
    assert run.instance.error_code == code


@pytest.mark.parametrize(("body", "code"), [(b"ok", "output.parse"), (b"7", "seven")])
def test_a_body_that_the_switch_reads_is_parsed_whatever_its_type(body, code):
    run = Driver("""
        tasks:
          - id: ask
            action: {type: fetch, url: "http://a.invalid"}
            switch: [{case: self.result == 7, raise: {code: seven, message: m}}, {goto: end}]
    """).step(response(body=body, headers={"content-type": "text/html"}))
    assert run.instance.error_code == code


@pytest.mark.parametrize("fields", ["", "responses: {'200': null}"])
@pytest.mark.parametrize("body", [b'{"access_token": "t-77"}', b'{"access_token": "t-77"'])
def test_an_accepted_body_without_a_schema_is_logged_by_its_size(fields, body):
    run = fetch(fields).step(response(body=body, headers=JSON))
    assert loads(run.log[0].meta) == {"status": 200, "bytes": len(body)}
    assert "t-77" not in repr(run.log)


def in_charset(name, body, status=200):
    headers = {"content-type": f"application/json; charset={name}"}
    return fetch("result_schema: {}").step(response(status, body=body, headers=headers))


@pytest.mark.parametrize("name", ["ISO-8859-15", '"windows-1252"', "utf-16", "utf8"])
def test_a_body_is_decoded_by_its_declared_charset(name):
    body = '"5 €"'.encode(name.strip('"'))
    assert in_charset(name, body).value("outputs.pay") == "5 €"
    assert in_charset(name, body, 500).value(slots.FINAL_ERROR)["message"] == '"5 €"'


@pytest.mark.parametrize("name", ["klingon", "ascii", "utf-8", "hex", "punycode", "undefined"])
def test_a_charset_is_never_guessed(name):
    assert in_charset(name, b'"5 \xa4"').ending == ("failed", "output.parse")
    assert in_charset(name, b'"5 \xa4"', 500).ending == ("failed", "http.500")


def test_a_redirect_that_was_not_followed_says_where_it_pointed():
    moved = response(301, body=b"<p>", headers={"location": "https://ann:pw@new.invalid/pay"})
    run = fetch().step(moved)
    assert run.ending == ("failed", "http.301")
    assert run.instance.error.endswith("not followed, to https://***@new.invalid/pay")
    assert fetch("accepted_status: ['301']").step(moved).ending == ("completed", None)


def redirected(url, secret, answer):
    return Driver(
        f"""
        input_schema: {{type: string, secret: true}}
        tasks: [{{id: get, action: {{type: fetch, url: "{url}"}}, switch: end}}]
        """,
        secret,
    ).step(answer)


@pytest.mark.parametrize("answer", [response(), NoResponse("http.timeout", "late")])
def test_each_hop_is_logged_without_secrets(answer):
    hops = (Redirect(307, "http://a.invalid/b?key=k%2077"), Redirect(303, "http://c.invalid/"))
    run = redirected("http://a.invalid/?key=${ input }", "k 77", replace(answer, redirects=hops))
    assert [(entry.event, entry.message, loads(entry.meta)) for entry in run.log[:2]] == [
        ("action_redirected", "to http://a.invalid/b?key=***", {"status": 307}),
        ("action_redirected", "to http://c.invalid/", {"status": 303}),
    ]


def test_a_redirect_does_not_show_a_part_of_a_secret_url():
    moved = response(301, body=b"See /hooks/k77/", headers={"location": "/hooks/k77/"})
    answer = replace(moved, redirects=(Redirect(307, "https://a.invalid/hooks/k77"),))
    run = redirected("$: input", "http://a.invalid/hooks/k77", answer)
    assert run.ending == ("failed", "http.301")
    assert "k77" not in repr([run.log, run.instance.error, run.value(slots.FINAL_ERROR)])


@pytest.mark.parametrize(("declared", "result"), [("'200'", None), ("'404'", 7)])
def test_an_undeclared_status_has_a_null_result_beside_a_declared_one(declared, result):
    fields = f"accepted_status: [2xx], responses: {{{declared}: {{type: integer}}}}"
    driver = fetch(fields, "output: '$: self.result'").step(response(201, 7))
    assert (driver.ending, driver.value("outputs.pay")) == (("completed", None), result)
    broken = response(201, body=b"{", headers=JSON)
    assert fetch(fields).step(broken).instance.error_code == "output.parse"


def test_a_declared_result_is_exported_with_every_digit():
    run = fetch("result_schema: {type: number}").step(response(body=b"0.1234567890123456789010"))
    assert run.values["outputs.pay"] == "0.1234567890123456789010"
    assert run.value("outputs.pay") == Decimal("0.123456789012345678901")


def test_a_declared_error_body_is_the_error_s_data():
    run = fetch(DECLARED).step(response(409, "taken"))
    assert run.value(slots.FINAL_ERROR) == {
        "code": "http.409",
        "message": '"taken"',
        "task": "pay",
        "data": "taken",
    }


def test_an_error_message_is_cut_to_whole_characters_and_can_be_stored():
    run = fetch().step(response(500, body=b" \x00\xff" + "ž".encode() * 400))
    assert run.value(slots.FINAL_ERROR)["message"] == "\x00\ufffd" + "ž" * 254
    stored = [run.instance.error, *(entry.data or "" for entry in run.log)]
    assert not any("\x00" in text for text in stored)


def test_a_large_payload_is_cut_in_the_log_and_marked():
    entry = fetch("result_schema: {}").step(response(json="x" * 70_000)).log[0]
    assert len(entry.data) == 1024
    assert loads(entry.meta) == {"status": 200, "bytes": 70_002, "truncated": True}


# Retries


def retrying(policy, more=""):
    return fetch(task=f"on_error: [{{code: [pre.%, http.503], retry: {policy}, {more}}}]")


def test_waits_grow_by_the_factor_up_to_the_cap():
    run = retrying("{attempts: 4, delay: 100ms, factor: 3, max_delay: 1s}")
    assert [run.step(response(503)).wait_ms for _ in range(4)] == [100, 300, 900, 1000]
    assert (run.instance.phase, run.instance.retry_count) == ("backoff", 4)
    assert run.value(slots.ERROR) is None
    assert run.step(response(503)).ending == ("failed", "http.503")


def test_jitter_takes_off_half_at_most():
    run = retrying("1")
    run.jitter = 0.0
    assert run.step(response(503)).wait_ms == 500


def test_a_very_late_retry_does_not_overflow():
    run = retrying("{attempts: 1e30, factor: 1e100}")
    run.instance.retry_count = 10**18
    assert run.step(response(503)).wait_ms == 300_000


def test_the_default_cap_rises_to_a_longer_delay():
    assert retrying("{attempts: 1, delay: 1h}").step(response(503)).wait_ms == 3_600_000


@pytest.mark.parametrize(
    "policy",
    [
        "{attempts: '$: -1'}",
        "{attempts: '$: 0', delay: '$: 0'}",
        "{attempts: 1, delay: '$: 1.5'}",
        "{attempts: 1, factor: '$: 0.5'}",
        "{attempts: 1, delay: 2s, max_delay: '$: 1000'}",
        "{attempts: 1, delay: '$: 2000', max_delay: 1s}",
    ],
)
def test_a_computed_option_out_of_bounds_fails_the_instance(policy):
    assert retrying(policy).step(response(503)).ending == ("failed", "engine.expression")


def test_an_error_route_back_to_the_task_resets_its_counter():
    run = retrying("1", "goto: $pay").step(response(503)).step(response(503))
    assert (run.instance.phase, run.instance.retry_count) == ("ready", 0)


# only_once

ONCE = "only_once: true, on_error: [{code: [pre.%, http.503], not_reached: true, retry: 3}]"


def test_an_attempt_that_was_cut_short_is_repeated_without_spending_a_retry():
    run = fetch()
    assert run.decide(Woken(expiries=1)).request.url == "http://shop.invalid/pay"


def test_an_only_once_attempt_that_was_cut_short_is_not_repeated():
    run = fetch(task=ONCE).step(Woken(expiries=1))
    assert run.ending == ("failed", "only_once.interrupted")


def test_only_once_retries_what_never_arrived():
    run = fetch(task=ONCE).step(NoResponse("pre.error", "refused")).step(response(503))
    assert run.instance.retry_count == 2


def test_only_once_never_retries_after_a_redirect_that_was_acted_on():
    assert fetch(task=ONCE).step(response(503, acted_on=True)).ending == ("failed", "http.503")


def test_a_withheld_request_is_simply_due_again():
    run = fetch(task=ONCE).step(Withheld())
    assert (run.instance.status, run.instance.due_at, run.log) == ("running", NOON, [])


def test_a_fetch_that_routing_reaches_waits_for_a_step_of_its_own():
    run = Driver("""
        tasks:
          - {id: first, switch: next}
          - {id: pay, only_once: true, action: {type: fetch, url: "http://a.invalid"}, switch: end}
    """).step(Woken(expiries=1))
    assert (run.instance.task, run.instance.due_at) == ("pay", NOON)
    assert run.request().only_once
