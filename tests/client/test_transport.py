"""The client against a scripted server, for what a healthy Stepwell never does."""

import enum
import os
import pickle
import select
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest
import trustme
import urllib3

import stepwell
from stepwell import Client
from stepwell_client.connections import LongPoll
from stepwell_client.transport import Transport
from tests.support.remote import Reply

STARTED = {"id": "i", "process": "p", "version": 1, "status": "running"}
TIME = "2026-01-02T03:04:05Z"


def instance(status):
    times = {"created_at": TIME, "updated_at": TIME}
    fields = {"status": status, "task": "a", "retry_count": 0, "context": {}}
    return Reply(json=STARTED | times | fields)


def page(*items):
    return Reply(json={"items": items, "page": {}})


def entry(second, event):
    time = f"2026-01-02T03:04:{second:02}.000Z"
    return {"time": time, "instance": "i", "depth": 0, "level": "info", "event": event}


@pytest.fixture
def client(remote, connect):
    with connect(remote.url(), token="") as client:
        yield client


def test_the_url_and_token_come_from_arguments_then_the_environment(remote, monkeypatch, connect):
    remote.script("/stepwell/api/healthz", Reply(json={}))
    monkeypatch.setenv("STEPWELL_URL", remote.url("/stepwell/"))
    monkeypatch.setenv("STEPWELL_TOKEN", "outer\n")
    for token in (None, "given", ""):
        with connect(token=token) as client:
            client.health()
    sent = [call.headers["Authorization"] for call in remote.calls("/stepwell/api/healthz")]
    assert sent == ["Bearer outer", "Bearer given", None]
    monkeypatch.delenv("STEPWELL_URL")
    assert repr(Client()) == "Client('http://127.0.0.1:8448')"


def test_netrc_is_ignored(remote, client, monkeypatch, tmp_path):
    (tmp_path / ".netrc").write_text("default login someone password secret")
    monkeypatch.setenv("HOME", str(tmp_path))
    remote.script("/api/healthz", Reply(json={}))
    client.health()
    assert "Authorization" not in remote.calls("/api/healthz")[0].headers


@pytest.mark.parametrize(
    "options",
    [
        {"url": "localhost:8448"},
        {"url": "http://host:port"},
        {"url": "http://me:secret@host"},
        {"token": "secret\r\nX: y"},
        {"timeout_s": 0},
    ],
)
def test_bad_settings_are_refused_without_showing_secrets(options, connect):
    with pytest.raises(stepwell.Invalid) as caught:
        connect(**options)
    assert "secret" not in str(caught.value)


def test_numbers_are_sent_as_written(remote, client):
    remote.script("/api/instances", Reply(json=STARTED))
    size = enum.StrEnum("Size", ["small"])
    client.start("p", (0.1, 1e22, Decimal("19.90"), 2**53 + 1, True, size.small))
    sent = '[0.1,10000000000000000000000,19.90,9007199254740993,true,"small"]'
    assert sent in remote.calls("/api/instances")[0].text


def endless():
    cycle = []
    cycle.append(cycle)
    return cycle


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (float("nan"), "input.a: NaN is not a JSON number"),
        (Decimal("1e999999999"), "limit of 1000 digits"),
        ({1, 2}, "input.a: a value of type set is not JSON"),
        ({1: 2}, "the key 1 is not a string"),
        ("\ud800", "unpaired surrogate"),
        (endless(), "limit of 128 levels"),
    ],
    ids=range(6),
)
def test_what_json_cannot_hold_is_not_sent(remote, client, value, expected):
    with pytest.raises(stepwell.Invalid, match=expected):
        client.start("p", {"a": value})
    assert remote.calls("/api/instances") == []


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (400, "invalid", stepwell.Invalid),
        (401, "unauthenticated", stepwell.Unauthenticated),
        (403, "forbidden", stepwell.Forbidden),
        (404, "not_found", stepwell.NotFound),
        (409, "conflict", stepwell.Conflict),
        (413, "too_large", stepwell.Invalid),
        (500, "internal", stepwell.StepwellError),
        (503, "unavailable", stepwell.Unavailable),
    ],
)
def test_a_refusal_carries_the_code_and_is_not_resent(remote, client, status, code, kind):
    remote.script("/api/instances", Reply(status=status, json={"error": "no", "code": code}))
    with pytest.raises(stepwell.StepwellError) as caught:
        client.start("p")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.status, error.code, str(error)) == (kind, status, code, "no")
    assert len(remote.calls("/api/instances")) == 1


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(disconnect=True), stepwell.NoReply),
        (Reply(status=502, body="<html>"), stepwell.Unavailable),
        (Reply(status=307, headers={"Location": "/api/instances"}), stepwell.BadReply),
        (Reply(status=302, headers={"Location": "http://["}), stepwell.BadReply),
        (Reply(body="<html>"), stepwell.BadReply),
        (Reply(json={"hello": 1}), stepwell.BadReply),
    ],
)
def test_a_write_is_sent_once_whatever_comes_back(remote, client, reply, kind):
    remote.script("/api/instances", reply, Reply(json=STARTED))
    with pytest.raises(kind):
        client.start("p")
    assert len(remote.calls("/api/instances")) == 1


