"""An operator's commands on deep, wide and growing trees, with real workers."""

import pytest

from tests.support.api import Api
from tests.support.machine import document
from tests.support.waiting import wait_until

DEEP = """
name: deep
input_schema: {type: integer}
tasks:
  - {id: check, switch: [{case: "input == 1", goto: $hold}, {goto: next}]}
  - {id: down, action: {type: child, name: deep, input: "$: input - 1"}, switch: end}
  - {id: hold, action: {type: external}, switch: end}
"""
WIDE = """
name: wide
input_schema: {type: array, items: {type: integer}}
tasks: [{id: all, action: {type: child_list, name: deep, over: "$: input"}, switch: end}]
"""
ENDLESS = """
name: endless
tasks: [{id: all, action: {type: child_list, name: endless, over: [{}, {}]}, switch: end}]
"""


@pytest.fixture(scope="module")
def api(running_stack):
    api = Api(running_stack)
    api.ok("PUT", "/definitions/batch", {"definitions": list(map(document, (DEEP, WIDE, ENDLESS)))})
    return api


def statuses(api, root):
    query = "SELECT status, count(*) FROM stepwell.instances WHERE root_id = %s GROUP BY status"
    return dict(api.execute(query, [root]))


@pytest.mark.parametrize(
    ("process", "input", "size"),
    [("deep", 1500, 1500), ("wide", [1] * 10_000, 10_001)],
    ids=["1,500 deep", "10,000 wide"],
)
def test_a_large_tree_is_paused_resumed_and_cancelled_whole(api, process, input, size):
    root = api.ok("POST", "/instances", {"process": process, "input": input})["id"]
    wait_until(lambda: statuses(api, root) == {"running": size}, timeout=120)
    for command, status in (("pause", "paused"), ("resume", "running"), ("cancel", "cancelled")):
        api.ok("POST", f"/instances/{root}/{command}")
        assert statuses(api, root) == {status: size}


@pytest.mark.parametrize("size", [2, 20, 100, 300])
def test_a_cancel_that_races_spawns_leaves_no_child_running(api, size):
    root = api.ok("POST", "/instances", {"process": "endless"})["id"]
    wait_until(lambda: statuses(api, root)["running"] >= size)
    cancelled = api.ok("POST", f"/instances/{root}/cancel")
    # By the time that a later instance has run, so have the steps that were queued.
    later = api.ok("POST", "/instances", {"process": "wide", "input": [], "wait_ms": 30_000})
    assert later["status"] == "completed"
    assert statuses(api, root) == {"cancelled": cancelled["instances"]}
