"""What a handler is called with, and what comes of it."""

import asyncio
import enum
import functools
from dataclasses import dataclass, field, make_dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

import pytest

import stepwell
from stepwell import ClaimedTask, HandlerOutcome, TaskError, call_handler


class Speed(enum.Enum):
    FAST = "fast"


@dataclass
class Line:
    price: Decimal
    count: int = 1
    parts: "list[Line]" = field(default_factory=list)


@dataclass(frozen=True)
class Order:
    lines: list[Line]
    gift: Line | None


def echo(order: Order):
    return order


def built(kind, value):
    seen = []

    def handler(holder: make_dataclass("Holder", [("x", kind)])):
        seen.append(holder.x)

    call_handler(handler, {"x": value})
    return seen[0]


def test_nested_dataclasses_get_defaults_and_ignore_other_keys():
    given = {"lines": [{"price": Decimal("19.90"), "parts": [{"price": 2}]}], "other": 1}
    assert repr(built(Order, given)) == repr(
        Order([Line(Decimal("19.90"), 1, [Line(Decimal(2))])], None)
    )
    assert call_handler(echo, {"lines": [{"price": 0.1}]}) == HandlerOutcome(
        {"lines": [{"price": Decimal("0.1"), "count": 1, "parts": []}], "gift": None}
    )


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        (int, Decimal("1990.00"), 1990),
        (Decimal, 10**40, Decimal(10**40)),
        (Decimal, "0.10", Decimal("0.10")),
        (float, Decimal("0.5"), 0.5),
        (Any, [Decimal("0.10")], [Decimal("0.10")]),
        (int | str, "1", "1"),
        (Line | None, None, None),
        (tuple[Line, ...], [{"price": 1}], (Line(Decimal(1)),)),
        (dict[str, Line], {"a": {"price": 1}}, {"a": Line(Decimal(1))}),
        (Literal["a", "b"], "b", "b"),
        (Speed, "fast", Speed.FAST),
        (datetime, "2026-01-02T03:04:05Z", datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)),
    ],
)
def test_a_field_gets_the_type_that_it_declares(kind, value, expected):
    assert repr(built(kind, value)) == repr(expected)


def test_a_handler_can_give_back_the_times_and_ids_that_it_got():
    @dataclass
    class Receipt:
        id: UUID
        at: datetime
        due: list[date]

    def echo(receipt: Receipt) -> Receipt:
        return receipt

    given = {"id": str(UUID(int=7)), "at": "2026-01-02T03:04:05Z", "due": ["2026-02-01"]}
    assert call_handler(echo, given).result == given


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        (int, Decimal("1.5"), "input.x is a number that does not fit int"),
        (int, True, "input.x is a boolean that does not fit int"),
        (Decimal, "NaN", "input.x is a string that does not fit Decimal"),
        (Decimal, False, "input.x is a boolean that does not fit Decimal"),
        (str, None, "input.x is null, which does not fit str"),
        (Speed, "canary", "input.x is a string that does not fit Speed"),
        (Line | None, [], "input.x is an array that does not fit Line | None"),
        (Line | None, {}, "input.x.price is missing, and Line has no default for it"),
        (list[Line], [{"price": "canary"}], "input.x[0].price is a string that does not fit"),
        (list[Line], {}, "input.x is an object that does not fit list["),
        ("Unknown", 1, "the types of Holder cannot be read: name 'Unknown' is not defined"),
    ],
)
def test_a_mismatch_names_the_place_and_not_the_value(kind, value, expected):
    with pytest.raises(stepwell.Invalid) as caught:
        built(kind, value)
    assert expected in str(caught.value)
    assert "canary" not in str(caught.value)


def passing_on(function):
    return functools.wraps(function)(lambda *arguments: function(*arguments))


def adapting(function):
    return functools.wraps(function)(lambda task: function(Line(task.input["price"])))


def as_text(line: "Line"):
    return line.price


def with_task(line: Line, task: ClaimedTask):
    return line.price if task.task == "t" else None


def with_default(line: Line, factor=1):
    return line.price * factor


def only_task(task: ClaimedTask, unused: Line | None = None):
    return task.input["price"]


def for_type_checkers(task: "NotImported"):  # noqa: F821
    return task.input["price"]


async def awaited(line: Line):
    await asyncio.sleep(0)
    return line.price


class Service:
    def method(self, line: "Line"):
        return line.price

    async def __call__(self, line: "Line"):
        return line.price


@pytest.mark.parametrize(
    "handler",
    [
        lambda task: task.input["price"],
        as_text,
        with_task,
        with_default,
        only_task,
        for_type_checkers,
        awaited,
        passing_on(awaited),
        adapting(as_text),
        functools.partial(as_text),
        Service(),
        Service().method,
    ],
)
def test_each_kind_of_handler_gets_what_it_asks_for(handler):
    assert call_handler(handler, {"price": 7}, task="t") == HandlerOutcome(7)


def test_an_async_handler_can_be_called_from_inside_a_loop():
    async def main():
        return call_handler(awaited, {"price": 7}).result

    assert asyncio.run(main()) == 7


def test_a_declared_error_is_an_outcome_and_a_crash_is_raised():
    async def decline(task):
        raise TaskError("declined", "", {"speed": Speed.FAST})

    for raises in (None, ["declined"]):
        error = call_handler(decline, raises=raises).error
        assert error.args == ("declined", "declined", {"speed": "fast"})
    with pytest.raises(TaskError):
        call_handler(decline, raises=[])
    with pytest.raises(stepwell.Invalid, match=r"result\.a: a value of type set is not JSON"):
        call_handler(lambda task: {"a": set()})
