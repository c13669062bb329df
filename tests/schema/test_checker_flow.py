"""Outputs over the control flow: routes, guards on edges, loops and terminals."""

import pytest

from tests.support.checker import (
    INTEGER,
    STRING,
    accepted,
    branch,
    fetch,
    obj,
    output_type,
    problems,
    process,
    refusal,
    task,
)

N = {"n": "$: input.i"}
MAYBE_N = {"n": "$: input.oi"}


def looping(output):
    return process(task("a", branch(("input.b", "$a"), "end"), output=output))


def test_an_output_is_certain_possible_or_absent():
    tasks = [
        task("first", branch(("input.b", "$left"), "$right"), output=1),
        task("join", output="$: outputs"),
        task("left", "$join", output="l"),
        task("right", "$join"),
    ]
    assert output_type(process(*tasks), "join") == "{first: integer, left?: string}"
    tasks[1] = task("join", output={"a": "$: outputs.first", "b": "$: outputs.left"})
    assert output_type(process(*tasks), "join") == "{a: integer, b: null|string}"
    for absent in ("left", "right", "join"):
        tasks[3] = task("right", "$join", output=f"$: outputs.{absent} ?? 0")
        assert absent in refusal(process(*tasks))


def test_a_task_that_exports_nothing_has_no_output():
    assert '"a"' in refusal(process(task("a", "next"), task("b", output="$: outputs.a")))


def test_conditions_are_not_evaluated():
    document = process(
        task("a", branch(("false", "$c"), "next")),
        task("b", "next", output=1),
        task("c", output="$: outputs.b"),
    )
    assert output_type(document, "c") == "integer|null"


def test_an_error_edge_does_not_carry_the_output_of_the_task_that_failed():
    def document(switch):
        failing = task("b", switch, action=fetch(result_schema=INTEGER), on_error=[{"goto": "$h"}])
        handler = task("h", output={"a": "$: outputs.a", "b": "$: outputs.b"})
        return process(task("a", "next", output=1), failing, handler)

    assert output_type(document("next"), "h") == "{a: integer, b: integer|null}"
    assert refusal(document("end")).startswith('task "h", output.b')


def test_a_task_that_only_its_errors_lead_back_to_has_no_previous_output():
    again = task("a", action=fetch(), output="$: self.previous", on_error=[{"goto": "$a"}])
    assert output_type(process(again), "a") == "null"


def test_a_switch_reads_the_output_of_its_own_task_as_certain():
    switch = branch(("outputs.a.n > 1", "end"), "end")
    assert problems(process(task("a", switch, output=N))) == []
    assert problems(process(task("a", output="$: outputs.a")))
    assert problems(looping({"n": "$: outputs.a.n + 1"}))
    stop = {"code": "no", "message": "${ outputs.a.n }"}
    assert problems(process(task("a", action=fetch(), output=N, on_error=[{"raise": stop}])))


def test_an_arm_knows_its_case_true_and_the_earlier_ones_false():
    stop = {"code": "no", "message": "${ input.oi } ${ input.os }"}
    switch = [
        {"case": "input.oi == null", "goto": "end"},
        {"case": "input.oi > 3 && input.os != null", "raise": stop},
        {"goto": "$b"},
    ]
    assert problems(process(task("a", switch), task("b", output="$: input.oi + 1"))) == []
    assert problems(process(task("a", switch), task("b", output="$: input.os + ''")))


@pytest.mark.parametrize(
    ("guard", "read", "is_kept"),
    [
        ("input.oi != null", "input.oi + 1", True),
        ("self.output.n != null", "outputs.a.n + 1", True),
        ("outputs.a.n != null", "outputs.a.n + 1", True),
        ("input.pay.kind == 'card'", "input.pay.last4 + ''", True),
        ("input.xs[self.output.i] != null", "input.xs[outputs.a.i] + 1", True),
        ("self.result.n != null", "self.result.n + 1", False),
        ("self.result.n != null", "outputs.a.n + 1", False),
        ("input.xs[self.status] != null", "input.xs[self.status] + 1", False),
        ("config.n != null", "config.n + 1", False),
        ("input.d[config.key] != null", "input.d[config.key] + 1", False),
    ],
)
def test_a_guard_follows_the_edge_unless_its_path_means_something_else_there(guard, read, is_kept):
    action = fetch(result_schema=obj({"n": INTEGER}))
    document = process(
        task("a", branch((guard, "next"), "end"), action=action, output=MAYBE_N | {"i": 0}),
        task("between", "next"),
        task("b", action=action, output=f"$: {read}"),
        config_schema=obj({"n": INTEGER}, key=STRING),
    )
    assert (problems(document) == []) is is_kept


