"""Reminders and `on_end`, on the real machine offline."""

from datetime import UTC, datetime, timedelta

import pytest

from stepwell.testing import Failure
from stepwell_engine.machine.side_steps import next_time
from stepwell_schema.time import parse_duration
from tests.testing.test_undo import LOST, OK, REFUSED, at, call, kid, process, spawn, wait

BUSY = {"status": 503}
NEVER = {"after": "1y"}


def send(body=None, **keys):
    return {"action": {"type": "fetch", "url": "http://mail.invalid", "body": body}} | keys


def ask(body="$: wait.count", task=None, **keys):
    return wait("ask", notify=send(body, **keys), **task or {})


def told(**keys):
    return {"on_end": send("$: [instance.process, ending.status, ending.error_code]", **keys)}


@pytest.fixture
def run(load):
    """Run `p`. Each fetch succeeds at once, unless it has outcomes."""

    def run(*documents, commands=(), **outcomes):
        processes = load(*documents)
        tasks = (
            t for one in processes._library.definitions.values() for t in one.all_tasks.values()
        )
        given = {task.id: OK for task in tasks if task.calls}
        given |= {name.replace("__", "."): each for name, each in outcomes.items()}
        return processes.run("p", outcomes=given, commands=list(commands))

    return run


def hours(result, task="ask.notify"):
    return [one.elapsed / timedelta(hours=1) for one in result.requests[task]]


def bodies(result, task="on_end"):
    return [one.body for one in result.requests[task]]


# Reminders


@pytest.mark.parametrize(
    ("keys", "expected"),
    [({}, [0]), ({"every": "2h"}, [0, 2, 4, 6]), ({"every": "2h", "times": 3}, [0, 2, 4])],
)
def test_reminders_come_as_often_as_they_say(run, keys, expected):
    result = run(process(ask(**keys)), ask={"after": "7h"})
    assert (result.status, result.elapsed, result.path) == (
        "completed",
        timedelta(hours=7),
        ["ask"],
    )
    assert hours(result) == expected
    assert bodies(result, "ask.notify") == [n + 1 for n in range(len(expected))]


def test_slow_reminders_do_not_drift_and_those_missed_in_a_pause_are_not_made_up(run):
    commands = [at(3, "pause"), at(9, "resume")]
    outcomes = {"ask": {"after": "13h"}, "ask__notify": {"after": "20s"}}
    result = run(process(ask(every="2h")), commands=commands, **outcomes)
    assert hours(result) == [0, 2, 9, 10, 12]


def test_months_are_counted_from_the_start():
    began, month = datetime(2030, 1, 31, tzinfo=UTC), parse_duration("1mo")
    assert next_time(began, month, datetime(2030, 2, 28, tzinfo=UTC)).day == 31
    assert next_time(began, month, datetime(2130, 2, 1, tzinfo=UTC)).month == 2
    assert next_time(began, month, datetime(9999, 12, 31, 1, tzinfo=UTC)) is None


def test_each_reminder_has_its_own_key_and_speaks_for_the_instance(run):
    body = {"key": "$: task.key", "id": "$: instance.id", "wait": "$: wait", "n": "$: outputs.n"}
    first = {"id": "n", "output": 7}
    outcomes = {"ask": {"after": "90m"}, "ask__notify": [BUSY, OK]}
    failed, again, second = run(process(first, ask(body, every="1h")), **outcomes).requests[
        "ask.notify"
    ]
    assert failed.body == again.body
    assert again.body["key"] != second.body["key"]
    root = second.headers["x-stepwell-root-id"]
    assert second.body["id"] == second.headers["x-stepwell-instance-id"] == root
    assert second.body["n"] == 7
    link = "https://stepwell.example/console/answer/stepwell_link_test"
    assert second.body["wait"] == {"count": 2, "token": f"{root}.1", "url": link}


@pytest.mark.parametrize("body", ["$: wait.count", "$: 1 / (wait.count - 1)"])
def test_a_reminder_that_fails_stops_neither_the_next_nor_the_wait(run, body):
    result = run(process(ask(body, every="1h")), ask={"after": "150m"}, ask__notify=REFUSED)
    assert (result.status, hours(result)[-2:]) == ("completed", [1, 2])


