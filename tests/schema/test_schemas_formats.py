"""Formats are checked where the sender can correct the value, and nowhere else."""

import pytest

from stepwell_api.console.forms import Form
from stepwell_engine.machine.actions.external import BadAnswer, error_answer, result_answer
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.state import Process
from stepwell_schema.definition import load_definition
from stepwell_schema.schemas import Mismatch
from stepwell_schema.schemas.formats import FORMATS
from tests.support.schemas import compiled

DATE, INSTANT = ({"type": "string", "format": name} for name in ("date", "date-time"))
GOOD = {
    "date": ["2028-02-29"],
    "date-time": ["2030-01-31t09:00:00.123456789z", "2016-12-31T23:59:60-05:30"],
    "email": ["o'neil+bills@mail.example.org", "jiří@příklad.example"],
    "uuid": ["ABCDEF01-0000-0000-0000-000000000000"],
}
BAD = {
    "date": ["2030-02-29", "20300131", "2030-W05-4", "31/01/2030", "2030-01-31\n"],
    "date-time": [
        "2030-01-31",
        "2030-01-31T09:00:00",
        "2030-01-31T24:00:00Z",
        "2030-13-01T09:00:00Z",
    ],
    "email": [
        "a",
        "a@b",
        "a b@example.com",
        "a..b@example.com",
        "a@example.com\u00a0",
        "a" * 250 + "@b.org",
    ],
    "uuid": ["0" * 32, "{00000000-0000-0000-0000-000000000000}"],
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_submitted_value_must_have_its_format_and_a_reply_need_not(name):
    schema = compiled({"properties": {"a": {"format": name, "secret": True}}})
    for value in [*GOOD[name], FORMATS[name].example, 5]:
        assert schema.conform_submitted({"a": value}).cleaned == {"a": value}
    for text in ["", *BAD[name]]:
        assert schema.conform({"a": text}) == {"a": text}
        with pytest.raises(Mismatch) as caught:
            schema.conform_submitted({"a": text})
        assert str(caught.value) == f"a: must be {FORMATS[name].words}"


def test_a_default_is_not_held_to_its_format():
    schema = compiled({"properties": {"a": {**DATE, "default": ""}}})
    assert schema.conform_submitted({}).cleaned == {"a": ""}


@pytest.mark.parametrize(
    "document",
    [
        {"oneOf": [DATE, INSTANT]},
        {"anyOf": [INSTANT, DATE]},
        {"not": INSTANT},
        {"if": INSTANT, "then": False},
        {"if": DATE, "else": False},
    ],
)
def test_what_a_caller_may_give_also_conforms_later_as_a_stored_input(document):
    schema = compiled(document)
    assert schema.conform_submitted("2030-01-31").cleaned == schema.conform("2030-01-31")


def definition():
    action = {"type": "external", "result_schema": DATE, "raises": {"late": DATE}}
    tasks = [{"id": "ask", "action": action, "switch": "end"}]
    return load_definition({"name": "p", "input_schema": DATE, "tasks": tasks})


def test_only_a_caller_is_refused_an_input():
    process = Process(1, definition())
    for origin in ("schedule", "parent"):
        assert new_instance(process, "soon", environ={}, origin=origin).input == '"soon"'
    with pytest.raises(Mismatch, match="must be a date, such as 2030-01-31"):
        new_instance(process, "soon", environ={}, origin="caller")


def test_an_answer_is_refused():
    action = definition().first_task.action
    with pytest.raises(BadAnswer, match="must be a date"):
        result_answer(action, "soon")
    with pytest.raises(BadAnswer, match="must be a date"):
        error_answer(action, "late", "m", "soon")


def test_a_form_shows_the_format_and_holds_the_person_to_it():
    form = Form("f", compiled({"properties": {"due": DATE}}), label="F")
    assert form.root.children[0].format_text == "A date, such as 2030-01-31."
    form.take({"f.0": ["31.1.2030"]})
    form.value()
    assert form.faults == {"f.0": "must be a date, such as 2030-01-31"}
