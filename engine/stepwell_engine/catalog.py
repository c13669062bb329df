"""Stored definitions, compiled, and the rules for which version runs."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from stepwell_engine.compiling import Offload, VersionCache, run_here
from stepwell_engine.errors import NotFound
from stepwell_engine.machine.declared import has_secrets
from stepwell_engine.principal import Principal
from stepwell_engine.rules import Limits
from stepwell_engine.ruleset_catalog import Functions, RulesetCatalog
from stepwell_engine.store import definitions
from stepwell_engine.store.database import Database
from stepwell_engine.store.definitions import LATEST, Head, Pins, StoredVersion
from stepwell_schema.checker import infer
from stepwell_schema.definition import load_definition
from stepwell_schema.definition.model import ChildRef, Definition
from stepwell_schema.values import MAX_NAME_LENGTH, dumps, loads, name_fault

ReadHead = Callable[[str, str], Head]

_DEFAULT_RULE_LIMITS = Limits()


@dataclass(frozen=True, slots=True)
class Registered:
    """A stored version of a definition, compiled."""

    name: str
    version: int
    definition: Definition
    pins: Pins
    created_at: datetime
    actor: str | None


class Catalog:
    """Finds and compiles stored definitions, and chooses among their versions.

    Any method may borrow a connection, so do not call one while holding another.
    """

    def __init__(
        self,
        database: Database,
        *,
        offload: Offload = run_here,
        rule_limits: Limits = _DEFAULT_RULE_LIMITS,
        rule_functions: Functions | None = None,
    ) -> None:
        self._offload = offload
        self.rulesets = RulesetCatalog(
            database, offload=offload, limits=rule_limits, functions=rule_functions
        )
        self._database = database
        self._cache = VersionCache(self._read, self._build)

    def get(self, name: str, version: int) -> Registered | None:
        return self._cache.get(name, version)

    def clear(self) -> None:
        """Forget every compiled definition and ruleset."""
        self._cache.clear()
        self.rulesets.clear()

    def choose(
        self,
        name: str,
        *,
        version: int = 0,
        channel: str | None = None,
        head: ReadHead | None = None,
    ) -> Registered:
        """Return the version that a start would run, or raise `NotFound`."""
        if version and (registered := self.get(name, version)):
            return registered
        on_channel, highest = (head or self.head)(name, channel or LATEST)
        process = f"process {dumps(name[:MAX_NAME_LENGTH])}"
        if highest is None:
            raise _no_process(name)
        if channel and not version and on_channel is None:
            raise NotFound(f"{process} is not on channel {dumps(channel)}")
        if registered := self.get(name, version or on_channel or highest):
            return registered
        raise NotFound(f"{process} has no version {version}; its highest is {highest}")

    def child(self, parent: Registered, ref: ChildRef) -> Registered | None:
        """Return the version of a child process that `parent` would start, if there is one."""
        if not ref.version and ref.name == parent.name:
            return parent
        pinned = parent.pins.processes.get(ref.name)
        version = ref.version or pinned or self.head(ref.name).highest
        return self.get(ref.name, version) if version else None

    def head(self, name: str, channel: str = LATEST) -> Head:
        """Read a process's highest version, and the one on a channel.

        They are never cached, since another server may change them.
        """
        if name_fault(name):
            return Head(None, None)
        with self._database.connection() as connection:
            return definitions.read_head(connection, name, channel)

    def _read(self, name: str, version: int) -> StoredVersion | None:
        if name_fault(name):
            return None
        with self._database.connection() as connection:
            return definitions.read_version(connection, name, version)

    def _build(self, name: str, version: int, stored: StoredVersion) -> Registered:
        definition = self._offload(lambda: _compile(stored.document))
        return Registered(name, version, definition, stored.pins, stored.created_at, stored.actor)


def require_visible(name: str, caller: Principal) -> None:
    """Refuse a process that is out of the caller's reach just as one that does not exist."""
    if not caller.reaches(name):
        raise _no_process(name)


def _no_process(name: str) -> NotFound:
    return NotFound(
        f"there is no process {dumps(name[:MAX_NAME_LENGTH])}; apply its definition first"
    )


def _compile(document: str) -> Definition:
    definition = load_definition(loads(document))
    # An instance with no stored marks takes the checker, so that runs now, where it is offloaded.
    if has_secrets(definition):
        infer(definition)
    return definition
