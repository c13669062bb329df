"""The client's method that asks what a tree is waiting for."""

from stepwell.client.base import BaseClient, segment
from stepwell.records import Explanation
from stepwell.replies import record


class WhyMethods(BaseClient):
    def why(self, instance_id: str) -> Explanation:
        """What the instance and its descendants are waiting for, longest wait first."""
        return record(
            self._transport.read(f"/instances/{segment(instance_id)}/why", {}), Explanation
        )
