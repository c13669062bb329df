"""The parsers that read text from outside. Atheris and hypothesis both drive this table."""

import base64
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from flask import Flask

from stepwell_api.authentication import _bearer_token
from stepwell_api.errors import without_tokens
from stepwell_engine.errors import Invalid
from stepwell_engine.machine.wait_tokens import Token
from stepwell_engine.operations.tokens import TOKEN_PREFIX
from stepwell_engine.store import paging
from stepwell_schema.expressions import EvaluationError, compile_expression, compile_template
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError, parse_duration, parse_instant, parse_zone, time_text
from stepwell_schema.time.patterns import Pattern
from stepwell_schema.time.recurrence import parse_cron, parse_every
from stepwell_schema.values import encode, loads

# Half an hour before the clocks go forward in Paris.
NOW = datetime(2031, 3, 30, 0, 30, tzinfo=UTC)
ZONES = [parse_zone(name) for name in ("UTC", "Europe/Paris", "Australia/Lord_Howe")]
SCOPE = {"input": {"a": [1, Decimal("2.50"), -3], "s": "é, b", "o": {"k": None}, "t": True}}
CURSOR_KEYS = [
    {"time": paging.Time, "id": UUID},
    {"time": paging.Time, "name": paging.Text, "version": paging.Integer},
    {"name": paging.Text},
]
ID = "01890a5d-ac96-774b-bcce-b302099a8057"
APP = Flask(__name__)


class Reported(Exception):
    """Compiling reported a problem."""


class Target(NamedTuple):
    check: Callable[[str], None]
    """Parses the text, and asserts what must hold if it is accepted."""
    refusals: tuple[type[Exception], ...]
    examples: list[str]
    """All are accepted."""

    def accepts(self, text):
        try:
            self.check(text)
        except self.refusals as refusal:
            assert str(refusal).encode(), "a refusal says why, in text that can be sent"
            return False
        return True


def evaluated(compile, source):
    problems = Problems()
    template = compile(source, problems)
    if problems.found:
        assert problems.found[0].excerpt.endswith("^")
        raise Reported(problems.found[0])
    value = template.evaluate(SCOPE)
    assert loads(encode(value)) == value
    return value


def expression(text):
    value = evaluated(compile_expression, text)
    assert evaluated(compile_template, f"$:{text}") == value


def template(text):
    assert evaluated(compile_template, text.replace("$", "$$")) == text
    evaluated(compile_template, text)


def duration(text):
    parsed = parse_duration(text)
    with suppress(TimeError):  # The same span may take too many characters when spelled out.
        assert parse_duration(f"{parsed.months}mo{parsed.days}d{parsed.milliseconds}ms") == parsed
    assert all(parsed.after(NOW, zone) >= NOW for zone in ZONES)
    if parsed.is_fixed and parsed.milliseconds >= 1000:
        assert parse_every(text).after(NOW) == parsed.after(NOW, UTC)


def instant(text):
    parsed = parse_instant(text)
    for zone in ZONES:
        moment = parsed.resolve(NOW, zone)
        again = parse_instant(time_text(moment, milliseconds=True)).resolve(NOW, zone)
        assert timedelta() <= moment - again < timedelta(milliseconds=1)
        if isinstance(parsed, Pattern):
            assert moment > NOW
            # A time that a clock change skips matches only when asked before the change.
            offsets = {(moment - timedelta(days)).astimezone(zone).utcoffset() for days in (0, 1)}
            if len(offsets) == 1:
                assert parsed.resolve(moment - timedelta(seconds=1), zone) == moment


def cron(text):
    zone = ZONES[len(text) % len(ZONES)]
    parsed = parse_cron(text, zone)
    assert parse_cron(" ".join(parsed.fields), zone) == parsed
    try:
        first = parsed.after(NOW)
    except TimeError as error:
        raise AssertionError("it was accepted, so it must fire") from error
    assert first > NOW
    assert parsed.after(first - timedelta(seconds=1)) == first


