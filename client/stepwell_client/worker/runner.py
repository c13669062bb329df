"""`stepwell.Worker`: its settings, its handlers, and how it starts and stops."""

import os
import queue
import secrets
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from stepwell_client.client import Client
from stepwell_client.errors import Invalid
from stepwell_client.worker import hosting
from stepwell_client.worker.calling import Awaiter
from stepwell_client.worker.claims import ClaimedTask, HeldClaims
from stepwell_client.worker.handling import Handler
from stepwell_client.worker.pacing import Slots, log

_MAX_CONCURRENCY = 1000  # The most tokens that one renewal takes.
_SHORTEST_LEASE_MS = 100
_LONGEST_LEASE_MS = 3_600_000

F = TypeVar("F", bound=Callable[[Any], object] | Callable[[Any, ClaimedTask], object])


class Worker:
    """Claims external tasks and calls a handler for each.

    A plain handler runs in a thread of its own, and `async def` handlers share one event loop.
    `url` and `token` are as for `Client`. `concurrency` is the most tasks held at once, by all
    handlers together. `lease_ms` is how long a task stays claimed after the worker dies.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        worker_id: str | None = None,
        concurrency: int = 1,
        lease_ms: int = 30_000,
    ) -> None:
        _check_range("concurrency", concurrency, 1, _MAX_CONCURRENCY)
        _check_range("lease_ms", lease_ms, _SHORTEST_LEASE_MS, _LONGEST_LEASE_MS)
        self.worker_id = worker_id or f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        if hosting.host:
            url = token = None
        self._client = Client(url, token=token)
        # A renewal that hangs must leave time for another before the lease ends.
        renewing = Client(url, token=token, timeout_s=min(max(lease_ms / 3000, 2), 30))
        self._claims = HeldClaims(renewing, worker_id=self.worker_id, lease_ms=lease_ms)
        self._slots = Slots(concurrency)
        self._handlers: list[Handler] = []
        self._started = False
        self._stopping = threading.Event()
        # Unlike an Event, this may be written from a signal handler.
        self._stop_reasons: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
        if hosting.host:
            hosting.host.workers.append(self)

    @property
    def handlers(self) -> tuple[Handler, ...]:
        """The handlers added so far, each with `process`, `task`, `version` and `function`."""
        return tuple(self._handlers)

    def task(self, process: str, task: str, *, version: int | None = None) -> Callable[[F], F]:
        """Decorate the task's handler, which returns the result or raises `TaskError`.

        It is called with the `ClaimedTask`. If its first parameter is annotated with a dataclass,
        that gets the task's input, and a second parameter may take the `ClaimedTask`.
        """
        if not all(isinstance(name, str) and name for name in (process, task)):
            raise Invalid('name the process and the task: @worker.task("process", "task")')

        def register(function: F) -> F:
            if self._started:
                raise Invalid("handlers must be added before run()")
            if any(
                (process, task) == (other.process, other.task)
                and (version == other.version or None in (version, other.version))
                for other in self._handlers
            ):
                raise Invalid(f"{process}/{task} already has a handler")
            self._handlers.append(
                Handler(process=process, task=task, version=version, function=function)
            )
            return function

        return register

    def run(self) -> None:
        """Work until `stop`, SIGTERM or SIGINT, finish what has begun, and return.

        If the API refuses to let it claim, it finishes likewise and raises that error.
        """
        # Imported late, so that importing the package loads neither asyncio nor an HTTP library.
        from stepwell_client.worker.loops import own_loop

        with own_loop() as awaiter:
            self._run(awaiter)

    async def run_async(self) -> None:
        """As `run`, with `async def` handlers on the caller's event loop. It leaves signals alone.

        A cancel acts as `stop`, and is raised once the worker has finished.
        """
        from stepwell_client.worker.loops import run_in_thread

        await run_in_thread(self._run, stop=self.stop)

    def _run(self, awaiter: Awaiter) -> None:
        from stepwell_client.worker.polling import Poller

        if not self._handlers:
            raise Invalid("the worker has no handler; add one with @worker.task(process, task)")
        if self._started:
            raise Invalid("a worker runs only once; make a new one")
        self._started = True
        if hosting.host:
            hosting.host.has_run_one = True
        pollers = [
            Poller(
                handler=handler,
                alone=len(self._handlers) == 1,
                client=self._client,
                claims=self._claims,
                slots=self._slots,
                stopping=self._stopping,
                awaiter=awaiter,
            )
            for handler in self._handlers
        ]
        with self._client, closing(self._claims), self._stopping_on_signals():
            log.info("%s is taking tasks from %s", self.worker_id, self._client.url)
            self._spawn(self._claims.keep_renewing)
            threads = [self._spawn(poller.keep_claiming) for poller in pollers]
            try:
                failure = self._stop_reasons.get()
            finally:
                self._stopping.set()
                self._slots.close()
                for poller in pollers:
                    poller.poll.hang_up()
            log.info("%s is finishing its tasks", self.worker_id)
            # A last reply may hold tasks, which have to be released.
            hung_up_at = time.monotonic()
            for poller, thread in zip(pollers, threads, strict=True):
                thread.join(max(0, hung_up_at + poller.last_reply_grace_s - time.monotonic()))
            self._claims.wait_until_empty()
        if failure:
            raise failure

    def stop(self) -> None:
        """Ask `run` to finish, without waiting for it. Any thread may call this, or a handler."""
        self._stopping.set()
        self._stop_reasons.put(None)

    def _spawn(self, duty: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                duty()
            except Exception as error:
                log.error("%s cannot go on: %s", self.worker_id, error)
                self._stop_reasons.put(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGTERM, signal.SIGINT) if in_main_thread else ()
        previous = {number: signal.getsignal(number) for number in numbers}
        own_pid = os.getpid()

        def restore() -> None:
            for number, action in previous.items():
                signal.signal(number, action or signal.SIG_DFL)

        def on_signal(number: int, _frame: object) -> None:
            restore()  # So that a second signal ends the program without waiting.
            if os.getpid() == own_pid:
                self._stop_reasons.put(None)
            else:
                # A process that a handler forked inherits this, and has no worker to stop.
                signal.raise_signal(number)

        for number in numbers:
            signal.signal(number, on_signal)
        try:
            yield
        finally:
            restore()


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if type(value) is not int or not least <= value <= most:
        raise Invalid(f"{name} must be a whole number from {least} to {most}")
