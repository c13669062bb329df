"""The connection, and the helpers that the methods of every topic share."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, Self, TypeAlias, TypeVar
from urllib.parse import quote

from stepwell_client.errors import Invalid, Unavailable, Unreachable
from stepwell_client.records import Record
from stepwell_client.replies import Listing, convert, record

DEFAULT_URL = "http://127.0.0.1:8448"

_PAGE_SIZE = 100
LONGEST_HOLD_S = 30
POLL_PAUSE_S = 0.25
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Order: TypeAlias = Literal["asc", "desc"]
R = TypeVar("R", bound=Record)
T = TypeVar("T")


class BaseClient:
    _on_loop = False
    """True only inside an `AsyncClient`."""

    def __init__(
        self, url: str | None = None, *, token: str | None = None, timeout_s: float = 30
    ) -> None:
        # Imported late, so that commands which never connect start quickly.
        from stepwell_client.transport import Transport

        if not 0 < timeout_s < math.inf:
            raise Invalid("timeout_s must be a number above 0")
        self.url = (url or os.environ.get("STEPWELL_URL") or DEFAULT_URL).strip().rstrip("/")
        token = os.environ.get("STEPWELL_TOKEN", "") if token is None else token
        self._timeout_s = timeout_s
        self._transport = Transport(
            self.url, token=token.strip(), timeout_s=timeout_s, on_loop=self._on_loop
        )

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections that are kept open."""
        self._transport.close()

    def health(self) -> dict[str, Any]:
        """The server's health report. Raises `Unavailable` if it or its database is down."""
        return convert(self._transport.read("/healthz", {}), dict[str, Any])

    def _walk(self, path: str, query: Mapping[str, object], kind: type[R]) -> Iterator[R]:
        after = None
        while True:
            reply = self._transport.read(path, {**query, "limit": _PAGE_SIZE, "after": after})
            listing = convert(reply, Listing)
            for item in listing.items:
                yield record(item, kind)
            if not (after := listing.page.get("after")):
                return

    def _post_with_key(self, path: str, body: object, *, doubt: Unavailable | None = None) -> Any:
        """Send a request that has an idempotency key, and keep trying through an outage.

        `doubt` is the failure of an earlier try that may have arrived.
        """

        def send() -> Any:
            nonlocal doubt
            try:
                return self._transport.write("POST", path, body)
            except Unreachable as error:
                if doubt:
                    # It would say that nothing was sent, but an earlier try was.
                    raise doubt from error
                raise
            except Unavailable as error:
                doubt = error
                raise

        return self._through_outage(send)

    def _through_outage(self, read: Callable[[], T], *, deadline: float = math.inf) -> T:
        """Keep trying a read while a server that has answered before restarts."""
        while True:
            try:
                return read()
            except Unavailable:
                deadline = min(deadline, time.monotonic() + self._timeout_s)
                if time.monotonic() >= deadline:
                    raise
            self._transport.sleep(POLL_PAUSE_S)


def as_list(members: Iterable[T], name: str) -> list[T]:
    if isinstance(members, (Mapping, str)):
        raise Invalid(f"{name} must be a list; put a single one in brackets")
    return list(members)


def given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def segment(text: str) -> str:
    # Dots too, or a proxy would resolve a name such as "..".
    return quote(str(text), safe="", errors="replace").replace(".", "%2E")


def created_between(after: datetime | None, before: datetime | None) -> dict[str, object]:
    return {"created_after": unix_ms(after), "created_before": unix_ms(before)}


def unix_ms(moment: datetime | None) -> int | None:
    if moment is None:
        return None
    if moment.utcoffset() is None:
        raise Invalid(f"the time {moment} has no zone; use datetime.now(UTC) or give it a tzinfo")
    # To the API, 0 would mean no bound at all.
    return max(1, (moment - EPOCH) // timedelta(milliseconds=1))
