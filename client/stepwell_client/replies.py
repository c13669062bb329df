"""From the API's JSON to records."""

from typing import Any, TypeVar

import msgspec

from stepwell_client.errors import BadReply
from stepwell_client.records import ExternalTask, Record

R = TypeVar("R", bound=Record)
T = TypeVar("T")


class Listing(msgspec.Struct):
    items: list[dict[str, Any]]
    page: dict[str, Any]


class UnpagedListing(msgspec.Struct):
    items: list[dict[str, Any]]


class Grant(msgspec.Struct):
    """The reply to a claim."""

    items: list[dict[str, Any]]
    renew_before_ms: int

    def tasks(self) -> list[ExternalTask]:
        return [
            convert({**item, "input": item.get("external_input"), "raw": item}, ExternalTask)
            for item in self.items
        ]


def convert(reply: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(reply, kind)
    except msgspec.ValidationError as error:
        raise BadReply(f"the reply is not one of Stepwell's ({error}); check the URL") from None


def record(reply: object, kind: type[R]) -> R:
    fields = convert(reply, dict[str, Any])
    return convert({**fields, "raw": fields}, kind)
