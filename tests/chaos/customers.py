"""Those who use the API through the faults, whatever the kind of work that they bring."""

import itertools
import random
import threading
import time
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

from stepwell import Conflict, Unavailable

MAX_CUSTOMERS = 80
"""Each one polls. On a busy machine more would take the workers' CPU, and so pile up further."""
MAX_STAFF = 20


class Work(ABC):
    """A kind of work. It stores its definitions when it is made; `run.WORK` lists the kinds."""

    @abstractmethod
    def visits(self):
        """What a customer may do, as functions of an order's name and dice, with their weights."""

    @abstractmethod
    def staff(self):
        """Functions that each get a thread, and return once `Customers.over` is set."""

    def is_finished(self):
        """Whether the staff have nothing left to do, given that every instance has settled."""
        return True

    @abstractmethod
    def check(self, rows):
        """Yield a `Finding` for all that is amiss at the end, given a `Row` for each instance."""

    @abstractmethod
    def counts(self, rows):
        """By name, how often each thing happened that the run is meant to show."""


def read_definitions(file_name):
    return list(YAML(typ="safe").load_all(Path(__file__).with_name(file_name)))


class GaveUp(Exception):
    """The run is over, and what a customer waits for has not come."""


class Customers:
    def __init__(self, *, seed, orders_per_s):
        self.seed = seed
        self.errors = []
        """Replies that no fault excuses, such as a 500."""
        self.over = threading.Event()
        self._between_orders_s = 1 / orders_per_s
        self._closed = threading.Event()
        self._seats = threading.Semaphore(MAX_CUSTOMERS)
        self._threads = ThreadPoolExecutor(MAX_CUSTOMERS + MAX_STAFF)
        self._visits = []
        self._arrivals = None

    def begin(self, works):
        visits = {visit: weight for work in works for visit, weight in work.visits().items()}
        self._arrivals = self._threads.submit(self._noting_errors, self._arrive, visits)
        for work in works:
            for job in work.staff():
                self._threads.submit(self._noting_errors, job)

    def stop_arriving(self):
        self._closed.set()
        self._arrivals.result()

    def all_served(self):
        return all(visit.done() for visit in self._visits)

    def close(self):
        self._closed.set()
        self.over.set()
        self._threads.shutdown()

    def _arrive(self, visits):
        for number in itertools.count():
            if self._closed.wait(self._between_orders_s):
                return
            if self._seats.acquire(blocking=False):
                dice = random.Random(f"{self.seed} {number}")
                (visit,) = dice.choices(list(visits), list(visits.values()))
                served = self._threads.submit(self._noting_errors, visit, f"o{number}", dice)
                served.add_done_callback(lambda _: self._seats.release())
                self._visits.append(served)

    def command(self, request, *arguments):
        """Only an earlier try that got no answer excuses a conflict."""
        try:
            request(*arguments)
        except Unavailable:
            with suppress(Conflict):
                self.insist(request, *arguments)

    def insist(self, request, *arguments, **options):
        """Repeat it until it is answered."""
        while not self.over.is_set():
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
            self.errors.append(f"{work!r}{arguments[:1]}: {error!r}")
