"""The caller, in a patched process, against real sockets."""

import gzip
import socket
import ssl
import struct
import threading
import time
import zlib

import pytest
import trustme

from stepwell_engine.egress import EgressPolicy
from stepwell_engine.machine.http import MAX_RESPONSE_BYTES, NoResponse, Redirect, Response
from stepwell_workers.caller import Caller, NotSent
from tests.workers.test_caller_rig import (
    PATIENCE_S,
    PatchedCaller,
    Server,
    redirect,
    reply,
    request,
    wait_until,
)

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
SHORT_MS = 400


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def caller(authority):
    with authority.cert_pem.tempfile() as trusted:
        patched = PatchedCaller(SSL_CERT_FILE=trusted)
        yield patched
        patched.stop()


@pytest.fixture
def serve():
    servers = []

    def start(*answers, **options):
        servers.append(Server(*answers, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(params=["http", "https"])
def tls(request, authority):
    return certified(authority, "127.0.0.1") if request.param == "https" else None


@pytest.fixture
def refusing_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture
def second_address_url(serve):
    """The name has two addresses, and the first refuses."""
    port = serve().port
    with socket.socket() as bound:
        bound.bind(("127.0.0.2", port))
        yield f"http://two.test:{port}"


def certified(authority, name):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


def then_close(data):
    return lambda sock: sock.sendall(data)


def reset(sock):
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def stall(sock):
    sock.recv(1)


def endless(start, piece, *, pause_s=0):
    def answer(sock):
        sock.sendall(start)
        stop_at = time.monotonic() + PATIENCE_S
        while time.monotonic() < stop_at:
            sock.sendall(piece)
            time.sleep(pause_s)

    return answer


def test_a_caller_refuses_to_run_unpatched():
    with pytest.raises(RuntimeError, match="patch_all"):
        Caller(EgressPolicy())


def test_the_system_resolver_reads_any_spelling_of_an_address(caller, serve):
    assert caller.call(f"http://127.1:{serve().port}").status == 200


def test_netrc_is_ignored_and_certificates_are_read_only_once(serve, authority, tmp_path, request):
    netrc, trusted = tmp_path / ".netrc", tmp_path / "trusted.pem"
    netrc.write_text("default login ann password secret\n")
    netrc.chmod(0o600)
    authority.cert_pem.write_to_path(trusted)
    caller = PatchedCaller(HOME=str(tmp_path), NETRC=str(netrc), SSL_CERT_FILE=str(trusted))
    request.addfinalizer(caller.stop)
    server = serve(tls=certified(authority, "127.0.0.1"))

    assert caller.call(server.url, only_once=True).status == 200
    trusted.unlink()
    assert caller.call(server.url, only_once=True).status == 200
    assert ["authorization" in seen.headers for seen in server.received] == [False] * 2


class TestResponses:
    def test_a_request_arrives_and_its_response_comes_back(self, caller, serve, tls):
        server = serve(reply(418, b"tea", "X-Tag: a", "x-tag: Ž ", "X-Long: b", "\tc"), tls=tls)
        outcome = caller.call(f"{server.url}/é?a=%2f", method="PUT", body=b"x" * 3_000_000)
        headers = {"content-length": "3", "x-tag": "a, Ž", "x-long": "b c"}
        assert outcome == Response(418, headers, b"tea")
        [seen] = server.received
        assert (seen.method, seen.target, len(seen.body)) == ("PUT", "/%C3%A9?a=%2f", 3_000_000)

    @pytest.mark.parametrize(
        "data",
        [
            CHUNKED + b"1;ext\r\nh\r\n1\r\ni\r\n0\r\nTrailer: t\r\n\r\n",
            b"HTTP/1.0 200 OK\n\nhi",
            OK + b"Content-Length: 2\r\nContent-Length: 2\r\n\r\nhi",
            b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nA: b\r\n\r\n" + reply(200, b"hi"),
            reply(200, gzip.compress(b"h") + gzip.compress(b"i"), "Content-Encoding: GZIP"),
            reply(200, zlib.compress(b"hi"), "Content-Encoding: deflate"),
            reply(200, b"hi", "Content-Encoding: identity"),
            reply(200, b"hi", "Content-Type: multipart/mixed; boundary=b"),
        ],
        ids=["chunked", "old", "twice", "interim", "gzip", "deflate", "identity", "multipart"],
    )
    def test_every_framing_and_encoding_gives_the_body(self, caller, serve, data):
        outcome = caller.call(serve(then_close(data)).url)
        assert (outcome.status, outcome.body) == (200, b"hi")

    @pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 204), ("GET", 304)])
    @pytest.mark.parametrize("header", ["Content-Length: 9", "Transfer-Encoding: chunked"])
    def test_a_response_that_has_no_body_is_not_waited_for(
        self, caller, serve, method, status, header
    ):
        server = serve(f"HTTP/1.1 {status} Fine\r\n{header}\r\n\r\n".encode())
        outcome = caller.call(server.url, method=method)
        assert (outcome.status, outcome.body) == (status, b"")

    def test_a_body_at_the_limit_is_whole(self, caller, serve):
        body = b"x" * MAX_RESPONSE_BYTES
        assert caller.call(serve(reply(200, body)).url).body == body

    @pytest.mark.parametrize("kind", ["plain", "chunked", "gzip", "deflate"])
    def test_reading_stops_past_the_limit(self, caller, serve, kind):
        piece = b"x" * 0x100000
        if kind == "plain":
            answer = endless(OK + b"Content-Length: 99999999999\r\n\r\n", piece)
        elif kind == "chunked":
            answer = endless(CHUNKED, b"100000\r\n" + piece + b"\r\n")
        else:
            compress = gzip.compress if kind == "gzip" else zlib.compress
            answer = reply(200, compress(piece * 20), f"Content-Encoding: {kind}")
        assert len(caller.call(serve(answer).url).body) == MAX_RESPONSE_BYTES + 1

    def test_an_answer_given_before_the_body_was_sent_is_heard(self, caller, serve):
        server = serve(then_close(reply(413)), reads_body=False)
        assert caller.call(server.url, body=b"x" * 30_000_000).status == 413

    def test_cookies_are_not_kept(self, caller, serve):
        server = serve(reply(303, b"", "Set-Cookie: a=1", "Location: /"), reply())
        caller.call(server.url)
        caller.call(server.url)
        assert ["cookie" in seen.headers for seen in server.received] == [False] * 3


