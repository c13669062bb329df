"""The `fetch` action: from its fields to a request, and from a response to an outcome."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from urllib.parse import quote

from stepwell_engine.machine import log, timers
from stepwell_engine.machine.actions import throttling
from stepwell_engine.machine.http import MAX_RESPONSE_BYTES, NoResponse, Request, Response
from stepwell_engine.machine.log import MAX_TEXT_BYTES, cut
from stepwell_engine.machine.outcomes import Failed, Outcome, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.state import Call
from stepwell_schema.definition import Fetch, status_patterns
from stepwell_schema.expressions import Template, scalar_text
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.types.secrets import MASK
from stepwell_schema.values import InvalidJson, Json, decode, dumps, kind_of

DEFAULT_TIMEOUT_MS = 30_000
MAX_MESSAGE_BYTES = 512

_BLANK = re.compile(rb"(\xef\xbb\xbf)?[ \t\r\n]*")
_USERINFO = re.compile(r"(?<=://)[^/?#]*@")
_HOST = re.compile(r"://(?:[^/?#]*@)?(\[[^]]+]|[^/?#:]+)")


# The request


def prepare(run: Run, action: Fetch) -> Call:
    url = _scalar(run, action.url)
    method = (_scalar(run, action.method).strip().upper() if action.method else "") or "POST"
    if action.query:
        url = _with_query(url, _query(run, action.query))
    body = run.evaluate(action.body) if action.body else None
    if method in ("GET", "HEAD"):
        body = None
    text = body if body is None or isinstance(body, str) else dumps(body)

    headers = [] if text is body else [("Content-Type", "application/json")]
    if action.headers:
        headers += _headers(run, action.headers)
    headers += [("X-Genroc-Instance-Id", run.instance.id), ("X-Genroc-Task-Id", run.task.id)]
    last_of_each = {name.lower(): (name, value) for name, value in headers}

    # Judged now as well, so that a request whose answer could not be judged is never sent.
    _accepted(run, action)
    request = Request(
        method=method,
        url=url,
        headers=dict(last_of_each.values()),
        body=None if text is None else text.encode(),
        timeout_ms=_timeout_ms(run),
        only_once=run.task.only_once,
    )
    if run.secrets and body is not None:
        shown = run.shown(action.body, body)
        text = shown if isinstance(shown, str) and isinstance(body, str) else dumps(shown)
    return Call(request, _started(run, request, data=text), throttling.pace(run))


def _started(run: Run, request: Request, *, data: str | None) -> log.Entry:
    scrubber = run.scrubber()
    # Scrubbed first, since a secret may hold the whole URL, password and all.
    url = _USERINFO.sub(
        f"{MASK}@", scrubber.text(request.url) if scrubber else request.url, count=1
    )
    return log.entry(
        "action_started",
        time=run.facts.now,
        task=run.task.id,
        data=data,
        meta={"method": log.storable(request.method, scrubber), "url": cut(url, MAX_TEXT_BYTES)},
        scrubber=scrubber,
    )


def _scalar(run: Run, template: Template) -> str:
    value = run.evaluate(template)
    text = scalar_text(value)
    if text is None:
        raise run.unusable(template.path, f"must be a string, not {kind_of(value)}")
    return text


def _object(run: Run, template: Template) -> dict[str, Json]:
    value = run.evaluate(template)
    if not isinstance(value, dict):
        raise run.unusable(template.path, f"must be an object, not {kind_of(value)}")
    return value


def _headers(run: Run, template: Template) -> list[tuple[str, str]]:
    headers = []
    for name, value in _object(run, template).items():
        if not isinstance(value, str):
            raise run.unusable((*template.path, name), f"must be a string, not {kind_of(value)}")
        headers.append((name, value))
    return headers


def _query(run: Run, template: Template) -> str:
    members = _object(run, template)
    pairs = []
    for key in sorted(members):
        member = members[key]
        for value in member if isinstance(member, list) else [member]:
            if value is None:
                continue
            text = scalar_text(value)
            if text is None:
                raise run.unusable((*template.path, key), "must be a scalar or an array of scalars")
            pairs.append(f"{quote(key, safe='')}={quote(text, safe='')}")
    return "&".join(pairs)


def _with_query(url: str, query: str) -> str:
    if not query:
        return url
    url = url.partition("#")[0]
    if "?" not in url:
        return f"{url}?{query}"
    return url + query if url.endswith(("?", "&")) else f"{url}&{query}"


def _timeout_ms(run: Run) -> int:
    task = run.task
    if task.timeout is None:
        return DEFAULT_TIMEOUT_MS
    span = timers.due_at(run, task.timeout, "timeout") - run.facts.now
    if not span:
        raise run.unusable(("tasks", task.index, "timeout"), "must be above zero")
    return span // timedelta(milliseconds=1)


def _accepted(run: Run, action: Fetch) -> list[Json]:
    """The status patterns that count as success."""
    if action.accepted_status:
        patterns = run.evaluate(action.accepted_status)
        if not isinstance(patterns, list) or not all(isinstance(p, str) for p in patterns):
            raise run.unusable(action.accepted_status.path, "must be an array of strings")
        if patterns:
            return patterns
    return [*action.default_patterns]


# What came of it


def judge(run: Run, action: Fetch, answer: Response | NoResponse) -> Outcome:
    if isinstance(answer, NoResponse):
        _note_host(run, action)
        run.log("action_failed", code=answer.code, message=answer.message)
        return Failed(answer.code, answer.message, acted_on=answer.acted_on)
    retry_after_ms = throttling.heed(run, answer)
    outcome = _judge_response(run, action, answer)
    if isinstance(outcome, Failed):
        return replace(outcome, acted_on=answer.acted_on, retry_after_ms=retry_after_ms)
    return outcome


def _judge_response(run: Run, action: Fetch, answer: Response) -> Succeeded | Failed:
    patterns = status_patterns(answer.status)
    accepted = any(pattern in patterns for pattern in _accepted(run, action))
    declared = next((pattern for pattern in patterns if pattern in action.responses), None)
    if not accepted and not declared:
        return _failed(run, answer, _status_error(run, answer, {}))

    schema = action.responses[declared] if declared else action.result_schema
    body = _read_body(answer.body, schema, required=action.result_schema is not None)
    has_secrets = run.secrets and run.secrets.can_come_from(schema)
    if isinstance(body, Failed):
        # There is no telling where the secrets are in a body that does not fit.
        return _failed(run, answer, body, shown=MASK if has_secrets else None)
    if schema is None and (declared or action.declares_result):
        body = None
    run.note_received(schema, body)
    if not accepted:
        shown = dumps(run.shown(schema, body)) if has_secrets else None
        if has_secrets:
            # The message quotes the body as it came, with the members that conforming dropped.
            with suppress(InvalidJson):
                run.note_received(schema, decode(answer.body))
        return _failed(run, answer, _status_error(run, answer, {"data": body}), shown=shown)
    data = dumps(run.shown(schema, body))
    run.log("action_succeeded", data=data, meta={"status": answer.status})
    return Succeeded(body, {"status": answer.status, "headers": dict(answer.headers)})


def _failed(run: Run, response: Response, failure: Failed, *, shown: str | None = None) -> Failed:
    """`shown` is logged in place of the body."""
    run.log(
        "action_failed",
        code=failure.code,
        message=failure.message,
        data=shown or _body_text(run, response),
        meta={"status": response.status},
    )
    return failure


def _note_host(run: Run, action: Fetch) -> None:
    """The caller's message names the host, which may be part of a secret URL."""
    if run.secrets and run.secrets.can_come_from(action.url) and (scrubber := run.scrubber()):
        url = _scalar(run, action.url)
        if (host := _HOST.search(url)) and host[1] not in scrubber.text(url):
            run.secrets.add(host[1])


