"""Each fault is reported once, at its place."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

from stepwell_schema.definition import (
    keys,
    load_definition,
    read_definition,
)
from stepwell_schema.definition.reader import MAX_RAISE_CODES, MAX_TASKS, MAX_WILDCARD_PATTERNS
from stepwell_schema.problems import path_text

FETCH = {"type": "fetch", "url": "https://bank.example/"}
CHILD = {"type": "child", "name": "kid"}
EXTERNAL = {"type": "external"}
STOP = {"code": "no_funds", "message": "The account is empty"}
TABLES = [table for table in vars(keys).values() if isinstance(table, keys.Table)]


def problems_of(*tasks, **top):
    return read_definition({"name": "p", "tasks": list(tasks), **top})[1]


def assert_task_refused(fields, place, words):
    (problem,) = problems_of({"id": "pay", "switch": "end", **fields})
    assert (problem.task, path_text(problem.path[2:])) == ("pay", place)
    assert words in problem.message


@pytest.mark.parametrize(
    ("document", "field", "rule"),
    [
        ({"tasks": [{"id": "t", "switch": "end"}]}, "name", "required"),
        ({"name": "", "tasks": [{"id": "t", "switch": "end"}]}, "name", "required"),
        ({"name": 7, "tasks": [{"id": "t", "switch": "end"}]}, "name", None),
        ({"name": "p", "tasks": None}, "tasks", "required"),
        ({"name": "p", "tasks": []}, "tasks", "min"),
        ({"name": "p", "tasks": [{"id": "", "switch": "end"}]}, "tasks[0].id", "required"),
        ({"name": "p", "tasks": ["t"]}, "tasks[0]", None),
        ([], "", None),
    ],
)
def test_there_is_no_definition_without_a_name_and_a_task(document, field, rule):
    definition, (problem,) = read_definition(document)

    assert (definition, path_text(problem.path), problem.rule) == (None, field, rule)


@pytest.mark.parametrize(
    ("fields", "field", "rule"),
    [
        ({"switch": None}, "switch", "required"),
        ({"switch": ""}, "switch", "required"),
        ({"switch": []}, "switch", "min"),
        ({"switch": [{"panic": {**STOP, "message": ""}}]}, "switch[0].panic.message", "required"),
        ({"switch": [{"raise": {"message": "m"}}]}, "switch[0].raise.code", "required"),
        ({"action": {}}, "action.type", "required"),
        ({"action": {"type": "fetch"}}, "action.url", "required"),
        ({"action": {"type": "child_map", "children": {}}}, "action.children", "min"),
        (
            {"action": {"type": "child_map", "children": {"a": {}}}},
            "action.children.a.name",
            "required",
        ),
        ({"action": {"type": "child_list", "name": "kid"}}, "action.over", "required"),
    ],
)
def test_a_missing_or_empty_field_carries_its_rule(fields, field, rule):
    (problem,) = problems_of({"id": "t", "switch": "end", **fields})

    assert (path_text(problem.path), problem.rule) == (f"tasks[0].{field}", rule)


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ({"ouptut": 1}, "ouptut", 'did you mean "output"?'),
        ({"zzz": None}, "zzz", "it takes id, "),
        ({"only_once": "yes"}, "only_once", "must be a boolean, not a string"),
        ({"description": 3}, "description", "put it in quotes"),
        ({"output": {"a": "$: 1 +"}}, "output.a", ""),
        ({"action": "fetch"}, "action", "must be an object"),
        ({"action": {"type": "fecth"}, "timeout": 5}, "action.type", 'did you mean "fetch"?'),
        ({"action": {"type": "sms"}}, "action.type", "use one of fetch, "),
        ({"action": {**FETCH, "over": []}}, "action.over", "in a fetch action"),
        ({"action": {**FETCH, "x-note": 1}}, "action.x-note", "unknown key"),
        ({"action": {**CHILD, "version": -1}}, "action.version", "from 0"),
        ({"action": {**CHILD, "version": 2**31}}, "action.version", "limit"),
        ({"action": {**CHILD, "version": Decimal("1.5")}}, "action.version", "not a fraction"),
        ({"action": {**CHILD, "version": True}}, "action.version", "not a boolean"),
        ({"action": {**CHILD, "name": "a\x00"}}, "action.name", "control character"),
        ({"action": {**CHILD, "type": "child_list", "over": "${ x }"}}, "action.over", "a list"),
        ({"action": {"type": "child_map", "children": {"a": None}}}, "action.children.a", "null"),
        ({"action": {**EXTERNAL, "raises": {"Busy": None}}}, "action.raises.Busy", "valid code"),
        ({"action": {**EXTERNAL, "raises": {"busy": 1}}}, "action.raises.busy", "schema"),
    ],
)
def test_a_faulty_task_or_action_is_refused(fields, place, words):
    assert_task_refused(fields, place, words)


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ({"url": ["a"]}, "url", "must be a string"),
        ({"method": True}, "method", "must be a string"),
        ({"headers": "Accept: */*"}, "headers", "an object or a `$:` expression"),
        ({"headers": {"Age": 5}}, "headers.Age", "put it in quotes"),
        ({"query": ["a"]}, "query", "must be an object"),
        ({"query": {"a": {}}}, "query.a", "not an object"),
        ({"query": {"a": [[]]}}, "query.a[0]", "not a list"),
        ({"accepted_status": "2xx"}, "accepted_status", "must be a list"),
        ({"accepted_status": ["$: 'x'", 204]}, "accepted_status[1]", "put it in quotes"),
        ({"accepted_status": ["6xx"]}, "accepted_status[0]", '"6xx" is not a status'),
        ({"accepted_status": ["200\n"]}, "accepted_status[0]", "is not a status"),
        ({"responses": {}, "result_schema": {}}, "responses", "result_schema"),
        ({"responses": {"200,": {}}}, 'responses["200,"]', '"" is not a status'),
        ({"responses": {"2xx,301": {}}}, 'responses["2xx,301"]', "mixes 2xx"),
        ({"responses": {"410,410": {}}}, 'responses["410,410"]', "410 is declared twice"),
        ({"responses": {"4xx": None, " 4xx": {}}}, 'responses[" 4xx"]', "declared twice"),
    ],
)
def test_a_faulty_fetch_is_refused(fields, place, words):
    assert_task_refused({"action": {**FETCH, **fields}}, f"action.{place}", words)


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ({"timeout": "1s"}, "timeout", "only a fetch or an external"),
        ({"action": CHILD, "timeout": 1}, "timeout", "only a fetch or an external"),
        ({"action": FETCH, "timeout": True}, "timeout", "not a boolean"),
        ({"action": FETCH, "timeout": "soon"}, "timeout", "soon"),
        ({"action": FETCH, "timeout": "${ 1 + }s"}, "timeout", "expected a value"),
        (
            {"action": FETCH, "on_error": [{"retry": {"attempts": 1, "delay": "${ 1 }s"}}]},
            "on_error[0].retry.delay",
            "`${ }` cannot be used",
        ),
        ({"action": FETCH, "timeout": {"until": 1}}, "timeout.until", "only an external"),
        ({"action": EXTERNAL, "timeout": {}}, "timeout", "needs one of"),
        ({"action": EXTERNAL, "timeout": {"for": 1, "until": 1}}, "timeout", "only one of"),
        ({"action": {"type": "delay", "tz": "UTC"}}, "action", "needs one of"),
        ({"action": {"type": "delay", "untill": 1}}, "action.untill", 'did you mean "until"?'),
        ({"action": {"type": "delay", "for": []}}, "action.for", "not a list"),
        ({"action": {"type": "delay", "until": "noon"}}, "action.until", "noon"),
        ({"action": {"type": "delay", "for": 1, "tz": "EST"}}, "action.tz", "EST"),
    ],
)
def test_a_faulty_time_is_refused(fields, place, words):
    assert_task_refused(fields, place, words)


@pytest.mark.parametrize(
    ("switch", "place", "words"),
    [
        ("next", "switch", "after the last task"),
        ("$pya", "switch", 'no task "pya"; did you mean "pay"?'),
        ("pay", "switch", 'did you mean "$pay"?'),
        ("$end", "switch", 'write "end" without the $'),
        ("edn", "switch", 'did you mean "end"?'),
        ({"goto": "end"}, "switch", "a string or a list"),
        (["end"], "switch[0]", "a case must be an object"),
        ([{}], "switch[0]", "needs one of goto"),
        ([{"goto": ""}], "switch[0].goto", "is not a target"),
        ([{"gotto": "end"}], "switch[0].gotto", 'did you mean "goto"?'),
        ([{"goto": "end", "panic": STOP}], "switch[0]", "not goto and panic"),
        ([{"case": "true", "goto": "end"}], "switch[0]", "must be a catch-all"),
        ([{"goto": "end"}, {"goto": "end"}], "switch[0]", "only the last case"),
        ([{"cas": "true", "goto": "end"}, {"goto": "end"}], "switch[0].cas", 'mean "case"?'),
        ([{"case": True, "goto": "end"}, {"goto": "end"}], "switch[0].case", "in quotes"),
        ([{"case": "", "goto": "end"}, {"goto": "end"}], "switch[0].case", ""),
        ([{"raise": "no_funds"}], "switch[0].raise", "must be an object"),
        ([{"raise": {**STOP, "code": "a.b"}}], "switch[0].raise.code", '"a.b" is not a valid'),
        ([{"raise": {**STOP, "code": "a\n"}}], "switch[0].raise.code", "is not a valid"),
        ([{"raise": {**STOP, "message": 5}}], "switch[0].raise.message", "must be a string"),
        ([{"case": "true", "panic": STOP}, {"raise": STOP}], "switch[0].panic.code", "no_funds"),
    ],
)
def test_a_faulty_switch_is_refused(switch, place, words):
    assert_task_refused({"switch": switch}, place, words)


@pytest.mark.parametrize(
    ("rules", "place", "words"),
    [
        ({"goto": "end"}, "", "must be a list"),
        ([None], "[0]", "must be an object"),
        ([{"code": "pre.%"}, {}], "[0].code", "must be a list"),
        ([{"code": ["%", "\t"]}], "[0].code[1]", "blank"),
        ([{"code": [503]}], "[0].code[0]", "must be a string"),
        ([{"code": []}, {"code": ["%"]}], "[0]", "must be the last rule"),
        ([{"cod": ["a"]}, {}], "[0].cod", 'did you mean "code"?'),
        ([{"goto": "next"}], "[0].goto", 'cannot go to "next"'),
        ([{"goto": "end", "raise": STOP}], "[0]", "only one of"),
        ([{"retry": -2}], "[0].retry", "at least 0"),
        ([{"retry": Decimal("0.5")}], "[0].retry", "a whole number"),
        ([{"retry": "$: 2"}], "[0].retry", "a whole number or an object"),
        ([{"retry": {"attempts": "2", "factor": 3}}], "[0].retry.attempts", "not a string"),
        ([{"retry": {"attempts": -1, "factor": 3}}], "[0].retry.attempts", "at least 0"),
        ([{"retry": {"attempts": 0, "factor": 3}}], "[0].retry", "above 0"),
        ([{"retry": {"max_delay": "1h"}}], "[0].retry", "above 0"),
    ],
)
def test_a_faulty_rule_is_refused(rules, place, words):
    assert_task_refused({"action": FETCH, "on_error": rules}, f"on_error{place}", words)


@pytest.mark.parametrize(
    ("options", "key", "words"),
    [
        ({"factor": Decimal("0.99")}, "factor", "at least 1"),
        ({"delay": "0s"}, "delay", "at least 1 ms"),
        ({"delay": Decimal("0.9")}, "delay", "at least 1 ms"),
        ({"delay": "1w", "max_delay": 5}, "delay", "only the units"),
        ({"delay": "$: 1", "max_delay": -1}, "max_delay", "at least 1 ms"),
        ({"delay": "1m", "max_delay": 59_999}, "max_delay", "below `delay`"),
        ({"max_delay": "999ms"}, "max_delay", "1000 ms by default"),
    ],
)
def test_a_retry_option_out_of_bounds_is_refused(options, key, words):
    rules = [{"retry": {"attempts": 1, **options}}]
    assert_task_refused({"action": FETCH, "on_error": rules}, f"on_error[0].retry.{key}", words)


@pytest.mark.parametrize(
    ("rule", "place", "words"),
    [
        ({"not_reached": True}, "", "every code"),
        ({"code": ["pre.%", "http.502"]}, ".code[1]", "unless the rule has `not_reached"),
        ({"code": ["http.502"], "retry": {"attempts": "$: 0"}}, ".code[0]", "http.502"),
        ({"code": ["pre%"], "not_reached": True}, ".code[0]", "exact codes"),
        *[
            ({"code": [code], "not_reached": True}, ".code[0]", "may have been done")
            for code in (
                "http.timeout",
                "http.disconnected",
                "external.timeout",
                "external.lost",
                "only_once.interrupted",
            )
        ],
    ],
)
def test_only_once_refuses_a_retry_that_could_repeat_an_effect(rule, place, words):
    fields = {"only_once": True, "action": FETCH, "on_error": [{"retry": 1, **rule}]}
    assert_task_refused(fields, f"on_error[0]{place}", words)


@pytest.mark.parametrize(("key", "value"), [("retry", 1), ("not_reached", True)])
def test_a_child_task_takes_no_retry(key, value):
    fields = {"only_once": True, "action": CHILD, "on_error": [{key: value}]}
    assert_task_refused(fields, f"on_error[0].{key}", "child task")


@pytest.mark.parametrize(
    ("second_id", "words"),
    [
        ("a", "already the id of tasks[0]"),
        ("end", "reserved"),
        ("next", "reserved"),
        ("x" * 256, "limit of 255"),
        (None, "required"),
    ],
)
def test_a_faulty_id_is_refused(second_id, words):
    (problem,) = problems_of({"id": "a", "switch": "next"}, {"id": second_id, "switch": "end"})

    assert problem.path == ("tasks", 1, "id")
    assert words in problem.message


def test_tasks_that_only_reach_each_other_are_unreachable():
    problems = problems_of(
        {"id": "a", "switch": "end"}, {"id": "b", "switch": "next"}, {"id": "c", "switch": "$b"}
    )

    assert [problem.task for problem in problems if "unreachable" in problem.message] == ["b", "c"]


@pytest.mark.parametrize(
    "fields",
    [
        {"switch": "$shpi"},
        {"switch": "ship"},
        {"switch": None},
        {"switch": [{"got": "$ship"}]},
        {"switch": [{"goto": ["$ship"]}]},
        {"on_eror": [{"goto": "$ship"}]},
        {"on_error": {"goto": "$ship"}},
        {"on_error": [{"go_to": "$ship"}]},
        {"on_error": [{"goto": "next"}]},
    ],
)
def test_a_faulty_route_does_not_make_its_target_unreachable(fields):
    problems = problems_of({"id": "a", "switch": "end", **fields}, {"id": "ship", "switch": "end"})

    assert [problem.task for problem in problems] == ["a"]


def test_one_pass_reports_every_problem():
    problems = problems_of(
        {"id": "a", "action": {"type": "fetch", "body": "$: ("}, "timeout": "1", "switch": "end"},
        {"id": "b", "switch": "end"},
        name=None,
        input_schema={"type": "text"},
        config_schema={"type": "array"},
        output="${",
    )

    assert {path_text(problem.path[:4]).removesuffix(".type") for problem in problems} == {
        "name",
        "input_schema",
        "config_schema",
        "tasks[0].action.url",
        "tasks[0].action.body",
        "tasks[0].timeout",
        "tasks[1]",
        "output",
    }


def test_the_number_of_tasks_is_limited_at_registration_only():
    tasks = [{"id": f"t{n}", "switch": "next"} for n in range(MAX_TASKS)]
    tasks.append({"id": "last", "switch": "end"})

    assert problems_of(*tasks[1:]) == []
    assert f"limit of {MAX_TASKS} tasks" in problems_of(*tasks)[0].message
    assert len(load_definition({"name": "p", "tasks": tasks}).tasks) == MAX_TASKS + 1


def test_the_numbers_of_raise_codes_and_wildcard_patterns_are_limited():
    raises = [
        {"code": ["%"], "raise": {**STOP, "code": f"c{n}"}} for n in range(MAX_RAISE_CODES + 1)
    ]
    patterns = [{"code": ["%" * (n + 1) for n in range(MAX_WILDCARD_PATTERNS + 1)]}]

    for rules in (raises, patterns):
        (problem,) = problems_of({"id": "t", "action": FETCH, "on_error": rules, "switch": "end"})
        assert "limit of 1000 different" in problem.message


def test_suggestions_stop_when_there_are_very_many_problems():
    problems = problems_of(*[{"id": f"task{n}", "switch": f"$tsak{n}"} for n in range(300)])

    assert len(problems) == 300
    assert "did you mean" in problems[0].message
    assert "did you mean" not in problems[-1].message


def test_a_number_too_long_to_write_out_is_refused():
    task = {"id": "t", "action": {"type": "delay", "for": Decimal("1e999999999")}, "switch": "end"}

    assert "digits" in problems_of(task)[0].message


def test_the_manual_names_every_key():
    page = (Path(__file__).parents[2] / "docs" / "definitions.md").read_text()

    assert {name for table in TABLES for name in table.keys} <= set(re.findall(r"`(\S+?)`", page))
