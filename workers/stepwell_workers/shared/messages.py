"""A step's message as it lies in Redis: Celery's protocol 2, in kombu's envelope."""

import itertools
import os
from datetime import UTC, datetime
from typing import Any

from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps, encode, loads
from stepwell_workers.shared.broker import STEP_TASK, Broker

_serials = itertools.count()


def step_message(wake_up: WakeUp, queue: str, eta: float | None) -> bytes:
    """Encode the message for a wake-up. This costs a small part of what `apply_async` does."""
    arguments = [wake_up.instance_id, wake_up.step, wake_up.process, wake_up.task]
    names = {"instance": wake_up.instance_id, "process": wake_up.process, "task": wake_up.task}
    task_id = f"{wake_up.instance_id}.{wake_up.step}"
    return encode(
        {
            "body": dumps([arguments, {}, None]),
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": {
                "lang": "py",
                "task": STEP_TASK,
                "id": task_id,
                # Not `shadow`, which would have each worker keep a count for every name.
                "argsrepr": f"{wake_up.process}: {wake_up.task}",
                # Flower parses this, for the search `kwargs:instance=ID`.
                "kwargsrepr": repr(names),
                "eta": eta and datetime.fromtimestamp(eta, UTC).isoformat(),
                "sent_at": wake_up.sent_at.isoformat(),
            },
            "properties": {
                "delivery_info": {"exchange": "", "routing_key": queue},
                "delivery_tag": f"{task_id}.{os.getpid()}.{next(_serials)}",
                "priority": 0,
            },
        }
    )


def oldest_queued(broker: Broker, pool: str) -> datetime | None:
    """Return when the message at the head of the pool's queue was sent, if there is one."""
    head: Any = broker.client.lindex(broker.queue_name(pool), -1)
    sent_at = head and loads(head)["headers"].get("sent_at")
    return datetime.fromisoformat(sent_at) if sent_at else None
