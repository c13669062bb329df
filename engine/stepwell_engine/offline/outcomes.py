"""How a test says that one attempt turns out, checked against what its task could really get."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

from stepwell_engine.machine import supplied
from stepwell_engine.machine.actions.external import BadAnswer, error_answer, result_answer
from stepwell_engine.machine.actions.fetch_formats import codec_of
from stepwell_engine.machine.actions.rules import ERROR_KEYS
from stepwell_engine.machine.events import CallResult, Woken
from stepwell_engine.machine.http import NoResponse, Response
from stepwell_engine.machine.rule_runs import RulesRan
from stepwell_engine.machine.state import Instance, Wait
from stepwell_engine.offline.events import read_event_outcome
from stepwell_engine.offline.people import SENDER_KEYS, read_sender
from stepwell_engine.offline.results import Request
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_schema.definition import External, Fetch, Rules, Task
from stepwell_schema.definition.model import event_of
from stepwell_schema.fields import hint, read_duration, read_fields, read_object, read_text
from stepwell_schema.problems import Path, Problems
from stepwell_schema.time import Duration
from stepwell_schema.values import Json, dumps, scalar_text

INTERRUPTED = "only_once.interrupted"
LOST = "external.lost"
TIMED_OUT = "external.timeout"

_UNANSWERED: Final = ("pre.error", "pre.timeout", "pre.auth", "http.timeout", "http.disconnected")
_TIMEOUTS = ("pre.timeout", "http.timeout", TIMED_OUT)
_RULES_ERRORS = ("rules.rejected", "rules.error")
_DEFAULT_MESSAGE = "given by the test"


class BadOutcome(Exception):
    """A test's function returned an outcome that its task cannot get."""


@dataclass(frozen=True, slots=True)
class Reply:
    """To a fetch or a `rules` action."""

    event: CallResult | Woken
    after: Duration | None
    """None is when the task's timeout passes."""
    outlasts_timeout: bool = False
    """A worker that has died times nothing out."""


@dataclass(frozen=True, slots=True)
class Resolution:
    """Of an external task."""

    answer: str | None
    """JSON text. None says that a worker claims the task, and the claim expires."""
    after: Duration | None
    """None is never."""
    by: Principal = EVERYONE
    is_claimed: bool = False
    """Whether an outside worker holds a claim on the task until it answers."""


@dataclass(frozen=True, slots=True)
class Job:
    """An external task as it is offered to a handler."""

    instance: Instance
    wait: Wait
    action: External
    input: Json


Work = Callable[[Job], dict[str, Json]]
"""Calls a handler. It gives `result`, or else an error's `code`, `message` and `data`."""


@dataclass(frozen=True, slots=True)
class Handled:
    """By an outside worker's real handler. Only a `HandlerSimulation` can run it."""

    work: Work
    after: Duration


Outcome = Reply | Resolution | Handled
OutcomeFunction = Callable[[Request], Outcome]


@dataclass(frozen=True, slots=True)
class _Error:
    code: str
    message: str
    data: Json


def read_outcome(value: Json, task: Task, problems: Problems) -> Outcome:
    action = task.action
    if isinstance(value, dict) and "handler" in value:
        return _read_handled(value, task, problems)
    if isinstance(value, dict) and (unanswered := _read_unanswered(value, task, problems)):
        return unanswered
    of_response = ["text", "status", "headers"] if isinstance(action, Fetch) else []
    of_response += ["errors"] if isinstance(action, Rules) else []
    of_response += ["event"] if event_of(action) else []
    of_worker = (*SENDER_KEYS, "claimed", "handler") * isinstance(action, External)
    of_sender = ("actor",) if event_of(action) else of_worker
    fields = read_fields(value, ("result", *of_response, "error", "after", *of_sender), problems)
    after = read_duration(fields["after"], problems.at("after")) if "after" in fields else None
    error = None
    if "error" in fields:
        error = _read_error(fields["error"], task, problems.at("error"))
        for key in ("result", *of_response):
            if key in fields:
                problems.at(key).add("cannot stand beside error")
        if error.code in (INTERRUPTED, LOST) and not task.only_once:
            problems.at("error").add(f"{error.code} happens only to an only_once task")
        if after is not None and error.code in _TIMEOUTS:
            problems.at("after").add(f"{error.code} comes when the task's timeout passes")

    if isinstance(action, External):
        if error and error.code == TIMED_OUT:
            if not task.timeout:
                problems.at("error").add("the task has no timeout")
            return Resolution(None, None)
        if action.event and not error:
            return Resolution(
                read_event_outcome(fields, action.event, problems), after or Duration()
            )
        if action.event and error and error.code == LOST:
            problems.at("error").add(
                f"{LOST} cannot happen, since nobody claims a wait for an event"
            )
        answer = _answer(action, fields, error, problems)
        if not isinstance(claimed := fields.get("claimed", False), bool):
            problems.at("claimed").add("must be true or false")
        return Resolution(
            answer, after or Duration(), read_sender(fields, problems), claimed is True
        )
    if error and error.code == INTERRUPTED:
        return Reply(Woken(expiries=1), after or Duration())
    if not isinstance(action, Fetch):
        return Reply(_rules_ran(fields, error, problems), after or Duration())
    if error is None:
        return Reply(_response(fields, action, problems), after or Duration())
    if error.code == "pre.auth" and not action.uses_oauth2:
        problems.at("error").add("pre.auth happens only to a fetch whose `auth` is `oauth2`")
    after = None if error.code in _TIMEOUTS else after or Duration()
    return Reply(_no_response(error, problems.at("error")), after)


