from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell_schema.expressions import EvaluationError, compile_expression, compile_template
from stepwell_schema.problems import Problems
from stepwell_schema.values import dumps
from tests.support.expressions import compiled, evaluate, refusal


@pytest.mark.parametrize(
    ("expression", "json"),
    [
        ("[3., .125, 3.e2, 12E-1, 1e+2, 0_8, 1_0.0_1]", "[3,0.125,300,1.2,100,8,10.01]"),
        ("[0xBEEF, 0x1e, 0o7_7, 0b1_0]", "[48879,30,63,2]"),
        ("[6.00, 0.0, 0e5000, -0.0]", "[6,0,0,0]"),
        (r"'\101\x42\u0043\U0001F600\377'", '"ABC😀ÿ"'),
        (r"'\a\b\f\v\r\'\"'", r'"\u0007\b\f\u000b\r' + "'" + r'\""'),
        ("`a\n\\n``` + ``", r'"a\n\\n`"'),
        ("'// not /* a comment'", '"// not /* a comment"'),
        ("1 /* a\n b */ + // c }\n 2", "3"),
        ("{nil: 1, true: 2, map: 3}.nil + {null: 4}.null", "5"),
        ("{größe٣: 1, $a_$: 2}.größe٣", "1"),
        ("true?.5:1", "0.5"),
        ("false ? 1 : false ? 2 : 3", "3"),
        ("true ? false ? 1 : 2 : 3", "2"),
        ("100 - 10 - 1 + 2 * 3 % 4", "91"),
        ("-[4][0] ?? 1", "-4"),
        ("3 * null ?? 2 * 5", "30"),
        ("null ?? null ?? 6", "6"),
        ("true && null ?? false || true", "true"),
        ("2 > 3 == false", "true"),
        ("map([5], (x) => x)", "[5]"),
        ("map([5], ((x => x)))", "[5]"),
        ("map([5], (((x, i) => i)))", "[0]"),
        ("map([5], map => map)", "[5]"),
    ],
)
def test_the_grammar_reads(expression, json):
    assert dumps(evaluate(f"$: {expression}")) == json


@pytest.mark.parametrize(
    ("before_caret", "from_caret", "words"),
    [
        ("a ", "or b", "use `||`"),
        ("", "not a", "use `!`"),
        ("", "not(a)", "use `!`"),
        ("a ", "in b", "no `in`"),
        ("a ", "= b", "use `==`"),
        ("a ", "** b", "no `**`"),
        ("a", "?.b", "no `?.`"),
        ("a ", "?: b", "use `??`"),
        ("a", "; b", "no `;`"),
        ("a[1", ":2]", "expected `]`"),
        ("a ? b", "", "expected the `:`"),
        ("a.", "'b'", "a member's name"),
        ("a.b", "(1)", "expected an operator"),
        ("[", ",]", "expected a value"),
        ("[1 ", "2]", "expected `,` or `]`"),
        ("{a", "}", "expected `:`"),
        ("{a: 1, ", "`a`: 2}", 'key "a" is repeated'),
        ("1 + ", "(2", "not closed with `)`"),
        ("(1", "]", "expected `)`"),
        ("1", ")", "closes nothing"),
        ("1 ", "/* 2", "comment is not closed"),
        ("", "`a``", "not closed with a backtick"),
        ("1", "_", "cannot be followed"),
        ("1", "__0", "cannot be followed"),
        ("0x1", "_", "cannot be followed"),
        ("1.5", "_ + 1", "cannot be followed"),
        ("1", "e", "cannot be followed"),
        ("0b1", "2", "cannot be followed"),
        ("2.", "x", "cannot be followed"),
        ("", "٣a", "unexpected character"),
        ("a", "½", "unexpected character"),
        ("'a", r"\x4'", "unknown escape"),
        ("'", r"\08'", "unknown escape"),
        ("'", r"\U00110000'", "last code point"),
        ("", r"'\ud83d\ude00'", "surrogate"),
        ("a ?? b ", "&& c", "`(a ?? b) && c`"),
        ("1 + a ?? b ", "* c", "`(a ?? b) * c`"),
        ("", "mapp(a, x => x)", 'did you mean "map"?'),
        ("", "map(a)", "write `map(xs, x => e)`"),
        ("", "map(a, x => x, 1)", "wrong number of arguments"),
        ("map(a, x => x,", ")", "expected a value"),
        ("map(", "x => x, a)", "a lambda can only"),
        ("[", "(x, i) => x]", "a lambda can only"),
        ("map(a, x => ", "y => x)", "a lambda can only"),
        ("map(a, ", "((x)) => x)", "expected a lambda"),
        ("map(a, ", "() => 1)", "expected a lambda"),
        ("map(a, (x, y", ", z) => x)", "one or two parameters"),
        ("map(a, ", "null => 1)", "cannot name a parameter"),
        ("", "$: true", "without `$:`"),
        ("", "${ a } > 1", "without `${ }`"),
    ],
)
def test_a_syntax_error_is_explained_and_pointed_at(before_caret, from_caret, words):
    problems = Problems()
    compile_expression(before_caret + from_caret, problems)
    [problem] = problems.found
    assert words in problem.message
    assert problem.excerpt == f"{before_caret}{from_caret}\n{' ' * len(before_caret)}^"


