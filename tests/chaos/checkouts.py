"""Work that waits for events, which come early, late and at once, and most of them again."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

import requests
import standardwebhooks

from stepwell import Unavailable
from tests.chaos.customers import GaveUp, Work, read_definitions
from tests.chaos.faults import CLOCK_STEP_S
from tests.chaos.shop_checker import (
    Event,
    Order,
    Receipt,
    Wait,
    check_endings,
    check_events,
    check_reminders,
)

PROCESSES = ("checkout", "till")
NAMES = ("card.paid", "cash.paid")

_SECRET = "whsec_b25seSBmb3IgdGhlIGZhdWx0IGhhcm5lc3M="
_WEBHOOK = {
    "name": "provider",
    "verify": {"scheme": "standard", "secret": _SECRET},
    "event": {"name": "$: body.type", "key": "$: body.order", "id": "$: body.id"}
    | {"data": "$: body.id"},
}
_INTERRUPTED_ENDINGS = """
    SELECT instance_id::text, count(*) FROM stepwell.logs
    WHERE event = 'on_end_failed' AND code = 'only_once.interrupted' GROUP BY instance_id
"""
# When an order's waits are started, in seconds from its beginning.
_START_S = 0.2
_TIMINGS = ("early", "racing", "racing", "late", "late")


class Checkouts(Work):
    def __init__(self, cluster, client, bank, customers):
        self._cluster, self._client, self._bank, self._customers = cluster, client, bank, customers
        self._shop = bank.shop
        self._orders = []
        (definitions,) = read_definitions("checkouts.yaml")
        client.apply_definitions(definitions)
        client.put_webhook(_WEBHOOK)

    def visits(self):
        return {self._race: 3, self._retry: 0.5}

    def staff(self):
        return []

    def _race(self, name, dice):
        """Up to three waits on one key. There is an event for each, so none waits for ever."""
        order = self._note(name)
        acts, timings = [], dice.choices(_TIMINGS, k=2)
        for _ in range(dice.randint(1, 3)):
            wait, fate = Wait(dice.choice(PROCESSES)), dice.choice(["stays", "hurries", "leaves"])
            if fate == "hurries":
                wait.patience_ms = dice.randint(20, 400)
            if fate == "leaves":
                wait.cancel_after_s = dice.uniform(0, 0.2)
            order.waits.append(wait)
            acts.append((_START_S, partial(self._start, order, len(order.waits) - 1)))
        for _ in range(len(order.waits) + (dice.random() < 0.2)):
            acts += self._plan_event(order, dice.choice(timings), dice)
        _act_together(acts)

    def _retry(self, name, dice):
        """It fails with its event used, and so ends twice."""
        order, wait = self._note(name), Wait("till", is_retried=True)
        order.waits.append(wait)
        self._shop.out_of_stock.add(name)
        copies = self._plan_event(order, dice.choice(_TIMINGS), dice)
        _act_together([(_START_S, partial(self._start, order, 0)), *copies])
        read = partial(self._customers.insist, self._client.get_instance, wait.instance_id)
        while read().status != "failed":
            time.sleep(0.5)
        self._shop.out_of_stock.remove(name)
        self._customers.command(self._client.retry, wait.instance_id)

    def _note(self, name):
        order = Order(name)
        self._orders.append(order)
        return order

    def _start(self, order, index):
        wait, insist = order.waits[index], self._customers.insist
        input = {"bank": self._bank.url(), "order": order.key, "patience_ms": wait.patience_ms}
        key = f"{order.key}.{index}"
        wait.started_at = time.monotonic()
        wait.instance_id = insist(self._client.start, wait.process, input, idempotency_key=key).id
        if wait.cancel_after_s is not None:
            time.sleep(wait.cancel_after_s)
            insist(self._client.cancel, wait.instance_id)
            self._shop.note_wait_over(wait.instance_id)

    def _plan_event(self, order, timing, dice):
        """Add an event to the order. Return when and how each copy of it is to be sent."""
        event = Event(dice.choice(NAMES), f"{order.key}.e{len(order.events)}")
        order.events.append(event)
        first_s = 0 if timing == "early" else _START_S + dice.uniform(0, 0.1)
        send = partial(self._send_late, dice.uniform(0, 1.2)) if timing == "late" else self._send
        gaps_s = [0, *dice.sample([0, dice.uniform(0, 1.5)], dice.randint(0, 2))]
        return [
            (first_s + gap_s, partial(send, order, event, by_webhook=dice.random() < 0.5))
            for gap_s in gaps_s
        ]

    def _send_late(self, delay_s, order, event, *, by_webhook):
        """Count the delay from when the shop has heard of every wait, however slow the workers."""
        while not all(self._shop.has_heard_of(wait.instance_id) for wait in order.waits):
            if self._customers.over.wait(0.05):
                raise GaveUp
        time.sleep(delay_s)
        self._send(order, event, by_webhook=by_webhook)

    def _send(self, order, event, *, by_webhook):
        post = self._post_to_webhook if by_webhook else self._post_to_api
        instance_id, replayed = self._customers.insist(post, order.key, event)
        event.receipts.append(Receipt(instance_id, bool(replayed), time.monotonic(), by_webhook))
        if instance_id:
            self._shop.note_wait_over(instance_id)

    def _post_to_api(self, key, event):
        reply = self._client.send_event(event.name, key, event.id, id=event.id)
        return reply.instance_id, reply.replayed

    def _post_to_webhook(self, key, event):
        body, now = (
            json.dumps({"type": event.name, "order": key, "id": event.id}),
            datetime.now(UTC),
        )
        headers = {
            "content-type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": standardwebhooks.Webhook(_SECRET).sign(event.id, now, body),
        }
        url = f"{self._cluster.stack.url}/api/hooks/{_WEBHOOK['name']}"
        try:
            reply = requests.post(url, data=body, headers=headers, timeout=30)
        except requests.RequestException as error:
            raise Unavailable(str(error)) from error
        if reply.status_code == 503:
            raise Unavailable(reply.text)
        reply.raise_for_status()
        return reply.json().get("instance_id"), reply.json().get("replayed")

    # At the end

    def check(self, rows):
        rows = {row.id: row for row in rows if row.process in PROCESSES}
        unread = [event.id for event in self._client.list_events()]
        interrupted = dict(self._cluster.sql(_INTERRUPTED_ENDINGS))
        for wait in (wait for order in self._orders for wait in order.waits):
            deadline = wait.started_at + wait.patience_ms / 1000
            if self._cluster.stepped_forward_between(wait.started_at, deadline):
                wait.started_at -= CLOCK_STEP_S
        yield from check_events(self._orders, rows, self._shop, unread)
        yield from check_endings(self._orders, rows, self._shop, interrupted)
        yield from check_reminders(self._shop)

    def counts(self, rows):
        rows = [row for row in rows if row.process in PROCESSES]
        events = [event for order in self._orders for event in order.events if event.receipts]
        receipts = [receipt for event in events for receipt in event.receipts]
        used = {event_id for ids in self._shop.used.values() for event_id in ids}
        kept = [event for event in events if not event.receipts[0].instance_id]
        told = [row for row in rows if self._shop.endings[row.id]]
        return {
            "events acknowledged": len(events),
            "events delivered to a wait": len(events) - len(kept),
            "events kept, then used": sum(event.id in used for event in kept),
            "events still unread": len(list(self._client.list_events())),
            "posts of events": len(receipts),
            "posts through the webhook": sum(receipt.by_webhook for receipt in receipts),
            "posts replayed": sum(receipt.replayed for receipt in receipts),
            "waits for events": len(rows),
            "waits cancelled": sum(row.status == "cancelled" for row in rows),
            "waits timed out": sum(row.status == "raised" for row in rows),
            "reminders": sum(map(len, self._shop.reminders.values())),
            "instances whose on_end arrived": len(told),
            "instances whose only_once on_end arrived": sum(row.process == "till" for row in told),
        }


def _act_together(acts):
    """Run each function after its delay in seconds, and wait for them all."""

    def act(delay_s, function):
        time.sleep(delay_s)
        function()

    with ThreadPoolExecutor(len(acts)) as threads:
        for done in [threads.submit(act, *one) for one in acts]:
            done.result()
