"""Reading and checking the `event` of an external action."""

import pytest

from stepwell_schema.definition import read_definition
from stepwell_schema.flowchart import flowchart
from tests.support.checker import accepted, branch, process, read, refusal, task

EVENT = {"name": ["ok", "bad"], "key": "$: instance.id"}


def waiting(event=EVENT, schema=None, **keys):
    action = {"type": "external", "event": event, "result_schema": schema}
    return process(task("t", action=action, **keys))


def unreadable(document):
    [problem] = read_definition(document)[1]
    return str(problem)


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"name": "ok"}, "key: is required"),
        ({"name": [], "key": 1}, "name: must not be empty"),
        ({"name": ["ok", ""], "key": 1}, "name[1]: must not be empty"),
        ({"name": ["ok", 1], "key": 1}, "name[1]: must be a string"),
        ({"name": ["ok", "ok"], "key": 1}, "in the list already"),
        ({"name": "$: input", "key": 1}, "cannot be computed"),
        ({"name": "pay.${ input }", "key": 1}, "cannot be computed"),
        ({"name": "n" * 256, "key": 1}, "limit of 255"),
        ({"name": [f"n{n}" for n in range(21)], "key": 1}, "limit of 20 names"),
        ({"name": "ok", "key": "k" * 256}, "limit of 255"),
        ({"name": "ok", "key": 1, "correlation_id": 1}, 'did you mean "key"?'),
        ("ok", "event: must be an object"),
    ],
)
def test_a_malformed_event_is_refused(event, message):
    assert message in unreadable(waiting(event))


def test_the_key_is_a_string_or_an_integer():
    accepted(waiting({"name": "ok", "key": "$: now"}))
    assert "event.key" in refusal(waiting({"name": "ok", "key": "$: now > 0"}))


def test_self_event_is_one_of_the_names_and_only_there():
    accepted(waiting(switch=branch(('self.event == "bad"', "end"), "end")))
    misspelt = refusal(waiting(switch=branch(('self.event == "badd"', "end"), "end")))
    assert 'waits for no event "badd"; did you mean "bad"?' in misspelt
    assert "with an `event`" in refusal(waiting(None, output="$: self.event"))


def test_output_invalid_can_be_caught_given_a_schema():
    rules = [{"code": ["output.invalid"], "goto": "end"}]
    accepted(waiting(schema={"type": "integer"}, on_error=rules))
    assert "that takes a `result_schema`" in unreadable(waiting(on_error=rules))
    assert "matches no code" in unreadable(waiting(None, {"type": "integer"}, on_error=rules))


def test_the_graph_names_the_events():
    assert flowchart(read(waiting())).nodes[1].summary == "event ok or bad"
