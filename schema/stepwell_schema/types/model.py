"""A type is a set of arms, and a value belongs to one of them. The empty set has no values.

Arrays and objects are interned, so comparing or hashing a type never descends into it. Cycles
pass only through a `Ref`.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from stepwell_schema.values import Number


class Mark(Enum):
    UNKNOWN = "unknown"
    """Any value, which may be passed on but not looked into."""
    UNDECLARED = "undeclared"
    """Any value, with which anything may be tried."""
    SECRET = "secret"
    """Not a kind of value: it says that the value, of whichever arm, is hidden."""


class Scalar(NamedTuple):
    kind: str
    """null, boolean, integer, number or string."""
    values: frozenset[object] | None = None
    """All that it can be, if that is known."""
    low: Number | None = None
    high: Number | None = None
    """Bounds on a number, or on a string's length."""


class Member(NamedTuple):
    type: "Type"
    present: bool = True
    """A value of the type always has it, if need be by a default."""
    required: bool = True
    """A value must have it to conform."""


_serials = itertools.count()


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Array:
    items: "Type"
    """The type of any element, the first ones included."""
    low: int | None
    high: int | None
    prefix: "tuple[Type, ...]"
    """The types of a tuple's first elements, by position."""
    depth: int
    serial: int = field(default_factory=_serials.__next__)
    kind = "array"


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Object:
    members: Mapping[str, Member]
    rest: "Type | None"
    """The type of all other keys, if it is open."""
    sealed: bool
    """Another key is an error when conforming, and not merely dropped."""
    depth: int
    serial: int = field(default_factory=_serials.__next__)
    kind = "object"


@dataclass(eq=False, slots=True)
class Ref:
    """A type that is worked out when it is needed: a schema's, or a task's output."""

    resolve: "Callable[[], Type]"


Concrete: TypeAlias = Scalar | Array | Object
Arm: TypeAlias = Concrete | Ref | Mark
Type: TypeAlias = frozenset[Arm]

NEVER: Type = frozenset()
UNKNOWN: Type = frozenset([Mark.UNKNOWN])
UNDECLARED: Type = frozenset([Mark.UNDECLARED])
SECRET: Type = frozenset([Mark.SECRET])
NULL: Type = frozenset([Scalar("null")])
BOOLEAN: Type = frozenset([Scalar("boolean")])
INTEGER: Type = frozenset([Scalar("integer")])
NUMBER: Type = frozenset([Scalar("number")])
STRING: Type = frozenset([Scalar("string")])
SCALAR: Type = BOOLEAN | NUMBER | STRING

KINDS = ("boolean", "integer", "number", "string", "array", "object", "null")

MAX_DEPTH = 120
"""A type that nests deeper is widened to unknown. It is more than any one template can nest."""

_interned: WeakValueDictionary[object, Array | Object] = WeakValueDictionary()


def array_of(
    items: Type, low: int | None = None, high: int | None = None, prefix: tuple[Type, ...] = ()
) -> Type:
    depth = _depth([items])
    if depth > MAX_DEPTH:
        return _widened([items])
    key = (items, low, high, prefix)
    return frozenset([_interned.setdefault(key, Array(*key, depth))])


def object_of(
    members: Mapping[str, Member], rest: Type | None = None, *, sealed: bool = False
) -> Type:
    parts = [*(member.type for member in members.values()), rest or NEVER]
    depth = _depth(parts)
    if depth > MAX_DEPTH:
        return _widened(parts)
    key = (Object, tuple(members.items()), rest, sealed)
    return frozenset([_interned.setdefault(key, Object(members, rest, sealed, depth))])


def record(**members: Type) -> Type:
    return object_of({name: Member(type) for name, type in members.items()})


def _depth(parts: Iterable[Type]) -> int:
    depths = (arm.depth for part in parts for arm in part if isinstance(arm, (Array, Object)))
    return 1 + max(depths, default=0)


def _widened(parts: Iterable[Type]) -> Type:
    return UNKNOWN | SECRET if any(map(holds_secret, parts)) else UNKNOWN


def flatten(type: Type) -> Type:
    """The same type, with no reference among its own arms."""
    pending = [arm for arm in type if isinstance(arm, Ref)]
    if not pending:
        return type
    arms, followed = set(type), set(pending)
    while pending:
        for arm in pending.pop().resolve():
            arms.add(arm)
            if isinstance(arm, Ref) and arm not in followed:
                followed.add(arm)
                pending.append(arm)
    return frozenset(arms - followed)


def concrete_arms(type: Type) -> list[Concrete]:
    """In an order that is the same on every run, for what people read."""
    arms = [arm for arm in flatten(type) if isinstance(arm, (Scalar, Array, Object))]
    return arms if len(arms) < 2 else sorted(arms, key=_rank)


def _rank(arm: Concrete) -> tuple[int, int, str]:
    if isinstance(arm, Scalar):
        return KINDS.index(arm.kind), len(arm.values or ()), f"{arm.low} {arm.high}"
    return KINDS.index(arm.kind), arm.serial, ""


def kinds_of(type: Type) -> set[str]:
    """The kinds of its arms, with `unknown` and `undeclared` as two more."""
    arms = flatten(type) - SECRET
    return {
        arm.value if isinstance(arm, Mark) else arm.kind for arm in arms if not isinstance(arm, Ref)
    }


def holds_secret(type: Type) -> bool:
    """Whether it is secret, or has a secret anywhere inside."""
    pending, seen = list(type), set(type)
    while pending:
        match arm := pending.pop():
            case Mark.SECRET:
                return True
            case Ref():
                inner = arm.resolve()
            case Array():
                inner = arm.items
            case Object():
                inner = (arm.rest or NEVER).union(*(m.type for m in arm.members.values()))
            case _:
                continue
        pending += inner - seen
        seen |= inner
    return False
