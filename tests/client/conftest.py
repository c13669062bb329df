import asyncio
import inspect
import threading
from concurrent.futures import Future

import pytest

import stepwell


class Blocking:
    """An `AsyncClient` that is called as a `Client` is, so that one test serves both."""

    def __init__(self, *arguments, **options):
        self._client = stepwell.AsyncClient(*arguments, **options)
        self._runner = asyncio.Runner()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self._runner:
            self.close()

    def __getattr__(self, name):
        async def finish(given):
            return await given if inspect.isawaitable(given) else [one async for one in given]

        method = getattr(self._client, name)
        return lambda *given, **options: self._runner.run(finish(method(*given, **options)))


@pytest.fixture(params=[stepwell.Client, Blocking], ids=["Client", "AsyncClient"])
def connect(request):
    """Makes a client of either kind."""
    return request.param


@pytest.fixture
def run():
    """Runs a worker in a thread until the test ends. Gives the future of `run()`."""
    running = []

    def start(worker):
        ended = Future()

        def work():
            try:
                ended.set_result(worker.run())
            except Exception as error:
                ended.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        running.append((worker, ended))
        return ended

    yield start
    for worker, ended in running:
        worker.stop()
        ended.exception(timeout=30)
