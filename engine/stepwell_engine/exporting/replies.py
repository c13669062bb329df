"""Turns the entries that logged a reply or an answer into a test's outcomes."""

import re
from contextlib import suppress
from typing import Any

from stepwell_engine.exporting.recorded import RecordedEntry, RecordedInstance
from stepwell_engine.exporting.stand_ins import filled
from stepwell_engine.machine import people, slots, supplied
from stepwell_engine.machine.scrubbing import MASK
from stepwell_engine.rules.xml import to_xml
from stepwell_schema.definition import External, Fetch, Rules, Task, status_patterns
from stepwell_schema.schemas import Schema
from stepwell_schema.values import InvalidJson, Json, decode, dumps

Outcome = dict[str, Any]

_COPY = re.compile(
    r"""\$: *self\.(?:(result|errors)|(result|headers)(?:\.(\w+)|\[["']([^"']+)["']\])) *"""
)


class Replies:
    """Makes the outcomes of one instance, and notes what it had to make up."""

    def __init__(self, instance: RecordedInstance, variant: int, gaps: list[str]) -> None:
        self._instance = instance
        self._variant = variant
        self._gaps = gaps

    def of_fetch(self, task: Task, entry: RecordedEntry, *, is_last: bool) -> Outcome:
        """`is_last` says that the task's stored output came of this reply."""
        action, status = task.action, entry.meta.get("status")
        assert isinstance(action, Fetch)
        if status is None:
            return {"error": self._error(entry)}
        outcome: Outcome = {} if status == 200 else {"status": status}
        declared = (action.responses[k] for k in status_patterns(status) if k in action.responses)
        schema = next(declared, action.result_schema)
        if entry.event == "action_failed":
            return outcome | self._refused_body(task, entry, schema)
        kept = self._kept(task) if is_last else {}
        if "headers" in kept:
            outcome["headers"] = self._filled(kept["headers"], None)
        if _reads(task, "headers", but_for_output="headers" in kept):
            self._lack(task, "the headers of its response")
        if not _is_whole(entry) and "result" not in kept:
            if schema is None and not _reads(task, "result"):
                return outcome
            self._lack(task, _what_is_missing(entry, "the body of its response"))
        if action.response_format == "text":
            text = entry.data if _is_whole(entry) else kept.get("result", MASK)
            return outcome | {"text": self._filled(MASK if text == dumps(MASK) else text, schema)}
        result = self._filled(_value(entry, kept.get("result", MASK)), schema)
        if action.response_format == "xml":
            return outcome | {"text": to_xml(result, root="reply")}
        return outcome | ({} if result is None and schema is None else {"result": result})

    def _refused_body(self, task: Task, entry: RecordedEntry, schema: Schema | None) -> Outcome:
        is_read = schema is not None or (entry.code or "").startswith("output.")
        if entry.code == "output.too_large":
            self._lack(task, "a response that was too large")
        elif is_read and (not _is_whole(entry) or entry.data == MASK):
            self._lack(task, _what_is_missing(entry, f"the body that led to {entry.code}"))
        if entry.code == "output.parse" and (entry.data in (None, MASK) or not schema):
            return {"text": "{", "headers": {"content-type": "application/json"}}
        if entry.code == "output.invalid" and entry.data == MASK:
            return {"result": [] if schema and "array" not in (schema.node.types or ()) else {}}
        is_json = isinstance(task.action, Fetch) and task.action.response_format == "json"
        if schema and is_json and entry.code == f"http.{entry.meta['status']}":
            return {"result": self._filled(_value(entry, MASK), schema)}
        return {"text": entry.data} if entry.data else {}

    def of_rules(self, task: Task, entry: RecordedEntry, *, is_last: bool) -> Outcome:
        """Return an outcome for a ruleset that cannot be run again."""
        assert isinstance(task.action, Rules)
        if entry.code == "output.invalid":
            self._lack(task, "the ruleset's data, which did not fit")
            return {"result": None}
        if entry.event == "action_failed":
            return {"error": self._error(entry)}
        kept = self._kept(task) if is_last else {}
        if "result" not in kept and _reads(task, "result"):
            self._lack(task, "the ruleset's data")
        schema = task.action.result_schema
        result = self._filled(kept.get("result", MASK if schema else {}), schema)
        errors = entry.meta.get("errors")
        return {"result": result} | ({"errors": errors} if errors else {})

    def of_answer(self, task: Task, entry: RecordedEntry, *, is_last: bool = False) -> Outcome:
        """Return what an answer, an event, a signal or a supply gave, and who gave it."""
        action, outcome = task.action, Outcome()
        if entry.event in ("extern_timeout", "extern_lost"):
            return {"error": entry.code}
        if entry.code is None or (entry.code == "output.invalid" and "event" in entry.meta):
            kept = self._kept(task) if is_last else {}
            if not _is_whole(entry) and "result" not in kept:
                self._lack(task, _what_is_missing(entry, "its result"))
            value = _value(entry, kept.get("result", MASK))
            outcome["result"] = self._filled(value, supplied.result_schema(task))
            if isinstance(action, External) and action.event and len(action.event.names) > 1:
                if "event" in entry.meta:
                    outcome["event"] = entry.meta["event"]
                elif _reads(task, "event"):
                    self._lack(task, "the event that a signal or a supply stood for")
        else:
            outcome["error"] = self._answered_error(task, entry)
        if isinstance(action, External) and (actor := entry.meta.get("actor")):
            outcome["actor"] = actor
            # The sender's groups are not recorded, and an admin needs none.
            if actor != people.LINK.actor and not action.event:
                outcome["admin"] = True
        return outcome

    def _answered_error(self, task: Task, entry: RecordedEntry) -> Json:
        raises = task.action.raises if isinstance(task.action, External) else None
        error: dict[str, Json] = {"code": entry.code, "message": entry.message or entry.code}
        if schema := (raises or {}).get(entry.code or ""):
            stored: Any = [self._instance.values.get(slot) or {} for slot in slots.ERRORS]
            same = (one for one in stored if one.get("task") == task.id)
            data = next((one["data"] for one in same if one["code"] == entry.code), MASK)
            if data == MASK:
                self._lack(task, f"the data of its error {entry.code}")
            error["data"] = self._filled(data, schema)
        return error

    def _error(self, entry: RecordedEntry) -> Json:
        return {"code": entry.code, "message": entry.message} if entry.message else entry.code

    def _kept(self, task: Task) -> dict[str, Any]:
        """Return the members of `self` that the task's output copied, and so has kept."""
        source = task.output.source if task.output else None
        stored = self._instance.values.get(slots.task_output(task.id))
        pairs = [(source, stored)]
        if isinstance(source, dict) and isinstance(stored, dict):
            pairs = [(one, stored.get(key)) for key, one in source.items()]
        kept: dict[str, Any] = {}
        for written, value in pairs:
            if value is None or not (copy := isinstance(written, str) and _COPY.fullmatch(written)):
                continue
            if copy[1]:
                kept[copy[1]] = value
            elif isinstance(members := kept.get(copy[2], {}), dict):
                kept[copy[2]] = members | {copy[3] or copy[4]: value}
        return kept

    def _filled(self, value: Json, schema: Schema | None) -> Json:
        return filled(value, schema, self._variant)

    def _lack(self, task: Task, what: str) -> None:
        process = dumps(self._instance.definition.name)
        self._gaps.append(f"task {dumps(task.id)} of {process}: {what}")


def _is_whole(entry: RecordedEntry) -> bool:
    return entry.data is not None and not entry.meta.get("truncated")


def _what_is_missing(entry: RecordedEntry, what: str) -> str:
    if entry.meta.get("truncated"):
        return f"{what}, which was cut in the log"
    return f"{what}, which is not logged without a schema" if entry.data is None else what


def _value(entry: RecordedEntry, otherwise: Json) -> Json:
    """Return the value that the entry logged, if it holds all of it."""
    if _is_whole(entry):
        with suppress(InvalidJson):
            return decode((entry.data or "").encode())
    return otherwise


def _reads(task: Task, member: str, *, but_for_output: bool = False) -> bool:
    readers = [
        None if but_for_output else task.output,
        task.assignments,
        task.undo,
        *(arm.case for arm in task.switch),
    ]
    wanted = [("self", member), ("self", None)]
    return any(not one.reads.isdisjoint(wanted) for one in readers if one)
