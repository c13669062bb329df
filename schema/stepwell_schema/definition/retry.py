"""Reading the `retry` of an on_error rule."""

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, read_fields
from stepwell_schema.definition.model import Retry
from stepwell_schema.definition.timers import read_time_slot
from stepwell_schema.expressions import Template, has_interpolation, is_typed_leaf
from stepwell_schema.time import Duration, parse_duration
from stepwell_schema.values import Number, is_number

DEFAULT_DELAY_MS = 1000
DEFAULT_FACTOR = 2


def read_retry(rule: Fields) -> Retry | None:
    """None if the rule can never retry."""
    written = rule.values.get("retry")
    if not isinstance(written, dict):
        count = read_number(rule, "retry", minimum=0)
        return Retry(count, DEFAULT_DELAY_MS, DEFAULT_FACTOR, None) if count else None
    fields = read_fields(written, keys.RETRY, rule.at("retry"))
    return None if fields is None else _read_policy(fields)


def _read_policy(fields: Fields) -> Retry | None:
    attempts = read_number(fields, "attempts", minimum=0)
    delay_ms = read_fixed_ms(fields, "delay") if "delay" in fields.written else DEFAULT_DELAY_MS
    factor = read_number(fields, "factor", minimum=1)
    max_delay_ms = read_fixed_ms(fields, "max_delay")
    if is_number(delay_ms) and is_number(max_delay_ms) and max_delay_ms < delay_ms:
        default = "" if "delay" in fields.written else " by default"
        fields.at("max_delay").add(f"must not be below `delay`, which is {delay_ms} ms{default}")
    options = sorted(fields.written - {"attempts"})
    if options and (attempts == 0 or fields.lacks("attempts")):
        fields.problems.add(f"needs `attempts` above 0, or {', '.join(options)} would do nothing")
    if attempts is None or attempts == 0:
        return None
    return Retry(
        attempts,
        DEFAULT_DELAY_MS if delay_ms is None else delay_ms,
        DEFAULT_FACTOR if factor is None else factor,
        max_delay_ms,
    )


def read_number(fields: Fields, key: str, *, minimum: int) -> Number | Template | None:
    written = fields.values.get(key)
    if not is_number(written):
        return fields.template(key)
    if written < minimum:
        fields.at(key).add(f"must be at least {minimum}")
        return None
    return written


def read_fixed_ms(fields: Fields, key: str) -> int | Template | None:
    if not is_typed_leaf(text := fields.text(key) or "") and has_interpolation(text):
        fields.at(key).add("`${ }` cannot be used here; write a `$:` expression of milliseconds")
        return None
    delay = read_time_slot(fields, key, parse_duration)
    if isinstance(delay, Duration):
        if not delay.is_fixed:
            fields.at(key).add("takes only the units ms, s, m and h; write 24h for a day")
            return None
        delay = delay.milliseconds
    if isinstance(delay, int) and delay <= 0:
        fields.at(key).add("must be at least 1 ms")
        return None
    return delay
