"""Reading a task's `rate_limit`."""

from datetime import timedelta

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, read_fields
from stepwell_schema.definition.model import RateLimit
from stepwell_schema.definition.retry import read_fixed_ms, read_number
from stepwell_schema.expressions import Template
from stepwell_schema.values import MAX_NAME_LENGTH, is_number

MAX_CALLS = 1_000_000
MAX_PERIOD_HOURS = 31 * 24


def read_rate_limit(task: Fields, action_type: str | None) -> RateLimit | None:
    """`action_type` is None if the task has no action, or none of a known type."""
    if "rate_limit" not in task.values:
        return None
    problems = task.at("rate_limit")
    if task.lacks("action") or action_type not in (None, "fetch"):
        problems.add("only a fetch takes a rate limit")
        return None
    fields = read_fields(task.values["rate_limit"], keys.RATE_LIMIT, problems)
    if fields is None:
        return None
    key, calls, per_ms = _read_key(fields), _read_calls(fields), _read_period_ms(fields)
    if key is None or calls is None or per_ms is None:
        return None
    # Rounded up, so that the rate is never passed.
    return RateLimit(key, timedelta(microseconds=-(-per_ms * 1000 // calls)))


def _read_key(fields: Fields) -> Template | None:
    key = fields.template("key")
    if key and key.is_constant and len(str(key.evaluate({}))) > MAX_NAME_LENGTH:
        fields.at("key").add(f"is longer than the limit of {MAX_NAME_LENGTH} characters")
    return key


def _read_calls(fields: Fields) -> int | None:
    calls = read_number(fields, "calls", minimum=1)
    if not is_number(calls):
        return None
    if calls > MAX_CALLS:
        fields.at("calls").add(f"is over the limit of {MAX_CALLS}")
        return None
    return int(calls)


def _read_period_ms(fields: Fields) -> int | None:
    per_ms = read_fixed_ms(fields, "per") if "per" in fields.written else 1000
    if isinstance(per_ms, Template):
        fields.at("per").add("cannot be computed; write a duration such as 1s")
        return None
    if per_ms and per_ms > MAX_PERIOD_HOURS * 3_600_000:
        fields.at("per").add(f"is over the limit of {MAX_PERIOD_HOURS}h")
        return None
    return per_ms
