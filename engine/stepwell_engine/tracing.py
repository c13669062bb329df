"""Makes the spans of starts, actions and answers. An `Exporter` sends them.

A span holds only names, ids, counts and codes, and never a message or a value. Nothing here
imports OpenTelemetry, so a server that exports nothing does not load it.
"""

import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

from msgspec import structs

from stepwell_engine.machine.creation import Placed
from stepwell_engine.machine.events import StepEvent, Withheld
from stepwell_engine.machine.http import Request, Response
from stepwell_engine.machine.log import Entry
from stepwell_engine.machine.state import SETTLED, Call, Instance, Transition
from stepwell_engine.machine.traces import RANDOM_ID, SAMPLED, OpenSpan, Trace
from stepwell_schema.values import MAX_NAME_LENGTH, loads

MAX_SPANS_PER_COMMIT = 1000
"""A spawn or a command may change a million instances, which no exporter's queue could take."""

_ACTION_BEGUN_BY = {"delay_armed": "delay", "extern_armed": "external", "child_spawned": "child"}
_EXTERNAL_OUTCOMES = ("extern_resolved", "extern_failed", "extern_timeout", "extern_lost")
_WAITING_PHASES = frozenset({"delay", "external", "answered", "waiting", "collecting"})
_SUCCESSES = frozenset({"action_succeeded", "extern_resolved", "task_completed", "inst_raised"})
# Not one with a mask in it, or one that has run into its path.
_HOST = re.compile(r"[\w.:-]{1,255}")
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"})


@dataclass(slots=True)
class Span:
    name: str
    trace: Trace
    """Its `span_id` is this span's own."""
    parent_id: str | None
    attributes: dict[str, str | int]
    kind: Literal["internal", "client"] = "internal"
    start_ns: int = field(default_factory=time.time_ns)
    end_ns: int | None = None
    """None stands for the moment at which it is exported."""
    error_code: str | None = None
    link: Trace | None = None


class Exporter(Protocol):
    def samples(self, trace_id: str, parent: Trace | None) -> bool:
        """Say whether a new span in this trace is to be recorded."""

    def export(self, span: Span) -> None:
        """Queue a span. It must not block or raise."""


class Tracer:
    """Without an exporter it records nothing, and traces are passed on as they came."""

    def __init__(
        self, exporter: Exporter | None = None, *, caller: Callable[[], Trace | None] = lambda: None
    ) -> None:
        """`caller` returns the trace of the request that is being served, if there is one."""
        self._exporter = exporter
        self._caller = caller

    def export(self, spans: Sequence[Span]) -> None:
        if self._exporter:
            for span in spans:
                self._exporter.export(span)

    def _records(self, trace: Trace) -> bool:
        exporter = self._exporter
        return bool(exporter and trace.is_sampled and exporter.samples(trace.id, trace))

    # Starts

    def start(self, placed: Sequence[Placed]) -> tuple[Sequence[Placed], list[Span]]:
        """Give new instances a span for their start, under which all their work then goes."""
        if self._exporter is None:
            return placed, []
        traced, spans = [], list[Span]()
        for one in placed:
            parent = one.new.trace
            if one.parent_id is None:
                trace = _root_trace(self._exporter, parent)
            elif parent and len(spans) < MAX_SPANS_PER_COMMIT and self._records(parent):
                trace = parent.under(_new_span_id())
            else:
                traced.append(one)
                continue
            traced.append(structs.replace(one, new=replace(one.new, trace=trace)))
            if trace.is_sampled:
                attributes = _identity(one.id, one.root_id, one.new.process, one.new.version)
                parent_id = parent.span_id if parent else None
                spans.append(Span(f"start {one.new.process}", trace, parent_id, attributes))
        return traced, spans

    # Actions that wait, and their answers

    def follow(self, transition: Transition) -> None:
        """Before a transition is saved, note in it which action the instance now waits in."""
        instance, trace = transition.instance, transition.before.trace
        if trace is None:
            return
        waiting = trace.waiting
        if begun := _begun_in(transition):
            waiting = begun[-1][0] if self._records(trace) else None
        waits = instance.phase in _WAITING_PHASES and instance.status not in SETTLED
        if waiting and (waiting.task != instance.task or not waits or transition.undoes_children):
            waiting = None
        instance.trace = structs.replace(trace, waiting=waiting)

    def spans_of(self, transition: Transition) -> Iterator[Span]:
        """Return the spans that a saved transition has ended."""
        before, instance, log = transition.before, transition.instance, transition.log
        if not (self._exporter and before.trace and instance.trace):
            return
        trace, records = before.trace, self._records(before.trace)
        is_answer = instance.phase == "answered" != before.phase and not transition.is_step
        if records and (is_answer or transition.new_signal):
            yield self._answer(transition, trace.passed_on() if is_answer else trace)
        if trace.waiting and trace.waiting != instance.trace.waiting:
            yield _ended(transition, trace, trace.waiting, log)
        if records:
            # These had nothing to wait for, and ended in the step in which they began.
            begun = _begun_in(transition)
            for opened, index in begun[:-1] if instance.trace.waiting else begun:
                yield _ended(transition, trace, opened, log[index:])

    def _answer(self, transition: Transition, parent: Trace) -> Span:
        """The span goes under the sender's if that is in the same trace, and else links to it."""
        instance, sender = transition.instance, self._caller()
        if sender and sender.id == parent.id:
            parent, sender = parent.under(sender.span_id), None
        task = transition.new_signal[0] if transition.new_signal else instance.task
        span = _task_span("answer", instance, task, parent, _new_span_id())
        span.attributes["stepwell.buffered"] = transition.new_signal is not None
        span.link = sender
        return span

    # Calls

    def begin_call(self, instance: Instance, call: Call) -> tuple[Call, Span | None]:
        """Return the call with the trace in its headers, and its span if it is recorded."""
        trace, span, request = instance.trace, None, call.request
        if trace is None:
            return call, None
        if self._records(trace):
            action = "fetch" if isinstance(request, Request) else "rules"
            span = _task_span(action, instance, instance.task, trace, _new_span_id())
            span.attributes["stepwell.attempt"] = instance.retry_count + 1
            trace = span.trace
        if isinstance(request, Request):
            call = replace(call, request=replace(request, headers=trace.added_to(request.headers)))
            if span:
                span.kind = "client"
                span.attributes |= _destination(call.entry)
        return call, span

    def end_call(self, span: Span | None, event: StepEvent, decided: Transition) -> None:
        """Export the span of a step's call, now that the step has judged its outcome."""
        instance = decided.before
        if not (instance.calls and instance.trace) or isinstance(event, Withheld):
            return
        # An action can fail with no call: it was interrupted earlier, or its URL is refused.
        has_failed = any(entry.event == "action_failed" for entry in decided.log)
        if span is None and has_failed and self._records(instance.trace):
            action = "rules" if decided.found_rules_interrupted else "fetch"
            span = _task_span(action, instance, instance.task, instance.trace, _new_span_id())
        if span:
            if isinstance(event, Response):
                span.attributes["http.response.status_code"] = event.status
            span.error_code = _error_code(instance.task, decided.log)
            self.export([span])


