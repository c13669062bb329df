"""An instance's place in a distributed trace, and the W3C headers that carry it."""

import re
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

SAMPLED, RANDOM_ID = 1, 2
"""The flags that the W3C defines. Any other is cleared."""

MAX_STATE_CHARACTERS = 512
_MAX_MEMBERS, _LONG_MEMBER = 32, 128

_PARENT = re.compile(
    r"(?!ff)([0-9a-f]{2})-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(-.*)?"
)
_MEMBER = re.compile(r"[a-z0-9][a-z0-9_*/@-]{0,255}=(?:(?![,=])[ -~]){1,256}")


class OpenSpan(Struct, frozen=True, gc=False):
    """The span of an action that waits. It is stored, since another process may end it."""

    id: str
    action: str
    task: str
    started_at: datetime


class Trace(Struct, frozen=True, omit_defaults=True, gc=False):
    """A trace, and the span in it that further work goes under."""

    id: str
    span_id: str
    flags: int
    state: str | None = None
    """The header `tracestate`."""
    waiting: OpenSpan | None = None

    @property
    def is_sampled(self) -> bool:
        return bool(self.flags & SAMPLED)

    @property
    def traceparent(self) -> str:
        return f"00-{self.id}-{self.span_id}-{self.flags:02x}"

    def under(self, span_id: str) -> "Trace":
        return replace(self, span_id=span_id, waiting=None)

    def passed_on(self) -> "Trace":
        """Return the trace for those whom the instance waits for: children, or a claimant."""
        return self.under(self.waiting.id) if self.waiting else self

    def added_to(self, headers: Mapping[str, str]) -> Mapping[str, str]:
        """Add the trace to a request's headers, unless they name a trace of their own."""
        names = {name.lower() for name in headers}
        if "traceparent" in names:
            return headers
        state = {"tracestate": self.state} if self.state and "tracestate" not in names else {}
        return {**headers, "traceparent": self.traceparent, **state}


def read_trace(traceparent: str | None, tracestate: str | None = None) -> Trace | None:
    """Read the two headers. An invalid one is ignored, and without a parent so is the state."""
    found = _PARENT.fullmatch((traceparent or "").strip(" \t"))
    if found is None:
        return None
    version, trace_id, span_id, flags, rest = found.groups()
    # Only a later version may have more fields.
    if version == "00" and rest:
        return None
    known_flags = int(flags, 16) & (SAMPLED | RANDOM_ID)
    return Trace(trace_id, span_id, known_flags, _read_state(tracestate or ""))


def _read_state(header: str) -> str | None:
    members = [member for part in header.split(",") if (member := part.strip(" \t"))]
    keys = {member.partition("=")[0] for member in members}
    if not len(keys) == len(members) <= _MAX_MEMBERS or not all(map(_MEMBER.fullmatch, members)):
        return None
    # Whole members go: first the long ones, and then the oldest, which are last.
    while len(",".join(members)) > MAX_STATE_CHARACTERS:
        long = [member for member in members if len(member) > _LONG_MEMBER]
        members.remove((long or members)[-1])
    return ",".join(members) or None
