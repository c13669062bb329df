from datetime import UTC, datetime, timedelta

import pytest

from stepwell_engine.machine import slots
from stepwell_engine.machine.advance import advance
from stepwell_engine.machine.events import Fault, Woken
from stepwell_engine.machine.state import Facts
from tests.support.machine import ID, NOON, Driver, response

COUNTER = """
input_schema: {type: integer}
tasks:
  - id: count
    output: "$: (self.previous ?? 0) + 1"
    switch: [{case: self.output < input, goto: $count}, {goto: end}]
output: "$: outputs.count"
"""


def test_routing_tasks_run_in_one_step_and_write_each_value_once():
    run = Driver(COUNTER, 5).step()
    assert run.output == 5
    assert run.instance.step == 1
    assert run.transition.values == {"outputs.count": "5", "output": "5"}
    assert run.events == ["task_completed"] * 4 + ["inst_completed"]


def test_a_long_loop_gives_way_after_a_thousand_tasks():
    run = Driver(COUNTER, 1500).step()
    assert (run.instance.status, run.instance.due_at) == ("running", NOON)
    assert run.value("outputs.count") == 1000
    assert run.step().output == 1500


def test_a_costly_loop_gives_way_when_the_driver_says_so():
    run = Driver(COUNTER, 5)
    run.more_facts = {"should_yield": lambda: True}
    assert [run.step().value("outputs.count") for _ in range(2)] == [1, 2]


def test_a_step_loads_only_the_values_that_it_reads():
    run = Driver(
        """
        input_schema: {}
        tasks:
          - {id: a, output: 1, switch: next}
          - {id: b, output: 2, switch: next}
          - {id: nap, action: {type: delay, for: 1s}, switch: end}
        output: "$: outputs.b"
        """,
        "a large input",
    )
    assert run.step().step().output == 2
    assert run.loaded == [("outputs.b",)]
    assert list(run.transition.values) == ["output"]


def test_all_outputs_come_in_order_of_first_completion():
    run = Driver("""
        tasks:
          - {id: z, output: 1, switch: next}
          - {id: nap, action: {type: delay, for: 1s}, switch: next}
          - {id: a, output: null, switch: next}
          - {id: m, output: false, switch: end}
        output: "$: outputs"
    """)
    assert list(run.step().step().output.items()) == [("z", 1), ("m", False)]


def test_the_outputs_that_a_template_reads_are_asked_for_together():
    run = Driver("""
        tasks:
          - {id: a, output: 1, switch: next}
          - {id: b, output: 2, switch: next}
          - {id: nap, action: {type: delay, for: 1s}, switch: end}
        output: "$: outputs"
    """)
    assert run.step().step().loaded == [("outputs.a", "outputs.b")]


def test_a_long_message_is_cut():
    text = "{input_schema: {}, tasks: [{id: t, switch: [{raise: {code: c, message: '$: input'}}]}]}"
    assert Driver(text, "x" * 100_000).step().instance.error == "x" * 64 * 1024


def test_an_output_may_hold_self_whole():
    run = Driver("tasks: [{id: t, output: '$: self', switch: end}]").step()
    assert run.value("outputs.t") == {"result": None, "previous": None}


def test_the_instance_can_read_its_identity():
    run = Driver("{tasks: [{id: t, switch: end}], output: '$: instance'}").step()
    assert run.output == {
        "id": ID,
        "root_id": ID,
        "process": "p",
        "version": 1,
        "started_at": 1809950400000,
        "scheduled_at": None,
    }


def test_cases_after_the_first_true_one_are_not_evaluated():
    run = Driver("""
        tasks:
          - id: t
            switch: [{case: "true", goto: end}, {case: "1 / 0 > 1", goto: end}, {goto: end}]
    """)
    assert run.step().ending == ("completed", None)


def test_a_failing_expression_names_its_task_and_field_and_keeps_the_output():
    run = Driver("""
        tasks: [{id: gate, output: 3, switch: [{case: "1 / 0 > 1", goto: end}, {goto: end}]}]
    """).step()
    assert run.ending == ("failed", "engine.expression")
    assert run.instance.error.startswith('task "gate", switch[0].case: ')
    assert run.value("outputs.gate") == 3


def test_a_case_that_is_not_a_boolean_fails_the_instance():
    run = Driver("""
        tasks:
          - id: t
            action: {type: fetch, url: "http://shop.invalid"}
            switch: [{case: self.result, goto: end}, {goto: end}]
    """)
    assert run.step(response(json=1)).ending == ("failed", "engine.expression")


@pytest.mark.parametrize(("kind", "status"), [("raise", "raised"), ("panic", "failed")])
def test_a_message_that_cannot_be_evaluated_leaves_the_ending_as_it_is(kind, status):
    run = Driver(f"""
        tasks: [{{id: t, switch: [{{{kind}: {{code: broke, message: "by ${{ 1 / 0 }}"}}}}]}}]
    """).step()
    assert run.ending == (status, "broke")
    assert run.instance.error == "by ${ 1 / 0 }"


