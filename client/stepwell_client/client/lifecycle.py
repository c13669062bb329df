"""The client's methods that stop and repair a tree. All but `supply` take the id of its root."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from stepwell_client.client.base import BaseClient, given, segment
from stepwell_client.client.external import outcome_fields
from stepwell_client.errors import BadReply, TaskError
from stepwell_client.records import Abandonment, Cancellation, Retried
from stepwell_client.replies import record

# A command on a million instances takes minutes, and goes on if its caller gives up.
_LARGEST_TREE_S = 300


class LifecycleMethods(BaseClient):
    def pause(self, instance_id: str) -> None:
        """Start no further action in the tree. Raises `Conflict` if none of it is running."""
        self._command(instance_id, "pause")

    def resume(self, instance_id: str) -> None:
        """Let a paused tree go on. Raises `Conflict` if none of it is paused."""
        self._command(instance_id, "resume")

    def cancel(self, instance_id: str, *, undo: bool = True) -> Cancellation | None:
        """Stop the tree for good, and run or drop its undos. Gives None if it had settled."""
        try:
            reply = self._command(instance_id, "cancel" if undo else "cancel?undo=false")
        except BadReply as empty:
            # From any other route, a reply with no body is not Stepwell's.
            if empty.status == HTTPStatus.NO_CONTENT:
                return None
            raise
        return record(reply, Cancellation)

    def retry(
        self,
        instance_id: str,
        *,
        force: bool = False,
        version: int | None = None,
        channel: str | None = None,
        tasks: Mapping[str, str] | None = None,
    ) -> Retried:
        """Reopen a failed tree where it failed. Given a version or a channel, `upgrade` it first.

        Raises `Conflict` if it has not failed, or if an `only_once` task would run again and
        `force` is not given.
        """
        body = given(version=version, channel=channel, tasks=tasks)
        reply = self._command(instance_id, "retry?force=true" if force else "retry", **body)
        return record(reply, Retried)

    def supply(
        self,
        instance_id: str,
        task: str,
        result: object = None,
        *,
        error: TaskError | None = None,
        event: str | None = None,
        reason: str,
        force: bool = False,
    ) -> None:
        """Say what came of the current task of a root or a child. Nothing is sent to its service.

        Raises `Conflict` if it is at another task, or if the action is in flight or claimed.
        """
        body = {"task": task, **outcome_fields(result, error), "reason": reason, "force": force}
        body |= given(event=event)
        self._transport.write("POST", f"/instances/{segment(instance_id)}/supply", body)

    def abandon(self, instance_id: str, *, undo: bool = True) -> Abandonment:
        """Give up a failed tree, and run or drop its undos. Raises `Conflict` unless it failed."""
        reply = self._command(instance_id, "abandon" if undo else "abandon?undo=false")
        return record(reply, Abandonment)

    def _command(self, instance_id: str, command: str, **body: object) -> Any:
        path = f"/instances/{segment(instance_id)}/{command}"
        return self._transport.write("POST", path, body, held_s=_LARGEST_TREE_S)
