"""How the caller keeps connections alive, and what it does when one has gone stale."""

# The imported fixtures are named again as parameters.
# ruff: noqa: F811

import gzip
import threading
import time

import pytest

from stepwell_workers.caller.idle import MAX_IDLE_S
from tests.workers.test_caller import (  # noqa: F401
    CHUNKED,
    OK,
    SHORT_MS,
    authority,
    caller,
    certified,
    endless,
    reset,
    serve,
    stall,
    then_close,
    tls,
)
from tests.workers.test_caller_rig import (
    PATIENCE_S,
    PatchedCaller,
    allow_many_sockets,
    redirect,
    reply,
    request,
    wait_until,
)


class TestKeptAliveConnections:
    @pytest.mark.parametrize(
        "answer",
        [
            reply(200, b"1"),
            reply(200, gzip.compress(b"1"), "Content-Encoding: gzip"),
            CHUNKED + b"1\r\n1\r\n0\r\n\r\n",
            reply(),
            b"HTTP/1.1 204 No Content\r\n\r\n",
        ],
        ids=["length", "gzip", "chunked", "empty", "no content"],
    )
    def test_ordinary_calls_share_one(self, caller, serve, tls, answer):
        server = serve(answer, tls=tls)
        assert caller.call(server.url) == caller.call(server.url)
        assert (len(server.received), len(server.accepted)) == (2, 1)

    @pytest.mark.parametrize("death", [reset, then_close(b"")], ids=["reset", "closed"])
    def test_a_call_on_one_that_dies_unanswered_is_sent_once_more(self, caller, serve, tls, death):
        server = serve(reply(), death, reply(201), death, tls=tls)
        caller.call(server.url)
        assert caller.call(server.url, body=b"x").status == 201
        assert ([seen.body for seen in server.received[1:]], len(server.accepted)) == (
            [b"x"] * 2,
            2,
        )
        assert caller.call(server.url).code == "http.disconnected"
        assert len(server.received) == 5

    def test_a_call_whose_answer_has_begun_is_not_sent_again(self, caller, serve):
        server = serve(reply(), then_close(b"HTTP/1.1 2"))
        caller.call(server.url)
        assert (caller.call(server.url).code, len(server.received)) == ("http.disconnected", 2)

    def test_a_second_try_that_cannot_connect_is_not_pre(self, caller, serve):
        server = serve(reply(), lambda _: server.stop())
        caller.call(server.url)
        assert caller.call(server.url).code == "http.disconnected"

    def test_only_once_gets_a_fresh_one_on_every_hop(self, caller, serve):
        server = serve(reply(), redirect(307, "/"), reply())
        caller.call(server.url)
        assert caller.call(server.url, only_once=True).status == 200
        assert len(server.accepted) == 3

    def test_one_that_the_server_closed_is_not_reused(self, caller, serve, tls):
        server = serve(then_close(reply()), tls=tls)
        caller.call(server.url)
        wait_until(lambda: server.closed)
        assert caller.call(server.url).status == 200

    @pytest.mark.parametrize(
        ("answer", "headers"),
        [
            (reply(200, b"", "Connection: close"), {}),
            (reply(), {"Connection": "Close"}),
            (reply() + reply(500), {}),
            (reply(204, b"{}")[:-2], {}),
        ],
        ids=["told to close", "asked to close", "extra response", "body may follow"],
    )
    def test_one_in_doubt_is_not_reused(self, caller, serve, answer, headers):
        server = serve(answer, reply(201))
        caller.call(server.url, headers=headers)
        assert caller.call(server.url).status == 201
        assert len(server.accepted) == 2

    def test_an_idle_one_is_closed_without_another_call(self, caller, serve):
        server = serve()
        caller.call(server.url)
        wait_until(lambda: server.closed)

    def test_one_that_aged_while_the_process_was_frozen_is_not_reused(self, caller, serve):
        server = serve()
        caller.call(server.url)
        caller.call(serve().url, check_takes_s=MAX_IDLE_S)
        caller.call(server.url)
        assert len(server.accepted) == 2

    def test_a_closed_caller_keeps_none_and_waits_for_no_lookup(self, serve, request):
        server, caller = serve(), PatchedCaller()
        request.addfinalizer(caller.stop)
        caller.call("http://slow.test", timeout_ms=50)
        caller.call(server.url)
        give_up_at = time.monotonic() + PATIENCE_S
        caller.close()
        assert time.monotonic() < give_up_at
        caller.call(server.url)
        caller.call(server.url)
        assert len(server.accepted) == 3

    def test_a_thousand_calls_to_one_host_are_in_flight_at_once(self, caller, serve):
        allow_many_sockets()
        all_arrived = threading.Barrier(1000, timeout=PATIENCE_S)

        def answer(sock):
            all_arrived.wait()
            sock.sendall(reply())
            return True

        calls = [request(f"http://busy.test:{serve(answer).port}")] * 1000
        assert [outcome.status for outcome in caller.call_together(calls)] == [200] * 1000