def test_a_quoted_string_stays_on_one_line():
    assert "not closed on its line" in refusal("$: 'a\nb'").message


def test_an_excerpt_is_one_short_line_with_no_control_characters():
    problem = refusal("$: [\n" + "1,\t" * 100 + "\x1b[2J" + " 2," * 100 + "\n]")
    line, caret = problem.excerpt.split("\n")
    assert "U+001B" in problem.message
    assert line.isprintable()
    assert len(line) < 130
    assert line[len(caret) :].startswith("[2J")


def test_nodes_keep_their_place_in_the_leaf_and_how_numbers_were_written():
    source = "n: ${ input.n * 2.0 + 0xE }"
    _, total = compiled(source).node.parts
    product = total.left
    in_order = [product.left.target, product.left, product, product.right, total, total.right]
    assert [source[node.position] for node in in_order] == list("in*2+0")
    assert product.right.written_as_decimal
    assert not total.right.written_as_decimal


FRAGMENTS = (
    "( ) [ ] { } ${ $$ $: , : ? ?? . => ! - + * / % == < && || // /* */ ' \" ` \\ \\u12 \n "
    "0 7 1.5 1e999 0x _ x input null true nil map( map([1],x=> 'a' é ² \ud800"
)
SOUP = st.lists(st.sampled_from([*FRAGMENTS.split(" "), " "]), max_size=12).map("".join)
WELL_FORMED = st.recursive(
    st.sampled_from(["0", "2.5", "1e999", "'a'", "null", "true", "input", "input.a", "x"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {symbol} {{}})" for symbol in ["+", "*", "/", "%", "<", "==", "&&", "??"]]
            + ["-{}", "!{}", "{}[{}]", "[{}, {}]", "{{a: {}}}", "({} ? {} : 1)", "map({}, x => {})"]
        ),
        inner,
        inner,
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(SOUP | st.text(max_size=20))
def test_any_text_compiles_or_is_reported(text):
    for source in (text, f"$: {text}", f"${{ {text} }}"):
        problems = Problems()
        template = compile_template(source, problems)
        if problems.found:
            assert problems.found[0].excerpt.endswith("^")
            with pytest.raises(EvaluationError):
                template.evaluate({})


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(WELL_FORMED)
def test_a_well_formed_expression_gives_json_or_an_evaluation_error(expression):
    template = compiled(f"$: {expression}")
    with suppress(EvaluationError):
        assert dumps(template.evaluate({"input": {"a": [1, "b"]}}))
