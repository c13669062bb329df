"""Durations, instants and time zones. Nothing here reads a clock: `now` is always passed in."""

from stepwell_schema.time.durations import Duration, parse_duration
from stepwell_schema.time.errors import TimeError
from stepwell_schema.time.instants import Instant, from_unix_ms, parse_instant, to_unix_ms
from stepwell_schema.time.text import time_text
from stepwell_schema.time.zones import parse_zone

__all__ = [
    "Duration",
    "Instant",
    "TimeError",
    "from_unix_ms",
    "parse_duration",
    "parse_instant",
    "parse_zone",
    "time_text",
    "to_unix_ms",
]
