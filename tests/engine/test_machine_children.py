from dataclasses import replace

import pytest

from stepwell_engine.machine import slots
from tests.support.machine import Driver, child

KID = """
name: kid
input_schema: {type: object, properties: {n: {type: integer, default: 7}}}
tasks: [{id: first, switch: [{raise: {code: tired, message: m}}]}]
"""
INTEGER = "result_schema: {type: integer}"


def parent(action, more="", *, input=None):
    text = f"""
        input_schema: {{}}
        tasks: [{{id: all, action: {{{action}}}, switch: end, {more}}}]
    """
    return Driver(text, input, children=[KID])


def listing(input, more=""):
    return parent(f"type: child_list, name: kid, over: '$: input', {INTEGER}", more, input=input)


def test_children_are_spawned_with_conformed_inputs_and_the_parent_holds_no_timer():
    run = listing([{"n": 1, "junk": 0}, {}]).step()
    assert [new.input for new in run.transition.spawn] == ['{"n":1}', '{"n":7}']
    assert (run.instance.phase, run.instance.due_at) == ("waiting", None)


def test_one_bad_input_spawns_nothing():
    run = listing([{}, {"n": "x"}]).step()
    assert run.ending == ("failed", "engine.input")
    assert 'child "kid" [1]' in run.instance.error
    assert not run.transition.spawn


def test_an_empty_list_goes_straight_on():
    run = listing([]).step()
    assert (run.ending, run.value("outputs.all")) == (("completed", None), [])


@pytest.mark.parametrize(
    ("input", "depth", "code"),
    [
        ({}, 0, "engine.expression"),
        ([{}] * 100_001, 0, "engine.spawn"),
        ([{}], 10_000, "engine.spawn"),
    ],
    ids=["not an array", "too wide", "too deep"],
)
def test_a_spawn_beyond_its_limits_fails(input, depth, code):
    run = listing(input)
    run.instance.depth = depth
    assert run.step().ending == ("failed", code)


def test_a_child_that_cannot_be_found_fails_the_parent():
    assert parent("type: child, name: nobody").step().ending == ("failed", "engine.definition")


def test_outputs_come_back_in_order():
    run = listing([{}, {}]).step().collect(child(output=5), child(output=3))
    assert run.value("outputs.all") == [5, 3]
    assert run.events == ["child_spawned", "child_collected", "inst_completed"]


def test_a_map_exposes_the_children_that_declare_a_result():
    action = f"type: child_map, children: {{b: {{name: kid, {INTEGER}}}, a: {{name: kid}}}}"
    run = parent(action).step().collect(child(output="hidden"), child(output=2))
    assert run.value("outputs.all") == {"b": 2}


def test_the_lowest_raise_outranks_a_bad_output():
    run = listing([{}] * 3).step()
    run.collect(
        child(output="no integer"),
        child("raised", code="tired", error="so tired"),
        child("raised", code="other", error="m"),
    )
    assert run.instance.error == 'task "all": child "kid" [1] raised tired: so tired'
    assert run.value(slots.FINAL_ERROR) == {
        "code": "tired",
        "message": "so tired",
        "task": "all",
        "child_index": 1,
    }


def test_an_output_that_does_not_fit_can_be_caught():
    run = listing([{}], "on_error: [{code: [output.invalid], goto: end}]").step()
    assert run.collect(child(output="x")).ending == ("completed", None)


def test_outputs_too_large_to_collect_matter_only_if_they_are_read():
    too_large = replace(child(), output=None)
    assert listing([{}]).step().collect(too_large).ending == ("failed", "engine.collect")
    assert parent("type: child, name: kid").step().collect(too_large).ending == ("completed", None)


def test_routing_back_to_the_task_spawns_again():
    run = listing([{}], "on_error: [{code: [tired], goto: $all}]").step()
    run.collect(child("raised", code="tired", error="m"))
    assert (len(run.transition.spawn), run.instance.spawn_step) == (1, 1)


def test_a_failing_parent_runs_no_rule_and_keeps_the_first_failure():
    run = listing([{}], "on_error: [{goto: end}]").step()
    run.instance.status, run.instance.error_code, run.instance.error = "failing", "boom", "first"
    run.collect(child("failed", code="later", error="second"))
    assert (run.ending, run.instance.error) == (("failed", "boom"), "first")
    assert run.events[-1] == "inst_settled"
