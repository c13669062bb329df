"""The egress policy on real sockets, all of them on loopback."""

import sys

import pytest

from stepwell import Client
from tests.workers.test_caller_rig import PatchedCaller, Server, redirect, reply

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="listens on 127.0.0.2")

ONLY_ONE = {"STEPWELL_EGRESS_DENY": "127.0.0.0/8", "STEPWELL_EGRESS_ALLOW": "127.0.0.1"}


@pytest.fixture(scope="module")
def caller():
    patched = PatchedCaller(**ONLY_ONE)
    yield patched
    patched.stop()


@pytest.fixture
def denied():
    server = Server(host="127.0.0.2")
    yield server
    server.stop()
    assert server.accepted == []


@pytest.fixture
def allowed(denied):
    server = Server(port=denied.port)
    yield server
    server.stop()


@pytest.mark.parametrize("host", ["127.0.0.2", "[::ffff:127.0.0.2]"])
def test_a_refused_first_hop_is_a_pre_error(caller, denied, host):
    outcome = caller.call(f"http://{host}:{denied.port}")
    assert outcome.code == "pre.error"
    assert "127.0.0.0/8, which STEPWELL_EGRESS_DENY refuses" in outcome.message


def test_a_name_is_judged_by_what_it_resolves_to():
    server, caller = Server(), PatchedCaller(STEPWELL_EGRESS_DENY="127.0.0.1")
    outcomes = [caller.call(f"http://{host}:{server.port}") for host in ("a.test", "127.1")]
    caller.stop()
    server.stop()
    assert [outcome.code for outcome in outcomes] == ["pre.error", "pre.error"]
    assert server.accepted == []


def test_a_refused_address_of_a_name_is_passed_over(caller, allowed):
    assert caller.call(f"http://two.test:{allowed.port}").status == 200


def test_a_refused_redirect_is_a_disconnection(caller, allowed, denied):
    allowed.answers = [reply(), redirect(303, denied.url)]
    assert caller.call(allowed.url).status == 200
    outcome = caller.call(allowed.url)
    assert outcome.code == "http.disconnected"
    assert "STEPWELL_EGRESS_DENY" in outcome.message


def test_a_worker_applies_its_settings(stack, denied):
    stack.start_worker(ONLY_ONE, wait=False)
    stack.start_api()
    task = {"id": "call", "action": {"type": "fetch", "url": denied.url}, "switch": "end"}
    with Client(stack.url) as client:
        client.put_definition({"name": "pay", "tasks": [task]})
        instance = client.wait(client.start("pay").id, timeout_s=30)
    assert (instance.status, instance.error_code) == ("failed", "pre.error")
    assert "STEPWELL_EGRESS_DENY" in instance.error
