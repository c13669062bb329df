"""What came of a fetch: from a response, or the lack of one, to an outcome."""

import re
from dataclasses import replace

from stepwell_engine.machine.actions import throttling
from stepwell_engine.machine.actions.fetch_credentials import note_credentials
from stepwell_engine.machine.actions.fetch_formats import codec_of, parse_body
from stepwell_engine.machine.actions.fetch_url import UnsafeUrl, build_url, shown_url
from stepwell_engine.machine.declared import error_marks
from stepwell_engine.machine.http import MAX_RESPONSE_BYTES, REDIRECTS, NoResponse, Response
from stepwell_engine.machine.log import MAX_TEXT_BYTES, cut
from stepwell_engine.machine.media_types import is_json
from stepwell_engine.machine.outcomes import Failed, Outcome, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.scrubbing import MASK
from stepwell_schema.definition import Fetch, status_patterns
from stepwell_schema.schemas import Schema
from stepwell_schema.values import Json, dumps

MAX_MESSAGE_BYTES = 512

_HOST = re.compile(r"://(?:[^/?#]*@)?(\[[^]]+]|[^/?#:]+)")
_URL_DELIMITER = re.compile(r"[/?&]")
_MOST_BYTES_PER_CHARACTER = 4


def accepted_patterns(run: Run, action: Fetch) -> list[Json]:
    """The status patterns that count as success."""
    if action.accepted_status:
        patterns = run.evaluate(action.accepted_status)
        if not isinstance(patterns, list) or not all(isinstance(p, str) for p in patterns):
            raise run.unusable(action.accepted_status.path, "must be an array of strings")
        if patterns:
            return patterns
    return [*action.default_patterns]


def judge(run: Run, action: Fetch, answer: Response | NoResponse) -> Outcome:
    note_credentials(run, action)
    for redirect in answer.redirects:
        message = f"to {_shown_location(run, action, redirect.location)}"
        run.log("action_redirected", message=message, meta={"status": redirect.status})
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
    accepted = any(pattern in patterns for pattern in accepted_patterns(run, action))
    declared = next((pattern for pattern in patterns if pattern in action.responses), None)
    schema = action.responses[declared] if declared else action.result_schema
    if accepted and schema is None:
        return _judge_without_schema(run, action, answer, declared_null=declared is not None)
    if not accepted and not (declared and schema):
        details: dict[str, Json] = {"data": None} if declared else {}
        return _failed(run, action, answer, _status_error(run, action, answer, details))

    body = _read_body(action, answer, schema, required=action.result_schema is not None)
    if isinstance(body, Failed):
        return _failed(run, action, answer, body)
    if not accepted:
        return _failed(run, action, answer, _status_error(run, action, answer, {"data": body}))
    logged = str(body) if action.response_format == "text" else dumps(body)
    run.log("action_succeeded", data=logged, meta={"status": answer.status})
    return _succeeded(answer, body)


def _judge_without_schema(
    run: Run, action: Fetch, answer: Response, *, declared_null: bool
) -> Succeeded | Failed:
    """Judge an accepted body that has no schema to mark its secrets, and log only its size."""
    is_result = not (declared_null or action.declares_result)
    wanted = (is_result and run.reads_self("result")) or (
        not declared_null and _is_parsed_unread(action, answer)
    )
    body = _read_body(action, answer, None, required=False) if wanted else _too_large(answer)
    meta: dict[str, Json] = {"status": answer.status}
    if len(answer.body) <= MAX_RESPONSE_BYTES:
        meta["bytes"] = len(answer.body)
    if isinstance(body, Failed):
        run.log("action_failed", code=body.code, message=body.message, meta=meta)
        return body
    run.log("action_succeeded", meta=meta)
    return _succeeded(answer, body if is_result else None)


def _succeeded(response: Response, result: Json) -> Succeeded:
    return Succeeded(result, {"status": response.status, "headers": dict(response.headers)})


def _failed(run: Run, action: Fetch, response: Response, failure: Failed) -> Failed:
    # The body of a redirect usually repeats where it points.
    hidden = _location(response) and _hides_locations(run, action)
    meta: dict[str, Json] = {"status": response.status}
    if MAX_TEXT_BYTES < len(response.body) <= MAX_RESPONSE_BYTES:
        # Only its start is decoded, so the log cannot measure it.
        meta["bytes"] = len(response.body)
    data = MASK if hidden else _body_text(run, action, response)
    run.log("action_failed", code=failure.code, message=failure.message, data=data, meta=meta)
    return failure


def _status_error(run: Run, action: Fetch, response: Response, details: dict[str, Json]) -> Failed:
    code = f"http.{response.status}"
    error = {"code": code, **details}
    if location := _location(response):
        text = f"a redirect was not followed, to {_shown_location(run, action, location)}"
    elif action.response_format != "json" and error_marks(run.definition, action, error):
        # Only in JSON can the secrets of `error.data` be found as the body spells them.
        text = ""
    else:
        text = _body_text(run, action, response).strip()
    if run.secrets:
        run.secrets.add_cut(text, MAX_MESSAGE_BYTES)
    message = cut(text, MAX_MESSAGE_BYTES)
    return Failed(code, message or f"status {response.status}", details)


# The body


def _read_body(
    action: Fetch, response: Response, schema: Schema | None, *, required: bool
) -> "Json | Failed":
    return _too_large(response) or parse_body(
        response, action.response_format, schema, required=required
    )


def _is_parsed_unread(action: Fetch, response: Response) -> bool:
    """Whether a body is parsed, and so can be faulty, although nothing declares or reads it."""
    if action.response_format == "json":
        return is_json(response.headers.get("content-type", ""))
    return action.response_format == "xml"


def _too_large(response: Response) -> Failed | None:
    if len(response.body) > MAX_RESPONSE_BYTES:
        return Failed("output.too_large", f"the body is over {MAX_RESPONSE_BYTES} bytes")
    return None


def _body_text(run: Run, action: Fetch, response: Response) -> str:
    # More than the log keeps, so that it can tell that it cut something, or all of it, to tell
    # whether it cut a secret.
    most_bytes = None if run.secrets else (MAX_TEXT_BYTES + 8) * _MOST_BYTES_PER_CHARACTER
    try:
        text = response.body[:most_bytes].decode(
            codec_of(response, action.response_format), "replace"
        )
    except (LookupError, UnicodeError):
        return ""
    return text.removeprefix("\ufeff")


# Secrets in URLs


def _location(response: Response) -> str | None:
    """Where the response points, if it is a redirect."""
    return response.headers.get("location") if response.status in REDIRECTS else None


def _shown_location(run: Run, action: Fetch, location: str) -> str:
    return MASK if _hides_locations(run, action) else shown_url(location, run.scrubber())


def _hides_locations(run: Run, action: Fetch) -> bool:
    """Whether a secret spans several parts of the URL. A redirect may repeat just some of them."""
    if not (scrubber := run.scrubber()):
        return False
    return any(map(_URL_DELIMITER.search, scrubber.found(_url(run, action))))


def _note_host(run: Run, action: Fetch) -> None:
    """The caller's message names the host, which may be part of a secret URL."""
    if run.secrets and run.secrets.marks_of(action.url) and (scrubber := run.scrubber()):
        url = _url(run, action)
        if (host := _HOST.search(url)) and host[1] not in scrubber.text(url):
            run.secrets.add(host[1])


def _url(run: Run, action: Fetch) -> str:
    try:
        return build_url(run, action)
    except UnsafeUrl:
        # Only when the config has changed since the request was sent.
        return ""
