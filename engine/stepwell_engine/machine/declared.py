"""The secrets that a definition declares: the marks of values as they enter an instance."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from stepwell_engine.machine import marks, slots
from stepwell_engine.machine.credential_sources import sources_of
from stepwell_engine.machine.marks import InstanceMarks, Marks
from stepwell_schema.checker import infer
from stepwell_schema.checker.actions import result_of
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import Action, Definition, External, Fetch, Task, status_patterns
from stepwell_schema.expressions import Template
from stepwell_schema.schemas import Schema
from stepwell_schema.types import SchemaTypes, Type, holds_secret
from stepwell_schema.types.model import NEVER, record
from stepwell_schema.values import Json, dumps

_types: WeakKeyDictionary[Definition, SchemaTypes | None] = WeakKeyDictionary()


def has_secrets(definition: Definition) -> bool:
    if definition not in _types:
        text = dumps(definition.document)
        marked = '"secret":true' in text or '"format":"password"' in text
        actions = (task.action for task in definition.all_tasks.values())
        sends_credentials = any(isinstance(one, Fetch) and one.has_credentials for one in actions)
        _types[definition] = SchemaTypes() if marked or sends_credentials else None
    return _types[definition] is not None


def input_marks(definition: Definition, value: Json) -> Marks:
    by_schema = marks.of_type(_type_of(definition, definition.input_schema), value)
    return marks.union([by_schema, sources_of(definition).input])


def variable_marks(definition: Definition, value: Json) -> Marks:
    schema = definition.variables.schema if definition.variables else None
    by_schema = marks.of_type(_type_of(definition, schema), value)
    return marks.union([by_schema, sources_of(definition).variables])


def result_marks(definition: Definition, task: Task, own: dict[str, Json]) -> Marks:
    """The marks of `self`, which holds an action's result."""
    type_ = record(result=_result_type(definition, task.action, own.get("status")))
    credentials = sources_of(definition).results.get(task.id, False)
    return marks.union([marks.of_type(type_, own), credentials])


def error_marks(definition: Definition, action: Action | None, error: dict[str, Any]) -> Marks:
    type_ = NEVER
    if "data" in error and isinstance(action, Fetch):
        type_ = _result_type(definition, action, int(error["code"].removeprefix("http.")))
    elif isinstance(action, External):
        type_ = _type_of(definition, (action.raises or {}).get(error["code"]))
    return marks.of_type(record(data=type_), error)


def reply_has_secrets(definition: Definition, task: Task) -> bool:
    """Whether what the task gets back may hold a credential, or a secret that a schema marks."""
    if task.id in sources_of(definition).results:
        return True
    action = task.action
    schemas = action.responses.values() if isinstance(action, Fetch) else ()
    types = [_result_type(definition, action, None), *(_type_of(definition, s) for s in schemas)]
    return any(map(holds_secret, types))


def config_secrets(definition: Definition, environ: Mapping[str, str]) -> dict[str, Json]:
    """The value of each secret variable, by its name."""
    if not definition.config:
        return {}
    credentials, variables = sources_of(definition).config, definition.config.variables
    secret = [one for one in variables if one.secret or marks.member(credentials, one.name)]
    try:
        config = definition.config.resolve(environ)
    except ConfigError:
        # The failure must still be reported, so all that the variables might be is hidden.
        return {one.name: [environ.get(name) for name in one.environment_names] for one in secret}
    return {variable.name: config[variable.name] for variable in secret}


def inferred_marks(definition: Definition, task: str, values: Mapping[str, Any]) -> InstanceMarks:
    """The marks of an instance that has stored none, from the types of its version."""
    inference, action = infer(definition), definition.all_tasks[task].action
    types = {slots.task_output(name): type_ for name, type_ in inference.outputs.items()}
    types[slots.INPUT] = _type_of(definition, definition.input_schema)
    types[slots.OUTPUT] = inference.output or NEVER
    exported = [definition.output, *(one.output for one in definition.tasks.values())]
    if isinstance(action, External) and action.input:
        types[slots.EXTERNAL_INPUT] = inference.type_of(action.input)
        exported.append(action.input)
    found = {slot: marks.of_type(types.get(slot, NEVER), value) for slot, value in values.items()}
    for slot in slots.ERRORS:
        if error := values.get(slot):
            found[slot] = error_marks(definition, definition.all_tasks[error["task"]].action, error)
    return InstanceMarks(
        {slot: one for slot, one in found.items() if one},
        exports_errors=any(map(reads_error_text, filter(None, exported))),
    )


def reads_error_text(template: Template) -> bool:
    return not template.reads.isdisjoint(("error", name) for name in (None, "message", "data"))


def _result_type(definition: Definition, action: Action | None, status: Json) -> Type:
    if isinstance(action, Fetch):
        patterns = status_patterns(status) if isinstance(status, int) else ()
        declared = (action.responses[one] for one in patterns if one in action.responses)
        return _type_of(definition, next(declared, action.result_schema))
    types = _types[definition] if has_secrets(definition) else None
    return result_of(action, types) if types else NEVER


def _type_of(definition: Definition, schema: Schema | None) -> Type:
    types = _types[definition] if has_secrets(definition) else None
    return types.of(schema) if types and schema else NEVER
