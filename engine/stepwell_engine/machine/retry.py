"""Whether a failed action is tried again, and when."""

from decimal import MAX_EMAX, Context, Decimal
from math import ceil

from stepwell_engine.machine.outcomes import Failed
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.timers import after_ms
from stepwell_schema.definition import ErrorRule
from stepwell_schema.expressions import Template
from stepwell_schema.time import time_text

DEFAULT_MAX_DELAY_MS = 5 * 60 * 1000
DEFAULT_MAX_RETRY_AFTER_MS = 24 * 60 * 60 * 1000

# Without traps, a power that is too large is Infinity, which `max_delay` then caps.
_ROUGH = Context(prec=20, Emax=MAX_EMAX, traps=[])


def schedule(run: Run, rule: ErrorRule, failure: Failed) -> bool:
    """Park the instance for its next attempt, if the rule has one left."""
    if (retry := rule.retry) is None:
        return False
    attempts = run.number(retry.attempts, least=0)
    delay_ms = run.number(retry.delay_ms, least=1)
    factor = run.number(retry.factor, least=1, whole=False)
    max_delay_ms = max(DEFAULT_MAX_DELAY_MS, delay_ms)
    max_retry_after_ms = max(DEFAULT_MAX_RETRY_AFTER_MS, delay_ms)
    if retry.max_delay_ms is not None:
        max_delay_ms = max_retry_after_ms = run.number(retry.max_delay_ms, least=delay_ms)
    if isinstance(retry.delay_ms, Template) and delay_ms > max_delay_ms:
        raise run.unusable(retry.delay_ms.path, "must not be above max_delay")

    rules = run.task.on_error
    position = [other is rule for other in rules].index(True)
    retries = list(run.instance.retries or [run.instance.retry_count] * len(rules))
    spent = retries[position]
    if spent >= attempts or (run.task.only_once and failure.acted_on):
        return False
    # These rules were not written for an `only_once` task, so the checker has not vetted them.
    if run.instance.keeps_only_once and not run.instance.repeatable:
        return False

    ceiling = min(_ROUGH.multiply(delay_ms, _ROUGH.power(factor, spent)), max_delay_ms)
    wait_ms = ceil(_ROUGH.multiply(ceiling, Decimal((1 + run.facts.jitter) / 2)))
    wait_ms = max(wait_ms, ceil(min(failure.retry_after_ms, max_retry_after_ms)))
    due_at = after_ms(run, wait_ms, (*run.task.path, "retry" if run.task.side else "on_error"))
    retries[position] += 1
    run.instance.retries = tuple(retries)
    run.instance.retry_count += 1
    run.instance.park("backoff", until=due_at)
    message = f"retry {spent + 1} of {attempts} at {time_text(due_at, milliseconds=True)}"
    run.log("retry_scheduled", code=failure.code, message=message)
    return True
