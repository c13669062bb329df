"""A page of an instance's log, told as a story with a chapter for each visit to a task."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import msgspec

from stepwell_api.console.times import INSTANT, span
from stepwell_engine.operations.progress import ENDS_ROUND, ENDS_VISIT
from stepwell_engine.operations.reading import LogEntry
from stepwell_engine.records import Object

MAX_PAYLOAD_CHARACTERS = 8192

# By event: its words, its tone, and what its data is called.
_TELLING = {
    "inst_created": ("Started", "plain", "Input"),
    "work_started": ("A worker took it up", "plain", ""),
    "action_started": ("Called", "plain", "Request"),
    "action_redirected": ("Was redirected", "plain", ""),
    "action_succeeded": ("Succeeded", "good", "Response"),
    "action_failed": ("Failed", "bad", "Response"),
    "retry_scheduled": ("Will try again", "warn", ""),
    "task_completed": ("Done", "good", ""),
    "error_routed": ("Caught the error", "warn", ""),
    "error_handled": ("Caught the error, and completed", "good", "Output"),
    "lock_waiting": ("Began to wait for its lock", "busy", ""),
    "lock_acquired": ("Got its lock", "plain", ""),
    "delay_armed": ("Began to wait", "busy", ""),
    "child_spawned": ("Started", "busy", ""),
    "child_collected": ("Collected", "plain", ""),
    "extern_armed": ("Asked for an answer", "busy", ""),
    "extern_resolved": ("Got the answer", "good", "Answer"),
    "extern_failed": ("Got an error for an answer", "bad", ""),
    "extern_timeout": ("Timed out", "bad", ""),
    "extern_lost": ("Lost its outside worker", "bad", ""),
    "extern_expired": ("An outside worker's claim expired", "warn", ""),
    "extern_crashed": ("An outside worker crashed", "bad", ""),
    "signal_dropped": ("Dropped a signal", "warn", ""),
    "signals_unread": ("Signals were never read", "warn", ""),
    "inst_completed": ("The instance completed", "good", "Output"),
    "inst_raised": ("The instance raised", "other", ""),
    "inst_failed": ("The instance failed", "bad", ""),
    "inst_settled": ("The instance failed, since a child did", "bad", ""),
    "inst_pause_requested": ("Told to pause", "warn", ""),
    "inst_pausing": ("Pauses once its action ends", "warn", ""),
    "inst_paused": ("Paused", "warn", ""),
    "inst_resumed": ("Resumed", "busy", ""),
    "inst_cancel_requested": ("Told to cancel", "plain", ""),
    "inst_cancelling": ("Stops once its action ends", "plain", ""),
    "inst_cancelled": ("Cancelled", "plain", ""),
    "inst_retried": ("Told to retry", "busy", ""),
    "inst_resume_requested": ("Told to resume", "busy", ""),
    "inst_timed_out": ("The instance ran out of time", "bad", ""),
    "inst_restarted": ("Began afresh", "busy", ""),
    "inst_abandoned": ("Abandoned", "plain", ""),
    "inst_upgraded": ("Moved to another version", "busy", ""),
    "inst_undoing": ("Began to undo its work", "other", ""),
    "inst_undone": ("Nothing is left to undo", "other", ""),
    "undo_completed": ("Undone", "other", ""),
    "undo_failed": ("The undoing stopped", "bad", ""),
    "undos_held": ("Its undos are held for a person", "warn", ""),
    "undos_committed": ("Committed, so earlier work will not be undone", "plain", ""),
    "undos_dropped": ("Its pending undos were dropped", "warn", ""),
    "notify_completed": ("Sent notice", "good", ""),
    "notify_failed": ("Gave up notice", "warn", ""),
    "on_end_completed": ("Done", "good", ""),
    "on_end_skipped": ("Skipped, since its condition is false", "plain", ""),
    "on_end_failed": ("Gave up", "bad", ""),
    "outcome_supplied": ("Told what came of the task", "busy", ""),
    "supplied_result": ("Took the supplied result", "good", "Result"),
    "supplied_error": ("Took the supplied error", "bad", ""),
    "loop_slowed": ("Is slowed from here on", "warn", ""),
    "entries_dropped": ("Part of the log is gone", "warn", ""),
    "lease_lost": ("A worker came back too late", "warn", ""),
    "config_missing": ("A worker lacked its config, and left it for another", "warn", ""),
}
_ROLES = {
    "inst_created": "by",
    **dict.fromkeys(("extern_resolved", "extern_failed"), "answered by"),
    **dict.fromkeys(("outcome_supplied", "supplied_result", "supplied_error"), "supplied by"),
    "signal_dropped": "sent by",
}
# These close the chapter in which the instance ended, and begin none of their own.
_FOLLOWS_AN_END = ("undos_held", "inst_undoing")
_CLOSES_A_CHAPTER = (*ENDS_VISIT, *_FOLLOWS_AN_END, *ENDS_ROUND, "on_end_skipped")
# These end their message with an instant, which reads better as a span.
_SPAN_WORDS = {"delay_armed": "for", "extern_armed": "within", "retry_scheduled": "in"}
_ENDS_IN_INSTANT = re.compile(f"(.*)(?:until|at) ({INSTANT})")


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    time: str
    words: str
    tone: str
    subject: str
    """What was called, or how it answered."""
    code: str
    message: str
    payload_name: str
    payload: str
    kept_bytes: int
    is_cut: bool
    """Whether the log holds less than the whole payload."""
    true_bytes: int | None
    """Entries from before the size was logged have none."""
    role: str
    """The words before the actor's name."""
    actor: str
    reason: str
    """Who asked for it, and why."""
    winner: str
    """The id of the child that won a join."""


