import inspect
import sys
import tracemalloc
from decimal import Decimal

import pytest

from stepwell_schema.values import encode
from tests.support.expressions import compiled, evaluate, failure, refusal

MIB = 2**20


def nested(levels, core):
    for _ in range(levels):
        core = [core]
    return core


def test_an_expression_has_at_most_16384_characters():
    longest = "'" + "a" * 16_382 + "'"
    assert len(evaluate(f"$: {longest}")) == 16_382
    assert len(evaluate(f"${{{longest}}} and ${{{longest}}}")) > 32_000
    assert "16,384 characters" in refusal(f"$: '{'a' * 16_383}'").message
    assert "16,384 characters" in refusal("${ 1" + " " * 16_384 + "}").message


@pytest.mark.parametrize(("opener", "closer"), [("(", ")"), ("[", "]"), ("{a:", "}")])
def test_at_most_50_brackets_are_open(opener, closer):
    assert evaluate(f"$: {opener * 50}1{closer * 50} != null") is True
    assert "50 brackets" in refusal(f"$: {opener * 51}1{closer * 51}").message


CHAINS = {
    "sums": lambda n: "1" + "+1" * n,
    "defaults": lambda n: "null??" * n + "1",
    "signs": lambda n: "-" * n + "1",
    "members": lambda n: "input" + ".a" * n,
    "members of a literal": lambda n: "null" + ".a" * n,
    "elements": lambda n: "input" + "[0]" * n,
    "else branches": lambda n: "0?0:" * n + "1",
    "then branches": lambda n: "true?" * n + "1" + ":0" * n,
    "lambdas": lambda n: "map([1],x=>" * 49 + "0?0:" * (n - 49) + "x" + ")" * 49,
    "objects": lambda n: "{a:" * 50 + "0?0:" * (n - 50) + "1" + "}" * 50,
}


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_an_expression_is_at_most_200_deep_and_leaves_its_caller_300_frames(chain):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 700)
    try:
        assert len(evaluate(nested(100, f"$: {chain(200)}"))) == 1
        for depth in (201, 2000):
            assert "deeper than" in refusal(nested(100, f"$: {chain(depth)}")).message
    finally:
        sys.setrecursionlimit(limit)


def test_a_template_nests_at_most_100_levels():
    assert evaluate(nested(99, {})) == nested(99, {})
    assert "100 levels" in refusal(nested(100, {})).message
    assert refusal(nested(5000, 1)).path == (0,) * 100


def test_a_result_nests_at_most_200_levels():
    assert evaluate(nested(100, "$: input"), input=nested(100, 1)) == nested(200, 1)
    assert "200 levels" in failure(nested(100, "$: input"), input=nested(100, {}))


@pytest.mark.parametrize(
    "literal", ["9" * 1000, "1e999", "1e-999", "0" * 5000, "1." + "0" * 5000], ids=len
)
def test_a_literal_of_1000_digits_is_accepted(literal):
    assert evaluate(f"$: {literal}") == Decimal(literal)


@pytest.mark.parametrize(
    "literal",
    ["9" * 1001, "9" * 5000, "1e1000", "1e-1000", "0x" + "f" * 5000, "1e" + "9" * 30],
    ids=len,
)
def test_a_longer_literal_is_refused(literal):
    assert "1,000 digits" in refusal(f"$: {literal}").message


@pytest.mark.parametrize(
    "template",
    [
        "$: 9e999 + 1e999",
        "$: 1e500 + 1e-500",
        "$: 1e999 / 0.1",
        "$: input - input",
        "$: input * 0",
        "$: input % 2",
        "$: -input",
        "${ input }",
    ],
)
@pytest.mark.parametrize("too_long", [10**1000, Decimal("1e999999999")], ids=["int", "decimal"])
def test_a_longer_operand_or_result_fails(template, too_long):
    assert "1,000 digits" in failure(template, input=too_long)


def test_a_template_calls_lambdas_at_most_a_million_times_in_each_evaluation():
    thousand_rows = "$: map(input, a => map(config, b => 0))[0][0]"
    scope = {"input": [0] * 1000, "config": [0] * 999}
    template = compiled(thousand_rows)
    assert [template.evaluate(scope), template.evaluate(scope)] == [0, 0]
    assert "1,000,000 lambda calls" in failure([thousand_rows, "$: map([1], x => x)"], **scope)


@pytest.mark.parametrize("letter", ["a", "é"])
def test_a_string_being_built_has_at_most_16_mib(letter):
    half = letter * (8 * MIB // len(letter.encode()))
    assert evaluate("$: input + input != ''", input=half) is True
    assert "a string is longer" in failure("$: input + input + 'a' != ''", input=half)
    assert "a string is longer" in failure("${ input }.${ input }", input=half)


@pytest.mark.parametrize("filler", ["a", "\x01", "😀"])
def test_a_result_has_at_most_16_mib_of_json(filler):
    result = {"k": [-7, Decimal("1.50"), None, False, {}], "s": ""}
    room, width = 16 * MIB - len(encode(result)), len(encode(filler)) - 2
    result["s"] = filler * (room // width) + "a" * (room % width)
    assert evaluate("$: input", input=result) is result
    result["s"] += "a"
    assert "16 MiB of JSON" in failure("$: input", input=result)


def test_a_constant_that_is_too_large_fails_when_it_is_reached():
    assert "16 MiB of JSON" in failure("a" * 16 * MIB)


@pytest.mark.parametrize(
    ("expression", "words", "most_mib"),
    [
        ("map(config, x => input)", "16 MiB of JSON", 1),
        ("map([" * 24 + "'a'" + "], s => s + s + s)[0]" * 24, "a string is longer", 40),
        ("map(config, x => input + 'a')[0]", "256 MiB", 280),
    ],
    ids=["one string shared", "a string tripled", "many copies"],
)
def test_a_limit_is_met_before_the_memory_is_spent(expression, words, most_mib):
    scope = {"input": "a" * 10 * MIB, "config": [0] * 10_000}
    tracemalloc.start()
    try:
        assert words in failure(f"$: {expression}", **scope)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < most_mib * MIB


def test_a_result_that_repeats_itself_exponentially_is_not_written_out():
    expression = "map([" * 20 + "0" + "], x => [x, x, x, x, x, x, x, x, x, x])[0]" * 20
    assert "16 MiB of JSON" in failure(f"$: {expression}")


def test_a_chain_of_additions_counts_as_one_string():
    assert len(evaluate("$: input" + " + 'a'" * 100, input="a" * 3 * MIB)) == 3 * MIB + 100
