"""Work that is undone: sagas with loops, joins and commits, stopped and upgraded on the way."""

import json
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from stepwell import Conflict
from stepwell_engine.machine.state import SETTLED
from stepwell_schema.values import loads
from tests.chaos.checker import Finding
from tests.chaos.customers import Work, read_definitions
from tests.chaos.ledger import ONLY_ONCE, RENAMED, second_version_of
from tests.chaos.ledger_checker import LedgerChecker
from tests.chaos.repairs import Operator

PROCESSES = ("saga", "leg", "hurried", "careful")
JOINS = ("all", "fail_fast", "settled", "first")
REPAIRS = ("results supplied", "errors supplied", "undos supplied", "retries", "abandons")

_FAILED_UNDOS = """
    SELECT count(*) FROM stepwell.logs WHERE event = 'undo_failed' AND task LIKE '%.undo'
"""
_SUPPLIES = """
    SELECT instance_id::text, count(*) FROM stepwell.logs
    WHERE event = 'outcome_supplied' GROUP BY instance_id
"""


@dataclass
class Order:
    name: str
    join: str
    laps: int
    instance_id: str | None = None
    cancelled: bool = False
    """A cancel was sent."""
    upgraded_at: int | None = None
    """When an upgrade was acknowledged, by the ledger's clock."""


