"""A real worker whose budget for response bodies is used up."""

import gzip
import threading

from stepwell import Client
from stepwell_engine.machine.http import MAX_RESPONSE_BYTES
from stepwell_workers.shared.budget import BODIES_BYTES, SMALL_BYTES
from tests.support.machine import document
from tests.support.waiting import wait_until
from tests.workers.test_caller_rig import Server, reply

LARGE = b'"%s"' % (b"x" * SMALL_BYTES)


def test_large_replies_wait_while_small_ones_and_payments_go_on(stack, request):
    def announce_and_stall(sock):
        sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % MAX_RESPONSE_BYTES)
        announced.append(sock)
        hang_up.wait()

    def start(server, process="get"):
        return client.start(process, input=server.url).id

    hang_up, announced = threading.Event(), []
    stalling, small, large = Server(announce_and_stall), Server(), Server(reply(200, LARGE))
    compressed = Server(reply(200, gzip.compress(LARGE), "Content-Encoding: gzip"))
    for finish in (hang_up.set, stalling.stop, small.stop, large.stop, compressed.stop):
        request.addfinalizer(finish)
    stack.start_worker(wait=False)
    stack.start_api()
    with Client(stack.url) as client:
        for name, only_once in (("get", "false"), ("pay", "true")):
            task = f"""{{id: t, only_once: {only_once}, switch: end,
                action: {{type: fetch, url: "$: input", responses: {{"200": {{}}}}}}}}"""
            text = f"{{name: {name}, input_schema: {{type: string}}, tasks: [{task}]}}"
            client.put_definition(document(text))
        holders = [start(stalling) for _ in range(BODIES_BYTES // MAX_RESPONSE_BYTES)]
        wait_until(lambda: len(announced) == len(holders))
        # A whole step after those heads were sent, the worker has read them.
        assert client.wait(start(small), timeout_s=30).status == "completed"

        waiting = [start(large), start(compressed)]
        wait_until(lambda: large.received and compressed.received)
        for id in (start(small), start(large, "pay")):
            assert client.wait(id, timeout_s=30).status == "completed"
        assert [client.get_instance(id).status for id in waiting] == ["running"] * 2

        hang_up.set()
        assert [client.wait(id, timeout_s=30).status for id in waiting] == ["completed"] * 2
        assert (len(large.received), len(compressed.received)) == (2, 1)
