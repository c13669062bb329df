"""What a valid document is read as."""

from datetime import UTC, timedelta
from decimal import Decimal

import pytest

from stepwell_schema.definition import (
    ChildRef,
    End,
    Goto,
    Retry,
    Timer,
    code_matches,
    load_definition,
    read_definition,
)
from stepwell_schema.time import parse_duration

FETCH = {"type": "fetch", "url": "https://bank.example/"}


def read(*tasks, **top):
    definition, problems = read_definition({"name": "p", "tasks": list(tasks), **top})
    assert problems == []
    return definition


def read_task(**fields):
    return read({"id": "t", "switch": "end", **fields}).first_task


def read_retry(retry):
    return read_task(action=FETCH, on_error=[{"retry": retry}]).on_error[0].retry


def test_targets_are_resolved_to_task_ids():
    cases = [{"case": "true", "goto": "next"}, {"case": "true", "goto": "$a"}, {"goto": "end"}]
    definition = read(
        {"id": "a", "switch": "next"}, {"id": "b", "switch": cases}, {"id": "$c", "switch": "$$c"}
    )

    routes = {task.id: [arm.route for arm in task.switch] for task in definition.tasks.values()}
    assert routes == {"a": [Goto("b")], "b": [Goto("$c"), Goto("a"), End()], "$c": [Goto("$c")]}


def test_a_task_may_be_reached_by_an_error_route_alone():
    first = {"id": "a", "action": FETCH, "on_error": [{"goto": "$mend"}], "switch": "end"}
    definition = read(first, {"id": "mend", "switch": "end"})

    assert definition.first_task.on_error[0].route == Goto("mend")


def test_null_is_the_same_as_leaving_a_key_out():
    action = {**FETCH, "body": None, "responses": None, "result_schema": None}
    cases = [{"case": None, "goto": "end", "raise": None}]
    task = read_task(action=action, timeout=None, on_error=None, output=None, switch=cases)

    assert (task.action.body, task.timeout, task.on_error, task.output) == (None, None, (), None)


@pytest.mark.parametrize("value", [False, 0, "", [], {}])
def test_an_empty_value_is_a_real_template(value):
    definition = read({"id": "t", "output": value, "switch": "end"}, output=value)

    assert definition.output.source == value
    assert definition.first_task.output.source == value


def test_descriptions_and_x_keys_are_allowed_on_a_definition_and_a_task():
    notes = {"description": "Pays a supplier", "x-owner": {"team": "$: not ( parsed"}}

    assert read({"id": "t", "switch": "end", **notes}, **notes).name == "p"


@pytest.mark.parametrize(
    ("action", "exports"),
    [
        (FETCH, False),
        ({**FETCH, "responses": {"200": {}}}, False),
        ({**FETCH, "result_schema": {}}, True),
        ({"type": "delay", "for": 1}, False),
        ({"type": "external", "result_schema": True}, True),
        ({"type": "child", "name": "c", "result_schema": {}}, True),
        ({"type": "child_list", "name": "c", "over": [], "result_schema": {}}, True),
        ({"type": "child_map", "children": {"a": {"name": "c"}}}, False),
        (
            {
                "type": "child_map",
                "children": {"a": {"name": "c"}, "b": {"name": "c", "result_schema": {}}},
            },
            True,
        ),
    ],
)
def test_a_result_schema_exports_the_result_of_a_task_without_output(action, exports):
    output = read_task(action=action).output

    assert (output and output.source) == ("$: self.result" if exports else None)


def test_child_map_entries_are_sorted_and_take_the_defaults_they_lack():
    entries = {"b": {"name": "c", "version": 0, "result_schema": {}}, "Z": {"name": "c"}}
    action = {"type": "child_map", "version": 4, "result_schema": {}, "children": entries}
    children = read_task(action=action).action.children

    assert [(key, child.process) for key, child in children.items()] == [
        ("Z", ChildRef("c", 4)),
        ("b", ChildRef("c", 0)),
    ]
    assert children["Z"].result_schema is not None
    assert children["b"].result_schema is not children["Z"].result_schema


