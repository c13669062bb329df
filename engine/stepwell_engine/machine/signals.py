"""Which signals an instance can still read, and what its log says of those that it never did."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from msgspec import structs

from stepwell_engine.machine import log
from stepwell_engine.machine.state import SETTLED, Facts, NeedUnreadSignals, Phase, Transition
from stepwell_schema.definition import Definition, Goto, Task
from stepwell_schema.values import dumps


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


def unread_entry(tasks: Iterable[str]) -> log.Entry:
    """The warning for an instance that ends with signals buffered, given the task of each."""
    counts = Counter(tasks)
    listed = ", ".join(f"{count} for {dumps(task)}" for task, count in counts.items())
    return log.entry("signals_unread", message=listed, meta={"signals": {**counts}})


def warn_of_unread(transition: Transition, facts: Facts) -> Transition | NeedUnreadSignals:
    """Add that warning to a transition which ends its instance, just before its last entry."""
    if transition.instance.status not in SETTLED or not transition.instance.signals:
        return transition
    if facts.unread_signals is None:
        return NeedUnreadSignals()
    tasks = [task for id, task in facts.unread_signals.items() if id != transition.used_signal]
    warning = structs.replace(unread_entry(tasks), time=transition.now)
    return replace(transition, log=[*transition.log[:-1], warning, *transition.log[-1:]])
