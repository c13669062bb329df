import json
import re
import socket
from decimal import Decimal

import pytest

from tests.support.registry import plain

MIB = 1024 * 1024
NOBODY = "5d0c1f0e-7b1a-4c55-9a57-3f2d8e6b4a10"


def exchange(api, request):
    """Send bytes that no HTTP client would, and return the status and the body."""
    with socket.create_connection(("127.0.0.1", api.stack.port), timeout=30) as connection:
        connection.sendall(request)
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)


def test_health_answers_at_both_paths(api):
    healthy = {"status": "ok", "database": "postgres"}
    assert api.get("/healthz") == healthy
    assert exchange(api, b"GET /healthz HTTP/1.0\r\n\r\n") == (200, healthy)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b"", "empty"),
        (b"null", "object"),
        (b"[]", "object"),
        (b'{"process": "a"} x', "JSON"),
        (b'{"process": "\\ud800"}', "JSON"),
        (b'{"process": "\xff"}', "JSON"),
        (b'{"process": "a", "input": Infinity}', "JSON"),
        (b'{"process": "a", "input": 1e1000}', "1000 digits"),
        (b'{"process": "a", "input": ' + b"[" * 128 + b"]" * 128 + b"}", "128 levels"),
        pytest.param(b"[" * MIB, "128 levels", id="a large, deep body"),
        (b"{}", "process"),
        (b'{"process": null}', "process"),
        (b'{"process": ""}', "process: must not be empty"),
        (b'{"process": 4}', "process: must be a string"),
        (b'{"process": "a\\u0000"}', "control character"),
        (b'{"process": "' + b"a" * 256 + b'"}', "255 characters"),
        (b'{"process": "a", "channel": "\\u0000"}', "channel"),
        (b'{"process": "a", "chanel": "b"}', 'did you mean "channel"'),
        (b'{"process": "a", "version": 1.5}', "version"),
        (b'{"process": "a", "version": false}', "version"),
        (b'{"process": "a", "version": 2147483648}', "0 to 2147483647"),
        (b'{"process": "a", "wait_ms": "1"}', "0 to 30000"),
    ],
)
def test_a_bad_body_is_refused_with_its_reason(api, body, text):
    status, code, error = api.refusal("POST", "/instances", data=body)
    assert (status, code) == (400, "invalid")
    assert text in error


@pytest.mark.parametrize(
    "path",
    [
        "/instances?process=a%00",
        "/instances?error_code=%00",
        "/instances?parent_id=mother",
        "/instances?version=-1",
        "/instances?version=2147483648",
        "/instances?limit=1.0",
        "/instances?limit=%D9%A3",
        "/instances?limit=" + "9" * 5000,
        "/instances?created_after=-1",
        "/instances?updated_before=" + "9" * 30,
        "/instances?before=%00",
        "/definitions?name=%00",
        "/definitions?sort=updated",
        "/definitions/a?channel=%00",
        f"/instances/{NOBODY}?wait_ms=soon",
        f"/instances/{NOBODY}/logs?level=loud",
        f"/instances/{NOBODY}/logs?recursive=yes",
        "/instances?process=" + "a" * 9000,
    ],
    ids=lambda path: path[:70],
)
def test_a_bad_parameter_is_a_400(api, path):
    assert api.refusal("GET", path)[:2] == (400, "invalid")


def test_empty_parameters_are_absent_and_resolve_is_ignored(api):
    page = api.get("/instances?limit=&status=&after=&before=&sort=&resolve=true")
    assert (page["page"]["size"], page["page"]["sort"]) == (20, "created")


def test_every_route_refuses_an_unknown_parameter_and_an_unknown_field(api):
    paths = api.get("/openapi.json")["paths"]
    # Its query and body are a third party's own.
    del paths["/api/hooks/{name}"]
    for path, methods in paths.items():
        address = re.sub(r"{\w+}", NOBODY, path)
        for method in methods:
            for query, body in (("?flavour=", None), ("", {"flavour": 1})):
                reply = api.request(method, address + query, body)
                assert reply.status_code == 400, (method, path, query)
                assert "flavour" in reply.text or path.endswith("/validate"), (method, path, query)


