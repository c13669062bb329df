"""A schema's patterns: RE2's expressions, with lookaheads at the start, and counted work."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from stepwell_schema.regex import compile_regex
from stepwell_schema.schemas.limits import (
    ATTEMPT_STEPS,
    MAX_LOOKAHEADS,
    PATTERN_BYTES_PER_STEP,
    PATTERN_WORK_PER_STEP,
)
from stepwell_schema.values import dumps
from stepwell_schema.work import Meter

# Escapes and classes are matched so that the brackets and bars in them are passed over.
_STRUCTURE = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?|[()|]", re.DOTALL)
_LOOKAHEADS = ("(?=", "(?!")
_LOOKAROUNDS = (*_LOOKAHEADS, "(?<=", "(?<!")


@dataclass(frozen=True, slots=True)
class Pattern:
    text: str
    searches: tuple[tuple[Callable[[bytes], object], bool], ...]
    """Each with whether it must find something. There are several if it has lookaheads."""
    instructions: int

    def matches(self, text: str) -> bool:
        encoded = text.encode()
        return all(bool(search(encoded)) == wanted for search, wanted in self.searches)

    def matches_within(self, text: str, meter: Meter) -> bool:
        """As `matches`, but charged to the meter, which must have room for the worst case."""
        size_bytes = len(text) if text.isascii() else len(text.encode())
        most = ATTEMPT_STEPS + size_bytes * self.instructions // PATTERN_WORK_PER_STEP
        meter.spend(most)
        began_ns = time.thread_time_ns()
        found = self.matches(text)
        # An honest pattern takes a thousandth of its worst case, and only the clock can tell.
        took = (time.thread_time_ns() - began_ns) // 1000
        meter.spend(min(max(took, len(text) // PATTERN_BYTES_PER_STEP) - most, 0))
        return found

    @property
    def complaint(self) -> str:
        return f"must match the pattern {dumps(self.text)}"


def compile_pattern(text: str) -> Pattern:
    """Raises `ValueError` with the cause and the remedy."""
    try:
        parts = [(compile_regex(part), wanted) for part, wanted in _split(text)]
    except ValueError as error:
        if any(f": {opening}" in str(error) for opening in _LOOKAROUNDS):
            raise ValueError(
                f"invalid pattern: lookaround works only as up to {MAX_LOOKAHEADS} lookaheads "
                'right after a leading ^; rewrite it, or put what must not match under "not"'
            ) from None
        raise ValueError(f"invalid pattern: {error} (the syntax is RE2's)") from None
    searches = tuple((compiled.search, wanted) for compiled, wanted in parts)
    return Pattern(text, searches, sum(compiled.programsize for compiled, _ in parts))


def _split(source: str) -> list[tuple[str, bool]]:
    """Turn `^(?!a)(?=b)c` into three searches from the start, since RE2 has no lookahead."""
    if not (source.startswith("^") and source.startswith(_LOOKAHEADS, 1)):
        return [(source, True)]
    parts: list[tuple[str, bool]] = []
    rest_at, depth = 1, 0
    for token in _STRUCTURE.finditer(source):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth < 0 or (depth == 0 and token[0] == "|"):
            return [(source, True)]
        if depth == 0 and token[0] == ")" and source.startswith(_LOOKAHEADS, rest_at):
            parts.append((f"^(?:{source[rest_at + 3 : token.end()]}", source[rest_at + 2] == "="))
            rest_at = token.end()
    if len(parts) > MAX_LOOKAHEADS:
        return [(source, True)]
    return [*parts, (f"^(?:{source[rest_at:]})", True)]
