"""Variables and a definition's labels, in the machine."""

import pytest

from stepwell_engine.machine import slots
from stepwell_engine.machine.advance import apply
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.events import Reopen
from stepwell_engine.machine.labels import BadLabel
from stepwell_engine.machine.state import Process, Transition
from tests.support.machine import Driver, compiled, response

HEAD = """
config_schema: {type: object, properties: {n: {type: integer, default: 0}}}
input_schema: {properties: {pin: {type: string, secret: true, default: wren-2290}}}
vars_schema:
  properties:
    n: {type: integer, default: 1}
    m: {type: integer, default: 2, minimum: 0}
    s: {type: string, pattern: "^[^!]*$"}
    key: {type: string, secret: true, default: first-key}
    row: {properties: {a: {type: integer}, b: {type: integer, default: 7}}}
"""
PAY = "action: {type: fetch, url: 'http://bank.invalid/${ vars.n }'}"


def driver_of(*tasks, output="null"):
    listed = ", ".join(f"{{id: t{n}, {task}}}" for n, task in enumerate(tasks))
    return Driver(f"{HEAD}\ntasks: [{listed}]\noutput: {output}", {})


def variables(driver, *names):
    return [driver.value(slots.VARS)[name] for name in names]


def marks(driver, slot):
    return driver.value(slots.MARKS)["slots"].get(slot)


def mend_and_retry(driver):
    driver.environ = {"GENROC_P_N": "1"}
    transition = apply(Transition.begin(driver.instance, driver.now), Reopen())
    driver.instance, driver.values = transition.instance, driver.values | transition.values
    return driver


def test_they_start_at_their_defaults_or_null():
    expected = {"n": 1, "m": 2, "s": None, "key": "first-key", "row": None}
    assert driver_of("switch: end").value(slots.VARS) == expected


def test_a_definition_without_any_stores_none():
    driver = Driver("tasks: [{id: t, set: {}, switch: end}]").step()
    assert list(driver.values) == [slots.INPUT]


def test_all_templates_see_the_old_values_and_the_switch_sees_the_new():
    swap = "output: '$: vars.n', set: {n: '$: vars.m', m: '$: vars.n + self.output * 10'}"
    switch = "switch: [{case: vars.n == 2, goto: end}, {panic: {code: old, message: old}}]"
    driver = driver_of(f"{swap}, {switch}", output="['$: vars.n', '$: vars.m', '$: outputs.t0']")
    assert driver.step().output == [2, 11, 1]


def test_a_failed_action_sets_nothing():
    task = f"{PAY}, set: {{n: '$: self.status'}}, on_error: [{{goto: end}}], switch: end"
    assert variables(driver_of(task).step(response(500)), "n") == [1]
    assert variables(driver_of(task).step(response(201)), "n") == [201]


def test_values_are_conformed_and_null_clears_a_variable():
    driver = driver_of("set: {row: {a: 1, z: 2}, s: x}, switch: next", "set: {s: ~}, switch: end")
    assert variables(driver.step(), "row", "s") == [{"a": 1, "b": 7}, None]


def test_a_counter_fails_as_it_passes_its_bound():
    driver = driver_of("set: {m: '$: vars.m - 1'}, switch: $t0").step()
    assert (driver.instance.error_code, variables(driver, "m")) == ("engine.expression", [0])
    assert "set.m: " in driver.instance.error


def test_a_value_that_does_not_conform_fails_and_changes_nothing():
    driver = driver_of("set: {n: 5, s: '${ input.pin }!'}, switch: end").step()
    assert driver.ending == ("failed", "engine.expression")
    assert driver.instance.error.startswith('task "t0", set.s: must match')
    assert variables(driver, "n", "s") == [1, None]


def test_the_size_of_all_together_is_limited():
    driver = driver_of("set: {s: '$: vars.key'}, switch: end")
    driver.values[slots.VARS] = f'{{"key": "{"k" * 9 * 2**20}", "s": null}}'
    driver.values[slots.MARKS] = "{}"
    assert "variables together are over the limit of 16 MiB" in driver.step().instance.error