@pytest.mark.parametrize(
    ("task", "keys", "commands"),
    [
        ({"timeout": "3h"}, {}, []),
        ({}, {"timeout": "3h"}, []),
        ({}, {}, [at(3, "cancel")]),
        ({}, {}, [at(3, "signal", task="ask")]),
        ({}, {}, [at(3, "supply", task="ask")]),
        ({}, {}, [at(3, "pause"), at(4, "signal", task="ask"), at(5, "resume")]),
    ],
)
def test_reminders_stop_however_the_wait_ends(run, task, keys, commands):
    later = {"id": "later", "action": {"type": "delay", "for": "9h"}}
    document = process(ask(every="2h", task=task), later, **keys)
    result = run(document, commands=[*commands, at(50, "pause", refused=True)])
    assert hours(result) == [0, 2]


def test_a_reminder_in_flight_is_not_tried_again_after_the_wait(run):
    result = run(process(ask()), ask={"after": "5s"}, ask__notify=BUSY | {"after": "9s"})
    assert hours(result) == [0]


def test_each_pass_of_a_loop_counts_from_one(run):
    again = [{"case": "self.result == 1", "goto": "$ask"}, {"goto": "end"}]
    answers = [{"result": 1, "after": "90m"}, {"result": 2, "after": "90m"}]
    result = run(process(ask(every="1h", task={"switch": again})), ask=answers)
    assert (hours(result), bodies(result, "ask.notify")) == ([0, 1, 1.5, 2.5], [1, 2, 1, 2])


def test_endless_reminders_do_not_hide_a_wait_that_never_ends(run):
    with pytest.raises(Failure, match=r'can never end:\n  task "ask" of "p" waits'):
        run(process(ask(every="1s")), commands=[{"at": "3s", "do": "resume", "refused": True}])


def by_child(**keys):
    return wait("ask", notify={"action": {"type": "child", "name": "kid"}} | keys)


def test_a_reminders_child_is_stopped_and_undone_with_the_wait(run):
    documents = process(by_child()), kid(call("a"), wait("w"))
    commands = [at(1, "pause"), at(2, "signal", task="ask"), at(3, "resume")]
    result = run(*documents, commands=commands, w=NEVER)
    assert (result.status, hours(result, "a.undo"), result.pending_undos) == ("completed", [2], 0)


def test_a_reminders_child_is_undone_if_it_fails_and_never_if_it_completes(run):
    documents = process(by_child(every="1h")), kid(call("a"), call("b", undo=False))
    result = run(*documents, ask={"after": "150m"}, b=[OK, {"status": 500}, OK])
    assert (hours(result, "a"), hours(result, "a.undo")) == ([0, 1, 2], [1])
    assert (result.status, result.pending_undos) == ("completed", 0)


def test_a_reminders_child_whose_outcome_is_unknown_is_left_for_a_person(run):
    documents = process(by_child()), kid(call("a"))
    assert run(*documents, ask={"after": "1h"}, a=LOST).held
    repaired = run(
        *documents, commands=[at(2, "retry", process="kid")], ask={"after": "1h"}, a=[LOST, OK]
    )
    assert (repaired.status, repaired.held) == ("completed", False)


def test_an_external_reminder_takes_a_signal_by_its_name(run):
    task = wait("ask", notify={"action": {"type": "external"}, "every": "2h"})
    signal = {"task": "ask.notify"}
    commands = [
        {"at": "30m", "do": "signal", **signal},
        at(1, "signal", refused="not under way", **signal),
    ]
    result = run(process(task), commands=commands, ask={"after": "9h"})
    assert (result.status, hours(result)) == ("completed", [0, 2])


# on_end


@pytest.mark.parametrize(
    ("last", "commands", "expected"),
    [
        ("end", [], ["completed", None, None, {"n": 1}]),
        ([{"raise": {"code": "no", "message": "m"}}], [], ["raised", "no", "m", None]),
        ([{"panic": {"code": "no", "message": "m"}}], [], ["failed", "no", "m", None]),
        ("end", [at(1, "cancel")], ["cancelled", None, None, None]),
    ],
)
def test_on_end_is_told_how_the_instance_ended(run, last, commands, expected):
    document = process(wait(switch=last), output={"n": 1}, on_end=send("$: ending"))
    result = run(document, commands=commands, wait={"after": "2h"}, on_end=[BUSY, REFUSED])
    ending = dict(zip(("status", "error_code", "error", "output"), expected, strict=True))
    assert bodies(result) == [ending] * 2
    assert result.status == ending["status"]


