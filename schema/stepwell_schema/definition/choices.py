"""Reading a key whose value is one of a few words: `join` and `on_failure`."""

from collections.abc import Mapping, Sequence
from typing import TypeVar, get_args

from stepwell_schema.definition.fields import Fields
from stepwell_schema.definition.model import Join
from stepwell_schema.problems import did_you_mean
from stepwell_schema.values import dumps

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


def read_join(action: Fields) -> Join:
    join = _read_choice(action, "join", JOINS, _JOIN_SYNONYMS)
    if join == "first" and action.values.get("over") == []:
        action.at("over").add("is empty, so no child can be the first; add one, or remove `join`")
    return join


def read_holds_failures(definition: Fields) -> bool:
    return _read_choice(definition, "on_failure", ON_FAILURE, _ON_FAILURE_SYNONYMS) == "hold"


def _read_choice(
    fields: Fields, key: str, words: Sequence[_Word], synonyms: Mapping[str, str]
) -> _Word:
    """The first of `words` is the default."""
    text = fields.text(key)
    for word in words:
        if text in (None, word):
            return word
    meant = synonyms.get(str(text).lower(), str(text))
    fields.at(key).add(
        f"must be one of {', '.join(words)}, not {dumps(text)}{did_you_mean(meant, words)}"
    )
    return words[0]
