"""Reading a task's `on_error` rules, and which of them may retry."""

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, check_kind, read_fields
from stepwell_schema.definition.model import ErrorRule
from stepwell_schema.definition.retry import read_retry
from stepwell_schema.definition.routes import Exits, read_route
from stepwell_schema.values import dumps

_OUTCOME_UNKNOWN = frozenset(
    {
        "http.timeout",
        "http.disconnected",
        "external.timeout",
        "external.lost",
        "only_once.interrupted",
    }
)


def read_on_error(task: Fields, exits: Exits, *, runs_children: bool) -> tuple[ErrorRule, ...]:
    if task.refused("on_error"):
        exits.is_complete = False
    written_rules = task.array("on_error")
    rules = []
    for index, written in enumerate(written_rules):
        problems = task.at("on_error", index)
        fields = read_fields(written, keys.RULE, problems)
        if fields is None:
            rules.append(ErrorRule((), None, exits.unreadable(problems), not_reached=False))
            continue
        rule = ErrorRule(
            patterns=_read_patterns(fields),
            retry=read_retry(fields),
            route=read_route(fields, exits, allow_next=False),
            not_reached=fields.values.get("not_reached") is True,
        )
        if _is_catch_all(fields) and index < len(written_rules) - 1:
            problems.add("a catch-all must be the last rule; move it down or give it a `code`")
        if runs_children:
            _check_child_rule(rule, fields)
        elif rule.retry and task.values.get("only_once"):
            _check_only_once_retry(rule, fields)
        rules.append(rule)
    return tuple(rules)


def _read_patterns(fields: Fields) -> tuple[str, ...]:
    """A refused pattern keeps its position, as the empty one, which matches no code."""
    patterns = []
    for index, pattern in enumerate(fields.array("code")):
        is_usable = isinstance(pattern, str) and bool(pattern.strip())
        if not is_usable and check_kind(pattern, ("string",), fields.at("code", index)):
            fields.at("code", index).add("a pattern must not be blank")
        patterns.append(str(pattern) if is_usable else "")
    return tuple(patterns)


def _is_catch_all(fields: Fields) -> bool:
    return fields.lacks("code") or fields.values.get("code") == []


def _check_child_rule(rule: ErrorRule, fields: Fields) -> None:
    if rule.retry:
        fields.at("retry").add(
            "a child task cannot retry; retry inside the child, or route back to this task"
        )
    if "not_reached" in fields.values:
        fields.at("not_reached").add("has no meaning on a child task; remove it")


def _check_only_once_retry(rule: ErrorRule, fields: Fields) -> None:
    if _is_catch_all(fields):
        fields.problems.add(
            'an only_once task cannot retry every code; list "pre.%", or exact codes with'
            " `not_reached: true`"
        )
    for index, pattern in enumerate(rule.patterns):
        fault = pattern and _only_once_fault(pattern, not_reached=rule.not_reached)
        if fault:
            message = f"an only_once task cannot retry {dumps(pattern)}{fault}"
            fields.at("code", index).add(message)


def _only_once_fault(pattern: str, *, not_reached: bool) -> str | None:
    if pattern in _OUTCOME_UNKNOWN:
        return ": the work may have been done; route to a task that finds out"
    if pattern.startswith("pre."):
        return None
    if "%" in pattern:
        return "; list exact codes, with `not_reached: true`"
    return None if not_reached else " unless the rule has `not_reached: true`"
