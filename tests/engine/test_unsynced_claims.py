"""The claim of an ordinary call does not wait for the disk, so a crash may forget it."""

import pytest

from stepwell_engine.ids import new_id
from stepwell_engine.machine.http import Response
from stepwell_engine.operations.lifecycle import cancel
from stepwell_engine.store import steps

CALL = "action: {type: fetch, url: 'http://service.test'}"
OK = Response(200, {}, b"{}")


def define(rig, name, keys=""):
    rig.define(f"{{name: {name}, tasks: [{{id: t, {CALL}, {keys} switch: end}}]}}")


def is_synced(rig, *messages):
    requests = [steps.ClaimRequest(one.instance_id, one.step, new_id(), 0) for one in messages]
    with rig.engine.database.connection() as connection, connection.transaction():
        connection.execute("SET LOCAL synchronous_commit = on")
        claimed = steps.claim_if_due(connection, requests, lease_ms=1000, expired_before=None)
        assert len(claimed) == len(messages)
        return connection.execute("SHOW synchronous_commit").fetchone() == ("on",)


def forget_claims(rig):
    rig.sql("UPDATE stepwell.instances SET claim = NULL, lease_until = NULL")


@pytest.mark.parametrize("keys", ["only_once: true,", f"undo: {{{CALL}}},"])
def test_one_claim_that_must_last_makes_its_group_wait_for_the_disk(rig, keys):
    define(rig, "plain")
    define(rig, "risky", keys)
    assert not is_synced(rig, *rig.start("plain", count=2))
    assert is_synced(rig, *rig.start("risky"))
    assert is_synced(rig, *rig.start("plain"), *rig.start("risky"))


def test_the_claims_of_a_holder_of_a_lock_and_of_its_descendants_are_synced(rig):
    define(rig, "plain")
    for name, action in ("calls", CALL), ("spawns", "action: {type: child, name: plain}"):
        rig.define(
            f"{{name: {name}, lock: {{key: {name}}}, tasks: [{{id: t, {action}, switch: end}}]}}"
        )
    assert is_synced(rig, *rig.start("calls"))
    (child,) = rig.work(*rig.start("spawns"))
    assert is_synced(rig, child)


@pytest.mark.parametrize(
    "change",
    ["definitions SET synced_tasks = NULL", "instances SET keeps_only_once = true"],
)
def test_a_claim_is_synced_if_its_version_does_not_tell(rig, change):
    define(rig, "p")
    messages = rig.start()
    rig.sql(f"UPDATE stepwell.{change}")
    assert is_synced(rig, *messages)


def test_an_outcome_is_stored_although_its_claim_was_forgotten(rig):
    define(rig, "p")
    (message,) = rig.start()
    (claim,) = rig.claim(message)
    forget_claims(rig)
    assert rig.commit(rig.decide(claim, OK)) == [True]
    assert rig.get(message)["status"] == "completed"


def test_a_forgotten_claim_yields_to_whoever_came_after_it(rig):
    define(rig, "p")
    taken, cancelled = rig.start(count=2)
    claims = rig.claim(taken, cancelled)
    forget_claims(rig)
    rig.claim(taken)
    cancel(rig.engine, cancelled.instance_id)
    assert rig.commit(*(rig.decide(claim, OK) for claim in claims)) == [False, False]
