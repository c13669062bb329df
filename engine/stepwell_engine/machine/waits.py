"""What answers, releases, crashes and expired claims do to a wait at an external task."""

import re
from datetime import datetime, timedelta

from msgspec.structs import replace

from stepwell_engine.errors import Conflict
from stepwell_engine.machine import people, slots
from stepwell_engine.machine.events import Answered, Crashed, Released
from stepwell_engine.machine.log import Log, cut, storable
from stepwell_engine.machine.scrubbing import MASK, Scrubber
from stepwell_engine.machine.state import ACTIVE, Instance, Signal, Transition, Wait
from stepwell_engine.machine.wait_tokens import Token
from stepwell_engine.principal import Principal
from stepwell_schema.time import time_text
from stepwell_schema.values import dumps, loads

TAKES_ANSWERS = ("running", "undoing", "pausing", "paused")
EXPIRIES_BEFORE_DELAY = 10
FIRST_OFFER_DELAY = timedelta(seconds=10)
MAX_OFFER_DELAY = timedelta(minutes=15)
MAX_CRASH_BYTES = 1000

_MAX_DOUBLINGS = 20

# HTTP and database libraries quote URLs in their errors, with the worker's own credentials.
_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_QUERY_VALUE = re.compile(r"""(?<=[?&])([\w.-]+=)[^&\s'"]+""")


def require_open(instance: Instance, token: Token | None = None) -> None:
    """Refuse an answer, unless the instance is live, or is stopping and waits for this claim's."""
    awaits_claim = instance.status == "cancelling" and token and token.claim and instance.wait
    if instance.status not in TAKES_ANSWERS and not awaits_claim:
        raise Conflict(
            f"instance {instance.id} is {instance.status} and takes no more answers; drop this one"
        )


def require_allowed(instance: Instance, who: Principal) -> None:
    """Raise `Forbidden` if the instance waits at a task that the caller may not answer."""
    if instance.wait:
        people.require_allowed(instance.audience, who)


def require_current(instance: Instance, token: Token, now: datetime) -> Wait:
    """Return the wait that the token names, or raise `Conflict` if it may not act on that."""
    wait = instance.wait
    if wait is None or token.wait != str(wait.number):
        raise Conflict(
            f"the task of instance {instance.id} is no longer waiting: it was answered, or it "
            "timed out; drop this token"
        )
    if wait.event:
        raise Conflict(
            f"the task of instance {instance.id} waits for an event, and has no token; "
            "post the event, or send a signal"
        )
    if token.claim is None:
        if wait.is_claimed(now):
            raise Conflict(
                f"a worker has claimed the task of instance {instance.id}; leave it to that "
                "worker, or try again when the claim has expired"
            )
    elif wait.claimed_by is None or token.claim != str(wait.claims):
        raise Conflict(
            f"the claim on instance {instance.id} was released or replaced; stop its work"
        )
    return wait


def answer(transition: Transition, event: Answered) -> None:
    require_allowed(transition.instance, event.by)
    require_open(transition.instance, event.token)
    require_current(transition.instance, event.token, transition.now)
    accept(transition, event.answer, event.by)


def accept(transition: Transition, answer: str, by: Principal) -> None:
    """End the wait with a caller's answer, and record who that was."""
    end_with(transition, people.signed(answer, by))
    transition.answered_by = (by.subject, transition.instance.task) if by.subject else None


def end_with(transition: Transition, answer: str) -> None:
    """End the wait, and wake the instance to route the answer."""
    instance = transition.instance
    instance.wait = None
    instance.park("answered", until=transition.now)
    instance.step += 1
    transition.values[slots.ANSWER] = answer


def release(transition: Transition, event: Released) -> None:
    """Give up a claim. A signal that came meanwhile then answers the task."""
    instance = transition.instance
    require_allowed(instance, event.by)
    is_cancelled = instance.status == "cancelled"
    if not is_cancelled:
        require_open(instance, event.token)
    wait = require_current(instance, event.token, transition.now)
    if is_cancelled:
        instance.wait = None
    elif instance.status == "cancelling":
        instance.wait = replace(wait, claimed_by=None, claim_expires=None)
        instance.park("external", until=transition.now)
        instance.step += 1
    else:
        instance.wait = replace(
            wait, claimed_by=None, claim_expires=None, offer_at=None, crash=None
        )
        if event.signal:
            _take_signal(transition, event.signal)
        else:
            # A new step number voids the timer of the claim's expiry.
            instance.step += instance.due_at != wait.deadline
            instance.due_at = wait.deadline


def _take_signal(transition: Transition, signal: Signal) -> None:
    instance, sender = transition.instance, people.sender_of(loads(signal.answer))
    transition.used_signal = signal.id
    if use_signal(instance, sender, transition.note):
        end_with(transition, signal.answer)
        transition.answered_by = (sender.subject, instance.task) if sender.subject else None
    else:
        # The step looks at the next signal, if there is one.
        instance.park("external", until=transition.now)
        instance.step += 1


def use_signal(instance: Instance, sender: Principal, log: Log) -> bool:
    """Count a buffered signal as gone, and say whether its sender may answer the current task."""
    instance.count_signals(instance.task, -1)
    if reason := people.refusal(instance.audience, sender):
        message = f"its sender may not answer the task: {reason}"
        log("signal_dropped", message=message, meta=people.actor_meta(sender))
    return reason is None


def record_crash(transition: Transition, event: Crashed) -> None:
    """Record why the holder will not answer, once for each claim. The claim is left to expire."""
    instance = transition.instance
    require_allowed(instance, event.by)
    require_open(instance, event.token)
    wait = require_current(instance, event.token, transition.now)
    if wait.crash is None:
        instance.wait = replace(wait, crash=event.message)
        transition.note(
            "extern_crashed", message=event.message, meta={"worker_id": wait.claimed_by}
        )


def crash_text(reported: str, scrubber: Scrubber | None) -> str:
    """Return a worker's report of a crash as it may be stored: without secrets, and short."""
    text = scrubber.text(reported) if scrubber else reported
    text = _QUERY_VALUE.sub(rf"\1{MASK}", _URL_LOGIN.sub(f"{MASK}@", text))
    return cut(storable(text), MAX_CRASH_BYTES)


def record_expiry_if_offered(transition: Transition) -> None:
    """Log the expiry that a caller met, unless the task has left the queue since then."""
    instance = transition.instance
    if instance.status in ACTIVE and instance.wait and instance.wait.reclaimable:
        record_expiry(instance, transition.now, transition.note)


def record_expiry(instance: Instance, now: datetime, log: Log) -> None:
    """Log a claim that has expired, once, and decide when the task is offered again."""
    wait = instance.wait
    if not (wait and wait.claim_expires) or wait.is_claimed(now) or wait.offer_at:
        return
    count = wait.expired_claims + 1
    offer_at = wait.claim_expires + offer_delay(count)
    message = f"the claim of {dumps(wait.claimed_by)} expired"
    if count > 1:
        message += f", {count} in a row"
    if offer_at > wait.claim_expires:
        message += f"; not offered again until {time_text(offer_at)}"
    instance.wait = replace(wait, expired_claims=count, offer_at=offer_at)
    log("extern_expired", message=message)


def offer_delay(expired_claims: int) -> timedelta:
    """How long a task is withheld after so many of its claims have expired in a row."""
    if expired_claims < EXPIRIES_BEFORE_DELAY:
        return timedelta()
    doublings = min(expired_claims - EXPIRIES_BEFORE_DELAY, _MAX_DOUBLINGS)
    return min(FIRST_OFFER_DELAY * (1 << doublings), MAX_OFFER_DELAY)
