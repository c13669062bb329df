"""Functions agree, on seeded random values, with references that work in another way."""

import hashlib
import json
import random
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from string import ascii_lowercase, ascii_uppercase, digits

import pytest

from stepwell_schema.time import parse_zone
from tests.support.expressions import compiled, evaluate, failure

ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MS = timedelta(milliseconds=1)


@pytest.fixture
def rng():
    return random.Random(31)


def function(call):
    """A Python function of the arguments that the call reads as `input[0]` and so on."""
    template = compiled(f"$: {call}")
    return lambda *arguments: template.evaluate({"input": [*arguments]})


def unix_ms(moment):
    return (moment - EPOCH) // MS


def random_moment(rng):
    return EPOCH + rng.randrange(365 * 86_400_000 * 3, 365 * 86_400_000 * 130) * MS


def random_text(rng):
    return "".join(rng.choices('ab ?>~"\\\n\0é€😀', k=rng.randrange(90)))


def monthly_dates(start):
    """Walks the calendar, and stops on the start's day of the month or a shorter month's last."""
    day = start
    while True:
        tomorrow = day + timedelta(1)
        if day.day == start.day or (day.day < start.day and tomorrow.day == 1):
            yield day
        day = tomorrow


@pytest.mark.parametrize("zone_name", ZONES)
@pytest.mark.parametrize("start", [date(2031, 1, 31), date(2096, 2, 29), date(2030, 8, 30)])
def test_ten_years_of_anniversaries_keep_their_day_and_clock(start, zone_name):
    zone = parse_zone(zone_name)
    anniversary = function("add_time(input[0], string(input[1]) + 'mo', input[2])")
    # The second clock is skipped or repeated on some of the dates.
    for clock in time(9), time(2, 30):
        first = unix_ms(datetime.combine(start, clock, zone))
        for n, day in zip(range(121), monthly_dates(start), strict=False):
            assert anniversary(first, n, zone_name) == unix_ms(datetime.combine(day, clock, zone))


def test_days_move_the_date_and_hours_the_instant_in_both_directions(rng):
    add_time = function("add_time(input[0], input[1], input[2])")
    for _ in range(500):
        name = rng.choice(ZONES)
        moment = random_moment(rng).astimezone(parse_zone(name))
        days, hours, sign = rng.randrange(1, 400), rng.randrange(50), rng.choice([1, -1])
        expected = unix_ms(moment + sign * timedelta(days)) + sign * hours * 3_600_000
        assert add_time(unix_ms(moment), f"{sign * days}d {hours}h", name) == expected


def test_a_month_back_from_the_31st_is_the_last_day_of_a_shorter_month():
    back = function("format_time(add_time(parse_time(input[0]), input[1]))")
    assert back("2032-03-31", "-1mo") == "2032-02-29T00:00:00Z"
    assert back("2032-02-29", "-1y") == "2031-02-28T00:00:00Z"


def test_patterns_agree_with_strftime(rng):
    format_time = function("format_time(input[0], input[1], input[2])")
    parts = [*(f"%{letter}" for letter in "YmdHMSzBbAauj%"), " ", "é", "Y"]
    for _ in range(500):
        name, moment = rng.choice([*ZONES, "-03:30"]), random_moment(rng)
        pattern = "".join(rng.choices(parts, k=8))
        expected = moment.astimezone(parse_zone(name)).strftime(pattern)
        assert format_time(unix_ms(moment), pattern, name) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("format_time(0)", "1970-01-01T00:00:00Z"),
        ("format_time(-900)", "1969-12-31T23:59:59.100Z"),
        ("format_time(-62135596800000)", "0001-01-01T00:00:00Z"),
        ("format_time(-62135596800000, '%Y %j')", "0001 001"),
        ("format_time(0, '%z', 'Africa/Monrovia')", "-0044"),
    ],
)
def test_instants_at_the_edges_are_written_in_full(call, expected):
    assert evaluate(f"$: {call}") == expected


