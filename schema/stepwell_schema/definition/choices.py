"""Reading a key whose value is one of a few words: `join`, `on_failure` and `priority`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, get_args

from stepwell_schema.definition.fields import Fields
from stepwell_schema.definition.model import PRIORITIES, Action, ChildList, ChildMap, Join, Priority
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import Json, dumps

_Word = TypeVar("_Word", bound=str)

JOINS: tuple[Join, ...] = get_args(Join)
ON_FAILURE = ("undo", "hold")

# What other tools call the same thing.
_JOIN_SYNONYMS: Mapping[str, Join] = {
    "any": "first",
    "race": "first",
    "one": "first",
    "allsettled": "settled",
    "all_settled": "settled",
}
_ON_FAILURE_SYNONYMS = {"compensate": "undo", "rollback": "undo", "pause": "hold", "wait": "hold"}
_PRIORITY_SYNONYMS = {"urgent": "high", "medium": "normal", "default": "normal", "bulk": "low"}


def with_join(action: Action | None, task: Fields) -> Action | None:
    """Return the task's action with its `join`, if it takes one."""
    if not isinstance(action, ChildMap | ChildList):
        return action
    written = task.mapping("action")
    join = _read_choice(written.get("join"), JOINS, _JOIN_SYNONYMS, task.at("action", "join"))
    if join == "first" and written.get("over") == []:
        task.at("action", "over").add(
            "is empty, so no child can be the first; add one, or remove `join`"
        )
    return replace(action, join=join)


def read_holds_failures(definition: Fields) -> bool:
    written, problems = definition.text("on_failure"), definition.at("on_failure")
    return _read_choice(written, ON_FAILURE, _ON_FAILURE_SYNONYMS, problems) == "hold"


def read_priority(fields: Fields) -> Priority | None:
    """Return the `priority` of a definition or a child action, if it gives one."""
    written = fields.text("priority")
    level = _read_choice(written, PRIORITIES, _PRIORITY_SYNONYMS, fields.at("priority"))
    return level if level == written else None


def _read_choice(
    written: Json, words: Sequence[_Word], synonyms: Mapping[str, str], problems: Problems
) -> _Word:
    """The first of `words` is the default. A value of another kind has been reported already."""
    for word in words:
        if written == word:
            return word
    if isinstance(written, str):
        advice = did_you_mean(synonyms.get(written.lower(), written), words)
        problems.add(f"must be one of {', '.join(words)}, not {dumps(written[:80])}{advice}")
    return words[0]