def cursor(text):
    """The text is tried as a cursor, and as the content of one with a true checksum."""
    sealed = zlib.crc32(b"list" + text.encode()).to_bytes(4) + text.encode()
    attempts = [text, base64.urlsafe_b64encode(sealed).decode().rstrip("=")]
    read = []
    for attempt in attempts:
        for key in CURSOR_KEYS:
            with suppress(Invalid):
                read.append((attempt, paging._read_cursor(attempt, b"list", key)))
    for attempt, marks in read:
        assert paging._cursor(marks, b"list") == attempt
        assert not any(isinstance(mark, str) and "\0" in mark for mark in marks)
        assert all(0 <= mark < 2**63 for mark in marks if isinstance(mark, int))
    if not read:
        paging._read_cursor(text, b"list", CURSOR_KEYS[0])


def task_token(text):
    token = Token.parse(text)
    assert Token.parse(".".join(filter(None, token))) == token
    if grant := token.claim_id():
        instance_id, wait, claim = grant
        assert f"{UUID(instance_id)}.{wait}.{claim}" == text.lower()
        assert max(wait, claim) < 2**63


def bearer_token(text):
    header = text.encode()
    with APP.request_context({"HTTP_AUTHORIZATION": header.decode("latin-1"), **WSGI}):
        token = _bearer_token()
    assert token == (header[7:].strip() if header[:7].lower() == b"bearer " else b"")
    secret = TOKEN_PREFIX + "k3-Y_" * 8
    assert secret not in without_tokens(text + secret + text)


WSGI = {
    "REQUEST_METHOD": "GET",
    "SERVER_NAME": "localhost",
    "SERVER_PORT": "80",
    "wsgi.url_scheme": "http",
}

TARGETS = {
    "expression": Target(
        expression,
        (Reported, EvaluationError),
        [
            "input.a[0] + 2.5e3 * -0x1f / 7 >= 9 % 2 && !input.t || input.o.k == null",
            "map(filter(input.a, (x, i) => i != 1), x => {k: x ?? 0, 'l': [\"\\u00e9\\n\"]})",
            "join(split(upper(trim(input.s)), ','), urlencode(round(sum(input.a), 1)))",
            "any(keys(input), k => contains(lower(k), 'a')) ? number('1e-9') : len(input['s'])",
            "[min(flatten(chunk(input.a, 2))), max([]), unix_ms('2031-01-01T00:00:00.5+01:00')]",
        ],
    ),
    "template": Target(
        template,
        (Reported, EvaluationError),
        ["a ${ input.s } $${ b } ${ {k: '}'}.k }$", " $: [input.a, 'x' + input.s]", "${1}${true}"],
    ),
    "duration": Target(duration, (TimeError,), ["1y 2mo 3w 4d", "5h6m 7s 8ms", "0d"]),
    "instant": Target(
        instant,
        (TimeError,),
        [
            "2031-03-30T02:30:00.123456+05:30[Asia/Kolkata]",
            "0001-01-02 08:00 [Europe/Paris]",
            "9999-12-30T23:59:59Z",
            "+1mo2d 08:00:30",
        ],
    ),
    "pattern": Target(
        instant,
        (TimeError,),
        ["mon 09:00", "*-*-31 *:0/15:5", "sun 2031-10-* 2/3:30", "*:*:*", "2:01"],
    ),
    "cron": Target(
        cron,
        (TimeError,),
        ["30 2 * * mon-fri", "*/5 1-3,7 L jan/2 *", "0 0 29 2 *", "0 * LW * *", "1 2 * * 5#3,1L"],
    ),
    "cursor": Target(
        cursor,
        (Invalid,),
        [
            f'["2031-03-30T00:30:00.000001Z","{ID}"]',
            '["0001-01-01T00:00:00Z","é\\n",9223372036854775807]',
            paging._cursor(["name"], b"list"),
        ],
    ),
    "task_token": Target(task_token, (Invalid,), [f"{ID}.1", f"{ID.upper()}.20.3"]),
    "bearer_token": Target(bearer_token, (), [f"Bearer {TOKEN_PREFIX}a=", "bEARER  é ", "Basic a"]),
}
