"""The `rules` action: what registration refuses, and how a run's result is routed."""

from decimal import Decimal

import pytest

from stepwell.rules import Ruleset
from stepwell_engine.machine import slots
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.marks import mask
from stepwell_engine.machine.rule_runs import bucket_of, perform
from stepwell_schema.checker import check_types
from stepwell_schema.definition import read_definition
from stepwell_schema.values import loads
from tests.rules.builders import check, put, rule, task
from tests.support.machine import Driver, document

PRICING = Ruleset(
    {
        "id": "price",
        "name": "price",
        "tasks": [
            {
                "id": "check",
                "name": "check",
                "halt_on": "failure",
                "function": {
                    "name": "validation",
                    "input": {
                        "rules": [
                            {"logic": {">": [{"var": "data.net"}, 0]}, "message": "not positive"},
                            {"logic": {"!=": [{"var": "data.net"}, -1]}, "message": "minus one"},
                        ]
                    },
                },
            },
            {
                "id": "halve",
                "name": "halve",
                "function": {
                    "name": "map",
                    "input": {
                        "mappings": [
                            {"path": "data.half", "logic": {"/": [{"var": "data.net"}, 2]}},
                            {
                                "path": "data.never",
                                "logic": {"if": [{"var": "data.crash"}, {"throw": "no"}, None]},
                            },
                        ]
                    },
                },
            },
        ],
    }
)


def process(action='input: {data: "$: input"}', task="", schema="{}"):
    return f"""
        input_schema: {schema}
        tasks:
          - id: quote
            action: {{type: rules, name: pricing, {action}}}
            switch: end
            {task}
    """


def ran(text, input, ruleset=PRICING):
    driver = Driver(text, input)
    driver.more_facts = {"ruleset_pins": {"pricing": 3}}
    return driver.step(perform(ruleset, driver.request()))


def refusals(text):
    definition, problems = read_definition(document(text))
    return [str(problem) for problem in problems or check_types(definition, lambda ref: None)]


@pytest.mark.parametrize(("written", "version"), [("", 3), ("version: 0,", 3), ("version: 2,", 2)])
def test_the_pinned_version_runs_unless_one_is_named(written, version):
    driver = Driver(process(written + 'input: {payload: "$: input"}'), 7)
    driver.more_facts = {"ruleset_pins": {"pricing": 3}}
    run = driver.request()
    assert (run.name, run.version, run.message) == ("pricing", version, {"payload": 7})


def test_the_result_is_the_data_conformed_with_exact_decimals():
    schema = "result_schema: {type: object, properties: {half: {type: number}}}"
    driver = ran(process(f'input: {{data: "$: input"}}, {schema}'), {"net": Decimal("19.99")})
    assert driver.value(slots.task_output("quote")) == {"half": Decimal("9.995")}
    meta = {"ruleset": "pricing", "version": 3, "outcome": "ok", "errors": []}
    assert (driver.log[0].event, loads(driver.log[0].meta)) == ("action_succeeded", meta)
    assert driver.log[0].data is None


def test_a_rejection_tells_each_error_of_the_task_that_rejected():
    driver = ran(process(), {"net": -1})
    assert driver.ending == ("failed", "rules.rejected")
    message = driver.value(slots.FINAL_ERROR)["message"]
    assert message == "VALIDATION_ERROR: not positive; VALIDATION_ERROR: minus one"
    assert loads(driver.log[0].meta)["errors"] == ["VALIDATION_ERROR"]


def test_a_process_sees_the_errors_of_a_run_that_ended_ok():
    broken = task("write", "publish_json", {"source": "absent", "target": "x"})
    ruleset = Ruleset(rule(check("adult", False, "too young"), broken, continue_on_error=True))
    text = process(task='output: "$: self.errors"')
    assert refusals(text) == []
    errors = ran(text, {}, ruleset).value(slots.task_output("quote"))
    assert [(error["code"], error["task_id"]) for error in errors] == [
        ("VALIDATION_ERROR", "adult"),
        ("VALIDATION_ERROR", "write"),
        ("WORKFLOW_ERROR", None),
    ]
    assert (errors[0]["message"], errors[0]["workflow_id"]) == ("too young", "r")
    assert ran(text, {"net": 2}).value(slots.task_output("quote")) == []


def test_the_errors_have_a_type_and_belong_to_a_rules_task():
    assert refusals(process(task='output: "$: self.errors[0].code"')) == []
    (refusal,) = refusals(process(task='output: "$: self.errors[0].cod"'))
    assert 'did you mean "code"' in refusal
    (refusal,) = refusals('tasks: [{id: a, output: "$: self.errors", switch: end}]')
    assert "only a `rules` task" in refusal


