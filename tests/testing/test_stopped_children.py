"""A child that `fail_fast` stopped, and whose undo then failed, when the tree is repaired."""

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
    run,
    spawn,
)

__all__ = ["run"]

PAIR = process(spawn(join="fail_fast", over=[1, 2]))
CAUGHT = spawn(join="fail_fast") | {"on_error": [{"code": ["no"], "goto": "end"}]}
KID = kid(call("k"), call("l", only_once=True), call("m", undo=False))
# The first child fails in doubt. The second is stopped, and the first of its undos is refused.
STUCK = {"l": [LOST, SLOW, OK], "l_undo": [REFUSED, OK]}


def supply_doubt(hours):
    return at(hours, "supply", task="kid.l", instance=0)


def supply_undo(hours):
    return at(hours, "supply", task="kid.l.undo", instance=1)


@pytest.mark.parametrize(
    "commands",
    [
        [supply_doubt(1), supply_undo(2)],
        [supply_undo(1), supply_doubt(2)],
        [supply_doubt(1), at(2, "retry")],
        [at(1, "retry", force=True)],
    ],
)
def test_it_begins_afresh_once_it_is_undone(run, commands):
    result = run(PAIR, KID, **STUCK, commands=commands)
    sent = calls(result).split()
    assert (result.status, sent.count("k"), sent.count("unk")) == ("completed", 3, 1)


def test_it_waits_for_force_if_that_repeats_committed_work(run):
    child = kid(
        call("k", undo=False, commit=True), call("l", only_once=True), call("m", undo=False)
    )
    commands = [supply_doubt(1), supply_undo(2), at(3, "retry", refused="force")]
    result = run(PAIR, child, **STUCK, commands=commands)
    assert (ending(result), calls(result)) == (("failed", "engine.collect"), "k k l l unl m")
    assert "retry with force" in result.error
    result = run(PAIR, child, **STUCK, commands=[*commands, at(4, "retry", force=True)])
    assert (result.status, calls(result)) == ("completed", "k k l l unl m k l m")


def test_after_a_raise_mending_its_undo_starts_no_child_again(run):
    child = kid(call("k", on_error=RAISES), call("m", undo=False))
    result = run(
        process(CAUGHT),
        child,
        k=[REFUSED, SLOW],
        k_undo=[REFUSED, OK],
        commands=[at(1, "retry")],
    )
    assert (result.status, calls(result)) == ("completed", "k k k unk unk unk")


def test_after_a_raise_a_child_that_was_stopped_in_doubt_is_undone_and_does_not_go_on(run):
    child = kid(call("l", only_once=True, on_error=RAISES), call("m", undo=False))
    commands = [at(1, "supply", task="kid.l", instance=1)]
    outcomes = [REFUSED, LOST | SLOW, SLOW]
    result = run(process(CAUGHT), child, l=outcomes, commands=commands)
    assert (result.status, calls(result)) == ("completed", "l l l unl unl")
