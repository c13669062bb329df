import pytest

from stepwell.rules import InvalidMessage, Outcome, RuleError, Ruleset
from tests.rules.builders import check, codes, put, rule, task, trail, var


def act(ctx, ending):
    if ending == "error":
        raise RuleError("BROKEN", "it broke")
    if ending == "add_error":
        return ctx.add_error("NOTED", "a note")
    return Outcome[ending] if isinstance(ending, str) else ending


FLAGS = {"terminal": {"terminal": True}, "halt_on": {"halt_on": "failure"}, "neither": {}}
TOLERATED = {"continue_on_error": True}
STATUS = ["TASK_STATUS_ERROR"]
# The ending, the task's fields, its status and errors, then what follows under each of FLAGS.
TABLE = [
    (400, {"condition": False}, None, [], "next next next"),
    ("SKIP", {}, None, [], "next next next"),
    (None, {}, 200, [], "halt next next"),
    ("SUCCESS", {}, 200, [], "halt next next"),
    (299, {}, 299, [], "halt next next"),
    (399, {}, 399, [], "halt next next"),
    ("HALT", {}, 299, [], "halt halt halt"),
    (400, {}, 400, [], "reject reject next"),
    (499, {}, 499, [], "reject reject next"),
    (500, TOLERATED, 500, STATUS, "reject reject next"),
    (503, {}, 503, STATUS, "error error error"),
    ("error", TOLERATED, 500, ["BROKEN"], "reject reject next"),
    ("error", {}, 500, ["BROKEN"], "error error error"),
    ("add_error", {}, 200, ["NOTED"], "halt next next"),
]
LATER = rule(put("later", {}), id="later")


@pytest.mark.parametrize("rule_goes_on", [False, True])
@pytest.mark.parametrize("sweeps", [1, 2])
@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize(("ending", "fields", "status", "errors", "effects"), TABLE)
def test_each_ending_halts_as_its_flag_says(
    ending, fields, status, errors, effects, flag, sweeps, rule_goes_on
):
    effect = dict(zip(FLAGS, effects.split(), strict=True))[flag]
    first = rule(
        task("t", "act", ending, **fields, **FLAGS[flag]),
        put("after", {}),
        continue_on_error=rule_goes_on,
        loop={"max": sweeps} if sweeps > 1 else None,
    )
    result = Ruleset([first, LATER], functions={"act": act}).run()

    own, later = [("t", status)] if status else [], [("later", 200)]
    failed = [*errors, "WORKFLOW_ERROR"]
    expected = {
        "next": ("ok", [*own, ("after", 200)] * sweeps + later, errors * sweeps),
        "halt": ("ok", own + later, errors),
        "reject": ("rejected", own + later, errors),
        "error": ("ok", own * sweeps + later, failed * sweeps)
        if rule_goes_on
        else ("error", own, failed),
    }[effect]
    assert (result.outcome, trail(result), codes(result.errors)) == expected
    assert codes(result.causes) == ([] if result.outcome == "ok" else errors or STATUS)


@pytest.mark.parametrize("loop", [None, {"max": 2}])
@pytest.mark.parametrize("flag", FLAGS.values())
def test_a_task_in_a_skipped_group_halts_nothing(flag, loop):
    group = {"id": "g", "condition": False, "terminal": True, "tasks": [check("t", False, **flag)]}
    result = Ruleset(rule(group, put("after", {}), loop=loop)).run()
    assert trail(result) == [("after", 200)] * (2 if loop else 1)


def test_an_entered_terminal_group_ends_the_loop_and_is_no_rejection():
    group = {"id": "g", "terminal": True, "tasks": [check("t", False)]}
    result = Ruleset(rule(group, put("after", {}), loop={"max": 3})).run()
    assert (result.outcome, trail(result)) == ("ok", [("t", 400)])


def test_the_causes_are_those_of_the_first_task_that_rejected():
    rules = [rule(check("t", False, text, halt_on="failure")) for text in ("first", "second")]
    assert [cause["message"] for cause in Ruleset(rules).run().causes] == ["first"]


def test_a_loop_keeps_its_own_count_and_leaves_the_one_that_stopped_it():
    seen = {"merge": [{"var": ["data.seen", []]}, var("temp_data.at.i")]}
    loop = {"init": -1, "increment": 4, "max": 6, "counter": "at.i"}
    result = Ruleset(rule(put("t", {"data.seen": seen, "temp_data.at.i": 99}), loop=loop)).run()
    assert (result.data, result.temp_data) == ({"seen": [-1, 3]}, {"at": {"i": 7}})
    assert [entry["loop_counter"] for entry in result.audit_trail] == [-1, 3]


def test_priority_channel_status_and_rollout_choose_the_rules():
    ruleset = Ruleset(
        [
            rule(put("last", {}), priority=1),
            rule(put("paused", {}), status="paused"),
            rule(put("archived", {}), status="archived", channel="web"),
            rule(put("web", {}), channel="web"),
            rule(put("some", {}), rollout={"bucket_start": 10, "bucket_end": 20}),
        ]
    )

    def ran(**message):
        return [task_id for task_id, _ in trail(ruleset.run(**message))]

    assert ran(bucket=19) == ["web", "some", "last"]
    assert ran(channel="web") == ["web"]
    assert ran(channel="default", bucket=10) == ["some", "last"]
    assert ran(channel="default", bucket=20) == ["last"]
    with pytest.raises(InvalidMessage, match='bucket: is required, since rule "r" has a rollout'):
        ran()


def test_a_paused_rollout_needs_no_bucket():
    paused = rule(put("t", {}), status="paused", rollout={"bucket_start": 0, "bucket_end": 50})
    assert Ruleset(paused).run().audit_trail == []


def test_the_trace_lists_what_ran_and_what_was_skipped():
    group = {"id": "g", "condition": False, "tasks": [put("member", {})]}
    rules = [rule(put("t", {}), group, loop={"max": 1}), rule(put("t", {}), id="off", condition=0)]
    assert Ruleset(rules).run(trace=True).as_dict()["trace"] == [
        {"workflow_id": "r", "task_id": "t", "result": "executed", "loop_counter": 0},
        {"workflow_id": "r", "task_id": "member", "result": "skipped", "loop_counter": 0},
        {"workflow_id": "off", "task_id": None, "result": "skipped"},
    ]


@pytest.mark.parametrize(
    ("before", "kept"),
    [({}, []), ({"a": 1}, []), ({"a": {"b": {}}}, []), ({"a": {"b": [1, 2]}}, [2])],
)
def test_the_error_context_keeps_the_newest_errors(before, kept):
    tasks = rule(check("c", False), put("m", {"data.x": {"throw": "x"}}))
    result = Ruleset(tasks, error_context_path="data.a.b", error_context_limit=3).run(data=before)
    assert result.data["a"]["b"] == [
        *kept,
        {"workflow_id": "r", "task_id": "c", "code": "VALIDATION_ERROR", "status": 400},
        {"workflow_id": "r", "task_id": "m", "code": "TASK_STATUS_ERROR", "status": 500},
    ]