@pytest.mark.parametrize(("given", "bucket"), [({}, 1), ({"bucket": None}, 1), ({"bucket": 0}, 0)])
def test_the_bucket_is_a_hash_of_the_roots_id_unless_it_is_given(given, bucket):
    variants = [
        rule(put("t", {"data.bucket": n}), rollout={"bucket_start": n, "bucket_end": n + 1})
        for n in range(100)
    ]
    driver = Driver(
        process('input: "$: input", result_schema: {}', 'output: "$: self.result"'), given
    )
    driver.instance.root_id = "the root"
    driver.step(perform(Ruleset(variants), driver.request()))
    assert driver.value(slots.task_output("quote")) == {"bucket": bucket}


def test_trees_fall_in_every_bucket():
    assert {bucket_of(f"root-{n}") for n in range(2000)} == set(range(100))


def test_an_error_can_be_retried():
    driver = ran(
        process(task="on_error: [{code: [rules.error], retry: 1}]"), {"net": 1, "crash": 1}
    )
    assert (driver.instance.phase, driver.instance.retry_count) == ("backoff", 1)


def test_data_that_misses_its_schema_is_invalid_output():
    schema = "result_schema: {type: object, properties: {half: {type: string}}}"
    driver = ran(process(f'input: {{data: "$: input"}}, {schema}'), {"net": 2})
    assert driver.ending == ("failed", "output.invalid")


@pytest.mark.parametrize("message", [[], {"trace": True}, {"version": 1}])
def test_a_message_of_the_wrong_shape_is_never_run(message):
    assert Driver(process('input: "$: input"'), message).step().ending[1] == "engine.expression"


@pytest.mark.parametrize(
    "message", [{"data": 5}, {"bucket": 100}, {"channel": 1}, {"payload": Decimal("1e400")}]
)
def test_a_message_that_the_engine_refuses_is_past_any_rule(message):
    driver = ran(process('input: "$: input"', task="on_error: [{goto: end}]"), message)
    assert driver.ending == ("failed", "engine.expression")


def test_a_ruleset_that_cannot_be_found_fails_the_instance():
    assert ran(process(), {}, ruleset=None).ending == ("failed", "engine.definition")


def test_a_run_always_opens_a_step_and_is_not_repeated_if_only_once():
    driver = Driver("""
        tasks:
          - {id: first, switch: next}
          - {id: quote, only_once: true, action: {type: rules, name: r, input: {}}, switch: end}
    """).step()
    assert (driver.instance.task, driver.instance.status) == ("quote", "running")
    assert driver.step(Woken(expiries=1)).ending == ("failed", "only_once.interrupted")


def test_an_error_that_quotes_a_secret_is_marked_as_secret():
    ruleset = Ruleset(rule(check("t", False, {"cat": ["bad pin ", {"var": "data.pin"}]})))
    schema = "{type: object, properties: {pin: {type: string, secret: true}}}"
    driver = ran(process(task='output: "$: self.errors"', schema=schema), {"pin": "x7"}, ruleset)
    slot = slots.task_output("quote")
    (error,) = mask(driver.value(slots.MARKS)["slots"][slot], driver.value(slot))
    assert (error["code"], error["message"]) == ("VALIDATION_ERROR", "***")


def test_a_secret_that_a_rule_quotes_is_hidden():
    quoting = {"logic": False, "message": {"cat": ["bad pin ", {"var": "data.pin"}]}}
    function = {"name": "validation", "input": {"rules": [quoting]}}
    step = {"id": "t", "name": "t", "terminal": True, "function": function}
    schema = "{type: object, properties: {pin: {type: string, secret: true}}}"
    ruleset = Ruleset({"id": "r", "name": "r", "tasks": [step]})
    driver = ran(process(schema=schema), {"pin": "hunter2"}, ruleset)
    assert driver.instance.error.endswith("bad pin ***")
    assert "hunter2" not in repr(driver.log)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (process("version: 1"), "input: is required"),
        (process("input: {dta: {}}"), 'did you mean "data"'),
        (process("input: {trace: true}"), "not an allowed key"),
        (process("input: {data: [1]}"), "must be"),
        (process("input: {bucket: 100}"), "from 0 to 99"),
        (process('input: {channel: "$: input"}', schema="{type: integer}"), "must be"),
        (process('input: "$: input"', schema="{type: string}"), "must be"),
        (process(task="timeout: 1s"), "only a fetch or an external task"),
        (process().replace("pricing", "a/b"), "a ruleset's name"),
    ],
)
def test_a_mistake_is_refused_at_registration(text, told):
    (refusal,) = refusals(text)
    assert told in refusal


@pytest.mark.parametrize("action", ['input: "$: input"', 'input: {data: "$: input"}', "input: {}"])
def test_what_is_unknown_is_left_to_run_time(action):
    assert refusals(process(action)) == []
