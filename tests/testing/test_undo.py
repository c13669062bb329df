"""Undos, holds and repairs of one instance and its children, on the real machine offline."""

import json
from datetime import timedelta

import pytest

from stepwell.testing import Failure

OK, REFUSED, LOST = {}, {"status": 400}, {"error": "http.disconnected"}


def call(id, *, undo=True, **keys):
    task = {"id": id, "action": {"type": "fetch", "url": f"http://x.invalid/{id}"}} | keys
    if undo:
        action = {"type": "fetch", "url": f"http://x.invalid/un{id}"}
        task["undo"] = {"action": action} | ({} if undo is True else undo)
    return task


def wait(id="wait", **keys):
    return {"id": id, "action": {"type": "external"}} | keys


def spawn(id="kids", kind="child_list", **keys):
    over = {"over": [1, 2, 3]} if kind == "child_list" else {}
    return {"id": id, "action": {"type": kind, "name": "kid"} | over | keys}


def process(*tasks, name="p", **keys):
    routed = [{"switch": "end" if task is tasks[-1] else "next"} | task for task in tasks]
    return json.dumps({"name": name, "tasks": routed} | keys)


def kid(*tasks, **keys):
    return process(*tasks, name="kid", **keys)


def at(hours, do, **more):
    return {"at": f"{hours}h", "do": do, **more}


@pytest.fixture
def run(load):
    """Run `p`. Every fetch that has no outcome succeeds, and each call takes a second."""

    def run(*documents, commands=(), **outcomes):
        given = {name.replace("_", "."): each for name, each in outcomes.items()}
        for document in map(json.loads, documents):
            for task in document["tasks"]:
                for name, one in ((task["id"], task), (f"{task['id']}.undo", task.get("undo", {}))):
                    if one.get("action", {}).get("type") == "fetch":
                        given[name] = [{"after": "1s"} | each for each in given.get(name, [OK])]
        return load(*documents).run(
            "p", outcomes=given, commands=list(commands) or [at(0, "resume", refused=True)]
        )

    return run


def calls(result):
    sent = {id(one): one for each in result.requests.values() for one in each if one.url}
    return " ".join(
        one.url.rsplit("/")[-1] for one in sorted(sent.values(), key=lambda one: one.elapsed)
    )


def ending(result):
    return result.status, result.error_code


SAGA = process(call("a"), call("b"), call("c", undo=False))
CHARGE = process(call("a"), call("pay", only_once=True), call("c", undo=False))
RAISES = [{"code": ["http.400"], "raise": {"code": "no", "message": "No"}}]


def test_a_failure_undoes_newest_first_and_then_is_final(run):
    result = run(SAGA, c=[REFUSED], commands=[at(1, "retry", refused="final")])
    assert (calls(result), ending(result)) == ("a b c unb una", ("failed", "http.400"))


def test_a_completed_root_undoes_nothing(run):
    result = run(SAGA, commands=[at(1, "cancel"), at(2, "abandon", refused="completed")])
    assert (calls(result), result.status) == ("a b c", "completed")


def test_a_commit_drops_its_own_undo_and_what_came_before_it(run):
    tasks = call("a"), spawn(over=[1]), call("b", commit=True), call("c"), call("d")
    assert calls(run(process(*tasks), kid(call("k")), d=[REFUSED])) == "a k b c d unc"


def test_each_pass_of_a_loop_is_undone_with_its_own_values_and_key(run):
    undo = {"type": "fetch", "url": "http://x.invalid/un${ outputs.a }-${ self.result }"}
    key = {"headers": {"Key": "$: task.key"}}
    again = [{"case": "outputs.a < 3", "goto": "$a"}, {"raise": {"code": "no", "message": "No"}}]
    task = call(
        "a", undo={"action": undo | key}, output="$: (self.previous ?? 0) + 1", switch=again
    )
    task["action"] |= key | {"result_schema": {"type": "integer"}}
    result = run(process(task), a=[{"result": n} for n in (7, 8, 9)])
    assert (calls(result), ending(result)) == ("a a a un3-9 un2-8 un1-7", ("raised", "no"))
    assert (
        len({one.headers["key"] for one in result.requests["a"] + result.requests["a.undo"]}) == 6
    )


def test_children_are_undone_side_by_side_at_the_place_of_their_task(run):
    result = run(process(call("a"), spawn(), call("b"), call("c")), kid(call("k")), c=[REFUSED])
    assert calls(result) == "a k k k b c unb unk unk unk una"
    assert len({one.elapsed for one in result.requests["k.undo"]}) == 1


def test_a_window_also_bounds_the_undoing(run):
    result = run(process(spawn(concurrency=1), call("c")), kid(call("k")), c=[REFUSED])
    assert len({one.elapsed for one in result.requests["k.undo"]}) == 3


