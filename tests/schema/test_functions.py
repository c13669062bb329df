import pytest

from stepwell_schema.values import dumps, loads
from tests.support.checker import exporting, expression_type, problems, read_definition
from tests.support.expressions import evaluate, failure, refusal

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
    "map([{first: [7], range: 1}], last => last.range + last(last.first))": "[8]",
    "[floor(-1.5), floor(1.9), floor(3), ceil(-1.5), ceil(1.1), ceil(-0.1)]": "[-2,1,3,-1,2,0]",
    "floor(1e40 - 0.5)": "9" * 40,
    "[abs(-2), abs(2.50), abs(-0.1), abs(0)]": "[2,2.5,0.1,0]",
    "map([11.9, 1.005, -0.004, 1e2], n => format_number(n, 2))": '["11.90","1.01","0.00","100.00"]',
    "[format_number(-2.5, 0), format_number(1e-7, 8)]": '["-3","0.00000010"]',
    "format_number(9007199254740993, 1)": '"9007199254740993.0"',
    "[string('a'), string(1e3), string(-1.5), string(false)]": '["a","1000","-1.5","false"]',
    "[replace('a.b.', '.', '$1'), replace('aaa', 'aa', 'a')]": '["a$1b$1","aa"]',
    "[starts_with('ab', 'a'), starts_with('ab', 'b'), starts_with('', '')]": "[true,false,true]",
    "[ends_with('ab', 'b'), ends_with('ab', '.'), ends_with('b', 'ab')]": "[true,false,false]",
    "[match('né 12 34', `(\\pL+) (\\d)`), match('a', 'b')]": '[["né 1","né","1"],null]',
    "[match('b', '(a)|(b)()'), match('', '')]": '[["b",null,"b",""],[""]]',
    "[match('é', `\\u00e9`), match('é', `\\C`)]": '[["é"],["\ufffd"]]',
    "[slice('né😀x', 1, -1), slice('abc', -9), slice('abc', 2, 1)]": '["é😀","abc",""]',
    "[slice([1, 2, 3], -2), slice([1, 2], 0, 0), slice([1, 2], 1, 1e30)]": "[[2,3],[],[2]]",
    "[first([4, 5]), last([4, 5]), first([]), last([])]": "[4,5,null,null]",
    "[find([1, 0], x => 1 / x > 0), find([5, 6], (x, i) => i > 0)]": "[1,6]",
    "find([1], x => false)": "null",
    "concat([1], [], [[2]], ['a'])": '[1,[2],"a"]',
    "unique([1, true, '1', 1.0, null, 'null', 0, false, null])": '[1,true,"1",null,"null",0,false]',
    "[sort([10, -1.5, 9], x => x), sort([], x => x)]": "[[-1.5,9,10],[]]",
    "sort(['b', 'é', 'B', '10', '9'], x => x)": '["10","9","B","b","é"]',
    "[sort([3, 2, 1, 4], x => x % 2), sort([7, 8], (x, i) => -i)]": "[[2,4,3,1],[8,7]]",
    "[range(3), range(0), range(-1)]": "[[0,1,2],[],[]]",
    "merge({a: {x: 1}, b: 1}, {c: 1, a: {y: 2}}, {b: null})": '{"a":{"y":2},"b":null,"c":1}',
    "to_json({b: [1e3, null], a: 'é'})": r'"{\"b\":[1000,null],\"a\":\"é\"}"',
    "[base64(''), base64('???>'), from_base64('Pz8/Pg==')]": '["","Pz8/Pg==","???>"]',
    "hmac_sha256('k', 's') == hmac_sha256('s', 'k')": "false",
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
    "floor(input.n) + ceil(input.n) + abs(input.i)": "integer",
    "abs(input.n)": "number",
    "format_number(input.n, 2) + string(input.mix) + replace(input.s, 'a', '')": "string",
    "starts_with(input.s, 'a') || ends_with(input.s, 'a')": "boolean",
    "match(input.s, '(a+)-(b?)')": "[string]|null",
    "match(input.s, '(a)?')": "[null|string]|null",
    "match(input.s, '(a)|b')": "[null|string]|null",
    "slice(input.s, 1)": "string",
    "slice(input.xs, 1, input.i)": "[integer]",
    "slice(input.loose, 1)": "[integer]|string",
    "first(input.xs)": "integer|null",
    "last(input.ss)": "null|string",
    "find(input.rows, r => r.n > 1)": "null|{n: integer, note?: string}",
    "concat(input.xs, [], input.ss)": "[integer|string]",
    "unique(map(input.rows, r => r.note))": "[null|string]",
    "sort(input.rows, r => r.note ?? '')": "[{n: integer, note?: string}]",
    "sort(input.ss, s => len(s))": "[string]",
    "range(input.i)": "[integer]",
    "merge({a: 1, b: 1}, {b: 'x'}, {c: true})": "{a: integer, b: string, c: boolean}",
    "merge({note: 1}, input.rows[0] ?? {n: 0})": "{n: integer, note: integer|string}"
    "|{n: integer, note: integer}",
    "merge({a: 'x'}, input.d)": "{a: integer|string, *: integer}",
    "merge(input.d, {a: 'x'})": "{a: string, *: integer}",
    "merge(input.pay, {kind: 1})": "{iban: string, kind: integer}|{kind: integer, last4: string}",
    "to_json(input.u) + base64(input.s) + sha256(input.s) + hmac_sha256('k', input.s)": "string",
    "from_base64(input.s)": "null|string",
    "parse_time(input.s, input.s)": "integer|null",
    "add_time(input.i, input.s, input.s)": "integer",
    "format_time(input.i) + format_time(0, input.s, input.s)": "string",
}

