"""What conditions prove: facts of the form `path == literal` and `path != literal`.

Each fact has one bit, and a set of facts is an integer.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from stepwell_schema.expressions import nodes, numbers
from stepwell_schema.types.algebra import literal, member_of, refine
from stepwell_schema.types.fit import admits
from stepwell_schema.types.model import SECRET, Arm, Mark, Object, Scalar, Type, flatten
from stepwell_schema.values import Json, is_integer, is_number, kind_of

Facts: TypeAlias = int
Place: TypeAlias = tuple[Any, ...]
"""A path: a root's name or a parameter's slot, then keys, indexes and the places used as keys."""

_LASTING_ROOTS = ("input", "outputs", "instance", "vars")


class Guards:
    """The facts of one definition."""

    def __init__(self) -> None:
        self.passing: Facts = 0
        """Those about values that do not outlast their task."""
        self._bits: dict[tuple[Place, bool, str, Json], Facts] = {}
        self._values: dict[Facts, Json] = {}
        self._about: dict[Place, Facts] = defaultdict(int)
        self._equalities: dict[Place, Facts] = defaultdict(int)
        self._tags: dict[Place, set[str]] = defaultdict(set)
        self._on_member: dict[Place, Facts] = defaultdict(int)

    def on_output(self, task: str) -> Facts:
        """Those that end when the task sets its output."""
        return self._on_member.get(("outputs", task), 0)

    def on_variable(self, name: str) -> Facts:
        """Those that end when a task sets the variable."""
        return self._on_member.get(("vars", name), 0)

    def proved(self, condition: nodes.Expression, own: str | None) -> tuple[Facts, Facts]:
        """What holds when it is true, and when it is not. `self.output` is the output of `own`."""
        match condition:
            case nodes.Unary(operator="!"):
                return self.proved(condition.operand, own)[::-1]
            case nodes.Binary(operator="&&" | "||"):
                left, right = (self.proved(side, own) for side in (condition.left, condition.right))
                both = condition.operator == "&&"
                return (left[0] | right[0], 0) if both else (0, left[1] | right[1])
            case nodes.Binary(operator="==" | "!="):
                sides = condition.left, condition.right
                for subject, other in (sides, sides[::-1]):
                    if (place := place_of(subject, own)) and (constant := literal_of(other)):
                        facts = self._comparison(place, constant.value)
                        return facts if condition.operator == "==" else facts[::-1]
        if place := place_of(condition, own):
            return self._comparison(place, True)
        return 0, 0

    def narrow(self, type: Type, place: Place, facts: Facts) -> Type:
        if facts & self._about.get(place, 0):
            type = self._by_value(type, place, facts)
        for key in self._tags.get(place, ()):
            if facts & self._about[*place, key] and not _is_one_object(type):
                type = self._by_tag(type, place, key, facts)
        return type

    def _by_value(self, type: Type, place: Place, facts: Facts) -> Type:
        arms = flatten(type)
        if Mark.UNDECLARED in arms:
            return type
        if equal := facts & self._equalities.get(place, 0):
            value = self._values[equal & -equal]
            possible = any(_can_be(arm, value) for arm in arms)
            return (arms & SECRET).union(literal(value) if possible else ())

        def excluded(value: Any) -> bool:
            return bool(facts & self._bits.get((place, False, kind_of(value), value), 0))

        def rest_of(arm: Arm) -> Arm | None:
            if not isinstance(arm, Scalar):
                return arm
            if arm.values is None:
                return None if arm.kind == "null" and excluded(None) else arm
            left = frozenset(value for value in arm.values if not excluded(value))
            return arm._replace(values=left) if left else None

        return refine(type, rest_of)

    def _by_tag(self, type: Type, place: Place, key: str, facts: Facts) -> Type:
        """Keep the arms whose `key` can be as the facts say."""

        def if_possible(arm: Arm) -> Arm | None:
            if isinstance(arm, Mark):
                return arm
            tag = self._by_value(member_of(arm, key), (*place, key), facts)
            return arm if flatten(tag) - SECRET else None

        return refine(type, if_possible)

    def _comparison(self, place: Place, value: Json) -> tuple[Facts, Facts]:
        # Said outright, so that it survives where routes with different values meet.
        not_null = 0 if value is None else self._bit(place, False, None)
        return self._bit(place, True, value) | not_null, self._bit(place, False, value)

    def _bit(self, place: Place, equal: bool, value: Json) -> Facts:
        fact = place, equal, kind_of(value), value
        if fact in self._bits:
            return self._bits[fact]
        bit = self._bits[fact] = 1 << len(self._bits)
        self._about[place] |= bit
        if equal:
            self._equalities[place] |= bit
            self._values[bit] = value
        if len(place) > 1 and isinstance(place[-1], str):
            self._tags[place[:-1]].add(place[-1])
        for mentioned in _places_in(place):
            if mentioned[0] not in _LASTING_ROOTS:
                self.passing |= bit
            else:
                self._on_member[mentioned[:2]] |= bit
        return bit


def place_of(node: nodes.Expression, own: str | None) -> Place | None:
    match node:
        case nodes.Name():
            return (node.name,)
        case nodes.Parameter():
            return (node.slot,)
        case nodes.Member(target=nodes.Name(name="self"), name="output") if own is not None:
            return "outputs", own
        case nodes.Member():
            target = place_of(node.target, own)
            return target and (*target, node.name)
        case nodes.Index():
            target, constant = place_of(node.target, own), literal_of(node.key)
            key = constant.value if constant else place_of(node.key, own)
            return (*target, key) if target and key is not None else None
    return None


def literal_of(node: nodes.Expression) -> nodes.Literal | None:
    """A negative number counts, though its sign is an operator."""
    match node:
        case nodes.Literal():
            return node
        case nodes.Unary(operator="-", operand=nodes.Literal() as size) if is_number(size.value):
            value = numbers.negate(size.value)
            return nodes.Literal(node.position, value, size.written_as_decimal)
    return None


def _places_in(place: Place) -> Iterator[Place]:
    yield place
    for key in place:
        if isinstance(key, tuple):
            yield from _places_in(key)


def _is_one_object(type: Type) -> bool:
    """A tag has nothing to select from, and ruling it out would only hide mistakes in its use."""
    return [isinstance(arm, Object) for arm in flatten(type) - SECRET] == [True]


def _can_be(arm: Arm, value: Json) -> bool:
    if not isinstance(arm, Scalar):
        return arm is Mark.UNKNOWN
    same_kind = is_integer(value) if arm.kind == "integer" else arm.kind == kind_of(value)
    return same_kind and admits(arm, value)