def test_a_child_that_raises_is_undone_before_its_parent_hears(run):
    caught = spawn(kind="child") | {"on_error": [{"code": ["no"], "goto": "$c"}]}
    child = kid(call("k"), call("l", on_error=RAISES))
    result = run(process(call("a"), caught, call("c")), child, l=[REFUSED])
    assert (calls(result), result.status) == ("a k l unk c", "completed")


def test_a_failed_child_is_undone_only_once_the_tree_is_at_rest(run):
    child = kid(call("k"), call("l"))
    result = run(process(spawn(over=[1, 2])), child, l=[REFUSED, {"after": "9s"}])
    assert calls(result).startswith("k k l l un")
    assert min(one.elapsed for one in result.requests["k.undo"]) == timedelta(seconds=10)


@pytest.mark.parametrize(
    ("undo", "sent"), [(True, "a b unb una"), (False, "a b")], ids=["undone", "dropped"]
)
def test_a_cancel_takes_back_the_action_in_flight(run, undo, sent):
    cancel = {"at": "1500ms", "do": "cancel", "undo": undo}
    result = run(SAGA, commands=[cancel])
    assert (calls(result), result.status) == (sent, "cancelled")


def test_a_cancel_during_the_last_task_undoes_it_only_if_it_has_an_undo(run):
    cancel = [{"at": "1500ms", "do": "cancel"}]
    result = run(process(call("a"), call("b")), commands=cancel)
    assert (calls(result), result.status) == ("a b unb una", "cancelled")
    result = run(process(call("a"), call("b", undo=False)), commands=cancel)
    assert (calls(result), result.status) == ("a b", "completed")


def test_a_cancel_routes_an_answer_that_was_given_during_a_pause(run):
    asked = wait(undo=call("w")["undo"])
    commands = [at(1, "pause"), at(2, "signal", task="wait"), at(3, "cancel")]
    assert calls(run(process(asked, call("c")), commands=commands)) == "unw"


@pytest.mark.parametrize(
    ("outcomes", "is_held"),
    [
        ([LOST], True),
        ([{"status": 503}], True),
        ([{"error": "only_once.interrupted"}], True),
        ([REFUSED], False),
        ([{"error": "pre.error"}], False),
    ],
)
def test_an_unknown_outcome_holds_the_failure(run, outcomes, is_held):
    assert calls(run(CHARGE, pay=outcomes)) == ("a pay" if is_held else "a pay una")


def test_a_doubt_outlives_a_later_refusal_but_not_a_later_success(run):
    tasks = call("a"), call("b", on_error=[{"code": ["http.disconnected"], "retry": 1}]), call("c")
    assert calls(run(process(*tasks), b=[LOST, REFUSED])) == "a b b"
    assert calls(run(process(*tasks), b=[LOST, OK], c=[REFUSED])) == "a b b c unb una"


def test_a_definition_on_the_way_up_can_ask_for_a_hold(run):
    documents = process(call("a"), spawn(kind="child"), on_failure="hold"), kid(call("k"))
    assert calls(run(*documents, k=[REFUSED])) == "a k"
    result = run(*documents, k=[REFUSED, OK], commands=[at(1, "retry")])
    assert (calls(result), result.status) == ("a k k", "completed")


def test_an_effect_is_remembered_when_a_template_fails_after_it(run):
    broken = process(call("a", output="$: 1 / (self.status - 200)"))
    assert calls(run(broken)) == "a"
    commands = [at(1, "retry"), at(2, "abandon"), at(3, "retry", refused="abandoned")]
    result = run(broken, commands=commands)
    assert (calls(result), ending(result)) == ("a una", ("failed", "engine.expression"))


def test_a_supplied_result_goes_on_with_its_undo(run):
    commands = [at(1, "retry", refused="stepwell supply"), at(2, "supply", task="pay")]
    assert run(CHARGE, pay=[LOST], commands=commands).status == "completed"
    assert calls(run(CHARGE, pay=[LOST], c=[REFUSED], commands=commands)) == "a pay c unpay una"


def test_a_supplied_error_ends_the_doubt(run):
    result = run(CHARGE, pay=[LOST], commands=[at(1, "supply", task="pay", error="http.500")])
    assert (calls(result), ending(result)) == ("a pay una", ("failed", "http.500"))


