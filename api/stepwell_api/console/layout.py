"""A value as labelled parts, for people who do not read JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from stepwell_api.console.formatting import json_text
from stepwell_api.console.forms import label_of
from stepwell_schema.values import Json, scalar_text

# Past any of these, that part is shown as JSON or in a box that scrolls.
MAX_DEPTH = 4
MAX_PARTS = 300
MAX_TEXT_LENGTH = 2000

_GLIMPSED_PARTS = 4
_GLIMPSED_LENGTH = 60


@dataclass(frozen=True, slots=True)
class Part:
    """One of the last four is set."""

    label: str = ""
    text: str = ""
    code: str = ""
    members: tuple["Part", ...] = ()
    entries: tuple["Part", ...] = ()


def lay_out(whole: Json) -> Part:
    parts_left = MAX_PARTS

    def part(label: str, value: Json, depth: int) -> Part:
        nonlocal parts_left
        if not value or not isinstance(value, (list, dict)):
            text = _words(value)
            return Part(label, code=text) if len(text) > MAX_TEXT_LENGTH else Part(label, text)
        if depth == MAX_DEPTH or len(value) > parts_left:
            return Part(label, code=json_text(value))
        parts_left -= len(value)
        if isinstance(value, list):
            return Part(label, entries=tuple(part("", entry, depth + 1) for entry in value))
        members = (part(label_of(key), member, depth + 1) for key, member in value.items())
        return Part(label, members=tuple(members))

    return part("", whole, 0)


def glimpse(value: Json) -> list[Part]:
    """The first few plain values, cut short."""
    return list(islice(_leaves("", value), _GLIMPSED_PARTS))


def _leaves(label: str, value: Json) -> Iterator[Part]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(label_of(key), member)
    elif isinstance(value, list):
        yield Part(_short(label), f"{len(value):,} {'entry' if len(value) == 1 else 'entries'}")
    elif value is not None:
        yield Part(_short(label), _short(_words(value)))


def _words(value: Json) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return scalar_text(value) or "—"


def _short(text: str) -> str:
    return text if len(text) <= _GLIMPSED_LENGTH else text[:_GLIMPSED_LENGTH] + "…"
