"""What is checked on a value as it arrived, before its keys or elements are conformed."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cache, partial
from typing import Any, TypeAlias

from stepwell_schema.schemas.assertions import (
    assertion_steps,
    compile_assertions,
    conditional_fault,
    contains,
)
from stepwell_schema.schemas.dropped import Dropped
from stepwell_schema.schemas.formats import Format
from stepwell_schema.schemas.limits import ATTEMPT_STEPS, BYTES_PER_STEP, CONDITION_STEPS
from stepwell_schema.schemas.mismatches import MAX_LISTED, Mismatch, shortened
from stepwell_schema.schemas.nodes import TYPE_NAMES, Node, Shape, shapes_within
from stepwell_schema.schemas.patterns import Pattern
from stepwell_schema.values import Json, Number, canonical, dumps, is_integer
from stepwell_schema.work import PausingMeter

_CLASSES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "boolean": (bool,),
    "integer": (int, Decimal),
    "number": (int, Decimal),
    "string": (str,),
    "array": (list,),
    "object": (dict,),
}


class Conforming(PausingMeter):
    """The state of conforming one value.

    Its `OutOfWork` is not a `Mismatch`, so no choice takes it for an arm that does not fit.
    """

    __slots__ = ("checks_formats", "dropped", "outcomes")

    def __init__(
        self, steps: int, dropped: Dropped | None = None, *, checks_formats: bool = False
    ) -> None:
        self.checks_formats = checks_formats
        self.dropped = dropped
        super().__init__(steps)
        # What each choice or test made of each value, by its id. Without this, a recursive one
        # takes time exponential in the depth of the value. The value is held so its id is not
        # reused.
        self.outcomes: dict[tuple[object, int, bool], tuple[Json, Json | Mismatch]] = {}

    def with_formats(self, checked: bool, conform: "Conformer", value: Json) -> Json:
        """Conform one part with formats checked or not, whatever holds for the rest."""
        before, self.checks_formats = self.checks_formats, checked
        try:
            return conform(value, self)
        finally:
            self.checks_formats = before


Conformer: TypeAlias = Callable[[Any, Conforming], Json]
Check: TypeAlias = Callable[[Any, Conforming], None]


def classes_of(node: Node) -> set[type]:
    types = TYPE_NAMES if node.types is None else node.types
    return {cls for name in types for cls in _CLASSES[name]}


def checks_of(
    shape: Shape, closure: Callable[[Node], Conformer]
) -> Iterator[tuple[tuple[type, ...], Check]]:
    """Each check of the shape, with the classes of value that it is for."""
    every_class, assertions = tuple(classes_of(shape)), shape.assertions
    if shape.types and "integer" in shape.types:
        yield (Decimal,), _check_whole
    if shape.enum is not None:
        yield every_class, _enum_check(shape.enum, secret=shape.secret)
    if shape.minimum is not None or shape.maximum is not None:
        yield (int, Decimal), _bounds_check(shape.minimum, shape.maximum)
    if shape.min_length is not None or shape.max_length is not None:
        yield (str,), _length_check(shape.min_length, shape.max_length, "characters")
    if shape.min_items is not None or shape.max_items is not None:
        yield (list,), _length_check(shape.min_items, shape.max_items, "elements")
    # Before the pattern, which generators write beside it and which says less to a person.
    for format in assertions.formats:
        yield (str,), _format_check(format)
    for pattern in assertions.patterns:
        yield (str,), _pattern_check(pattern)
    for keywords in assertions.keywords:
        yield every_class, _assertion_check(keywords)
    for excluded in assertions.excluded:
        yield every_class, _not_check(closure(excluded))
    for element, least, most in assertions.contained:
        yield (list,), _contains_check(closure(element), least, most)
    for branches in assertions.conditionals:
        yield every_class, _conditional_check(shape, branches, closure)
    if assertions.property_names:
        yield (dict,), _names_check(closure(assertions.property_names))


def _check_whole(value: Decimal, _: Conforming) -> None:
    if not is_integer(value):
        raise Mismatch((), "must be an integer, but has a fraction")


def _enum_check(enum: tuple[Json, ...], *, secret: bool) -> Check:
    strings = {value for value in enum if isinstance(value, str)}
    others = {canonical(value) for value in enum if not isinstance(value, str)}
    if secret or len(enum) > MAX_LISTED:
        message = "must be one of the values that its enum lists"
    else:
        listed = shortened(", ".join(map(dumps, enum)))
        message = f"must be {listed}" if len(enum) == 1 else f"must be one of {listed}"

    def check(value: Json, run: Conforming) -> None:
        if isinstance(value, str):
            is_listed = value in strings
        else:
            text = canonical(value)
            run.spend(len(text) // BYTES_PER_STEP)
            is_listed = text in others
        if not is_listed:
            raise Mismatch((), message)

    return check


def _bounds_check(minimum: Number | None, maximum: Number | None) -> Check:
    def check(value: Number, _: Conforming) -> None:
        if minimum is not None and value < minimum:
            raise Mismatch((), f"must be at least {dumps(minimum)}")
        if maximum is not None and value > maximum:
            raise Mismatch((), f"must be at most {dumps(maximum)}")

    return check


def _length_check(minimum: int | None, maximum: int | None, unit: str) -> Check:
    def check(value: str | list[Json], _: Conforming) -> None:
        if minimum is not None and len(value) < minimum:
            raise Mismatch((), f"has fewer {unit} than the minimum of {minimum}")
        if maximum is not None and len(value) > maximum:
            raise Mismatch((), f"has more {unit} than the maximum of {maximum}")

    return check


def _pattern_check(pattern: Pattern) -> Check:
    def check(value: str, run: Conforming) -> None:
        if not pattern.matches_within(value, run):
            raise Mismatch((), pattern.complaint)

    return check


def _format_check(format: Format) -> Check:
    def check(value: str, run: Conforming) -> None:
        if run.checks_formats:
            run.spend(ATTEMPT_STEPS)
            if not format.admits(value):
                raise Mismatch((), f"must be {format.words}")

    return check


def _assertion_check(keywords: Mapping[str, object]) -> Check:
    fault_of = compile_assertions(keywords)

    def check(value: Json, run: Conforming) -> None:
        run.spend(assertion_steps(keywords, value))
        if mismatch := fault_of(value):
            raise mismatch

    return check


def _fault(conform: Conformer, run: Conforming, value: Json, *, formats: bool) -> Mismatch | None:
    """Try a subschema that only tests the value. Each is tried once, since tests may recur."""
    key = (conform, id(value), formats)
    if key not in run.outcomes:
        try:
            run.with_formats(formats, conform, value)
            run.outcomes[key] = (value, None)
        except Mismatch as mismatch:
            run.outcomes[key] = (value, mismatch.with_traceback(None))
    outcome = run.outcomes[key][1]
    return outcome if isinstance(outcome, Mismatch) else None


def _not_check(conform: Conformer) -> Check:
    def check(value: Json, run: Conforming) -> None:
        run.spend(ATTEMPT_STEPS)
        if not _fault(conform, run, value, formats=True):
            raise Mismatch((), 'must not match the schema under "not"')

    return check


def _contains_check(conform: Conformer, least: int, most: int | None) -> Check:
    count = f"at least {least}" if most is None else f"from {least} to {most}"
    message = f'{count} of its elements must match the schema under "contains"'

    def check(value: list[Json], run: Conforming) -> None:
        run.spend(CONDITION_STEPS * (1 + len(value)))
        if not contains(value, partial(_fault, conform, run, formats=True), least, most):
            # The library wrote the whole value into a message.
            run.spend(len(dumps(value)) // BYTES_PER_STEP)
            raise Mismatch((), message)

    return check


def _conditional_check(
    shape: Shape, nodes: Mapping[str, Node], closure: Callable[[Node], Conformer]
) -> Check:
    branches = {keyword: closure(node) for keyword, node in nodes.items()}

    @cache
    def names_if_secret() -> set[str] | None:
        shapes = [one for node in (shape, *nodes.values()) for one in shapes_within(node)]
        names = {name for one in shapes for name in one.properties}
        return names if any(one.secret for one in shapes) else None

    def check(value: Json, run: Conforming) -> None:
        run.spend(CONDITION_STEPS * len(branches))
        tests = {
            keyword: partial(_fault, conform, run, formats=keyword == "if" or run.checks_formats)
            for keyword, conform in branches.items()
        }
        if mismatch := conditional_fault(value, tests):
            # A branch may look inside a part that only the shape knows to be secret.
            if (declared := names_if_secret()) is not None:
                mismatch.hide_keys(declared)
            raise mismatch

    return check


def _names_check(conform: Conformer) -> Check:
    def check(value: dict[str, Json], run: Conforming) -> None:
        run.spend(len(value))
        for key in value:
            try:
                conform(key, run)
            except Mismatch as mismatch:
                raise Mismatch((key,), f"the key {mismatch.message}") from None

    return check