def test_a_supply_reopens_only_its_own_line(run):
    documents = process(call("a"), spawn(over=[1, 2])), kid(call("pay", only_once=True))
    supplies = [at(n + 1, "supply", task="kid.pay", instance=n) for n in (0, 1)]
    result = run(*documents, pay=[LOST], commands=supplies[:1])
    assert (calls(result), ending(result)) == ("a pay pay", ("failed", "http.disconnected"))
    assert run(*documents, pay=[LOST], commands=supplies).status == "completed"
    parent = at(1, "supply", task="kids", error="no", refused="because its child")
    assert run(*documents, pay=[LOST], commands=[parent]).status == "failed"


def test_a_supply_ends_a_wait_but_not_a_call(run):
    sleep = {"id": "sleep", "action": {"type": "delay", "for": "30d"}}
    commands = [
        {"at": "500ms", "do": "supply", "task": "a", "refused": "in flight"},
        at(1, "supply", task="a", refused='at task "sleep"'),
        at(2, "supply", task="sleep"),
    ]
    assert run(process(call("a"), sleep), commands=commands).elapsed == timedelta(hours=2)


def test_a_cancel_that_leaves_an_outcome_unknown_is_held_until_it_is_supplied(run):
    documents = process(call("a"), spawn(kind="child")), kid(call("pay", on_error=[{"retry": 5}]))
    cancel = {"at": "2100ms", "do": "cancel"}
    result = run(*documents, pay=[LOST], commands=[cancel, at(1, "retry", refused="final")])
    assert (calls(result), ending(result)) == ("a pay", ("failed", "http.disconnected"))
    result = run(*documents, pay=[LOST], commands=[cancel, at(1, "supply", task="kid.pay")])
    assert (calls(result), result.status) == ("a pay unpay una", "cancelled")


def test_a_cancel_waits_for_a_claim_and_is_held_if_that_expires(run):
    definition = process(call("a"), wait(only_once=True))
    lost = [{"error": "external.lost", "after": "2h"}]
    result = run(definition, wait=lost, commands=[at(1, "cancel")])
    assert (calls(result), ending(result)) == ("a", ("failed", "external.lost"))
    result = run(process(wait(only_once=True)), wait=lost, commands=[at(1, "cancel")])
    assert (result.status, result.elapsed) == ("cancelled", timedelta(hours=1))


def test_an_undo_is_retried_by_default(run):
    result = run(SAGA, c=[REFUSED], b_undo=[{"status": 503}, LOST, OK])
    assert calls(result) == "a b c unb unb unb una"


def test_a_failed_undo_stops_the_undoing_until_it_is_repaired(run):
    definition = process(call("a"), call("b", undo={"only_once": True}), wait())

    def after_cancel(*commands):
        return run(definition, b_undo=[LOST, OK], commands=[at(1, "cancel"), *commands])

    result = after_cancel(
        at(2, "retry", refused="only_once"), at(3, "abandon", refused="only_once")
    )
    assert (calls(result), ending(result)) == ("a b unb", ("failed", "undo.failed"))
    assert '"b.undo"' in result.error and "cancelled" in result.error
    result = after_cancel(at(2, "retry", force=True))
    assert (calls(result), result.status) == ("a b unb unb una", "cancelled")
    result = after_cancel(at(2, "supply", task="b.undo"))
    assert (calls(result), result.status) == ("a b unb una", "cancelled")
    assert calls(after_cancel(at(2, "abandon", undo=False))) == "a b unb"


@pytest.mark.parametrize("repair", [{"do": "retry"}, {"do": "abandon"}])
def test_a_childs_failed_undo_fails_the_tree_which_then_goes_on_undoing(run, repair):
    documents = process(call("a"), spawn(over=[1, 2]), call("c")), kid(call("k"))
    outcomes = {"c": [REFUSED], "k_undo": [REFUSED, OK]}
    assert ending(run(*documents, **outcomes)) == ("failed", "undo.failed")
    result = run(*documents, **outcomes, commands=[{"at": "1h"} | repair])
    assert (calls(result), ending(result)) == ("a k k c unk unk unk una", ("failed", "http.400"))


def test_an_undo_may_be_a_child_or_an_external_task(run):
    by_child = {"action": {"type": "child", "name": "kid"}}
    tasks = call("a", undo={"action": {"type": "external"}}), call("b", undo=by_child), call("c")
    documents = process(*tasks), kid(call("k"))
    with pytest.raises(Failure, match=r'"a\.undo" of "p" waits'):
        run(*documents, c=[REFUSED])
    result = run(*documents, c=[REFUSED], commands=[at(1, "signal", task="a.undo")])
    assert (calls(result), ending(result)) == ("a b c k", ("failed", "http.400"))


def test_undoing_rests_during_a_pause(run):
    commands = [{"at": "3500ms", "do": "pause"}, at(1, "resume")]
    result = run(SAGA, c=[REFUSED], commands=commands)
    assert result.requests["a.undo"][0].elapsed == timedelta(hours=1)


