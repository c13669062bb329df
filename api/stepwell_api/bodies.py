"""Reads requests' bodies, within a budget for all the large ones together.

A large body takes room while it arrives, and then room to be worked on, which is scarcer because
parsed JSON is several times its text. So a slow sender never holds up work, and a small body is
not counted at all.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO

import gevent
from flask import current_app, g, request
from gunicorn.http.errors import ParseException
from werkzeug.exceptions import RequestEntityTooLarge

from stepwell_api.fields import MAX_BODY_BYTES
from stepwell_engine.errors import Invalid, TooLarge, Unavailable
from stepwell_workers.shared.budget import MIB, SMALL_BYTES, Budget, Reservation

EXTENSION = "stepwell.bodies"

ARRIVING_BYTES = 64 * MIB
WORKING_BYTES = 16 * MIB
MAX_WAIT_S = 20
GRACE_S = 5
MIN_BYTES_PER_S = 64 * 1024
"""A large body that has room must keep up this rate, or fall behind by no more than `GRACE_S`."""

_CHUNK_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class BodyBudgets:
    arriving: Budget = field(default_factory=lambda: Budget(ARRIVING_BYTES))
    working: Budget = field(default_factory=lambda: Budget(WORKING_BYTES))


def read_body(limit: int = MAX_BODY_BYTES) -> bytes:
    """Read the request's bytes. A declared length over the limit is refused before any is read."""
    # Werkzeug cuts a chunked body at its limit without a word, so it is allowed one byte more.
    request.max_content_length = limit + 1
    try:
        if (request.content_length or 0) > limit:
            raise _too_large(limit)
        data = _read_up_to(SMALL_BYTES + 1)
        return data if len(data) <= SMALL_BYTES else _read_large(data, limit)
    except RequestEntityTooLarge:
        raise _too_large(limit) from None
    except ParseException as error:
        raise Invalid("the body is not well-formed HTTP") from error


def read_form_ahead() -> None:
    """Read a form within the budget, and leave it for Werkzeug to parse."""
    if request.method == "POST":
        request.stream = BytesIO(read_body())


def release_body(_error: BaseException | None = None) -> None:
    """Give back the room that this request's body took to be worked on."""
    if working := g.pop("working", None):
        working.release()


def _read_up_to(size_bytes: int) -> bytes:
    data = b""
    while len(data) < size_bytes and (more := request.stream.read(size_bytes - len(data))):
        data += more
    return data


def _read_large(beginning: bytes, limit: int) -> bytes:
    budgets: BodyBudgets = current_app.extensions[EXTENSION]
    arriving = Reservation(budgets.arriving)
    g.working = Reservation(budgets.working)
    try:
        with _waiting_for_room():
            arriving.resize(request.content_length or limit)
        body = _read_rest(beginning, limit)
        with _waiting_for_room():
            g.working.resize(len(body))
        return body
    finally:
        arriving.release()


def _read_rest(beginning: bytes, limit: int) -> bytes:
    body, behind_at = BytesIO(), time.monotonic() + GRACE_S
    more = beginning
    while more:
        body.write(more)
        if body.tell() > limit:
            raise _too_large(limit)
        too_slow = Invalid(f"the body came at under {MIN_BYTES_PER_S >> 10} KiB a second")
        with gevent.Timeout(max(behind_at - time.monotonic(), 0), too_slow):
            more = request.stream.read(_CHUNK_BYTES)
        # A quick beginning earns no credit, or a sender could then stall for minutes.
        behind_at = min(behind_at + len(more) / MIN_BYTES_PER_S, time.monotonic() + GRACE_S)
    return body.getvalue()


@contextmanager
def _waiting_for_room() -> Iterator[None]:
    busy = Unavailable("the server is busy with other large requests; try again")
    with gevent.Timeout(MAX_WAIT_S, busy):
        yield


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"the body is over the limit of {limit >> 20} MiB")