@pytest.mark.parametrize(
    ("switch", "output"),
    [
        ("[{case: 1 / config.n > 0, goto: end}, {goto: end}]", "null"),
        ("end", "'$: 1 / config.n'"),
        ("[{case: config.n == 0, panic: {code: stop, message: stop}}, {goto: end}]", "null"),
    ],
)
def test_an_operators_retry_does_not_apply_a_set_twice(switch, output):
    count = "set: {n: '$: vars.n + 1', s: '$: input.pin'}"
    driver = driver_of(f"{PAY}, {count}, switch: {switch}", output=output).step(response())
    assert (driver.instance.status, variables(driver, "n")) == ("failed", [2])
    assert mend_and_retry(driver).request().url == "http://bank.invalid/1"
    assert variables(driver.step(response()), "n") == [2]
    assert driver.instance.status == "completed"


def test_a_retry_keeps_what_earlier_tasks_of_the_step_set():
    count = "set: {n: '$: vars.n + 1'}"
    driver = driver_of(f"{count}, switch: next", f"{count}, switch: end", output="'$: 1/config.n'")
    assert variables(mend_and_retry(driver.step()).step(), "n") == [3]


def test_a_mark_comes_and_goes_with_the_value_and_a_declared_one_stays():
    driver = driver_of(
        "set: {s: '$: input.pin', n: 3}, switch: next",
        "set: {m: 4}, output: {s: '$: vars.s', n: '$: vars.n', key: '$: vars.key'}, switch: next",
        f"{PAY}, set: {{s: plain, key: second-key}}, switch: end",
    )
    assert marks(driver, slots.VARS) == {"key": True}
    assert marks(driver.step(), slots.VARS) == {"s": True, "key": True}
    assert marks(driver, "outputs.t1") == {"s": True, "key": True}
    assert marks(driver.step(response()), slots.VARS) == {"key": True}


def test_a_variable_that_is_sent_as_a_credential_is_secret_from_its_source():
    driver = Driver("""
        vars_schema: {properties: {token: {type: string, default: ""}}}
        tasks:
          - id: login
            action: {type: fetch, url: "http://bank.invalid", result_schema: {type: string}}
            set: {token: "$: self.result"}
            switch: next
          - id: pay
            action: {type: fetch, url: "http://bank.invalid", auth: {bearer: "$: vars.token"}}
            switch: end
    """).step(response(json="wren-2290"))
    assert driver.value(slots.MARKS)["slots"] == {"outputs.login": True, "vars": {"token": True}}
    assert "wren-2290" not in str(driver.log)


# Labels

LABELLED = """
name: kid
input_schema: {properties: {s: {type: string}, n: {type: number, default: 2.50}}}
labels: {s: "$: input.s", n: "$: input.n", big: "$: 10 / input.n < 1", team: pay}
tasks: [{id: t, switch: end}]
"""


def labels_of(input, **keys):
    return new_instance(Process(1, compiled(LABELLED)), input, environ={}, **keys).labels


def test_labels_are_text_and_null_gives_none_and_the_callers_win():
    assert labels_of({"n": 20}) == {"n": "20", "big": "true", "team": "pay"}
    given = {"big": "?", "team": "ops", "x": "y"}
    assert labels_of({"n": 0, "s": ""}, labels=given) == given | {"n": "0", "s": ""}


@pytest.mark.parametrize(
    ("input", "count", "text"),
    [
        ({"s": "x" * 256}, 0, "labels.s: the value is longer than the limit of 255"),
        ({"s": "a\nb"}, 0, "labels.s: the value has a control character"),
        ({"n": 0}, 0, "labels.big: "),
        ({}, 18, "there are 21, over the limit of 20"),
    ],
)
def test_a_label_that_cannot_be_given(input, count, text):
    with pytest.raises(BadLabel, match=text):
        labels_of(input, labels={f"k{n}": "v" for n in range(count)})


def test_a_schedules_own_label_is_not_counted():
    given = {f"k{n}": "v" for n in range(17)} | {"schedule": "nightly"}
    assert len(labels_of({}, labels=given, origin="schedule")) == 21


def spawning(value):
    action = f"{{type: child, name: kid, input: {{s: '{value}'}}}}"
    text = f"{HEAD}\ntasks: [{{id: t, action: {action}, switch: end}}]"
    return Driver(text, {}, children=[LABELLED]).step()


def test_a_child_gets_its_labels_unless_one_would_show_its_parents_secret():
    assert spawning("plain").transition.spawn[0].labels["s"] == "plain"
    driver = spawning("$: input.pin")
    assert driver.ending == ("failed", "engine.input")
    assert 'child "kid": labels.s: is made from a secret' in driver.instance.error
