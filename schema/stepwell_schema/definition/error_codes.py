"""The codes that a task's action can fail with, and the `on_error` patterns that match none.

The codes of a child task depend on other definitions, so `children` checks those.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from stepwell_schema.definition.fields import suggest
from stepwell_schema.definition.model import (
    Delay,
    External,
    Fetch,
    Rules,
    Task,
    code_matches,
    event_of,
    join_of,
    status_patterns,
)
from stepwell_schema.definition.tasks import task_place
from stepwell_schema.problems import Problem, Problems
from stepwell_schema.values import dumps
from stepwell_schema.work import Meter

FETCH_CODES = (
    "pre.error",
    "pre.timeout",
    "http.timeout",
    "http.disconnected",
    "output.parse",
    "output.too_large",
    "output.invalid",
)
"""Those that every fetch can get, other than `http.NNN`."""

MAX_COMPARISONS = 2_000_000
"""Of a pattern with a code, in one definition. Patterns beyond that are accepted unchecked."""

_RULES_CODES = ("rules.rejected", "rules.error", "output.invalid")
_STATUS_OF_CODE = {f"http.{status}": status_patterns(status) for status in range(100, 1000)}
_MAX_CODES_LISTED = 10
_FOREIGN_WILDCARD = re.compile(r"(?<=[.\d])x{2,3}$|(?<=\d)x$|[*?]+")
_BARE_STATUS = re.compile(r"[1-9][0-9%]{0,2}")


def fetch_codes(action: Fetch) -> list[str]:
    """Return the codes that a fetch can fail with, other than `http.NNN`."""
    return [*FETCH_CODES, *["pre.auth"] * action.uses_oauth2]


def check_patterns(tasks: Iterable[Task], problems: Problems) -> None:
    """Report each pattern that can never match, with the likely fix."""
    damaged = {problem.path[1] for problem in problems.found if _may_hide_codes(problem)}
    reported = {problem.path for problem in problems.found}
    matcher = _Matcher()
    for task in tasks:
        if not task.on_error or task.index in damaged or (codes := _codes_of(task)) is None:
            continue
        for place, pattern in _patterns_of(task, problems):
            if place.path not in reported and not matcher.can_match(pattern, task, codes):
                advice = _advice(pattern, task, codes, matcher, place)
                place.add(f"{dumps(pattern)} matches no code that this task can get{advice}")


def _may_hide_codes(problem: Problem) -> bool:
    """Whether it left a task read only in part, with codes that cannot be seen."""
    match problem.path:
        case ("tasks", _, "action", "body" | "form" | "headers" | "query" | "method" | "tls", *_):
            return False
        case ("tasks", _, key, *_):
            return key not in ("on_error", "switch", "output", "undo", "commit")
    return False


def _patterns_of(task: Task, root: Problems) -> Iterator[tuple[Problems, str]]:
    place = task_place(root, task.index, task.id)
    for rule_index, rule in enumerate(task.on_error):
        for index, pattern in enumerate(rule.patterns):
            yield place.at("on_error", rule_index, "code", index), pattern


def _codes_of(task: Task) -> Collection[str] | None:
    """Its codes other than `http.NNN`, or None if its children decide them."""
    interrupted = ["only_once.interrupted"] * task.only_once
    match task.action:
        case None | Delay():
            return ()
        case Fetch():
            return [*fetch_codes(task.action), *interrupted]
        case Rules():
            return [*_RULES_CODES, *interrupted]
        case External(raises=raises, event=event, result_schema=schema):
            timeout = ["external.timeout"] * (task.timeout is not None)
            lost = ["external.lost"] * task.only_once
            invalid = ["output.invalid"] * bool(event and schema)
            return dict.fromkeys([*(raises or ()), *timeout, *lost, *invalid])
    return () if join_of(task.action) == "settled" else None


class _Matcher:
    def __init__(self) -> None:
        self._comparisons = Meter(MAX_COMPARISONS)
        self._statuses: dict[str, list[tuple[str, str]]] = {}

    def can_match(self, pattern: str, task: Task, codes: Collection[str]) -> bool:
        if self._comparisons.is_spent or self._matching(pattern, codes):
            return True
        if not isinstance(task.action, Fetch):
            return False
        accepted = task.action.accepted_patterns or []
        statuses = self.statuses(pattern)
        self._comparisons.try_spend(len(accepted))
        return not all(map(frozenset(accepted).intersection, statuses))

    def statuses(self, pattern: str) -> list[tuple[str, str]]:
        """The statuses whose codes it matches, each as `("404", "4xx")`."""
        if pattern not in self._statuses:
            codes = self._matching(pattern, _STATUS_OF_CODE)
            self._statuses[pattern] = [_STATUS_OF_CODE[code] for code in codes]
        return self._statuses[pattern]

    def _matching(self, pattern: str, codes: Collection[str]) -> list[str]:
        if "%" not in pattern:
            return [pattern] if pattern in codes else []
        if not self._comparisons.try_spend(len(codes) * pattern.count("%")):
            return list(codes)
        return [code for code in codes if code_matches(pattern, code)]


def _advice(
    pattern: str, task: Task, codes: Collection[str], matcher: _Matcher, place: Problems
) -> str:
    action = task.action
    if pattern.startswith("engine."):
        return "; an `engine.` error always fails the instance, so remove it"
    if join_of(action) == "settled":
        return "; `join: settled` puts each child's `error_code` in the result, so remove the rule"
    if action is None or isinstance(action, Delay):
        return f"; {'a delay' if action else 'a task with no action'} has none, so remove the rule"
    for fix in _respellings(pattern):
        if matcher.can_match(fix, task, codes):
            return f"; did you mean {dumps(fix)}?"
    if isinstance(action, Fetch) and matcher.statuses(pattern):
        return "; that status is accepted, so test `self.status` in the `switch`"
    if isinstance(action, Fetch) and code_matches(pattern, "pre.auth"):
        return "; that takes `auth` with `oauth2`"
    is_external = isinstance(action, External)
    if is_external and code_matches(pattern, "external.timeout"):
        return "; that takes a `timeout`"
    if event_of(action) and code_matches(pattern, "output.invalid"):
        return "; that takes a `result_schema`"
    if code_matches(pattern, "external.lost" if is_external else "only_once.interrupted"):
        return "; that takes `only_once: true`"
    if near := suggest(pattern, codes, place):
        return near
    if not codes:
        return "; declare the codes that it may be answered with in `raises`"
    listed = [*codes, *["http.NNN"] * isinstance(action, Fetch)]
    return f"; it can get {', '.join(listed)}" if len(listed) <= _MAX_CODES_LISTED else ""


def _respellings(pattern: str) -> list[str]:
    """What it would be in this syntax, if it is written in another: `http.5xx`, `http.*`, `503`."""
    plain = _FOREIGN_WILDCARD.sub("%", pattern.strip().lower())
    return [f"http.{plain}"] if _BARE_STATUS.fullmatch(plain) else [plain, f"{plain}.%"]
