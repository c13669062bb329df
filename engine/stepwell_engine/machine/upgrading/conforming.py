"""Conforming stored values to a new version. Each function returns the value, or raises `Mismatch`.

Defaults are filled in. Keys that the version does not declare are kept, so that a move back loses
nothing.
"""

from typing import Any

from stepwell_engine.machine.upgrading.move import Move
from stepwell_schema.checker.expectations import reads_after_action
from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    External,
    Fetch,
    Rules,
    Task,
    status_patterns,
)
from stepwell_schema.schemas import Mismatch, Schema, shapes_within
from stepwell_schema.types.shape import require_shape
from stepwell_schema.values import Json


def to_schema(schema: Schema | None, value: Json) -> Json:
    if schema is None:
        return value
    try:
        return _with_dropped_keys(schema.conform(value), value)
    except Mismatch as mismatch:
        # The value may be a secret that this schema does not know of.
        mismatch.hide_keys({name for one in shapes_within(schema.node) for name in one.properties})
        raise


def _with_dropped_keys(cleaned: Json, given: Json) -> Json:
    if cleaned is given:
        return given
    if isinstance(cleaned, dict) and isinstance(given, dict):
        return given | {k: _with_dropped_keys(v, given.get(k, v)) for k, v in cleaned.items()}
    if isinstance(cleaned, list) and isinstance(given, list):
        return [_with_dropped_keys(*pair) for pair in zip(cleaned, given, strict=True)]
    return cleaned


def variables(move: Move, stored: dict[str, Json] | None) -> Json:
    declared, earlier, stored = move.new.variables, move.old.variables, stored or {}
    if declared is None:
        return stored
    # Where a version gives a variable no default, null means that it has not been set.
    with_defaults = declared.defaults.keys() & (earlier.defaults if earlier else ())
    given = {
        name: value
        for name, value in stored.items()
        if name in declared.initial and (value is not None or name in with_defaults)
    }
    conformed = to_schema(declared.schema, declared.defaults | given)
    assert isinstance(conformed, dict)
    return stored | declared.initial | conformed


def result(move: Move, task: Task, value: Json, status: Json = None) -> Json:
    """Conform an action's result. `status` is that of a fetch's reply, if it is known."""
    if task.side or task.action is None:
        return value
    value = _to_result_schema(task, value, status)
    require_shape(move.expected.results[task.id], value)
    return value


def _to_result_schema(task: Task, value: Json, status: Json) -> Json:
    match action := task.action:
        case Fetch():
            return to_schema(_reply_schema(action, status), value)
        case External() | Rules() | Child():
            return to_schema(action.result_schema, value)
        case ChildList(join="all" | "fail_fast") if isinstance(value, list):
            return [to_schema(action.result_schema, output) for output in value]
        case ChildMap(join="all" | "fail_fast") if isinstance(value, dict):
            schemas = {key: child.result_schema for key, child in action.children.items()}
            return {key: to_schema(schemas.get(key), output) for key, output in value.items()}
    return value


def _reply_schema(action: Fetch, status: Json) -> Schema | None:
    if isinstance(status, int):
        declared = (key for key in status_patterns(status) if key in action.responses)
        return next((action.responses[key] for key in declared), action.result_schema)
    successes = [schema for key, schema in action.responses.items() if key.startswith("2")]
    return successes[0] if len(successes) == 1 else action.result_schema


def was_discarded(old: Task, new: Task, value: Json) -> bool:
    """Whether the new task reads a result that the old one had no use for, and so did not keep."""
    is_optional = isinstance(old.action, (Fetch, Child, ChildList, ChildMap))
    return value is None and is_optional and _reads_result(new) and not _reads_result(old)


def _reads_result(task: Task) -> bool:
    return not reads_after_action(task).isdisjoint([("self", "result"), ("self", None)])


def output(move: Move, name: str, value: Json) -> Json:
    """Conform the stored output of the task with this new id."""
    task = move.new.tasks[name]
    value = _to_copied_schemas(move, task, task.output.source if task.output else None, value)
    require_shape(move.expected.output_type(name), value)
    return value


def _to_copied_schemas(move: Move, task: Task, source: Json, value: Json) -> Json:
    """Conform each part of an output that its template copies whole from a value with a schema."""
    if isinstance(source, dict) and isinstance(value, dict):
        return {k: _to_copied_schemas(move, task, source.get(k), v) for k, v in value.items()}
    copied = "".join(source.split()) if isinstance(source, str) else None
    if copied == "$:self.result":
        return _to_result_schema(task, value, None)
    return to_schema(move.new.input_schema, value) if copied == "$:input" else value


def error_data(task: Task, code: str, holder: dict[str, Json]) -> dict[str, Json]:
    """Conform the `data` in `holder`, which belongs to the task's error with this code."""
    action, status, schema = task.action, code.removeprefix("http."), None
    if isinstance(action, External):
        schema = (action.raises or {}).get(code)
    elif isinstance(action, Fetch) and "data" in holder and status.isdecimal():
        patterns = [key for key in status_patterns(int(status)) if key in action.responses]
        schema = action.responses[patterns[0]] if patterns else None
    return holder | {"data": to_schema(schema, holder.get("data"))} if schema else holder


def entry_error(move: Move, task: str, error: Any) -> Any:
    """Conform the `error` that a task sees. Its member `task` has been renamed already."""
    if wanted := move.expected.error_type(task):
        if error and error["task"] in move.new.tasks:
            error = error_data(move.new.tasks[error["task"]], error["code"], error)
        require_shape(wanted, error)
    return error
