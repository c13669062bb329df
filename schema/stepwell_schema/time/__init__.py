"""Durations, instants and time zones. Nothing here reads a clock: `now` is always passed in."""

from stepwell_schema.time.durations import Duration, parse_duration, parse_signed_duration
from stepwell_schema.time.errors import MAX_TEXT_LENGTH, TimeError
from stepwell_schema.time.formats import parse_format
from stepwell_schema.time.instants import (
    Instant,
    from_unix_ms,
    parse_instant,
    read_fixed_instant,
    to_unix_ms,
)
from stepwell_schema.time.text import time_text
from stepwell_schema.time.zones import parse_zone

__all__ = [
    "MAX_TEXT_LENGTH",
    "Duration",
    "Instant",
    "TimeError",
    "from_unix_ms",
    "parse_duration",
    "parse_format",
    "parse_instant",
    "parse_signed_duration",
    "parse_zone",
    "read_fixed_instant",
    "time_text",
    "to_unix_ms",
]
