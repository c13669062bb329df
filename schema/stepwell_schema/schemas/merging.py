"""Turns written schemas into nodes.

A node stands for a list of *parts*: written schemas that all apply to one value, which `$ref`,
`allOf` and sibling keywords bring together. Equal lists give the same node, and that is what closes
the cycles of a recursive schema.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from stepwell_schema.schemas.assertions import ASSERTION_KEYWORDS
from stepwell_schema.schemas.limits import MAX_CHOICE_DEPTH, PATTERN_WORK_PER_STEP
from stepwell_schema.schemas.nodes import TYPE_NAMES, Choice, Node, Note, Shape, ordered_types
from stepwell_schema.schemas.patterns import Pattern
from stepwell_schema.schemas.references import Written
from stepwell_schema.values import Json, canonical, encode, is_integer, kind_of
from stepwell_schema.work import Meter

_NODE_STEPS = 10
_BYTES_PER_STEP = 32
_LINKS = {"$ref", "$defs", "definitions", "$id", "$anchor", "allOf"}
_OBJECT_KEYWORDS = {"properties", "required", "additionalProperties", "patternProperties"}
_ARRAY_KEYWORDS = {"items", "prefixItems"}
_TYPING_KEYWORDS = {"type", "enum", "const", "$ref", "allOf", "anyOf", "oneOf"}


class Part(NamedTuple):
    written: Written
    nullable: bool
    """Whether it, or a schema that it was reached from, has `nullable: true`."""


Parts = tuple[Part, ...]


class Merger:
    """Past a limit it gives unknown nodes, and its caller reports why."""

    def __init__(self, budget: Meter) -> None:
        self.too_many_choices: Written | None = None
        """The first schema whose `anyOf` or `oneOf` was past the limit."""
        self._budget = budget
        self._nodes: dict[tuple[Parts, int], Node] = {}
        self._unfilled: list[tuple[Shape, Parts]] = []

    def node(self, written: Written) -> Node:
        node = self._merged([written])
        # Not by recursion: references can chain any number of objects.
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        return node

    def parts(self, written: Written, *, nullable: bool = False) -> list[Part]:
        """The schema itself, then its `$ref` target and `allOf` members, and theirs."""
        found: dict[Part, None] = {}
        waiting = [Part(written, nullable)]
        while waiting:
            written, nullable = waiting.pop()
            members = written.keywords.get("allOf", ())
            if not self._budget.try_spend(1 + len(members)):
                break
            part = Part(written, nullable or _is_nullable(written))
            if part not in found:
                found[part] = None
                linked = [written.target, *members]
                waiting.extend(Part(other, part.nullable) for other in reversed(linked) if other)
        return list(found)

    def _merged(self, schemas: Iterable[Written]) -> Node:
        return self._node([part for written in schemas for part in self.parts(written)], 0)

    def _node(self, candidates: list[Part], chosen: int) -> Node:
        """The first `chosen` choices among the parts are made: their arms are parts already."""
        parts = tuple(
            part for part in dict.fromkeys(candidates) if part.written.keywords.keys() - _LINKS
        )
        if (parts, chosen) not in self._nodes:
            self._nodes[parts, chosen] = self._new_node(parts, chosen)
        return self._nodes[parts, chosen]

    def _new_node(self, parts: Parts, chosen: int) -> Node:
        if not self._budget.try_spend(_NODE_STEPS + sum(map(_steps, parts))):
            return Shape()
        choices = [
            (part, keyword)
            for part in parts
            for keyword in ("oneOf", "anyOf")
            if keyword in part.written.keywords
        ]
        if len(choices) > MAX_CHOICE_DEPTH:
            self.too_many_choices = self.too_many_choices or choices[0][0].written
            return Shape()
        if chosen == len(choices):
            shape = _shape(parts)
            self._unfilled.append((shape, parts))
            return shape
        (written, nullable), keyword = choices[chosen]
        arms = tuple(
            self._node([*parts, *self.parts(arm, nullable=nullable)], chosen + 1)
            for arm in written.keywords[keyword]
            if self._budget.try_spend(len(parts))
        )
        if self._budget.is_spent:
            return Shape()
        is_unknown = any(arm.is_unknown for arm in arms)
        types = {name for arm in arms for name in arm.types or ()}
        return Choice(
            arms,
            types=None if is_unknown else ordered_types(types),
            exclusive=keyword == "oneOf",
            shares_null=nullable,
            secret=any(arm.secret for arm in arms),
            default=_default(parts),
        )

    def _fill(self, shape: Shape, parts: Parts) -> None:
        """Give the shape its subschemas, each merged from all the parts that have one."""
        self._fill_object(shape, parts)
        self._fill_array(shape, parts)
        self._fill_assertions(shape, parts)

    def _fill_object(self, shape: Shape, parts: Parts) -> None:
        patterns: dict[str, tuple[Pattern, list[Written]]] = {}
        for pairs in _values(parts, "patternProperties"):
            for pattern, written in pairs:
                patterns.setdefault(pattern.text, (pattern, []))[1].append(written)
        shape.patterns = tuple((one, self._merged(schemas)) for one, schemas in patterns.values())
        declared: dict[str, list[Written]] = {}
        for properties in _values(parts, "properties"):
            for name, written in properties.items():
                declared.setdefault(name, []).append(written)
        for names in _values(parts, "required"):
            for name in names:
                declared.setdefault(name, [])
        for name, schemas in declared.items():
            for pattern, others in patterns.values():
                steps = 1 + len(name) * pattern.instructions // PATTERN_WORK_PER_STEP
                if not self._budget.try_spend(steps):
                    break
                if pattern.matches(name):
                    schemas += others
            merged = [part for written in schemas for part in self.parts(written)]
            shape.properties[name] = self._node(merged, 0)
            if any(note := note_of(merged)):
                shape.notes[name] = note
        if additional := _values(parts, "additionalProperties"):
            shape.refuses_additional = False in additional
            shape.additional = None if shape.refuses_additional else self._merged(additional)
        elif "object" in (shape.types or ()) and not declared and (shape.enum or _is_bare(parts)):
            shape.is_bare_object = not shape.enum
            shape.additional = self._merged([])

    def _fill_array(self, shape: Shape, parts: Parts) -> None:
        if items := _values(parts, "items"):
            shape.items = self._merged(items)
        prefix = []
        for index in range(max(map(len, _values(parts, "prefixItems")), default=0)):
            if not self._budget.try_spend(len(parts)):
                break
            prefix.append(self._merged(filter(None, (_element(part, index) for part in parts))))
        shape.prefix = tuple(prefix)

    def _fill_assertions(self, shape: Shape, parts: Parts) -> None:
        each = [written.keywords for written, _ in parts]
        shape.assertions.contained = tuple(
            (
                self._merged([one["contains"]]),
                int(one.get("minContains", 1)),
                int(one["maxContains"]) if "maxContains" in one else None,
            )
            for one in each
            if "contains" in one
        )
        shape.assertions.conditionals = tuple(
            {key: self._merged([one[key]]) for key in ("if", "then", "else") if key in one}
            for one in each
            if "if" in one
        )
        if names := _values(parts, "propertyNames"):
            shape.assertions.property_names = self._merged(names)
        shape.assertions.excluded = tuple(self._merged([one]) for one in _values(parts, "not"))


def note_of(parts: Iterable[Part]) -> Note:
    """The nearest title and the nearest description."""
    found: dict[str, str] = {}
    for written, _ in parts:
        if isinstance(written.document, dict):
            for keyword in Note._fields:
                if isinstance(text := written.document.get(keyword), str):
                    found.setdefault(keyword, text)
    return Note(**found)


def _is_nullable(written: Written) -> bool:
    """An `allOf` member with no type of its own to widen speaks for the whole."""
    return written.keywords.get("nullable", False) or any(
        member.keywords.get("nullable") and not member.keywords.keys() & _TYPING_KEYWORDS
        for member in written.keywords.get("allOf", ())
    )


def _element(part: Part, index: int) -> Written | None:
    """What one part says of the element at that position."""
    prefix: list[Written] = part.written.keywords.get("prefixItems", [])
    return prefix[index] if index < len(prefix) else part.written.keywords.get("items")


def _admits_nothing(written: Written) -> bool:
    """Whether it is `false` or has `not: {}`, which is how zod writes an absent value."""
    return "not" in written.keywords and not written.keywords["not"].keywords


def _is_bare(parts: Parts) -> bool:
    """Whether it says nothing of an object's keys, so that the object is kept whole."""
    return all(_OBJECT_KEYWORDS.isdisjoint(written.keywords) for written, _ in parts)


