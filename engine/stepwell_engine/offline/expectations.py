"""A test's `expect`: reading it, and saying how a result differs from it."""

import difflib
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, TypeAlias

import msgspec

from stepwell_engine.exporting.writing import duration_text
from stepwell_engine.offline.forms import expected_form
from stepwell_engine.offline.outcomes import read_headers
from stepwell_engine.offline.people import read_names
from stepwell_engine.offline.results import Request, Result
from stepwell_engine.offline.scenario import answerable, unanswerable
from stepwell_schema.definition import Definition
from stepwell_schema.fields import read_choice, read_duration, read_fields, read_object, read_text
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError
from stepwell_schema.values import Json, canonical, dumps, encode_sorted

ENDLESS_TASKS = 3000
"""A run that is expected to be `endless` must still be going after so many tasks."""
MAX_DIFF_LINES = 60
MAX_LINES_COMPARED = 2000
MAX_INLINE_CHARACTERS = 60

Check: TypeAlias = Callable[[Result], Iterator[str]]
"""Gives each difference, as text for people."""

EXPECT_KEYS = (
    *("status", "error_code", "output", "vars", "labels", "path", "elapsed", "requests"),
    *("undone", "pending_undos", "held", "endless"),
)
_ENDINGS = ("completed", "raised", "failed", "cancelled", "paused")
_REQUEST_KEYS = ("method", "url", "headers", "body", "form", "assignee", "exclude")
_NOT_EXPECTED = {
    **dict.fromkeys(("input", "config", "now", "outcomes"), "it belongs beside `expect`"),
    **dict.fromkeys(_REQUEST_KEYS, "it belongs under `requests`, by task"),
}


def read_expect(
    value: Json, family: Sequence[Definition], now: datetime, problems: Problems
) -> list[Check]:
    """`family` begins with the process under test."""
    checks: list[Check] = []
    written = read_fields(value, EXPECT_KEYS, problems, _NOT_EXPECTED) or {}
    implied: dict[str, Any] = {} if "error_code" in written else {"status": "completed"}
    for key, wanted in {**implied, **written}.items():
        place = problems.at(key)
        match key:
            case "elapsed":
                checks.append(_read_elapsed(wanted, now, place))
                continue
            case "requests":
                checks += _read_requests(wanted, family, place)
                continue
            case "endless":
                if written != {"endless": True} or wanted is not True:
                    place.add("must be true, and stand alone: such a run has no ending to check")
                return [lambda _: iter(["endless: expected the run to go on, but it ended"])]
            case "vars":
                names = family[0].variables.initial if family[0].variables else {}
                checks += _read_members(key, wanted, names, place)
                continue
            case "labels":
                checks += _read_members(key, wanted, family[0].labels, place)
                continue
            case "status":
                read_choice(wanted, _ENDINGS, "how a run can end", place)
            case "error_code" if wanted is not None:
                read_text(wanted, place)
            case "path":
                what = f"a task of {dumps(family[0].name)}"
                _read_tasks(wanted, family[0].tasks, what, place)
            case "undone":
                _read_tasks(wanted, _undoable(family), "a task that has an undo", place)
            case "pending_undos" if type(wanted) is not int or wanted < 0:
                place.add("must be a whole number, at least 0")
            case "held" if not isinstance(wanted, bool):
                place.add("must be true or false")
        checks.append(partial(_check_field, key, wanted))
    return checks


def _read_tasks(value: Json, known: Collection[str], what: str, problems: Problems) -> None:
    if not isinstance(value, list):
        problems.add("must be a list of task ids")
        return
    for index, task in enumerate(value):
        read_choice(task, known, what, problems.at(index))


def _undoable(family: Sequence[Definition]) -> list[str]:
    """Return the names that `Result.undone` may hold."""
    return [
        task.id if definition is family[0] else f"{definition.name}.{task.id}"
        for definition in family
        for task in definition.tasks.values()
        if task.undo
    ]


def _check_field(key: str, wanted: Json, result: Result) -> Iterator[str]:
    return _compare(key, wanted, getattr(result, key))


def _read_members(key: str, value: Json, known: Collection[str], problems: Problems) -> list[Check]:
    """Read the variables or labels that a test names. The others may hold anything."""

    def check(name: str, wanted: Json, result: Result) -> Iterator[str]:
        return _compare(f"{key}.{name}", wanted, getattr(result, key).get(name))

    return [partial(check, *member) for member in read_fields(value, known, problems).items()]


# Time


