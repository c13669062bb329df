"""When a worker may ask: for a free slot, after a crash, and during an outage."""

import logging
import random
import threading
import time
from collections import deque

log = logging.getLogger("stepwell.worker")

_FIRST_CRASH_PAUSE_S = 1.0
_LONGEST_CRASH_PAUSE_S = 30.0
_LONGEST_SET_ASIDE_S = 300
_REMEMBERED_CRASHES = 1000
_FIRST_OUTAGE_PAUSE_S = 0.1
_LONGEST_OUTAGE_PAUSE_S = 2.0


class Slots:
    """Room for tasks, which handlers take in turn before they claim."""

    def __init__(self, count: int) -> None:
        self._changed = threading.Condition()
        self._free = count
        self._queue: deque[object] = deque()
        self._closed = False

    @property
    def contended(self) -> bool:
        return bool(self._queue)

    def take(self, most: int) -> int:
        """Wait for a free slot and take up to `most`. Gives 0 once closed."""
        turn = object()
        with self._changed:
            self._queue.append(turn)
            self._changed.wait_for(lambda: self._closed or (self._free and self._queue[0] is turn))
            self._queue.remove(turn)
            taken = 0 if self._closed else min(most, self._free)
            self._free -= taken
            self._changed.notify_all()
            return taken

    def give_back(self, count: int) -> None:
        with self._changed:
            self._free += count
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()


class CrashBackoff:
    """Holds back one handler's claims, so that a bug does not use up the whole queue."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pause_s = 0.0
        self._paused_until = 0.0
        self._next_trial = 0.0
        self._set_aside_s: dict[str, int] = {}

    @property
    def on_trial(self) -> bool:
        """Whether the handler has crashed since its last success."""
        return self._pause_s > 0

    def left_s(self) -> float:
        until = max(self._paused_until, self._next_trial if self.on_trial else 0)
        return max(0, until - time.monotonic())

    def claimed(self) -> None:
        if self.on_trial:
            self._next_trial = time.monotonic() + _FIRST_CRASH_PAUSE_S

    def crashed(self, wait: str) -> int:
        """Record a crash. Return the seconds to set the task aside for, or 0 at its first."""
        with self._lock:
            # The oldest task is granted first. If it paused the handler at each of its crashes,
            # it would be back after each pause, and no other task would get a turn.
            if wait in self._set_aside_s:
                aside_s = min(2 * self._set_aside_s.pop(wait), _LONGEST_SET_ASIDE_S)
                self._set_aside_s[wait] = aside_s
                return aside_s
            self._set_aside_s[wait] = 1
            if len(self._set_aside_s) > _REMEMBERED_CRASHES:
                del self._set_aside_s[next(iter(self._set_aside_s))]
            # Tasks that crash side by side count once.
            if time.monotonic() >= self._paused_until:
                self._pause_s = min(2 * self._pause_s, _LONGEST_CRASH_PAUSE_S)
            self._pause_s = self._pause_s or _FIRST_CRASH_PAUSE_S
            self._paused_until = time.monotonic() + self._pause_s
            return 0

    def succeeded(self) -> None:
        with self._lock:
            self._pause_s = 0.0


class Outage:
    """Spaces the tries of a request that keeps failing, and logs only the first."""

    def __init__(self, action: str) -> None:
        self._action = action
        self._pause_s = 0.0

    def next_pause_s(self, error: Exception) -> float:
        if not self._pause_s:
            log.warning("cannot %s, and will keep trying: %s", self._action, error)
        self._pause_s = min(2 * self._pause_s or _FIRST_OUTAGE_PAUSE_S, _LONGEST_OUTAGE_PAUSE_S)
        return self._pause_s * random.uniform(0.5, 1)

    def end(self) -> None:
        if self._pause_s:
            log.info("can %s again", self._action)
        self._pause_s = 0.0
