"""The one error of this package, and the limits that all its grammars share."""

from collections.abc import Iterator
from contextlib import contextmanager

from stepwell_schema.values import dumps

MAX_TEXT_LENGTH = 256


class TimeError(ValueError):
    """The text is no duration, instant or zone, or it leads to no instant."""


@contextmanager
def reading(text: str, what: str) -> Iterator[None]:
    """Refuse overlong text, and put the text in front of any complaint about it."""
    if len(text) > MAX_TEXT_LENGTH:
        raise TimeError(f"the {what} is longer than the limit of {MAX_TEXT_LENGTH} characters")
    try:
        yield
    except TimeError as error:
        raise TimeError(f"invalid {what} {dumps(text)}: {error}") from None


@contextmanager
def within_calendar() -> Iterator[None]:
    try:
        yield
    except OverflowError:
        raise TimeError("the result is outside the years 1 to 9999") from None
