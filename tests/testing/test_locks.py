"""Locks and priorities in offline runs."""

import json
import os
from collections import defaultdict

import pytest

from stepwell.testing import Failure
from stepwell.testing.library import read_library
from stepwell_engine.machine.lock_state import is_lacking
from stepwell_engine.machine.state import SETTLED, Call
from stepwell_engine.offline.scenario import read_scenario
from stepwell_engine.offline.simulation import Simulation
from stepwell_schema.problems import Problems
from tests.support.mirror import AnyAddressee
from tests.support.random_runs import RandomLocks

FIRST, LAST = map(int, os.environ.get("LOCK_SEEDS", "0-79").split("-"))


class WatchedRun(AnyAddressee, Simulation):
    """Checks after each change that the locks exclude whom they should, and nobody else."""

    waited = False

    def _send(self, command):
        if self._try_command(command):
            self._check()

    def _decide(self, node, event):
        decision = super()._decide(node, event)
        if isinstance(decision, Call):
            assert not any(is_lacking(one.lock) for one in self._line(node.instance))
        return decision

    def _commit(self, node, transition):
        super()._commit(node, transition)
        self._check()

    def _line(self, instance, *, to_root=False):
        yield instance
        while instance.parent_id and (to_root or not instance.is_top):
            yield (instance := self._memory.instance(instance.parent_id))

    def _check(self):
        by_key = defaultdict(list)
        for one in (node.instance for node in self._nodes()):
            if one.lock:
                by_key[one.lock.key].append(one)
            assert not (one.wait and one.status in ("running", "undoing") and is_lacking(one.lock))
        for users in by_key.values():
            holders = {one.id: one for one in users if one.lock.is_held}
            assert not any(one.status in SETTLED for one in holders.values())
            places = self._memory._queues._places
            assert holders.keys() == places.keys() & {one.id for one in users}
            taken = {places[id] for id in holders}
            assert all(len(taken) <= place.limit for place in taken)
            if any(one.phase == "lock" and one.status != "paused" for one in users):
                self.waited = True
                assert len(taken) >= min(one.lock.limit for one in users)


def test_in_random_sagas_nothing_acts_without_its_locks_and_no_place_leaks(tmp_path):
    waited = 0
    for seed in range(FIRST, LAST + 1):
        test = RandomLocks(seed)
        run = WatchedRun(*test.load(tmp_path))
        try:
            run.run()
        except AssertionError as error:
            if not (isinstance(error, Failure) and "waits for an outcome" in str(error)):
                error.add_note(f"seed {seed}: {test.definitions} {test.fields}")
                raise
        waited += run.waited
    assert waited > (LAST - FIRST) / 10


def run_offline(folder, *definitions):
    file, problems = folder / "all.json", Problems()
    file.write_text(json.dumps(definitions))
    library = read_library([file], [])
    run = Simulation(library, read_scenario({"process": "top"}, library, problems))
    assert not problems.found
    return run, run.run()


def process(name, action, **keys):
    return {"name": name, "tasks": [{"id": "t", "action": action, "switch": "end"}], **keys}


def children(*names, **entries):
    return {"type": "child_map", "children": {name: {"name": name} for name in names} | entries}


HOUR = {"type": "delay", "for": "1h"}


def test_children_take_turns_and_one_times_out_in_the_queue(tmp_path):
    top = process("top", children("a", "b", "hasty") | {"join": "settled"})
    locked = [process(name, HOUR, lock={"key": "k"}) for name in "ab"]
    hasty = process("hasty", HOUR, lock={"key": "k"}, timeout="90m")
    run, result = run_offline(tmp_path, top, *locked, hasty)
    assert result.elapsed.total_seconds() == 7200
    assert run._memory.instances_of("hasty")[0].instance.error_code == "instance.timeout"


def test_two_locks_that_are_taken_in_opposite_orders_fail_the_test(tmp_path):
    outer = [
        process(one, children(f"in-{other}"), lock={"key": one}) for one, other in ("ab", "ba")
    ]
    inner = [process(f"in-{key}", HOUR, lock={"key": key}) for key in "ab"]
    with pytest.raises(Failure, match='"in-b" waits for the lock with the key "b"'):
        run_offline(tmp_path, process("top", children("a", "b")), *outer, *inner)


def test_a_childs_priority_is_its_actions_or_else_its_definitions_or_else_its_parents(tmp_path):
    asked = {"name": "bulk", "priority": "normal"}
    listed = {"type": "child_list", "name": "leaf", "over": [{}], "priority": "low"}
    run, _ = run_offline(
        tmp_path,
        process("top", children("bulk", "plain", asked=asked), priority="high"),
        process("bulk", children("other") | {"priority": "high"}, priority="low"),
        process("plain", listed, on_end={"action": {"type": "child", "name": "last"}}),
        *(process(name, HOUR) for name in ("leaf", "other", "last")),
    )
    found = defaultdict(list)
    for node in run._memory.nodes.values():
        found[node.instance.process].append(node.instance.priority)
    assert found == {
        "top": ["high"],
        "bulk": ["normal", "low"],
        "other": ["high", "high"],
        "plain": ["high", "high"],
        "leaf": ["low"],
        "last": ["high"],
    }
