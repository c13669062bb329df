"""The client's methods that stop and restart a tree. Each takes the id of its root."""

from http import HTTPStatus
from typing import Any

from stepwell.client.base import BaseClient, segment
from stepwell.errors import BadReply
from stepwell.records import Cancellation
from stepwell.replies import record


class LifecycleMethods(BaseClient):
    def pause(self, instance_id: str) -> None:
        """Start no further action in the tree. Raises `Conflict` if none of it is running."""
        self._command(instance_id, "pause")

    def resume(self, instance_id: str) -> None:
        """Let a paused tree go on. Raises `Conflict` if none of it is paused."""
        self._command(instance_id, "resume")

    def cancel(self, instance_id: str) -> Cancellation | None:
        """Stop the tree for good. Gives None if it had settled already."""
        try:
            reply = self._command(instance_id, "cancel")
        except BadReply as empty:
            # From any other route, a reply with no body is not Stepwell's.
            if empty.status == HTTPStatus.NO_CONTENT:
                return None
            raise
        return record(reply, Cancellation)

    def retry(self, instance_id: str, *, force: bool = False) -> None:
        """Reopen a failed tree where it failed.

        Raises `Conflict` if it has not failed, or if an `only_once` task would run again and
        `force` is not given.
        """
        self._command(instance_id, "retry?force=true" if force else "retry")

    def _command(self, instance_id: str, command: str) -> Any:
        return self._transport.write("POST", f"/instances/{segment(instance_id)}/{command}", {})
