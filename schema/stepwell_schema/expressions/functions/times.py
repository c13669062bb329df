"""The functions of time. An instant is a whole number of Unix milliseconds."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from typing import TypeVar

from stepwell_schema.expressions.errors import Fault
from stepwell_schema.expressions.functions.arguments import (
    need_integer,
    need_slow_string,
    need_string,
)
from stepwell_schema.expressions.functions.model import Function
from stepwell_schema.expressions.runtime import Evaluation
from stepwell_schema.time import (
    MAX_TEXT_LENGTH,
    TimeError,
    from_unix_ms,
    parse_format,
    parse_signed_duration,
    parse_zone,
    read_fixed_instant,
    time_text,
    to_unix_ms,
)
from stepwell_schema.types.model import INTEGER, NULL, STRING
from stepwell_schema.values import Json

T = TypeVar("T")

_RFC_3339 = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:[0-5]\d)", re.ASCII | re.IGNORECASE
)
_PARSE_UNITS = 30
_PARSE_UNITS_PER_CHARACTER = 4


def _text_to_parse(run: Evaluation, name: str, value: Json) -> str:
    text = need_string(name, value)
    run.spend(_PARSE_UNITS + _PARSE_UNITS_PER_CHARACTER * min(len(text), MAX_TEXT_LENGTH))
    return text


def _parsed(run: Evaluation, name: str, value: Json, parse: Callable[[str], T], wanted: str) -> T:
    try:
        return parse(_text_to_parse(run, name, value))
    except TimeError:
        # The parser's own message quotes the text, which may be a secret.
        raise Fault(f"`{name}` needs {wanted}, but got other text") from None


def _zone(run: Evaluation, name: str, value: Json) -> tzinfo:
    return _parsed(run, name, value, parse_zone, 'a time zone such as "Europe/Paris" or "+01:00"')


@contextmanager
def _within_calendar(name: str) -> Iterator[None]:
    try:
        yield
    except TimeError:
        raise Fault(f"`{name}` works only within the years 1 to 9999") from None


def unix_ms(run: Evaluation, value: Json) -> Json:
    if not _RFC_3339.fullmatch(text := need_slow_string(run, "unix_ms", value)):
        return None
    try:
        instant = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return to_unix_ms(instant)


def parse_time(run: Evaluation, text: Json, zone_name: Json = "UTC") -> Json:
    zone = _zone(run, "parse_time", zone_name)
    moment = read_fixed_instant(_text_to_parse(run, "parse_time", text), zone)
    return None if moment is None else to_unix_ms(moment)


def add_time(run: Evaluation, ms: Json, text: Json, zone_name: Json = "UTC") -> Json:
    ms, zone = need_integer(run, "add_time", ms), _zone(run, "add_time", zone_name)
    wanted = 'a duration such as "1mo" or "-2d 12h"'
    duration = _parsed(run, "add_time", text, parse_signed_duration, wanted)
    with _within_calendar("add_time"):
        return to_unix_ms(duration.after(from_unix_ms(ms), zone))


def format_time(run: Evaluation, ms: Json, *options: Json) -> Json:
    ms = need_integer(run, "format_time", ms)
    zone = _zone(run, "format_time", options[1] if len(options) > 1 else "UTC")
    with _within_calendar("format_time"):
        moment = from_unix_ms(ms)
        if not options:
            return run.join([time_text(moment, milliseconds=ms % 1000 != 0)])
        wanted = 'a pattern such as "%d %B %Y"'
        pattern = _parsed(run, "format_time", options[0], parse_format, wanted)
        return run.join([pattern.write(moment, zone)])


FUNCTIONS = {
    "unix_ms": Function(
        usage="unix_ms(s)",
        summary="an RFC 3339 instant as Unix milliseconds, or null if it is not one",
        takes=[(STRING,)],
        gives=INTEGER | NULL,
        evaluate=unix_ms,
    ),
    "parse_time": Function(
        usage="parse_time(s, tz?)",
        summary="an absolute or wall-clock instant as Unix milliseconds, or null if it is not one",
        takes=[(STRING,), (STRING, STRING)],
        parsers={1: parse_zone},
        gives=INTEGER | NULL,
        evaluate=parse_time,
    ),
    "add_time": Function(
        usage="add_time(ms, duration, tz?)",
        summary="the instant moved by a duration, or back by one that starts with `-`",
        takes=[(INTEGER, STRING), (INTEGER, STRING, STRING)],
        parsers={1: parse_signed_duration, 2: parse_zone},
        gives=INTEGER,
        evaluate=add_time,
    ),
    "format_time": Function(
        usage="format_time(ms, pattern?, tz?)",
        summary="the instant as the pattern spells it, or without one as RFC 3339 in UTC",
        takes=[(INTEGER,), (INTEGER, STRING), (INTEGER, STRING, STRING)],
        parsers={1: parse_format, 2: parse_zone},
        gives=STRING,
        evaluate=format_time,
    ),
}
