"""Finding secret values in free text, however it spells them."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import TypeAlias

from stepwell_schema.values import InvalidJson, Json, canonical, decode, dumps, is_number
from stepwell_schema.work import Meter, OutOfWork

MASK = "***"

MAX_STEPS = 2_000_000
"""The work that one scrubber may do. It hides whole any text that it could not search."""

_Span: TypeAlias = tuple[int, int]

# Hosts and methods change their case on the way, and a form writes a space as a plus.
_FOLD = bytes(range(256)).lower().replace(b"+", b" ")
_ESCAPES: dict[re.Pattern[bytes], Callable[[bytes], bytes]] = {
    re.compile(rb"(%[0-9A-Fa-f]{2})"): lambda escape: bytes([int(escape[1:], 16)]),
    re.compile(
        rb'(\\["\\/bfnrt]|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})'
        rb"|\\u(?i:(?!d[89a-f])[0-9a-f]{4}))"
    ): lambda escape: str(decode(b'"%s"' % escape)).encode(),
    re.compile(rb"(&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6});)"): lambda escape: (
        html.unescape(escape.decode()).encode()
    ),
}
_ESCAPE_LAYERS = 2
_MAX_ESCAPED_BYTES_PER_BYTE = 36
_FEW_SECRETS = 32
_HEAD_BYTES = 4
_BYTES_PER_STEP = 256
_MIN_STUMP_BYTES = 8


def texts_in(value: Json) -> Iterator[str]:
    """The strings and numbers in a value, as text would hold them."""
    if isinstance(value, str):
        yield value
    elif is_number(value):
        yield from {dumps(value), canonical(value)}
    elif isinstance(value, (list, dict)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from texts_in(member)


class Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        # Headers and messages lose the white space around them.
        spellings = {spelling for secret in secrets for spelling in (secret, secret.strip())}
        # An environment variable need not be UTF-8.
        encoded = (spelling.encode(errors="replace") for spelling in spellings if spelling)
        self._secrets = {spelling.translate(_FOLD) for spelling in encoded}
        lengths = set(map(len, self._secrets))
        self._reach_bytes = max(lengths, default=0) * _MAX_ESCAPED_BYTES_PER_BYTE
        self._head_bytes = min([_HEAD_BYTES, *lengths])
        self._lengths_by_head: dict[bytes, set[int]] = {}
        for secret in self._secrets:
            self._lengths_by_head.setdefault(secret[: self._head_bytes], set()).add(len(secret))
        self._steps = Meter(MAX_STEPS)

    def text(self, text: str, *, limit_bytes: int | None = None) -> str:
        """With a limit the text is also cut there, and a secret that the cut splits is hidden."""
        data = text.encode()
        end = len(data) if limit_bytes is None else limit_bytes
        kept, position = [], 0
        for start, stop in self._spans(data, end):
            kept.append(data[position:start])
            position = stop
        return MASK.encode().join([*kept, data[position:end]]).decode(errors="ignore")

    def payload(self, text: str, *, limit_bytes: int) -> str:
        """As `text`, but JSON text within the limit stays valid JSON."""
        scrubbed = self.text(text, limit_bytes=limit_bytes)
        if scrubbed == text or len(text.encode()) > limit_bytes:
            return scrubbed
        with suppress(InvalidJson):
            decode(scrubbed.encode())
            return scrubbed
        try:
            return dumps(self.value(decode(text.encode())))
        except InvalidJson:
            return scrubbed

    def value(self, value: Json) -> Json:
        """Every string and key scrubbed. A number that holds a secret is hidden whole."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(member) for member in value]
        if isinstance(value, dict):
            return {self.text(key): self.value(member) for key, member in value.items()}
        return MASK if is_number(value) and self.found(dumps(value)) else value

    def found(self, text: str) -> list[str]:
        """The pieces of the text that are secret, as it spells them."""
        data = text.encode()
        return [data[start:stop].decode() for start, stop in self._spans(data, len(data))]

    def stump(self, text: str, *, limit_bytes: int) -> str:
        """What a cut at the limit leaves of a secret that it splits, if it splits one.

        A short stump takes in the characters before it, or it would be found everywhere.
        """
        data = text.encode()
        for start, stop in self._spans(data, limit_bytes):
            if stop > limit_bytes:
                start = max(min(start, limit_bytes - _MIN_STUMP_BYTES), 0)
                return data[start:limit_bytes].decode(errors="ignore")
        return ""

    def _spans(self, data: bytes, end: int) -> list[_Span]:
        """Where the secrets that start before `end` lie, in order. Overlapping ones are joined."""
        if not (self._secrets and data):
            return []
        try:
            found = sorted(self._search(data[: end + self._reach_bytes], end, _ESCAPE_LAYERS))
        except OutOfWork:
            return [(0, len(data))]
        spans: list[_Span] = []
        for start, stop in found:
            if spans and start < spans[-1][1]:
                spans[-1] = spans[-1][0], max(stop, spans[-1][1])
            elif start < end:
                spans.append((start, stop))
        return spans

    def _search(self, data: bytes, end: int, layers: int) -> Iterator[_Span]:
        """The text is unescaped, since encoders differ in which characters they escape."""
        yield from self._occurrences(data.translate(_FOLD), end)
        for pattern, unescape in _ESCAPES.items() if layers else ():
            pieces = pattern.split(data, maxsplit=MAX_STEPS)
            if len(pieces) == 1:
                continue
            self._steps.spend(len(pieces))
            plain = pieces.copy()
            plain[1::2] = map(unescape, pieces[1::2])
            before, after = ([0, *accumulate(map(len, each))] for each in (pieces, plain))
            for span in self._search(b"".join(plain), end, layers - 1):
                first, last = (bisect_right(after, offset) - 1 for offset in span)
                yield before[first] + span[0] - after[first], before[last] + span[1] - after[last]

    def _occurrences(self, data: bytes, end: int) -> Iterator[_Span]:
        if len(self._secrets) <= _FEW_SECRETS:
            for secret in self._secrets:
                start = data.find(secret)
                while 0 <= start < end:
                    self._steps.spend(1 + len(secret) // _BYTES_PER_STEP)
                    yield start, start + len(secret)
                    start = data.find(secret, start + 1)
            return
        # One pass, whose cost does not grow with the number of secrets.
        end, head_bytes = min(end, len(data)), self._head_bytes
        self._steps.spend(end)
        for start in range(end):
            for length in self._lengths_by_head.get(data[start : start + head_bytes], ()):
                self._steps.spend(1 + length // _BYTES_PER_STEP)
                if start + length <= len(data) and data[start : start + length] in self._secrets:
                    yield start, start + length
