"""Those who use the API through the faults, and write down what it told them."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from stepwell import Conflict, Unavailable

MAX_CUSTOMERS = 200
OUTSIDE_LEASE_MS = 2000


@dataclass
class Order:
    name: str
    process: str
    parts: list = field(default_factory=list)
    instance_id: str | None = None
    """None if the start was never acknowledged."""
    cancelled: bool = False
    paused: bool = False
    signals: dict = field(default_factory=dict)
    """In the order sent: whether each was acknowledged."""


@dataclass
class Answer:
    """One claim of an outside worker."""

    instance_id: str
    task: str
    token: str
    may_count: bool = False
    """It was acknowledged, or a try got no answer."""
    acknowledged: bool = False


class GaveUp(Exception):
    """The run is over, and what a customer waits for has not come."""


class Customers:
    def __init__(self, client, bank, *, seed, orders_per_s):
        self.orders = []
        self.answers = []
        self.errors = []
        """Replies that no fault excuses, such as a 500."""
        self._client, self._bank, self._seed = client, bank, seed
        self._between_orders_s = 1 / orders_per_s
        self._closed = threading.Event()
        self._over = threading.Event()
        self._seats = threading.Semaphore(MAX_CUSTOMERS)
        self._threads = ThreadPoolExecutor(MAX_CUSTOMERS + 10)
        self._visits = []
        self._arrivals = self._threads.submit(self._noting_errors, self._arrive)
        for number in range(4):
            self._threads.submit(self._noting_errors, self._work_outside, f"clerk-{number}")

    def stop_arriving(self):
        self._closed.set()
        self._arrivals.result()

    def all_served(self):
        return all(visit.done() for visit in self._visits)

    def close(self):
        self._closed.set()
        self._over.set()
        self._threads.shutdown()

    def _arrive(self):
        visits = {self._pay: 5, self._pay_without_key: 2, self._pay_in_parts: 2, self._approve: 2}
        visits |= {self._signal: 1, self._pause: 1, self._cancel: 1, self._retry: 1}
        for number in itertools.count():
            if self._closed.wait(self._between_orders_s):
                return
            if self._seats.acquire(blocking=False):
                dice = random.Random(f"{self._seed} {number}")
                (visit,) = dice.choices(list(visits), list(visits.values()))
                served = self._threads.submit(self._noting_errors, visit, f"o{number}", dice)
                served.add_done_callback(lambda _: self._seats.release())
                self._visits.append(served)

    def _pay(self, name, dice):
        self._start(name, "payment")

    def _pay_without_key(self, name, dice):
        order = self._note(name, "payment")
        with suppress(Unavailable):
            order.instance_id = self._send_start(order)

    def _pay_in_parts(self, name, dice):
        parts = [f"{name}.{index}" for index in range(dice.randint(2, 8))]
        return self._start(name, "batch", parts, windowed=dice.random() < 0.5)

    def _approve(self, name, dice):
        self._start(name, "approval")

    def _signal(self, name, dice):
        order, send = self._start(name, "tally"), self._client.signal
        for word in map(str, range(dice.randint(1, 6))):
            order.signals[word] = False
            self._insist(send, order.instance_id, "count", word, idempotency_key=word)
            order.signals[word] = True
            time.sleep(dice.uniform(0, 0.2))
        self._insist(send, order.instance_id, "count", "last", idempotency_key="last")

    def _pause(self, name, dice):
        order = self._pay_in_parts(name, dice)
        time.sleep(dice.uniform(0, 0.6))
        # Both are refused if the tree has ended by itself.
        with suppress(Conflict):
            self._insist(self._client.pause, order.instance_id)
            time.sleep(dice.uniform(0, 0.6))
            # It calls nothing itself, so the root is never only `pausing`.
            if (status := self._status(order)) != "paused":
                self.errors.append(f"{name} is {status} after an acknowledged pause")
            order.paused = True
        with suppress(Conflict):
            self._insist(self._client.resume, order.instance_id)

    def _cancel(self, name, dice):
        order = self._pay_in_parts(name, dice)
        time.sleep(dice.uniform(0, 0.8))
        answer = self._insist(self._client.cancel, order.instance_id)
        # No answer means that it had settled, perhaps by an earlier try whose reply was lost.
        order.cancelled = answer is not None or self._status(order) == "cancelled"

    def _retry(self, name, dice):
        order = self._start(name, "fragile")
        while self._status(order) != "failed":
            time.sleep(0.5)
        self._bank.mended.add(name)
        self._command(self._client.retry, order.instance_id)

    def _work_outside(self, clerk):
        dice = random.Random(f"{self._seed} {clerk}")
        while not self._over.is_set():
            asked = {"process": "approval", "lease_ms": OUTSIDE_LEASE_MS, "wait_ms": 500}
            for task in self._insist(self._client.claim, clerk, **asked):
                answer = Answer(task.instance_id, task.task, task.token)
                self.answers.append(answer)
                # The rest are walked away from.
                if dice.random() < 0.9:
                    with suppress(Conflict):
                        self._insist(self._resolve, answer)

    def _resolve(self, answer):
        try:
            self._client.resolve(answer.token, answer.token)
        except Unavailable:
            answer.may_count = True
            raise
        answer.may_count = answer.acknowledged = True

    def _note(self, name, process, parts=()):
        order = Order(name, process, list(parts))
        self.orders.append(order)
        return order

    def _start(self, name, process, parts=(), **more):
        order = self._note(name, process, parts)
        order.instance_id = self._insist(self._send_start, order, key=name, **more)
        return order

    def _send_start(self, order, *, key=None, **more):
        input = {"bank": self._bank.url(), "order": order.name, "parts": order.parts, **more}
        labels = {"order": order.name}
        return self._client.start(order.process, input, labels=labels, idempotency_key=key).id

    def _status(self, order):
        return self._insist(self._client.get_instance, order.instance_id).status

    def _command(self, request, *arguments):
        """Only an earlier try that got no answer excuses a conflict."""
        try:
            request(*arguments)
        except Unavailable:
            with suppress(Conflict):
                self._insist(request, *arguments)

    def _insist(self, request, *arguments, **options):
        """Repeat it until it is answered."""
        while not self._over.is_set():
            try:
                return request(*arguments, **options)
            except Unavailable:
                time.sleep(0.25)
        raise GaveUp

    def _noting_errors(self, work, *arguments):
        try:
            work(*arguments)
        except GaveUp:
            pass
        except Exception as error:
            self.errors.append(f"{work.__name__}{arguments[:1]}: {error!r}")