def test_a_guard_on_the_error_does_not_follow_the_edge():
    document = process(
        task("a", "next", action=fetch(), on_error=[{"goto": "$h"}]),
        task(
            "h", branch(("error != null", "next"), "end"), action=fetch(), on_error=[{"goto": "$g"}]
        ),
        task("g", output="$: error.code"),
    )
    assert output_type(document, "g") == "null|string"


@pytest.mark.parametrize(
    ("other_guard", "is_kept"), [("input.oi != null", True), ("input.b", False)]
)
def test_a_fact_is_kept_only_if_every_edge_has_it(other_guard, is_kept):
    document = process(
        task("a", branch(("input.b && input.oi != null", "$c"), "next")),
        task("b", branch((other_guard, "$c"), "end")),
        task("c", output="$: input.oi + 1"),
    )
    assert (problems(document) == []) is is_kept


def test_an_error_edge_keeps_the_facts_of_the_entry_and_not_those_of_the_switch():
    def document(read):
        switch = branch(("input.os != null", "$h"), "end")
        return process(
            task("a", branch(("input.oi != null", "next"), "end")),
            task("b", switch, action=fetch(), on_error=[{"goto": "$h"}]),
            task("h", output=read),
        )

    assert problems(document("$: input.oi + 1")) == []
    assert problems(document("$: input.os + ''"))


def test_a_fact_outlives_a_loop_that_does_not_touch_it():
    document = process(
        task("a", branch(("self.output.n != null", "next"), "end"), output=MAYBE_N),
        task("b", branch(("input.b", "$b"), "end"), output="$: outputs.a.n + 1"),
    )
    assert output_type(document, "b") == "integer"


def test_the_first_task_has_no_facts_whatever_leads_back_to_it():
    switch = branch(("input.oi != null", "$a"), "end")
    assert problems(process(task("a", switch, output="$: input.oi + 1")))


@pytest.mark.parametrize("path", ["outputs.a.n", "input.xs[outputs.a.i]"])
def test_a_fact_ends_when_the_output_is_set_again(path):
    def document(case):
        return process(
            task("a", branch((case, "end"), "next"), output=MAYBE_N | {"i": 0}),
            task("b", branch((f"{path} != null", "next"), "end")),
            task("c", "$a", output=f"$: {path} + 1"),
        )

    assert problems(document("input.b")) == []
    assert refusal(document(f"{path} > 0")).startswith('task "a", switch[0].case')


def test_a_guard_makes_a_possible_output_certain():
    document = process(
        task("a", branch(("input.b", "next"), "$c")),
        task("b", "next", output=N),
        task("c", branch(("outputs.b == null", "end"), "next")),
        task("d", output="$: outputs.b.n"),
    )
    assert output_type(document, "d") == "integer"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ({"n": "$: (self.previous.n ?? 0) + 1"}, "{n: integer}"),
        ({"n": "$: (self.previous.n ?? 8) / 2"}, "{n: number}"),
        ({"n": "$: (outputs.a.n ?? 0) + 1"}, "{n: integer}"),
        ({"n": "$: self.previous == null ? 0 : self.previous.n + 1"}, "{n: integer}"),
        ("$: (self.previous ?? '') + 'x'", "string"),
        ("$: self.previous", "null"),
        ({"a": "$: self.previous.b ?? 0", "b": 0.5}, "{a: number, b: number}"),
        ("$: flatten([self.previous ?? [], [input.i]])", "[integer]"),
        ({"xs": "$: map(self.previous.xs ?? [1], x => x / 2)"}, "{xs: [number]}"),
    ],
)
def test_the_type_of_a_loop_covers_every_pass(output, expected):
    assert output_type(looping(output), "a") == expected


@pytest.mark.parametrize(
    "output",
    [
        {"n": "$: self.previous.n + 1"},
        {"n": "$: (self.previous.m ?? 0) + 1"},
        {"n": "$: (self.previous.m ?? 0) % 2", "m": 0.5},
        {"n": "$: (self.previous.m ?? 0) + 1", "m": "$: self.previous.k ?? 0", "k": "text"},
        "$: self.previous + 1",
    ],
)
def test_a_loop_that_could_go_wrong_on_some_pass_is_refused_once(output):
    assert refusal(looping(output)).startswith('task "a", output')


