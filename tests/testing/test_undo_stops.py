"""Where timeouts, joins, cancels and repairs meet each other, on the real machine offline."""

import pytest

from tests.testing.test_undo import (
    LOST,
    OK,
    RAISES,
    REFUSED,
    SLOW,
    at,
    call,
    calls,
    ending,
    kid,
    process,
    run,  # noqa: F401
    spawn,
    wait,
)

# ruff: noqa: F811

TIMED_OUT = "failed", "instance.timeout"
CANCEL = {"at": "1500ms", "do": "cancel"}
RAISE_NO = {"raise": {"code": "no", "message": "No"}}
INTERRUPTED = {"error": "only_once.interrupted"}


@pytest.mark.parametrize(
    ("headers", "sent"), [({}, "a a una una"), ({"Key": "$: task.key"}, "a a una")]
)
def test_a_call_that_a_retry_sends_again_is_undone_again_unless_it_has_a_key(run, headers, sent):
    task = call("a", switch=[{"panic": {"code": "odd", "message": "Odd"}}])
    task["action"]["headers"] = headers
    result = run(process(task, on_failure="hold"), commands=[at(1, "retry"), at(2, "abandon")])
    assert calls(result) == sent


def test_an_only_once_undo_whose_child_raised_needs_force(run):
    by_child = {"action": {"type": "child", "name": "kid"}, "only_once": True}
    documents = process(call("a", undo=by_child), call("c")), kid(call("k", on_error=RAISES))
    commands = [at(1, "retry", refused="only_once"), at(2, "retry", force=True)]
    result = run(*documents, c=[REFUSED], k=[REFUSED, OK], commands=commands)
    assert (calls(result), ending(result)) == ("a c k k", ("failed", "http.400"))


# Timeouts


@pytest.mark.parametrize("outcome", [OK, REFUSED, {"status": 404}])
def test_a_timeout_outranks_what_comes_of_the_last_call(run, outcome):
    definition = process(call("a"), call("b", undo=False, on_error=RAISES), timeout="1500ms")
    result = run(definition, b=[outcome])
    assert (calls(result), ending(result)) == ("a b una", TIMED_OUT)


@pytest.mark.parametrize("keys", [{"commit": True}, {"only_once": True}])
def test_a_timeout_yields_to_a_last_call_that_cannot_be_taken_back(run, keys):
    result = run(process(call("a"), call("b", undo=False, **keys), timeout="1500ms"))
    assert (calls(result), result.status) == ("a b", "completed")


def test_a_held_timeout_keeps_its_code_and_a_retry_learns_the_outcome(run):
    definition = process(call("a"), call("b", only_once=True), call("c"), timeout="1500ms")
    result = run(definition, b=[LOST])
    assert (calls(result), ending(result)) == ("a b", TIMED_OUT)
    commands = [at(1, "retry", refused="only_once"), at(2, "retry", force=True)]
    result = run(definition, b=[LOST, OK], commands=commands)
    assert (calls(result), ending(result)) == ("a b b unb una", TIMED_OUT)


def test_a_held_stop_at_an_external_task_can_only_be_supplied(run):
    definition = process(wait(only_once=True, undo=call("w")["undo"]), timeout="1h")
    commands = [at(3, "retry", force=True, refused="supply"), at(4, "supply", task="wait")]
    result = run(definition, wait=[{"error": "external.lost", "after": "2h"}], commands=commands)
    assert (calls(result), ending(result)) == ("unw", TIMED_OUT)


def test_an_interruption_that_a_timeout_meets_still_needs_force(run):
    definition = process(call("pay", undo=False, only_once=True), timeout="1h 500ms")
    commands = [at(1, "retry"), at(2, "retry", refused="only_once")]
    result = run(definition, pay=[{"error": "pre.error"}, INTERRUPTED], commands=commands)
    assert calls(result) == "pay pay"


def test_a_retry_after_a_timeout_restarts_the_children_of_a_settled_join(run):
    documents = process(spawn(join="settled", over=[1]), timeout="1h"), kid(wait())
    commands = [at(2, "retry"), {"at": "150m", "do": "signal", "task": "kid.wait"}]
    assert run(*documents, commands=commands).status == "completed"


# Cancels


@pytest.mark.parametrize("join", ["all", "fail_fast", "settled", "first"])
@pytest.mark.parametrize("own_undo", [{}, {"undo": call("kids")["undo"]}], ids=["", "own undo"])
def test_a_cancel_is_held_under_every_join_until_the_outcome_is_supplied(run, join, own_undo):
    documents = process(spawn(join=join, over=[1]) | own_undo), kid(call("k"), call("l"))
    result = run(*documents, l=[LOST], commands=[CANCEL])
    assert (calls(result), result.status) == ("k l", "failed")
    result = run(*documents, l=[LOST], commands=[CANCEL, at(1, "supply", task="kid.l")])
    assert calls(result).endswith("unl unk") and result.status == "cancelled"


def test_a_cancel_is_held_if_it_is_unknown_whether_a_child_task_has_to_be_undone(run):
    task = spawn(kind="child") | {"undo": call("kids")["undo"]}
    documents = process(call("a", undo=False), task), kid(call("k", undo=False, only_once=True))
    assert run(*documents, k=[LOST], commands=[CANCEL]).status == "failed"
    result = run(*documents, k=[LOST], commands=[CANCEL, at(1, "supply", task="kid.k")])
    assert (calls(result), result.status) == ("a k unkids", "cancelled")