def test_a_read_is_tried_again(remote, client):
    remote.script("/api/instances/i", Reply(disconnect=True), Reply(status=503), instance("paused"))
    assert client.get_instance("i").status == "paused"


def test_a_silent_server_times_out(remote, connect):
    remote.script("/api/instances", Reply(hold=threading.Event()))
    with (
        connect(remote.url(), timeout_s=0.2) as client,
        pytest.raises(stepwell.NoReply, match="may have taken effect"),
    ):
        client.start("p")


def test_a_refused_connection_is_unreachable(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with (
            connect(f"http://127.0.0.1:{unused.getsockname()[1]}") as client,
            pytest.raises(stepwell.Unreachable, match="Connection refused"),
        ):
            client.start("p")


def test_waiting_rides_out_an_outage_and_early_answers(remote, client):
    outage = [Reply(disconnect=True)] * 4
    running = instance("running")
    remote.script("/api/instances/i", running, *outage, running, instance("failed"))
    assert client.wait("i").status == "failed"
    assert remote.calls("/api/instances/i")[-1].query == {"wait_ms": "30000"}


def test_waiting_gives_up_on_a_server_that_stays_down(remote, connect):
    remote.script("/api/instances/i", instance("running"), Reply(status=503))
    with connect(remote.url(), timeout_s=1) as client, pytest.raises(stepwell.Unavailable):
        client.wait("i")


def test_following_gives_twins_and_latecomers_once_each(remote, client):
    first, twin, late, very_late = entry(1, "a"), entry(30, "b"), entry(29, "c"), entry(2, "d")
    running = instance("running")
    remote.script("/api/instances/i", running, running, instance("completed"))
    remote.script(
        "/api/instances/i/logs",
        page(first, twin),
        page(late, twin, twin),
        page(first, very_late, late, twin, twin),
    )
    assert [found.event for found in client.follow_logs("i")] == ["a", "b", "c", "b", "d"]
    asked = [call.query.get("created_after") for call in remote.calls("/api/instances/i/logs")]
    overlap = datetime(2026, 1, 2, 3, 4, 28, tzinfo=UTC)
    assert asked[1:] == [f"{overlap.timestamp():.0f}000", None]


def test_a_field_from_a_newer_server_is_kept(remote, client):
    remote.script("/api/instances", Reply(json=STARTED | {"cost": Decimal("0.10")}))
    assert str(client.start("p").raw["cost"]) == "0.10"


@pytest.mark.parametrize(
    ("path", "send"),
    [
        ("/api/external-tasks/claim", lambda client: client.claim("w")),
        ("/api/tokens", lambda client: client.create_token(["read"])),
    ],
)
def test_what_is_unsafe_to_repeat_is_sent_once(remote, client, path, send):
    remote.script(path, Reply(disconnect=True))
    with pytest.raises(stepwell.NoReply):
        send(client)
    assert len(remote.calls(path)) == 1


on_requests = pytest.mark.parametrize("connect", [Client])


@on_requests
def test_a_connection_that_is_closed_under_a_reply_gives_no_reply(remote, client, monkeypatch):
    def closed(*_, **__):
        raise ValueError("I/O operation on closed file.")

    remote.script("/api/instances", Reply(json=STARTED))
    monkeypatch.setattr("http.client.HTTPResponse.read", closed)
    with pytest.raises(stepwell.NoReply, match="may have taken effect"):
        client.start("p")


@pytest.fixture
def network(monkeypatch):
    """The sockets that the client has opened, and the clock by which they are idle."""
    network = SimpleNamespace(sockets=[], now=0.0)

    def connect(*arguments, connect=urllib3.util.connection.create_connection, **options):
        network.sockets.append(connect(*arguments, **options))
        return network.sockets[-1]

    monkeypatch.setattr("urllib3.util.connection.create_connection", connect)
    monkeypatch.setattr(
        "stepwell_client.connections.time", SimpleNamespace(monotonic=lambda: network.now)
    )
    return network


@on_requests
def test_reads_and_writes_keep_one_connection_until_it_is_closed(remote, client, network):
    remote.script("/api/instances", Reply(json=STARTED, headers={"Set-Cookie": "a=1"}))
    remote.script("/api/instances/i", instance("running"))
    remote.script("/api/external-tasks/claim", Reply(json={"items": [], "renew_before_ms": 1}))
    for _ in range(3):
        client.get_instance(client.start("p").id)
        client.claim("w")
    [kept] = network.sockets
    assert [call.headers["Cookie"] for call in remote.calls("/api/instances")] == [None] * 3
    client.close()
    assert kept.fileno() == -1


@on_requests
def test_an_idle_connection_is_kept_for_a_read_and_replaced_for_a_write(remote, client, network):
    remote.script("/api/instances", Reply(json=STARTED))
    remote.script("/api/instances/i", instance("running"))
    client.start("p")
    network.now += 60
    client.get_instance("i")
    assert len(network.sockets) == 1
    network.now += 0.25
    client.start("p")
    assert len(network.sockets) == 2


@on_requests
def test_a_write_does_not_use_a_connection_that_the_server_has_closed(remote, client, network):
    remote.script("/api/instances", Reply(json=STARTED))
    client.start("p")
    network.sockets[0].shutdown(socket.SHUT_WR)
    assert select.select(network.sockets, [], [], 30)[0]
    assert client.start("p").id == "i"
    assert (len(network.sockets), len(remote.calls("/api/instances"))) == (2, 2)


@on_requests
def test_another_process_does_not_use_the_kept_connection(remote, client, network, monkeypatch):
    remote.script("/api/instances", Reply(json=STARTED))
    client.start("p")
    monkeypatch.setattr("stepwell_client.connections.os", SimpleNamespace(getpid=os.getppid))
    client.start("p")
    assert len(network.sockets) == 2


def test_hanging_up_after_a_poll_leaves_its_connection_to_other_calls(remote, network):
    remote.script("/api/poll", Reply(json=[7]))
    transport, poll = Transport(remote.url(), token=None, timeout_s=30), LongPoll()
    transport.write("POST", "/poll", {}, poll=poll)
    poll.hang_up()
    assert (transport.write("POST", "/poll", {}), len(network.sockets)) == ([7], 1)
    transport.close()


def test_a_name_of_dots_stays_escaped(remote, client):
    remote.script("/api/instances/%2E%2E", instance("running"))
    assert client.get_instance("..").status == "running"


def test_a_signal_is_sent_again_with_the_key_that_the_client_gave_it(remote, client):
    path, receipt = "/api/external-tasks/signal", {"delivered": True, "buffered": False}
    replies = [Reply(disconnect=True), Reply(status=504), Reply(json=receipt | {"replayed": True})]
    remote.script(path, *replies, Reply(json=receipt))
    assert [client.signal("i", "a", 1).replayed for _ in range(2)] == [True, False]
    client.signal("i", "a", 1, idempotency_key="evt-1")

    *tries, second, own = [call.json["idempotency_key"] for call in remote.calls(path)]
    assert (len(tries), len(set(tries)), second in tries, own) == (3, 1, False, "evt-1")


def test_a_resolve_is_sent_again_if_its_connection_breaks(remote, client):
    path = "/api/external-tasks/resolve"
    remote.script(path, Reply(disconnect=True), Reply(json={"resolved": True}))
    client.resolve("i.1.1", 7)
    assert [call.json for call in remote.calls(path)] == [{"token": "i.1.1", "result": 7}] * 2


@pytest.mark.parametrize("method", ["resolve", "release"])
def test_the_conflict_of_a_repeat_leaves_the_first_try_in_doubt(remote, client, method):
    conflict = Reply(status=409, json={"error": "over", "code": "conflict"})
    remote.script(f"/api/external-tasks/{method}", Reply(disconnect=True), conflict)
    with pytest.raises(stepwell.NoReply, match="may have taken effect"):
        getattr(client, method)("i.1.1")
    with pytest.raises(stepwell.Conflict):
        getattr(client, method)("i.1.1")


@pytest.mark.parametrize(
    ("send", "expected"),
    [
        (lambda client: client.resolve("i.1", 1, error=stepwell.TaskError("a", "b")), "not both"),
        (lambda client: client.signal("i", "a", error={"code": "a"}), "must be a stepwell.Task"),
        (lambda client: client.signal("i", "a", idempotency_key=""), "key is empty"),
        (lambda client: client.renew("w", "i.1.1"), "tokens must be a list"),
        (lambda client: client.create_token("admin"), "perms must be a list"),
    ],
)
def test_a_misused_argument_is_named(client, send, expected):
    with pytest.raises(stepwell.Invalid, match=expected):
        send(client)


def test_a_write_checks_the_certificate_and_reads_a_reply_after_hanging_up(monkeypatch, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        listener.settimeout(30)
        url = f"https://127.0.0.1:{listener.getsockname()[1]}"
        transport, poll = Transport(url, token=None, timeout_s=30), LongPoll()

        untrusted = threads.submit(transport.write, "POST", "/poll", {})
        with pytest.raises((ssl.SSLError, ConnectionError)):
            context.wrap_socket(listener.accept()[0], server_side=True)
        assert type(untrusted.exception()) is stepwell.Unreachable

        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        reply = threads.submit(transport.write, "POST", "/poll", {}, poll=poll)
        with context.wrap_socket(listener.accept()[0], server_side=True) as caller:
            caller.settimeout(30)
            request = b""
            while not request.endswith(b"{}"):
                request += caller.recv(4096)
            poll.hang_up()
            assert select.select([caller], [], [], 30)[0]
            caller.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n[7]")
        assert reply.result() == [7]
