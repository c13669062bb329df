"""What would be ignored, or could never hold, is refused at registration and still loads."""

import pytest

from stepwell_schema.checker import check_types, infer
from stepwell_schema.definition import error_codes, load_definition, read_definition
from tests.support.checker import (
    INTEGER,
    STRING,
    branch,
    exporting,
    fetch,
    obj,
    problems,
    process,
    refusal,
    spelling,
    task,
)

EXTERNAL = {"type": "external", "raises": {"declined": None}}
RULES = {"type": "rules", "name": "risk", "input": {"data": {}}}
FORM = {"content-type": "Application/X-WWW-Form-Urlencoded; charset=utf-8"}


def all_problems(document):
    definition, found = read_definition(document)
    return [problem.message for problem in found or check_types(definition, lambda ref: None)]


def catching(pattern, action, **keys):
    rules = [{"code": [pattern], "goto": "end"}]
    return all_problems(process(task("a", action=action, on_error=rules, **keys)))


@pytest.mark.parametrize(
    ("pattern", "action", "advice"),
    [
        ("http.5xx", fetch(), 'did you mean "http.5%"?'),
        ("HTTP.50X", fetch(), 'did you mean "http.50%"?'),
        ("http.*", fetch(), 'did you mean "http.%"?'),
        ("*", fetch(), 'did you mean "%"?'),
        ("503", fetch(), 'did you mean "http.503"?'),
        ("5xx", fetch(), 'did you mean "http.5%"?'),
        ("pre", fetch(), 'did you mean "pre.%"?'),
        ("http.timout", fetch(), 'did you mean "http.timeout"?'),
        ("engine.expression", fetch(), "always fails the instance"),
        ("engine.%", EXTERNAL, "always fails the instance"),
        ("http.2%", fetch(), "that status is accepted"),
        ("http.404", fetch(accepted_status=["2xx", "4xx"]), "that status is accepted"),
        ("only_once.interrupted", fetch(), "`only_once: true`"),
        ("declined", fetch(), "it can get pre.error, "),
        ("http.%", RULES, "it can get rules.rejected, "),
        ("decline", EXTERNAL, 'did you mean "declined"?'),
        ("external.timeout", EXTERNAL, "takes a `timeout`"),
        ("external.lost", EXTERNAL, "`only_once: true`"),
        ("declined", {"type": "external"}, "in `raises`"),
        ("%", {"type": "delay", "for": "1s"}, "a delay has none"),
        ("pre.%", None, "a task with no action has none"),
    ],
)
def test_a_pattern_that_matches_no_code_is_refused_with_the_likely_fix(pattern, action, advice):
    [message] = catching(pattern, action)
    assert message.startswith(f'"{pattern}" matches no code that this task can get; ')
    assert advice in message


@pytest.mark.parametrize(
    ("pattern", "action", "keys"),
    [
        *((code, fetch(), {}) for code in (*error_codes.FETCH_CODES, "http.301", "%.5%", "%")),
        ("http.201", fetch(responses={"200": None}), {}),
        ("http.200", fetch(accepted_status="$: input.ss"), {}),
        ("only_once.%", fetch(), {"only_once": True}),
        ("only_once.interrupted", RULES, {"only_once": True}),
        *((code, RULES, {}) for code in ("rules.rejected", "rules.error", "output.invalid")),
        ("dec%", EXTERNAL, {}),
        ("external.timeout", EXTERNAL, {"timeout": "1h"}),
        ("external.lost", EXTERNAL, {"only_once": True}),
    ],
)
def test_a_pattern_that_can_match_is_accepted(pattern, action, keys):
    assert catching(pattern, action, **keys) == []


def test_patterns_are_not_judged_by_a_task_that_was_read_only_in_part():
    assert len(catching("external.timeout", EXTERNAL, timeout="soon")) == 1
    assert len(catching("http.500", {"type": "fetch"})) == 1


def test_patterns_beyond_the_limit_of_comparisons_are_accepted(monkeypatch):
    monkeypatch.setattr(error_codes, "MAX_COMPARISONS", 5)
    assert catching("%none", fetch()) == []


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (fetch(method="GET", body={"q": 1}), "a GET request sends no body"),
        (fetch(method=" head", body=""), "a HEAD request sends no body"),
        (fetch(headers=FORM, body={"q": "$: input.s"}), "says that it is a form"),
        (fetch(headers=FORM, body="$: input.o"), "says that it is a form"),
        (fetch(headers={"Content-Type": "multipart/form-data"}, body=[1]), "it is a form"),
    ],
)
def test_a_body_that_would_be_lost_or_mislabelled_is_refused(action, words):
    [message] = all_problems(process(task("a", action=action)))
    assert words in message


