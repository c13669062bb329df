"""Compiles nodes into closures that check a value and return its cleaned copy."""

import time
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cache
from typing import Any, TypeAlias

from stepwell_schema.problems import Path, path_text
from stepwell_schema.schemas.assertions import assertion_steps, compile_assertions
from stepwell_schema.schemas.dropped import MAX_NAME_SHOWN, Dropped, Typo
from stepwell_schema.schemas.limits import ATTEMPT_STEPS, BYTES_PER_STEP, PATTERN_BYTES_PER_STEP
from stepwell_schema.schemas.nodes import TYPE_NAMES, Choice, Node, Shape
from stepwell_schema.values import Json, Number, canonical, dumps, is_integer, kind_of, loads
from stepwell_schema.work import Meter

_CLASSES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "boolean": (bool,),
    "integer": (int, Decimal),
    "number": (int, Decimal),
    "string": (str,),
    "array": (list,),
    "object": (dict,),
}
_MAX_LISTED = 8
_MAX_QUOTED_LENGTH = 160
_NO_ARM_FITS = "matches none of the alternatives"


class Mismatch(ValueError):
    """A value does not conform. The message never holds the value, which may be a secret."""

    def __init__(self, path: Path, message: str) -> None:
        self.path = path
        """From the root of the value."""
        self.message = message

    def __str__(self) -> str:
        return f"{path_text(self.path)}: {self.message}" if self.path else self.message


class DefaultMismatch(Mismatch):
    """The fault lies in a default that was filled in, not in the value that was given."""


class Conforming(Meter):
    """The state of conforming one value.

    Its `OutOfWork` is not a `Mismatch`, so no choice takes it for an arm that does not fit.
    """

    __slots__ = ("dropped", "outcomes")

    def __init__(self, steps: int, dropped: Dropped | None = None) -> None:
        self.dropped = dropped
        self.left = steps
        # What each choice made of each value, by its id. Without this, a recursive choice takes
        # time exponential in the depth of the value. The value is held so its id is not reused.
        self.outcomes: dict[tuple[Choice, int], tuple[Json, Json | Mismatch]] = {}


Conformer: TypeAlias = Callable[[Any, Conforming], Json]
_Check: TypeAlias = Callable[[Any, Conforming], None]


