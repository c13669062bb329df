"""The `external` action: begin a wait, then take an outcome, a timeout or a lost claim."""

from typing import Any

from msgspec.structs import replace

from stepwell_engine.machine import holds, people, side_steps, slots, timers, waits
from stepwell_engine.machine.actions import audience, event
from stepwell_engine.machine.outcomes import Failed, Outcome, Parked, Succeeded
from stepwell_engine.machine.run import Missing, Run
from stepwell_engine.machine.state import NeedSignal, Wait
from stepwell_schema.definition import Action, External
from stepwell_schema.definition.model import event_of
from stepwell_schema.problems import did_you_mean
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.time import time_text
from stepwell_schema.values import MAX_NAME_LENGTH, Json, dumps, loads


class BadAnswer(ValueError):
    """What a caller submitted does not fit what the task declares."""


def result_answer(action: External, result: Json, event_name: str | None = None) -> str:
    """Conform a caller's result, and return the JSON text in which it is stored."""
    details, schema = event_details(action, event_name), action.result_schema
    try:
        answer = _conformed("result", schema, result) if schema else {"result": result}
    except Mismatch as error:
        raise BadAnswer(f"result validation: {error}") from None
    return dumps(answer | {"details": details} if details else answer)


def event_details(action: Action | None, name: str | None) -> dict[str, Json]:
    """Return what a caller's result adds to `self`: the event that it stands for, if any."""
    if (awaited := event_of(action)) is None:
        if name is not None:
            raise BadAnswer("event: the task waits for no event, so leave it out")
        return {}
    if name is not None and name not in awaited.names:
        shown = dumps(name[:MAX_NAME_LENGTH])
        raise BadAnswer(f"event: the task waits for {', '.join(awaited.names)}, and not {shown}")
    return {"event": name or awaited.names[0]}


def error_answer(action: External, code: str, message: str, data: Json) -> str:
    """Conform a caller's error, and return the JSON text in which it is stored."""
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
    """Put the conformed value under its key in an answer, with a note of any dropped keys."""
    dropped = schema.conform_submitted(value)
    summary = dropped.summary()
    return {key: dropped.cleaned} | ({"dropped": summary} if summary else {})


def act(run: Run, action: External) -> Outcome:
    instance = run.instance
    if instance.phase == "answered":
        answer: Any = run.read(slots.ANSWER)
        return event.take(run, action, answer) if "posted" in answer else _take(run, answer)
    if instance.wait is None:
        if action.event and (outcome := event.take_again(run, action)):
            return outcome
        # A step takes at most one signal, so the next step begins here.
        if instance.has_signal(run.task.id) and run.used_signal is not None:
            return Parked()
        audience.evaluate(run, action)
        if signalled := _take_signal(run):
            return signalled
        instance.wait = side_steps.with_reminders(run, _begin_wait(run, action))
        if action.event:
            # Even past the deadline, since saving the wait is what finds an event that has come.
            deadline = instance.wait.deadline
            instance.park("external", until=deadline and max(deadline, run.now))
            return Parked()
    if due := _due_outcome(run, instance.wait):
        instance.wait = instance.wait if isinstance(due, Parked) else None
        return due
    # A signal that was to take the place of the next claim has been dropped.
    if not (instance.wait.reclaimable or run.task.only_once or instance.has_signal(run.task.id)):
        instance.wait = replace(instance.wait, reclaimable=True)
    # The step at `offer_at` changes nothing, but its commit wakes the claims that wait for a task.
    instants = (instance.wait.deadline, instance.wait.claim_expires, instance.wait.offer_at)
    coming = [instant for instant in instants if instant and not run.facts.has_passed(instant)]
    instance.park("external", until=min(coming, default=None))
    return Parked()


def _begin_wait(run: Run, action: External) -> Wait:
    task = run.task
    deadline = timers.due_at(run, task.timeout, "timeout") if task.timeout else None
    awaited = event.awaited(run, action.event) if action.event else None
    if action.input:
        run.write_from(slots.EXTERNAL_INPUT, action.input)
    else:
        run.write(slots.EXTERNAL_INPUT, {}, marks=False)
    until = f"until {time_text(deadline, milliseconds=True)}" if deadline else None
    run.log("extern_armed", message=until)
    run.instance.waits += 1
    run.instance.risk = holds.risk_of(task)
    return Wait(
        number=run.instance.waits,
        task=task.id,
        started_at=run.facts.now,
        deadline=deadline,
        reclaimable=not task.only_once,
        event=awaited,
    )


def _due_outcome(run: Run, wait: Wait) -> Outcome | None:
    """Return what a deadline or an expired claim leads to. After a renewal that may be nothing."""
    deadline, expires = wait.deadline, wait.claim_expires
    timed_out = deadline is not None and run.facts.has_passed(deadline)
    expired = expires is not None and run.facts.has_passed(expires)
    expired_first = expires is not None and expired and (deadline is None or expires < deadline)
    if expired_first and not run.task.only_once:
        waits.record_expiry(run.instance, run.facts.now, run.log)
    if (timed_out or expired or wait.claimed_by is None) and (outcome := _take_signal(run)):
        return outcome
    if expired_first and run.task.only_once:
        message = f"the claim of {dumps(wait.claimed_by)} expired, so the work may be done or not"
        return _failure(run, "extern_lost", Failed("external.lost", message))
    if timed_out:
        holds.note_unanswered_claim(run.instance)
        message = "nobody answered before the deadline"
        return _failure(run, "extern_timeout", Failed("external.timeout", message))
    return None


def _take_signal(run: Run) -> Outcome | None:
    """Take the oldest signal. If its sender may not answer, drop it and go on in a new step."""
    task = run.task.id
    if not run.instance.has_signal(task):
        return None
    if task not in run.facts.signals:
        raise Missing(NeedSignal(task))
    # A caller has just used it up, so this decision is stale and will not be saved.
    if (signal := run.facts.signals[task]) is None:
        return None
    run.used_signal = signal.id
    answer = loads(signal.answer)
    sender = people.sender_of(answer)
    if not waits.use_signal(run.instance, sender, run.log):
        run.instance.park("external" if run.instance.wait else "ready", until=run.now)
        return Parked()
    run.answered_by = (sender.subject, task) if sender.subject else None
    return _take(run, answer)


def _take(run: Run, answer: Any) -> Succeeded | Failed:
    # An upgrade notes what was secret to the version that took the answer.
    marks = answer.get("marks", False)
    sender = people.sender_of(answer)
    meta = people.actor_meta(sender)
    if sender == people.LINK:
        audience.note_link_answer(run)
    if "result" in answer:
        result = answer["result"]
        run.log("extern_resolved", message=answer.get("dropped"), data=dumps(result), meta=meta)
        return Succeeded(result, answer.get("details", {}) | {"actor": sender.actor}, marks)
    details = {"data": answer["data"]} if "data" in answer else {}
    message = "; ".join(filter(None, [answer["message"], answer.get("dropped")]))
    run.log("extern_failed", code=answer["code"], message=message, meta=meta)
    return Failed(answer["code"], answer["message"], details, marks=marks)


def _failure(run: Run, event: str, failure: Failed) -> Failed:
    run.log(event, code=failure.code, message=failure.message)
    return failure
