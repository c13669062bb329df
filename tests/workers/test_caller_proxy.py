"""Calls through a real proxy, and through a scripted one for what a healthy proxy never does."""

from contextlib import closing

import pytest

from stepwell.local.ports import reserve_port
from stepwell_engine.machine.http import TokenRequest
from stepwell_workers.caller import NotSent
from tests.support.proxy import ENCODED_LOGIN, PASSWORD, ForwardProxy, proxy_environ
from tests.workers.test_caller_rig import PatchedCaller, Server, reply
from tests.workers.test_caller_tls import identity, server_context, tell_name

SHOP = identity("shop.test")


@pytest.fixture(scope="module")
def proxy():
    with closing(ForwardProxy()) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def caller(proxy):
    patched = PatchedCaller(**proxy_environ(proxy.url(), no_proxy="direct.test"))
    yield patched
    patched.stop()


@pytest.fixture(scope="module")
def scripted_pair(proxy):
    server = Server()
    url = proxy.url().replace(f":{proxy.port}", f":{server.port}")
    patched = PatchedCaller(**proxy_environ(url), STEPWELL_EGRESS_DENY="127.0.0.2")
    yield server, patched
    patched.stop()
    server.stop()


@pytest.fixture
def scripted(scripted_pair):
    """A server in the place of a proxy, which connects to nothing, and a caller that uses it."""
    scripted_pair[0].received.clear()
    return scripted_pair


@pytest.fixture
def plain():
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def bank():
    server = Server(tell_name, tls=server_context())
    yield server
    server.stop()


def call_once(environ, url, **options):
    patched = PatchedCaller(**environ)
    try:
        return patched.call(url, only_once=True, **options)
    finally:
        patched.stop()


def test_https_goes_through_a_tunnel_that_keeps_the_login_from_the_server(caller, proxy, bank):
    assert caller.call(bank.url, tls=SHOP).body == b"shop.test"
    assert proxy.connections_to(bank.port) == 1
    assert "proxy-authorization" not in bank.received[0].headers


def test_http_is_forwarded_and_so_is_a_token_request(caller, proxy, plain):
    plain.answers = [reply(200, b'{"access_token": "t"}', "Connection: close")]
    oauth2 = TokenRequest(f"{plain.url}/token", "Basic YTpi", b"")
    assert caller.call(f"{plain.url}/a?b=c", body=b"d", oauth2=oauth2).status == 200
    assert [(seen.target, seen.body) for seen in plain.received] == [
        ("/token", b""),
        ("/a?b=c", b"d"),
    ]
    assert proxy.connections_to(plain.port) == 2


def test_a_name_in_no_proxy_is_reached_directly(caller, proxy, plain):
    assert caller.call(f"http://api.direct.test:{plain.port}").status == 200
    assert proxy.connections_to(plain.port) == 0


def test_a_tunnel_to_a_closed_port_is_a_pre_error(caller, proxy):
    outcome = caller.call(f"https://127.0.0.1:{reserve_port()}", only_once=True)
    assert outcome.code == "pre.error"
    assert f"the proxy 127.0.0.1:{proxy.port} failed" in outcome.message


def test_a_wrong_login_is_a_pre_error_that_does_not_quote_it(proxy, bank):
    outcome = call_once(proxy_environ(proxy.url("canary")), bank.url, tls=SHOP)
    assert (outcome.code, bank.accepted) == ("pre.error", [])
    assert outcome.message.endswith("status 407; check the user and password in HTTPS_PROXY")
    assert "canary" not in outcome.message


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_an_unusable_proxy_is_a_pre_error_and_is_not_bypassed(plain, scheme):
    outcome = call_once(proxy_environ(f"{scheme}://127.0.0.1:{reserve_port()}"), plain.url)
    assert (outcome.code, plain.accepted) == ("pre.error", [])


def test_the_lease_is_checked_after_the_tunnel_is_open(caller, proxy, bank):
    assert isinstance(caller.call(bank.url, tls=SHOP, lease=[False]), NotSent)
    assert (proxy.connections_to(bank.port), bank.received) == (1, [])


def test_a_tunnel_that_breaks_after_the_request_is_no_pre_error(caller, bank):
    bank.answers = [lambda sock: None]
    outcome = caller.call(bank.url, tls=SHOP, only_once=True)
    assert (outcome.code, len(bank.received)) == ("http.disconnected", 1)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (reply(502), "pre.error"),
        (b"nonsense\r\n\r\n", "pre.error"),
        (lambda sock: sock.sendall(reply(200)), "pre.error"),
        (lambda sock: sock.recv(1), "pre.timeout"),
    ],
)
def test_any_failure_of_a_tunnel_has_sent_nothing(scripted, answer, code):
    proxy, caller = scripted
    proxy.answers = [answer]
    timeout_ms = 1000 if code == "pre.timeout" else 20_000
    outcome = caller.call("https://bank.test/pay", only_once=True, timeout_ms=timeout_ms)
    assert outcome.code == code
    assert [(seen.method, seen.target) for seen in proxy.received] == [("CONNECT", "bank.test:443")]


@pytest.mark.parametrize("status", [407, 502])
def test_a_forwarding_proxys_own_answer_is_a_response_without_its_login(scripted, status):
    proxy, caller = scripted
    proxy.answers = [reply(status, f"{PASSWORD} or {ENCODED_LOGIN}?".encode())]
    outcome = caller.call("http://ann:pw@bank.test/pay", only_once=True)
    assert (outcome.status, outcome.body) == (status, b"*** or ***?")
    [seen] = proxy.received
    assert seen.target == "http://bank.test/pay"
    assert seen.headers["proxy-authorization"] == f"Basic {ENCODED_LOGIN}"


@pytest.mark.parametrize(
    "url", ["http://127.0.0.2", "https://127.0.0.2", "http://two.test", "http://missing.test"]
)
def test_egress_rules_apply_to_the_target(scripted, url):
    proxy, caller = scripted
    outcome = caller.call(url)
    assert (outcome.code, proxy.received) == ("pre.error", [])
    assert "STEPWELL_EGRESS_DENY" in outcome.message


def test_without_a_deny_list_the_proxy_may_resolve_a_name_that_the_worker_cannot(plain):
    assert call_once(proxy_environ(plain.url), "http://missing.test/a").status == 200
    assert plain.received[0].target == "http://missing.test/a"
