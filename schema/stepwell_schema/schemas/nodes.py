"""The normalised tree of a schema, which is all that conformers and types are built from.

No `$ref`, `allOf`, `const` or `nullable` is left in it. It may be cyclic, but only through
properties, items and assertions. Nodes compare and hash by identity, and do not change once their
schema is compiled.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from stepwell_schema.values import Json, Number

TYPE_NAMES = ("boolean", "integer", "number", "string", "array", "object", "null")


class Note(NamedTuple):
    """What a schema says to people."""

    title: str = ""
    description: str = ""


@dataclass(slots=True)
class Assertions:
    """What is checked when conforming, but tells nothing about the type."""

    keywords: tuple[Mapping[str, object], ...] = ()
    """`pattern`, `multipleOf` and the like: one mapping for each merged schema that has any."""
    excluded: tuple["Node", ...] = ()
    """The schemas under `not`."""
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
    items: "Node | None" = None
    """None leaves the elements unknown."""
    properties: "dict[str, Node]" = field(default_factory=dict)
    """Includes every required name."""
    notes: dict[str, Note] = field(default_factory=dict)
    """By property, since two properties with different titles may share a node."""
    required: frozenset[str] = frozenset()
    additional: "Node | None" = None
    """The schema of undeclared keys, if the object is open."""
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


def ordered_types(names: set[str]) -> tuple[str, ...]:
    covered = "integer" if "number" in names else None
    return tuple(name for name in TYPE_NAMES if name in names and name != covered)