def test_parse_time_reads_what_python_and_format_time_write(rng):
    parse_time, format_time = (
        function("parse_time(input[0], input[1])"),
        function("format_time(input[0])"),
    )
    for _ in range(300):
        moment, name = random_moment(rng), rng.choice(ZONES)
        shifted = moment.astimezone(timezone(timedelta(minutes=rng.randrange(-1439, 1440))))
        texts = (
            shifted.isoformat(),
            f"{shifted:%Y-%m-%dT%H:%M:%S.%f%z}",
            format_time(unix_ms(moment)),
        )
        assert {parse_time(text, name) for text in texts} == {unix_ms(moment)}
        wall = moment.replace(microsecond=0, tzinfo=parse_zone(name))
        assert parse_time(f"{wall:%Y-%m-%d %H:%M:%S}", name) == unix_ms(wall)


@pytest.mark.parametrize(
    "text",
    [
        *["1970-01-01", " 1970-01-01 0:00 ", "1970-01-01T01:00:00+01", "1969-12-31T22:30:00-0130"],
        *["1970-01-01 04:00[Asia/Dubai]", "1970-01-01T01:00:00+0100[Etc/GMT+10]"],
    ],
)
def test_parse_time_reads_each_spelling(text):
    assert evaluate("$: parse_time(input)", input=text) == 0


@pytest.mark.parametrize(
    "text",
    [
        *["", "soon", "mon 09:00", "09:00", "+1d 09:00", "2030-02-30", "2030-01-01 24:00"],
        *["2030-01-01[Mars/Base]", "2030-01-01T00:00:00+013", "2030-01-01T00:00:00+2400"],
        *["9999-12-31T23:59:59-0100", "2030-01-01" + " " * 300],
    ],
)
def test_parse_time_gives_null_for_anything_else(text):
    assert evaluate("$: parse_time(input)", input=text) is None


@pytest.mark.parametrize(
    "call",
    [
        *["add_time(0, input)", "add_time(0, '1d', input)", "parse_time('2030-01-01', input)"],
        *["format_time(0, input)", "format_time(0, '%Y', input)"],
    ],
)
def test_computed_text_that_cannot_be_read_is_an_error_that_does_not_quote_it(call):
    message = failure(f"$: {call}", input="%heron")
    assert call.partition("(")[0] in message
    assert "heron" not in message


def test_rounding_agrees_with_fractions(rng):
    results = function(
        "[floor(input[0]), ceil(input[0]), abs(input[0]), format_number(input[0], input[1])]"
    )
    for _ in range(1000):
        bound, places = 10 ** rng.randrange(1, 60), rng.randrange(1, 35)
        number = Decimal(f"{rng.randrange(-bound, bound)}e{rng.randrange(-40, 3)}")
        exact = Fraction(number)
        units = (abs(exact) * 10**places + Fraction(1, 2)) // 1
        whole, fraction = divmod(units, 10**places)
        text = f"{'-' * (exact < 0 < units)}{whole}.{fraction:0{places}}"
        assert results(number, places) == [exact // 1, -(-exact // 1), abs(exact), text]


def base64_by_bits(data):
    alphabet = ascii_uppercase + ascii_lowercase + digits + "+/"
    bits = "".join(f"{byte:08b}" for byte in data)
    text = "".join(
        alphabet[int(bits[at : at + 6].ljust(6, "0"), 2)] for at in range(0, len(bits), 6)
    )
    return text + "=" * (-len(text) % 4)


def hmac_by_definition(key, data):
    key = (hashlib.sha256(key).digest() if len(key) > 64 else key).ljust(64, b"\0")
    inner = hashlib.sha256(bytes(byte ^ 0x36 for byte in key) + data).digest()
    return hashlib.sha256(bytes(byte ^ 0x5C for byte in key) + inner).hexdigest()


def test_encodings_and_hashes_are_of_utf_8(rng):
    results = function(
        "[base64(input[0]), from_base64(base64(input[0])), sha256(input[0]), "
        "hmac_sha256(input[1], input[0]), to_json(input)]"
    )
    for _ in range(300):
        text, key = random_text(rng), random_text(rng)
        data = text.encode()
        assert results(text, key) == [
            base64_by_bits(data),
            text,
            hashlib.sha256(data).hexdigest(),
            hmac_by_definition(key.encode(), data),
            json.dumps([text, key], ensure_ascii=False, separators=(",", ":")),
        ]
