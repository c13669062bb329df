"""The request of a `fetch` action. `fetch_reply` judges what comes of it."""

from datetime import timedelta
from typing import NamedTuple

from stepwell_engine.machine import log, timers
from stepwell_engine.machine.actions import throttling
from stepwell_engine.machine.actions.fetch_body import build_body
from stepwell_engine.machine.actions.fetch_credentials import note_credentials, with_credentials
from stepwell_engine.machine.actions.fetch_form import build_form
from stepwell_engine.machine.actions.fetch_formats import ACCEPT
from stepwell_engine.machine.actions.fetch_reply import accepted_patterns
from stepwell_engine.machine.actions.fetch_url import UnsafeUrl, build_url, scalar, shown_url
from stepwell_engine.machine.http import Request
from stepwell_engine.machine.log import MAX_TEXT_BYTES, cut
from stepwell_engine.machine.outcomes import Failed
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.state import Call
from stepwell_schema.definition import Fetch
from stepwell_schema.definition.bodies import FORM_TYPE
from stepwell_schema.expressions import Template
from stepwell_schema.values import dumps, kind_of

DEFAULT_TIMEOUT_MS = 30_000


class _Payload(NamedTuple):
    content_type: str | None
    text: str
    shown: str
    """The text with its secrets masked, for the log."""


def prepare(run: Run, action: Fetch) -> Call | Failed:
    """The call to make, or a `pre.*` error if a value would lead it astray."""
    note_credentials(run, action)
    try:
        url = build_url(run, action)
    except UnsafeUrl as refusal:
        return _not_sent(run, Failed("pre.error", str(refusal)))
    method = (scalar(run, action.method).strip().upper() if action.method else "") or "POST"
    payload = _payload(run, action)
    if method in ("GET", "HEAD"):
        payload = None

    headers = [("Accept", ACCEPT[action.response_format])]
    if payload and payload.content_type:
        headers.append(("Content-Type", payload.content_type))
    if action.headers:
        headers += _headers(run, action.headers)
    headers += _identity_headers(run)
    last_of_each = {name.lower(): (name, value) for name, value in headers}

    # Judged now as well, so that a request whose answer could not be judged is never sent.
    accepted_patterns(run, action)
    request = Request(
        method=method,
        url=url,
        headers=dict(last_of_each.values()),
        body=payload.text.encode() if payload else None,
        timeout_ms=_timeout_ms(run),
        only_once=run.task.only_once,
    )
    if action.auth or action.tls:
        if isinstance(completed := with_credentials(run, action, request), Failed):
            return _not_sent(run, completed)
        request = completed
    entry = _started(run, request, data=payload.shown if payload else None)
    return Call(request, entry, throttling.turn_request(run))


def _payload(run: Run, action: Fetch) -> _Payload | None:
    if action.form:
        return _Payload(FORM_TYPE, *build_form(run, action.form))
    if (body := build_body(run, action)) is None:
        return None
    shown = run.shown(action.body, body)
    if isinstance(body, str):
        return _Payload(None, body, str(shown))
    text = dumps(body)
    return _Payload("application/json", text, text if shown is body else dumps(shown))


def _not_sent(run: Run, failure: Failed) -> Failed:
    run.log("action_failed", code=failure.code, message=failure.message)
    return failure


def _identity_headers(run: Run) -> list[tuple[str, str]]:
    return [
        ("X-Stepwell-Instance-Id", run.instance.owner_id),
        ("X-Stepwell-Root-Id", run.instance.root_id),
        ("X-Stepwell-Task-Id", run.task.id),
        ("X-Genroc-Instance-Id", run.instance.owner_id),
        ("X-Genroc-Task-Id", run.task.id),
    ]


def _started(run: Run, request: Request, *, data: str | None) -> log.Entry:
    scrubber = run.scrubber()
    url = shown_url(request.url, scrubber)
    return log.entry(
        "action_started",
        time=run.facts.now,
        task=run.task.id,
        data=data,
        meta={"method": log.storable(request.method, scrubber), "url": cut(url, MAX_TEXT_BYTES)},
        scrubber=scrubber,
        body_bytes=run.facts.log_body_bytes,
    )


def _headers(run: Run, template: Template) -> list[tuple[str, str]]:
    members = run.evaluate(template)
    if not isinstance(members, dict):
        raise run.unusable(template.path, f"must be an object, not {kind_of(members)}")
    headers = []
    for name, value in members.items():
        if not isinstance(value, str):
            raise run.unusable((*template.path, name), f"must be a string, not {kind_of(value)}")
        headers.append((name, value))
    return headers


def _timeout_ms(run: Run) -> int:
    task = run.task
    if task.timeout is None:
        return DEFAULT_TIMEOUT_MS
    span = timers.due_at(run, task.timeout, "timeout") - run.facts.now
    if not span:
        raise run.unusable((*task.path, "timeout"), "must be above zero")
    return span // timedelta(milliseconds=1)
