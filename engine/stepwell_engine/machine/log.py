"""Entries of an instance's audit trail."""

from datetime import datetime
from typing import Protocol

from msgspec import Struct

from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_schema.values import Json, dumps, is_number

MAX_TEXT_BYTES = 64 * 1024
BODY_BYTES = 8 * 1024
"""The longest body that is logged whole, unless a setting says otherwise."""
EXCERPT_BYTES = 1024
"""What is kept of a longer one. No program can read a part, and this is enough for a person."""

FIRST_KEPT = 1000
NEWEST_KEPT = 9000
ANSWERS = frozenset({"extern_resolved", "extern_failed", "supplied_result", "supplied_error"})
ALWAYS_KEPT = ANSWERS | {
    "signal_dropped",
    "outcome_supplied",
    "inst_pause_requested",
    "inst_resume_requested",
    "inst_resumed",  # A resume with no actor logs nothing else.
    "inst_cancel_requested",
    "inst_retried",
    "inst_abandoned",
    "inst_upgraded",
}
"""The answers and commands, which stay when the middle of a long log is dropped."""

LEVELS = {
    "inst_created": "info",
    "lock_waiting": "info",
    "lock_acquired": "info",
    "work_started": "info",
    "action_started": "debug",
    "action_redirected": "debug",
    "action_succeeded": "debug",
    "action_failed": "debug",
    "task_completed": "info",
    "retry_scheduled": "warn",
    "error_routed": "info",
    "error_handled": "info",
    "delay_armed": "info",
    "child_spawned": "info",
    "child_collected": "info",
    "extern_armed": "info",
    "extern_resolved": "info",
    "extern_failed": "warn",
    "extern_timeout": "warn",
    "extern_lost": "warn",
    "extern_expired": "warn",
    "extern_crashed": "warn",
    "signal_dropped": "warn",
    "signals_unread": "warn",
    "inst_completed": "info",
    "inst_raised": "info",
    "inst_failed": "error",
    "inst_settled": "info",
    "inst_pause_requested": "info",
    "inst_pausing": "debug",
    "inst_paused": "debug",
    "inst_resumed": "debug",
    "inst_cancel_requested": "info",
    "inst_cancelling": "debug",
    "inst_cancelled": "debug",
    "inst_retried": "info",
    "inst_resume_requested": "info",
    "inst_timed_out": "warn",
    "inst_restarted": "info",
    "inst_abandoned": "info",
    "inst_upgraded": "info",
    "inst_undoing": "info",
    "inst_undone": "info",
    "undo_completed": "info",
    "undo_failed": "error",
    "undos_held": "warn",
    "undos_committed": "info",
    "undos_dropped": "warn",
    "notify_completed": "info",
    "notify_failed": "warn",
    "on_end_completed": "info",
    "on_end_skipped": "debug",
    "on_end_failed": "error",
    "outcome_supplied": "info",
    "supplied_result": "info",
    "supplied_error": "warn",
    "lease_lost": "warn",
    "config_missing": "warn",
    "loop_slowed": "warn",
    "entries_dropped": "warn",
}


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    level: str
    event: str
    time: datetime | None = None
    """None stands for the moment at which it is stored."""
    task: str | None = None
    message: str | None = None
    code: str | None = None
    data: str | None = None
    meta: str | None = None
    """JSON text."""


class Log(Protocol):
    """Adds an entry to the transition that is being decided."""

    def __call__(
        self, event: str, *, message: str | None = None, meta: dict[str, Json] | None = None
    ) -> None: ...


def entry(
    event: str,
    *,
    time: datetime | None = None,
    task: str | None = None,
    message: str | None = None,
    code: str | None = None,
    data: str | None = None,
    meta: dict[str, Json] | None = None,
    scrubber: Scrubber | None = None,
    body_bytes: int = BODY_BYTES,
) -> Entry:
    """Make an entry. If `data` is cut, `meta` says so, and gives its true size."""
    if meta and scrubber:
        # A number here is a status or a count, which a short secret must not hide.
        meta = {key: one if is_number(one) else scrubber.value(one) for key, one in meta.items()}
    if data is not None:
        whole = MAX_TEXT_BYTES if event in ANSWERS else body_bytes
        kept = MAX_TEXT_BYTES if event in ANSWERS else min(EXCERPT_BYTES, body_bytes)
        size = _size(data)
        if scrubber:
            data = scrubber.payload(data, limit_bytes=kept if size > whole else whole)
        # A mask may be longer than the secret that it hides.
        if size > whole or _size(data) > MAX_TEXT_BYTES:
            meta = {"bytes": size, **(meta or {}), "truncated": True}
            data = cut(data, kept)
        data = data.replace("\x00", "\ufffd") if kept else None
    return Entry(
        level=LEVELS[event],
        event=event,
        time=time,
        task=task,
        message=message and storable(message, scrubber),
        code=code,
        data=data,
        meta=dumps(meta) if meta else None,
    )


def cut(text: str, limit_bytes: int) -> str:
    """Return the whole characters that fit in so many bytes of UTF-8."""
    if len(text) * 4 <= limit_bytes:
        return text
    return text[:limit_bytes].encode()[:limit_bytes].decode(errors="ignore")


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def storable(text: str, scrubber: Scrubber | None = None) -> str:
    """Scrub and shorten the text, and replace NUL, which Postgres cannot store."""
    if scrubber:
        text = scrubber.text(text, limit_bytes=MAX_TEXT_BYTES)
    return cut(text, MAX_TEXT_BYTES).replace("\x00", "\ufffd")


def gap(dropped: int) -> Entry:
    """Return the entry that stands in the place of those that were dropped."""
    message = (
        f"{dropped:,} entries were dropped before this one; a log keeps its first {FIRST_KEPT:,} "
        f"and newest {NEWEST_KEPT:,}, and all answers and commands"
    )
    return entry("entries_dropped", message=message, meta={"dropped": dropped})