@pytest.mark.parametrize(
    ("method", "path", "body", "words"),
    [
        ("GET", "/instances?stauts=failed", None, 'parameter "stauts"; did you mean "status"?'),
        ("GET", "/instances?status=failed&status=paused", None, '"status" takes only one value'),
        ("POST", f"/instances/{NOBODY}/retry", {"force": True}, '"force" goes in the query'),
        ("POST", f"/instances/{NOBODY}/cancel", [1], "this route takes no body"),
    ],
)
def test_what_would_be_ignored_is_refused_with_the_fix(api, method, path, body, words):
    status, _, text = api.refusal(method, path, body)
    assert (status, words in text) == (400, True), text


@pytest.mark.parametrize("body", [b"", b"{}", b"null", b"\n"])
def test_a_route_without_a_body_takes_one_that_says_nothing(api, body):
    assert api.refusal("POST", f"/instances/{NOBODY}/retry?resolve=1", data=body)[0] == 404


@pytest.mark.parametrize(
    "path",
    ["/instances/%00", "/instances/%ff/logs", "/definitions/%00", "/definitions/", "//instances"],
)
def test_a_path_that_names_nothing_is_a_404(api, path):
    assert api.refusal("GET", path)[:2] == (404, "not_found")


def test_a_route_without_its_prefix_is_a_404_that_says_so(api):
    for method, path in [("GET", "/instances"), ("POST", "/external-tasks/claim")]:
        reply = api.request(method, path)
        assert reply.status_code == 404
        assert "routes begin with /api" in reply.json()["error"]
    assert "routes begin" not in api.refusal("GET", "/nothing")[2]


@pytest.mark.parametrize("token", ["nonsense", NOBODY, f"{NOBODY}.", f"{NOBODY}.1.1.1"])
def test_a_malformed_task_token_is_a_400(api, token):
    for route, body in [
        ("resolve", {"token": token}),
        ("release", {"token": token}),
        ("renew", {"worker_id": "w", "tokens": [f"{NOBODY}.1.1", token]}),
    ]:
        status, _, text = api.refusal("POST", f"/external-tasks/{route}", body)
        assert (status, "malformed" in text) == (400, True)


def test_a_405_says_which_methods_there_are(api):
    response = api.send("PATCH", "/definitions")
    assert (response.status_code, response.json()["code"]) == (405, "method_not_allowed")
    assert {"GET", "PUT"} <= set(response.headers["Allow"].split(", "))


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("excess", "status"), [(0, 200), (1, 413), (MIB, 413)])
def test_a_body_may_be_ten_mebibytes_and_no_more(api, chunked, excess, status):
    body = json.dumps([plain("padded")]).encode().ljust(10 * MIB + excess)
    response = api.send("POST", "/definitions/validate", data=iter([body]) if chunked else body)
    assert response.status_code == status
    assert status == 200 or "10 MiB" in response.json()["error"]


@pytest.mark.parametrize(
    "request_text",
    [
        b"hello\r\n\r\n",
        b"GET /api/instances?process=\xff HTTP/1.0\r\n\r\n",
        b"POST /api/instances HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
        b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
        b"POST /api/instances HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\nno trailer\r\n\r\n",
    ],
)
def test_broken_http_gets_the_error_body(api, request_text):
    status, body = exchange(api, request_text)
    assert (status, body["code"]) == (400, "invalid")


def test_a_payload_keeps_every_digit_and_character(api, name):
    payload = {"z": Decimal("0.10"), "a": [10**40 + 1, Decimal("1E-30")], "s": "a\x00ž😀"}
    api.ok("PUT", "/definitions", plain(name, input_schema={}))
    started = api.ok("POST", "/instances", {"process": name, "input": payload})

    text = api.send("GET", f"/instances/{started['id']}").content.decode()
    assert f'{{"z":0.10,"a":[1{"0" * 39}1,0.{"0" * 29}1],"s":"a\\u0000ž😀"}}' in text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example", "Origin": "http://127.0.0.1.elsewhere.example"},
    ],
)
def test_a_request_from_another_site_changes_nothing(api, name, headers):
    assert api.refusal("PUT", "/definitions", plain(name), headers=headers)[:2] == (
        403,
        "forbidden",
    )
    assert api.get("/definitions", name=name)["items"] == []


@pytest.mark.parametrize("host", ["localhost:8448", "LOCALHOST", "127.0.0.1:9", "[::1]:8448"])
def test_a_request_from_the_servers_own_site_is_served(api, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert api.send("GET", "/instances", headers=headers).status_code == 200
