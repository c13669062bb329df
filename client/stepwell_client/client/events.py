"""The client's methods for events."""

from collections.abc import Iterator
from uuid import uuid4

from stepwell_client.client.base import BaseClient, Order, given
from stepwell_client.errors import Unavailable, Unreachable
from stepwell_client.records import EventReceipt, UnreadEvent
from stepwell_client.replies import record


class EventMethods(BaseClient):
    def send_event(
        self,
        name: str,
        key: str | int,
        data: object = None,
        *,
        id: str | int | None = None,
        ttl_ms: int | None = None,
    ) -> EventReceipt:
        """Answer the oldest wait with this name and key, or have the event kept for the next.

        Each call has an id of its own unless one is given, so a try that may have been lost is
        repeated safely. Give an id if the call itself may be repeated.
        """
        event_id = str(uuid4()) if id is None else id
        body = given(name=name, key=key, data=data, id=event_id, ttl_ms=ttl_ms)
        try:
            reply = self._transport.write("POST", "/events", body)
        except Unreachable:
            raise
        except Unavailable as doubt:
            reply = self._post_with_key("/events", body, doubt=doubt)
        return record(reply, EventReceipt)

    def list_events(
        self, *, name: str | None = None, key: str | int | None = None, order: Order = "asc"
    ) -> Iterator[UnreadEvent]:
        """The events that no task has waited for yet, without their data."""
        return self._walk("/events", {"name": name, "key": key, "order": order}, UnreadEvent)
