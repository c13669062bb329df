"""The client's methods for webhooks."""

from collections.abc import Iterator, Mapping

from stepwell_client.client.base import BaseClient, segment
from stepwell_client.records import Webhook, WebhookDelivery
from stepwell_client.replies import UnpagedListing, convert, record


class WebhookMethods(BaseClient):
    def put_webhook(self, document: Mapping[str, object]) -> Webhook:
        """Create a webhook, or replace the one with that name.

        A `secret` of `***`, as in a reply, keeps the secret that is stored.
        """
        return record(self._transport.write("PUT", "/webhooks", document), Webhook)

    def get_webhook(self, name: str) -> Webhook:
        return record(self._transport.read(f"/webhooks/{segment(name)}", {}), Webhook)

    def list_webhooks(self) -> Iterator[Webhook]:
        """In order of their names."""
        return self._walk("/webhooks", {}, Webhook)

    def list_webhook_deliveries(self, name: str) -> list[WebhookDelivery]:
        """What came of its last requests, newest first."""
        reply = self._transport.read(f"/webhooks/{segment(name)}/deliveries", {})
        return [record(item, WebhookDelivery) for item in convert(reply, UnpagedListing).items]

    def delete_webhook(self, name: str) -> None:
        """The events that it has posted and the instances that it has started stay."""
        self._transport.write("DELETE", f"/webhooks/{segment(name)}", {})
