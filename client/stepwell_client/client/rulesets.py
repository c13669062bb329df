"""The client's methods for rulesets."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

from stepwell_client.client.base import BaseClient, Order, as_list, created_between, given, segment
from stepwell_client.records import AppliedRuleset, Evaluation, RulesetSummary, StoredRuleset
from stepwell_client.replies import record


class RulesetMethods(BaseClient):
    def put_ruleset(
        self,
        name: str,
        rules: Iterable[Mapping[str, Any]],
        *,
        error_context_path: str | None = None,
        error_context_limit: int | None = None,
    ) -> AppliedRuleset:
        """Store the next version, unless the latest is equal to it."""
        body = given(
            name=name,
            rules=as_list(rules, "rules"),
            error_context_path=error_context_path,
            error_context_limit=error_context_limit,
        )
        return record(self._transport.write("PUT", "/rulesets", body), AppliedRuleset)

    def get_ruleset(self, name: str, *, version: int | None = None) -> StoredRuleset:
        """That version as it was put, or the latest."""
        reply = self._transport.read(f"/rulesets/{segment(name)}", {"version": version})
        return record(reply, StoredRuleset)

    def list_rulesets(
        self,
        *,
        name: str | None = None,
        created_after: datetime | None = None,
        created_before: datetime | None = None,
        sort: Literal["created", "name"] = "created",
        order: Order = "desc",
    ) -> Iterator[RulesetSummary]:
        """Every matching version, fetched a page at a time."""
        query: dict[str, object] = {"name": name, "sort": sort, "order": order}
        query |= created_between(created_after, created_before)
        return self._walk("/rulesets", query, RulesetSummary)

    def evaluate(
        self,
        name: str,
        *,
        payload: object = None,
        data: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        channel: str | None = None,
        bucket: int | None = None,
        version: int | None = None,
        trace: bool = False,
    ) -> Evaluation:
        """Run a ruleset on the server. A run that failed is returned too, so check `outcome`."""
        body = given(
            payload=payload,
            data=data,
            metadata=metadata,
            channel=channel,
            bucket=bucket,
            version=version,
            trace=trace,
        )
        # Sent only once, since a custom function may have effects.
        reply = self._transport.write("POST", f"/rulesets/{segment(name)}/evaluate", body)
        return record(reply, Evaluation)
