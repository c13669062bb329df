"""What each action needs of its fields, and what it gives: its result and its errors' data."""

from collections.abc import Iterator

from stepwell_schema.checker import joins
from stepwell_schema.definition import (
    STATUS_PATTERN,
    Action,
    Child,
    ChildList,
    ChildMap,
    Delay,
    External,
    Fetch,
    Rules,
    Task,
    Timer,
    status_patterns,
)
from stepwell_schema.definition.error_codes import fetch_codes
from stepwell_schema.expressions import Template
from stepwell_schema.schemas import Schema
from stepwell_schema.types import SchemaTypes
from stepwell_schema.types.algebra import union
from stepwell_schema.types.model import (
    INTEGER,
    NULL,
    NUMBER,
    SCALAR,
    STRING,
    UNDECLARED,
    UNKNOWN,
    Member,
    Type,
    array_of,
    object_of,
)

STRING_MAP = object_of({}, STRING)
OPTIONAL_CREDENTIALS = ("scope", "audience", "ca", "cert", "key")
"""The keys in `auth` and `tls` whose templates may give null."""

_OBJECT = object_of({}, UNKNOWN)
_MESSAGE_TYPES = {
    "payload": UNKNOWN,
    "data": _OBJECT | NULL,
    "metadata": _OBJECT | NULL,
    "channel": STRING | NULL,
    "bucket": NUMBER | NULL,
}
RULES_MESSAGE = object_of(
    {key: Member(type, present=False, required=False) for key, type in _MESSAGE_TYPES.items()},
    sealed=True,
)

_QUERY = object_of({}, SCALAR | NULL | array_of(SCALAR | NULL))
_NAMES = STRING | NULL | array_of(STRING | NULL)
_EVERY_STATUS = frozenset(range(100, 1000))


def fields_of(task: Task) -> Iterator[tuple[Template, Type]]:
    """Each template that is evaluated on entry to the task or for a retry, and what it must be."""
    wanted = [*_action_fields(task.action), *_timer_fields(task.timeout)]
    if task.rate_limit:
        wanted.append((task.rate_limit.key, STRING))
    if isinstance(task.action, (ChildMap, ChildList)):
        wanted.append((task.action.concurrency, NUMBER))
    for retry in (rule.retry for rule in task.on_error if rule.retry):
        options = retry.attempts, retry.delay_ms, retry.factor, retry.max_delay_ms
        wanted += [(option, NUMBER) for option in options]
    return ((field, type) for field, type in wanted if isinstance(field, Template))


def _timer_fields(timer: Timer | None) -> list[tuple[object, Type]]:
    return [(timer.value, NUMBER | STRING), (timer.zone, STRING)] if timer else []


def _action_fields(action: Action | None) -> list[tuple[object, Type]]:
    match action:
        case None:
            return []
        case Fetch():
            return [
                (action.url, SCALAR),
                (action.method, SCALAR),
                (action.headers, STRING_MAP),
                (action.query, _QUERY),
                (action.body, UNKNOWN),
                (action.form, _OBJECT),
                (action.accepted_status, array_of(STRING)),
                *_credential_fields(action),
            ]
        case Delay():
            return _timer_fields(action.timer)
        case External(event=event) if event:
            return [(action.input, UNKNOWN), (event.key, STRING | INTEGER)]
        case External():
            return [(action.input, UNKNOWN), (action.assignee, _NAMES), (action.exclude, _NAMES)]
        case Child():
            return [(action.input, UNKNOWN)]
        case ChildMap():
            return [(child.input, UNKNOWN) for child in action.children.values()]
        case ChildList():
            return [(action.over, array_of(UNKNOWN))]
        case Rules():
            return [(action.input, RULES_MESSAGE)]


def _credential_fields(action: Fetch) -> Iterator[tuple[Template, Type]]:
    for key, template in {**(action.auth.values if action.auth else {}), **action.tls}.items():
        yield template, STRING | NULL if key in OPTIONAL_CREDENTIALS else STRING


def result_of(action: Action | None, types: SchemaTypes) -> Type:
    match action:
        case None | Delay():
            return NULL
        case ChildMap(join="settled") | ChildList(join="settled"):
            return joins.settled_result(action, types)
        case ChildMap(join="first") | ChildList(join="first"):
            return joins.first_result(action, types)
        case ChildMap():
            children = action.children.items()
            members = {k: Member(types.of(c.result_schema)) for k, c in children if c.result_schema}
            return object_of(members) if members else UNDECLARED
        case Fetch() if action.responses and action.declares_result:
            schemas = {*action.responses.values(), None}
            if (patterns := action.accepted_patterns) is not None:
                schemas = {_response_schema(action, status) for status in _statuses(patterns)}
            return union(types.of(schema) if schema else NULL for schema in schemas)
        case Fetch(response_format="text", result_schema=None):
            # A computed status may be one that `responses` declares to have no body.
            may_lack_body = action.accepted_patterns is None and None in action.responses.values()
            return STRING | NULL if may_lack_body else STRING
    if action.result_schema is None:
        return UNDECLARED
    result = types.of(action.result_schema)
    return array_of(result) if isinstance(action, ChildList) else result


def _statuses(patterns: list[str]) -> set[int]:
    found: set[int] = set()
    for pattern in filter(STATUS_PATTERN.fullmatch, patterns):
        found.update(range(int(pattern.replace("x", "0")), int(pattern.replace("x", "9")) + 1))
    return found


def _response_schema(action: Fetch, status: int) -> Schema | None:
    declared = [pattern for pattern in status_patterns(status) if pattern in action.responses]
    return action.responses[declared[0]] if declared else None


def payloads_caught(task: Task, rule: int) -> set[Schema | None]:
    """The schema of the data of each error that the rule can catch. None is an error without."""
    errors = _errors_of(task)
    if not any(errors.values()):
        return {None}
    earlier = task.on_error[:rule]
    return {
        schema
        for code, schema in errors.items()
        if task.on_error[rule].matches(code) and not any(each.matches(code) for each in earlier)
    }


def _errors_of(task: Task) -> dict[str, Schema | None]:
    action = task.action
    if isinstance(action, External):
        codes = ["external.timeout", *["external.lost"] * task.only_once]
        codes += ["output.invalid"] * bool(action.event and action.result_schema)
        return {**dict.fromkeys(codes), **(action.raises or {})}
    if not isinstance(action, Fetch) or not action.responses:
        return {}
    refused = _EVERY_STATUS - _statuses(action.accepted_patterns or [])
    return {
        **dict.fromkeys([*fetch_codes(action), *["only_once.interrupted"] * task.only_once]),
        **{f"http.{status}": _response_schema(action, status) for status in refused},
    }