WRONG_KINDS = [
    *["len(1)", "len(null)", "filter({}, x => true)", "filter([1], x => x)", "any([1], x => null)"],
    *["all('a', x => true)", "sum([1, null])", "sum([true])", "sum(1)", "min(['a'])", "max(null)"],
    *["round('1')", "round(1, 0.5)", "round(1, null)", "contains({}, 'a')", "contains('a', 1)"],
    *["contains([1], [1])", "contains([1], null)", "flatten([1])", "flatten([[1], null])"],
    *["chunk('ab', 1)", "chunk([1], 1.5)", "keys([])", "join([1], '')", "join(['a'], 1)"],
    *["split(1, ',')", "split('a', null)", "lower(1)", "upper(null)", "trim([])", "number(1)"],
    *["urlencode(null)", "urlencode([])", "unix_ms(1)"],
    *["floor('1')", "ceil(null)", "abs(true)", "format_number('1', 2)", "format_number(1, 0.5)"],
    *["string(null)", "string({})", "replace('a', 'a', 1)", "starts_with(1, '')", "match(1, 'a')"],
    *[
        "ends_with('a', null)",
        "slice({}, 0)",
        "slice('a', 0.5)",
        "slice([], 0, null)",
        "first('a')",
    ],
    *["last(null)", "find([1], x => x)", "concat([], [], 1)", "unique([[]])", "range(1.5)"],
    *["sort([1, 'a'], x => x)", "sort([null], x => x)", "sort([true], x => x)", "range(true)"],
    *["merge({}, {}, null)", "merge([], {})", "base64(1)", "from_base64(null)", "sha256(1)"],
    *["hmac_sha256(null, '')", "parse_time(1)", "parse_time('', null)", "add_time('1', '1d')"],
    *["add_time(0, 5)", "format_time(0.5)", "format_time(0, null)", "format_time(0, '', 1)"],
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
    [
        *["len()", "len([], [])", "round(1, 2, 3)", "filter([])", "any([], true)", "sum(x => x)"],
        *["len", "concat([])", "merge()", "sort([])", "format_number(1)", "slice('a')"],
    ],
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
        ("format_number(1, 999999999)", "34"),
        ("replace('a', '', 'b')", "empty"),
        ("add_time(0, '8030y')", "9999"),
        ("add_time(0, '-99999999999999999999d')", "9999"),
        ("format_time(999999999999999999999)", "9999"),
        ("format_time(253402300799000, '%Y', '+01:00')", "9999"),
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
        "len(range(1e999))",
        "len(range(5000000))",
        "len(replace(input.long, 'ŉ', input.long))",
        "len(to_json(map(input.many, x => input.many)))",
        "len(base64(input.long + input.long + input.long))",
        "len(map(input.many, x => concat(input.many, input.many)))",
        "len(map(input.many, x => slice(input.many, 1)))",
        "len(map(input.many, x => slice(input.long, 1)))",
        "match(input.long, 'a{1000}')",
    ],
)
def test_functions_count_toward_the_limits(call):
    scope = {"few": [""] * 9, "long": "ŉ" * (MIB * 5 // 2 + MIB // 8 + 1), "many": [0] * 20_000}
    scope["long"] += " " * (MIB // 8)
    assert "limit" in failure(f"$: {call}", input=scope)


@pytest.mark.parametrize("text", ["1e1000", "1e-99999999999999999999", "9" * 5000])
def test_number_never_gives_one_that_is_too_long(text):
    assert "limit" in failure("$: number(input)", input=text)


@pytest.mark.parametrize(
    "text", ["QQ", "QQ=", "QQ===", "QR==", " QQ==", "QQ==\n", "Pz8_Pg==", "/w==", "é", "7aCA"]
)
def test_from_base64_reads_only_what_base64_writes(text):
    assert evaluate("$: from_base64(input)", input=text) is None


def test_a_number_that_is_passed_along_keeps_its_digits():
    call = "$: [string(input), to_json(input), unique([input, 1.5]), sort([input], x => x)]"
    assert dumps(evaluate(call, input=loads("1.50"))) == '["1.50","1.50",[1.50],[1.50]]'


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("match('a', '(?=a)')", "lookaround"),
        ("match('a', input.s)", "one string"),
        ("match('a', 'a' + 'b')", "one string"),
        (r"match('a', `\pL{1000}`)", "too large"),
        (f"match('a', '{'(a)' * 33}')", "32 groups"),
        ("add_time(0, '1 day')", "invalid duration"),
        ("add_time(0, '1d -2h')", "at the start"),
        ("add_time(0, '1d', 'Europe/Pari')", 'did you mean "Europe/Paris"?'),
        ("parse_time('2030-01-01', 'CET')", "invalid time zone"),
        ("format_time(0, '%y')", '"%y" is not one of %Y'),
        ("format_time(0, '100%')", '"%" is not one of'),
        ("format_time(0, '%Y', 'Mars')", "invalid time zone"),
    ],
)
def test_an_argument_with_a_syntax_of_its_own_is_checked_at_registration(call, words):
    [problem] = problems(exporting(f"$: false ? {call} : null"))
    assert words in problem


def test_a_definition_has_at_most_100_different_patterns():
    calls = [f"$: match('a', 'a{n}')" for n in range(101)]
    assert problems(exporting(calls[:100] * 2)) == []
    [problem] = problems(exporting(calls))
    assert "limit of 100 patterns" in problem


def test_merging_many_alternatives_stays_quick_and_keeps_the_keys():
    choices = ", ".join(f"input.b ? {{a{n}: 1}} : {{b{n}: 'x'}}" for n in range(40))
    assert expression_type(f"merge({choices}).b39") == "null|string"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("startsWith", "starts_with"), ("toJson", "to_json"), ("format_date", "format_time")],
)
def test_an_unknown_function_leads_to_the_nearest(typed, meant):
    assert f'did you mean "{meant}"?' in refusal(f"$: {typed}(1)").message
