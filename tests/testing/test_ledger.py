"""In random sagas, every effect stands for a reason or is undone, once, and newest first."""

import os
from collections import defaultdict

from stepwell.testing import Failure
from stepwell_engine.machine.http import Response
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.offline.simulation import Simulation
from tests.support.mirror import AnyAddressee
from tests.support.random_runs import RandomSaga

FIRST, LAST = map(int, os.environ.get("LEDGER_SEEDS", "0-149").split("-"))
SUCCESSES = ("action_succeeded", "extern_resolved", "supplied_result")


class LedgerRun(AnyAddressee, Simulation):
    """Keeps its own books, from the outcomes that were routed."""

    def __init__(self, library, scenario):
        super().__init__(library, scenario)
        self.standing = defaultdict(list)
        self.sent, self.undone, self.excused, self.forced = set(), 0, set(), False

    def _send(self, command):
        if not self._try_command(command):
            return
        self.forced |= command.force
        if not command.undo:
            self.excused.add(self._root.instance.id)

    def _step(self, node, event):
        task = self._definition_of(node.instance).all_tasks[node.instance.task]
        if isinstance(event, Response) and task.only_once and not self.forced:
            entry = node.instance.id, node.instance.entries
            assert entry not in self.sent, f"{task.id} was sent twice"
            self.sent.add(entry)
        super()._step(node, event)

    def _commit(self, node, transition):
        tasks, standing = self._definition_of(node.instance).all_tasks, self.standing[node]
        for entry in transition.log:
            task = tasks.get(entry.task)
            has_children = entry.event == "child_collected" and self._went_on(transition, entry)
            if entry.event == "undo_completed":
                assert standing.pop() == task.id, "an undo came out of order"
                self.undone += 1
            elif (entry.event in SUCCESSES or has_children) and task.undo:
                if not task.commit:
                    standing.append(task.undo.id)
            elif entry.event == "undos_committed":
                self._forget(node)
        super()._commit(node, transition)

    def _went_on(self, transition, entry):
        return any(undo.task == f"{entry.task}.undo" for undo in transition.new_undos.values()) or (
            transition.instance.status == "completed"
        )

    def _forget(self, top):
        self.standing[top].clear()
        for children in top.spawns.values():
            for child in children:
                if not child.instance.apart:
                    self._forget(child)

    def unexplained(self):
        return [
            (node.instance.process, effects)
            for node, effects in self.standing.items()
            if effects and not self._may_stand(node)
        ]

    def _may_stand(self, node):
        while not node.instance.is_top:
            parent = self._memory.nodes[node.instance.parent_id]
            if self._was_given_up(parent, node) and not self.excused:
                return False
            node = parent
        top = node.instance
        is_held = top.status == "failed" and top.hold and top.has_undos
        return top.status in ("completed", "paused") or is_held or self.excused

    def _was_given_up(self, parent, child):
        """Whether a parent that completed has done without the child."""
        return parent.instance.status == "completed" and child.instance.status != "completed"


def test_every_effect_is_accounted_for(tmp_path):
    undone = 0
    for seed in range(FIRST, LAST + 1):
        test = RandomSaga(seed)
        run = LedgerRun(*test.load(tmp_path))
        try:
            run.run()
            if all(node.instance.status in SETTLED for node in run._nodes()):
                assert run.unexplained() == []
        except AssertionError as error:
            if not (isinstance(error, Failure) and "waits for an outcome" in str(error)):
                error.add_note(f"seed {seed}: {test.definitions} {test.fields}")
                raise
        undone += run.undone
    assert undone > (LAST - FIRST) / 2
