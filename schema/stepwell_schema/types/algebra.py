"""Building types from values and from one another."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from stepwell_schema.types.model import (
    NEVER,
    NULL,
    SECRET,
    UNDECLARED,
    UNKNOWN,
    Arm,
    Array,
    Member,
    Object,
    Ref,
    Scalar,
    Type,
    array_of,
    concrete_arms,
    flatten,
    object_of,
)
from stepwell_schema.values import Json, is_integer, kind_of

MAX_SHAPES = 64
"""A union with more arrays or objects than this has them merged."""

_EMPTY_ARRAY = array_of(NEVER, 0, 0)


def literal(value: Json) -> Type:
    """The type whose only value is this one, as nearly as types can say it."""
    if value is None:
        return NULL
    if isinstance(value, list):
        return array_from([literal(item) for item in value])
    if isinstance(value, dict):
        return object_of({key: Member(literal(member)) for key, member in value.items()})
    kind = "integer" if is_integer(value) else kind_of(value)
    return frozenset([Scalar(kind, frozenset([value]))])


def array_from(items: Sequence[Type]) -> Type:
    return array_of(union(items), len(items), len(items))


def union(types: Iterable[Type]) -> Type:
    arms = NEVER.union(*types)
    if len(arms) < 2:
        return arms
    by_kind: dict[str, list[Arm]] = defaultdict(list)
    for arm in arms:
        by_kind[arm.kind if isinstance(arm, (Scalar, Array, Object)) else ""].append(arm)
    return NEVER.union(*map(_simplified, by_kind.values()))


def _simplified(arms: list[Arm]) -> Type:
    """The arms are all of one kind."""
    if len(arms) == 1:
        return frozenset(arms)
    if scalars := [arm for arm in arms if isinstance(arm, Scalar)]:
        return _merged_scalars(scalars)
    if arrays := [arm for arm in arms if isinstance(arm, Array) and arm not in _EMPTY_ARRAY]:
        if len(arrays) > MAX_SHAPES:
            return array_of(union(arm.items for arm in arrays))
        if len(arrays) == len(arms):
            return frozenset(arrays)
        # All that `[]` adds is that there may be no elements.
        return NEVER.union(*(array_of(arm.items, None, arm.high, arm.prefix) for arm in arrays))
    objects = [arm for arm in arms if isinstance(arm, Object)]
    return _merged_objects(objects) if len(objects) > MAX_SHAPES else frozenset(arms)


def _merged_scalars(arms: list[Scalar]) -> Type:
    plain = Scalar(arms[0].kind)
    if plain in arms:
        return frozenset([plain])
    values = frozenset().union(*(arm.values or () for arm in arms))
    listed = [plain._replace(values=values)] if values else []
    return frozenset([*listed, *(arm for arm in arms if arm.values is None)])


def _merged_objects(arms: list[Object]) -> Type:
    arms = sorted(arms, key=lambda arm: arm.serial)
    rests = [arm.rest for arm in arms if arm.rest is not None]
    found: dict[str, list[Member]] = defaultdict(list)
    for arm in arms:
        for key, member in arm.members.items():
            found[key].append(member)
    rest = union(rests) if rests else None
    members = {}
    for key, each in found.items():
        everywhere = len(each) == len(arms)
        types = [member.type for member in each] + ([] if everywhere else [rest or NEVER])
        members[key] = Member(union(types), everywhere and all(member.present for member in each))
    return object_of(members, rest)


def overlaid(earlier: Type, later: Type) -> Type:
    """The type of an object with the keys of both, where the later one's values win."""
    under, over = flatten(earlier), flatten(later)
    if (under | over) & UNDECLARED:
        return UNDECLARED
    sides = [
        [arm for arm in concrete_arms(side) if isinstance(arm, Object)] for side in (under, over)
    ]
    if len(sides[0]) * len(sides[1]) > MAX_SHAPES:
        return overlaid(*map(_merged_objects, sides))
    return union(_overlaid_object(one, other) for one in sides[0] for other in sides[1])


def _overlaid_object(under: Object, over: Object) -> Type:
    members = {}
    for key in {**under.members, **over.members}:
        # A key that an object does not name may still be among its other keys.
        old = under.members.get(key) or Member(under.rest or NEVER, present=False)
        new = over.members.get(key) or Member(over.rest or NEVER, present=False)
        members[key] = (
            Member(new.type) if new.present else Member(union([old.type, new.type]), old.present)
        )
    rests = [arm.rest for arm in (under, over) if arm.rest is not None]
    return object_of(members, union(rests) if rests else None)


def refine(type: Type, change: Callable[[Arm], Arm | None]) -> Type:
    """Change or drop each arm. A reference that this leaves alone stays a reference."""
    kept: set[Arm] = set()
    for arm in type:
        before = flatten(frozenset([arm]))
        after = {changed for each in before if (changed := change(each)) is not None}
        kept |= {arm} if isinstance(arm, Ref) and before and after == before else after
    return frozenset(kept)


def without_values(type: Type) -> Type:
    """Forget which values its scalars can have, at any depth, but not behind a reference."""

    @cache
    def widened(arm: Arm) -> Type:
        if isinstance(arm, Array):
            return array_of(each(arm.items), arm.low, arm.high, tuple(map(each, arm.prefix)))
        if isinstance(arm, Object):
            members = {key: m._replace(type=each(m.type)) for key, m in arm.members.items()}
            return object_of(members, arm.rest and each(arm.rest), sealed=arm.sealed)
        return frozenset([Scalar(arm.kind) if isinstance(arm, Scalar) else arm])

    def each(type: Type) -> Type:
        return union(map(widened, type))

    return each(type)


def without_null(type: Type) -> Type:
    return refine(type, lambda arm: None if arm in NULL else arm)


def elements(type: Type) -> Type:
    """What the arrays among its arms hold."""
    arms = flatten(type)
    return union(arm.items for arm in arms if isinstance(arm, Array)) | (arms & UNDECLARED)


def element_at(type: Type, index: int) -> Type:
    """What `[index]` gives. Only a tuple is taken at its word that the element is there."""

    def of(arm: Arm) -> Type:
        if not isinstance(arm, Array):
            return NULL
        if not 0 <= index < len(arm.prefix):
            return arm.items | NULL
        return arm.prefix[index] | (NEVER if index < (arm.low or 0) else NULL)

    return union(map(of, flatten(type) - SECRET))


def member_of(arm: Arm, key: str) -> Type:
    """What `.key` gives on one arm."""
    if arm in UNKNOWN or arm in UNDECLARED:
        return frozenset([arm])
    if not isinstance(arm, Object):
        return NULL if isinstance(arm, (Scalar, Array)) else NEVER
    if member := arm.members.get(key):
        return member.type if member.present else member.type | NULL
    return (arm.rest or NEVER) | NULL
