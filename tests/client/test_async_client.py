"""What is special to `AsyncClient`. test_transport.py and test_proxy.py run on both clients."""

import asyncio
import inspect
import ssl
import threading
from collections.abc import Iterator
from typing import get_origin

import pytest
import trustme

import stepwell
import stepwell_client
from stepwell import AsyncClient, Client
from tests.support.raw_server import Server, reply
from tests.support.remote import Reply
from tests.support.waiting import wait_until

STARTED = {"id": "i", "process": "p", "version": 1, "status": "running"}


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_it_has_exactly_the_methods_of_client():
    assert public(AsyncClient("http://127.0.0.1")) == public(Client("http://127.0.0.1"))
    assert inspect.signature(AsyncClient) == inspect.signature(Client)
    for name in public(Client):
        blocking, awaited = getattr(Client, name), getattr(AsyncClient, name)
        assert awaited.__wrapped__ is blocking
        iterates = get_origin(inspect.signature(blocking).return_annotation) is Iterator
        assert inspect.iscoroutinefunction(awaited) != iterates, name


def test_both_packages_give_every_name_though_some_are_loaded_late():
    for name in stepwell_client.__all__:
        assert getattr(stepwell, name) is getattr(stepwell_client, name)
    for package in (stepwell, stepwell_client):
        assert set(package.__all__) <= set(dir(package))
        with pytest.raises(AttributeError, match=f"'{package.__name__}' has no attribute 'Wrker'"):
            _ = package.Wrker


def test_no_method_blocks_the_loop_by_sleeping():
    for topic in Client.__mro__[:-1]:
        assert "time.sleep" not in inspect.getsource(inspect.getmodule(topic))


def test_calls_run_side_by_side_and_a_cancelled_one_is_not_sent_again(remote):
    answer = threading.Event()
    remote.script("/api/instances", Reply(json=STARTED, hold=answer))

    async def main():
        async with AsyncClient(remote.url()) as client:
            calls = [
                asyncio.create_task(client.start("p", idempotency_key=f"k{n}")) for n in range(40)
            ]
            await asyncio.to_thread(wait_until, lambda: len(remote.calls("/api/instances")) == 40)
            calls[0].cancel()
            answer.set()
            return await asyncio.gather(*calls, return_exceptions=True)

    cancelled, *started = asyncio.run(main())
    assert type(cancelled) is asyncio.CancelledError
    assert ({one.id for one in started}, len(remote.calls("/api/instances"))) == ({"i"}, 40)


def test_a_list_fetches_pages_as_it_is_read(remote):
    def page(name, after):
        return Reply(json={"items": [{"channel": name, "version": 1}], "page": {"after": after}})

    remote.script("/api/channels", page("a", "next"), page("b", None))

    async def main():
        async with AsyncClient(remote.url()) as client:
            found = client.list_channels("p")
            return [(one.channel, len(remote.calls("/api/channels"))) async for one in found]

    assert asyncio.run(main()) == [("a", 1), ("b", 2)]


def test_an_idle_connection_is_kept_for_a_read_and_replaced_for_a_write(remote, monkeypatch):
    remote.script("/api/healthz", Reply(json={}))
    remote.script("/api/instances", Reply(json=STARTED, headers={"Set-Cookie": "a=1"}))

    async def main():
        loop, counts, opened = asyncio.get_running_loop(), [], []
        connect = loop.create_connection

        def counted(*arguments, **options):
            opened.append(1)
            return connect(*arguments, **options)

        monkeypatch.setattr(loop, "create_connection", counted)
        async with AsyncClient(remote.url()) as client:
            for _ in range(2):
                await client.health()
                counts.append(len(opened))
                await client.start("p")
                counts.append(len(opened))
                await asyncio.sleep(0.25)
        return counts

    assert asyncio.run(main()) == [1, 2, 2, 3]
    assert [call.headers["Cookie"] for call in remote.calls("/api/instances")] == [None] * 2


def test_one_client_serves_one_loop_after_another(remote):
    remote.script("/api/healthz", Reply(json={"ok": True}))
    client = AsyncClient(remote.url())
    assert [asyncio.run(client.health()) for _ in range(2)] == [{"ok": True}] * 2


def test_a_server_with_an_unknown_certificate_is_sent_nothing(connect):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    server = Server(reply(200, b"{}"), tls=context)
    try:
        with (
            connect(server.url) as client,
            pytest.raises(stepwell.Unreachable, match="CERTIFICATE"),
        ):
            client.start("p")
    finally:
        server.stop()
    assert server.received == []