class TestBeforeAConnectionIsReady:
    def test_an_invalid_request_opens_no_connection(self, caller, serve):
        server = serve()
        assert caller.call(server.url, headers={"A": "b\nc"}).code == "pre.error"
        assert caller.call(server.url).status == 200
        assert len(server.accepted) == 1

    def test_a_refusal_is_pre_error_and_quotes_only_the_host(self, caller, refusing_url):
        outcome = caller.call(refusing_url.replace("//", "//ann:secret@") + "/?key=secret")
        assert outcome == NoResponse("pre.error", f"{refusing_url[7:]}: connection refused")

    def test_an_unknown_name_is_pre_error(self, caller):
        message = "missing.test: the host name could not be resolved"
        assert caller.call("http://missing.test") == NoResponse("pre.error", message)

    def test_slow_names_are_pre_timeout_and_hold_up_no_other_name(self, caller, serve):
        port = serve().port
        slow = [request(f"http://slow{n % 30}.test:{port}", timeout_ms=100) for n in range(600)]
        *outcomes, last = caller.call_together([*slow, request(f"http://quick.test:{port}")])
        assert {outcome.code for outcome in outcomes} == {"pre.timeout"}
        assert last.status == 200

    def test_the_next_address_of_a_name_is_tried(self, caller, second_address_url):
        assert caller.call(second_address_url).status == 200

    def test_a_stalled_handshake_is_pre_timeout(self, caller):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"https://127.0.0.1:{silent.getsockname()[1]}"
            assert caller.call(url, timeout_ms=SHORT_MS).code == "pre.timeout"

    @pytest.mark.parametrize("fault", ["unknown authority", "another name"])
    def test_a_bad_certificate_is_pre_error(self, caller, serve, authority, fault):
        if fault == "another name":
            server = serve(tls=certified(authority, "other.test"))
        else:
            server = serve(tls=certified(trustme.CA(), "127.0.0.1"))
        outcome = caller.call(server.url)
        assert (outcome.code, server.received) == ("pre.error", [])
        assert "certificate" in outcome.message

    @pytest.mark.parametrize("host", ["bank.test", "bank.test."])
    def test_a_certificate_is_checked_against_the_name(self, caller, serve, authority, host):
        server = serve(tls=certified(authority, "bank.test"))
        assert caller.call(f"https://{host}:{server.port}").status == 200


