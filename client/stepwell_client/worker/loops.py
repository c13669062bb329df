"""Runs `async def` handlers on an event loop, for the threads that wait for them."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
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
    started: Future[asyncio.AbstractEventLoop] = Future()
    ended: Future[None] = Future()

    async def stay() -> None:
        started.set_result(asyncio.get_running_loop())
        await asyncio.wrap_future(ended)

    def run(loop: asyncio.AbstractEventLoop) -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(stay())

    # Made here, so that a failure to make it reaches the caller.
    thread = threading.Thread(target=run, args=[asyncio.new_event_loop()], daemon=True)
    thread.start()
    try:
        yield started.result()
    finally:
        ended.set_result(None)
    thread.join()


async def run_in_thread(work: Callable[[Awaiter], None], *, stop: Callable[[], None]) -> None:
    """Let `work` wait on the running loop. On a cancel, call `stop` and wait for `work` to end."""
    # Not the loop's own executor, where it would take a thread from the program for good.
    executor, loop = ThreadPoolExecutor(1), asyncio.get_running_loop()
    working = loop.run_in_executor(executor, work, partial(_wait_on, loop))
    executor.shutdown(wait=False)
    try:
        await asyncio.shield(working)
    except asyncio.CancelledError:
        stop()
        await working
        raise