def _read_handled(fields: dict[str, Any], task: Task, problems: Problems) -> Handled:
    """Read a `handler`. The engine imports nothing, so its caller must have put the code there."""
    for key in fields:
        if key not in ("handler", "after"):
            problems.at(key).add("cannot stand beside handler, which takes only `after`")
    if not isinstance(task.action, External) or task.action.event:
        problems.at("handler").add("is only for an external task that a worker can claim")
    elif not callable(fields["handler"]):
        problems.at("handler").add("must be a function; only a test file gives one by its name")
    return Handled(fields["handler"], read_duration(fields.get("after", 0), problems.at("after")))


def _read_unanswered(fields: dict[str, Json], task: Task, problems: Problems) -> Outcome | None:
    """Read a wait that nobody answers, or a call whose worker dies. None for any other outcome."""
    if isinstance(task.action, External) and fields.get("after") == "never":
        read_fields(fields, ("after",), problems)
        return Resolution(None, None)
    if not (task.calls and "interrupted" in fields):
        return None
    if read_fields(fields, ("interrupted", "after"), problems)["interrupted"] is not True:
        problems.at("interrupted").add("must be true, or left out")
    after = read_duration(fields.get("after", "0s"), problems.at("after"))
    return Reply(Woken(expiries=1), after, outlasts_timeout=True)


def checked_function(
    function: Callable[[Request], Json], task: Task, path: Path
) -> OutcomeFunction:
    """Wrap a test's function, so that what it returns is read as a written outcome is."""

    def outcome_for(request: Request) -> Outcome:
        returned, problems = function(request), Problems([], path)
        if returned is None:
            problems.add("the function returned None; return an outcome, which may be {}")
        outcome = read_outcome(returned, task, problems)
        if problems.found:
            raise BadOutcome("\n".join(map(str, problems.found)))
        return outcome

    return outcome_for


def read_signal_answer(fields: dict[str, Json], task: Task, problems: Problems) -> str:
    """Return the JSON text of a signal's `result` or `error`."""
    assert isinstance(task.action, External)
    error = _read_error(fields["error"], task, problems.at("error")) if "error" in fields else None
    _check_beside(error, fields, problems)
    if error and error.code not in (raises := tuple(task.action.raises or {})):
        _refuse(error, raises, problems.at("error"))
        return ""
    return _answer(task.action, fields, error, problems) or ""


def read_supplied_answer(fields: dict[str, Json], task: Task, problems: Problems) -> str:
    """Return the JSON text of a supply's `result` or `error`."""
    error = _read_error(fields["error"], task, problems.at("error")) if "error" in fields else None
    _check_beside(error, fields, problems)
    try:
        if error:
            return supplied.error_text(task, error.code, error.message, error.data)
        return supplied.result_text(task, fields.get("result"), _event(fields, problems))
    except BadAnswer as fault:
        problems.add(str(fault))
        return ""


def _check_beside(error: _Error | None, fields: dict[str, Json], problems: Problems) -> None:
    for key in ("result", "event") if error else ():
        if key in fields:
            problems.at(key).add("cannot stand beside error")


def _event(fields: dict[str, Json], problems: Problems) -> str | None:
    return read_text(fields["event"], problems.at("event")) if "event" in fields else None


