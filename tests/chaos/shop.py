"""The bank's records of what the waits for events told it, and the trouble that it makes."""

import random
import time
from collections import defaultdict
from typing import NamedTuple

from tests.support.remote import Reply

_TROUBLE = {"none": 86, "hangs up": 7, "busy": 7}


class Ending(NamedTuple):
    status: str
    error_code: str | None = None
    output: object = None


class Shop:
    """Its records are by instance, in the order of arrival, with times on `time.monotonic()`."""

    def __init__(self, seed):
        self.used = defaultdict(list)
        """The id of the event that each shipment or refund named."""
        self.endings = defaultdict(list)
        self.reminders = defaultdict(list)
        """The `wait.count` and the time of each."""
        self.wait_over_at = {}
        """The first time at which anyone knew that the instance waited no longer."""
        self.out_of_stock = set()
        """The orders that `/ship` refuses."""
        self._random = random.Random(seed)

    def answer(self, path, body):
        """Return None if the path is not the shop's. A call is recorded even if it is refused."""
        match path:
            case "/remind":
                self.reminders[body["instance"]].append((body["count"], time.monotonic()))
            case "/ship" | "/refund":
                self.used[body["instance"]].append(body["event"])
                self.note_wait_over(body["instance"])
            case "/ended":
                self.endings[body["instance"]].append(Ending(*map(body.get, Ending._fields)))
                self.note_wait_over(body["instance"])
            case _:
                return None
        if path == "/ship" and body["order"] in self.out_of_stock:
            return Reply(status=400)
        (trouble,) = self._random.choices(list(_TROUBLE), list(_TROUBLE.values()))
        return Reply(status=503 if trouble == "busy" else 200, disconnect=trouble == "hangs up")

    def has_heard_of(self, instance_id):
        return instance_id in self.reminders or instance_id in self.wait_over_at

    def note_wait_over(self, instance_id):
        self.wait_over_at.setdefault(instance_id, time.monotonic())
