import pytest

from tests.support.checker import (
    INTEGER,
    STRING,
    either,
    exporting,
    expression_type,
    obj,
    output_type,
    problems,
    refusal,
)

TYPES = {
    "2": "integer",
    "0xff": "integer",
    "2.0": "number",
    "1e3": "number",
    "'a'": "string",
    "true": "boolean",
    "null": "null",
    "[]": "[]",
    "[1, 'a', null]": "[integer|null|string]",
    "input.b ? [] : input.xs": "[integer]",
    "[[], [1]]": "[[integer]]",
    "{a: 1, b: input.oi}": "{a: integer, b: integer|null}",
    "input.i": "integer",
    "input['i']": "integer",
    "input.oi": "integer|null",
    "input.filled": "integer",
    "input.oo.n": "integer|null",
    "input.no.n": "integer|null",
    "input.z.anything": "null",
    "input.d.anything": "integer|null",
    "input.half.n": "integer",
    "input.half.other": "null|string",
    "input.pay.kind": "string",
    "input.pay.iban": "null|string",
    "input.u": "unknown",
    "input.xs[0]": "integer|null",
    "input.z[0]": "null",
    "input.loose[0]": "integer|null",
    "input.us[0]": "unknown",
    "input.xs[input.i]": "integer|null",
    "input.oxs[input.i]": "integer|null",
    "input.xs[9]": "integer|null",
    "input.d[input.s]": "integer|null",
    "input.s + 'a'": "string",
    "input.i + 1": "integer",
    "input.i + input.n": "number",
    "input.i - 1": "integer",
    "input.i * 2.0": "number",
    "-input.i": "integer",
    "+input.n": "number",
    "4 / 2": "number",
    "1 / 0": "number",
    "input.i % 2": "integer",
    "input.i < input.n": "boolean",
    "input.i >= 0": "boolean",
    "input.mix == 1": "boolean",
    "input.o == null": "boolean",
    "input.u != input.o": "boolean",
    "input.loose == input.xs": "boolean",
    "!input.b && true || false": "boolean",
    "input.i ?? 'a'": "integer",
    "input.oi ?? 0": "integer",
    "input.oi ?? 'a'": "integer|string",
    "input.oi ?? input.os": "integer|null|string",
    "null ?? 1": "integer",
    "input.u ?? 1": "unknown",
    "input.oi ?? input.u": "unknown",
    "input.ob ? 1 : 'a'": "integer|string",
    "input.u ? 1 : 2.5": "number",
    "map(input.xs, x => x + 1)": "[integer]",
    "map(input.ss, (x, i) => {x: x, i: i})": "[{i: integer, x: string}]",
    "map(input.xss, x => map(x, y => y * len(x)))": "[[integer]]",
    "map(input.rows, input => input.n)": "[integer]",
    "map(input.us, x => x)": "[unknown]",
    "instance": "{id: string, process: string, root_id: string, scheduled_at: integer|null, "
    "started_at: integer, version: integer}",
}

REFUSED = [
    *["input.totl", "input.totl ?? 0", "input.o.m", "input.pay.pan", "input.s.length", "total"],
    *["input.xs.length", "input.u.n", "input.u[0]", "input.vague.n", "input.us[0].n", "{a: 1}.b"],
    *["input.s[0]", "input.o[0]", "input.d[0]", "input.xs[input.n]", "input.xs[input.oi]"],
    *["input.xs[input.s]", "input.xs[1.5]", "input.d[input.i]", "input.d[input.os]"],
    *["input.o[input.s]", "input.half[input.s]", "input.loose[input.i]", "input.xs[input.u]"],
    *["input.s + 1", "input.oi + 1", "input.os + 'a'", "input.mix + input.mix", "input.u + 1"],
    *["input.xs + input.xs", "true + 1", "input.s - 1", "input.oi * 2", "-input.s", "+input.oi"],
    *["1 / input.oi", "input.n % 2", "4 % 2.0", "(4 / 2) % 2", "input.s < 'b'", "input.oi > 0"],
    *["input.o == input.o", "input.xs != []", "input.xs == input.o", "!input.i", "!input.ob"],
    *["input.b && input.ob", "input.u || true", "true ? 1 : input.totl", "1 ?? input.totl"],
    *["false && input.oi > 0", "map(input.oxs, x => x)", "map(input.d, x => x)", "instance.name"],
    *["map(input.u, x => x)", "map(input.us, x => x + 1)", "[map(input.xs, x => x), x]"],
    *["(input.u ?? 0) + 1", "input.totl ? 1 : 2", "map([], x => input.totl)"],
]