def test_responses_are_split_into_single_patterns():
    responses = {"2xx": {}, "404 ,410": None}
    declared = read_task(action={**FETCH, "responses": responses}).action.responses

    assert {key: schema is None for key, schema in declared.items()} == {
        "2xx": False,
        "404": True,
        "410": True,
    }


def test_computed_request_fields_are_left_for_run_time():
    action = {
        **FETCH,
        "headers": "$: input.headers",
        "query": {"tag": ["a", 1, True, None, "$: input.tag"], "page": None},
        "accepted_status": ["$: input.status", "${ input.digit }xx", "404"],
    }

    assert not read_task(action=action).action.accepted_status.is_constant


@pytest.mark.parametrize(
    ("timeout", "value"),
    [("90s", parse_duration("90s")), (Decimal("250.9"), 250), (0, 0), (-5, -5), ({"for": 0}, 0)],
)
def test_a_timeout_is_a_duration_or_whole_milliseconds(timeout, value):
    assert read_task(action=FETCH, timeout=timeout).timeout.value == value


def test_a_timeout_shorthand_is_in_utc():
    assert read_task(action=FETCH, timeout=7).timeout == Timer("for", 7, UTC)


def test_an_external_task_may_time_out_at_an_instant_in_a_zone():
    timeout = {"until": "$: input.due", "tz": "+02:00"}
    timer = read_task(action={"type": "external"}, timeout=timeout).timeout

    assert (timer.kind, timer.value.source) == ("until", "$: input.due")
    assert timer.zone.utcoffset(None) == timedelta(hours=2)


@pytest.mark.parametrize(
    ("written", "retry"),
    [
        (0, None),
        ({}, None),
        ({"attempts": 0}, None),
        (3, Retry(3, 1000, 2, None)),
        (Decimal("3.0"), Retry(3, 1000, 2, None)),
        ({"attempts": 1, "delay": "1m 5s", "factor": 1}, Retry(1, 65_000, 1, None)),
        ({"attempts": 1, "delay": Decimal("7.9"), "max_delay": 7}, Retry(1, 7, 2, 7)),
    ],
)
def test_a_retry_takes_its_defaults(written, retry):
    assert read_retry(written) == retry


def test_every_retry_option_may_be_computed():
    retry = read_retry({"attempts": "$: 1", "delay": "$: 2", "factor": "$: 3", "max_delay": "$: 4"})

    options = [retry.attempts, retry.delay_ms, retry.factor, retry.max_delay_ms]
    assert [option.source for option in options] == ["$: 1", "$: 2", "$: 3", "$: 4"]


@pytest.mark.parametrize(
    "rule",
    [
        {"code": ["pre.%", "pre.error"], "retry": 2},
        {"code": ["http.429", "pre.t%"], "not_reached": True, "retry": 2},
        {"code": ["http.timeout", "%"], "retry": 0, "goto": "end"},
        {"goto": "end"},
    ],
)
def test_only_once_allows_rules_that_cannot_repeat_an_effect(rule):
    assert read_task(action=FETCH, only_once=True, on_error=[rule]).only_once


@pytest.mark.parametrize(
    ("pattern", "code", "matches"),
    [
        ("http.5%", "http.503", True),
        ("http.5%", "http.5", True),
        ("%.timeout", "pre.timeout", True),
        ("card_%", "card.lost", False),
        ("http.5", "http.503", False),
        ("HTTP.%", "http.503", False),
        ("a%b%b", "ab", False),
        ("ab%ba", "aba", False),
    ],
)
def test_a_pattern_matches_the_whole_code(pattern, code, matches):
    assert code_matches(pattern, code) is matches


def test_a_stored_definition_loads_although_registration_would_refuse_it():
    risky = {"id": "a", "only_once": True, "action": FETCH, "on_error": [{"retry": 2}]}
    tasks = [{**risky, "switch": "end", "retired_key": 1}, {"id": "island", "switch": "end"}]
    document = {"name": "n" * 300, "tasks": tasks}

    definition = load_definition(document)

    assert len(read_definition(document)[1]) == 3
    assert list(definition.tasks) == ["a", "island"]
    assert definition.first_task.on_error[0].retry.attempts == 2
    assert definition.document is document


def test_loading_something_that_was_never_a_definition_is_an_error():
    with pytest.raises(ValueError, match="not a definition"):
        load_definition({"name": "p"})
