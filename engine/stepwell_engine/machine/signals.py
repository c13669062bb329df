"""Signals: answers that name a task in place of a wait, and are buffered until it is reached."""

from collections.abc import Iterator

from msgspec.structs import replace

from stepwell_engine.errors import Conflict
from stepwell_engine.machine import people, waits
from stepwell_engine.machine.events import Signalled
from stepwell_engine.machine.state import Instance, Phase, Transition
from stepwell_engine.principal import Principal
from stepwell_schema.definition import Definition, External, Goto, Task
from stepwell_schema.values import dumps

MAX_SIGNALS = 1000


def deliver_or_buffer(transition: Transition, signal: Signalled) -> None:
    """Answer the task if it is waiting and unclaimed, or else keep the answer until it is."""
    instance, task = transition.instance, signal.task
    require_allowed(instance, signal.definition, task, signal.by)
    waits.require_open(instance)
    if instance.is_undoing or instance.side:
        is_reachable = task == instance.task and instance.phase != "answered"
    else:
        is_reachable = can_reach(signal.definition, task, task=instance.task, phase=instance.phase)
    if not is_reachable:
        raise Conflict(
            f"instance {instance.id} will not wait at task {dumps(task)} any more, so the "
            f"signal would never be read: no route leads there from task {dumps(instance.task)}"
        )
    if (wait := instance.wait) and wait.task == task:
        if not (wait.is_claimed(transition.now) or instance.has_signal(task)):
            waits.accept(transition, signal.answer, signal.by)
            return
        # The signal takes the place of the next claim.
        instance.wait = replace(wait, reclaimable=False)
    if sum((instance.signals or {}).values()) >= MAX_SIGNALS:
        raise Conflict(
            f"instance {instance.id} already has the limit of {MAX_SIGNALS} buffered signals; "
            "send this one again once it has read some"
        )
    instance.count_signals(task, +1)
    transition.new_signal = task, people.signed(signal.answer, signal.by)


def require_allowed(instance: Instance, definition: Definition, task: str, who: Principal) -> None:
    """Raise `Forbidden` if it is known already that the caller may not answer the task."""
    found = definition.all_tasks.get(task)
    if instance.wait and instance.wait.task == task:
        people.require_allowed(instance.audience, who)
    elif found and isinstance(found.action, External):
        people.require_allowed(people.widest_audience(found.action, who), who)


def can_reach(definition: Definition, target: str, *, task: str, phase: Phase) -> bool:
    """Whether an instance at `task`, in `phase`, may still take an outcome for `target`.

    Conditions are not evaluated, so every switch arm and `on_error` rule counts as a way on.
    """
    current = definition.tasks[task]
    # A task that has its answer waits again only after a retry, or round a loop.
    if target == task and (phase != "answered" or any(rule.retry for rule in current.on_error)):
        return True
    seen: set[str] = set()
    pending = list(_following(current))
    while pending:
        if (found := pending.pop()) == target:
            return True
        if found not in seen:
            seen.add(found)
            pending += _following(definition.tasks[found])
    return False


def _following(task: Task) -> Iterator[str]:
    routes = [arm.route for arm in task.switch] + [rule.route for rule in task.on_error]
    return (route.task for route in routes if isinstance(route, Goto))
