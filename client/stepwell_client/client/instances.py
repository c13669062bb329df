"""The client's methods for instances and their logs."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from stepwell_client.client.base import (
    EPOCH,
    LONGEST_HOLD_S,
    POLL_PAUSE_S,
    BaseClient,
    Order,
    created_between,
    given,
    segment,
    unix_ms,
)
from stepwell_client.errors import Invalid, WaitTimeout
from stepwell_client.records import (
    Explanation,
    Export,
    Instance,
    InstanceSummary,
    LogEntry,
    StartedInstance,
)
from stepwell_client.replies import record

# Instances commit apart, so an entry can appear after a later one from elsewhere in the tree.
_FOLLOW_OVERLAP = timedelta(seconds=2)


class InstanceMethods(BaseClient):
    def start(
        self,
        process: str,
        input: object = None,
        *,
        version: int | None = None,
        channel: str | None = None,
        labels: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        priority: Literal["high", "normal", "low"] | None = None,
    ) -> StartedInstance:
        """Start an instance. It is durably stored when this returns.

        A key makes the call safe to repeat, so with one it keeps trying through an outage.
        """
        if idempotency_key == "":
            raise Invalid("the idempotency key is empty, so it would not stop a second start")
        body = {"process": process, "input": input, "version": version, "channel": channel}
        body |= given(labels=labels or None, idempotency_key=idempotency_key, priority=priority)
        if idempotency_key is None:
            return record(self._transport.write("POST", "/instances", body), StartedInstance)
        return record(self._post_with_key("/instances", body), StartedInstance)

    def get_instance(self, instance_id: str) -> Instance:
        return self._get_instance(instance_id, held_s=0)

    def wait(self, instance_id: str, *, timeout_s: float | None = None) -> Instance:
        """The instance once it has settled, however it ended. Raises `WaitTimeout`."""
        deadline = time.monotonic() + (math.inf if timeout_s is None else timeout_s)

        def ask() -> Instance:
            left_s = max(0, deadline - time.monotonic())
            return self._get_instance(instance_id, held_s=min(left_s, LONGEST_HOLD_S))

        instance = self.get_instance(instance_id)
        next_ask = 0.0
        while not instance.settled:
            if time.monotonic() >= deadline:
                error = WaitTimeout(f"{instance.id} is still {instance.status} after {timeout_s} s")
                error.instance = instance
                raise error
            # A busy server answers early, and must not be asked again at once.
            self._transport.sleep(max(0, min(next_ask, deadline) - time.monotonic()))
            next_ask = time.monotonic() + POLL_PAUSE_S
            instance = self._through_outage(ask, deadline=deadline)
        return instance

    def why(self, instance_id: str) -> Explanation:
        """What the instance and its descendants are waiting for, or what to do about a failure."""
        reply = self._transport.read(f"/instances/{segment(instance_id)}/why", {})
        return record(reply, Explanation)

    def export(self, instance_id: str) -> Export:
        """A run that has ended or is paused, as a test file and the definitions that it needs."""
        return record(self._transport.read(f"/instances/{segment(instance_id)}/export", {}), Export)

    def list_instances(
        self,
        *,
        process: str | None = None,
        version: int | None = None,
        status: str | None = None,
        error_code: str | None = None,
        needs_attention: bool | None = None,
        parent_id: str | None = None,
        short_id: str | None = None,
        labels: Mapping[str, str] | None = None,
        created_after: datetime | None = None,
        created_before: datetime | None = None,
        updated_after: datetime | None = None,
        updated_before: datetime | None = None,
        sort: Literal["created", "updated"] = "created",
        order: Order = "desc",
    ) -> Iterator[InstanceSummary]:
        """Every instance that matches all the filters, fetched a page at a time."""
        query = {
            "process": process,
            "version": version,
            "status": status,
            "error_code": error_code,
            "needs_attention": None if needs_attention is None else int(needs_attention),
            "parent_id": parent_id,
            "short_id": short_id,
            "label": [_label_filter(key, value) for key, value in (labels or {}).items()],
            **created_between(created_after, created_before),
            "updated_after": unix_ms(updated_after),
            "updated_before": unix_ms(updated_before),
            "sort": sort,
            "order": order,
        }
        return self._walk("/instances", query, InstanceSummary)

    def list_logs(
        self,
        instance_id: str,
        *,
        recursive: bool = False,
        level: str | None = None,
        created_after: datetime | None = None,
        created_before: datetime | None = None,
        order: Order = "asc",
    ) -> Iterator[LogEntry]:
        """The instance's trail so far, with its descendants' if `recursive`."""
        query = {
            "recursive": "true" if recursive else None,
            "level": level,
            **created_between(created_after, created_before),
            "order": order,
        }
        return self._walk(f"/instances/{segment(instance_id)}/logs", query, LogEntry)

    def follow_logs(
        self, instance_id: str, *, recursive: bool = False, level: str | None = None
    ) -> Iterator[LogEntry]:
        """The whole trail as it is written, each entry once, until the instance settles."""
        # Entries have no id and two may be alike, so they are told apart by counting.
        yielded: Counter[int] = Counter()

        def unseen(since: datetime | None) -> list[LogEntry]:
            met: Counter[int] = Counter()
            found = []
            logs = self.list_logs(
                instance_id, recursive=recursive, level=level, created_after=since
            )
            for entry in logs:
                key = hash(repr(entry.raw))
                met[key] += 1
                if met[key] > yielded[key]:
                    found.append(entry)
            yielded.update(hash(repr(entry.raw)) for entry in found)
            return found

        instance = self.get_instance(instance_id)
        newest = EPOCH + _FOLLOW_OVERLAP
        while not instance.settled:
            for entry in self._through_outage(partial(unseen, newest - _FOLLOW_OVERLAP)):
                newest = max(newest, entry.time)
                yield entry
            self._transport.sleep(POLL_PAUSE_S)
            instance = self._through_outage(partial(self.get_instance, instance_id))
        # Once more from the start, for any entry that came later than the overlap allows.
        yield from self._through_outage(partial(unseen, None))

    def _get_instance(self, instance_id: str, *, held_s: float) -> Instance:
        query = {"wait_ms": math.ceil(held_s * 1000) or None}
        reply = self._transport.read(f"/instances/{segment(instance_id)}", query, held_s=held_s)
        return record(reply, Instance)


def _label_filter(key: object, value: object) -> str:
    if not isinstance(key, str) or not isinstance(value, str) or ":" in key:
        raise Invalid(f"label {key!r}: the key and value must be strings, and the key has no colon")
    return f"{key}:{value}"
