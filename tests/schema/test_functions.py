import pytest

from stepwell_schema.values import dumps, loads
from tests.support.checker import exporting, expression_type, problems, read_definition
from tests.support.expressions import evaluate, failure

MIB = 1024 * 1024

VALUES = {
    "[len([1, [2, 3]]), len({a: null}), len('né😀'), len('')]": "[2,1,3,0]",
    "filter([1, 2, 3], x => x != 2)": "[1,3]",
    "filter(['a', 'b'], (x, i) => i > 0)": '["b"]',
    "[any([], x => true), all([], x => false)]": "[false,true]",
    "[any([1, 2], x => x > 1), all([1, 2], x => x > 1)]": "[true,false]",
    "[any([1, 0], x => 1 / x > 0), all([1, 0], x => 1 / x < 0)]": "[true,false]",
    "[sum([]), sum([0.1, 0.2]), sum([0.5, 0.5]), sum([-0.5, 0.5])]": "[0,0.3,1,0]",
    "sum([1e40, 0.001])": "1" + "0" * 40 + ".001",
    "[min([]), max([]), min([2, -1.5]), max([2, 10])]": "[null,null,-1.5,10]",
    "[round(2.5), round(-2.5), round(0.49), round(-0.4), round(7)]": "[3,-3,0,0,7]",
    "[round(1.005, 2), round(-1.005, 2), round(1.999, 2), round(5, 34)]": "[1.01,-1.01,2,5]",
    "round(1e40 + 0.5)": "1" + "0" * 39 + "1",
    "[contains([1, 2], 2.0), contains([1], true), contains([0], false)]": "[true,false,false]",
    "[contains([[1], {}, 'a'], 'a'), contains(['1'], 1), contains([], 1)]": "[true,false,false]",
    "[contains('abc', 'bc'), contains('abc', 'B'), contains('', '')]": "[true,false,true]",
    "flatten([[1], [], [[2], 3]])": "[1,[2],3]",
    "[chunk([1, 2, 3], 2), chunk([], 1), chunk([1], 1e30)]": "[[[1,2],[3]],[],[[1]]]",
    "keys({b: 1, 'é': 1, B: 1, '😀': 1, '\\uffee': 1})": '["B","b","é","\uffee","😀"]',
    "[join(['a', 'b'], ', '), join([], '-'), join(['a', 'b'], '')]": '["a, b","","ab"]',
    "[split('a,,b,', ','), split('', ','), split('a.b', '.')]": '[["a","","b",""],[""],["a","b"]]',
    "[lower('ÉA'), upper('éa'), trim(' \\t a b\\n')]": '["éa","ÉA","a b"]',
    "[number('-1.5'), number('1e3'), number('0'), number('25E-2')]": "[-1.5,1000,0,0.25]",
    "urlencode('a/b c?é-_.~%+')": '"a%2Fb%20c%3F%C3%A9-_.~%25%2B"',
    "[urlencode(1e3), urlencode(-1.5), urlencode(true)]": '["1000","-1.5","true"]',
    "unix_ms('1970-01-01T00:00:01.5Z')": "1500",
    "unix_ms('1970-01-01T01:00:00+01:00')": "0",
    "unix_ms('1969-12-31t23:59:59.999z')": "-1",
    "unix_ms('2027-05-10T12:00:00.123999999Z')": "1809950400123",
    "unix_ms('9999-12-31T23:59:59-01:00')": "253402304399000",
    "map([{len: 2}], len => len.len + len([len]))": "[3]",
}

TYPES = {
    "len(input.loose) + len(input.d) + len(input.us)": "integer",
    "filter(input.rows, (r, i) => r.n > i)": "[{n: integer, note?: string}]",
    "any(input.xs, x => x > 1) && all(input.us, x => x == 1)": "boolean",
    "sum(input.xs) + sum([])": "integer",
    "sum(input.ns)": "number",
    "min(input.ns)": "null|number",
    "max(input.xs)": "integer|null",
    "round(input.n)": "integer",
    "round(input.n, input.i)": "number",
    "contains(input.xs, input.s) && contains(input.s, 'a') && contains(input.us, 1)": "boolean",
    "flatten(input.xss)": "[integer]",
    "flatten([input.xs, input.ss, []])": "[integer|string]",
    "chunk(input.ss, input.i)": "[[string]]",
    "keys(input.pay)": "[string]",
    "join(input.ss, ',') + join([], '')": "string",
    "split(input.s, ',')": "[string]",
    "lower(upper(trim(input.s)))": "string",
    "number(input.s)": "null|number",
    "urlencode(input.mix) + urlencode(input.b)": "string",
    "unix_ms(input.s)": "integer|null",
}

