"""What `auth` and `tls` put in a request, and how their values are hidden."""

from base64 import b64decode
from datetime import timedelta
from urllib.parse import parse_qs

import pytest

from stepwell_engine.machine import slots
from stepwell_engine.machine.credential_sources import sources_of
from stepwell_engine.machine.http import NoResponse, Tls
from tests.engine.test_machine_fetch import fetch
from tests.support.machine import Driver, compiled, response

CLIENT = "token_url: 'http://id.invalid/${ input.realm }/token', client_id: 'a:1', client_secret"


def login(header):
    return b64decode(header.removeprefix("Basic ")).decode()


def test_basic_is_utf_8():
    request = fetch("auth: {basic: {user: žofie, password: 'a:€'}}").request()
    assert login(request.headers["Authorization"]) == "žofie:a:€"


def test_auth_replaces_a_computed_authorization_header():
    driver = fetch("auth: {bearer: new}, headers: '$: input'", input={"AUTHORIZATION": "old"})
    headers = driver.request().headers
    assert (headers["Authorization"], "AUTHORIZATION" in headers) == ("Bearer new", False)


def test_oauth2_gives_the_caller_a_request_for_a_token():
    fields = f"auth: {{oauth2: {{{CLIENT}: 'b+ é', scope: read write, audience: '$: null'}}}}"
    request = fetch(fields, input={"realm": "x/y"}).request()
    assert request.oauth2.url == "http://id.invalid/x%2Fy/token"
    assert login(request.oauth2.authorization) == "a%3A1:b%2B%20%C3%A9"
    form = parse_qs(request.oauth2.form.decode(), keep_blank_values=True)
    assert form == {"grant_type": ["client_credentials"], "scope": ["read write"]}
    assert "Authorization" not in request.headers


def test_null_leaves_a_tls_key_out():
    fields = "tls: {ca: '$: input.ca', cert: '$: input.cert', key: '$: input.key'}"
    assert fetch(fields, input={"cert": "c", "key": "k"}).request().tls == Tls(None, "c", "k")
    assert fetch(fields, input={}).request().tls is None


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ("auth: {basic: {user: 'a:b', password: c}}", "pre.error"),
        ("tls: {cert: a, key: '$: null'}", "pre.error"),
        (f"auth: {{oauth2: {{{CLIENT}: b}}}}", "pre.auth"),
        ("auth: {bearer: '$: null'}", "engine.expression"),
    ],
)
def test_unusable_credentials_send_nothing(fields, code):
    assert fetch(fields, input={"realm": ".."}).step().ending == ("failed", code)


def test_pre_auth_leaves_an_only_once_task_safe_to_retry():
    driver = fetch(f"auth: {{oauth2: {{{CLIENT}: b}}}}", "only_once: true", input={"realm": "a"})
    assert driver.step(NoResponse("pre.auth", "no token")).instance.repeatable


@pytest.mark.parametrize(
    "auth",
    [
        "bearer: canary-1",
        "basic: {user: ida, password: canary-1}",
        "basic: {user: canary-1, password: ''}",
        f"oauth2: {{{CLIENT}: canary-1}}",
    ],
)
@pytest.mark.parametrize("status", [200, 403])
def test_a_credential_that_comes_back_is_hidden(auth, status):
    driver = fetch(f"auth: {{{auth}}}, result_schema: {{}}", input={"realm": "a"})
    request = driver.request()
    header = request.oauth2.authorization if request.oauth2 else request.headers["Authorization"]
    driver.step(response(status, {"header": header, "plain": "canary-1", "ok": "fine"}))
    shown = f"{driver.log} {driver.instance.error}"
    assert "fine" in shown
    assert "canary" not in shown
    assert header.split()[1] not in shown
    if status == 200:
        marks = driver.value(slots.MARKS)["slots"][slots.task_output("pay")]
        assert marks == {"header": True, "plain": True}


@pytest.mark.parametrize("auth", ["bearer: 'k${ now }'", "basic: {user: a, password: 'k${ now }'}"])
def test_a_credential_that_changes_with_the_clock_is_hidden_when_it_comes_back(auth):
    driver = fetch(f"auth: {{{auth}}}")
    driver.more_facts = {"claimed_at": driver.now}
    sent = driver.request().headers["Authorization"].split()[1]
    driver.now += timedelta(seconds=2)
    driver.step(response(401, body=f"bad {sent}".encode()))
    assert driver.instance.error.endswith("bad ***")
    assert sent not in str(driver.log)


def logging_in(bearer, output="'$: self.result'"):
    return f"""
        input_schema: {{}}
        config_schema: {{type: object, properties: {{key: {{type: string, default: k}}}}}}
        tasks:
          - id: login
            action: {{type: fetch, url: a, result_schema: {{type: object}}}}
            output: {output}
            switch: next
          - {{id: use, action: {{type: fetch, url: a, auth: {{bearer: "{bearer}"}}}}, switch: end}}
        """


@pytest.mark.parametrize(
    ("bearer", "input", "config"),
    [
        ("$: input.a.b", {"a": {"b": True}}, False),
        ("$: input.live ? trim(input.a) : config.key", {"a": True}, {"key": True}),
        ("v1 ${ input.a ?? input.b[0].c }", {"a": True, "b": {"[]": {"c": True}}}, False),
        ("$: input.keys[input.tenant]", {"keys": True}, False),
    ],
)
def test_what_a_credential_is_read_from_is_marked(bearer, input, config):
    sources = sources_of(compiled(logging_in(bearer)))
    assert (sources.input, sources.config) == (input, config)


@pytest.mark.parametrize(
    ("output", "marks"),
    [
        ("'$: self.result'", {"result": {"t": True}}),
        ("{t: '$: self.headers.token', u: '$: self.result.u'}", {"headers": {"token": True}}),
    ],
)
def test_a_credential_is_followed_back_through_an_output(output, marks):
    found = sources_of(compiled(logging_in("$: outputs.login.t", output))).results["login"]
    assert found == marks


def test_an_output_that_reads_itself_is_not_followed_for_ever():
    text = logging_in(
        "$: outputs.login.t", "'$: self.previous.a ?? self.previous.b ?? self.result'"
    )
    assert sources_of(compiled(text)).results["login"]["result"]["t"] is True


@pytest.mark.parametrize("body", [{"t": "canary", "user": "ida"}, ["canary"]])
def test_a_token_is_hidden_by_the_task_that_fetches_it(body):
    driver = Driver(logging_in("$: outputs.login.t")).step(response(json=body))
    assert "canary" not in str(driver.log)
    if isinstance(body, dict):
        assert "ida" in str(driver.log)
        assert driver.request().headers["Authorization"] == "Bearer canary"


def test_a_fetch_without_credentials_stores_no_marks():
    assert slots.MARKS not in fetch("tls: {ca: a}").step(response()).values
