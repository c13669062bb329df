"""The parts of the `external` action that concern a task with an `event`."""

from typing import Any

from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.event_waits import BadEvent, digest_of, identifier
from stepwell_engine.machine.marks import union
from stepwell_engine.machine.outcomes import Failed, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.state import EventWait
from stepwell_schema.definition import External
from stepwell_schema.definition.model import AwaitedEvent
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import dumps


def awaited(run: Run, event: AwaitedEvent) -> EventWait:
    """Evaluate the key, for a wait that is beginning."""
    try:
        key = identifier(run.evaluate(event.key))
    except BadEvent as fault:
        raise run.unusable(event.key.path, str(fault)) from None
    # A key that was copied from an error's text may hold a secret that no mark shows.
    scrubber = run.scrubber()
    is_secret = run.shown(event.key, key) != key or (scrubber and scrubber.text(key) != key)
    return EventWait(event.names, digest_of(key), None if is_secret else key)


def take(run: Run, action: External, answer: Any) -> Succeeded | Failed:
    """Conform a posted event's data. If it does not fit, keep it for a retry."""
    data, details, marks = answer["result"], answer["details"], answer.get("marks", False)
    meta = details | answer["posted"]
    schema, dropped = action.result_schema, None
    try:
        if schema:
            conformed = schema.conform_noting(data, checks_formats=True)
            data, dropped = conformed.cleaned, conformed.summary()
    except Mismatch as error:
        message = f"the data of event {dumps(details['event'])} does not fit its schema: {error}"
        run.log(
            "extern_failed", code="output.invalid", message=message, data=dumps(data), meta=meta
        )
        # A later version may accept it, and must still hide what this one calls secret.
        marks = union([marks, declared.result_marks(run.definition, run.task, {"result": data})])
        kept = answer | {"marks": marks, "entry": run.instance.entries}
        run.write(slots.UNFIT_EVENT, kept, marks=False)
        return Failed("output.invalid", message)
    run.log("extern_resolved", message=dropped or None, data=dumps(data), meta=meta)
    return Succeeded(data, details | {"actor": meta.get("actor")}, marks=marks)


def take_again(run: Run, action: External) -> Succeeded | Failed | None:
    """Conform the event that an earlier attempt at this entry into the task could not use."""
    kept: Any = run.read(slots.UNFIT_EVENT)
    if kept is None:
        return None
    run.write(slots.UNFIT_EVENT, None, marks=False)
    return take(run, action, kept) if kept["entry"] == run.instance.entries else None