class Conformers:
    """One closure for each node, and so one stack frame for each level of a value."""

    def __init__(self) -> None:
        self._compiled: dict[Node, Conformer] = {}
        self._fillers: dict[Node, Callable[[Conforming], Json]] = {}
        self._unlinked: list[Callable[[], None]] = []

    def of(self, node: Node) -> Conformer:
        conformer = self._closure(node)
        while self._unlinked:
            self._unlinked.pop()()
        return conformer

    def _closure(self, node: Node) -> Conformer:
        if node not in self._compiled:
            made = self._shape(node) if isinstance(node, Shape) else self._choice(node)
            self._compiled[node] = _discreet(made, node) if node.secret else made
        return self._compiled[node]

    def _default_filler(self, node: Node) -> Callable[[Conforming], Json]:
        if node not in self._fillers:
            self._fillers[node] = _filler(node.default, self._closure(node))
        return self._fillers[node]

    def _shape(self, shape: Shape) -> Conformer:
        checks: dict[type, list[_Check]] = {cls: [] for cls in _classes(shape)}
        properties: dict[str, Conformer] = {}
        defaults: list[tuple[str, Callable[[Conforming], Json]]] = []
        additional: Conformer | None = None
        items: Conformer | None = None
        required, refuses_additional = shape.required, shape.refuses_additional
        is_unknown = shape.is_unknown

        def link() -> None:
            # Runs once the closure below is registered, since a child may lead back to it.
            nonlocal additional, items
            for classes, check in self._checks(shape):
                for cls in checks.keys() & classes:
                    checks[cls].append(check)
            for name, node in shape.properties.items():
                properties[name] = self._closure(node)
                if node.default is not None:
                    defaults.append((name, self._default_filler(node)))
            additional = self._closure(shape.additional) if shape.additional else None
            items = self._closure(shape.items) if shape.items else None

        def conform(value: Any, run: Conforming) -> Any:
            cls = type(value)
            if cls not in checks:
                raise _wrong_kind(shape, value)
            for check in checks[cls]:
                check(value, run)
            if cls is dict and not is_unknown:
                run.spend(len(value))
                if not value.keys() >= required:
                    raise _missing(shape, value, run)
                cleaned: dict[str, Json] = {}
                try:
                    for key, member in value.items():
                        if conform_member := properties.get(key, additional):
                            cleaned[key] = conform_member(member, run)
                        elif refuses_additional:
                            raise Mismatch((), "is not a declared property")
                        elif run.dropped:
                            run.dropped.note(cleaned, shape)
                    for key, fill in defaults:
                        if key not in cleaned:
                            run.spend(len(key) // BYTES_PER_STEP)
                            cleaned[key] = fill(run)
                except Mismatch as mismatch:
                    mismatch.path = (key, *mismatch.path)
                    raise
                return cleaned
            if cls is list and items:
                run.spend(len(value))
                elements: list[Json] = []
                try:
                    for element in value:
                        elements.append(items(element, run))
                except Mismatch as mismatch:
                    mismatch.path = (len(elements), *mismatch.path)
                    raise
                return elements
            return value

        self._unlinked.append(link)
        return conform

    def _checks(self, shape: Shape) -> Iterator[tuple[tuple[type, ...], _Check]]:
        """What to check on a value as it arrived, with the classes that each check is for."""
        every_class = tuple(_classes(shape))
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
        for keywords in shape.assertions.keywords:
            yield every_class, _assertion_check(keywords)
        for excluded in shape.assertions.excluded:
            yield every_class, _not_check(self._closure(excluded))
        if shape.assertions.property_names:
            yield (dict,), _names_check(self._closure(shape.assertions.property_names))

    def _choice(self, choice: Choice) -> Conformer:
        arms: dict[type, list[tuple[Node, Conformer]]] = {}
        for arm in choice.arms:
            for cls in _classes(arm):
                arms.setdefault(cls, []).append((arm, self._closure(arm)))

        def conform(value: Any, run: Conforming) -> Json:
            cls = type(value)
            if cls not in arms:
                raise _wrong_kind(choice, value)
            candidates = arms[cls]
            if len(candidates) == 1:
                return candidates[0][1](value, run)
            key = (choice, id(value))
            if key in run.outcomes:
                outcome = run.outcomes[key][1]
            else:
                exclusive = choice.exclusive and not (value is None and choice.shares_null)
                results: list[Json] = []
                failures: list[tuple[Node, Mismatch]] = []
                for arm, conform_arm in candidates:
                    run.spend(ATTEMPT_STEPS)
                    try:
                        results.append(conform_arm(value, run))
                    except Mismatch as mismatch:
                        failures.append((arm, mismatch.with_traceback(None)))
                    if len(results) > (1 if exclusive else 0):
                        break
                if len(results) > 1:
                    outcome = Mismatch((), "matches more than one of the alternatives of oneOf")
                else:
                    outcome = results[0] if results else _no_arm_fits(failures, value)
                run.outcomes[key] = (value, outcome)
            if isinstance(outcome, Mismatch):
                # A new one, since its path grows on the way out.
                raise type(outcome)(outcome.path, outcome.message)
            return outcome

        return conform


def _discreet(conform: Conformer, node: Node) -> Conformer:
    """Inside a secret, a key that the schema does not declare is part of the value."""
    if _classes(node).isdisjoint((list, dict)):
        return conform
    declared_names = cache(lambda: _declared_names(node))

    def discreet(value: Any, run: Conforming) -> Json:
        try:
            cleaned = conform(value, run)
        except Mismatch as mismatch:
            declared = declared_names()
            mismatch.path = tuple(
                key if isinstance(key, int) or key in declared else "***" for key in mismatch.path
            )
            # The reasons have paths of their own.
            if mismatch.message.startswith(_NO_ARM_FITS):
                mismatch.message = _NO_ARM_FITS
            raise
        if run.dropped:
            run.dropped.note_secret(cleaned)
        return cleaned

    return discreet


def _declared_names(root: Node) -> set[str]:
    """At any depth."""
    seen, waiting = {root}, [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Shape):
            below = {*node.properties.values(), *filter(None, (node.items, node.additional))}
        else:
            below = set(node.arms)
        waiting += below - seen
        seen |= below
    return {name for node in seen if isinstance(node, Shape) for name in node.properties}


def _classes(node: Node) -> set[type]:
    types = TYPE_NAMES if node.types is None else node.types
    return {cls for name in types for cls in _CLASSES[name]}


def _filler(default: Json, conform: Conformer) -> Callable[[Conforming], Json]:
    text = dumps(default) if isinstance(default, (list, dict)) else None
    steps = ATTEMPT_STEPS + (len(text) if text else len(dumps(default)) // BYTES_PER_STEP)

    def fill(run: Conforming) -> Json:
        run.spend(steps)
        try:
            # A fresh copy, so that no two results share it.
            return conform(default if text is None else loads(text), run)
        except DefaultMismatch:
            raise
        except Mismatch as mismatch:
            raise DefaultMismatch((), f"is absent, and its default fails: {mismatch}") from None

    return fill


def _check_whole(value: Decimal, _: Conforming) -> None:
    if not is_integer(value):
        raise Mismatch((), "must be an integer, but has a fraction")


def _enum_check(enum: tuple[Json, ...], *, secret: bool) -> _Check:
    strings = {value for value in enum if isinstance(value, str)}
    others = {canonical(value) for value in enum if not isinstance(value, str)}
    if secret or len(enum) > _MAX_LISTED:
        message = "must be one of the values that its enum lists"
    else:
        listed = _shortened(", ".join(map(dumps, enum)))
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


def _bounds_check(minimum: Number | None, maximum: Number | None) -> _Check:
    def check(value: Number, _: Conforming) -> None:
        if minimum is not None and value < minimum:
            raise Mismatch((), f"must be at least {dumps(minimum)}")
        if maximum is not None and value > maximum:
            raise Mismatch((), f"must be at most {dumps(maximum)}")

    return check


def _length_check(minimum: int | None, maximum: int | None, unit: str) -> _Check:
    def check(value: str | list[Json], _: Conforming) -> None:
        if minimum is not None and len(value) < minimum:
            raise Mismatch((), f"has fewer {unit} than the minimum of {minimum}")
        if maximum is not None and len(value) > maximum:
            raise Mismatch((), f"has more {unit} than the maximum of {maximum}")

    return check


def _assertion_check(keywords: Mapping[str, object]) -> _Check:
    fault_of = compile_assertions(keywords)

    def check(value: Json, run: Conforming) -> None:
        most = assertion_steps(keywords, value)
        run.spend(most)
        began_ns = time.thread_time_ns()
        fault = fault_of(value)
        if isinstance(value, str) and "pattern" in keywords:
            # An honest pattern takes a thousandth of its worst case, and only the clock can tell.
            took = (time.thread_time_ns() - began_ns) // 1000
            run.spend(min(max(took, len(value) // PATTERN_BYTES_PER_STEP) - most, 0))
        if fault:
            raise Mismatch((), fault)

    return check


def _not_check(conform: Conformer) -> _Check:
    def check(value: Json, run: Conforming) -> None:
        run.spend(ATTEMPT_STEPS)
        try:
            conform(value, run)
        except Mismatch:
            return
        raise Mismatch((), 'must not match the schema under "not"')

    return check


def _names_check(conform: Conformer) -> _Check:
    def check(value: dict[str, Json], run: Conforming) -> None:
        run.spend(len(value))
        for key in value:
            try:
                conform(key, run)
            except Mismatch as mismatch:
                raise Mismatch((key,), f"the key {mismatch.message}") from None

    return check


def misspelt(path: Path, typo: Typo) -> Mismatch:
    """`path` is that of the object."""
    key, meant = (dumps(name[:MAX_NAME_SHOWN]) for name in typo)
    return Mismatch(path, f"the key {key} is not declared; did you mean {meant}?")


def _missing(shape: Shape, value: dict[str, Json], run: Conforming) -> Mismatch:
    missing = shape.required - value.keys()
    if run.dropped and (typo := run.dropped.typo_in(value, shape)) and typo.meant in missing:
        shown = dumps(typo.key[:MAX_NAME_SHOWN])
        return Mismatch((typo.meant,), f"is required; is it misspelt as {shown}?")
    return Mismatch((min(missing),), "is required")


def _wrong_kind(node: Node, value: Json) -> Mismatch:
    if not node.types:
        return Mismatch((), "cannot conform, since the parts of its schema contradict each other")
    return Mismatch((), f"must be {' or '.join(node.types)}, got {kind_of(value)}")


def _no_arm_fits(failures: list[tuple[Node, Mismatch]], value: Json) -> Mismatch:
    """Speak of the arms that the sender probably meant."""
    meant = [mismatch for arm, mismatch in failures if not _has_other_tag(arm, value)]
    mismatches = meant or [mismatch for _, mismatch in failures]
    distinct = list({(one.path, one.message): one for one in mismatches}.values())
    if len(distinct) == 1:
        return distinct[0]
    reasons = "; or ".join(_shortened(str(one)) for one in distinct[:_MAX_LISTED])
    return Mismatch((), f"{_NO_ARM_FITS} ({reasons})")


def _has_other_tag(arm: Node, value: Json) -> bool:
    """Whether a property such as `kind` tells that the object is meant for another arm."""
    if not isinstance(arm, Shape) or not isinstance(value, dict):
        return False
    return any(
        isinstance(tag, Shape) and len(tag.enum or ()) == 1 and tag.enum != (value[name],)
        for name, tag in arm.properties.items()
        if name in value
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_QUOTED_LENGTH else text[:_MAX_QUOTED_LENGTH] + "…"
