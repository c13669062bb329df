from typing import Any

from marshmallow import Schema

from stepwell_api.fields import Name, QueryInteger
from stepwell_api.openapi.operation import example, replies
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import limits

routes = Routes("limits", "The queues of rate limits and locks, which all processes share.")


class LimitsQuery(Schema):
    limit = QueryInteger(
        f"The most to list of each kind. Absent or 0 gives {limits.DEFAULT_LISTED}.",
        most=limits.MAX_LISTED,
    )


class ResetBody(Schema):
    key = Name("The key of a rate limit or a lock, or its `id`.", required=True)


@routes.route("GET", "/limits", permission="read", scope="closed", query=LimitsQuery)
def list_limits(query: dict[str, Any]) -> limits.Limits:
    """List the rate limits and locks that are in use."""
    return limits.list_limits(services().engine, query["limit"] or limits.DEFAULT_LISTED)


@routes.route("POST", "/limits/reset", permission="operate", scope="closed", body=ResetBody)
@example(key="sms")
@replies(404, "Nothing has that key or id.", "no rate limit or lock has that key or id")
@replies(409, "The id is too short.", "several rate limits' ids begin with 4381dc2a")
def reset_limit(body: dict[str, Any]) -> limits.LimitReset:
    """Reset a rate limit or a lock.

    A rate limit forgets its last call and any `Retry-After`, so its next call is sent at once.
    A lock drops holders that have settled or are gone, and never one that is under way.
    """
    return limits.reset_limit(services().engine, body["key"])