def test_a_cancel_without_undo_also_reaches_a_child_that_then_raises(run):
    documents = process(spawn(kind="child")), kid(call("k"), call("l", switch=[RAISE_NO]))
    result = run(*documents, commands=[CANCEL | {"undo": False}])
    assert (calls(result), result.status) == ("k l", "cancelled")


def test_a_cancel_lets_an_undoing_that_waits_behind_a_window_go_on(run):
    child = kid(call("k"), call("l", undo=False, on_error=RAISES), wait())
    documents = process(spawn(over=[1, 2, 3], concurrency=2)), child
    outcomes = {"l": [{"status": 404}, {"status": 404}, REFUSED, OK], "k_undo": [REFUSED, OK]}
    result = run(*documents, **outcomes, commands=[at(1, "retry"), at(2, "cancel")])
    assert (calls(result).split().count("unk"), result.status) == (4, "cancelled")


# Joins

FIRST = process(spawn(join="first", over=[1, 2]))


def test_a_held_loser_takes_a_retry_and_is_then_undone(run):
    documents = FIRST, kid(call("k"), call("l"), call("m", undo=False))
    result = run(*documents, l=[LOST, SLOW, OK], commands=[at(1, "retry", process="kid")])
    assert calls(result) == "k k l l m l unl unk"


def test_a_loser_is_undone_even_if_a_supply_brings_it_to_its_end(run):
    documents = FIRST, kid(call("k"), call("l", undo=False, only_once=True))
    result = run(*documents, l=[LOST, SLOW], commands=[at(1, "supply", task="kid.l")])
    assert calls(result) == "k k l l unk"


def test_a_loser_does_not_go_on_while_its_parent_waits_for_the_others(run):
    supply = {"at": "10s", "do": "supply", "task": "kid.l", "refused": "gone on without"}
    documents = process(spawn(join="first")), kid(call("l", undo=False))
    assert run(*documents, l=[REFUSED, OK, SLOW], commands=[supply]).status == "completed"


def test_a_child_whose_call_failed_while_it_was_being_stopped_starts_afresh(run):
    parent = process(spawn(join="fail_fast", over=[1, 2]), on_failure="hold")
    outcomes = [REFUSED, REFUSED | SLOW, OK]
    result = run(parent, kid(call("k"), call("l")), l=outcomes, commands=[at(1, "retry")])
    assert (calls(result).split().count("k"), result.status) == (3, "completed")


def test_fail_fast_takes_the_raise_that_came_first(run):
    rules = [*RAISES, {"code": ["http.404"], "raise": {"code": "late", "message": "Late"}}]
    late = [{"case": "self.status == 200", "raise": rules[1]["raise"]}, {"goto": "end"}]
    child = kid(call("k", undo=False, on_error=RAISES, switch=late))
    result = run(process(spawn(join="fail_fast", over=[1, 2])), child, k=[SLOW, REFUSED])
    assert ending(result) == ("failed", "no")


def test_two_failures_under_fail_fast_are_supplied_one_after_the_other(run):
    child = kid(
        call("pay", only_once=True), {"id": "nap", "action": {"type": "delay", "for": "1d"}}
    )
    supplies = [at(n + 1, "supply", task="kid.pay", instance=n) for n in (0, 1)]
    result = run(
        process(spawn(join="fail_fast", over=[1, 2])), child, pay=[LOST], commands=supplies
    )
    assert result.status == "completed"


def test_a_stopped_childs_failed_undo_shows_at_the_root_and_can_be_repaired(run):
    documents = process(spawn(join="fail_fast", over=[1, 2])), kid(call("k"), call("l"))
    outcomes = {"k": [SLOW, REFUSED, OK], "k_undo": [REFUSED, OK]}
    assert ending(run(*documents, **outcomes)) == ("failed", "undo.failed")
    assert run(*documents, **outcomes, commands=[at(1, "retry")]).status == "completed"


def test_a_stopped_child_keeps_the_answer_to_its_only_once_task(run):
    child = kid(call("k", undo=False), wait(only_once=True), call("l", undo=False))
    commands = [
        {"at": "2s", "do": "pause"},
        {"at": "3s", "do": "signal", "task": "kid.wait", "instance": 0},
        at(1, "retry"),
        at(2, "signal", task="kid.wait", instance=1),
    ]
    documents = process(spawn(join="fail_fast", over=[1, 2])), child
    result = run(*documents, k=[OK, REFUSED | SLOW, OK], commands=commands)
    assert (len(result.requests["wait"]), result.status) == (2, "completed")


def test_an_only_once_call_whose_doubt_was_handled_is_not_started_afresh(run):
    pay = call("pay", only_once=True, on_error=[{"code": ["http.disconnected"], "goto": "$k"}])
    documents = (
        process(spawn(join="fail_fast", over=[1, 2])),
        kid(pay, call("k", undo=False), wait()),
    )
    commands = [at(1, "retry", force=True), at(2, "cancel")]
    result = run(*documents, pay=[LOST, REFUSED | SLOW, OK], commands=commands)
    assert calls(result).split().count("pay") == 3


def test_a_join_that_is_decided_during_a_pause_undoes_its_losers(run):
    commands = [{"at": "5s", "do": "pause"}, at(1, "resume")]
    nap = {"id": "nap", "action": {"type": "delay", "for": "1d"}}
    last = call("k", switch=[{"case": "self.status == 200", "goto": "end"}, {"goto": "next"}])
    result = run(FIRST, kid(last, nap), k=[SLOW, {"status": 202}], commands=commands)
    assert (calls(result), result.status) == ("k k unk", "completed")
    assert result.requests["k.undo"][0].elapsed.total_seconds() == 20