def _read_body(body: bytes, schema: Schema | None, *, required: bool) -> "Json | Failed":
    if len(body) > MAX_RESPONSE_BYTES:
        return Failed("output.too_large", f"the body is over {MAX_RESPONSE_BYTES} bytes")
    blank = _BLANK.fullmatch(body)
    if blank and required:
        return Failed("output.parse", "the body is empty")
    try:
        value = None if blank else decode(body)
        return schema.conform(value) if schema else value
    except InvalidJson as error:
        return Failed("output.parse", f"the body is not JSON: {error}")
    except Mismatch as error:
        return Failed("output.invalid", f"the body does not fit its schema: {error}")


def _status_error(run: Run, response: Response, details: dict[str, Json]) -> Failed:
    text = _body_text(run, response).strip()
    if run.secrets:
        run.secrets.add_cut(text, MAX_MESSAGE_BYTES)
    message = cut(text, MAX_MESSAGE_BYTES)
    return Failed(f"http.{response.status}", message or f"status {response.status}", details)


def _body_text(run: Run, response: Response) -> str:
    # A little more than the log keeps, so that it can tell that it cut something, or all of it, to
    # tell whether it cut a secret.
    body = response.body if run.secrets else response.body[: MAX_TEXT_BYTES + 8]
    return body.decode("utf-8-sig", errors="replace")
