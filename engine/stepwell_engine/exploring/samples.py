"""Values that fit a schema: a plain one first, and then those that the clues make worth a try."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice, product
from random import Random
from re import error as RegexError
from typing import Any, Final

from rstr.xeger import Xeger

from stepwell_engine.exploring.clues import Clue, Clues
from stepwell_schema.schemas import Choice, Mismatch, Node, Shape
from stepwell_schema.schemas.checks import Conforming
from stepwell_schema.schemas.conforming import Conformers
from stepwell_schema.values import Json, Number, dumps, is_integer, is_number
from stepwell_schema.work import OutOfWork

MAX_VALUES = 200
"""For one schema. Past it, combinations of the members' values are drawn with a fixed seed."""
MAX_DEPTH = 12
MAX_LENGTH = 1000
"""Of a string, or of an array that its schema wants so long."""
MAX_TRIED_ITEMS = 12
MAX_STEPS_PER_CHECK = 50_000
MAX_STEPS = 5_000_000
"""Of checking, for all the values of one search. Their size counts too."""
MAX_SIZE = 64 * 1024
"""Of one value, in characters of JSON, roughly."""
_SIZE_PER_STEP = 10

_TEXTS = {
    "url": "https://example.invalid",
    "method": "POST",
    "duration": "1h",
    "instant": "2030-01-31T09:00:00Z",
    "zone": "UTC",
    "numeral": "1",
    "for": "1h",
    "until": "2030-01-31T09:00:00Z",
}
"""By use. A timer's come last, since a function may have read the text on its way there."""
_PLAIN = "sample"
_ABSENT: Final[Any] = object()


class NoSample(Exception):
    """No value that fits the schema was found."""


def sample_of(node: Node) -> Json:
    """Return a plain value that fits, or raise `NoSample`. Defaults may be secret, so not those."""
    for value in Samples(Clues([]), uses_defaults=False).of(node, ""):
        return value
    raise NoSample