def _steps(part: Part) -> int:
    """What it costs to merge: more where it has long values to compare or copy."""
    keywords = part.written.keywords
    values = [keywords.get(keyword) for keyword in ("enum", "const", "required", "default")]
    return len(keywords) + len(encode(values)) // _BYTES_PER_STEP


def _values(parts: Parts, keyword: str) -> list[Any]:
    return [written.keywords[keyword] for written, _ in parts if keyword in written.keywords]


def _default(parts: Parts) -> Json:
    return next((value for value in _values(parts, "default") if value is not None), None)


def _shape(parts: Parts) -> Shape:
    """Everything but the subschemas."""

    def count(keyword: str, tightest: Callable[[list[Any]], Any]) -> int | None:
        return int(tightest(values)) if (values := _values(parts, keyword)) else None

    types, enum = _types_and_enum(parts)
    shape = Shape(
        types=None if types is None else ordered_types(types),
        enum=None if enum is None else tuple(enum),
        minimum=max(_values(parts, "minimum"), default=None),
        maximum=min(_values(parts, "maximum"), default=None),
        min_length=count("minLength", max),
        max_length=count("maxLength", min),
        min_items=count("minItems", max),
        max_items=count("maxItems", min),
        required=frozenset().union(*_values(parts, "required")),
        secret=any(_values(parts, "secret")),
        default=_default(parts),
    )
    for written, _ in parts:
        if "items" in written.keywords and _admits_nothing(written.keywords["items"]):
            length = len(written.keywords.get("prefixItems", ()))
            shape.max_items = length if shape.max_items is None else min(length, shape.max_items)
    shape.assertions.formats = tuple(dict.fromkeys(_values(parts, "format")))
    shape.assertions.patterns = tuple(_values(parts, "pattern"))
    asserted = (
        {key: written.keywords[key] for key in ASSERTION_KEYWORDS if key in written.keywords}
        for written, _ in parts
    )
    shape.assertions.keywords = tuple(filter(None, asserted))
    return shape


