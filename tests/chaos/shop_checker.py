"""What the senders of events recorded, and the checks of that against the shop's records.

From Stepwell they take only how each instance ended, which events are unread, and which
`only_once` notices it says were interrupted.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from stepwell_engine.machine.state import SETTLED
from stepwell_schema.values import loads
from tests.chaos.checker import Finding
from tests.chaos.shop import Ending

LONGER_THAN_A_RUN_MS = 86_400_000
LATEST_REMINDER_S = 30
"""After its wait. A reminder that was in flight may be held up by a frozen or killed worker."""

_OUT_OF_STOCK = Ending("failed", "http.400")


class Receipt(NamedTuple):
    instance_id: str | None
    """None if the event was kept."""
    replayed: bool = False
    at: float = 0
    by_webhook: bool = False


@dataclass
class Event:
    name: str
    id: str
    receipts: list = field(default_factory=list)
    """One for each copy that was acknowledged."""


@dataclass
class Wait:
    process: str
    patience_ms: int = LONGER_THAN_A_RUN_MS
    cancel_after_s: float | None = None
    is_retried: bool = False
    started_at: float = 0
    """Before the start was first sent."""
    instance_id: str | None = None


@dataclass
class Order:
    key: str
    waits: list = field(default_factory=list)
    events: list = field(default_factory=list)


def check_events(orders, rows, shop, unread):
    """Each acknowledged event was used by one wait on its key, or is unread. `rows` is by id."""
    unread = Counter(unread)
    for order in orders:
        for wait in order.waits:
            if wait.instance_id and wait.instance_id not in rows:
                yield Finding("lost", f"the start of {wait.instance_id} is not stored")
        waits = [(wait, rows[wait.instance_id]) for wait in order.waits if wait.instance_id in rows]
        for wait, row in waits:
            yield from _check_wait(order, wait, row, set(shop.used[row.id]), unread)
        for event in order.events:
            yield from _check_receipts(event)
        yield from _check_uses(order, [row for _, row in waits], shop, unread)


def _check_wait(order, wait, row, used, unread):
    allowed = {
        "completed": True,
        "cancelled": wait.cancel_after_s is not None,
        "raised": wait.patience_ms < LONGER_THAN_A_RUN_MS and not used,
    }
    if row.status in SETTLED and not allowed.get(row.status):
        yield Finding("wrong", f"{row.id} is {row.status} for no reason: {row.error}")
    if len(used) > 1:
        yield Finding("repeated", f"{row.id} waited once, and got {sorted(used)}")
    elif not used <= {event.id for event in order.events}:
        yield Finding("wrong", f"{row.id} got {used}, which nobody sent to its key")
    elif row.status == "completed" and used != {loads(row.output)}:
        yield Finding("wrong", f"{row.id} gave {row.output}, but told the shop of {used}")
    earliest_timeout = wait.started_at + wait.patience_ms / 1000
    for event in order.events:
        was_in_time = any(receipt.at < earliest_timeout for receipt in event.receipts)
        if row.status == "raised" and was_in_time and unread[event.id]:
            yield Finding("lost", f"{row.id} timed out while {event.id} lay unread")


def _check_receipts(event):
    if sum(not receipt.replayed for receipt in event.receipts) > 1:
        yield Finding("repeated", f"{event.id} was taken as new more than once: {event.receipts}")
    elif len({receipt.instance_id for receipt in event.receipts}) > 1:
        yield Finding("wrong", f"the replies to {event.id} disagree: {event.receipts}")


def _check_uses(order, rows, shop, unread):
    # With no undo, a wait that is cancelled may have used up one event before it could say so.
    silent = {
        row.id
        for row in rows
        if row.process == "till" and row.status == "cancelled" and not shop.used[row.id]
    }
    acknowledged = [event for event in order.events if event.receipts]
    # First those whose receipt names their wait, so that it is not taken to excuse another.
    for event in sorted(acknowledged, key=lambda event: not event.receipts[0].instance_id):
        named = event.receipts[0].instance_id
        places = [row.id for row in rows if event.id in shop.used[row.id]]
        places += ["the unread events"] * unread[event.id]
        if len(places) > 1:
            yield Finding("repeated", f"{event.id} went to {' and '.join(places)}")
        elif places and named and places != [named]:
            yield Finding("wrong", f"{event.id} was delivered to {named}, but went to {places[0]}")
        elif not places:
            if (user := named or min(silent, default=None)) not in silent:
                yield Finding("lost", f"{event.id} was acknowledged, but is not used or unread")
            silent.discard(user)


def check_endings(orders, rows, shop, interrupted):
    """Each ending was told as it was. `interrupted` counts, by instance, those that may not be."""
    for wait in (wait for order in orders for wait in order.waits):
        row = rows.get(wait.instance_id)
        if row is None or row.status not in SETTLED:
            continue
        output = loads(row.output) if row.status == "completed" else None
        due = {Ending(row.status, row.error_code, output)}
        due |= {_OUT_OF_STOCK} if wait.is_retried else set()
        told, is_only_once = Counter(shop.endings[row.id]), row.process == "till"
        excused = interrupted.get(row.id, 0) if is_only_once else 0
        if untrue := set(told) - due:
            yield Finding("wrong", f"the on_end of {row.id} told {untrue}, in place of {due}")
        elif len(missing := due - set(told)) > excused:
            yield Finding("lost", f"the on_end of {row.id} never told {missing}")
        elif is_only_once and told.total() > len(told):
            yield Finding("repeated", f"the only_once on_end of {row.id} arrived twice: {told}")


def check_reminders(shop):
    """Only the reminder that was under way may arrive after its wait, and not long after."""
    for instance_id, over_at in shop.wait_over_at.items():
        reminders = shop.reminders[instance_id]
        in_time = {count for count, at in reminders if at <= over_at}
        late_s = max((at - over_at for _, at in reminders), default=0)
        if len(new := {count for count, _ in reminders} - in_time) > 1:
            yield Finding("wrong", f"reminders {sorted(new)} of {instance_id} followed its wait")
        elif late_s > LATEST_REMINDER_S:
            yield Finding(
                "wrong", f"a reminder of {instance_id} came {late_s:.0f} s after its wait"
            )
