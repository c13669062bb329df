"""A service for instances to call, which runs in a thread of the benchmark."""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from aiohttp import web

Answer = Callable[[web.BaseRequest], Awaitable[web.Response]]


@dataclass
class Service:
    url: str
    calls: int = 0
    """How many requests have come."""


async def answer_at_once(_: web.BaseRequest) -> web.Response:
    return web.json_response({})


@contextmanager
def service(answer: Answer = answer_at_once) -> Iterator[Service]:
    """Serve on a port of its own, and so as an origin of its own."""
    listener = socket.create_server(("127.0.0.1", 0))
    served = Service(f"http://127.0.0.1:{listener.getsockname()[1]}/")
    loop, stopping = asyncio.new_event_loop(), asyncio.Event()

    async def count_and_answer(request: web.BaseRequest) -> web.Response:
        served.calls += 1
        return await answer(request)

    async def serve() -> None:
        server = web.Server(count_and_answer, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=4096).start()
        await stopping.wait()
        await runner.cleanup()

    thread = threading.Thread(target=loop.run_until_complete, args=[serve()], daemon=True)
    thread.start()
    try:
        yield served
    finally:
        loop.call_soon_threadsafe(stopping.set)
        thread.join()
        loop.close()