def _types_and_enum(parts: Parts) -> tuple[set[str] | None, list[Json] | None]:
    if any(_admits_nothing(written) for written, _ in parts):
        return set(), None
    types, enum = _written_types(parts), _enum(parts)
    if enum is None:
        return _implied_types(parts) if types is None else types, None
    if types is None:
        return set(map(_type_of, enum)), enum
    enum = [value for value in enum if _type_of(value) in types]
    listed = set(map(_type_of, enum))
    return types & (listed | {"number"} if "integer" in listed else listed), enum


def _written_types(parts: Parts) -> set[str] | None:
    """The types that every part allows. Number brings integer with it, so that they intersect."""
    allowed = []
    for written, nullable in parts:
        if names := written.keywords.get("type"):
            types = {names} if isinstance(names, str) else set(names)
            if "number" in types:
                types.add("integer")
            allowed.append(types | {"null"} if nullable else types)
    return set.intersection(*allowed) if allowed else None


def _implied_types(parts: Parts) -> set[str] | None:
    keywords = {keyword for written, _ in parts for keyword in written.keywords}
    types = set()
    if keywords & _OBJECT_KEYWORDS:
        types.add("object")
    if keywords & _ARRAY_KEYWORDS:
        types.add("array")
    if types and all(written.is_condition for written, _ in parts):
        return set(TYPE_NAMES)
    if types and any(part.nullable for part in parts):
        types.add("null")
    return types or None


def _enum(parts: Parts) -> list[Json] | None:
    """The values that every part allows."""
    lists: list[list[Json]] = []
    for written, nullable in parts:
        null: list[Json] = [None] if nullable else []
        if "enum" in written.keywords:
            lists.append(written.keywords["enum"] + null)
        if "const" in written.keywords:
            lists.append([written.keywords["const"], *null])
    if not lists:
        return None
    first, *others = ({canonical(value): value for value in values} for values in lists)
    return [value for text, value in first.items() if all(text in other for other in others)]


def _type_of(value: Json) -> str:
    return "integer" if is_integer(value) else kind_of(value)