def _new_span_id() -> str:
    return secrets.token_hex(8)


def _root_trace(exporter: Exporter, parent: Trace | None) -> Trace:
    """Continue the caller's trace or begin one, and decide once whether the tree is recorded."""
    trace = parent or Trace(secrets.token_hex(16), _new_span_id(), RANDOM_ID)
    if exporter.samples(trace.id, parent):
        return structs.replace(trace, span_id=_new_span_id(), flags=trace.flags | SAMPLED)
    if parent and parent.is_sampled:
        # The flags of a span may change only along with its id.
        return structs.replace(trace, span_id=_new_span_id(), flags=trace.flags & ~SAMPLED)
    return trace


def _identity(id: str, root_id: str, process: str, version: int) -> dict[str, str | int]:
    return {
        "stepwell.instance.id": id,
        "stepwell.root.id": root_id,
        "stepwell.process": process,
        "stepwell.version": version,
    }


def _task_span(verb: str, instance: Instance, task: str, parent: Trace, span_id: str) -> Span:
    attributes = _identity(instance.owner_id, instance.root_id, instance.process, instance.version)
    attributes["stepwell.task"] = task
    name = f"{verb} {instance.process}/{task}"
    return Span(name, parent.under(span_id), parent.span_id, attributes)


def _begun_in(transition: Transition) -> list[tuple[OpenSpan, int]]:
    """Find the actions that a transition began, each with where its outcome's entries begin."""
    begun: list[tuple[OpenSpan, int]] = []
    is_armed = transition.before.phase in ("external", "answered")
    for index, entry in enumerate(transition.log):
        task, now = entry.task or "", transition.now
        if action := _ACTION_BEGUN_BY.get(entry.event):
            begun.append((OpenSpan(_new_span_id(), action, task, now), index + 1))
            is_armed = action == "external"
        elif entry.event in _EXTERNAL_OUTCOMES:
            # A task that takes an early signal logs no beginning.
            if not is_armed:
                begun.append((OpenSpan(_new_span_id(), "external", task, now), index))
            is_armed = False
    return begun


def _ended(transition: Transition, trace: Trace, opened: OpenSpan, log: Sequence[Entry]) -> Span:
    instance = transition.instance
    span = _task_span(opened.action, instance, opened.task, trace, opened.id)
    span.start_ns = _nanoseconds(opened.started_at)
    span.end_ns = max(span.start_ns, _nanoseconds(transition.now))
    span.error_code = _error_code(opened.task, log)
    # A stop, or a failure further down, ends a wait that has no outcome of its own.
    stop = instance.ending.status if instance.ending else instance.status
    if transition.before.status == "failing":
        span.error_code = transition.before.error_code
    elif stop == "cancelled":
        span.attributes["stepwell.cancelled"] = True
    return span


def _error_code(task: str, log: Sequence[Entry]) -> str | None:
    """Return the code with which the task's action failed, given the entries since it began."""
    for entry in log:
        if entry.task != task or entry.event in _SUCCESSES or entry.event in _ACTION_BEGUN_BY:
            break
        if entry.code:
            return entry.code[:MAX_NAME_LENGTH]
    return None


def _destination(started: Entry) -> dict[str, str | int]:
    """Describe a request by its method, host and port, from the log entry that masks secrets."""
    meta: Any = loads(started.meta or "{}")
    method = meta["method"] if meta["method"] in _METHODS else "_OTHER"
    attributes: dict[str, str | int] = {"http.request.method": method}
    with suppress(ValueError):
        url = urlsplit(meta["url"])
        if url.hostname and _HOST.fullmatch(url.hostname):
            attributes["server.port"] = url.port or (443 if url.scheme == "https" else 80)
            attributes["server.address"] = url.hostname
    return attributes


def _nanoseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1e6) * 1000
