"""Reading a definition's `timeout`: how long an instance may take from its start."""

from stepwell_schema.definition.fields import Fields
from stepwell_schema.definition.timers import read_time_slot
from stepwell_schema.expressions import has_interpolation, is_typed_leaf
from stepwell_schema.time import Duration, parse_duration

MAX_TIMEOUT_YEARS = 100
_DAY_MS = 24 * 60 * 60 * 1000


def read_instance_timeout(definition: Fields) -> Duration | None:
    problems, text = definition.at("timeout"), definition.text("timeout") or ""
    if is_typed_leaf(text) or has_interpolation(text):
        problems.add("cannot be computed; write a duration such as 2h, or milliseconds")
        return None
    written = read_time_slot(definition, "timeout", parse_duration)
    timeout = Duration(milliseconds=written) if isinstance(written, int) else written
    if not isinstance(timeout, Duration):
        return None
    rough_ms = (timeout.months * 365 // 12 + timeout.days) * _DAY_MS + timeout.milliseconds
    if rough_ms <= 0:
        problems.add("must be at least 1 ms; leave it out for no limit")
        return None
    if rough_ms > MAX_TIMEOUT_YEARS * 365 * _DAY_MS:
        problems.add(f"is over the limit of {MAX_TIMEOUT_YEARS} years; leave it out for no limit")
        return None
    return timeout
