import decimal
import math
import operator
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell_schema.values import dumps, loads
from tests.support.expressions import evaluate, failure

INPUT = loads("""
{"xs": [10, 20], "o": {"0": "zero", "k": 1}, "s": "hunter2", "one": 1.0, "fee": 3.40, "no": -0.0}
""")


@pytest.mark.parametrize(
    ("expression", "json"),
    [
        ("[input.fee, +input.fee, -input.fee, input.fee ?? 0]", "[3.40,3.4,-3.4,3.40]"),
        ("[+input.no, -input.no, 0 / -3, -0.5 * 0]", "[0,0,0,0]"),
        ("[input.one == 1, input.one == true, 0 != false, '1' == 1]", "[true,false,true,false]"),
        ("[input.xs == null, 's' != input.o]", "[false,true]"),
        ("[input.xs[input.one], input.xs[1.0], input.xs[1e900]]", "[20,20,null]"),
        ("[input.xs[2], input.xs[0 - 1]]", "[null,null]"),
        ("[input.o[0], input.xs['0'], input.xs.length, input.s[0]]", "[null,null,null,null]"),
        ("[input.s[true], input.gone[input.o], (1).a]", "[null,null,null]"),
        ("input.o['' + '0']", '"zero"'),
        ("[outputs, self.result, error.code, config.a, instance.id]", "[null,null,null,null,null]"),
        ("[false && 1, true || 1, 0 ?? (1 / 0), true ? 1 : typo]", "[false,true,0,1]"),
        ("[1 ? 'y' : 'n', [true] ? 'y' : 'n']", '["n","n"]'),
        ("map(input.xs, (x, i) => map([1], (i, y) => x + i + y)[0] + i)", "[11,22]"),
        ("map([1], a => map([2], b => map([3], c => [a, b, c])))", "[[[[1,2,3]]]]"),
        ("map(map([1, 2], a => a * 2), b => b + 1)", "[3,5]"),
        ("map([{s: 1}], input => input.s)", "[1]"),
    ],
)
def test_an_expression_gives(expression, json):
    assert dumps(evaluate(f"$: {expression}", input=INPUT)) == json


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("input.s + input.fee", "but got a string and a number"),
        ("true + 1", "but got a boolean and a number"),
        ("input.xs + input.xs", "but got an array and an array"),
        ("input.s * 2", "`*` needs two numbers"),
        ("input.s - input.s", "`-` needs two numbers"),
        ("input.gone - 1", "`??` gives a null a default"),
        ("input.s < input.s", "`<` needs two numbers"),
        ("true >= 0", "`>=` needs two numbers"),
        ("-true", "needs a number, but got a boolean"),
        ("+input.s", "needs a number, but got a string"),
        ("!null", "needs a boolean, but got null"),
        ("true && 1", "`&&` needs a boolean"),
        ("input.s || true", "`||` needs a boolean"),
        ("input.xs != input.o", "cannot compare an array with an object"),
        ("input.fee % 2", "whole numbers"),
        ("input.fee / input.no", "division by zero"),
        ("1 % input.no", "division by zero"),
        ("input.xs[input.fee]", "one with a fraction"),
        ("input.xs[input.s]", "whole number, but got a string"),
        ("input.xs[true]", "whole number, but got a boolean"),
        ("input.o[0 + 0]", "must be a string, but got a number"),
        ("input.gone[1 / 0]", "division by zero"),
        ("map(input.gone, x => x)", "needs an array, but got null"),
        ("inptu.s", 'unknown name `inptu`; did you mean "input"?'),
        ("[map([1], x => x), x]", "unknown name `x`"),
        ("(1 / 0) + !1", "division by zero"),
    ],
)
def test_a_run_time_error_names_kinds_and_no_values(expression, words):
    message = failure(f"$: {expression}", input=INPUT)
    assert words in message
    assert "hunter2" not in message
    assert "3.4" not in message


def test_only_roots_are_read_from_the_scope():
    assert "unknown name" in failure("$: extra", extra=1)


def test_the_threads_decimal_context_changes_nothing():
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_FLOOR, capitals=0):
        assert dumps(evaluate("$: [-1.2345 * 3, 1.001 + 1, 1 / 16]")) == "[-3.7035,2.001,0.0625]"
        assert "1,000 digits" in failure("$: 1e-600 * 1e-600")


def test_a_half_in_the_35th_digit_rounds_away_from_zero():
    assert evaluate("$: [(1e34 + 5) / 10, (1e34 + 5) / -10]") == [10**33 + 1, -(10**33) - 1]


INTEGERS = st.integers(-100, 100) | st.integers(-(10**60), 10**60)
NUMBERS = INTEGERS | st.builds(lambda n, e: Decimal(f"{n}e{e}"), INTEGERS, st.integers(-50, 50))
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def calculate(a, symbol, b):
    result = evaluate(f"$: input[0] {symbol} input[1]", input=[a, b])
    if type(result) is Decimal:
        assert "." in dumps(result)
        assert not dumps(result).endswith("0")
    return Fraction(result)


@seeded
@given(NUMBERS, NUMBERS)
def test_arithmetic_and_comparison_agree_with_fractions(a, b):
    references = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "<": operator.lt,
        ">=": operator.ge,
        "==": operator.eq,
    }
    for symbol, reference in references.items():
        assert calculate(a, symbol, b) == reference(Fraction(a), Fraction(b))


@seeded
@given(NUMBERS.filter(bool), NUMBERS.filter(bool))
def test_a_quotient_is_the_fraction_rounded_to_34_digits(a, b):
    exact = Fraction(a) / Fraction(b)
    unit = Fraction(10) ** 200
    while abs(exact) / unit < 10**33:
        unit /= 10
    size = math.floor(abs(exact) / unit + Fraction(1, 2)) * unit
    assert calculate(a, "/", b) == (size if exact > 0 else -size)


@seeded
@given(INTEGERS, INTEGERS.filter(bool))
def test_a_remainder_is_what_truncating_division_leaves(a, b):
    assert calculate(Decimal(f"{a}.0"), "%", b) == a - b * math.trunc(Fraction(a, b))
