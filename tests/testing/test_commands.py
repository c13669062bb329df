"""Signals and an operator's commands in offline runs."""

from datetime import timedelta

import pytest

from stepwell.testing import Failure, InvalidTest

ASK = "tasks: [{id: ask, action: {type: external}, switch: end}]"
PAY = """
tasks: [{id: pay, only_once: true, action: {type: fetch, url: 'http://b.invalid'}, switch: end}]
"""
TWO = "tasks: [{id: all, action: {type: child_list, name: kid, over: '$: [1, 2]'}, switch: end}]"
KID = f"name: kid\n{ASK}"


def at(time, do, **more):
    return {"at": time, "do": do, **more}


def test_a_signal_answers_one_child_and_a_stuck_run_names_the_rest(load):
    processes = load(TWO, KID)
    both = [at("1h", "signal", task="kid.ask", instance=1), at("2h", "signal", task="kid.ask")]
    result = processes.run("p", commands=both)
    assert (result.status, result.elapsed) == ("completed", timedelta(hours=2))
    with pytest.raises(Failure, match='never end:\n  task "ask" of "kid" waits for an outcome'):
        processes.run("p", commands=both[:1])
    with pytest.raises(Failure, match='2 instances of "kid" are unsettled'):
        processes.run("p", commands=both[1:])
    with pytest.raises(Failure, match='no instance 2 of "kid"'):
        processes.run("p", commands=[both[0] | {"instance": 2}])


@pytest.mark.parametrize(("do", "status"), [("pause", "paused"), ("cancel", "cancelled")])
def test_a_run_may_end_paused_or_cancelled(load, do, status):
    result = load(TWO, KID).run("p", commands=[at("1h", do)])
    assert (result.status, result.elapsed) == (status, timedelta(hours=1))


def test_a_refusal_fails_the_test_unless_it_is_expected(load):
    def run(*commands):
        return load(PAY).run("p", outcomes={"pay": [{"status": 500}, {}]}, commands=commands)

    with pytest.raises(Failure, match=r"commands\[0\] \(retry at 1h\) was refused: .* only_once"):
        run(at("1h", "retry"))
    with pytest.raises(Failure, match='but not with "paused"'):
        run(at("1h", "retry", refused="paused"))
    with pytest.raises(Failure, match="was accepted"):
        run(at("1h", "retry", force=True, refused=True))
    result = run(at("1h", "retry", refused="force"), at("2h", "retry", force=True))
    assert (result.status, len(result.requests["pay"])) == ("completed", 2)


def test_a_call_that_is_interrupted_during_a_pause_is_not_sent_again(load):
    outcomes = {"pay": [{"error": "only_once.interrupted", "after": "5s"}, {}]}
    result = load(PAY).run("p", outcomes=outcomes, commands=[at("1s", "pause"), at("1h", "resume")])
    assert (result.error_code, len(result.requests["pay"])) == ("only_once.interrupted", 1)


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("pause", "must be a list"),
        (["pause"], "must be an object, such as"),
        ([{"do": "pause"}], "at: is required"),
        ([at("2h", "pause"), at("1h", "resume")], "before the command above"),
        ([at("1h", "pause", force=True)], "force: unknown field"),
        ([at("1h", "retry", force="yes")], "must be a boolean"),
        ([at("1h", "retry", refused=1)], "must be true, or words"),
        ([at("1h", "signal", task="all")], "not an external task.*kid.ask"),
        ([at("1h", "signal", task="kid.ask", instance=-1)], "at least 0"),
        ([at("1h", "signal", task="kid.ask", error="external.lost")], "not an error of this task"),
        ([at("1h", "cancel", undo="no")], "undo: must be a boolean"),
        ([at("1h", "cancel", process="kid")], "process: unknown field"),
        ([at("1h", "abandon", undo=0)], "undo: must be a boolean"),
        ([at("1h", "abandon", force=True)], "force: unknown field"),
        ([at("1h", "abandon", process="kit")], 'not a process.*"kid"'),
        ([at("1h", "retry", instance=0)], "process: is required"),
        ([at("1h", "retry", process="kid", instance="1")], "at least 0"),
        ([at("1h", "supply")], "task: is required"),
        ([at("1h", "supply", task="ask")], "not a task.*kid.ask"),
        ([at("1h", "supply", task="all", result=1)], "an output for each child"),
        ([at("1h", "supply", task="kid.ask", result=1, error="no")], "cannot stand beside error"),
        ([at("1h", "supply", task="kid.ask", error="engine.panic")], "Stepwell's own"),
    ],
)
def test_a_wrong_command_is_refused(load, commands, message):
    with pytest.raises(InvalidTest, match=message):
        load(TWO, KID).run("p", commands=commands)
