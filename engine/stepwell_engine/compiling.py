"""Compiling what is stored: where the work runs, and how long its result is kept."""

import threading
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from cachetools import LRUCache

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
        self._entries: LRUCache[tuple[str, int], tuple[T, int]] = LRUCache(
            MAX_CACHED_CHARACTERS, getsizeof=lambda entry: entry[1]
        )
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
                # A least size bounds the number of entries. A version of any size is kept.
                size = max(len(stored.document), MAX_CACHED_CHARACTERS // MAX_CACHED_VERSIONS)
                with self._lock:
                    self._entries[name, version] = compiled, min(size, MAX_CACHED_CHARACTERS)
            return compiled

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def _cached(self, name: str, version: int) -> T | None:
        with self._lock:
            entry = self._entries.get((name, version))
        return entry[0] if entry else None
