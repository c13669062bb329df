"""The definition format: a table of keys for each kind of object in it.

The checks for unknown, missing and mistyped keys come from these tables, so a new key starts here.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal[
    "null", "boolean", "integer", "number", "string", "expression", "array", "object"
]
"""A JSON kind. An `expression` is a string that starts with `$:`."""

ANY: tuple[Kind, ...] = ("boolean", "number", "string", "array", "object")
SCHEMA: tuple[Kind, ...] = ("object", "boolean")
TIME: tuple[Kind, ...] = ("string", "number")


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    kinds: tuple[Kind, ...]
    """Besides null, which is the same as leaving the key out."""
    description: str
    required: bool = False
    may_be_empty: bool = False
    """Whether a required key takes an empty value. An optional one always does."""


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    """What messages call the object: `a task`."""
    keys: Mapping[str, Key]
    allows_x_keys: bool


def _table(title: str, *keys: Key, allows_x_keys: bool = False) -> Table:
    return Table(title, {key.name: key for key in keys}, allows_x_keys)


_DESCRIPTION = Key("description", ("string",), "A note for people.")

DEFINITION = _table(
    "a definition",
    Key("name", ("string",), "The name of the process.", required=True),
    _DESCRIPTION,
    Key("tasks", ("array",), "The tasks. An instance starts at the first.", required=True),
    Key("input_schema", SCHEMA, "The schema that an instance's input is conformed to."),
    Key("config_schema", ("object",), "Variables that come from the server's environment."),
    Key("vars_schema", SCHEMA, "The schema of the variables, which are read as `vars.NAME`."),
    Key("labels", ("object",), "Labels for each instance, as templates over `input`."),
    Key("$defs", ("object",), "Named schemas that every schema here can refer to."),
    Key("output", ANY, "A template for the output of a completed instance."),
    Key("pool", ("string",), "The `pool` of tasks that name none. Default `default`."),
    Key("timeout", TIME, "How long an instance may take. It is then stopped and undone."),
    Key("on_failure", ("string",), "`undo` (default), or `hold` to keep the undos for a person."),
    Key("priority", ("string",), "`high`, `normal` or `low`. Default the parent's, or `normal`."),
    Key("lock", ("object",), "Limits how many instances with one key are under way at once."),
    Key("on_end", ("object",), "An action that runs once an instance has ended, in whatever way."),
    allows_x_keys=True,
)

TASK = _table(
    "a task",
    Key("id", ("string",), "Names the task. Unique, and not `end` or `next`.", required=True),
    _DESCRIPTION,
    Key("action", ("object",), "The work to do. Without it the task only routes."),
    Key("timeout", (*TIME, "object"), "How long a fetch or an external task may take."),
    Key("only_once", ("boolean",), "Never repeat an attempt that may have taken effect."),
    Key("pool", ("string",), "The pool whose workers run the action."),
    Key("rate_limit", ("object",), "Spaces a fetch's attempts, with all that share its key."),
    Key("on_error", ("array",), "Rules for a failed action. The first that matches is used."),
    Key("output", ANY, "A template for what the task exports as `outputs.ID`."),
    Key("set", ("object",), "New values for variables, as templates. It runs after `output`."),
    Key("undo", ("object",), "An action that takes the task back if the instance cannot finish."),
    Key("notify", ("object",), "An action that tells somebody that an external task is waiting."),
    Key("commit", ("boolean",), "A point of no return: success drops all undos, its own too."),
    Key("switch", ("string", "array"), "`next`, `end`, `$id` or a list of cases.", required=True),
    allows_x_keys=True,
)

_SIDE_TASK = (
    Key("action", ("object",), "A fetch, child or external action.", required=True),
    Key("retry", ("integer", "object"), "Retries of a fetch, or a retry policy. Default 10."),
    *(TASK.keys[name] for name in ("timeout", "only_once", "pool", "rate_limit")),
)

SIDE_TASKS: Mapping[str, Table] = {
    "undo": _table("an undo", *_SIDE_TASK),
    "notify": _table(
        "a notify",
        *_SIDE_TASK,
        Key("every", TIME, "The time between reminders, such as `2d`. Without it there are none."),
        Key("times", ("integer",), "How often it runs in all. Default: until the wait ends."),
    ),
    "on_end": _table(
        "an on_end",
        *_SIDE_TASK,
        Key("when", ("string",), "A condition, written without `$:`. If false, nothing runs."),
    ),
}

_RAISE = Key("raise", ("object",), "End the instance as `raised`, which a parent can catch.")
_PANIC = Key("panic", ("object",), "End the instance as `failed`, and its ancestors with it.")

CASE = _table(
    "a case",
    Key("case", ("string",), "A condition, written without `$:`. The last case has none."),
    Key("goto", ("string",), "Where to go: `$id`, `next` or `end`."),
    _RAISE,
    _PANIC,
)

RULE = _table(
    "an on_error rule",
    Key("code", ("array",), "Error codes, in which `%` is any text. Without any, every code."),
    Key("retry", ("integer", "object"), "How many times to try again, or a retry policy."),
    Key("goto", ("string",), "Where to go once the retries are spent: `$id` or `end`."),
    _RAISE,
    _PANIC,
    Key("not_reached", ("boolean",), "Vouches that these codes mean the call had no effect."),
)

RETRY = _table(
    "a retry policy",
    Key("attempts", ("integer", "expression"), "Retries after the first try. Default 0."),
    Key("delay", TIME, "The wait before the first retry. Default 1s."),
    Key("factor", ("number", "expression"), "Multiplies the wait at each retry. Default 2."),
    Key("max_delay", TIME, "The longest wait. Default 5m, or `delay` if that is longer."),
)

LOCK = _table(
    "a lock",
    Key("key", ("string",), "A template over `input`. All processes share keys.", required=True),
    Key("limit", ("integer",), "The most instances that hold it at once. Default 1."),
)

RATE_LIMIT = _table(
    "a rate limit",
    Key("key", ("string",), "A template. Attempts with one key share the limit.", required=True),
    Key("calls", ("integer",), "How many attempts may be sent in each period.", required=True),
    Key("per", TIME, "The period, in ms, s, m or h. Default 1s."),
)

STOP = _table(
    "a raise or panic",
    Key("code", ("string",), "The instance's `error_code`, such as `no_stock`.", required=True),
    Key("message", ("string",), "A template for the instance's `error`.", required=True),
)

_TIMER = (
    Key("for", TIME, "A duration such as `2h30m`, or milliseconds. A template."),
    Key("until", TIME, "An instant such as `mon 09:00`, or Unix milliseconds. A template."),
    Key("tz", ("string",), "A zone such as `Europe/Prague` or `+02:00`. A template. Default UTC."),
)

TIMEOUT = _table("a timeout", *_TIMER)

ACTION_TYPE = Key("type", ("string",), "The kind of action.", required=True)

AUTH = _table(
    "an auth",
    Key("bearer", ("string",), "A template for a token, sent as `Authorization: Bearer`."),
    Key("basic", ("object",), "A user and password for HTTP Basic."),
    Key("oauth2", ("object",), "A client that gets its token by the client-credentials grant."),
)

BASIC = _table(
    "a basic auth",
    Key("user", ("string",), "A template for the user.", required=True, may_be_empty=True),
    Key("password", ("string",), "A template for the password.", required=True, may_be_empty=True),
)

OAUTH2 = _table(
    "an oauth2 auth",
    Key("token_url", ("string",), "A template for the token endpoint's address.", required=True),
    Key("client_id", ("string",), "A template for the client's id.", required=True),
    Key("client_secret", ("string",), "A template for the client's secret.", required=True),
    Key("scope", ("string",), "A template for the scopes to ask for, separated by spaces."),
    Key("audience", ("string",), "A template for the API that the token is for."),
)

TLS = _table(
    "the tls settings",
    Key("ca", ("string",), "A template for the authorities to trust, as PEM text."),
    Key("cert", ("string",), "A template for a client certificate, as PEM text."),
    Key("key", ("string",), "A template for that certificate's private key, as PEM text."),
)

FETCH = _table(
    "a fetch action",
    ACTION_TYPE,
    Key("url", ("string",), "A template for an http or https address.", required=True),
    Key("method", ("string",), "A template for the HTTP method. Default POST."),
    Key("headers", ("object", "expression"), "Request headers, each a string."),
    Key("query", ("object", "expression"), "Parameters to escape and add to the address."),
    Key("body", ANY, "The request body. A string is sent as it is, anything else as JSON."),
    Key("form", ("object", "expression"), "In place of `body`: fields to send URL-encoded."),
    Key("response_format", ("string",), "How the response body is read. Default `json`."),
    Key("accepted_status", ("array", "expression"), "Statuses that succeed. Default `2xx`."),
    Key("result_schema", SCHEMA, "The schema of the body, for every accepted status."),
    Key("responses", ("object",), "The schema of the body by status, or null for no body."),
    Key("auth", ("object",), "Credentials: one of `bearer`, `basic` and `oauth2`."),
    Key("tls", ("object",), "A private certificate authority, a client certificate, or both."),
)

DELAY = _table("a delay action", ACTION_TYPE, *_TIMER)

_CHILD_NAME = Key("name", ("string",), "The process to run.", required=True)
_CHILD_VERSION = Key("version", ("integer",), "The version to run. Default 0, the latest.")
_CHILD_INPUT = Key("input", ANY, "A template for the child's input. Default `{}`.")
_CHILD_RESULT = Key("result_schema", SCHEMA, "The schema that a child's output is conformed to.")
_CHILD_PRIORITY = Key("priority", ("string",), "`high`, `normal` or `low`, over the child's own.")
_CONCURRENCY = Key(
    "concurrency", ("integer", "expression"), "The most children under way at once. Default all."
)
_JOIN = Key("join", ("string",), "`all` (default), `fail_fast`, `settled` or `first`.")

CHILD = _table(
    "a child action",
    ACTION_TYPE,
    _CHILD_NAME,
    _CHILD_VERSION,
    _CHILD_INPUT,
    _CHILD_RESULT,
    _CHILD_PRIORITY,
)

CHILD_ENTRY = _table(
    "an entry of children",
    _CHILD_NAME,
    _CHILD_VERSION,
    _CHILD_INPUT,
    _CHILD_RESULT,
    _CHILD_PRIORITY,
)

CHILD_MAP = _table(
    "a child_map action",
    ACTION_TYPE,
    Key("children", ("object",), "The children to run side by side, by key.", required=True),
    Key("version", ("integer",), "The `version` of entries that give none."),
    Key("result_schema", SCHEMA, "The `result_schema` of entries that give none."),
    Key("priority", ("string",), "The `priority` of entries that give none."),
    _CONCURRENCY,
    _JOIN,
)

CHILD_LIST = _table(
    "a child_list action",
    ACTION_TYPE,
    _CHILD_NAME,
    _CHILD_VERSION,
    Key(
        "over",
        ("array", "expression"),
        "An array of inputs, one for each child.",
        required=True,
        may_be_empty=True,
    ),
    _CHILD_RESULT,
    _CHILD_PRIORITY,
    _CONCURRENCY,
    _JOIN,
)

EVENT = _table(
    "an event",
    Key("name", ("string", "array"), "Its name, or several. Not a template.", required=True),
    Key("key", ("string", "integer"), "A template for what the event is about.", required=True),
)

EXTERNAL = _table(
    "an external action",
    ACTION_TYPE,
    Key("input", ANY, "A template for what the worker is shown. Default `{}`."),
    Key("result_schema", SCHEMA, "The schema that a submitted result is conformed to."),
    Key("raises", ("object",), "Error codes to accept, each with its data's schema or null."),
    Key("event", ("object",), "Waits for an event with a name and a key, and not for a worker."),
    Key("assignee", ("string", "array"), "A template for the people or groups who may answer."),
    Key("exclude", ("string", "array"), "A template for who may not answer, even as an admin."),
)

RULES = _table(
    "a rules action",
    ACTION_TYPE,
    Key("name", ("string",), "The ruleset to run.", required=True),
    Key("version", ("integer",), "The version to run. Default 0, the latest at registration."),
    Key(
        "input",
        ("object", "expression"),
        "A template for the message: `payload`, `data`, `metadata`, `channel` and `bucket`.",
        required=True,
        may_be_empty=True,
    ),
    Key("result_schema", SCHEMA, "The schema that the final `data` is conformed to."),
)

ACTIONS: Mapping[str, Table] = {
    "fetch": FETCH,
    "delay": DELAY,
    "child": CHILD,
    "child_map": CHILD_MAP,
    "child_list": CHILD_LIST,
    "external": EXTERNAL,
    "rules": RULES,
}
