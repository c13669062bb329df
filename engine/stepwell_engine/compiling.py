"""Compiling what is stored: where the work runs, and how long its result is kept."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")

MAX_CACHED_VERSIONS = 2000
MAX_CACHED_CHARACTERS = 32 * 1024 * 1024


class Offload(Protocol):
    """Runs slow work where it blocks no other request. The work must not use the database."""

    def __call__(self, work: Callable[[], T], /) -> T: ...


def run_here(work: Callable[[], T], /) -> T:
    return work()


class Stored(Protocol):
    @property
    def document(self) -> str: ...


S = TypeVar("S", bound=Stored)


class VersionCache(Generic[S, T]):
    """Reads and compiles versions on demand, and keeps the most recently used.

    A version never changes, short of a restore, so an entry never goes stale.
    """

    def __init__(
        self, read: Callable[[str, int], S | None], build: Callable[[str, int, S], T]
    ) -> None:
        self._read = read
        self._build = build
        self._entries: OrderedDict[tuple[str, int], tuple[T, int]] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()
        self._compiling = threading.Lock()

    def get(self, name: str, version: int) -> T | None:
        """Return the compiled version, or None if it is not stored."""
        if cached := self._cached(name, version):
            return cached
        if (stored := self._read(name, version)) is None:
            return None
        # A fan-out makes many callers miss at once. Only the first of them compiles.
        with self._compiling:
            compiled = self._cached(name, version)
            if compiled is None:
                compiled = self._build(name, version, stored)
                self._add(name, version, compiled, characters=len(stored.document))
            return compiled

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._characters = 0

    def _cached(self, name: str, version: int) -> T | None:
        with self._lock:
            entry = self._entries.get((name, version))
            if entry is None:
                return None
            self._entries.move_to_end((name, version))
            return entry[0]

    def _add(self, name: str, version: int, compiled: T, *, characters: int) -> None:
        with self._lock:
            self._entries[name, version] = compiled, characters
            self._characters += characters
            while len(self._entries) > 1 and (
                len(self._entries) > MAX_CACHED_VERSIONS or self._characters > MAX_CACHED_CHARACTERS
            ):
                _, (_, evicted_characters) = self._entries.popitem(last=False)
                self._characters -= evicted_characters