def _read_error(value: Json, task: Task, problems: Problems) -> _Error:
    if not isinstance(value, dict):
        return _Error(read_text(value, problems), _DEFAULT_MESSAGE, None)
    keys = ("code", "message", *(["data"] if isinstance(task.action, External) else []))
    fields = read_fields(value, keys, problems)
    return _Error(
        read_text(fields.get("code"), problems.at("code")),
        read_text(fields.get("message", _DEFAULT_MESSAGE), problems.at("message")),
        fields.get("data"),
    )


def _answer(
    action: External, fields: dict[str, Json], error: _Error | None, problems: Problems
) -> str | None:
    try:
        if error is None:
            return result_answer(action, fields.get("result"), _event(fields, problems))
        if error.code in (action.raises or {}):
            return error_answer(action, error.code, error.message, error.data)
        if error.code != LOST:
            _refuse(error, (*(action.raises or {}), TIMED_OUT, LOST), problems.at("error"))
    except BadAnswer as refusal:
        problems.at("error" if error else "result").add(f"the task would refuse it: {refusal}")
    return None


def _rules_ran(fields: dict[str, Json], error: _Error | None, problems: Problems) -> RulesRan:
    if error is None:
        errors = _rule_errors(fields.get("errors", []), problems.at("errors"))
        return RulesRan("ok", fields.get("result", {}), errors)
    if error.code not in _RULES_ERRORS:
        _refuse(error, (*_RULES_ERRORS, INTERRUPTED), problems.at("error"))
    return RulesRan(error.code.removeprefix("rules."), None, causes=[(error.code, error.message)])


def _rule_errors(value: Json, problems: Problems) -> list[dict[str, Json]]:
    """What `self.errors` will hold. Each is given as a code, or as an object."""
    if not isinstance(value, list):
        problems.add("must be a list")
        return []
    errors: list[dict[str, Json]] = []
    for index, given in enumerate(value):
        place = problems.at(index)
        fields = read_fields(
            {"code": given} if isinstance(given, str) else given, ERROR_KEYS, place
        )
        fields.setdefault("code", None)
        texts = {key: read_text(text, place.at(key)) for key, text in fields.items()}
        errors.append({"message": _DEFAULT_MESSAGE, "workflow_id": "", "timestamp": "", **texts})
    return errors


def _response(fields: dict[str, Json], action: Fetch, problems: Problems) -> Response:
    status = fields.get("status", 200)
    if type(status) is not int or not 200 <= status <= 599:
        problems.at("status").add("must be a whole number from 200 to 599")
        status = 200
    headers = read_headers(fields.get("headers"), problems.at("headers"))
    key = "text" if "text" in fields else "result"
    if key not in fields:
        return Response(status, headers, b"")
    text = _body_text(fields, action, problems)
    try:
        codec = codec_of(Response(status, headers, text.encode()), action.response_format)
        return Response(status, headers, text.encode(codec))
    except (LookupError, UnicodeError):
        problems.at(key).add("cannot be written in the charset that the response declares")
        return Response(status, headers, b"")


def _body_text(fields: dict[str, Json], action: Fetch, problems: Problems) -> str:
    if "text" not in fields:
        if action.response_format != "json":
            reads = f"the task reads {action.response_format}, and a result is sent as JSON"
            problems.at("result").add(f"{reads}; give the body as `text`")
        return dumps(fields["result"])
    if "result" in fields:
        problems.at("text").add("cannot stand beside result")
    if not isinstance(text := fields["text"], str):
        problems.at("text").add("must be a string")
    return str(text)


def read_headers(value: Json, problems: Problems) -> dict[str, str]:
    headers = {}
    for name, member in read_object(value, problems).items():
        if (text := scalar_text(member)) is None:
            problems.at(name).add("must be a string")
        headers[name.lower()] = text or ""
    return headers


def _no_response(error: _Error, problems: Problems) -> NoResponse:
    for code in _UNANSWERED:
        if code == error.code:
            return NoResponse(code, error.message)
    if (status := error.code.removeprefix("http.")).isdigit():
        problems.add(f"a response is given by its status; write {{status: {status}}}")
    elif error.code.startswith("output."):
        problems.add(f"{error.code} comes of a response; give a result that does not fit, or none")
    else:
        _refuse(error, (*_UNANSWERED, INTERRUPTED), problems)
    return NoResponse("pre.error", error.message)


def _refuse(error: _Error, known: tuple[str, ...], problems: Problems) -> None:
    if error.code:
        problems.add(f"{dumps(error.code)} is not an error of this task{hint(error.code, known)}")
