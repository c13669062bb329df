"""Says how this release treats a ruleset that the first release stored."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from stepwell_engine.rules.errors import InvalidRuleset
from stepwell_engine.rules.operators import BUILT_IN_OPERATORS
from stepwell_engine.rules.results import Record
from stepwell_engine.rules.ruleset import Ruleset, options_in
from stepwell_engine.rules.syntax import (
    arguments_of,
    is_escaped,
    is_scalar,
    objects_in,
    operator_of,
)
from stepwell_schema.problems import Path, path_text

_ARITHMETIC = {"+", "-", "*", "/", "%"}
_ORDERING = {"<", "<=", ">", ">="}
_NEVER_FAIL = {"===", "!==", "!", "!!", "exists", "and", "or", "var", "val"}

_DIFFERENCES = {
    "inactive": "a paused or archived rule never runs, even for a message with no channel",
    "rollout": "a message needs a bucket; in a process it comes from the root instance's id",
    "condition": "a condition that fails, or is truthy without being true, is an EVALUATION_ERROR",
    "mode": "the mode adds to the list at the path, and does not replace it",
    "round": '"round" is an operator; for a key of that name, write "$round"',
    "dollar": 'the key keeps its "$", since no operator\'s name follows',
    "arithmetic": "arithmetic is decimal, so a result may differ in its last digits",
    "ordering": "times with an offset such as -0500 are compared as instants",
    "parse_xml": "parse_xml gives a list for a repeated element, and joins mixed text",
    "publish_xml": 'publish_xml writes "$text" as text and "@" keys as attributes',
}


def review_stored(document: Mapping[str, Any]) -> list[str]:
    """One line for each thing that registration would refuse, and each kind that runs differently.

    `document` is a stored body of `PUT /rulesets`. What depends on the message alone, such as a
    write through a string, cannot be told from it.
    """
    lines = []
    try:
        Ruleset(document["rules"], **options_in(document))
    except InvalidRuleset as refusal:
        lines = [f"would be refused: {problem}" for problem in refusal.problems]

    places = defaultdict(list)
    for index, rule in enumerate(document["rules"]):
        for kind, path in _in_rule(rule, ("rules", index)):
            places[kind].append(path)
    for kind, (first, *others) in places.items():
        more = f" and {len(others)} more" if others else ""
        lines.append(f"runs differently: {path_text(first)}{more}: {_DIFFERENCES[kind]}")
    return lines


def _in_rule(rule: Record, path: Path) -> Iterator[tuple[str, Path]]:
    if rule.get("status", "active") != "active":
        yield "inactive", (*path, "status")
    if rule.get("rollout") is not None:
        yield "rollout", (*path, "rollout")
    yield from _in_step(rule, path)


def _in_step(step: Record, path: Path) -> Iterator[tuple[str, Path]]:
    if "condition" in step:
        yield from _in_logic(step["condition"], (*path, "condition"))
        if not _is_always_decided(step["condition"]):
            yield "condition", (*path, "condition")
    if "tasks" in step:
        for index, member in enumerate(step["tasks"]):
            yield from _in_step(member, (*path, "tasks", index))
    else:
        yield from _in_function(step["function"], (*path, "function"))


def _in_function(function: Record, path: Path) -> Iterator[tuple[str, Path]]:
    name, config = function["name"], function["input"]
    if name in ("parse_xml", "publish_xml"):
        yield name, path
    elif name == "filter" and not _is_always_decided(config["condition"]):
        yield "condition", (*path, "input", "condition")
    elif name == "map":
        for index, mapping in enumerate(config["mappings"]):
            if mapping.get("mode") in ("append", "extend"):
                yield "mode", (*path, "input", "mappings", index, "mode")
    yield from _in_logic(config, (*path, "input"))


def _in_logic(logic: Any, root: Path) -> Iterator[tuple[str, Path]]:
    for path, node in objects_in(logic, root):
        if operator_of(node, ["round"]):
            yield "round", path
        elif operator_of(node, _ARITHMETIC):
            yield "arithmetic", path
        elif _may_order_times(node):
            yield "ordering", path
        for key in node:
            if key.startswith("$") and not is_escaped(key, BUILT_IN_OPERATORS):
                yield "dollar", (*path, key)


def _may_order_times(node: Record) -> bool:
    if operator_of(node, _ORDERING):
        return all(map(_may_be_text, arguments_of(node)))
    return operator_of(node, ["sort"]) is not None


def _may_be_text(logic: Any) -> bool:
    return type(logic) is str or (type(logic) is dict and not operator_of(logic, _ARITHMETIC))


def _is_always_decided(condition: Any) -> bool:
    """Whether it gives `true` or something falsy, whatever the message."""
    called = {operator_of(node, BUILT_IN_OPERATORS) for _, node in objects_in(condition)}
    return called <= _NEVER_FAIL and _gives_boolean(condition)


def _gives_boolean(logic: Any) -> bool:
    if is_scalar(logic):
        return logic is True or not logic
    if operator_of(logic, ("and", "or")):
        return all(map(_gives_boolean, arguments_of(logic)))
    return operator_of(logic, _NEVER_FAIL - {"var", "val"}) is not None
