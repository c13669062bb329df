"""Describe a definition's input and outputs as JSON Schemas, for the reply to a validation."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Annotated, Any

from msgspec import convert

from stepwell_engine.records import (
    JsonSchema,
    Name,
    Object,
    Record,
    TaskWarning,
    Warnings,
    about,
)
from stepwell_engine.warnings import find_warnings
from stepwell_schema.checker import infer
from stepwell_schema.definition import (
    Action,
    Child,
    ChildList,
    ChildMap,
    Definition,
    External,
    Fetch,
    Rules,
)
from stepwell_schema.expressions import Template
from stepwell_schema.schemas import Schema
from stepwell_schema.types import Type, json_schemas
from stepwell_schema.values import dumps, loads


class TaskTypes(Record):
    action_type: str
    input: JsonSchema = None
    output: JsonSchema = None


class InferredTypes(Record, kw_only=True, rename={"defs": "$defs"}):
    """The types of each definition, in the order of the request."""

    process: Name
    process_input: JsonSchema = None
    tasks: Annotated[dict[str, TaskTypes], about(example={"approve": {"action_type": "external"}})]
    process_output: JsonSchema = None
    defs: dict[str, JsonSchema] | None = None
    warnings: Warnings = None


def warnings_of(definition: Definition) -> list[TaskWarning] | None:
    return [
        TaskWarning(one.kind, one.task, one.message) for one in find_warnings(definition)
    ] or None


def describe_types(definition: Definition) -> InferredTypes:
    """Describe a definition that has passed the checks, and whose shape is therefore known."""
    inference = infer(definition)
    reply: Object = {"process": definition.name}
    defs = {}
    if definition.input_schema:
        reply["process_input"] = _as_written(definition.input_schema)
        defs = reply["process_input"].pop("$defs", {})

    # Each type, after the object and key that its schema goes to. They share one `$defs`.
    slots: list[tuple[Object, str, Type]] = []
    if inference.output is not None:
        slots.append((reply, "process_output", inference.output))
    document: Any = definition.document
    reply["tasks"] = {}
    for task in definition.all_tasks.values():
        action = reduce(getitem, task.path, document).get("action") or {}
        described = reply["tasks"][task.id] = {"action_type": action.get("type", "")}
        for holder, key, template in _inputs(task.action, described):
            if template is not None:
                slots.append((holder, key, inference.type_of(template)))
        if task.id in inference.outputs:
            slots.append((described, "output", inference.outputs[task.id]))

    schemas, inferred_defs = json_schemas([found for _, _, found in slots], taken=defs)
    for (holder, key, _), schema in zip(slots, schemas, strict=True):
        holder[key] = schema
    if defs or inferred_defs:
        reply["$defs"] = defs | inferred_defs
    types = convert(reply, InferredTypes)
    types.warnings = warnings_of(definition)
    return types


def _as_written(schema: Schema) -> Object:
    """Return the schema with references that resolve against the reply's `$defs`."""
    text = dumps(schema.standalone(names_only=True))
    written = loads(text.replace('"$ref":"#/components/schemas/', '"$ref":"#/$defs/'))
    return {k: v for k, v in written.items() if k != "$id"} if isinstance(written, dict) else {}


def _inputs(
    action: Action | None, described: Object
) -> Iterator[tuple[Object, str, Template | None]]:
    """Yield each template that the action sends, after the object and key for its schema."""
    match action:
        case Fetch():
            yield described, "input", action.body or action.form
        case Child() | External() | Rules():
            yield described, "input", action.input
        case ChildList():
            yield described, "input", action.over
        case ChildMap():
            given = {key: child.input for key, child in action.children.items() if child.input}
            if given:
                properties: Object = {}
                described["input"] = {
                    "type": "object",
                    "properties": properties,
                    "required": list(given),
                }
                yield from ((properties, key, template) for key, template in given.items())