def test_when_chooses_the_endings(run):
    document = process(call("a", undo=False), **told(when='ending.status == "failed"'))
    assert bodies(run(document)) == []
    assert bodies(run(document, a=REFUSED)) == [["p", "failed", "http.400"]]


def test_on_end_holds_up_no_parent_and_outlasts_a_timeout(run):
    documents = process(spawn(kind="child")), kid({"id": "t"}, timeout="1s", **told())
    result = run(*documents, on_end=[BUSY | {"after": "9s"}, OK])
    assert (result.status, result.elapsed, len(bodies(result))) == ("completed", timedelta(), 2)


def test_it_runs_again_after_a_retry_but_not_after_an_abandon(run):
    document = process(call("a"), call("b"), **told())
    commands = [at(1, "retry"), at(2, "abandon")]
    result = run(document, commands=commands, b=LOST)
    assert (hours(result, "on_end"), result.undone) == ([0, 1], ["a"])


def test_it_runs_after_a_failed_undo_and_again_when_that_is_repaired(run):
    document = process(call("a"), call("b"), **told())
    result = run(document, commands=[at(1, "retry")], b=REFUSED, a__undo=[REFUSED, OK])
    assert bodies(result) == [["p", "failed", "undo.failed"], ["p", "failed", "http.400"]]


def test_a_completed_child_is_not_told_again_when_it_is_undone(run):
    documents = process(spawn(kind="child"), call("b")), kid(call("a"), **told())
    result = run(*documents, commands=[at(1, "retry")], b=REFUSED, a__undo=[REFUSED, OK])
    assert (bodies(result), result.undone) == ([["kid", "completed", None]], ["kid.a"])


@pytest.mark.parametrize("repair", ["retry", "abandon"])
def test_a_child_that_told_of_a_failed_undo_tells_its_own_ending_after_the_repair(run, repair):
    documents = process(spawn(kind="child")), kid(call("a"), wait(), **told())
    commands = [at(1, "cancel"), at(2, repair)]
    result = run(*documents, commands=commands, wait={"after": "9h"}, a__undo=[REFUSED, OK])
    assert bodies(result) == [["kid", "failed", "undo.failed"], ["kid", "cancelled", None]]


def deep(**keys):
    """The failure is two levels down, while a sibling of its parent waits for five hours."""
    children = {"a": {"name": "middle"}, "b": {"name": "slow"}}
    return (
        process({"id": "both", "action": {"type": "child_map", "children": children}}, **keys),
        process(spawn(kind="child"), name="middle"),
        process({"id": "d", "action": {"type": "delay", "for": "5h"}}, name="slow"),
        kid(call("a"), call("b"), **told()),
    )


@pytest.mark.parametrize(
    ("keys", "commands", "hour", "undone"),
    [
        ({}, [], 5 + 9 / 3600, ["kid.a"]),
        ({"on_failure": "hold"}, [], 5, []),
        ({"on_failure": "hold"}, [at(6, "abandon")], 5, ["kid.a"]),
        ({}, [at(1, "cancel", undo=False)], 1, []),
    ],
)
def test_a_failed_child_is_told_once_its_undos_are_run_held_or_dropped(
    run, keys, commands, hour, undone
):
    result = run(*deep(**keys), commands=commands, b=REFUSED, a__undo={"after": "9s"})
    assert (hours(result, "on_end"), result.undone) == ([pytest.approx(hour)], undone)
    assert bodies(result) == [["kid", "failed", "http.400"]]


def test_a_child_that_is_set_apart_is_told_at_once(run):
    documents = (
        process(spawn(over=[1], join="settled"), wait()),
        kid(call("a"), call("b"), **told()),
    )
    assert hours(run(*documents, b=LOST, wait={"after": "1h"}), "on_end") == [0]


def test_side_tasks_that_no_run_began_are_reported(load):
    processes = load(process(ask(), **told(when="ending.status == 'failed'")))
    processes.run("p", outcomes={"ask": {"after": "1h"}, "ask.notify": OK})
    assert [line.rpartition(" ")[2] for line in processes.untaken()] == ["on_end"]
