"""A step's message as it lies in Redis: Celery's protocol 2, in kombu's envelope."""

import itertools
import os
from datetime import UTC, datetime
from typing import Any

from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps, encode
from stepwell_workers.shared.broker import STEP_TASK
from stepwell_workers.shared.lanes import lane_name

_serials = itertools.count()


def step_message(wake_up: WakeUp, queue: str, eta: float | None) -> bytes:
    """Encode the message for a wake-up. This costs a small part of what `apply_async` does."""
    arguments = [wake_up.instance_id, wake_up.step, wake_up.process, wake_up.task]
    names = {"instance": wake_up.instance_id, "process": wake_up.process, "task": wake_up.task}
    task_id = f"{wake_up.instance_id}.{wake_up.step}"
    owner = wake_up.root_process or wake_up.process
    return encode(
        {
            # First, where the script that sorts messages looks for it. kombu ignores it.
            "lane": lane_name(wake_up.priority, "timers" if eta else "steps", owner),
            "due_at": eta and wake_up.due_at.isoformat(),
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


def due_message(timer: dict[str, Any]) -> bytes:
    """Encode a timer's message again, for a step that is due and has to wait for its turn."""
    headers = timer["headers"] | {"eta": None, "sent_at": timer["due_at"]}
    lane = timer["lane"].replace(":timers:", ":due:", 1)
    return encode(timer | {"lane": lane, "due_at": None, "headers": headers})
