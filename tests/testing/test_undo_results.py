"""What an offline run says of undos and holds, and how timeouts and joins end its waits."""

from datetime import timedelta
from pathlib import Path

import pytest

from stepwell.testing import Failure, InvalidTest, load_tests
from tests.testing.test_undo import LOST, OK, REFUSED, at, call, kid, process, spawn, wait

BY_HAND = {"action": {"type": "external"}}


def left(result):
    return result.undone, result.pending_undos, result.held


def test_a_result_lists_the_undos_of_the_whole_tree_in_order(load):
    processes = load(process(call("a"), spawn(over=[1, 2]), call("b"), call("c")), kid(call("k")))
    outcomes = dict.fromkeys(["a", "b", "k", "a.undo", "b.undo", "k.undo"], OK)

    def run(changed, *commands):
        return left(processes.run("p", outcomes=outcomes | changed, commands=commands))

    assert run({"c": OK}) == ([], 0, False)
    assert run({"c": REFUSED}) == (["b", "kid.k", "kid.k", "a"], 0, False)
    assert run({"c": LOST}) == ([], 4, True)
    assert run({"c": LOST}, at(1, "abandon", undo=False)) == ([], 0, False)
    stuck = {"c": REFUSED, "a.undo": REFUSED}
    assert run(stuck) == (["b", "kid.k", "kid.k"], 1, True)
    assert run(stuck, at(1, "supply", task="a.undo")) == (["b", "kid.k", "kid.k", "a"], 0, False)


def test_an_undo_is_untaken_until_its_action_has_begun(load):
    by_child = {"action": {"type": "child", "name": "kid"}}
    tasks = call("a"), call("b", undo=by_child), call("c", undo=BY_HAND), wait()
    processes = load(process(*tasks), kid({"id": "k"}))
    outcomes = dict.fromkeys(["a", "b", "c", "a.undo", "c.undo", "wait"], OK)
    processes.run("p", outcomes=outcomes)
    untaken = [line.partition(": ")[2] for line in processes.untaken() if line.endswith("undo")]
    assert untaken == [f'task "{task}", undo' for task in "abc"]
    processes.run("p", outcomes=outcomes | {"wait": {"after": "2h"}}, commands=[at(1, "cancel")])
    assert processes.untaken() == []


def test_a_repair_finds_the_child_that_waits_for_it(load):
    processes = load(process(spawn(join="settled")), kid(call("k")))
    outcomes = {"k": [REFUSED, LOST, REFUSED, OK]}
    result = processes.run("p", outcomes=outcomes, commands=[at(1, "retry", process="kid")])
    assert left(result) == ([], 0, False)
    with pytest.raises(Failure, match='2 instances of "kid" have failed; choose one'):
        processes.run("p", outcomes={"k": [OK, LOST]}, commands=[at(1, "retry", process="kid")])


def test_a_supply_finds_the_cancelled_child_whose_outcome_is_unknown(load):
    child = kid(call("pay", undo=False, only_once=True))
    processes = load(process(call("a"), spawn()), child)
    outcomes = {"a": OK, "a.undo": OK, "pay": [{"error": "http.timeout"}, OK]}
    commands = [{"at": "1s", "do": "cancel"}, at(1, "supply", task="kid.pay")]
    assert processes.run("p", outcomes=outcomes, commands=commands).undone == ["a"]


def test_a_join_ends_the_wait_of_a_child_that_has_no_outcome(load):
    children = {"person": {"name": "kid"}, "clock": {"name": "nap"}}
    race = {"id": "race", "action": {"type": "child_map", "join": "first", "children": children}}
    nap = process({"id": "nap", "action": {"type": "delay", "for": "1d"}}, name="nap")
    result = load(process(race, output="$: outputs.race.key"), kid(wait()), nap).run("p")
    assert (result.output, result.elapsed) == ("clock", timedelta(days=1))


def test_a_timeout_ends_a_wait_that_has_no_outcome_but_not_an_undo(load):
    processes = load(process(call("a", undo=BY_HAND), spawn(), timeout="2h"), kid(wait()))
    with pytest.raises(Failure, match=r'"a\.undo" of "p" is an external task that was reached'):
        processes.run("p", outcomes={"a": OK})
    result = processes.run("p", outcomes={"a": OK, "a.undo": {"after": "1h"}})
    assert (result.error_code, result.undone) == ("instance.timeout", ["a"])
    assert result.elapsed == timedelta(hours=3)


@pytest.mark.parametrize(
    ("after", "commands", "status", "hours"),
    [
        ("1h", [], "completed", 1),
        ("9h", [], "failed", 2),
        ("9h", [at(1, "cancel")], "cancelled", 1),
        ("9h", [at(1, "pause")], "paused", 1),
        ("9h", [at(1, "pause"), at(5, "resume")], "failed", 5),
        ("9h", [at(3, "retry")], "failed", 5),
    ],
)
def test_a_timeout_takes_time_only_if_it_stops_the_instance(load, after, commands, status, hours):
    processes = load(process(wait(), timeout="2h"))
    result = processes.run("p", outcomes={"wait": {"after": after}}, commands=commands)
    assert (result.status, result.elapsed) == (status, timedelta(hours=hours))


def case_expecting(expect):
    Path("p.yaml").write_text(process(call("a"), spawn(over=[1]), call("b", undo=False)))
    Path("kid.yaml").write_text(kid(call("k")))
    outcomes = "{a: {}, k: {}, b: {status: 400}, a.undo: {}, k.undo: {}}"
    test = f"{{name: t, process: p, outcomes: {outcomes}, expect: {{status: failed, {expect}}}}}"
    Path("p.test.yaml").write_text(f"definitions: [p.yaml, kid.yaml]\ntests: [{test}]")
    return load_tests("p.test.yaml")[0]


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ("undone: [a, kid.k]", "undone: - expected, . got"),
        ("pending_undos: 1", "pending_undos: expected 1, got 0"),
        ("held: true", "held: expected true, got false"),
    ],
)
def test_an_expectation_that_does_not_hold_fails(cli, expect, message):
    with pytest.raises(Failure, match=message):
        case_expecting(expect).run()


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ("undone: a", "must be a list of task ids"),
        ("undone: [b]", "not a task that has an undo"),
        ("undone: [k]", r"not a task that has an undo.*kid\.k"),
        ("pending_undos: true", "must be a whole number"),
        ("pending_undos: -1", "at least 0"),
        ("held: 1", "must be true or false"),
    ],
)
def test_a_wrong_expectation_is_refused(cli, expect, message):
    with pytest.raises(InvalidTest, match=message):
        case_expecting(expect)
