"""Work that undoes nothing: payments, fan-outs, approvals and signals, and their checks."""

import random
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from stepwell import Conflict, Unavailable
from stepwell_engine.machine.state import SETTLED
from stepwell_schema.values import loads
from tests.chaos.bank import NOT_PAID, SECRET, receipt
from tests.chaos.checker import Finding
from tests.chaos.customers import Work, read_definitions

PROCESSES = ["payment", "batch", "fragile", "approval", "tally"]
OUTSIDE_LEASE_MS = 2000
DELAY_S = 0.3

# Only a tally loops, so elsewhere each of these happens at most once for a task.
_TOLD_TWICE = """
    SELECT id::text, event, task FROM (
        SELECT i.id, l.event, CASE l.event WHEN 'inst_completed' THEN 'its end' ELSE l.task END task
        FROM stepwell.logs l
        JOIN stepwell.instances i ON i.id = l.instance_id
            AND i.process = ANY(%s) AND i.process <> 'tally'
        WHERE l.event IN ('inst_created', 'task_completed', 'delay_armed', 'child_spawned',
            'child_collected', 'extern_armed', 'extern_resolved', 'inst_completed')
    ) entries GROUP BY id, event, task HAVING count(*) > 1
"""


@dataclass
class Order:
    name: str
    process: str
    parts: list = field(default_factory=list)
    instance_id: str | None = None
    """None if the start was never acknowledged."""
    cancelled: bool = False
    paused: bool = False
    signals: dict = field(default_factory=dict)
    """In the order sent: whether each was acknowledged."""


@dataclass
class Answer:
    """One claim of an outside worker."""

    instance_id: str
    task: str
    token: str
    may_count: bool = False
    """It was acknowledged, or a try got no answer."""
    acknowledged: bool = False


class Payments(Work):
    def __init__(self, cluster, client, bank, customers):
        self.orders = []
        self.answers = []
        self._cluster, self._client, self._bank, self._customers = cluster, client, bank, customers
        client.apply_definitions(read_definitions("payments.yaml"))

    def visits(self):
        visits = {self._pay: 5, self._pay_without_key: 2, self._pay_in_parts: 2, self._approve: 2}
        return visits | {self._signal: 1, self._pause: 1, self._cancel: 1, self._retry: 1}

    def staff(self):
        return [partial(self._work_outside, f"clerk-{number}") for number in range(4)]

    def check(self, rows):
        rows = [row for row in rows if row.process in PROCESSES]
        for row in rows:
            if row.status in ("failed", "raised"):
                yield Finding("wrong", f"{row.process} {row.id} is {row.status}: {row.error}")
        for told in self._cluster.sql(_TOLD_TWICE, [PROCESSES]):
            yield Finding("repeated", "{}: {} at {}".format(*told))
        yield from _check_charges(self._bank, self._cluster)
        yield from _check_orders(self.orders, rows, self._bank)
        yield from _check_answers(self.answers, rows)

    def counts(self, rows):
        signals = [was for order in self.orders for was in order.signals.values()]
        return {
            "only_once charges": self._bank.charges.total(),
            "resolves acknowledged": sum(answer.acknowledged for answer in self.answers),
            "signals acknowledged": sum(signals),
            "trees paused": sum(order.paused for order in self.orders),
            "trees cancelled": sum(order.cancelled for order in self.orders),
        }

    def _pay(self, name, dice):
        self._start(name, "payment")

    def _pay_without_key(self, name, dice):
        order = self._note(name, "payment")
        with suppress(Unavailable):
            order.instance_id = self._send_start(order)

    def _pay_in_parts(self, name, dice):
        parts = [f"{name}.{index}" for index in range(dice.randint(2, 8))]
        return self._start(name, "batch", parts, windowed=dice.random() < 0.5)

    def _approve(self, name, dice):
        self._start(name, "approval")

    def _signal(self, name, dice):
        order, send = self._start(name, "tally"), self._client.signal
        for word in map(str, range(dice.randint(1, 6))):
            order.signals[word] = False
            self._customers.insist(send, order.instance_id, "count", word, idempotency_key=word)
            order.signals[word] = True
            time.sleep(dice.uniform(0, 0.2))
        self._customers.insist(send, order.instance_id, "count", "last", idempotency_key="last")

    def _pause(self, name, dice):
        order = self._pay_in_parts(name, dice)
        time.sleep(dice.uniform(0, 0.6))
        # Both are refused if the tree has ended by itself.
        with suppress(Conflict):
            self._customers.insist(self._client.pause, order.instance_id)
            time.sleep(dice.uniform(0, 0.6))
            # It calls nothing itself, so the root is never only `pausing`.
            if (status := self._status(order)) != "paused":
                self._customers.errors.append(f"{name} is {status} after an acknowledged pause")
            order.paused = True
        with suppress(Conflict):
            self._customers.insist(self._client.resume, order.instance_id)

    def _cancel(self, name, dice):
        order = self._pay_in_parts(name, dice)
        time.sleep(dice.uniform(0, 0.8))
        answer = self._customers.insist(self._client.cancel, order.instance_id)
        # No answer means that it had settled, perhaps by an earlier try whose reply was lost.
        order.cancelled = answer is not None or self._status(order) == "cancelled"

    def _retry(self, name, dice):
        order = self._start(name, "fragile")
        while self._status(order) != "failed":
            time.sleep(0.5)
        self._bank.mended.add(name)
        self._customers.command(self._client.retry, order.instance_id)

    def _work_outside(self, clerk):
        dice = random.Random(f"{self._customers.seed} {clerk}")
        while not self._customers.over.is_set():
            asked = {"process": "approval", "lease_ms": OUTSIDE_LEASE_MS, "wait_ms": 500}
            for task in self._customers.insist(self._client.claim, clerk, **asked):
                answer = Answer(task.instance_id, task.task, task.token)
                self.answers.append(answer)
                # The rest are walked away from.
                if dice.random() < 0.9:
                    with suppress(Conflict):
                        self._customers.insist(self._resolve, answer)

    def _resolve(self, answer):
        try:
            self._client.resolve(answer.token, answer.token)
        except Unavailable:
            answer.may_count = True
            raise
        answer.may_count = answer.acknowledged = True

    def _note(self, name, process, parts=()):
        order = Order(name, process, list(parts))
        self.orders.append(order)
        return order

    def _start(self, name, process, parts=(), **more):
        order = self._note(name, process, parts)
        order.instance_id = self._customers.insist(self._send_start, order, key=name, **more)
        return order

    def _send_start(self, order, *, key=None, **more):
        input = {"bank": self._bank.url(), "order": order.name, "parts": order.parts, **more}
        if order.process in ("payment", "fragile"):
            input["card"] = f"{SECRET} card"
        labels = {"order": order.name}
        return self._client.start(order.process, input, labels=labels, idempotency_key=key).id

    def _status(self, order):
        return self._customers.insist(self._client.get_instance, order.instance_id).status


