"""Stored rulesets, compiled."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from stepwell_engine.compiling import Offload, VersionCache
from stepwell_engine.rules import Limits, Ruleset, StoredRuleset
from stepwell_engine.rules.ruleset import options_in
from stepwell_engine.store import rulesets
from stepwell_engine.store.database import Database
from stepwell_schema.definition import RULESET_NAME
from stepwell_schema.values import loads

Functions: TypeAlias = Mapping[str, Callable[..., Any]]


class RulesetCatalog:
    """Finds and compiles stored rulesets.

    Any method may borrow a connection, so do not call one while holding another.
    """

    def __init__(
        self, database: Database, *, offload: Offload, limits: Limits, functions: Functions | None
    ) -> None:
        """`functions` are called in place of the installed ones of the same names."""
        self._database = database
        self._offload = offload
        self._limits = limits
        self._functions = functions
        self._cache = VersionCache(self.read, self._build)

    def clear(self) -> None:
        self._cache.clear()

    def get(self, name: str, version: int) -> Ruleset | None:
        return self._cache.get(name, version)

    def read(self, name: str, version: int) -> rulesets.StoredRuleset | None:
        """Return a version as it is stored, not compiled."""
        if not RULESET_NAME.fullmatch(name):
            return None
        with self._database.connection() as connection:
            return rulesets.read_version(connection, name, version)

    def latest(self, name: str) -> int | None:
        """Read the newest version's number. It is not cached, since any server may add one."""
        if not RULESET_NAME.fullmatch(name):
            return None
        with self._database.connection() as connection:
            return rulesets.read_latest(connection, name)

    def names(self, limit: int) -> list[str]:
        with self._database.connection() as connection:
            return rulesets.read_names(connection, limit=limit)

    def check(self, document: Mapping[str, Any]) -> None:
        """Raise `InvalidRuleset` unless this body of `PUT /rulesets` may be stored."""
        self._offload(lambda: self._compile(Ruleset, document))

    def _build(self, _name: str, _version: int, stored: rulesets.StoredRuleset) -> Ruleset:
        return self._offload(lambda: self._compile(StoredRuleset, loads(stored.document)))

    def _compile(self, kind: type[Ruleset], document: Mapping[str, Any]) -> Ruleset:
        options = options_in(document)
        return kind(document["rules"], limits=self._limits, functions=self._functions, **options)
