"""The service that the processes call. Its records are the truth about what was sent."""

import random
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress

from tests.chaos.ledger import Ledger
from tests.chaos.shop import Shop
from tests.support.remote import Remote, Reply
from tests.support.waiting import wait_until

SECRET = "hush-hush"
"""Begins every secret: in an input, in the config and in a response."""
NOT_PAID = "not paid"

# How many calls a fault is to find in flight, by path. The second lot is held only once the first
# is there, since an order whose reservation is held never comes to its charge. A path with 0 is
# held, but not waited for.
_HELD_IN_TURN = ({"/charge": 8, "/undo": 2, "/ended": 0, "/remind": 0}, {"/reserve": 2, "/do": 2})


def receipt(order):
    return f"paid {order}"


class Bank(Remote):
    def __init__(self, seed):
        self.arrivals = Counter()
        self.unanswered = Counter()
        """Both by path."""
        self.ledger = Ledger(seed)
        self.shop = Shop(seed)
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
        self._held_paths = set()
        super().__init__()

    def answer(self, call):
        path, body = call.path, call.json
        with self._lock:
            reply = self.ledger.answer(path, body) or self.shop.answer(path, body)
            reply = reply or self._act(path, body["order"])
            self.arrivals[path] += 1
            self.unanswered[path] += 1
            pause_s = self._random.uniform(0, 0.1)
        time.sleep(pause_s)
        if path in self._held_paths:
            self._gate.wait()
        with self._lock:
            self.unanswered[path] -= 1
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
        told = receipt(order) if order in self.paid else NOT_PAID
        return Reply(json={"receipt": told, "mandate": f"{SECRET} mandate"})

    @contextmanager
    def holding_calls(self):
        """Keep calls unanswered for the block, so that a fault finds some of them in flight."""
        self._gate.clear()
        try:
            for counts in _HELD_IN_TURN:
                self._held_paths |= set(counts)
                self._wait_until_holding(counts)
            self._held_paths |= set(self.arrivals)
            yield
        finally:
            self._held_paths = set()
            self._gate.set()

    def _wait_until_holding(self, counts):
        # A run may have only some kinds of work.
        wanted = Counter({path: count for path, count in counts.items() if self.arrivals[path]})
        # No new order comes while every seat is taken; the fault then strikes fewer calls.
        with suppress(AssertionError):
            wait_until(lambda: all(self.unanswered[path] >= wanted[path] for path in wanted), 10)