class Samples:
    def __init__(
        self, clues: Clues, *, is_trusted: bool = False, uses_defaults: bool = True
    ) -> None:
        """A trusted source, as config is, never gives other text where a duration is meant."""
        self._clues, self._is_trusted, self._uses_defaults = clues, is_trusted, uses_defaults
        self._conformers = Conformers()
        self._made: dict[tuple[Node | None, str], list[Json]] = {}
        self._open: list[Node | None] = []
        self._steps_left = MAX_STEPS
        self._has_passed_over = False

    @property
    def is_spent(self) -> bool:
        return self._steps_left <= 0

    @property
    def is_complete(self) -> bool:
        """Whether no value has been left out for its cost or its size."""
        return not (self.is_spent or self._has_passed_over)

    def spend(self, size: int) -> None:
        """Count so many characters that are kept in memory."""
        self._steps_left -= size // _SIZE_PER_STEP

    def of(self, node: Node | None, name: str) -> list[Json]:
        """Return the values to try for a value of this name. There may be none."""
        if (node, name) in self._made:
            return self._made[node, name]
        if node in self._open or len(self._open) >= MAX_DEPTH:
            return []
        self._open.append(node)
        if isinstance(node, Choice):
            each = [self.of(arm, name) for arm in node.arms]
            values = self._fitting(node, sorted(chain(*each), key=lambda one: one is None))
            varies = name in self._clues.deciding or any(map(self._has_deciding, node.arms))
        else:
            shape = node or Shape()
            values = self._of_shape(shape, name)
            varies = name in self._clues.deciding or self._has_deciding(shape)
        self._open.pop()
        self._made[node, name] = values = values[: MAX_VALUES if varies else 1]
        return values

    def _has_deciding(self, node: Node) -> bool:
        waiting, seen = [node], {node}
        for one in waiting:
            if isinstance(one, Choice):
                inner = set(one.arms)
            elif self._clues.deciding.isdisjoint(one.properties):
                inner = {*one.properties.values(), *one.prefix}
                inner.update(filter(None, (one.items, one.additional)))
            else:
                return True
            waiting += inner - seen
            seen |= inner
        return False

    def _fitting(self, node: Node, values: Iterable[Json], most: int = MAX_VALUES) -> list[Json]:
        conform, found = self._conformers.of(node), dict[str, Json]()
        for value in values:
            if self.is_spent or len(found) >= most:
                break
            run = Conforming(MAX_STEPS_PER_CHECK, checks_formats=True)
            try:
                # Defaults make the conformed value larger, and dropped keys make it smaller.
                size = max(_size(conform(value, run)), _size(value))
            except Mismatch:
                size = 0
            except OutOfWork:
                size = MAX_SIZE + 1
            if size > MAX_SIZE:
                self._has_passed_over = True
            elif size:
                found.setdefault(dumps(value), value)
            self.spend(size)
            self._steps_left -= MAX_STEPS_PER_CHECK - run.left + 10
        return list(found.values())

    def _of_shape(self, shape: Shape, name: str) -> list[Json]:
        clue = self._clues.of(name)
        if shape.enum is not None:
            return self._fitting(shape, shape.enum)
        if shape.types is None:
            plain: list[Json] = [_TEXTS[use] for use in _TEXTS if use in clue.uses] or [{}]
            return self._fitting(shape, [*plain, *clue.literals, None])
        values: list[Json] = []
        default = shape.default if self._uses_defaults else None
        for kind in shape.types:
            if kind == "string":
                values += self._strings(shape, clue, default)
            elif kind in ("integer", "number"):
                values += self._fitting(shape, _plain_numbers(shape, default), most=1)
                values += self._fitting(shape, _telling_numbers(shape, clue))
            elif kind == "array":
                values += self._fitting(shape, self._arrays(shape, name))
            elif kind == "object":
                values += self._fitting(shape, self._objects(shape))
            else:
                values += self._fitting(shape, [True, False] if kind == "boolean" else [None])
        return list({dumps(one): one for one in values}.values())

    def _strings(self, shape: Shape, clue: Clue, default: Json) -> list[Json]:
        meant = [text for use, text in _TEXTS.items() if use in clue.uses]
        plain = self._fitting(shape, _plain_strings(shape), most=1)
        first = self._fitting(shape, [default, *meant], most=1)
        first = [one for one in first if one is not None] or plain
        if self._is_trusted and meant:
            return first
        texts = [one for one in clue.literals if isinstance(one, str)]
        texts += chain(*map(_matching, clue.patterns))
        if "numeral" in clue.uses:
            texts += map(dumps, _telling_numbers(Shape(), clue))
        elif "computed" in clue.uses:
            texts += ["", "other", *("x" * size for size in _sizes(clue, MAX_LENGTH))]
        return [*first, *self._fitting(shape, texts), *([] if "url" in clue.uses else plain)]

    def _arrays(self, shape: Shape, name: str) -> Iterator[Json]:
        least, most = shape.min_items or 0, shape.max_items
        size = max(least, len(shape.prefix), 0 if most == 0 else 1)
        if size > MAX_LENGTH:
            return
        columns = [self.of(shape.element(index), name) for index in range(size)]
        for row in combinations(columns):
            yield list(row)
        elements = self.of(shape.items, name)
        if elements and shape.assertions.keywords:
            # For `uniqueItems`.
            others = self._fitting(shape.items or Shape(), _others(shape.items, elements[0], size))
            yield others[:size]
            yield others[: size + 1]
        yield []
        if elements and name in self._clues.deciding and not shape.prefix:
            for count in sorted({2, *_sizes(self._clues.of(name), MAX_TRIED_ITEMS)}):
                yield [elements[0]] * count
            yield from ([elements[0], other] for other in elements[1:MAX_TRIED_ITEMS])

    def _objects(self, shape: Shape) -> Iterator[Json]:
        properties: dict[str, Node] = dict(shape.properties)
        if shape.additional and not properties:
            properties = {"key": shape.additional}
        present = {name: self.of(node, name) for name, node in properties.items()}
        columns = []
        for name, values in present.items():
            varies = name in self._clues.deciding or self._has_deciding(properties[name])
            varies |= name not in shape.properties
            columns.append(values if name in shape.required else [_ABSENT, *values * varies])
        for row in combinations(columns):
            members = zip(properties, row, strict=True)
            yield {name: one for name, one in members if one is not _ABSENT}
        if shape.assertions.keywords or shape.assertions.conditionals:
            yield {name: values[0] for name, values in present.items() if values}


def _size(value: Json) -> int:
    """Measure a value, up to just over `MAX_SIZE`. Its parts may be shared many times over."""
    size, waiting = 0, [value]
    while waiting and size <= MAX_SIZE:
        one = waiting.pop()
        if isinstance(one, list | dict):
            waiting += [*one, *one.values()] if isinstance(one, dict) else one
        size += 2 + (len(one) if isinstance(one, str | list | dict) else len(str(one)))
    return min(size, MAX_SIZE + 1)


