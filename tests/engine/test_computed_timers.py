"""Delays and timeouts whose duration, instant or zone comes from a template."""

import pytest

from stepwell_schema.values import dumps
from tests.support.machine import Driver


def entering(task, input=None, schema="{}"):
    return Driver(f"input_schema: {schema}\ntasks: [{{id: t, {task}, switch: end}}]", input)


@pytest.mark.parametrize(
    "task", ["action: {type: delay, %s}", "action: {type: external}, timeout: {%s}"]
)
@pytest.mark.parametrize(
    ("key", "text", "zone"),
    [
        ("for", "90m", ""),
        ("for", "6mo 1d", "Europe/Prague"),
        ("until", "2040-07-01 09:00", "Europe/Prague"),
        ("until", "2040-07-01T09:00:00-03:00", "Asia/Tokyo"),
        ("until", "+1w 17:00", "+05:30"),
        ("until", "mon 09:00", "America/Lima"),
    ],
)
def test_computed_text_means_what_the_literal_does(task, key, text, zone):
    def due_at(value, tz):
        run = entering(task % f"{key}: '{value}', tz: '{tz}'", [text, zone]).step()
        assert run.instance.status == "running"
        return run.instance.due_at

    literal = due_at(text, zone)
    assert literal is not None
    assert due_at("$: input[0]", "$: input[1]") == literal
    assert due_at("${ input[0] }", "${ input[1] }") == literal


@pytest.mark.parametrize(
    ("timeout", "input"), [("'${ input }s'", 7), ("'$: input'", "7s"), ("{for: '$: input'}", 7000)]
)
def test_a_fetch_takes_a_computed_timeout(timeout, input):
    task = f"action: {{type: fetch, url: 'http://shop.invalid'}}, timeout: {timeout}"
    assert entering(task, input).request().timeout_ms == 7000


@pytest.mark.parametrize(
    ("fields", "input", "words"),
    [
        ("for: '$: input'", "soon", 'action.for: invalid duration "soon"'),
        ("for: '${ input }'", 5000, "it has no unit"),
        ("for: '$: input'", "-1h", "cannot be negative"),
        ("for: '$: input'", "$: 1", "invalid duration"),
        ("for: '$: input'", "1s" * 200, "256 characters"),
        ("for: '$: input'", "9000y", "years 1 to 9999"),
        ("for: '$: input'", True, "must be a duration, but is a boolean"),
        ("until: '$: input'", "2030-02-30", "no such date"),
        ("for: 1d, tz: '$: input'", "Europe/Prag", 'did you mean "Europe/Prague"?'),
        ("for: 5, tz: '$: input'", None, "action.tz: must be a time zone, but is null"),
    ],
)
def test_what_cannot_be_read_fails_the_instance(fields, input, words):
    run = entering(f"action: {{type: delay, {fields}}}", input).step()
    assert run.ending == ("failed", "engine.expression")
    assert words in run.instance.error


def test_no_part_of_a_secret_that_cannot_be_read_is_quoted():
    task, schema = "action: {type: delay, until: '$: input'}", "{type: string, secret: true}"
    run = entering(task, "heron 09:00", schema).step()
    assert "must be an instant" in run.instance.error
    assert "heron" not in dumps([run.instance.error, [entry.message for entry in run.log]])
