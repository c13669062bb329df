from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from stepwell_schema.expressions import (
    EvaluationError,
    compile_expression,
    compile_template,
    has_interpolation,
    is_typed_leaf,
    scalar_text,
)
from stepwell_schema.problems import Problems
from stepwell_schema.values import dumps
from tests.support.expressions import compiled, evaluate, failure, refusal


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("\t\n$:[8]", [8]),
        ("${8}", "8"),
        ("a $: 8", "a $: 8"),
        (" $$: 8", " $: 8"),
        ("$$$ $${x} $$$${x} $$${8}$$ } \\", "$$ ${x} $${x} $8$ } \\"),
        ("${ '$$' }${ '${' }", "$$${"),
        ("${ '}' + `}` }}", "}}}"),
        ("${{a: {b: 8}}.a.b}", "8"),
        ("${ 8 /* } */ }", "8"),
        ("${ 8 // eight } it's ${ 9 }", "8 it's 9"),
        ("${ 8 + // }\n 1 }", "9"),
        ("${ (8 // }\n) }", "8"),
        ("${ true ? 8 // }\n : 9 // }!", "8!"),
        ("${ // }\n 8 }", "8"),
        ({"$: 1": "$: null", "$$": ["$$", "${ true }"]}, {"$: 1": None, "$$": ["$", "true"]}),
    ],
)
def test_a_template_gives(template, value):
    assert evaluate(template) == value


@pytest.mark.parametrize("template", ["$: ", "$: // x", "${}", "${ 1", "${ '}", "${ 1 + } 2 }"])
def test_an_empty_or_unfinished_expression_is_refused(template):
    assert refusal(template).excerpt.startswith(template)


@pytest.mark.parametrize(("value", "kind"), [(None, "null"), ([], "an array"), ({}, "an object")])
def test_only_scalars_are_interpolated(value, kind):
    assert f"cannot write {kind} as text" in failure("${ input }", input=value)
    assert scalar_text(value) is None


def test_scalars_are_written_in_plain_form():
    values = ["$$", True, False, -3, Decimal("4.10"), Decimal("1E+3"), Decimal("1E-7")]
    assert " ".join(map(scalar_text, values)) == "$$ true false -3 4.10 1000 0.0000001"


def test_a_result_is_not_evaluated_again():
    assert evaluate(["$: input", "${ input }"], input="$: ${1}$$") == ["$: ${1}$$"] * 2


def test_a_template_without_expressions_is_constant():
    source = {"fee": Decimal("1.10"), "notes": ["$${x}", None]}
    template = compiled(source)
    assert template.is_constant
    assert dumps(template.evaluate({})) == '{"fee":1.10,"notes":["${x}",null]}'
    assert template.source["notes"][0] == "$${x}"
    assert not compiled({"a": ["$: 1"]}).is_constant


def test_every_broken_leaf_is_reported_at_its_place_and_fails_if_evaluated():
    problems = Problems().at("tasks", 0).in_task("bill").at("output")
    template = compile_template({"ok": "$: 1", "rows": [0, "$: 1 +"], "note": "${"}, problems)
    assert [str(problem).partition(":")[0] for problem in problems.found] == [
        'task "bill", output.rows[1]',
        'task "bill", output.note',
    ]
    assert not template.is_constant
    with pytest.raises(EvaluationError) as caught:
        template.evaluate({})
    assert caught.value.path == ("tasks", 0, "output", "rows", 1)


def test_a_run_time_error_has_the_whole_path_of_its_leaf():
    template = compile_template({"a": [1, "x ${ 1 / 0 }"]}, Problems().at("output"))
    assert template.path == ("output",)
    with pytest.raises(EvaluationError, match=r"^output\.a\[1\]: division by zero$"):
        template.evaluate({})


def test_a_bare_expression_needs_no_marker():
    template = compile_expression("self.status == 200", Problems().at("case"))
    assert template.evaluate({"self": {"status": 200}}) is True
    assert (template.source, template.path) == ("self.status == 200", ("case",))


@pytest.mark.parametrize(
    ("template", "reads"),
    [
        ("input.a", set()),
        ("$: outputs.a.b + outputs['c-d'][0]", {("outputs", "a"), ("outputs", "c-d")}),
        ("$: outputs[input.k].n", {("outputs", None), ("input", "k")}),
        ("$: (outputs ?? {}).a", {("outputs", None)}),
        (["${ config.url }", {"a": "$: true ? 1 : error"}], {("config", "url"), ("error", None)}),
        ("$: map(self.result, input => input.a + typo.b)", {("self", "result")}),
    ],
)
def test_a_template_knows_what_it_may_read(template, reads):
    assert compiled(template).reads == reads


def test_typed_leaves_and_interpolations_are_recognised():
    values = ["$: 1", " \n$:", "$$: 1", "a $: 1", "${ 1 }", 1, ["$: 1"]]
    assert list(filter(is_typed_leaf, values)) == ["$: 1", " \n$:"]
    texts = ["${a}", "a $$${", "$${a}", "$$$${a}", "$ {a}", ""]
    assert list(filter(has_interpolation, texts)) == ["${a}", "a $$${"]


def test_threads_share_a_template_but_not_its_lambda_arguments():
    template = compiled("$: map(input, x => map([0], y => x + y)[0])")
    inputs = [[n] * 20_000 for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda xs: template.evaluate({"input": xs}), inputs)) == inputs
