"""Runs `async def` handlers on an event loop, for the threads that wait for them."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from stepwell_client.worker.calling import Awaiter


def _wait_on(loop: asyncio.AbstractEventLoop, awaitable: Awaitable[object]) -> object:
    """Await it on a loop of another thread, and return its value or raise its exception."""
    outcome: Future[object] = Future()

    async def settle() -> None:
        try:
            outcome.set_result(await awaitable)
        except BaseException as error:
            # A SystemExit that got out would end the loop, and every other handler with it.
            outcome.set_exception(error)

    asyncio.run_coroutine_threadsafe(settle(), loop).result()
    return outcome.result()


@contextmanager
def own_loop() -> Iterator[Awaiter]:
    """Gives a way to wait on one event loop, which is started only if it is needed."""
    lock = threading.Lock()
    loops: list[asyncio.AbstractEventLoop] = []

    def wait(awaitable: Awaitable[object]) -> object:
        with lock:
            if not loops:
                loops.append(closing.enter_context(_background_loop()))
        return _wait_on(loops[0], awaitable)

    with ExitStack() as closing:
        yield wait


@contextmanager
def _background_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """An event loop that runs in a thread of its own until the block ends."""
    # Made here, so that a failure to make it reaches the caller.
    loop = asyncio.new_event_loop()
    ended = loop.create_future()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop):
            while not ended.done():
                # These stop a loop when they end any task, such as one that a handler made.
                with suppress(SystemExit, KeyboardInterrupt):
                    loop.run_until_complete(ended)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(ended.set_result, None)
    thread.join()


async def run_in_thread(work: Callable[[Awaiter], None], *, stop: Callable[[], None]) -> None:
    """Let `work` wait on the running loop. On a cancel, call `stop` and wait for `work` to end."""
    loop = asyncio.get_running_loop()
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            work(partial(_wait_on, loop))
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    # An executor's thread would keep a program alive that has left its loop, and go on claiming.
    threading.Thread(target=run, daemon=True).start()
    working, cancel = asyncio.wrap_future(outcome), None
    # A task may be cancelled many times: anyio does so until the task ends.
    while not working.done():
        try:
            await asyncio.wait([working])
        except asyncio.CancelledError as error:
            stop()
            cancel = error
    working.result()
    if cancel:
        raise cancel
