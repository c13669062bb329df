"""The normalised tree of a schema, which is all that conformers and types are built from.

No `$ref`, `allOf`, `const` or `nullable` is left in it. It may be cyclic, but only through
properties, items and assertions. Nodes compare and hash by identity, and do not change once their
schema is compiled.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from stepwell_schema.schemas.formats import Format
from stepwell_schema.schemas.patterns import Pattern
from stepwell_schema.values import Json, Number
from stepwell_schema.work import Meter

TYPE_NAMES = ("boolean", "integer", "number", "string", "array", "object", "null")


class Note(NamedTuple):
    """What a schema says to people."""

    title: str = ""
    description: str = ""


@dataclass(slots=True)
class Assertions:
    """What is checked when conforming, but tells nothing about the type."""

    formats: tuple[Format, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    keywords: tuple[Mapping[str, object], ...] = ()
    """`multipleOf` and the like: one mapping for each merged schema that has any."""
    excluded: tuple["Node", ...] = ()
    """The schemas under `not`."""
    contained: tuple[tuple["Node", int, int | None], ...] = ()
    """Each schema under `contains`, with the fewest and the most elements that may match it."""
    conditionals: tuple[Mapping[str, "Node"], ...] = ()
    """Each `if` with its `then` and `else`, by keyword."""
    property_names: "Node | None" = None


@dataclass(eq=False, repr=False, slots=True)
class Shape:
    """A schema with no alternatives. Each keyword applies only to values of its own kind."""

    types: tuple[str, ...] | None = None
    """Written or inferred. None is unknown; empty, from a contradiction, admits nothing.

    It never holds both integer and number, nor a type that `enum` rules out.
    """
    enum: tuple[Json, ...] | None = None
    minimum: Number | None = None
    maximum: Number | None = None
    min_length: int | None = None
    max_length: int | None = None
    min_items: int | None = None
    max_items: int | None = None
    prefix: tuple["Node", ...] = ()
    """The schemas of the first elements, by position."""
    items: "Node | None" = None
    """The schema of the elements after those. None leaves them unknown."""
    properties: "dict[str, Node]" = field(default_factory=dict)
    """Includes every required name."""
    notes: dict[str, Note] = field(default_factory=dict)
    """By property, since two properties with different titles may share a node."""
    required: frozenset[str] = frozenset()
    patterns: tuple[tuple[Pattern, "Node"], ...] = ()
    """The schemas of keys that `properties` lacks, by a pattern for the key."""
    additional: "Node | None" = None
    """The schema of all other keys, if the object is open."""
    refuses_additional: bool = False
    """Whether an undeclared key is an error, and not merely dropped."""
    is_bare_object: bool = False
    """Whether it admits any object, and says nothing of the keys. It is then open."""
    assertions: Assertions = field(default_factory=Assertions)
    secret: bool = False
    default: Json = None
    """As written, so not yet conformed. None is no default."""

    @property
    def is_unknown(self) -> bool:
        return self.types is None

    def element(self, index: int) -> "Node | None":
        """The schema of the element at that position, or None if it is unknown."""
        return self.prefix[index] if index < len(self.prefix) else self.items

    def members(self, key: str, meter: Meter | None = None) -> "list[Node]":
        """The schemas that apply to the value of that key. None does if it is not kept."""
        if key in self.properties:
            return [self.properties[key]]
        matched = [
            node
            for pattern, node in self.patterns
            if (pattern.matches_within(key, meter) if meter else pattern.matches(key))
        ]
        return matched or ([self.additional] if self.additional else [])


@dataclass(eq=False, repr=False, slots=True)
class Choice:
    """`anyOf` or `oneOf`. The keywords that stood beside it are merged into every arm."""

    arms: tuple["Node", ...]
    """An arm may be a choice in turn, and several arms may be the same node."""
    types: tuple[str, ...] | None
    """Those of all the arms, or None if any is unknown."""
    exclusive: bool
    """Whether exactly one arm must conform."""
    shares_null: bool
    """Whether null may conform to several arms all the same, as `nullable` put it in each."""
    secret: bool
    """Whether any arm is."""
    default: Json

    @property
    def is_unknown(self) -> bool:
        return self.types is None


Node: TypeAlias = Shape | Choice


def shapes_within(root: Node, seen: set[Node] | None = None) -> Iterator[Shape]:
    """The shapes of a value and of its parts at any depth, but for those already `seen`."""
    seen = set() if seen is None else seen
    waiting = [root]
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, Choice):
            waiting += node.arms
        else:
            yield node
            waiting += [*node.properties.values(), *node.prefix, *(one for _, one in node.patterns)]
            waiting += filter(None, (node.items, node.additional))


def ordered_types(names: set[str]) -> tuple[str, ...]:
    covered = "integer" if "number" in names else None
    return tuple(name for name in TYPE_NAMES if name in names and name != covered)
