"""Pending undos in the store: how they are read, dropped, and kept from retention."""

from uuid import UUID

import pytest

from stepwell_engine.machine.events import Woken
from stepwell_engine.operations import lifecycle, repairs, retention, steps
from stepwell_schema.time import parse_duration
from tests.support.sagas import FETCH, HELD, REST, call, define, spawn, undone


def prune_later(rig):
    """Return how many instances are left once the period has passed."""
    rig.advance_clock(days=31)
    while retention.prune(rig.engine, parse_duration("30d")):
        pass
    return rig.sql("SELECT count(*) FROM stepwell.instances")[0][0]


def pending(rig):
    """Return the stored entries, and the instances that count some."""
    [counts] = rig.sql("""
        SELECT (SELECT count(*) FROM stepwell.undos),
            (SELECT count(*) FROM stepwell.instances WHERE undos ?| ARRAY['newest', 'pending'])
    """)
    return counts


@pytest.mark.parametrize("undo", [True, False])
def test_retention_keeps_a_tree_until_its_undos_have_run_or_are_dropped(rig, undo):
    define(rig, call("k"), name="kid")
    define(rig, spawn(), call("pay"))
    [root] = rig.start()
    rig.work(*rig.work(*rig.work(*rig.work(root))), answer=HELD)
    assert prune_later(rig) == 3
    repairs.abandon(rig.engine, UUID(root.instance_id), undo=undo)
    rig.settle()
    assert len(undone(rig)) == 2 * undo
    assert (prune_later(rig), pending(rig)) == (0, (0, 0))


def test_retention_keeps_a_completed_root_for_a_child_that_is_held(rig):
    define(rig, call("k"), call("pay"), name="kid")
    define(rig, spawn(join="settled", over=[1]))
    [root] = rig.start()
    [child] = rig.work(*rig.work(root))
    rig.drain(*rig.work(child, answer=HELD))
    assert (rig.get(root)["status"], prune_later(rig)) == ("completed", 2)
    repairs.abandon(rig.engine, UUID(child.instance_id))
    assert prune_later(rig) == 2
    rig.settle()
    assert (undone(rig), prune_later(rig), pending(rig)) == (["k.undo"], 0, (0, 0))


@pytest.mark.parametrize("how", ["completion", "commit", "cancel", "abandon"])
def test_dropping_undos_reaches_every_descendant_of_every_task(rig, how):
    define(rig, call("k"), name="kid")
    define(rig, spawn("one"), call("m"), spawn("two"), name="mid")
    last = {
        "completion": [],
        "commit": [{"id": "keep", "commit": True}, REST],
        "abandon": [{"id": "stop", "switch": [{"panic": {"code": "odd", "message": "Odd"}}]}],
        "cancel": [REST],
    }[how]
    nap = {"id": "nap", "action": {"type": "delay", "for": "1h"}}
    define(rig, spawn("one", "mid"), spawn("two", "mid"), nap, *last, on_failure="hold")
    [root] = rig.start()
    rig.settle()
    assert pending(rig) == (2 + 4 * 3 + 16, 1 + 4 + 16)
    rig.advance_clock(hours=2)
    rig.settle()
    if drop := {"cancel": lifecycle.cancel, "abandon": repairs.abandon}.get(how):
        drop(rig.engine, UUID(root.instance_id), undo=False)
    assert (pending(rig), undone(rig)) == ((0, 0), [])


@pytest.mark.parametrize("size", [1, 100_000], ids=["with the claim", "looked up"])
def test_an_undo_sees_its_values_whatever_their_size(rig, size):
    undo = {"action": FETCH | {"body": "$: outputs.a"}}
    define(rig, call("first"), call("a", output="x" * size, undo=undo), REST)
    [root] = rig.start()
    rig.settle()
    lifecycle.cancel(rig.engine, UUID(root.instance_id))
    [claim] = rig.claim(*rig.outbox.take())
    assert steps.decide(rig.engine, claim, Woken()).request.body == b"x" * size
    rig.commit(rig.decide(claim))
    rig.settle()
    assert undone(rig) == ["a.undo", "first.undo"]
