"""Work under locks: payouts that take turns for a seller, and the check that they do."""

import time
from collections import defaultdict
from contextlib import suppress

from stepwell import Conflict
from stepwell_schema.definition import PRIORITIES
from tests.chaos.checker import Finding
from tests.chaos.customers import Work, read_definitions

LIMITS = {"ann": 1, "bob": 1, "cai": 1, "dee": 2}
"""By seller."""


def definitions():
    single, batch = read_definitions("payouts.yaml")
    lock = single["lock"]
    variants = [
        single | {"name": f"payout-{n}-{level}", "priority": level, "lock": lock | {"limit": n}}
        for n in (1, 2)
        for level in PRIORITIES
    ]
    # It holds the lock and fails. After a retry it queues again, and its child shares its place.
    book = {"type": "fetch", "url": "${ input.bank }/book", "body": {"order": "$: input.order"}}
    pay = {"type": "child", "name": "payout-1", "input": "$: input"}
    tasks = [{"id": "book", "action": book, "switch": "next"}]
    tasks.append({"id": "pay", "action": pay, "switch": "end"})
    return [single, *variants, batch, single | {"name": "payout-late", "tasks": tasks}]


class Payouts(Work):
    def __init__(self, cluster, client, bank, customers):
        self.sellers = {}
        """By order."""
        self._cancelled = set()
        self._cluster, self._client, self._bank, self._customers = cluster, client, bank, customers
        client.apply_definitions(definitions())

    def visits(self):
        return {self._pay_three: 1, self._pay_batch: 1, self._interfere: 1, self._retry: 1}

    def staff(self):
        return []

    def check(self, rows):
        yield from check_turns(self.sellers, self._bank.times)
        for row in rows:
            is_payout = row.process.startswith("payout-")
            if is_payout and row.status != "completed" and row.id not in self._cancelled:
                yield Finding("wrong", f"{row.process} {row.id} is {row.status}: {row.error}")
        for (digest,) in self._cluster.sql(_LEFT_OVER):
            yield Finding("stuck", f"the lock {digest} was never given back")

    def counts(self, rows):
        [(waits,)] = self._cluster.sql(_HAND_OVERS)
        stays = _stays(self.sellers, self._bank.times)
        return {"payouts under a lock": len(stays), "locks handed over": waits}

    def _input(self, order, seller):
        self.sellers[order] = seller
        return {"bank": self._bank.url(), "order": order, "seller": seller}

    def _start(self, process, name, input):
        start = self._client.start
        return self._customers.insist(start, process, input, idempotency_key=name).id

    def _pay_three(self, name, dice):
        seller = dice.choice(list(LIMITS))
        return [
            self._start(
                f"payout-{LIMITS[seller]}-{dice.choice(PRIORITIES)}",
                order,
                self._input(order, seller),
            )
            for order in (f"{name}.{index}" for index in range(3))
        ]

    def _pay_batch(self, name, dice):
        payouts = [self._input(f"{name}.{n}", dice.choice(["ann", "bob"])) for n in range(3)]
        self._start("payout-batch", name, {"payouts": payouts})

    def _interfere(self, name, dice):
        """Pause one payout and cancel another, each of which may hold the lock or wait for it."""
        paused, cancelled = dice.sample(self._pay_three(name, dice), 2)
        self._cancelled.add(cancelled)
        # A pause and a resume are refused if it has ended by itself.
        with suppress(Conflict):
            self._customers.insist(self._client.pause, paused)
        time.sleep(dice.uniform(0, 0.3))
        self._customers.insist(self._client.cancel, cancelled)
        with suppress(Conflict):
            self._customers.insist(self._client.resume, paused)

    def _retry(self, name, dice):
        id = self._start("payout-late", name, self._input(name, "cai"))
        while self._customers.insist(self._client.get_instance, id).status != "failed":
            time.sleep(0.5)
        self._bank.mended.add(name)
        self._customers.command(self._client.retry, id)


_HAND_OVERS = "SELECT count(*) FROM stepwell.logs WHERE event = 'lock_acquired'"
_LEFT_OVER = "SELECT digest FROM stepwell.locks UNION SELECT digest FROM stepwell.lock_entries"


def _stays(sellers, times):
    """When each order entered and left, as the bank saw it.

    Only first arrivals count, since a thawed worker may repeat a call after its instance has ended.
    An order that was stopped with its entry in doubt never leaves, and is left out.
    """
    return {
        order: (times["/enter", order][0], times["/leave", order][0])
        for order in sellers
        if times.get(("/leave", order))
    }


def check_turns(sellers, times):
    moves = defaultdict(list)
    for order, (entered, left) in _stays(sellers, times).items():
        moves[sellers[order]] += [(entered, order), (left, order)]
    for seller, in_and_out in moves.items():
        inside = set()
        for _, order in sorted(in_and_out):
            inside ^= {order}
            if order in inside and len(inside) > LIMITS[seller]:
                yield Finding("wrong", f"the lock of {seller} was held by {sorted(inside)} at once")
