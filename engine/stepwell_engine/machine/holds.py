"""When undoing would be a guess, so that a failure or a stop is held for a person instead."""

from collections.abc import Iterable

from stepwell_engine.machine.outcomes import Failed
from stepwell_engine.machine.state import Instance
from stepwell_engine.machine.undo_state import Hold, Risk
from stepwell_schema.definition import Definition, Task
from stepwell_schema.values import dumps

_UNKNOWN = ("http.timeout", "http.disconnected", "only_once.interrupted", "external.lost")
_WEIGHT = {"asked": 1, "only_once": 2, "undo": 3}


def risk_of(task: Task) -> Risk | None:
    return "undo" if task.undo else "only_once" if task.only_once else None


def synced_tasks(definition: Definition) -> list[str]:
    """List the tasks whose claim must outlast a crash of Postgres.

    Any other may be sent twice, and a stop decides nothing by whether it was begun.
    """
    tasks = definition.all_tasks.values()
    return [task.id for task in tasks if risk_of(task) or task.commit or task.side]


def leaves_unknown(task: Task, failure: Failed) -> bool:
    """Whether the action may have taken effect, although it failed."""
    code = failure.code
    if code in _UNKNOWN or code.startswith("output.") or failure.acted_on:
        return True
    rule = next((rule for rule in task.on_error if rule.matches(code)), None)
    return task.only_once and code.startswith("http.5") and not (rule and rule.not_reached)


def note_unknown(instance: Instance, risk: Risk | None, code: str) -> None:
    """Remember that an attempt at the current task may or may not have taken effect."""
    if risk:
        where = f"task {dumps(instance.task)} of instance {instance.id}"
        add(instance, Hold(risk, code, f"{where} may or may not have taken effect ({code})"))


def note_unanswered_claim(instance: Instance) -> None:
    """As a wait is given up: whoever claimed it and did not release it may have done the work."""
    if (wait := instance.wait) and (wait.claimed_by or wait.expired_claims):
        note_unknown(instance, instance.risk, "external.lost")


def add(instance: Instance, hold: Hold | None) -> None:
    """Give the instance a hold, unless it has one that holds as much."""
    instance.hold = strongest([instance.hold, hold])


def add_from_child(parent: Instance, hold: Hold | None) -> None:
    """Pass a child's hold up. Any doubt below a task that has an undo is a doubt about that."""
    if hold and hold.reason == "only_once" and parent.risk == "undo":
        hold = Hold("undo", hold.code, hold.message)
    add(parent, hold)


def strongest(holds: Iterable[Hold | None]) -> Hold | None:
    """Choose the same hold in whatever order they came. A failed undo outranks a doubt."""
    return max(
        filter(None, holds),
        key=lambda hold: (_WEIGHT[hold.reason], hold.code == "undo.failed", hold.message),
        default=None,
    )


def is_held(instance: Instance, *, by_cancel: bool) -> bool:
    """Whether an instance that has come to rest waits for a person, and is not undone."""
    if (hold := instance.hold) is None or (by_cancel and hold.reason == "asked"):
        return False
    return instance.has_undos or hold.reason == "undo"