@dataclass(slots=True)
class Chapter:
    key: str
    """The same from one refresh to the next."""
    task: str | None
    lines: list[Line] = field(default_factory=list)
    is_over: bool = False

    @property
    def took(self) -> str:
        first, last = self.lines[0].time, self.lines[-1].time
        return span(first, last) if self.is_over and first != last else ""


def tell(entries: Iterable[tuple[int, LogEntry]], beside: Collection[str] = ()) -> list[Chapter]:
    """Group numbered log entries, which come oldest first, into a chapter for each visit to a task.

    `beside` are the ids of the definition's `notify` and `on_end` tasks.
    """
    chapters: list[Chapter] = []
    begun: Counter[str] = Counter()
    # What runs beside the instance has chapters of its own, and does not cut the instance's short.
    latest: dict[str | None, Chapter] = {}
    for number, entry in entries:
        task, time = entry.task, entry.time
        lane = task if task in beside else None
        chapter = latest.get(lane)
        is_after_end = chapter and chapter.is_over and entry.event not in _FOLLOWS_AN_END
        # A command names no task, but happens in the middle of one.
        if not chapter or is_after_end or (task and task != chapter.task):
            begun[time] += 1
            chapter = latest[lane] = Chapter(f"{time}-{begun[time]}", task)
            chapters.append(chapter)
        chapter.lines.append(_line(number, entry))
        chapter.is_over = entry.event in _CLOSES_A_CHAPTER
    return chapters


def _line(number: int, entry: LogEntry) -> Line:
    event, meta = entry.event, entry.meta or {}
    words, tone, payload_name = _TELLING.get(event, (event, "plain", ""))
    if "children" in meta:
        words += f" {meta['children']:,} {'child' if meta['children'] == 1 else 'children'}"
    if event.startswith("notify_") and "count" in meta:
        words += f" {meta['count']:,}"
    if meta.get("force"):
        words += ", with force"
    if meta.get("undo") is False:
        words += ", without undoing"
    message = entry.message or ""
    if event == "inst_upgraded" and meta:
        message = f"from version {meta['from']} to {meta['to']}"
    if event in _SPAN_WORDS and (timed := _ENDS_IN_INSTANT.fullmatch(message)):
        message = f"{timed[1]}{_SPAN_WORDS[event]} {span(entry.time, timed[2])}"
    return Line(
        number=number,
        time=entry.time,
        words=words,
        tone=tone,
        subject=_subject(meta, entry.code),
        code=entry.code or "",
        message=message,
        payload_name=payload_name or "Data",
        payload=_indented(entry.data or ""),
        kept_bytes=len((entry.data or "").encode()),
        is_cut=bool(meta.get("truncated")),
        true_bytes=meta.get("bytes"),
        role=_ROLES.get(event, "asked by"),
        actor=meta.get("actor", ""),
        reason=meta.get("reason", ""),
        winner=meta.get("winner", ""),
    )


def _subject(meta: Object, code: str | None) -> str:
    if "url" in meta:
        return f"{meta['method']} {meta['url']}"
    if "status" in meta and code != f"http.{meta['status']}":
        size = f", {meta['bytes']:,} bytes" if meta.get("bytes") else ""
        return f"HTTP {meta['status']}{size}"
    if "outcome" in meta:
        return " ".join([meta["outcome"], *meta["errors"]])
    if "ruleset" in meta:
        return f"{meta['ruleset']} v{meta['version']}"
    return ""


def _indented(data: str) -> str:
    """Indent the data if it is JSON and not too long."""
    if len(data) > MAX_PAYLOAD_CHARACTERS:
        return data
    try:
        return msgspec.json.format(data, indent=2)
    except (msgspec.DecodeError, RecursionError):
        return data
