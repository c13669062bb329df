"""Dotted paths into a message, as mappings write them.

Unlike in JSONLogic's `var`, a leading `#` marks a key, so `#0` is the key "0" and no index.
"""

from typing import Any, NamedTuple, TypeAlias

from stepwell_engine.rules.limits import MAX_DEPTH

ROOTS = ("data", "metadata", "temp_data")

Segment: TypeAlias = tuple[str, int | None]
"""The key that it names in an object, and the index, if any, that it names in an array."""


class DottedPath(NamedTuple):
    text: str
    segments: tuple[Segment, ...]


def parse_path(text: str) -> DottedPath:
    # Nothing lies deeper than MAX_DEPTH, so the rest of a longer path need not be split.
    return DottedPath(text, tuple(map(_segment, text.split(".", MAX_DEPTH + 1))))


def _segment(text: str) -> Segment:
    if text.isascii() and text.isdigit():
        # Twenty digits are past every limit already.
        return text, int(text.lstrip("0")[:20] or "0")
    return text.removeprefix("#"), None


def lookup(value: Any, segments: tuple[Segment, ...], missing: Any = None) -> Any:
    for key, index in segments:
        if type(value) is dict and key in value:
            value = value[key]
        elif type(value) is list and index is not None and index < len(value):
            value = value[index]
        else:
            return missing
    return value