WRONG_KINDS = [
    *["len(1)", "len(null)", "filter({}, x => true)", "filter([1], x => x)", "any([1], x => null)"],
    *["all('a', x => true)", "sum([1, null])", "sum([true])", "sum(1)", "min(['a'])", "max(null)"],
    *["round('1')", "round(1, 0.5)", "round(1, null)", "contains({}, 'a')", "contains('a', 1)"],
    *["contains([1], [1])", "contains([1], null)", "flatten([1])", "flatten([[1], null])"],
    *["chunk('ab', 1)", "chunk([1], 1.5)", "keys([])", "join([1], '')", "join(['a'], 1)"],
    *["split(1, ',')", "split('a', null)", "lower(1)", "upper(null)", "trim([])", "number(1)"],
    *["urlencode(null)", "urlencode([])", "unix_ms(1)"],
]


@pytest.mark.parametrize(("call", "expected"), VALUES.items())
def test_a_function_gives_its_value(call, expected):
    assert dumps(evaluate(f"$: {call}")) == expected


@pytest.mark.parametrize(
    "text", ["", " 1", "1\n", "+1", "01", "1.", ".5", "0x1", "1_0", "NaN", "Infinity", "٣", "true"]
)
def test_number_reads_only_the_syntax_of_json(text):
    assert evaluate("$: number(input)", input=text) is None


@pytest.mark.parametrize(
    "text",
    [
        *["", "2027-05-10", "2027-05-10T12:00:00", "2027-05-10T12:00Z", "20270510T120000Z"],
        *["2027-02-30T12:00:00Z", "2027-05-10T24:00:00Z", "2027-05-10T12:00:00+01"],
        *["2027-05-10T12:00:00+01:60", "2027-05-10T12:00:00Z\n", "٢٠٢٧-05-10T12:00:00Z"],
    ],
)
def test_unix_ms_reads_only_rfc_3339(text):
    assert evaluate("$: unix_ms(input)", input=text) is None


def test_a_number_written_with_a_fraction_serves_as_an_integer():
    assert dumps(evaluate("$: chunk([round(1.26, input)], input)", input=loads("1.0"))) == "[[1.3]]"


@pytest.mark.parametrize(("call", "expected"), TYPES.items())
def test_a_function_has_its_type(call, expected):
    assert expression_type(call) == expected


@pytest.mark.parametrize("call", WRONG_KINDS)
def test_a_wrong_kind_is_refused_and_would_fail_at_run_time(call):
    name = call.partition("(")[0]
    [problem] = problems(exporting(f"$: {call}"))
    assert name in problem.splitlines()[0]
    assert name in failure(f"$: {call}")


@pytest.mark.parametrize(
    "call",
    [
        *["len(input.os)", "len(input.u)", "sum(input.us)", "filter(input.xs, x => input.ob)"],
        *["contains(input.loose, 1)", "contains(input.xs, input.u)", "min(input.xs) + 1"],
    ],
)
def test_an_argument_that_may_be_of_a_wrong_kind_is_refused(call):
    assert problems(exporting(f"$: {call}"))


@pytest.mark.parametrize(
    "call",
    ["len()", "len([], [])", "round(1, 2, 3)", "filter([])", "any([], true)", "sum(x => x)", "len"],
)
def test_a_call_of_the_wrong_form_is_refused(call):
    document = exporting(f"$: {call}")
    assert read_definition(document)[1] or problems(document)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("split('a', '')", "empty"),
        ("chunk([1], 0)", "1"),
        ("round(1, 35)", "34"),
        ("round(1, -1)", "34"),
    ],
)
def test_an_argument_out_of_range_fails_at_run_time(call, words):
    assert problems(exporting(f"$: {call}")) == []
    assert words in failure(f"$: {call}")


@pytest.mark.parametrize(
    "call",
    [
        "sum([9e999, 9e999])",
        "len(join(input.few, input.long))",
        "len(urlencode(input.long))",
        "len(upper(input.long + input.long + input.long))",
        "len(flatten(map(input.many, x => input.many)))",
        "len(map(input.many, x => chunk(input.many, 1)))",
        "len(map(input.many, x => split(input.long, 'ŉŉ')))",
        "len(map(input.many, x => lower(input.long)))",
        "any(input.many, x => !all(input.many, y => true))",
    ],
)
def test_functions_count_toward_the_limits(call):
    scope = {"few": [""] * 9, "long": "ŉ" * (MIB * 5 // 2 + MIB // 8 + 1), "many": [0] * 20_000}
    scope["long"] += " " * (MIB // 8)
    assert "limit" in failure(f"$: {call}", input=scope)


@pytest.mark.parametrize("text", ["1e1000", "1e-99999999999999999999", "9" * 5000])
def test_number_never_gives_one_that_is_too_long(text):
    assert "limit" in failure("$: number(input)", input=text)
