"""A list of rules, checked and compiled once, and the checks on a message before it is run."""

from collections.abc import Callable, Container, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from stepwell_engine.rules.built_ins import BUILT_INS
from stepwell_engine.rules.discovery import installed_functions
from stepwell_engine.rules.errors import InvalidMessage, InvalidRuleset
from stepwell_engine.rules.fields import ReadOptions
from stepwell_engine.rules.limits import MAX_RULESET_BYTES, Limits
from stepwell_engine.rules.logic import Compiler
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.operators import BUILT_IN_OPERATORS
from stepwell_engine.rules.reader import Reader, read_error_context
from stepwell_engine.rules.results import Record, Result
from stepwell_engine.rules.run import RulesetRun
from stepwell_engine.rules.values import BadValue, checked_copy, encode
from stepwell_schema.problems import Problems, path_text
from stepwell_schema.values import MAX_NESTING, dumps

_DEFAULT_LIMITS = Limits()
# A program may have a `round` of its own, with another rule for halves.
_RESERVED_OPERATORS = BUILT_IN_OPERATORS - {"round"}
_ENGINE_VERSION = version("stepwell")


class Ruleset:
    """Compiled rules, immutable and safe to share between threads. Raises `InvalidRuleset`.

    `rules` is a list of rules, or one rule. `functions` add to, and win over, the installed ones.
    An operator is called with its evaluated arguments, and returns a JSON value.
    """

    __slots__ = ("_error_context", "_limits", "_rules")
    _stored = False

    def __init__(
        self,
        rules: object,
        *,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        operators: Mapping[str, Callable[..., Any]] | None = None,
        secrets: Mapping[str, Any] | None = None,
        error_context_path: str | None = None,
        error_context_limit: int = 32,
        limits: Limits = _DEFAULT_LIMITS,
    ) -> None:
        problems = Problems()
        functions = _usable(functions or {}, BUILT_INS, problems.at("functions"))
        operators = _usable(operators or {}, _RESERVED_OPERATORS, problems.at("operators"))
        secrets = _admitted(dict(secrets or {}), problems.at("secrets"))
        compiler = Compiler(operators, dict(secrets or {}), limits)
        options = ReadOptions(compiler, BUILT_IN_OPERATORS.union(operators), self._stored)
        reader = Reader({**installed_functions(), **functions}, options)

        self._limits = limits
        self._error_context = read_error_context(
            error_context_path, error_context_limit, limits, problems
        )
        sources = _admitted([rules] if isinstance(rules, dict) else rules, problems.at("rules"))
        if len(encode(sources)) > MAX_RULESET_BYTES:
            problems.at("rules").add(f"is larger than the limit of {MAX_RULESET_BYTES} bytes")
        elif sources is not None or rules is None:
            read = reader.rules(sources, problems.at("rules"))
            self._rules = tuple(rule for rule in read if rule.active)
        if problems.found:
            raise InvalidRuleset(problems.found)

    def run(
        self,
        *,
        payload: object = None,
        data: object = None,
        metadata: object = None,
        channel: str | None = None,
        bucket: int | None = None,
        trace: bool = False,
        now: datetime | None = None,
    ) -> Result:
        """Run the rules on a message, and return the result, which also reports failures.

        Only bad input raises, with `InvalidMessage`. `now` is the time of the run, for the operator
        `now` and for every timestamp.
        """
        if now is None:
            now = datetime.now(UTC)
        elif isinstance(now, datetime) and now.utcoffset() is not None:
            now = now.astimezone(UTC)
        else:
            raise InvalidMessage("now: must be a datetime with a time zone")
        timestamp = encode(now)[1:-1].decode()  # RFC 3339, faster than by `isoformat`
        stamps = {"processed_at": timestamp, "engine_version": _ENGINE_VERSION}
        context: Record = {
            "data": {} if data is None else self._object("data", data),
            "metadata": stamps if metadata is None else self._object("metadata", metadata) | stamps,
            "temp_data": {},
        }
        rules = self._rules
        if channel is not None:
            if not isinstance(channel, str):
                raise InvalidMessage("channel: must be a string")
            context["metadata"]["channel"] = self._value("channel", channel)
            rules = tuple(rule for rule in rules if rule.channel == channel)
        if bucket is not None:
            bucket = self._value("bucket", bucket)
            if type(bucket) is not int or not 0 <= bucket <= 99:
                raise InvalidMessage("bucket: must be an integer from 0 to 99")
        else:
            for rule in rules:
                if rule.buckets is not None:
                    raise InvalidMessage(
                        f"bucket: is required, since rule {dumps(rule.id[:100])} has a rollout; "
                        "give an integer from 0 to 99"
                    )
        if not isinstance(trace, bool):
            raise InvalidMessage("trace: must be true or false")
        message = Message(self._value("payload", payload), context, timestamp, self._limits)
        return RulesetRun(message, self._error_context, trace).run_rules(rules, bucket)

    def _object(self, name: str, value: object) -> Record:
        if not isinstance(value, dict):
            raise InvalidMessage(f"{name}: must be an object")
        copy: Record = self._value(name, value)
        return copy

    def _value(self, name: str, value: object) -> Any:
        try:
            return checked_copy(value, self._limits.depth)
        except BadValue as error:
            raise InvalidMessage(f"{path_text((name, *error.path))}: {error}") from None


class StoredRuleset(Ruleset):
    """A ruleset that was accepted once, and so must always load.

    Likely mistakes are not refused, and a function that has become unusable fails only its task.
    """

    __slots__ = ()
    _stored = True


def options_in(document: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments for `Ruleset` that a body of `PUT /rulesets` gives."""
    keys = ("error_context_path", "error_context_limit")
    return {key: document[key] for key in keys if document.get(key) is not None}


def _usable(
    given: Mapping[str, Callable[..., Any]], reserved: Container[str], problems: Problems
) -> dict[str, Callable[..., Any]]:
    usable = {}
    for name, function in given.items():
        if name in reserved:
            problems.at(name).add("is the name of a built-in")
        elif not callable(function):
            problems.at(name).add("must be callable")
        else:
            usable[name] = function
    return usable


def _admitted(value: object, problems: Problems) -> Any:
    try:
        return checked_copy(value, MAX_NESTING)
    except BadValue as error:
        problems.at(*error.path).add(str(error))
        return None
