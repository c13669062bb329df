"""The client's methods for external tasks."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING
from uuid import uuid4

from stepwell_client.client.base import LONGEST_HOLD_S, BaseClient, Order, as_list, given, unix_ms
from stepwell_client.errors import Invalid, TaskError, Unavailable, Unreachable
from stepwell_client.records import ExternalTask, Renewal, SignalReceipt
from stepwell_client.replies import Grant, convert, record

if TYPE_CHECKING:
    from stepwell_client.connections import LongPoll


class ExternalTaskMethods(BaseClient):
    def list_tasks(
        self,
        *,
        process: str | None = None,
        version: int | None = None,
        task: str | None = None,
        updated_after: datetime | None = None,
        updated_before: datetime | None = None,
        order: Order = "asc",
        masked: bool = False,
    ) -> Iterator[ExternalTask]:
        """The external tasks that are waiting, claimed or not. It leases nothing.

        With `masked`, the secrets in their inputs read `***`.
        """
        query = {
            "process": process,
            "version": version,
            "task": task,
            "updated_after": unix_ms(updated_after),
            "updated_before": unix_ms(updated_before),
            "order": order,
            "masked": "true" if masked else None,
        }
        return self._walk("/external-tasks", query, ExternalTask)

    def claim(
        self,
        worker_id: str,
        *,
        process: str | None = None,
        version: int | None = None,
        task: str | None = None,
        limit: int = 1,
        lease_ms: int = 30_000,
        wait_ms: int = 0,
    ) -> list[ExternalTask]:
        """Lease the tasks that have waited longest, waiting up to `wait_ms` for the first."""
        return self._claim(
            worker_id=worker_id,
            process=process,
            version=version,
            task=task,
            limit=limit,
            lease_ms=lease_ms,
            wait_ms=wait_ms,
        ).tasks()

    def renew(self, worker_id: str, tokens: Iterable[str], *, lease_ms: int = 30_000) -> Renewal:
        """Make each claim's lease end `lease_ms` from now, and learn which are over."""
        body = {"worker_id": worker_id, "tokens": as_list(tokens, "tokens"), "lease_ms": lease_ms}
        return record(self._transport.write_repeatable("/external-tasks/renew", body), Renewal)

    def release(self, token: str) -> None:
        """Hand back a claim whose work was not begun. Even an `only_once` task is offered again."""
        self._transport.write_repeatable("/external-tasks/release", {"token": token})

    def report_crash(self, token: str, message: str) -> None:
        """Say in the instance's log why a claim's work broke off. The claim is left to expire."""
        body = {"token": token, "message": message}
        self._transport.write_repeatable("/external-tasks/crash", body)

    def resolve(self, token: str, result: object = None, *, error: TaskError | None = None) -> None:
        """Answer a claimed or listed task. The outcome is durably stored when this returns."""
        body = {"token": token, **outcome_fields(result, error)}
        self._transport.write_repeatable("/external-tasks/resolve", body)

    def signal(
        self,
        instance_id: str,
        task: str,
        result: object = None,
        *,
        error: TaskError | None = None,
        event: str | None = None,
        idempotency_key: str | None = None,
    ) -> SignalReceipt:
        """Answer the instance's task now if it is waiting and unclaimed, else when it next is.

        Each call has a key of its own unless one is given, so a try that may have been lost is
        repeated safely. Give a key if the call itself may be repeated. For a task that waits
        for an event, `event` is the name that it reads, by default its first.
        """
        if idempotency_key == "":
            raise Invalid("the idempotency key is empty, so it would not stop a second signal")
        path, key = "/external-tasks/signal", idempotency_key or str(uuid4())
        body = {"instance_id": instance_id, "task": task, "idempotency_key": key}
        sent = {**body, **outcome_fields(result, error), **given(event=event)}
        try:
            reply = self._transport.write("POST", path, sent)
        except Unreachable:
            raise
        except Unavailable as doubt:
            reply = self._post_with_key(path, sent, doubt=doubt)
        return record(reply, SignalReceipt)

    def _claim(self, *, wait_ms: int, poll: "LongPoll | None" = None, **fields: object) -> Grant:
        """As `claim`, but gives the whole reply, and `Worker` can hang up through `poll`."""
        body = given(wait_ms=wait_ms, **fields)
        held_s = LONGEST_HOLD_S if wait_ms else 0
        reply = self._transport.write(
            "POST", "/external-tasks/claim", body, held_s=held_s, poll=poll
        )
        return convert(reply, Grant)


def outcome_fields(result: object, error: TaskError | None) -> dict[str, object]:
    if error is None:
        return {"result": result}
    if not isinstance(error, TaskError):
        raise Invalid("error must be a stepwell.TaskError(code, message)")
    if result is not None:
        raise Invalid("give a result or an error, not both")
    return {"error": {"code": error.code, "message": error.message, "data": error.data}}