def _read_elapsed(value: Json, now: datetime, problems: Problems) -> Check:
    def span(written: Json, place: Problems) -> timedelta:
        try:
            return read_duration(written, place).after(now, UTC) - now
        except TimeError as error:
            place.add(str(error))
            return timedelta()

    if isinstance(value, dict):
        bounds = read_fields(value, ("min", "max"), problems)
        if not value:
            problems.add("needs min, max or both")
        least = span(bounds["min"], problems.at("min")) if "min" in bounds else timedelta()
        most = span(bounds["max"], problems.at("max")) if "max" in bounds else timedelta.max
        wanted = " and ".join(f"{key} {bound}" for key, bound in bounds.items())
    else:
        least = most = span(value, problems)
        wanted = str(value)

    def check(result: Result) -> Iterator[str]:
        if not least <= _whole_ms(result.elapsed) <= most:
            yield f"elapsed: expected {wanted}, got {duration_text(result.elapsed)}"

    return check


def _whole_ms(span: timedelta) -> timedelta:
    return span - span % timedelta(milliseconds=1)


# Requests


def _read_requests(value: Json, family: Sequence[Definition], problems: Problems) -> list[Check]:
    checks: list[Check] = []
    for name, written in read_object(value, problems).items():
        place = problems.at(name)
        if name not in answerable(family):
            place.add(unanswerable(name, family))
        if isinstance(written, list):
            checks.append(partial(_check_count, name, len(written)))
            for index, one in enumerate(written):
                wanted = _read_request(one, _REQUEST_KEYS, place.at(index))
                checks.append(partial(_check_request, name, index, wanted))
            continue
        wanted = _read_request(written, ("count", *_REQUEST_KEYS), place)
        if not written:
            place.add(f"expects nothing; give count, or any of {', '.join(_REQUEST_KEYS)}")
        if "count" in wanted:
            number = wanted.pop("count")
            if type(number) is not int or number < 0:
                place.at("count").add("must be a whole number, at least 0")
            checks.append(partial(_check_count, name, number))
        if wanted:
            checks.append(partial(_check_request, name, None, wanted))
    return checks


def _read_request(value: Json, keys: Sequence[str], problems: Problems) -> dict[str, Any]:
    wanted: dict[str, Any] = read_fields(value, keys, problems)
    if "headers" in wanted:
        wanted["headers"] = read_headers(wanted["headers"], problems.at("headers"))
    if "form" in wanted:
        wanted["form"] = expected_form(wanted["form"], problems.at("form"))
    for key in ("assignee", "exclude"):
        if wanted.get(key) is not None:
            wanted[key] = read_names(wanted[key], problems.at(key))
    return wanted


def _check_count(name: str, wanted: Json, result: Result) -> Iterator[str]:
    return _compare(f"requests.{name}.count", wanted, len(result.requests[name]))


def _check_request(
    name: str, index: int | None, wanted: dict[str, Any], result: Result
) -> Iterator[str]:
    """With no index, it is the last."""
    made = result.requests[name]
    if index is None and not made:
        yield f"requests.{name}: none was made"
    elif index is None:
        yield from _compare_request(f"requests.{name}", wanted, made[-1])
    elif index < len(made):
        yield from _compare_request(f"requests.{name}[{index}]", wanted, made[index])


def _compare_request(label: str, wanted: dict[str, Any], request: Request) -> Iterator[str]:
    for key, value in wanted.items():
        got = getattr(request, key)
        if key == "headers":
            got = {name: got[name] for name in value if name in got}
        yield from _compare(f"{label}.{key}", value, got)


# Differences


def _compare(label: str, wanted: Json, got: Json) -> Iterator[str]:
    if canonical(wanted) == canonical(got):
        return
    nested = all(isinstance(one, (dict, list)) for one in (wanted, got))
    if not nested and max(len(dumps(wanted)), len(dumps(got))) <= MAX_INLINE_CHARACTERS:
        yield f"{label}: expected {dumps(wanted)}, got {dumps(got)}"
        return
    before, after = _lines(wanted), _lines(got)
    # Comparing takes quadratic time, so it starts just ahead of the first difference.
    same = next((n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
    part = slice(max(same - 3, 0), same + MAX_LINES_COMPARED)
    diff = list(difflib.unified_diff(before[part], after[part], lineterm=""))[3:]
    shown = ["  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in diff]
    if len(shown) > MAX_DIFF_LINES:
        shown[MAX_DIFF_LINES:] = ["  ..."]
    yield "\n".join([f"{label}: - expected, + got", *shown])


def _lines(value: Json) -> list[str]:
    text = msgspec.json.format(encode_sorted(value), indent=2).decode()
    return [line.removesuffix(",") for line in text.split("\n")]
