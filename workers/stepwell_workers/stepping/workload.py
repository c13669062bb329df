"""Keeps a backlog in Redis, where it is put in fair order, and out of the worker."""

from gevent.event import Event

MAX_AT_DATABASE = 64
"""Enough for large groups. Each further step would only make the others wait longer."""


class Workload:
    """Counts the steps that are being claimed or committed, each inside a `with` block.

    Slots do not measure that: they are many, so that calls can take long.
    """

    def __init__(self) -> None:
        self.room = MAX_AT_DATABASE
        """How many more steps the worker should begin now. It may be below zero."""
        self._has_room = Event()

    def __enter__(self) -> None:
        self.room -= 1

    def __exit__(self, *_: object) -> None:
        self.room += 1
        if self.room == 1:
            self._has_room.set()

    def wait_for_room(self, timeout_s: float) -> None:
        if self.room <= 0:
            self._has_room.clear()
            self._has_room.wait(timeout_s)
