"""The faults of a definition that can be seen without running it. None of them refuses it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from stepwell_schema.definition import Definition, ErrorRule, External, Fetch, Goto, Rules, Task
from stepwell_schema.definition.model import status_patterns
from stepwell_schema.problems import Path, place_text
from stepwell_schema.work import Meter

MAX_COMPARISONS = 500_000
"""Of a pattern with a code, in one definition. Rules beyond that get no warning."""

WarningKind: TypeAlias = Literal["in_doubt", "effect_left", "undo_unused"]

_INTERRUPTED = "only_once.interrupted"
_FIND_OUT = "a rule of its own, which goes to a task that finds out what happened"


@dataclass(frozen=True, slots=True)
class DefinitionWarning:
    kind: WarningKind
    task: str
    path: Path
    message: str

    def __str__(self) -> str:
        return f"{place_text(self.path, self.task)}: {self.message} ({self.kind})"


def find_warnings(definition: Definition) -> list[DefinitionWarning]:
    """Return the warnings, in the order of the tasks."""
    found = []
    comparisons = Meter(MAX_COMPARISONS)
    exposed = _exposed_tasks(definition)
    for task in definition.tasks.values():
        if doubt := doubt_in(task, comparisons):
            found.append(DefinitionWarning("in_doubt", task.id, task.path, doubt))
        if task.id in exposed:
            message = (
                "it is only_once, and its effect stands if the run fails later, while others are "
                "undone; give it an `undo`, or mark a `commit`"
            )
            found.append(DefinitionWarning("effect_left", task.id, task.path, message))
        if task.commit and task.undo:
            message = (
                "it never runs, because the task's `commit` drops it; remove one of the two, or "
                "put the `commit` on a task just before this one"
            )
            found.append(DefinitionWarning("undo_unused", task.id, task.undo.path, message))
    return found


def unknown_codes(task: Task) -> tuple[str, ...]:
    """Return the codes after which an `only_once` task may or may not have taken effect."""
    match task.action:
        case Fetch() if task.only_once:
            return "http.timeout", "http.disconnected", _INTERRUPTED
        case Rules() if task.only_once:
            return (_INTERRUPTED,)
        case External(event=None) if task.only_once:
            return ("external.lost",)
    return ()


def doubt_in(task: Task, comparisons: Meter | None = None) -> str | None:
    """Say how the task mishandles an unknown outcome, if it does.

    A side task has no rules to write, and its failure is held or logged, so it never does.
    """
    if task.side or not (unknown := unknown_codes(task)):
        return None
    refusals = [*_refusals(task)]
    patterns = sum(1 + pattern.count("%") for rule in task.on_error for pattern in rule.patterns)
    if comparisons and not comparisons.try_spend(patterns * (len(unknown) + len(refusals))):
        return None
    if unruled := [code for code in unknown if _rule_for(task, code) is None]:
        return (
            f"it is only_once, and no rule takes {', '.join(unruled)}, after which it may or may "
            f"not have taken effect; give that {_FIND_OUT}"
        )
    for refusal in refusals:
        rule = _rule_for(task, refusal)
        if shared := [code for code in unknown if _rule_for(task, code) is rule]:
            return (
                f"it is only_once, and one rule takes both {refusal}, a plain refusal, and "
                f"{', '.join(shared)}, after which it may have taken effect; give that {_FIND_OUT}"
            )
    return None


def mishandles(task: Task, code: str) -> str | None:
    """Say in a few words how the task mishandles this one unknown outcome, if it does."""
    if (rule := _rule_for(task, code)) is None:
        return "no rule takes that"
    shared = (one for one in _refusals(task) if _rule_for(task, one) is rule)
    return next((f"its rule also takes {one}, a plain refusal" for one in shared), None)


def _rule_for(task: Task, code: str) -> ErrorRule | None:
    return next((rule for rule in task.on_error if rule.matches(code)), None)


def _refusals(task: Task) -> Iterator[str]:
    """Yield the codes which say that the action had no effect. A 5xx does not say that."""
    match task.action:
        case Fetch() as action:
            accepted = set(action.accepted_patterns or ())
            statuses = (one for one in range(400, 500) if accepted.isdisjoint(status_patterns(one)))
            yield from (f"http.{status}" for status in statuses)
            yield from ("pre.error", "pre.timeout", *["pre.auth"] * action.uses_oauth2)
        case Rules():
            yield "rules.rejected"
        case External(raises=raises):
            yield from raises or ()


def _exposed_tasks(definition: Definition) -> set[str]:
    """Return the `only_once` tasks that have no undo and no later commit, in a saga.

    Even the last task counts: the output may still fail, or a parent.
    """
    tasks = definition.tasks.values()
    if not any(task.undo for task in tasks):
        return set()
    sources = defaultdict(list)
    for task in tasks:
        for target in _targets(task, with_errors=True):
            sources[target].append(task.id)
    before_commit = _leading_to([task.id for task in tasks if task.commit], sources)
    exposed = set()
    for task in tasks:
        following = set(_targets(task, with_errors=False))
        has_effect = task.only_once and task.action and not (task.undo or task.commit)
        if has_effect and not following & before_commit:
            exposed.add(task.id)
    return exposed


def _targets(task: Task, *, with_errors: bool) -> Iterator[str]:
    rules = task.on_error if with_errors else ()
    routes = [*(arm.route for arm in task.switch), *(rule.route for rule in rules)]
    return (route.task for route in routes if isinstance(route, Goto))


def _leading_to(ends: list[str], sources: Mapping[str, list[str]]) -> set[str]:
    """Return these tasks, and all from which a route leads to one of them."""
    found, pending = set(ends), list(ends)
    while pending:
        new = set(sources.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
