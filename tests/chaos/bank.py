"""The service that the processes call. Its record of charges is the truth about what was sent."""

import random
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress

from tests.support.remote import Remote, Reply
from tests.support.waiting import wait_until

NOT_PAID = "not paid"


def receipt(order):
    return f"paid {order}"


class Bank(Remote):
    def __init__(self, seed):
        self.charges = Counter()
        """Every arrival, by order, even one that came too late to be honoured."""
        self.paid = set()
        self.times = defaultdict(list)
        """Of the arrivals, by path and order."""
        self.mended = set()
        """The orders that `/book` accepts."""
        self._closed = set()
        self._random = random.Random(seed)
        self._gate = threading.Event()
        self._gate.set()
        self._holds_all = False
        self._held = Counter()
        super().__init__()

    def answer(self, call):
        with self._lock:
            reply = self._act(call.path, call.json["order"])
            is_held = self._holds_all or call.path == "/charge"
            self._held[call.path] += is_held
            pause_s = self._random.uniform(0, 0.1)
        time.sleep(pause_s)
        if is_held:
            self._gate.wait()
        return reply

    def _act(self, path, order):
        self.times[path, order].append(time.monotonic())
        match path:
            case "/reserve":
                return Reply(status=503 if self._random.random() < 0.1 else 200)
            case "/book":
                return Reply(status=200 if order in self.mended else 500)
            case "/charge":
                self.charges[order] += 1
                if order not in self._closed:
                    self.paid.add(order)
            case "/close":
                # So that its answer stays true, should the charge still be on its way.
                self._closed.add(order)
        return Reply(json={"receipt": receipt(order) if order in self.paid else NOT_PAID})

    @contextmanager
    def holding_charges(self):
        """Keep calls unanswered for the block, so that a fault finds some of them in flight."""
        with self._lock:
            self._gate.clear()
            self._held.clear()
        try:
            # Charges first, since an order whose reservation is held never comes to its charge.
            self._wait_until_holding("/charge", 8)
            self._holds_all = True
            self._wait_until_holding("/reserve", 2)
            yield
        finally:
            self._holds_all = False
            self._gate.set()

    def _wait_until_holding(self, path, count):
        # No new order comes while every seat is taken; the fault then strikes fewer calls.
        with suppress(AssertionError):
            wait_until(lambda: self._held[path] >= count, timeout=10)