def test_a_timeout_stops_and_undoes_the_descendants(run):
    documents = process(call("a"), spawn(over=[1]), timeout="2h"), kid(call("k"), wait())
    result = run(*documents)
    assert (calls(result), ending(result)) == ("a k unk una", ("failed", "instance.timeout"))
    assert result.requests["k.undo"][0].elapsed == timedelta(hours=2)


def test_no_call_begins_after_the_timeout(run):
    result = run(process(call("a"), call("b"), timeout="500ms"))
    assert (calls(result), ending(result)) == ("a una", ("failed", "instance.timeout"))


def test_more_than_the_limit_of_pending_undos_points_to_commit(run):
    result = run(process({"id": "a", "undo": call("a")["undo"], "switch": "$a"}))
    assert (result.error_code, "`commit: true`" in result.error) == ("engine.undo", True)


# Joins

RACE = kid(call("k"), call("l", undo=False), output="$: instance.id")
SLOW = {"after": "20s"}


def joined(join, *after, **keys):
    task = spawn(join=join, result_schema={"type": "string"}, **keys)
    return process(task, *after, output="$: outputs.kids")


def test_fail_fast_stops_and_undoes_the_others(run):
    child = kid(call("k"), wait())
    result = run(process(spawn(join="fail_fast")), child, k=[OK, OK, REFUSED | {"after": "5s"}])
    assert (calls(result), ending(result)) == ("k k k unk unk", ("failed", "http.400"))


def test_fail_fast_admits_no_more_and_a_retry_starts_the_stopped_afresh(run):
    documents = joined("fail_fast", concurrency=1), RACE
    assert calls(run(*documents, k=[REFUSED])) == "k"
    result = run(*documents, k=[REFUSED, OK], commands=[at(1, "retry")])
    assert (calls(result), len(result.output)) == ("k k l k l k l", 3)


def test_a_stopped_child_does_not_repeat_its_only_once_work(run):
    child = kid(
        call("pay", undo=False, only_once=True), call("l", undo=False), call("m", undo=False)
    )
    documents = process(spawn(join="fail_fast", over=[1, 2])), child
    result = run(*documents, l=[REFUSED, SLOW, OK], commands=[at(1, "retry")])
    assert (calls(result).split().count("pay"), result.status) == (2, "completed")


def test_settled_reports_each_child_and_undoes_those_that_failed(run):
    child = kid(call("k"), call("l", undo=False, on_error=RAISES), output="done")
    result = run(joined("settled"), child, l=[OK, REFUSED, {"status": 404}])
    reports = [(one["status"], one["output"], one["error_code"]) for one in result.output]
    assert reports == [
        ("completed", "done", None),
        ("raised", None, "no"),
        ("failed", None, "http.404"),
    ]
    assert calls(result) == "k k k l l l unk unk"


def test_a_held_child_is_repaired_by_itself_after_its_parent_has_ended(run):
    documents = joined("settled", over=[1]), kid(call("k"), call("l"), output="done")
    result = run(*documents, l=[LOST])
    assert (calls(result), result.output[0]["status"]) == ("k l", "failed")
    assert calls(run(*documents, l=[LOST], commands=[at(1, "abandon", process="kid")])) == "k l unk"
    result = run(*documents, l=[LOST, OK], commands=[at(1, "retry", process="kid")])
    assert (calls(result), result.output[0]["status"]) == ("k l l", "failed")


def test_a_child_that_is_repaired_in_time_is_reported_as_it_then_ends(run):
    documents = joined("settled", over=[1, 2]), kid(call("l"), output="done")
    retry = {"at": "5s", "do": "retry", "process": "kid"}
    result = run(*documents, l=[LOST, SLOW, OK], commands=[retry])
    assert [one["status"] for one in result.output] == ["completed"] * 2


def test_first_undoes_every_child_but_the_winner(run):
    result = run(joined("first"), RACE, l=[REFUSED, {"after": "5s"}, SLOW])
    assert (result.output["index"], calls(result)) == (1, "k k k l l l unk unk")


def test_first_with_no_winner_fails_as_all_does(run):
    result = run(joined("first"), RACE, l=[REFUSED])
    assert (calls(result), ending(result)) == ("k k k l l l unk unk unk", ("failed", "http.400"))


def test_a_held_loser_is_undone_once_its_outcome_is_known(run):
    documents = joined("first", over=[1, 2]), kid(call("k"), call("l"), output="done")
    assert calls(run(*documents, l=[LOST, SLOW])) == "k k l l"
    result = run(*documents, l=[LOST, SLOW], commands=[at(1, "supply", task="kid.l")])
    assert (calls(result), result.status) == ("k k l l unl unk", "completed")
