"""Which failures are counted, and what is advised for them."""

from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict
from stepwell_engine.operations import commands, history, lifecycle, reading, repairs
from stepwell_engine.operations.overview import read_overview
from stepwell_engine.operations.upgrade_preview import live_versions
from stepwell_engine.operations.why import explain
from stepwell_engine.pages import PageRequest

PANIC = "{panic: {code: broken, message: it broke}}"
KID = f"""
name: kid
input_schema: {{type: string}}
tasks:
  - {{id: choose, switch: [{{case: "input == 'fail'", {PANIC[1:]}, {{goto: $ask}}]}}
  - {{id: ask, action: {{type: external}}, switch: end}}
"""


def tree(rig, kinds, *, join="all", then="end"):
    """Return a root, and its child that has failed."""
    rig.define(KID)
    action = f"{{type: child_list, name: kid, over: {kinds}, join: {join}}}"
    rig.define(f"{{name: p, tasks: [{{id: fan, action: {action}, switch: {then}}}]}}")
    (root,) = rig.start()
    rig.settle()
    [(child,)] = rig.sql(
        "SELECT id FROM stepwell.instances WHERE parent_id IS NOT NULL AND position = 0"
    )
    return UUID(root.instance_id), child


def counted(rig):
    """The overview's failures by process, which the list must agree with, and the live children."""
    by_process = read_overview(rig.engine).by_process
    failed = [name for name, counts in by_process.items() for _ in range(counts["failed"])]
    keep = reading.InstanceFilter(needs_attention=True)
    listed = reading.list_instances(rig.engine, keep, PageRequest()).items
    assert sorted(failed) == sorted(one.process for one in listed)
    return failed, sum(one.instances for one in live_versions(rig.engine, "kid").versions)


def advice(rig, instance_id, **options):
    failure = explain(rig.engine, instance_id, **options).failure
    return failure.detail, [repair.command for repair in failure.repairs]


def test_a_failed_tree_counts_once_until_it_is_abandoned(rig):
    root, child = tree(rig, ["fail", "fail"])
    assert counted(rig) == (["p"], 2)
    assert advice(rig, child)[1][-2:] == ["retry", "abandon"]
    repairs.abandon(rig.engine, root)
    assert counted(rig) == ([], 0)
    assert advice(rig, root) == ("It was abandoned, and that is final.", [])
    assert advice(rig, child) == ("Its tree was abandoned, and that is final.", [])


def test_an_undone_failure_says_how_to_try_again_and_why_to_abandon_it(rig):
    rig.define("{name: back, tasks: [{id: a, switch: end}]}")
    first = "{id: a, undo: {action: {type: child, name: back}}, switch: next}"
    rig.define(f"{{name: p, tasks: [{first}, {{id: b, switch: [{PANIC}]}}]}}")
    root = UUID(rig.start()[0].instance_id)
    rig.settle()
    detail, offered = advice(rig, root)
    assert "start a new instance" in detail
    assert "needing attention until it is abandoned" in detail
    assert (offered, counted(rig)[0]) == (["abandon"], ["p"])
    with pytest.raises(Conflict, match="was undone, and that is final; to try again, start a new"):
        repairs.retry(rig.engine, root, force=False)
    repairs.abandon(rig.engine, root)
    assert counted(rig)[0] == []


def test_the_failed_children_of_a_cancelled_tree_need_nothing(rig):
    root, child = tree(rig, ["fail", "wait"])
    assert counted(rig) == ([], 2)
    lifecycle.cancel(rig.engine, root)
    assert counted(rig) == ([], 0)
    assert advice(rig, child) == ("Its tree was cancelled, so it needs no repair.", [])


@pytest.mark.parametrize(("then", "failed"), [("end", []), (f"[{PANIC}]", ["p"])])
def test_a_failure_that_a_join_caught_needs_nothing_whatever_follows(rig, then, failed):
    _, child = tree(rig, ["fail"], join="settled", then=then)
    assert counted(rig) == (failed, 0)
    assert advice(rig, child) == ("Its parent has gone on without it, so it needs no repair.", [])


def test_no_command_is_advised_to_a_caller_who_may_not_operate(rig):
    root, child = tree(rig, ["fail", "wait"])
    lifecycle.pause(rig.engine, root)
    for instance_id in (root, child):
        detail, offered = advice(rig, instance_id, may_operate=False)
        assert (detail.endswith('needs the permission "operate".'), offered) == (True, [])
    (wait,) = explain(rig.engine, root, may_operate=False).waits
    assert (wait.reason, "stepwell resume" in wait.detail) == ("paused", False)


def test_a_retry_that_fails_again_is_told_of_until_another_repair(rig):
    root, _ = tree(rig, ["fail"])

    def told():
        return history.get_failed_retries(rig.engine, commands.find(rig.engine, root))

    assert told() is None
    repairs.retry(rig.engine, root, actor="night shift")
    assert told() is None
    rig.settle()
    assert (told().in_a_row, told().latest_by) == (1, "night shift")
    repairs.abandon(rig.engine, root)
    assert told() is None
