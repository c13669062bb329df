"""What slows a fetch down: its `rate_limit`, and the remote's `Retry-After`."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from stepwell_engine.machine.http import Response
from stepwell_engine.machine.pacing import MAX_COOLDOWN, Cooldown, TurnRequest, digest_of
from stepwell_engine.machine.run import Run
from stepwell_schema.definition import RateLimit
from stepwell_schema.values import MAX_NAME_LENGTH

_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")
_LONGEST = timedelta(days=36_500)


def turn_request(run: Run) -> TurnRequest | None:
    if not (limit := run.task.rate_limit):
        return None
    instance, key = run.instance, _key_digest(run, limit)
    ticket = instance.ticket if instance.rate_key == key else None
    return TurnRequest(key, limit.spacing, ticket, instance.process, instance.task)


def heed(run: Run, response: Response) -> int:
    """Cool the task's key down for as long as the response asks. Return the milliseconds."""
    if response.status not in (429, 503):
        return 0
    span = _span(response.headers.get("retry-after", ""), run.facts.now)
    if span and run.task.rate_limit:
        run.cooldown = Cooldown(_key_digest(run, run.task.rate_limit), min(span, MAX_COOLDOWN))
    return -(-span // timedelta(milliseconds=1))


def _span(text: str, now: datetime) -> timedelta:
    """Nothing, for a header that cannot be read or a date that has passed."""
    if _SECONDS.fullmatch(text):
        return timedelta(seconds=min(float(text), _LONGEST.total_seconds()))
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return timedelta()
    return min(max(date.replace(tzinfo=date.tzinfo or UTC) - now, timedelta()), _LONGEST)


def _key_digest(run: Run, limit: RateLimit) -> str:
    key = run.evaluate(limit.key)
    if not isinstance(key, str) or len(key) > MAX_NAME_LENGTH:
        raise run.unusable(
            limit.key.path, f"must be a string of at most {MAX_NAME_LENGTH} characters"
        )
    return digest_of(key)
