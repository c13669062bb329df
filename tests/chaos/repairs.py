"""An operator, who looks for held failures, asks the bank what happened, and tells Stepwell."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import psycopg

from stepwell import Conflict, TaskError, Unavailable
from tests.chaos.checker import all_settled
from tests.chaos.ledger import ONLY_ONCE, second_version_of

LEAVES_ONE_IN = 10
TREES_AT_ONCE = 4

# The members of each held tree, its top first. A child that was set apart is a top of its own.
_HELD = """
    WITH RECURSIVE members AS (
        SELECT id AS top, abandoned AS given_up, id FROM stepwell.instances
        WHERE status = 'failed' AND hold IS NOT NULL AND (parent_id IS NULL OR apart)
            AND id <> ALL(%s::uuid[])
        UNION ALL
        SELECT top, given_up, child.id FROM members
        JOIN stepwell.instances child
            ON child.parent_id = members.id AND NOT child.apart AND child.side IS NULL
    )
    SELECT top::text, id::text, process, version, task, error_code,
        status = 'failed' AND task LIKE '%%.undo',
        NOT given_up AND task NOT LIKE '%%.undo'
            AND hold ->> 'message' LIKE '%% of instance ' || id || ' may %%'
    FROM members JOIN stepwell.instances USING (id) ORDER BY top, depth, id
"""


class Member(NamedTuple):
    top: str
    id: str
    process: str
    version: int
    task: str
    error_code: str | None
    undo_failed: bool
    in_doubt: bool | None


class Operator:
    """A repair that gets no answer is not repeated. The operator looks at the tree again."""

    def __init__(self, cluster, client, ledger, customers):
        self.left_held = set()
        self.done = Counter()
        """The repairs that were acknowledged, by kind."""
        self.supplies = Counter()
        """Acknowledged, by instance."""
        self.refusals = {}
        """The latest for each top."""
        self._cluster, self._client, self._ledger = cluster, client, ledger
        self._over = customers.over
        self._dice = random.Random(customers.seed)
        self._seen = set()
        self._busy = threading.Lock()

    def work(self):
        with ThreadPoolExecutor(TREES_AT_ONCE) as threads:
            while not self._over.wait(0.25):
                with self._busy, suppress(psycopg.OperationalError):
                    trees = [one for top, one in self._held_trees().items() if self._takes_on(top)]
                    list(threads.map(self._attend, trees))

    def is_finished(self):
        # Both between rounds, since a tree that was just repaired may be about to fail again.
        with self._busy:
            return all_settled(self._cluster) and not self._held_trees()

    def _held_trees(self):
        trees = {}
        for member in map(Member._make, self._cluster.sql(_HELD, [list(self.left_held)])):
            trees.setdefault(member.top, []).append(member)
        return trees

    def _takes_on(self, top_id):
        if top_id not in self._seen:
            self._seen.add(top_id)
            if len(self._seen) % LEAVES_ONE_IN == 0:
                self.left_held.add(top_id)
        return top_id not in self.left_held

    def _attend(self, members):
        try:
            with suppress(Unavailable):
                self._repair(members[0], members)
        except Conflict as refusal:
            self.refusals[members[0].id] = str(refusal)

    def _repair(self, top, members):
        doubts = [member for member in members if member.in_doubt]
        stuck = [member for member in members if member.undo_failed]
        if doubts:
            self._settle_doubt(top, self._dice.choice(doubts), is_alone=len(doubts + stuck) == 1)
        elif stuck:
            self._mend_undo(top, self._dice.choice(stuck), is_alone=len(stuck) == 1)
        elif top.error_code == "engine.collect":
            # No leg has failed. One was stopped, and only force starts it afresh.
            self._retry(top, force=True)
        elif self._dice.random() < 0.7:
            self._ledger.mended.add(self._client.get_instance(top.id).input["order"])
            self._retry(top)
        else:
            self._abandon(top)

    def _settle_doubt(self, top, member, *, is_alone):
        instance = self._client.get_instance(member.id)
        effect = self._ledger.close(
            instance.input["order"], member.id, member.task, instance.vars["lap"]
        )
        if effect:
            self._supply(member, "results supplied", result={"ticket": effect.ticket})
        elif is_alone and self._dice.random() < 0.4:
            self._abandon(top)
        else:
            error = TaskError("never_arrived", "The bank has no such call.")
            self._supply(member, "errors supplied", error=error)

    def _mend_undo(self, top, member, *, is_alone):
        effects = self._ledger.effects_of(member.id)
        is_only_once = member.task.removesuffix(".undo") in ONLY_ONCE
        if is_only_once:
            effect = [one for one in effects if one.task == "pay"][-1]
        else:
            effect = max(effects, key=lambda one: one.undo_asked_at or 0)
        # Force covers the whole tree, so it is safe only if the one undo that failed did nothing.
        may_force = is_alone and effect.is_refused and top.task == member.task
        choice = self._dice.random()
        if choice < 0.4 or (is_only_once and not may_force):
            self._ledger.undo_by_hand(effect)
            self._supply(member, "undos supplied", result=None)
            return
        effect.undo_trouble, effect.forced = None, is_only_once
        if choice < 0.8 or is_only_once:
            self._retry(top, force=is_only_once)
        else:
            self._abandon(top)

    def _supply(self, member, kind, **outcome):
        told = {"reason": "The bank says so.", **outcome}
        try:
            self._client.supply(member.id, member.task, **told)
        except Conflict as refusal:
            if "begin afresh" not in str(refusal):
                raise
            self._client.supply(member.id, member.task, force=True, **told)
        self.supplies[member.id] += 1
        self.done[kind] += 1

    def _retry(self, top, *, force=False):
        upgrades = top.process != "leg" and top.version == 1 and self._dice.random() < 0.5
        target = second_version_of(top.process) if upgrades else {}
        self._client.retry(top.id, force=force, **target)
        self.done["retries"] += 1

    def _abandon(self, top):
        self._client.abandon(top.id)
        self.done["abandons"] += 1
