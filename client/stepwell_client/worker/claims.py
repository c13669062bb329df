"""The claims that a worker holds, and their renewal."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from stepwell_client.client import Client
from stepwell_client.errors import StepwellError
from stepwell_client.records import ExternalTask
from stepwell_client.replies import Grant
from stepwell_client.worker.pacing import Outage

# Of `renew_before_ms`. The rest is for the request to arrive.
_RENEWAL_SHARE = 0.8


class _Ending(threading.Event):
    reason: Literal["lost", "cancelled"] | None = None
    was_noticed = False
    """Whether the handler has been told of it, and so may have broken off its work."""

    def __init__(self) -> None:
        super().__init__()
        self.wakers: list[Callable[[], object]] = []
        """Called when it is set, for those that wait on an event loop."""

    def set(self) -> None:
        super().set()
        for wake in self.wakers.copy():
            with suppress(RuntimeError):  # Its loop has closed.
                wake()

    def tell(self, has_ended: bool) -> bool:
        self.was_noticed |= has_ended
        return has_ended


@dataclass(frozen=True, kw_only=True)
class ClaimedTask(ExternalTask):
    """What a handler is called with."""

    _ending: _Ending = field(default_factory=_Ending, init=False, repr=False, compare=False)

    @property
    def lost(self) -> bool:
        """Whether the task has timed out, been answered, or gone to another claim."""
        return self._ending.reason == "lost"

    @property
    def cancelled(self) -> bool:
        """Whether its instance is being stopped, by a cancel, a timeout or a join."""
        return self._ending.tell(self._ending.reason == "cancelled")

    @property
    def should_stop(self) -> bool:
        """Whether it is lost or cancelled. A handler that then gives up returns None."""
        return self._ending.tell(self._ending.is_set())

    def wait(self, timeout_s: float | None = None) -> bool:
        """Sleep, but wake as soon as `should_stop` is true. Gives `should_stop`."""
        return self._ending.tell(self._ending.wait(timeout_s))

    async def wait_async(self, timeout_s: float | None = None) -> bool:
        """As `wait`, for an `async def` handler."""
        import asyncio

        ended = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, ended.set)
        self._ending.wakers.append(wake)
        try:
            if not self._ending.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), timeout_s)
        finally:
            self._ending.wakers.remove(wake)
        return self.should_stop


class HeldClaims:
    """Renews all of a worker's claims in one request, from `add` until `remove`."""

    def __init__(self, client: Client, *, worker_id: str, lease_ms: int) -> None:
        self._client = client
        self.worker_id = worker_id
        self.lease_ms = lease_ms
        self._changed = threading.Condition()
        self._tasks: dict[str, ClaimedTask] = {}
        self._due = math.inf
        self._closed = False

    def add(self, grant: Grant) -> list[ClaimedTask]:
        tasks = [ClaimedTask(**vars(granted)) for granted in grant.tasks()]
        with self._changed:
            self._tasks.update((task.token, task) for task in tasks)
            self._renew_by(time.monotonic() + _interval_s(grant.renew_before_ms))
        return tasks

    def remove(self, task: ClaimedTask) -> None:
        with self._changed:
            del self._tasks[task.token]
            self._changed.notify_all()

    def wait_until_empty(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._tasks)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def keep_renewing(self) -> None:
        """Until closed. An outage ends no claim: one that nobody replaced can still resolve."""
        outage = Outage("renew claims")
        with self._client:
            while tasks := self._next_due():
                sent_at = time.monotonic()
                try:
                    renewal = self._client.renew(self.worker_id, [*tasks], lease_ms=self.lease_ms)
                except StepwellError as error:
                    self._renew_by(time.monotonic() + outage.next_pause_s(error))
                    continue
                outage.end()
                self._renew_by(sent_at + _interval_s(renewal.renew_before_ms))
                for token in tasks.keys() & {*renewal.lost, *renewal.cancelled}:
                    ending = tasks[token]._ending
                    ending.reason = "lost" if token in renewal.lost else "cancelled"
                    ending.set()

    def _renew_by(self, moment: float) -> None:
        with self._changed:
            self._due = min(self._due, moment)
            self._changed.notify_all()

    def _next_due(self) -> dict[str, ClaimedTask]:
        """Wait until there are claims to renew. Gives none once closed."""
        with self._changed:
            while not self._closed:
                if (left_s := self._due - time.monotonic()) > 0:
                    self._changed.wait(None if left_s == math.inf else left_s)
                    continue
                self._due = math.inf
                if live := {t.token: t for t in self._tasks.values() if not t._ending.is_set()}:
                    return live
        return {}


def _interval_s(renew_before_ms: int) -> float:
    return renew_before_ms / 1000 * _RENEWAL_SHARE
