"""Claiming for one handler, never more than there are free slots for."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from stepwell_client.client import Client
from stepwell_client.connections import LongPoll
from stepwell_client.errors import BadReply, NotFound, StepwellError
from stepwell_client.worker.calling import Awaiter
from stepwell_client.worker.claims import ClaimedTask, HeldClaims
from stepwell_client.worker.handling import Handler, handle, is_refusal, release
from stepwell_client.worker.pacing import Outage, Slots

_LARGEST_CLAIM = 100
_LONE_WAIT_MS = 20_000
# A long poll holds a slot, which another handler may come to need.
_SHARED_WAIT_MS = 1_000
_EMPTY_CLAIM_INTERVAL_S = 0.25


@dataclass(kw_only=True)
class Poller:
    handler: Handler
    alone: bool
    """Whether the worker has no other handler."""
    client: Client
    claims: HeldClaims
    slots: Slots
    stopping: threading.Event
    awaiter: Awaiter
    poll: LongPoll = field(default_factory=LongPoll)
    _long_polling: bool = field(default=False, init=False)

    @property
    def last_reply_grace_s(self) -> float:
        # The API leases nothing to a long poll that has hung up, and may not answer it at once.
        return 1 if self._long_polling else 10

    def keep_claiming(self) -> None:
        """Until the worker stops. Raises a refusal by the API."""
        outage = Outage(f"claim {self.handler.process}/{self.handler.task}")
        backoff = self.handler.backoff
        answered = backlog = False
        pause_s = 0.0
        while not self.stopping.wait(max(pause_s, backoff.left_s())):
            pause_s = 0.0
            taken = self.slots.take(_LARGEST_CLAIM if backlog and not backoff.on_trial else 1)
            # The slot may have come free through a crash.
            if self.stopping.is_set() or backoff.left_s():
                self.slots.give_back(taken)
                continue
            asked_at = time.monotonic()
            try:
                tasks = self._claim(limit=taken)
            except StepwellError as error:
                self.slots.give_back(taken)
                if self.stopping.is_set():
                    return
                wrong_url = not answered and isinstance(error, (BadReply, NotFound))
                if wrong_url or is_refusal(error):
                    raise
                pause_s = outage.next_pause_s(error)
                continue
            outage.end()
            answered, backlog = True, len(tasks) == taken
            self.slots.give_back(taken - len(tasks))
            if tasks:
                backoff.claimed()
                self._begin(tasks)
            elif taken == 1:
                pause_s = asked_at + _EMPTY_CLAIM_INTERVAL_S - time.monotonic()

    def _claim(self, *, limit: int) -> list[ClaimedTask]:
        if limit > 1 or self.slots.contended:
            wait_ms = 0
        else:
            wait_ms = _LONE_WAIT_MS if self.alone else _SHARED_WAIT_MS
        self._long_polling = wait_ms > 0
        grant = self.client._claim(
            worker_id=self.claims.worker_id,
            process=self.handler.process,
            version=self.handler.version,
            task=self.handler.task,
            limit=limit,
            lease_ms=self.claims.lease_ms,
            wait_ms=wait_ms,
            poll=self.poll,
        )
        return self.claims.add(grant)

    def _begin(self, tasks: list[ClaimedTask]) -> None:
        for task in tasks:
            try:
                threading.Thread(target=self._run, args=[task], daemon=True).start()
            except RuntimeError:
                # The system has no thread to spare. The task must still leave `claims`.
                self._run(task)

    def _run(self, task: ClaimedTask) -> None:
        aside_ms = 0
        try:
            if self.stopping.is_set():
                release(self.client, task)
            else:
                aside_ms = 1000 * handle(self.client, self.handler, task, self.awaiter)
        finally:
            self.claims.remove(task)
            self.slots.give_back(1)
        if aside_ms > self.claims.lease_ms:
            # If this fails, the task only comes back sooner.
            with suppress(StepwellError):
                self.client.renew(self.claims.worker_id, [task.token], lease_ms=aside_ms)
