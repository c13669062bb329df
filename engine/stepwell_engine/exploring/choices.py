"""The ways in which one attempt at a task can turn out, each as a test would write it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from stepwell_engine.exploring.clues import Clues
from stepwell_engine.exploring.samples import Samples
from stepwell_engine.machine.holds import leaves_unknown, risk_of
from stepwell_engine.machine.outcomes import Failed
from stepwell_engine.offline.outcomes import INTERRUPTED, LOST, TIMED_OUT, Outcome, read_outcome
from stepwell_engine.rules.xml import to_xml
from stepwell_engine.warnings import unknown_codes
from stepwell_schema.definition import External, Fetch, Rules, Task, code_matches, status_patterns
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.values import Json, dumps

Written: TypeAlias = dict[str, Json]

TICK = "1ms"
"""How long an ordinary attempt takes. It is not nothing, so that a cancel can come during it."""

_STATUSES = (200, 500, 400, 404, 503, 201, 204, 304, *range(200, 600))
_UNFIT: tuple[Json, ...] = ({}, [], "other", 0)


class Choice(NamedTuple):
    written: Written
    outcome: Outcome
    is_fault: bool
    identity: str
    """The same for outcomes that differ only in how long they take."""
    is_late: bool = False


def choice_of(written: Written, task: Task, *, is_fault: bool) -> Choice | None:
    """Return None for an outcome that the task cannot get."""
    problems = Problems()
    outcome = read_outcome(written, task, problems)
    identity = dumps({key: one for key, one in written.items() if key != "after"})
    return None if problems.found else Choice(written, outcome, is_fault, identity)


class Choices:
    def __init__(
        self, clues: Clues, seeds: Mapping[tuple[str, str], Sequence[Written]], samples: Samples
    ) -> None:
        self.lacking: dict[tuple[str, str], None] = {}
        """The tasks for which no result could be made."""
        self._clues, self._seeds, self._samples = clues, seeds, samples
        self._made: dict[tuple[str, str, Schema | None], list[Choice]] = {}
        self._retried: set[tuple[str, str]] = set()
        self._reads_codes = not clues.deciding.isdisjoint(["code", "error_code", "message"])

    def of(self, process: str, task: Task, wanted: tuple[str, Schema] | None) -> list[Choice]:
        """Return the successes, and then the faults.

        For a stand-in, `wanted` is the name and schema under which the parent reads its output.
        """
        key = process, task.id, wanted[1] if wanted else None
        if key not in self._made:
            successes, faults = self._written(task, wanted)
            seeds = self._seeds.get((process, task.id), ())
            if not successes and not any("error" not in one for one in seeds):
                self.lacking[process, task.id] = None
            found: dict[str, Choice] = {}
            for one in (*successes, *seeds, *faults):
                timed = {name: value for name, value in one.items() if name != "after"}
                if one.get("error") not in ("http.timeout", "pre.timeout", TIMED_OUT):
                    timed["after"] = TICK
                if choice := choice_of(timed, task, is_fault=_is_fault(one, task) or one in faults):
                    found.setdefault(choice.identity, choice)
                    self._samples.spend(len(choice.identity))
                if found and self._samples.is_spent:
                    break
            self._made[key] = sorted(found.values(), key=lambda one: one.is_fault)
        return self._made[key]

    def is_first_retry(self, process: str, task: Task) -> bool:
        """Say yes once. A side task whose retries run out ends as one that is refused at once."""
        is_first = (process, task.id) not in self._retried
        self._retried.add((process, task.id))
        return is_first

    def _written(
        self, task: Task, wanted: tuple[str, Schema] | None
    ) -> tuple[list[Written], list[Written]]:
        match task.action:
            case Fetch():
                return self._of_fetch(task, task.action)
            case External():
                name, schema = wanted or (task.id, task.action.result_schema)
                return self._of_external(task, task.action, self._values(schema, name))
        assert isinstance(task.action, Rules), "no other action takes an outcome"
        return self._of_rules(task, task.action)

    def _values(self, schema: Schema | None, name: str) -> list[Json]:
        return self._samples.of(schema.node if schema else None, name)

    def _texts(self, name: str) -> list[str]:
        """Return the strings that a value of this name is compared with, if it decides."""
        literals = self._clues.of(name).literals if name in self._clues.deciding else ()
        return list(dict.fromkeys(one for one in literals if isinstance(one, str)))

    def _told_apart(self, task: Task, errors: Iterable[tuple[str, Written]]) -> list[Written]:
        """Keep one error of each group that nothing can tell apart."""
        kept: dict[object, Written] = {}
        for code, written in errors:
            rule = next((n for n, one in enumerate(task.on_error) if one.matches(code)), None)
            is_doubt = bool(risk_of(task)) and leaves_unknown(task, Failed(code, ""))
            is_named = self._reads_codes or (code in unknown_codes(task) and not task.side)
            data = dumps(written) if _has_data(code, written) else None
            kept.setdefault((rule, is_doubt, is_named and code, data), written)
        return list(kept.values())

    # Fetches

    def _of_fetch(self, task: Task, action: Fetch) -> tuple[list[Written], list[Written]]:
        successes: list[Written] = []
        errors: list[tuple[str, Written]] = []
        for status in self._statuses(task, action):
            declared = [one for one in status_patterns(status) if one in action.responses]
            schema = action.responses[declared[0]] if declared else None
            if _is_accepted(action, status):
                schema = schema if declared else action.result_schema
                bodies = self._bodies(action, schema, task.id)
                successes += [{"status": status, **body} for body in bodies]
            elif action.accepted_patterns is None:
                bodies = self._bodies(action, schema or action.result_schema, task.id)
                successes += [{"status": status, **body} for body in bodies[:1]]
            else:
                for body in self._bodies(action, schema, "data") if schema else [{}]:
                    errors.append((f"http.{status}", {"status": status, **body}))
        for first in successes[:1]:
            successes += [first | {"headers": headers} for headers in self._headers()]
        codes = ["pre.error", "http.disconnected", "http.timeout", "pre.timeout"]
        codes += ["pre.auth"] * action.uses_oauth2 + [INTERRUPTED] * task.only_once
        errors += [(code, {"error": code}) for code in codes]
        if successes and action.result_schema and action.response_format == "json":
            status_only = {"status": successes[0]["status"]}
            for value in _unfit(action.result_schema):
                errors.append(("output.invalid", status_only | {"result": value}))
            errors.append(("output.parse", status_only | {"text": "not JSON"}))
        return successes, self._told_apart(task, errors)

    def _statuses(self, task: Task, action: Fetch) -> list[int]:
        """Return a status for each set of patterns that one can match, and each that is named."""
        patterns = [one for rule in task.on_error for one in rule.patterns]
        listed = {*action.responses, *(action.accepted_patterns or ())}
        named = [*self._texts("code"), *self._texts("error_code")]
        compared = self._clues.of("status").literals if "status" in self._clues.deciding else ()
        numbers = [one for one in compared if type(one) is int]
        found: dict[object, int] = {}
        for status in dict.fromkeys(_STATUSES):
            code, own = f"http.{status}", status_patterns(status)
            is_accepted = _is_accepted(action, status)
            if is_accepted:
                marks = [(status > one, status == one) for one in numbers]
            else:
                marks = [(code == one, code.startswith(one)) for one in named]
                marks += [(code_matches(one, code), False) for one in patterns]
                marks.append((status >= 500, False))
            found.setdefault((is_accepted, *(one for one in own if one in listed), *marks), status)
        return list(found.values())

    def _bodies(self, action: Fetch, schema: Schema | None, name: str) -> list[Written]:
        if action.response_format == "text":
            values = self._samples.of(schema.node, name) if schema else [*self._texts(name), "text"]
            return [{"text": one} for one in values if isinstance(one, str)]
        if action.response_format == "xml":
            return [{"text": to_xml(one, root="reply")} for one in self._values(schema, name)]
        if schema is None and name not in self._clues.deciding:
            return [{}]
        return [{"result": one} for one in self._values(schema, name)]

    def _headers(self) -> Iterator[Json]:
        for name in sorted(self._clues.headers & self._clues.deciding):
            for text in (*self._texts(name), "1"):
                yield {name: text}

    # External and `rules` tasks

    def _of_external(
        self, task: Task, action: External, results: list[Json]
    ) -> tuple[list[Written], list[Written]]:
        successes: list[Written] = [{"result": one} for one in results]
        if action.event and "event" in self._clues.deciding:
            successes = [one | {"event": name} for name in action.event.names for one in successes]
        if "actor" in self._clues.deciding and not action.event:
            actors = [*self._texts("actor"), "someone"]
            successes += [one | {"actor": n, "admin": True} for n in actors for one in successes]
        if risk_of(task) and not action.event:
            # A stop waits for the answer of a worker that holds a claim.
            successes += [one | {"claimed": True} for one in successes[:1]]
        errors: list[tuple[str, Written]] = []
        for code, schema in (action.raises or {}).items():
            for data in self._values(schema, "data") if schema else ():
                errors.append((code, {"error": {"code": code, "data": data}}))
            errors += [] if schema else [(code, {"error": code})]
        codes = [TIMED_OUT] * bool(task.timeout) + [LOST] * (task.only_once and not action.event)
        errors += [(code, {"error": code}) for code in codes]
        if action.event and action.result_schema:
            errors += [("output.invalid", {"result": one}) for one in _unfit(action.result_schema)]
        return successes, self._told_apart(task, errors)

    def _of_rules(self, task: Task, action: Rules) -> tuple[list[Written], list[Written]]:
        values = self._values(action.result_schema, task.id)
        successes: list[Written] = [{"result": one} for one in values]
        for first in successes[:1] if "errors" in self._clues.deciding else ():
            successes += [first | {"errors": [code]} for code in (*self._texts("code"), "other")]
        codes = ["rules.rejected", "rules.error", *[INTERRUPTED] * task.only_once]
        errors: list[tuple[str, Written]] = [(code, {"error": code}) for code in codes]
        errors += [("output.invalid", {"result": one}) for one in _unfit(action.result_schema)]
        return successes, self._told_apart(task, errors)


def _is_accepted(action: Fetch, status: int) -> bool:
    patterns = action.accepted_patterns or action.default_patterns
    return any(one in patterns for one in status_patterns(status))


def _is_fault(written: Written, task: Task) -> bool:
    status = written.get("status", 200)
    if isinstance(task.action, Fetch) and isinstance(status, int):
        return "error" in written or not _is_accepted(task.action, status)
    return "error" in written


def _has_data(code: str, written: Written) -> bool:
    """Whether the outcome gives `error.data` a value."""
    error = written.get("error")
    has_body = code.startswith("http.") and not written.keys().isdisjoint(["result", "text"])
    return has_body or (isinstance(error, dict) and "data" in error)


def _unfit(schema: Schema | None) -> list[Json]:
    """Return one value that the schema refuses, if there is any."""
    if schema is None:
        return []
    for value in _UNFIT:
        try:
            schema.conform(value)
        except Mismatch:
            return [value]
    return []
