"""Random sagas on the real store, with many steps of one tree in each commit, as workers do."""

import json
import os
import random
from collections import Counter
from contextlib import suppress
from uuid import UUID

from stepwell_engine.errors import Conflict
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.http import NoResponse
from stepwell_engine.machine.state import SETTLED, Call
from stepwell_engine.operations import external, lifecycle, repairs, steps
from stepwell_engine.store import instances
from stepwell_engine.wake_ups import WakeUp
from tests.support.machine import response
from tests.support.random_runs import RandomSaga

FIRST, LAST = map(int, os.environ.get("GROUP_SEEDS", "0-14").split("-"))
ANSWERS = [
    *[response()] * 12,
    *map(response, (400, 409, 503)),
    NoResponse("http.disconnected", "the connection was closed"),
]
ROUNDS_WITH_FAULTS, MAX_ROUNDS = range(3, 30), 400


class WideSaga(RandomSaga):
    LEVELS, TASKS = (2, 3, 3), (1, 2)

    def process(self, name, child):
        definition = super().process(name, child)
        for task in definition["tasks"]:
            task.pop("commit", None)
        return definition


class GroupedRun:
    def __init__(self, rig, seed):
        self.rig, self.engine, self.random = rig, rig.engine, random.Random(seed)
        self.definitions = WideSaga(seed).definitions
        for definition in reversed(self.definitions):
            rig.define(json.dumps(definition))
        self.root = rig.start(self.definitions[0]["name"])[-1].instance_id
        self.in_flight, self.sent, self.standing = [], set(), Counter()
        self.grouped = 0

    def play(self):
        for number in range(MAX_ROUNDS):
            has_faults = number in ROUNDS_WITH_FAULTS
            self.claim(has_faults)
            if has_faults and self.random.random() < 0.15:
                self.command()
            if self.in_flight:
                self.commit()
            elif not self.nudge():
                return
            assert self.rig.stranded() == []
        raise AssertionError("the tree never came to its end")

    def members(self):
        source = "stepwell.instances i WHERE root_id = %(root)s ORDER BY depth, id"
        with self.engine.database.connection() as connection:
            return instances.select(connection, source, {"root": self.root}).instances

    def claim(self, has_faults):
        due = self.rig.sql(
            "SELECT id::text, step FROM stepwell.instances WHERE due_at <= stepwell.now()"
            " AND claim IS NULL AND status <> 'paused' ORDER BY id"
        )
        for claim in self.rig.claim(*[WakeUp(*row, "default", None, None) for row in due]):
            event = Woken()
            if isinstance(call := steps.decide(self.engine, claim, event), Call):
                event = self.random.choice(ANSWERS) if has_faults else response()
                self.note_call(claim.snapshot.instance, call)
            self.in_flight.append((claim, event))

    def note_call(self, instance, call):
        entry = instance.id, instance.entries
        assert not (call.request.only_once and entry in self.sent), "only_once was sent twice"
        self.sent.add(entry)

    def commit(self):
        self.random.shuffle(self.in_flight)
        size = self.random.choice([self.random.randint(1, len(self.in_flight)), 99])
        group, self.in_flight = self.in_flight[:size], self.in_flight[size:]
        decided = [steps.decide(self.engine, claim, event) for claim, event in group]
        self.grouped += sum(one.concerns_relatives for one in decided) > 1
        for (claim, event), step, is_saved in zip(
            group, decided, self.rig.commit(*decided), strict=True
        ):
            if is_saved:
                pushed = sum(undo.spawn_step is None for undo in step.new_undos.values())
                undone = sum(entry.event == "undo_completed" for entry in step.log)
                self.standing[step.instance.id] += pushed - undone
            elif fresh := steps.reread(self.engine, claim):
                self.in_flight.append((fresh, event))

    def command(self):
        member = self.random.choice(self.members())
        top = UUID(member.id if member.is_top else self.root)
        do = self.random.choice(["pause", "resume", "cancel", "retry", "retry", "supply", "supply"])
        with suppress(Conflict):
            if do == "supply":
                self.supply(member, error=external.Error("no", "It was refused"))
            else:
                getattr(repairs if do == "retry" else lifecycle, do)(self.engine, top)

    def supply(self, member, **outcome):
        repairs.supply(self.engine, UUID(member.id), member.task, reason="a test", **outcome)

    def nudge(self):
        """Do what a tree at rest waits for. Return False if it waits for nothing."""
        members = self.members()
        if paused := [one for one in members if one.status == "paused"]:
            top = next((one.id for one in paused if one.is_top), self.root)
            lifecycle.resume(self.engine, UUID(top))
        elif asked := [one for one in members if one.phase == "external"]:
            for one in asked:
                external.signal(self.engine, one.id, one.task, result=1)
        elif any(one.status not in SETTLED for one in members):
            self.rig.advance_clock(seconds=8)
            lifecycle.stop_timed_out(self.engine)
        else:
            return self.repair([one for one in members if one.status == "failed"])
        return True

    def repair(self, failed):
        for one in reversed(failed):
            with suppress(Conflict):
                if one.hold and one.spawn_step is None:
                    self.supply(one)
                    return True
        held = [one for one in failed if one.is_top and one.has_undos]
        for one in held:
            repairs.abandon(self.engine, UUID(one.id))
        return bool(held)

    def unexplained(self):
        """Return the instances whose effects stand, though they or an ancestor did not win."""
        members, may_stand = {one.id: one for one in self.members()}, set()
        for one in members.values():
            if one.status == "completed" and (one.is_top or one.parent_id in may_stand):
                may_stand.add(one.id)
        return [members[id] for id, count in self.standing.items() if count and id not in may_stand]


def test_grouped_commits_strand_nothing_and_leave_no_effect_standing(rig):
    """Set GROUP_SEEDS to a range, such as 0-999, for more."""
    grouped = 0
    for seed in range(FIRST, LAST + 1):
        run = GroupedRun(rig, seed)
        try:
            run.play()
            assert run.unexplained() == []
            assert rig.sql("SELECT * FROM stepwell.undos") == []
        except Exception as error:
            error.add_note(f"seed {seed}: {run.definitions}\n{run.members()}")
            raise
        grouped += run.grouped
    assert grouped > (LAST - FIRST) / 2