GUARDED = [
    "input.oi != null ? input.oi + 1 : 0",
    "null == input.oi ? 0 : input['oi'] + 1",
    "input.oi == 3 ? input.oi + 1 : 0",
    "input.mix != 'a' ? '' : input.mix + 'b'",
    "input.u == 3 ? input.u + 1 : 0",
    "input.oo != null ? input.oo.n + 1 : 0",
    "input.oo.n != null ? input.oo.n + 1 : 0",
    "input.xs[0] != null ? input.xs[0] + 1 : 0",
    "input.d[input.s] != null ? input.d[input.s] + 1 : 0",
    "map(input.rows, r => r.note == null ? '' : r.note + '!')",
    "input.oi != null ? map(input.xs, x => x + input.oi) : []",
    "input.oi != null && input.oi > 3",
    "input.oi == null || input.oi > 3",
    "!(input.oi == null) ? input.oi + 1 : 0",
    "input.oi != null && input.os != null ? input.oi + len(input.os) : 0",
    "input.oi == null || input.os == null ? 0 : input.oi + len(input.os)",
    "!(input.oi != null && input.b) ? 0 : input.oi + 1",
    "input.ob == true && input.ob",
    "input.ob ? !input.ob : false",
    "input.pay.kind == 'card' ? input.pay.iban : ''",
    "input.pay.kind == 'card' ? input.pay.last4 + '' : input.pay.iban + ''",
    "input.pay.kind == 'bank' ? input.pay.iban + '' : ''",
    "input.pay.kind != 'card' && len(input.pay.iban) > 0",
    "input.z == null ? 0 : input.z.n + 1",
    "input.z != null && input.z > 3",
]

NOT_GUARDED = [
    "input.oi != null ? 0 : input.oi + 1",
    "input.oi != 3 ? input.oi + 1 : 0",
    "input.oi == 3 ? 0 : input.oi + 1",
    "input.os != null ? input.oi + 1 : 0",
    "input.u != null ? input.u + 1 : 0",
    "input.u != null ? input.u.n : 0",
    "(input.oi != null ? 1 : 0) + input.oi",
    "input.xs[0] != null ? input.xs[1] + 1 : 0",
    "input.xs[input.i + 1] != null ? input.xs[input.i + 1] + 1 : 0",
    "input.d[input.s] != null ? input.d.s + 1 : 0",
    "input.d['a.b'] != null ? input.d.a + 1 : 0",
    "input.oi != null ? map([{oi: input.xs[0]}], input => input.oi + 1) : []",
    "map(input.rows, r => r.note != null ? map(input.rows, r => r.note + '') : [])",
    "map(input.ss, k => input.d[k] != null ? map(input.ss, k => input.d[k] + 1) : [])",
    "[map(input.rows, r => r.note != null), map(input.rows, r => r.note + '')]",
    "input.oi != null || input.oi > 3",
    "input.oi == null && input.oi > 3",
    "input.oi > 3 && input.oi != null",
    "input.oi != null || input.b ? input.oi + 1 : 0",
    "input.oi == null && input.b ? 0 : input.oi + 1",
    "!(input.oi != null) ? input.oi + 1 : 0",
    "input.pay.kind == 'bank' ? '' : input.pay.last4 + ''",
    "input.pay.kind == 'card' ? input.pay.iban + '' : ''",
    "input.pay.kind == input.s ? input.pay.last4 + '' : ''",
    "input.z == null ? 0 : input.totl",
    "input.i != null ? 0 : input.s - 1",
    "input.o == null ? input.o.m : 0",
    "input.pay.kind == 'cash' ? input.pay.pan : ''",
    "input.u == 1 && input.u != 1 ? input.u.n : 0",
]


