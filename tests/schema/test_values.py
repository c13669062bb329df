from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell_schema.values import (
    MAX_NESTING,
    InvalidJson,
    canonical,
    decode,
    dumps,
    encode,
    has_too_many_digits,
    is_integer,
    is_number,
    kind_of,
    loads,
    name_fault,
    number_text,
)

INTEGERS = st.integers(-(10**40), 10**40)
DECIMALS = st.builds(lambda n, e: Decimal(f"{n}e{e}"), INTEGERS, st.integers(-60, 60))
VALUES = st.recursive(
    st.none() | st.booleans() | INTEGERS | DECIMALS | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@seeded
@given(VALUES)
def test_a_value_survives_being_written_and_read(value):
    data = encode(value)
    assert decode(data) == loads(dumps(value)) == value
    assert encode(decode(data)) == data
    assert loads(canonical(value)) == value


def test_numbers_keep_their_digits_and_lose_their_exponents():
    assert (
        dumps(
            decode(b"[8.20, 1.5e3, 2E-7, 123456789012345678901234567890.1, 18446744073709551617]")
        )
        == "[8.20,1500,0.0000002,123456789012345678901234567890.1,18446744073709551617]"
    )


def test_a_byte_order_mark_is_ignored():
    assert decode(b"\xef\xbb\xbf[1]") == [1]


@pytest.mark.parametrize(
    "data", [b"", b"NaN", b"-Infinity", b"[1,]", b"1 2", b"{'a': 1}", b'"\xff"', rb'"\ud800"']
)
def test_what_is_not_one_json_value_is_refused(data):
    with pytest.raises(InvalidJson):
        decode(data)


@pytest.mark.parametrize(("opener", "closer"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_nesting_is_limited(opener, closer):
    deepest = opener * MAX_NESTING + b"1" + closer * MAX_NESTING
    assert encode(decode(deepest)) == deepest
    for extra in (1, 100_000):
        with pytest.raises(InvalidJson, match="nested deeper"):
            decode(opener * extra + deepest + closer * extra)


@pytest.mark.parametrize(
    "number",
    ["9" * 1001, "9" * 5000, "1e1000", "1e-1000", "1." + "0" * 1000, "1e" + "9" * 30],
    ids=lambda number: f"{number[:8]} ({len(number)})",
)
def test_a_number_of_over_1000_digits_is_refused(number):
    with pytest.raises(InvalidJson, match="1000 digits"):
        decode(f'{{"a": [{number}]}}'.encode())


@seeded
@given(st.integers(-999, 999), st.integers(990, 1005), st.sampled_from("+-"))
def test_digits_are_counted_as_the_plain_form_has_them(coefficient, exponent, sign):
    number = Decimal(f"{coefficient}e{sign}{exponent}")
    too_many = sum(map(str.isdigit, number_text(number))) > 1000
    assert has_too_many_digits(number) == too_many
    if sign == "+":
        assert has_too_many_digits(int(number)) == too_many


def test_a_boolean_is_not_a_number_and_a_whole_decimal_is_an_integer():
    values = [None, True, 3, Decimal("3.0"), Decimal("3.5"), "3", [], {}]
    kinds = ["null", "boolean", "number", "number", "number", "string", "array", "object"]
    assert list(map(kind_of, values)) == kinds
    assert dumps(list(filter(is_number, values))) == "[3,3.0,3.5]"
    assert dumps(list(filter(is_integer, values))) == "[3,3.0]"


def test_canonical_text_ignores_key_order_and_spelling_only():
    assert canonical(loads('{"b": [1.0, -0.0, 1e2], "a": 2.50}')) == '{"a":2.5,"b":[1,0,100]}'
    assert len({canonical(value) for value in [1, 10, Decimal("100.0"), True, "1", [1]]}) == 6


def test_a_name_is_short_and_has_no_control_characters():
    assert name_fault("ž" * 255) is None
    assert "255 characters" in name_fault("a" * 256)
    assert all("control" in name_fault(f"a{character}") for character in "\0\n\x7f\x85")