HANDLED = """
tasks:
  - id: call
    action: {type: fetch, url: "http://shop.invalid"}
    on_error: [{code: [http.404], goto: $handle}, {code: [http.410], goto: end}]
    switch: end
  - id: handle
    action: {type: fetch, url: "http://shop.invalid", body: "$: error.code"}
    on_error: [{code: [http.500], raise: {code: worse, message: "then ${ error.code }"}}]
    switch: [{case: self.status == 200, goto: end}, {goto: next}]
  - {id: after, switch: end}
output: "$: error.code"
"""


def test_error_lives_in_the_handler_and_in_an_output_that_ends_there():
    run = Driver(HANDLED).step(response(404))
    assert run.request().body == b"http.404"
    assert run.step(response(200)).output == "http.404"


def test_a_switch_route_clears_error():
    run = Driver(HANDLED).step(response(404)).step(response(201))
    assert run.output is None
    assert run.value(slots.ERROR) is None


def test_a_rule_that_ends_the_instance_shows_its_error_to_the_output():
    run = Driver(HANDLED).step(response(410))
    assert run.output == "http.410"
    assert run.events == ["action_failed", "error_handled"]


def test_a_rule_s_message_sees_the_new_error_and_the_entry_error_is_kept():
    run = Driver(HANDLED).step(response(404)).step(response(500))
    assert run.instance.error == "then http.500"
    assert run.value(slots.FINAL_ERROR)["code"] == "http.500"
    assert run.value(slots.ERROR)["code"] == "http.404"


def delay(fields, input=None):
    text = f"""
        input_schema: {{type: [number, "null"]}}
        tasks: [{{id: nap, action: {{type: delay, {fields}}}, switch: end}}]
    """
    return Driver(text, input).step()


@pytest.mark.parametrize(
    ("fields", "due_at"),
    [
        ("for: 90m", datetime(2027, 5, 10, 13, 30, tzinfo=UTC)),
        ("for: 250", datetime(2027, 5, 10, 12, 0, 0, 250_000, tzinfo=UTC)),
        ("for: '$: 2 * 1000'", datetime(2027, 5, 10, 12, 0, 2, tzinfo=UTC)),
        ("until: '08:00', tz: Europe/Prague", datetime(2027, 5, 11, 6, tzinfo=UTC)),
        ("until: 1893456000000", datetime(2030, 1, 1, tzinfo=UTC)),
    ],
)
def test_a_delay_parks_until_its_instant(fields, due_at):
    run = delay(fields)
    assert (run.instance.phase, run.instance.due_at) == ("delay", due_at)
    assert run.step().ending == ("completed", None)
    assert run.events == ["delay_armed", "inst_completed"]


@pytest.mark.parametrize("fields", ["for: 0s", "until: '2001-01-01'", "until: -5"])
def test_a_delay_that_is_already_due_does_not_park(fields):
    assert delay(fields).ending == ("completed", None)


def test_an_instant_that_may_not_have_passed_is_left_to_the_database():
    run = Driver(
        "tasks: [{id: t, action: {type: delay, until: '2027-05-10 11:59:59'}, switch: end}]"
    )
    run.more_facts = {"doubt": timedelta(seconds=2)}
    assert run.step().instance.phase == "delay"


@pytest.mark.parametrize(
    "fields", ["for: -1", "for: '$: 1.5'", "for: '$: 1e30'", "until: '2020-*-01 00:00'"]
)
def test_a_delay_without_an_instant_fails_the_instance(fields):
    assert delay(fields).ending == ("failed", "engine.expression")


CONFIGURED = """
config_schema: {type: object, properties: {region: {type: string}}, required: [region]}
tasks: [{id: t, switch: end}]
output: "$: config.region"
"""


def test_config_is_read_from_the_environment_at_each_step():
    assert Driver(CONFIGURED, environ={"GENROC_P_REGION": "north"}).step().output == "north"


@pytest.mark.parametrize("event", [Fault("it broke"), Woken(expiries=10)])
def test_a_fault_or_ten_lapses_is_a_panic(event):
    run = Driver(COUNTER, 1).step(event)
    assert run.ending == ("failed", "engine.panic")
    assert run.events == ["inst_failed"]


def test_a_missing_definition_fails_the_instance():
    facts = Facts(now=NOON, environ={}, jitter=0, values={})
    transition = advance(None, Driver(COUNTER, 1).instance, Woken(), facts)
    assert transition.instance.error_code == "engine.definition"


def test_advancing_changes_nothing_that_it_is_given():
    run = Driver(COUNTER, 3)
    before = repr(run.instance)
    assert run.decide() == run.decide()
    assert repr(run.instance) == before
