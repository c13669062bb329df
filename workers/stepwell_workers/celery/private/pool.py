"""Celery's gevent pool, made to keep each task's greenlet for another task.

Python maps memory for every new greenlet's frames, and unmaps it when the greenlet ends. That would
be three page faults for each step.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import gevent
from celery.concurrency.base import apply_target
from celery.concurrency.gevent import TaskPool
from gevent.event import Event
from gevent.hub import Waiter

MAX_IDLE_GREENLETS = 256


class _Job(Event):
    """Is set when its task ends."""

    greenlet: gevent.Greenlet | None = None

    def terminate(self, _signal: int) -> None:
        """Kill the task. Celery calls this on SIGQUIT, or on a second Ctrl-C."""
        gevent.get_hub().loop.run_callback(self._kill)

    def _kill(self) -> None:
        # Once the task has ended, its greenlet may be running another.
        if self.greenlet and not self.is_set():
            self.greenlet.throw()


class GreenletPool(TaskPool):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._running: set[Event] = set()
        self._idle: list[Waiter] = []
        self._slot_freed = Event()

    @property
    def free_slots(self) -> int:
        return int(max(self.limit - len(self._running), 0))

    def wait_for_slot(self, timeout_s: float | None = None) -> None:
        """Wait until a slot is freed, unless one is free. Another caller may take it first."""
        if not self.free_slots:
            self._slot_freed.clear()
            self._slot_freed.wait(timeout_s)

    def grow(self, n: int = 1) -> None:
        self.limit += n
        self._slot_freed.set()

    def shrink(self, n: int = 1) -> None:
        self.limit -= n

    def on_apply(
        self,
        target: Callable[..., object],
        args: tuple[object, ...],
        kwargs: dict[str, object],
        callback: Callable[..., object] | None = None,
        accept_callback: Callable[..., object] | None = None,
        **_: object,
    ) -> Event:
        """Start a task once a slot is free. Return an event that is set when the task ends."""
        while not self.free_slots:
            self.wait_for_slot()
        self._running.add(ended := _Job())
        target = self._make_killable_target(target)
        task = partial(apply_target, target, args, kwargs, callback, accept_callback)
        waiter = self._idle.pop() if self._idle else self._add_greenlet()
        gevent.get_hub().loop.run_callback(waiter.switch, (task, ended))
        return ended

    def on_stop(self) -> None:
        # Celery's handler of SIGQUIT calls this too, usually in the hub, which cannot wait.
        while self._running and gevent.getcurrent() is not gevent.get_hub():
            next(iter(self._running)).wait()

    def _add_greenlet(self) -> Waiter:
        gevent.spawn(self._serve, waiter := Waiter())
        return waiter

    def _serve(self, waiter: Waiter) -> None:
        while True:
            self._run(*waiter.get())
            if len(self._idle) >= MAX_IDLE_GREENLETS:
                return
            self._idle.append(waiter := Waiter())

    def _run(self, task: Callable[[], None], ended: _Job) -> None:
        ended.greenlet = gevent.getcurrent()
        try:
            task()
        finally:
            self._running.remove(ended)
            ended.set()
            self._slot_freed.set()