BROKEN = {
    "nothing": b"",
    "not http": b"key=secret\r\n\r\n",
    "cut status": b"HTTP/1.1 200",
    "cut headers": OK + b"A: b\r\n",
    "only interim": b"HTTP/1.1 102 Processing\r\n\r\n",
    "cut body": reply(200, b"12345")[:-1],
    "missing body": reply(200, b"12345")[:-5],
    "cut chunk": CHUNKED + b"5\r\n123",
    "no last chunk": CHUNKED + b"1\r\n1\r\n",
    "cut chunk size": CHUNKED + b"1\r\n1\r\n0",
    "cut gzip": OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"12345")[:-9],
    "not gzip": reply(200, b"key=secret", "Content-Encoding: gzip"),
    "two lengths": reply(200, b"1", "Content-Length: 2") + b"2",
    "bad length": OK + b"Content-Length: -1\r\n\r\n1",
    "bad header": OK + b"key secret\r\nContent-Length: 5\r\n\r\n1",
    "many headers": reply(200, b"", *["A: b"] * 101),
    "long header": reply(200, b"", "A: " + "b" * 70_000),
}


class TestOnceAConnectionIsReady:
    @pytest.mark.parametrize("name", BROKEN)
    def test_a_broken_response_is_disconnected_and_not_resent(self, caller, serve, tls, name):
        server = serve(then_close(BROKEN[name]), tls=tls)
        outcome = caller.call(server.url, method="GET")
        assert (outcome.code, len(server.received)) == ("http.disconnected", 1)
        assert "secret" not in outcome.message

    def test_a_reset_before_the_first_byte_is_pre_error(self, caller, tmp_path):
        def accept_and_reset():
            with listener.accept()[0] as sock:
                wait_until(asked.exists)
                reset(sock)
            was_reset.touch()

        asked, was_reset = tmp_path / "reset.asked", tmp_path / "reset"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=accept_and_reset, daemon=True).start()
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            assert caller.call(url, before_send=was_reset).code == "pre.error"

    @pytest.mark.parametrize("header", ["Content-Length: 200000", "Connection: close"])
    def test_waiting_for_room_does_not_count_toward_the_timeout(self, caller, serve, header):
        server = serve(then_close(OK + header.encode() + b"\r\n\r\n" + b"x" * 200_000))
        outcome = caller.call(server.url, timeout_ms=SHORT_MS, room_takes_s=SHORT_MS / 1000)
        assert len(outcome.body) == 200_000

    def test_the_timeout_runs_again_once_there_is_room(self, caller, serve):
        server = serve(reply(200, b"x" * 200_000)[:-1])
        assert caller.call(server.url, timeout_ms=SHORT_MS).code == "http.timeout"

    def test_a_tls_error_after_sending_is_disconnected(self, caller, serve, authority):
        def bypass_tls(sock):
            socket.socket.sendall(sock, reply())

        server = serve(bypass_tls, tls=certified(authority, "127.0.0.1"))
        assert caller.call(server.url).code == "http.disconnected"

    def test_no_stall_or_drip_outlasts_the_deadline_or_looks_whole(self, caller, serve, tls):
        answers = [
            stall,
            endless(OK + b"A: ", b"b", pause_s=0.02),
            endless(OK + b"\r\n", b"1", pause_s=0.02),
            endless(OK + b"Content-Length: 9999\r\n\r\n", b"1", pause_s=0.02),
            endless(CHUNKED, b"1\r\n1\r\n", pause_s=0.02),
            endless(OK + b"Content-Encoding: gzip\r\n\r\n", gzip.compress(b"1"), pause_s=0.02),
            endless(OK + b"Content-Encoding: deflate\r\n\r\n", zlib.compress(b""), pause_s=0.02),
        ]
        servers = [serve(answer, tls=tls) for answer in answers]
        outcomes = caller.call_together([request(s.url, timeout_ms=1500) for s in servers])
        assert [outcome.code for outcome in outcomes] == ["http.timeout"] * len(answers)
        wait_until(lambda: all(server.closed for server in servers))

    def test_a_sender_that_never_pauses_does_not_outlast_the_deadline(self, caller, serve):
        server = serve(endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 40_000))
        assert caller.call(server.url, timeout_ms=SHORT_MS).code == "http.timeout"

    def test_endless_trailers_are_cut_off(self, caller, serve):
        server = serve(endless(CHUNKED + b"0\r\n", b"A: " + b"b" * 60_000 + b"\r\n"))
        assert "more than 64 MiB" in caller.call(server.url).message

    def test_a_server_that_reads_nothing_is_http_timeout(self, caller):
        with socket.create_server(("127.0.0.1", 0)) as deaf:
            url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
            assert caller.call(url, body=b"x" * 30_000_000, timeout_ms=1000).code == "http.timeout"

    @pytest.mark.parametrize("timeout_ms", [9_000_000, 2**63, 10**400], ids=["h", "2^63", "huge"])
    def test_any_long_timeout_works(self, caller, second_address_url, timeout_ms):
        assert caller.call(second_address_url, timeout_ms=timeout_ms).status == 200


