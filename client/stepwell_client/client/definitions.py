"""The client's methods for definitions."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

from stepwell_client.client.base import BaseClient, Order, as_list, created_between, segment
from stepwell_client.records import AppliedDefinition, DefinitionSummary, StoredDefinition
from stepwell_client.replies import convert, record


class DefinitionMethods(BaseClient):
    def apply_definitions(
        self, definitions: Iterable[Mapping[str, Any]], *, channel: str | None = None
    ) -> list[AppliedDefinition]:
        """Store what changed, all or nothing, pin its children, and point the channel at it."""
        body = {"definitions": as_list(definitions, "definitions"), "channel": channel}
        reply = self._transport.write("PUT", "/definitions/batch", body)
        return [record(item, AppliedDefinition) for item in convert(reply, list[Any])]

    def put_definition(self, definition: Mapping[str, Any]) -> AppliedDefinition:
        """Store a new version, changed or not, whose children are not pinned."""
        return record(self._transport.write("PUT", "/definitions", definition), AppliedDefinition)

    def validate_definitions(
        self, definitions: Iterable[Mapping[str, Any]]
    ) -> list[dict[str, Any]]:
        """Run the checks of an apply and store nothing. Gives each one's inferred types."""
        reply = self._transport.write(
            "POST", "/definitions/validate", as_list(definitions, "definitions")
        )
        return convert(reply, list[dict[str, Any]])

    def get_definition(
        self, name: str, *, version: int | None = None, channel: str | None = None
    ) -> StoredDefinition:
        """The version that a start with these options would run."""
        query = {"version": version, "channel": channel}
        reply = self._transport.read(f"/definitions/{segment(name)}", query)
        return record(reply, StoredDefinition)

    def list_definitions(
        self,
        *,
        name: str | None = None,
        created_after: datetime | None = None,
        created_before: datetime | None = None,
        sort: Literal["created", "name"] = "created",
        order: Order = "desc",
    ) -> Iterator[DefinitionSummary]:
        """Every matching version, fetched a page at a time."""
        query: dict[str, object] = {"name": name, "sort": sort, "order": order}
        query |= created_between(created_after, created_before)
        return self._walk("/definitions", query, DefinitionSummary)
