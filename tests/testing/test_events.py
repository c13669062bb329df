"""Tasks that wait for events, in offline runs."""

from datetime import timedelta

import pytest

from stepwell.testing import Failure, InvalidTest

WAITS = """
tasks:
  - id: paid
    action:
      type: external
      event: {name: [ok, bad], key: 7}
      result_schema: {type: integer}
    output: ["$: self.event", "$: self.result"]
    switch: end
output: "$: outputs.paid"
"""
LATER = WAITS.replace(
    "tasks:", "tasks:\n  - {id: rest, action: {type: delay, for: 2d}, switch: next}"
)


def event(at, data, name="ok", key="7", **more):
    return {"at": at, "do": "event", "name": name, "key": key, "data": data, **more}


def catching(rule):
    return WAITS.replace("    switch:", f"    on_error: [{rule}]\n    switch:")


def test_an_outcome_is_the_event_that_comes(load):
    def run(**outcome):
        return load(WAITS).run("p", outcomes={"paid": outcome})

    assert run(result=1).output == ["ok", 1]
    late = run(result=2, event="bad", after="1h")
    assert (late.output, late.elapsed) == (["bad", 2], timedelta(hours=1))
    assert run(result="two").error_code == "output.invalid"


def test_a_command_sends_an_event_early_or_late_and_it_may_expire(load):
    def run(*commands):
        return load(LATER).run("p", commands=commands)

    assert run(event("1h", 1, "bad"), event("2h", 2)).output == ["bad", 1]
    assert run(event("1h", 1, key=8), event("3d", 2, key=7)).output == ["ok", 2]
    expired = event("1h", 1, ttl="1d", id="e")
    assert run(expired, event("3d", 2, id="e"), event("4d", 3)).output == ["ok", 3]
    with pytest.raises(Failure, match='waits for "ok" or "bad" with the key "7"'):
        run(expired)


@pytest.mark.parametrize("do", ["signal", "supply"])
def test_a_signal_or_a_supply_names_the_event(load, do):
    command = {"at": "1h", "do": do, "task": "paid", "result": 1, "event": "bad"}
    assert load(WAITS).run("p", commands=[command]).output == ["bad", 1]
    with pytest.raises(InvalidTest, match='and not "odd"'):
        load(WAITS).run("p", commands=[command | {"event": "odd"}])


def test_a_retry_conforms_the_same_event_again_and_waits_for_no_other(load):
    commands = [event("1h", "one"), event("2h", 2), {"at": "3h", "do": "retry"}]
    for text in (WAITS, catching("{code: [output.invalid], retry: 2}")):
        result = load(text).run("p", commands=commands)
        assert (result.error_code, len(result.requests["paid"])) == ("output.invalid", 1)


def test_a_route_back_to_the_task_waits_for_the_next_event(load):
    processes = load(catching("{code: [output.invalid], goto: $paid}"))
    assert processes.run("p", commands=[event("1h", "one"), event("2h", 2)]).output == ["ok", 2]


def test_a_key_that_turns_out_unusable_fails_the_instance(load):
    text = WAITS.replace("key: 7", 'key: "$: input"') + "input_schema: {type: string}"
    result = load(text).run("p", input="")
    assert result.error_code == "engine.expression"
    assert "key: must not be empty" in result.error


def test_an_undo_can_wait_for_an_event_about_the_one_that_its_task_got(load):
    processes = load("""
        tasks:
          - id: paid
            action: {type: external, event: {name: [ok, bad], key: 7}}
            undo: {action: {type: external, event: {name: back, key: "$: self.event"}}}
            switch: [{raise: {code: sorry, message: m}}]
    """)
    result = processes.run("p", commands=[event("1h", 1, "bad"), event("2h", 1, "back", "bad")])
    assert (result.status, result.undone) == ("raised", ["paid"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"outcomes": {"paid": {"event": "okk"}}}, "not an event that the task waits for"),
        ({"outcomes": {"paid": {"error": "external.lost"}}}, "nobody claims"),
        ({"commands": [event("1h", 1, "okk")]}, "not an event that a task waits for"),
        ({"commands": [event("1h", 1, key=True)]}, "key: must be a string or an integer"),
        ({"commands": [event("1h", 1, ttl="91d")]}, "ttl: must be at most 90d"),
    ],
)
def test_what_could_not_happen_is_refused(load, given, message):
    with pytest.raises(InvalidTest, match=message):
        load(WAITS).run("p", **given)