def combinations(columns: Sequence[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    """Yield rows with one value of each column: the first values, single changes, and the rest."""
    return islice(_rows(columns), 2 * MAX_VALUES) if all(columns) else iter(())


def _rows(columns: Sequence[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    first = [column[0] for column in columns]
    yield first
    for index, column in enumerate(columns):
        yield from ([*first[:index], one, *first[index + 1 :]] for one in column[1:])
    if math.prod(map(len, columns)) <= MAX_VALUES:
        yield from product(*columns)
        return
    for rank in range(1, 4):
        yield [column[min(rank, len(column) - 1)] for column in columns]
    draw = Random(0)
    yield from ([draw.choice(column) for column in columns] for _ in range(MAX_VALUES))


def _others(node: Node | None, value: Json, count: int) -> Iterator[Json]:
    """Yield the value, and then different ones like it."""
    yield value
    yield from (node.enum or ()) if isinstance(node, Shape) else ()
    for number in range(1, count + 1):
        if is_number(value):
            yield value + number
        elif isinstance(value, str):
            yield value[:-1] + str(number)


def _sizes(clue: Clue, most: int) -> list[int]:
    """Return the lengths on both sides of each number that a length may be compared with."""
    numbers = [int(one) for one in clue.literals if is_number(one) and 0 <= one < most]
    return [size for one in numbers for size in (one - 1, one, one + 1) if size >= 0]


# Numbers


def _bounds(shape: Shape) -> list[Number]:
    keys = ("exclusiveMinimum", "exclusiveMaximum")
    given = [shape.minimum, shape.maximum]
    written: list[Any] = [one.get(key) for one in shape.assertions.keywords for key in keys]
    return [one for one in given + written if is_number(one)]


def _around(shape: Shape, number: Number) -> Iterator[Number]:
    """Yield a number and its neighbours, as multiples of what the schema asks for."""
    steps: list[Any] = [one.get("multipleOf") for one in shape.assertions.keywords]
    step = next(filter(None, steps), None)
    with suppress(ArithmeticError):
        if step or (shape.types and "integer" in shape.types and not is_integer(number)):
            number = number // (step or 1) * (step or 1)
        step = step or (1 if is_integer(number) else Decimal("0.01"))
        for one in (number, number + step, number - step):
            yield int(one) if is_integer(one) and -(10**30) < one < 10**30 else one


def _plain_numbers(shape: Shape, default: Json) -> Iterator[Json]:
    if is_number(default):
        yield default
    bounds = _bounds(shape)
    for number in (1, *bounds):
        yield from _around(shape, number)
    if len(bounds) == 2:
        yield Decimal(bounds[0] + bounds[1]) / 2


def _telling_numbers(shape: Shape, clue: Clue) -> Iterator[Json]:
    is_computed = bool(clue.uses - {"ordered"})
    for number in (one for one in clue.literals if is_number(one)):
        yield from islice(_around(shape, number), 3 if clue.uses else 2)
    if is_computed:
        yield from (0, 1, 2, -1)
    for bound in _bounds(shape) if clue.uses else ():
        yield from islice(
            _around(shape, bound), 1 if bound in (shape.minimum, shape.maximum) else 3
        )


# Strings


def _plain_strings(shape: Shape) -> Iterator[Json]:
    least = min(shape.min_length or 0, MAX_LENGTH)
    yield from (one.example for one in shape.assertions.formats)
    yield _PLAIN.ljust(least, "x")[: shape.max_length]
    for pattern in shape.assertions.patterns:
        for text in _matching(pattern.text, (1, 0, least, least - 1, least // 2)):
            yield from (text, text.ljust(least, "x"))
    yield from (text * max(least, 1) for text in ("A", "1", "Aa1!"))


class _Plainest(Random):
    """Makes `Xeger` choose the same readable characters, and repeat each part a given number."""

    def __init__(self, repeats: int) -> None:
        super().__init__(0)
        self._repeats, self._left = repeats, 10 * MAX_LENGTH

    def choice(self, options: Any) -> Any:
        if not isinstance(options[0], str):
            return options[0]
        return next((one for one in "1aA" if one in options), None) or max(options)

    def randint(self, least: int, most: int) -> int:
        times = min(max(least, self._repeats), most)
        self._left -= times
        if self._left < 0:
            raise OverflowError("the text would be too long")
        return times


def _matching(pattern: str, repeats: Iterable[int] = (1,)) -> Iterator[str]:
    """Yield strings that should match. Some of RE2's syntax is beyond `Xeger`, and gives none."""
    for times in repeats:
        with suppress(RegexError, LookupError, OverflowError, RecursionError):
            yield Xeger(_Plainest(times), star_plus_limit=MAX_LENGTH).xeger(pattern)
