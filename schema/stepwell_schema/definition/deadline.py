"""Reading durations that cannot be computed: a definition's `timeout`, and a notify's `every`."""

from stepwell_schema.definition.fields import Fields
from stepwell_schema.definition.timers import read_time_slot
from stepwell_schema.expressions import has_interpolation, is_typed_leaf
from stepwell_schema.time import Duration, parse_duration

MAX_YEARS = 100
_DAY_MS = 24 * 60 * 60 * 1000


def read_instance_timeout(definition: Fields) -> Duration | None:
    return read_period(definition, "timeout", least_ms=1, if_left_out="no limit")


def read_period(fields: Fields, key: str, *, least_ms: int, if_left_out: str) -> Duration | None:
    problems, text = fields.at(key), fields.text(key) or ""
    if is_typed_leaf(text) or has_interpolation(text):
        problems.add("cannot be computed; write a duration such as 2h, or milliseconds")
        return None
    written = read_time_slot(fields, key, parse_duration)
    period = Duration(milliseconds=written) if isinstance(written, int) else written
    if not isinstance(period, Duration):
        return None
    rough_ms = (period.months * 365 // 12 + period.days) * _DAY_MS + period.milliseconds
    if rough_ms < least_ms:
        problems.add(f"must be at least {least_ms} ms; leave it out for {if_left_out}")
        return None
    if rough_ms > MAX_YEARS * 365 * _DAY_MS:
        problems.add(f"is over the limit of {MAX_YEARS} years; leave it out for {if_left_out}")
        return None
    return period
