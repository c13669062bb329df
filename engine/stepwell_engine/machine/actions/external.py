"""The `external` action: arm, then take an outcome, a timeout or a lost claim."""

from typing import Any

from stepwell_engine.machine import claims, slots, timers
from stepwell_engine.machine.outcomes import Failed, Outcome, Parked, Succeeded
from stepwell_engine.machine.run import Missing, Run
from stepwell_engine.machine.state import NeedSignal
from stepwell_schema.definition import External
from stepwell_schema.problems import did_you_mean
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.time import time_text
from stepwell_schema.values import MAX_NAME_LENGTH, Json, dumps, loads


class BadAnswer(ValueError):
    """What a caller submitted does not fit what the task declares."""


def result_answer(action: External, result: Json) -> str:
    """A caller's result, conformed, as the JSON text in which it is kept."""
    try:
        schema = action.result_schema
        return dumps(_conformed("result", schema, result) if schema else {"result": result})
    except Mismatch as error:
        raise BadAnswer(f"result validation: {error}") from None


def error_answer(action: External, code: str, message: str, data: Json) -> str:
    """A caller's error, conformed, as the JSON text in which it is kept."""
    raises = action.raises or {}
    if code not in raises:
        hint = did_you_mean(code, raises) or f"; it declares {', '.join(raises) or 'none'}"
        shown = dumps(code[:MAX_NAME_LENGTH])
        raise BadAnswer(f"error.code: {shown} is not among the task's raises{hint}")
    answer: dict[str, Json] = {"code": code, "message": message}
    if schema := raises[code]:
        try:
            answer |= _conformed("data", schema, data)
        except Mismatch as error:
            raise BadAnswer(f"error.data: {error}") from None
    elif data is not None:
        raise BadAnswer(f"error.data: {dumps(code)} is declared to carry no data")
    return dumps(answer)


def _conformed(key: str, schema: Schema, value: Json) -> dict[str, Json]:
    """The value under its key in an answer, and what the log is to say of dropped keys."""
    dropped = schema.conform_submitted(value)
    summary = dropped.summary()
    return {key: dropped.cleaned} | ({"dropped": summary} if summary else {})


def act(run: Run, action: External) -> Outcome:
    instance = run.instance
    if instance.phase == "answered":
        return _take(run, run.read(slots.ANSWER))
    if instance.phase != "external":
        # What is known of the buffer is stale once a signal is taken, so the step ends here.
        if instance.signals and run.used_signal is not None:
            return Parked()
        if outcome := _take_signal(run):
            return outcome
        _arm(run, action)
    return _watch(run)


def _arm(run: Run, action: External) -> None:
    instance, task = run.instance, run.task
    deadline = timers.due_at(run, task.timeout, "timeout") if task.timeout else None
    if action.input:
        run.write_from(slots.EXTERNAL_INPUT, action.input)
    else:
        run.write(slots.EXTERNAL_INPUT, {}, marks=False)
    instance.park("external")
    instance.arming += 1
    instance.parked_at, instance.deadline = run.facts.now, deadline
    instance.reclaimable = not task.only_once
    run.log("extern_armed", message=f"until {time_text(deadline)}" if deadline else None)


def _watch(run: Run) -> Outcome:
    """Act on whatever has fallen due, which after a renewal may be nothing."""
    instance, has_passed = run.instance, run.facts.has_passed
    deadline, expires = instance.deadline, instance.claim_expires
    timed_out = deadline is not None and has_passed(deadline)
    expired = expires is not None and has_passed(expires)
    expired_first = expires is not None and expired and (deadline is None or expires < deadline)
    if expired_first and not run.task.only_once:
        _log_expiry(run)
    if (timed_out or expired) and (outcome := _take_signal(run)):
        return outcome

    if expired_first and run.task.only_once:
        message = (
            f"the claim of {dumps(instance.claimed_by)} expired, so the work may be done or not"
        )
        return _failure(run, "extern_lost", Failed("external.lost", message))
    if timed_out:
        message = "nobody answered before the deadline"
        return _failure(run, "extern_timeout", Failed("external.timeout", message))
    # The step at `offer_at` changes nothing, but its commit wakes the claims that wait for a task.
    instants = (deadline, expires, instance.offer_at)
    coming = [instant for instant in instants if instant and not has_passed(instant)]
    instance.park("external", until=min(coming, default=None))
    return Parked()


def _log_expiry(run: Run) -> None:
    """Log that the claim has expired, unless an earlier step or a caller's claim has done so."""
    instance = run.instance
    if instance.claimed_by and instance.claim_expires and instance.offer_at is None:
        instance.expired_claims, instance.offer_at, message = claims.expire(
            instance.claimed_by, instance.claim_expires, earlier=instance.expired_claims
        )
        run.log("extern_expired", message=message)


def _take_signal(run: Run) -> Succeeded | Failed | None:
    task = run.task.id
    if not run.instance.signals:
        return None
    if task not in run.facts.signals:
        raise Missing(NeedSignal(task))
    if (signal := run.facts.signals[task]) is None:
        return None
    run.used_signal = signal.id
    run.instance.signals -= 1
    return _take(run, loads(signal.answer))


def _take(run: Run, answer: Any) -> Succeeded | Failed:
    if "result" in answer:
        run.log("extern_resolved", message=answer.get("dropped"), data=dumps(answer["result"]))
        return Succeeded(answer["result"])
    details = {"data": answer["data"]} if "data" in answer else {}
    message = "; ".join(filter(None, [answer["message"], answer.get("dropped")]))
    run.log("extern_failed", code=answer["code"], message=message)
    return Failed(answer["code"], answer["message"], details)


def _failure(run: Run, event: str, failure: Failed) -> Failed:
    run.log(event, code=failure.code, message=failure.message)
    return failure