class TestRedirects:
    @pytest.mark.parametrize(
        ("status", "method", "then", "acted_on"),
        [
            (303, "PUT", ("GET", b""), True),
            (301, "GET", ("GET", b""), True),
            *((status, "PUT", ("PUT", b"pay"), False) for status in (307, 308)),
            (303, "HEAD", ("HEAD", b""), True),
        ],
    )
    def test_the_status_decides_what_follows(self, caller, serve, status, method, then, acted_on):
        server = serve(redirect(status, "/né"), reply(201))
        body = b"pay" if method == "PUT" else None
        outcome = caller.call(server.url, method=method, body=body, headers={"X-Key": "k"})
        assert (outcome.status, outcome.acted_on) == (201, acted_on)
        assert outcome.redirects == (Redirect(status, f"{server.url}/n%C3%A9"),)
        seen = server.received[1]
        assert (seen.method, seen.body) == then
        assert (seen.target, seen.headers["x-key"]) == ("/n%C3%A9", "k")

    @pytest.mark.parametrize(
        "answer",
        [
            reply(302, b"x"),
            *(reply(status, b"x", "Location: /") for status in (300, 301, 302)),
            reply(307, b"x", "Location: http://other.test"),
        ],
    )
    def test_anything_else_is_the_response(self, caller, serve, answer):
        outcome = caller.call(serve(answer).url)
        assert (outcome.body, outcome.acted_on) == (b"x", False)

    def test_the_body_of_a_redirect_is_not_awaited(self, caller, serve):
        server = serve(reply(307, b"unsent", "Location: /")[:-6], reply())
        assert caller.call(server.url).status == 200
        assert len(server.accepted) == 2

    def test_a_server_may_hang_up_after_a_redirect_without_saying_so(self, caller, serve):
        def hang_up_late(sock):
            sock.sendall(redirect(307, "/"))
            sock.recv(1)

        server = serve(hang_up_late, reply())
        assert caller.call(server.url).status == 200

    def test_ten_requests_are_made_and_no_more(self, caller, serve):
        assert caller.call(serve(*[redirect(307, "/")] * 9, reply()).url).status == 200
        server = serve(redirect(307, "/"))
        assert caller.call(server.url).code == "http.disconnected"
        assert len(server.received) == 10

    @pytest.mark.parametrize("status", [302, 307])
    def test_nothing_after_a_redirect_is_pre(self, caller, serve, refusing_url, status):
        untrusted = serve(tls=certified(trustme.CA(), "127.0.0.1")).url
        for location in (refusing_url, untrusted, "http://missing.test"):
            outcome = caller.call(serve(redirect(status, location)).url, method="GET")
            assert len(outcome.redirects) == 1
            assert (outcome.code, outcome.acted_on) == ("http.disconnected", status == 302)
        slow = serve(redirect(status, "http://slow.test"))
        outcome = caller.call(slow.url, method="GET", timeout_ms=SHORT_MS)
        assert (outcome.code, outcome.acted_on) == ("http.timeout", status == 302)

    def test_a_later_307_does_not_hide_that_the_request_was_acted_on(self, caller, serve):
        server = serve(redirect(303, "/"), redirect(307, "/"), reply(503))
        assert caller.call(server.url).acted_on

    def test_all_hops_share_one_deadline(self, caller, serve):
        def slowly(sock):
            time.sleep(SHORT_MS / 2000)
            sock.sendall(redirect(307, "/"))

        assert caller.call(serve(slowly).url, timeout_ms=SHORT_MS).code == "http.timeout"


class TestTheLeaseCheck:
    def test_a_lapsed_lease_sends_nothing_on_a_ready_connection(self, caller, serve, tls):
        server = serve(tls=tls)
        assert isinstance(caller.call(server.url, lease=[False]), NotSent)
        wait_until(lambda: server.closed)
        assert server.received == []

    def test_it_comes_after_the_handshake(self, caller, serve):
        server = serve(tls=certified(trustme.CA(), "127.0.0.1"))
        assert caller.call(server.url, lease=[False]).code == "pre.error"

    def test_a_lapse_on_a_later_hop_is_disconnected(self, caller, serve):
        server = serve(redirect(303, "/"))
        outcome = caller.call(server.url, lease=[True, False])
        assert (outcome.code, outcome.acted_on) == ("http.disconnected", True)
        assert len(server.received) == 1

    def test_a_process_frozen_past_the_deadline_sends_nothing(self, caller, serve):
        server = serve()
        outcome = caller.call(server.url, timeout_ms=SHORT_MS, check_takes_s=SHORT_MS / 1000)
        wait_until(lambda: server.closed)
        assert (outcome.code, server.received) == ("pre.timeout", [])