def _check_charges(bank, cluster):
    for order, count in bank.charges.copy().items():
        if count > 1:
            yield Finding("repeated", f"the only_once charge of {order} arrived {count} times")
        # Only the first is sure to be before the delay: a thawed worker's may come at any time.
        reserved_at, charged_at = bank.times["/reserve", order][0], bank.times["/charge", order][0]
        # The delay counts from a reading of the clock that is as old as the call's claim.
        was_hurried = cluster.stepped_forward_between(reserved_at - cluster.lease_s, charged_at)
        if charged_at - reserved_at < DELAY_S and not was_hurried:
            yield Finding("wrong", f"{order} was charged before its delay was over")


def _check_orders(orders, rows, bank):
    by_order = defaultdict(list)
    for row in rows:
        by_order[row.order].append(row)
    for order in orders:
        found = by_order[order.name]
        if len(found) > 1:
            yield Finding("repeated", f"{order.name} was started {len(found)} times")
        if order.instance_id and order.instance_id not in [row.id for row in found]:
            yield Finding("lost", f"the start of {order.name} was acknowledged, but is not stored")
        for row in found:
            yield from _check_order(order, row, bank)


def _check_order(order, row, bank):
    if row.status in SETTLED and order.cancelled != (row.status == "cancelled"):
        yield Finding("wrong", f"{order} is {row.status}")
    if row.children > max(len(order.parts), 1):
        yield Finding("repeated", f"{order.name} has {row.children} children")
    if row.status != "completed" or order.process == "approval":
        return
    output = loads(row.output)
    if order.process == "tally":
        yield from _check_tally(order, output.split())
        return
    truth = [
        receipt(name) if name in bank.paid else NOT_PAID for name in order.parts or [order.name]
    ]
    if (output if order.parts else [output]) != truth:
        yield Finding("wrong", f"{order.name} gave {output}, but the bank has {truth}")


def _check_tally(order, counted):
    acknowledged = [word for word, was in order.signals.items() if was]
    if len(set(counted)) < len(counted):
        yield Finding("repeated", f"{order.name} counted {counted}")
    elif [word for word in counted if word in acknowledged] != acknowledged:
        yield Finding("lost", f"{order.name} counted {counted}, and acknowledged {acknowledged}")
    elif not set(counted) <= {*order.signals, "last"}:
        yield Finding("wrong", f"{order.name} counted {counted}, but was sent {order.signals}")


def _check_answers(answers, rows):
    by_task = defaultdict(list)
    for answer in answers:
        by_task[answer.instance_id, answer.task].append(answer)
    for row in rows:
        if row.process != "approval" or row.status != "completed":
            continue
        if len(by_task[row.id, "dispatch"]) > 1:
            yield Finding("repeated", f"the only_once dispatch of {row.id} was granted again")
        for task, result in loads(row.output).items():
            claims = by_task[row.id, task]
            if any(claim.acknowledged and claim.token != result for claim in claims):
                yield Finding("lost", f"{task} of {row.id} gave {result}, after {claims}")
            elif result not in ["lost", *(claim.token for claim in claims if claim.may_count)]:
                yield Finding("wrong", f"{task} of {row.id} gave {result}, after {claims}")