class Sagas(Work):
    def __init__(self, cluster, client, bank, customers):
        self._cluster, self._client, self._bank, self._customers = cluster, client, bank, customers
        self._ledger = bank.ledger
        self._operator = Operator(cluster, client, bank.ledger, customers)
        self._orders = {}
        (definitions,) = read_definitions("sagas.yaml")
        client.apply_definitions(definitions)
        client.apply_definitions(_second_version(definitions))

    def visits(self):
        visits = {self._start: 2, self._hurry: 1, self._take_care: 1}
        return visits | {self._cancel: 1, self._pause: 0.5, self._upgrade: 1.5}

    def staff(self):
        return [self._operator.work]

    def is_finished(self):
        return self._operator.is_finished()

    def _start(self, name, dice, process="saga"):
        order = self._orders[name] = Order(name, dice.choice(JOINS), laps=dice.randint(1, 3))
        legs = [
            {"part": part, "commits": dice.random() < 0.15} for part in range(dice.randint(2, 3))
        ]
        input = {"bank": self._bank.url(), "order": name, "part": -1, "laps": order.laps}
        input |= {"commits": dice.random() < 0.2}
        input |= {"join": order.join, "window": dice.randint(1, 4), "legs": legs}
        options = {"version": 1, "labels": {"order": name}, "idempotency_key": name}
        order.instance_id = self._customers.insist(self._client.start, process, input, **options).id
        return order

    def _hurry(self, name, dice):
        self._start(name, dice, "hurried")

    def _take_care(self, name, dice):
        self._start(name, dice, "careful")

    def _cancel(self, name, dice):
        order = self._start(name, dice)
        time.sleep(dice.uniform(0, 1.5))
        order.cancelled = True
        self._customers.insist(self._client.cancel, order.instance_id)

    def _pause(self, name, dice):
        order = self._start(name, dice)
        for command in (self._client.pause, self._client.resume):
            time.sleep(dice.uniform(0, 1.5))
            with suppress(Conflict):
                self._customers.insist(command, order.instance_id)

    def _upgrade(self, name, dice):
        process = dice.choice(["saga", "careful"])
        order = self._start(name, dice, process)
        time.sleep(dice.uniform(0, 0.8))
        upgrade, target = self._client.upgrade, second_version_of(process)
        # It is refused while an action is in flight, and once the saga has ended.
        for _ in range(10):
            with suppress(Conflict):
                if self._customers.insist(upgrade, order.instance_id, **target).upgraded:
                    order.upgraded_at = self._ledger.now()
                    return
            time.sleep(0.1)

    # At the end

    def check(self, rows):
        rows = [row for row in rows if row.process in PROCESSES]
        yield from self._checker(rows).findings()
        roots = {row.id: row for row in rows if not row.parent_id}
        for order in self._orders.values():
            if root := roots.pop(order.instance_id, None):
                yield from self._check_root(order, root)
            else:
                yield Finding("lost", f"the start of {order.name} is not stored")
        for root in roots.values():
            yield Finding("repeated", f"{root.order} was also started as {root.id}")
        for row in rows:
            yield from self._check_instance(row)
        logged = Counter(dict(self._cluster.sql(_SUPPLIES)))
        for instance_id in self._operator.supplies - logged:
            yield Finding("lost", f"a supply to {instance_id} was acknowledged, but is not logged")

    def _checker(self, rows):
        joins = {order.name: order.join for order in self._orders.values()}
        return LedgerChecker(self._ledger, rows, joins=joins, left_held=self._operator.left_held)

    def _check_root(self, order, root):
        may_fail = order.name in self._ledger.refused or root.process == "hurried"
        may_fail |= root.is_held or order.cancelled or root.error_code == "undo.failed"
        if root.status in ("failed", "raised") and not may_fail:
            yield Finding("wrong", f"{order.name} is {root.status} for no reason: {root.error}")
        if root.status == "cancelled" and not order.cancelled:
            yield Finding("wrong", f"{order.name} is cancelled, though nobody asked")
        if not order.upgraded_at:
            return
        if root.version != 2:
            yield Finding(
                "lost", f"the upgrade of {order.name} was acknowledged, but is not stored"
            )
        for effect in self._ledger.effects_of(root.id):
            # A thawed worker may send the old undo late, but then the new one is sent as well.
            is_resent = effect.task not in ONLY_ONCE and not effect.by_hand
            is_later = (effect.undo_asked_at or 0) > order.upgraded_at
            if is_resent and is_later and 2 not in effect.undo_versions:
                yield Finding("wrong", f"{effect} was undone by version 1 after its upgrade")

    def _check_instance(self, row):
        if (row.error_code or "").startswith("engine."):
            yield Finding("wrong", f"{row.process} {row.id} is {row.status}: {row.error}")
        is_held_top = row.status == "failed" and row.is_held and (row.apart or not row.parent_id)
        if is_held_top and row.id not in self._operator.left_held:
            refusal = self._operator.refusals.get(row.id)
            yield Finding("stuck", f"{row.id} was not repaired: {row.error}; refused: {refusal}")
        told = [ending.status for ending in self._bank.shop.endings[row.id]]
        # A child that has told of its completion does not tell again when its undo fails.
        is_only_undone = row.parent_id and row.error_code == "undo.failed" and "completed" in told
        is_untold = row.status in SETTLED and row.status not in told and not is_only_undone
        if row.process == "saga" and is_untold:
            yield Finding("lost", f"{row.id} is {row.status}, but its on_end told {told}")
        if row.status == "completed" and row.process in ("saga", "leg"):
            effects = self._ledger.effects_of(row.id)
            paid = [effect for effect in effects if effect.task == "pay"]
            laps = [effect.lap for effect in effects if effect.task == "lap"]
            if not paid or paid[-1].ticket != loads(row.output):
                yield Finding("wrong", f"{row.id} gave {row.output}, but the bank has {paid}")
            elif row.process == "saga" and laps != [*range(self._orders[paid[0].order].laps)]:
                yield Finding("wrong", f"{row.id} completed, but the bank has the laps {laps}")

    def counts(self, rows):
        effects, orders = self._ledger.effects.values(), self._orders.values()
        checker = self._checker(rows)
        standing = Counter(checker.fate(one) for one in effects if not one.undone_at)
        joined = Counter(
            task
            for (task,) in self._cluster.sql(
                "SELECT task FROM stepwell.logs WHERE event = 'child_collected'"
            )
        )
        return {
            "sagas": len(orders),
            **{f"joins: {join}": joined[join] for join in JOINS},
            "sagas cancelled": sum(
                row.status == "cancelled" and row.process == "saga" for row in rows
            ),
            "sagas timed out": sum(row.error_code == "instance.timeout" for row in rows),
            "children set apart": sum(row.apart for row in rows),
            "sagas upgraded": sum(row.version == 2 and not row.parent_id for row in rows),
            "effects": len(effects),
            "effects undone": sum(bool(one.undone_at) for one in effects),
            **{
                f"effects standing: {why}": standing[why]
                for why in ("completed", "committed", "held")
            },
            "only_once undos": sum(len(one.undo_versions) for one in effects if one.task == "pay"),
            "undos that failed": self._cluster.sql(_FAILED_UNDOS)[0][0],
            **{kind: self._operator.done[kind] for kind in REPAIRS},
        }


def _second_version(definitions):
    """The same work with a task renamed, whose undos tell the bank that they are the new ones."""
    second = json.loads(json.dumps(definitions))
    for definition in second:
        for task in definition["tasks"]:
            if definition["name"] == "careful" and task["id"] in RENAMED:
                task["id"] = RENAMED[task["id"]]
            if "undo" in task:
                task["undo"]["action"]["body"]["version"] = 2
    return second
