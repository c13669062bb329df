"""Instants as replies and logs spell them."""

from datetime import UTC, datetime


def time_text(moment: datetime, *, milliseconds: bool = False) -> str:
    text = moment.astimezone(UTC).isoformat(timespec="milliseconds" if milliseconds else "seconds")
    return text.removesuffix("+00:00") + "Z"
