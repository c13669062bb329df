"""Stored definitions, compiled, and the rules for which version runs."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from stepwell_engine.errors import NotFound
from stepwell_engine.machine.marks import marks_of
from stepwell_engine.store import definitions
from stepwell_engine.store.database import Database
from stepwell_engine.store.definitions import LATEST, Head, Pins
from stepwell_schema.definition import load_definition
from stepwell_schema.definition.model import ChildRef, Definition
from stepwell_schema.values import MAX_NAME_LENGTH, dumps, loads, name_fault

T = TypeVar("T")

MAX_CACHED_VERSIONS = 2000
MAX_CACHED_CHARACTERS = 32 * 1024 * 1024


class Offload(Protocol):
    """Runs a long computation, which does no I/O, where it holds up nothing else."""

    def __call__(self, work: Callable[[], T], /) -> T: ...


def run_here(work: Callable[[], T], /) -> T:
    return work()


@dataclass(frozen=True, slots=True)
class Registered:
    name: str
    version: int
    definition: Definition
    pins: Pins


class Catalog:
    """Any method may borrow a connection, so do not call one while holding another."""

    def __init__(self, database: Database, *, offload: Offload = run_here) -> None:
        self.offload = offload
        self._database = database
        self._cache = _Cache()
        self._compiling = threading.Lock()

    def get(self, name: str, version: int) -> Registered | None:
        if cached := self._cache.get(name, version):
            return cached
        if name_fault(name):
            return None
        with self._database.connection() as connection:
            stored = definitions.read_version(connection, name, version)
        if stored is None:
            return None
        # A fan-out makes many callers miss at once; only the first of them compiles.
        with self._compiling:
            if cached := self._cache.get(name, version):
                return cached
            definition = self.offload(lambda: _compile(stored.document))
            registered = Registered(name, version, definition, stored.pins)
            self._cache.add(registered, characters=len(stored.document))
        return registered

    def choose(self, name: str, *, version: int = 0, channel: str | None = None) -> Registered:
        """The version that a start would run."""
        if version and (registered := self.get(name, version)):
            return registered
        on_channel, highest = self.head(name, channel or LATEST)
        process = f"process {dumps(name[:MAX_NAME_LENGTH])}"
        if highest is None:
            raise NotFound(f"there is no {process}; apply its definition first")
        if channel and not version and on_channel is None:
            raise NotFound(f"{process} is not on channel {dumps(channel)}")
        if registered := self.get(name, version or on_channel or highest):
            return registered
        raise NotFound(f"{process} has no version {version}; its highest is {highest}")

    def child(self, parent: Registered, ref: ChildRef) -> Registered | None:
        """The version that `parent` would spawn now."""
        if not ref.version and ref.name == parent.name:
            return parent
        pinned = parent.pins.processes.get(ref.name)
        version = ref.version or pinned or self.head(ref.name).highest
        return self.get(ref.name, version) if version else None

    def head(self, name: str, channel: str = LATEST) -> Head:
        """Where a process stands. It is never cached, since another server may move it."""
        if name_fault(name):
            return Head(None, None)
        with self._database.connection() as connection:
            return definitions.read_head(connection, name, channel)


def _compile(document: str) -> Definition:
    definition = load_definition(loads(document))
    # Finding its secrets may take the checker, so that is done now, where it is offloaded.
    marks_of(definition)
    return definition


class _Cache:
    """The most recently used versions. A version never changes, so none goes stale."""

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[str, int], tuple[Registered, int]] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def get(self, name: str, version: int) -> Registered | None:
        with self._lock:
            entry = self._entries.get((name, version))
            if entry is None:
                return None
            self._entries.move_to_end((name, version))
            return entry[0]

    def add(self, registered: Registered, *, characters: int) -> None:
        with self._lock:
            self._entries[registered.name, registered.version] = registered, characters
            self._characters += characters
            while len(self._entries) > 1 and (
                len(self._entries) > MAX_CACHED_VERSIONS or self._characters > MAX_CACHED_CHARACTERS
            ):
                _, (_, evicted_characters) = self._entries.popitem(last=False)
                self._characters -= evicted_characters