@pytest.mark.parametrize(("expression", "expected"), TYPES.items())
def test_an_expression_has_its_type(expression, expected):
    assert expression_type(expression) == expected


@pytest.mark.parametrize("expression", REFUSED + NOT_GUARDED)
def test_an_expression_that_could_go_wrong_is_refused(expression):
    found = problems(exporting(f"$: {expression}"))
    assert found
    assert all(problem.startswith('task "a", output: ') for problem in found)


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("total", "did you mean `input.total`?"),
        ("input.s == card", 'text needs quotes, as in "card"'),
        ("input.xs.length", "write `len(…)`"),
        ("input.rows.n", "`map(…)`"),
        ("'n=' + input.i", "`${ … }` writes it as text"),
        ("input.mix + 1", "the left side of `+` must be a number, but may be a string"),
        ("input.n % 2", "`round(…)`"),
        ("input.s < 'm'", "`unix_ms(…)`"),
        ("input.xs + input.xs", "`concat(a, b)`"),
        ("sum([input.oi])", "add ?? …"),
        ("filter(input.xs, x => x)", "compare it"),
    ],
)
def test_a_refusal_says_how_to_mend_the_expression(expression, advice):
    assert advice in refusal(exporting(f"$: {expression}"))


@pytest.mark.parametrize("expression", GUARDED)
def test_a_guard_narrows_the_path_that_it_tests(expression):
    assert problems(exporting(f"$: {expression}")) == []


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (2.0, "integer"),
        (2.5, "number"),
        ("plain", "string"),
        ("${ input.i } ${ input.b } ${ input.mix } ${ input.loose }", "string"),
        ([1, "$: input.os"], "[integer|null|string]"),
        ({"a": None, "b": {"c": "$: input.n"}}, "{a: null, b: {c: number}}"),
    ],
)
def test_a_template_has_the_type_of_its_shape(template, expected):
    assert output_type(exporting(template), "a") == expected


@pytest.mark.parametrize("name", ["oi", "z", "u", "xs", "o", "pay"])
def test_text_refuses_what_cannot_be_written_into_it(name):
    assert 'task "a", output' in refusal(exporting(f"at ${{ input.{name} }}"))


@pytest.mark.parametrize(
    "other",
    [obj(kind=STRING), obj({"kind": {"const": "card"}}), obj(n=INTEGER), {"type": "null"}, STRING],
)
def test_a_false_tag_keeps_the_arms_whose_tag_can_be_something_else(other):
    schema = either(obj(kind={"const": "card"}), obj(kind={"const": "bank"}, iban=STRING), other)
    assert problems(
        exporting("$: input.kind == 'card' ? '' : input.iban + ''", input_schema=schema)
    )


@pytest.mark.parametrize(
    "other", [obj(kind=STRING), obj(kind={}), obj() | {"additionalProperties": STRING}]
)
def test_a_true_tag_keeps_the_arms_whose_tag_can_be_that(other):
    schema = either(obj(kind={"const": "card"}, pan=STRING), other)
    assert problems(exporting("$: input.kind == 'card' ? input.pan + '' : ''", input_schema=schema))


def test_tags_are_compared_as_json_values():
    schema = either(obj(v={"const": 1}, a=STRING), obj(v={"const": True}, b=STRING))
    template = "$: input.v == 1.0 ? input.a + '' : input.b + ''"
    assert output_type(exporting(template, input_schema=schema), "a") == "string"
