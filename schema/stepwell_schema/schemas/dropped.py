"""The undeclared keys that conforming dropped from a value, and those among them that are typos."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from stepwell_schema.near_miss import near_miss
from stepwell_schema.problems import Path, path_text
from stepwell_schema.schemas.nodes import Shape
from stepwell_schema.values import Json
from stepwell_schema.work import Meter

MAX_COMPARISONS = 500_000
"""Of an undeclared key with a declared one, for one value. No typo is sought beyond that."""
MAX_NAMES_TOLD = 20
MAX_NAME_SHOWN = 100


class Typo(NamedTuple):
    key: str
    meant: str


class _Trimmed(NamedTuple):
    path: Path
    shape: Shape
    given: Mapping[str, Json]
    lost: list[str]
    secret_at: int | None
    """The length of the path at which it enters a secret, if it does."""


class Dropped:
    """A record of what one conforming dropped. It costs next to nothing if that is nothing."""

    def __init__(self, given: Json) -> None:
        self.cleaned: Json = None
        """The conformed value, once there is one."""
        self._given = given
        # By the id of a conformed part, which is held so that its id is not reused. The parts
        # made for an alternative that was not taken are simply not in the result.
        self._shapes: dict[int, tuple[Json, Shape]] = {}
        self._secrets: dict[int, Json] = {}
        self._typos: dict[tuple[Shape, tuple[str, ...], int], Typo | None] = {}
        self._comparisons = Meter(MAX_COMPARISONS)

    def note(self, cleaned: Json, shape: Shape) -> None:
        """Record that an object lost a key."""
        self._shapes[id(cleaned)] = cleaned, shape

    def note_secret(self, cleaned: Json) -> None:
        if self._shapes:
            self._secrets[id(cleaned)] = cleaned

    def typo_in(
        self, given: Mapping[str, Json], shape: Shape, keys: Collection[str]
    ) -> Typo | None:
        """The first of these keys that is undeclared, and a near miss of an absent declared one."""
        known = shape, tuple(given), len(keys)
        if known not in self._typos:
            self._typos[known] = self._find_typo(given, shape, keys)
        return self._typos[known]

    def first_typo(self) -> tuple[Path, Typo] | None:
        """With the path of its object, which ends where it enters a secret."""
        for path, shape, given, lost, secret_at in self._trimmed():
            if typo := self.typo_in(given, shape, lost):
                return path[:secret_at], typo
        return None

    def first_path(self) -> Path | None:
        """That of the first dropped key, with `***` for whatever lies inside a secret."""
        for path, *_, secret_at in self._trimmed():
            return next(self.paths()) if secret_at is None else (*path[:secret_at], "***")
        return None

    def paths(self) -> Iterator[Path]:
        for path, _, _, lost, _ in self._trimmed():
            yield from ((*path, key) for key in lost)

    def summary(self) -> str | None:
        """A sentence for the log, with names and no values. None if nothing was dropped."""
        names: dict[str, None] = {}
        for name in self._names():
            if len(names) == MAX_NAMES_TOLD and name not in names:
                names["and more"] = None
                break
            names[name] = None
        return f"dropped undeclared keys: {', '.join(names)}" if names else None

    def _names(self) -> Iterator[str]:
        """The elements of an array share their names. The keys in a secret are part of it."""
        seen: set[Path] = set()
        for path, _, _, lost, secret_at in self._trimmed():
            place = tuple(0 if isinstance(key, int) else key for key in path[:secret_at])
            for key in lost if secret_at is None else ["***"]:
                if (*place, key) not in seen:
                    seen.add((*place, key))
                    cut = (k if isinstance(k, int) else k[:MAX_NAME_SHOWN] for k in (*place, key))
                    yield path_text(tuple(cut)).replace("[0]", "[]")[: 2 * MAX_NAME_SHOWN]

    def _find_typo(
        self, given: Mapping[str, Json], shape: Shape, keys: Collection[str]
    ) -> Typo | None:
        if not self._comparisons.try_spend(len(shape.properties)):
            return None
        absent = [name for name in shape.properties if name not in given]
        for key in keys if absent else ():
            if key not in shape.properties:
                if not self._comparisons.try_spend(len(absent)):
                    break
                if meant := near_miss(key, absent, is_data_key=True):
                    return Typo(key, meant)
        return None

    def _trimmed(self) -> Iterator[_Trimmed]:
        """Each object of the given value that lost a key, in the order written."""
        waiting: list[tuple[Path, Json, Json, int | None]] = [((), self._given, self.cleaned, None)]
        while waiting and self._shapes:
            path, given, cleaned, secret_at = waiting.pop()
            if secret_at is None and id(cleaned) in self._secrets:
                secret_at = len(path)
            members: list[tuple[str | int, Json, Json]] = []
            if isinstance(given, dict) and isinstance(cleaned, dict):
                if noted := self._shapes.get(id(cleaned)):
                    lost = [key for key in given if key not in cleaned]
                    yield _Trimmed(path, noted[1], given, lost, secret_at)
                members = [(key, given[key], cleaned[key]) for key in given if key in cleaned]
            elif isinstance(given, list) and isinstance(cleaned, list):
                members = list(zip(range(len(given)), given, cleaned, strict=True))
            # A part that conforming left alone is the very object that was given.
            waiting += [
                ((*path, key), before, after, secret_at)
                for key, before, after in reversed(members)
                if before is not after
            ]