def test_many_literals_that_go_round_a_loop_do_not_count_as_a_growing_type():
    output = {f"k{n}": f"$: self.previous.k{(n + 1) % 40} ?? {n}" for n in range(40)}
    document = looping(output) | {"output": "$: outputs.a.k0 % 2"}
    assert output_type(document) == "integer"


def test_a_type_goes_round_a_loop_of_several_tasks():
    document = process(
        task("a", "next", output="$: (outputs.c ?? 1) * 2"),
        task("b", "next", output="$: outputs.a + 1"),
        task("c", branch(("self.output < 9", "$a"), "end"), output="$: outputs.b / 2"),
    )
    assert [output_type(document, each) for each in "abc"] == ["number"] * 3


def test_an_output_that_stores_the_one_before_it_has_a_recursive_type():
    document = looping({"n": "$: (self.previous.before.n ?? 0) + 1", "before": "$: self.previous"})
    document["output"] = "$: outputs.a.before.before.before.n"
    assert output_type(document) == "integer|null"
    document["output"] = "$: outputs.a.before.before.m"
    assert '"m"' in refusal(document)


def test_two_outputs_may_store_each_other():
    document = process(
        task("a", "next", output={"b": "$: outputs.b", "n": 1}),
        task("b", branch(("input.b", "$a"), "end"), output={"a": ["$: outputs.a"]}),
        output="$: outputs.a.b.a[0].b.a[0].n",
    )
    assert output_type(document) == "integer|null"


@pytest.mark.parametrize(
    "output",
    [
        {"x": "$: [self.previous.x]"},
        {"x": "$: {l: self.previous.x, r: self.previous.x}"},
        {"x": "$: input.b ? {l: self.previous.x} : {r: self.previous.x}"},
    ],
)
def test_a_type_that_keeps_growing_is_never_taken_for_a_finite_one(output):
    document = looping(output) | {"output": "$: outputs.a.x"}
    assert (
        problems(document) or "..." in output_type(document) or "unknown" in output_type(document)
    )


def forked(output, **left):
    return process(
        task("fork", branch(("input.b", "$a"), "$b")),
        task("a", output=N, **left),
        task("b", output={"n": "text"}),
        output=output,
    )


def test_the_process_output_is_checked_at_each_terminal():
    assert output_type(forked("$: outputs.a.n ?? outputs.b.n")) == "integer|string"
    assert output_type(forked("$: outputs.a.n")) == "integer|null"
    assert output_type(forked("$: outputs.a == null ? 0 : outputs.a.n + 1")) == "integer"
    for wrong in ("outputs.a.n + 1", "outputs.fork", "outputs.a.m ?? 0", "self.result", "error"):
        assert refusal(forked(f"$: {wrong}")).startswith("output: ")


def test_a_raise_is_no_terminal():
    stop = [{"raise": {"code": "no", "message": "no"}}]
    assert output_type(forked("$: outputs.b.n", switch=stop)) == "string"
    assert problems(forked("$: outputs.a.n", switch=stop))


def test_a_terminal_knows_the_guards_of_its_edge():
    switch = [{"case": "self.output.n != null", "goto": "end"}, {"goto": "$a"}]
    assert (
        output_type(process(task("a", switch, output=MAYBE_N), output="$: outputs.a.n"))
        == "integer"
    )


def test_an_error_terminal_has_the_error_and_not_the_output():
    def document(output):
        action = fetch(result_schema=STRING)
        return process(task("a", action=action, on_error=[{"goto": "end"}]), output=output)

    assert output_type(document("$: outputs.a ?? error.code")) == "string"
    assert output_type(document("$: error.code")) == "null|string"
    assert problems(document("${ outputs.a }"))


def test_a_handler_that_ends_hands_its_error_to_the_process_output():
    again = task("a", "$a", action=fetch(), on_error=[{"goto": "$h"}])
    assert output_type(process(again, task("h"), output="$: error.code")) == "string"


def test_a_process_without_an_output_has_no_type_for_it():
    inference = accepted(process(task("a", "next"), task("b", output=1)))
    assert (inference.output, list(inference.outputs)) == (None, ["b"])


def test_an_output_that_no_terminal_reaches_is_still_checked_for_typos():
    stop = [{"raise": {"code": "no", "message": "no"}}]
    assert problems(process(task("a", stop), output="$: input.i")) == []
    assert problems(process(task("a", stop), output="$: input.totl"))
