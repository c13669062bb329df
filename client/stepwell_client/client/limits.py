"""The client's methods for rate limits and locks."""

from stepwell_client.client.base import BaseClient
from stepwell_client.records.limits import LimitQueues, LimitReset
from stepwell_client.replies import record


class LimitMethods(BaseClient):
    def list_limits(self, *, limit: int | None = None) -> LimitQueues:
        """The rate limits and locks that are in use: 100 of each, or up to 1,000."""
        return record(self._transport.read("/limits", {"limit": limit}), LimitQueues)

    def reset_limit(self, key_or_id: str) -> LimitReset:
        """Let a rate limit's next call go at once, or free a lock of holders that have ended."""
        reply = self._transport.write("POST", "/limits/reset", {"key": key_or_id})
        return record(reply, LimitReset)
