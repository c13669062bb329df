"""Marks: which parts of a JSON value are secret.

`True` marks a whole value and `False` none of it. An object has a dictionary with the marks of its
members. The elements of an array share their marks, which are under the key `ELEMENTS`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from msgspec import Struct

from stepwell_engine.machine.scrubbing import MASK, Scrubber
from stepwell_schema.checker import credential_paths
from stepwell_schema.types.algebra import elements, member_of
from stepwell_schema.types.model import NEVER, Mark, Object, Type, flatten, holds_secret
from stepwell_schema.values import Json, dumps, is_number

Marks: TypeAlias = "bool | dict[str, Marks]"

ELEMENTS = credential_paths.ELEMENTS
"""An object's member of this name shares the entry, which can only hide more."""

# Values are marked only once inference is over, so a type's answer no longer changes.
_holds_secret = lru_cache(maxsize=4096)(holds_secret)


class InstanceMarks(Struct, omit_defaults=True):
    """What an instance stores in the slot `MARKS`."""

    slots: dict[str, Any] = {}
    """The marks of each slot that has any."""
    parts: list[str] = []
    """Secrets inside longer ones that pass between parent and child, as a key is in `Key …`."""
    exports_errors: bool = False
    """Whether a stored value may have copied an error's text, in which nothing marks a secret."""
    external_input_at: int | None = None
    """The `now` that an external task's input read, to compute its secrets again at the answer."""


def of_members(members: Mapping[str, Marks]) -> Marks:
    return {key: marks for key, marks in members.items() if marks} or False


def of_elements(each: Iterable[Marks]) -> Marks:
    return of_members({ELEMENTS: union(each)})


def member(marks: Marks, key: str) -> Marks:
    return marks.get(key, False) if isinstance(marks, dict) else marks


def union(each: Iterable[Marks]) -> Marks:
    """Marks that hide whatever any of these hides."""
    given = [marks for marks in each if marks]
    if len(given) == 1:
        return given[0]
    members = defaultdict(list)
    for marks in given:
        if not isinstance(marks, dict):
            return True
        for key, inner in marks.items():
            members[key].append(inner)
    return {key: union(inner) for key, inner in members.items()} or False


def mask(marks: Marks, value: Json) -> Json:
    """The value with `***` for each marked part that is not null."""
    if value is None or not marks:
        return value
    if marks is True:
        return MASK
    if isinstance(value, list):
        return [mask(member(marks, ELEMENTS), item) for item in value]
    if isinstance(value, dict):
        return {key: mask(member(marks, key), inner) for key, inner in value.items()}
    return value


def secret_values(marks: Marks, value: Json) -> Iterator[Json]:
    """The parts that `mask` hides."""
    pending = [(marks, value)]
    while pending:
        marks, value = pending.pop()
        if marks is True and value is not None:
            yield value
        elif marks and isinstance(value, list):
            pending += [(member(marks, ELEMENTS), item) for item in value]
        elif marks and isinstance(value, dict):
            pending += [(member(marks, key), inner) for key, inner in value.items()]


def trimmed(marks: Marks, *values: Json) -> Marks:
    """The marks without those inside parts that the values lack, so a loop cannot grow them."""
    if not isinstance(marks, dict):
        return marks
    parts = _parts(values)
    if not any(isinstance(value, (list, dict)) for value in values):
        return False
    return of_members({key: trimmed(inner, *parts.get(key, ())) for key, inner in marks.items()})


def of_type(type_: Type, *values: Json) -> Marks:
    """The marks of values of this type. A secret member is marked even where it is absent."""
    if not _holds_secret(type_):
        return False
    if Mark.SECRET in (arms := flatten(type_)):
        return True
    parts = _parts(values)
    if any(isinstance(value, dict) for value in values):
        parts = {key: [] for arm in arms if isinstance(arm, Object) for key in arm.members} | parts
    return of_members({key: of_type(_part_type(arms, key), *inner) for key, inner in parts.items()})


def _part_type(arms: Type, key: str) -> Type:
    members = (member_of(arm, key) for arm in arms)
    return (elements(arms) if key == ELEMENTS else NEVER).union(*members)


def _parts(values: Sequence[Json]) -> dict[str, list[Json]]:
    """The members and elements of the values, grouped by the key that their marks have."""
    parts: dict[str, list[Json]] = {}
    for value in values:
        if isinstance(value, list):
            parts.setdefault(ELEMENTS, []).extend(value)
        elif isinstance(value, dict):
            for key, inner in value.items():
                parts.setdefault(key, []).append(inner)
    return parts


def holding(secrets: Sequence[str], value: Json, *, min_length: int = 0) -> Marks:
    """Mark each string and number that holds one of the secrets, and each object whose keys do.

    A secret shorter than `min_length` counts only where it is the whole text.
    """
    if not (secrets and Scrubber(secrets).found(dumps(value))):
        return False
    scrubber = Scrubber(secrets)

    def holds(text: str) -> bool:
        return any(len(piece) >= min_length or piece == text for piece in scrubber.found(text))

    def search(value: Json) -> Marks:
        if isinstance(value, list):
            return of_elements([search(item) for item in value])
        if isinstance(value, dict):
            in_keys = any(map(holds, value))
            return in_keys or of_members({key: search(inner) for key, inner in value.items()})
        return holds(value) if isinstance(value, str) else is_number(value) and holds(dumps(value))

    return search(value)