@pytest.mark.parametrize(
    "action",
    [
        fetch(method="GET", body=None),
        fetch(method="$: input.s", body={"q": 1}),
        fetch(headers=FORM, body="q=${ input.s }"),
        fetch(headers=FORM, body="$: input.loose"),
        fetch(headers={"Content-Type": "$: input.s"}, body={"q": 1}),
    ],
)
def test_a_body_that_may_be_right_is_accepted(action):
    assert all_problems(process(task("a", action=action))) == []


REFUSED = {
    "$: input.s ? 1 : 2": 'is a string, which is never `true`; compare it, as in `… != ""`',
    "$: input.os ? 1 : 2": "is a string, which is never `true`; compare it, as in `… != null`",
    "$: input.n ? 1 : 2": "`… > 0`",
    "$: input.xs ? 1 : 2": "`len(…) > 0`",
    "${ input.o ? 1 : 2 }": "`… != null`",
    '$: input.i == "3"': "compares an integer with a string, and they are never equal",
    "$: input.os != input.oi": "never equal",
    '$: input.b == "true"': "never equal",
    "$: input.mix == input.xs": "never equal",
    '$: filter(input.xs, x => x == "3")': "never equal",
    "$: 7 // 2": "does not divide; write `a / b`, or `floor(a / b)`",
    "$: input.i // input.i + 1": "does not divide",
    "$: input.i // len(input.xs)": "does not divide",
    "$: input.i // (2 * 3) == 0": "does not divide",
    "$: map(input.xs, x => 10 // x\n)": "does not divide",
    "https://a.example/${ 1 }/${ 7 // 2 }": "does not divide",
    "$: input.xs[-1]": "a negative index",
    "$import: ./price.ts": "genroc's command line",
}


@pytest.mark.parametrize(("template", "words"), REFUSED.items())
def test_an_expression_that_cannot_do_what_it_seems_to_is_refused(template, words):
    [message] = all_problems(exporting(template))
    assert words in message


@pytest.mark.parametrize(
    "template",
    [
        "$: input.ob ? 1 : 2",
        "$: input.u ? 1 : 2",
        "$: input.i == 2.5",
        "$: input.s == null",
        "$: input.z == 1",
        '$: input.mix == "3"',
        '$: input.u == "3"',
        '$: input.mix == 1 && input.mix != "a"',
        "$: 7 // days",
        "$: 7 // 2 days at most",
        "$: 7 // TICKET-12",
        "$: 7 // error",
        '$: 7 // "2"',
        "$: 7 /* 2 */",
        '$: "7 // 2"',
        "7 // 2 ${ 1 }",
        "$: input.xs[len(input.xs) - 1]",
        "$$import: ./price.ts",
    ],
)
def test_its_sound_neighbours_are_accepted(template):
    assert all_problems(exporting(template)) == []


def test_a_case_is_checked_like_any_expression():
    assert "does not divide" in refusal(
        process(task("a", branch(("input.i > 7 // 2", "end"), "end")))
    )


def test_a_comparison_in_the_process_output_need_only_hold_at_one_end():
    def ending_in(second):
        return process(
            task("pick", branch(("input.b", "$a"), "$b")),
            task("a", output=1),
            task("b", output=second),
            output='$: (outputs.a ?? outputs.b) == "x"',
        )

    assert problems(ending_in("x")) == []
    assert "never equal" in refusal(ending_in(2))
    assert "never equal" in refusal(ending_in("x") | {"output": '$: outputs.a == "x"'})


def test_a_stored_definition_keeps_the_types_of_what_would_be_refused():
    schema = obj(s=STRING, xs={"items": INTEGER})
    output = {"a": "$: input.s ? 1 : 2", "b": "$: input.s == 1", "c": "$: input.xs[-1] // 2"}
    inference = infer(load_definition(exporting(output, input_schema=schema)))
    assert len(inference.problems) == 4
    assert spelling(inference.outputs["a"]) == "{a: integer, b: boolean, c: integer|null}"
