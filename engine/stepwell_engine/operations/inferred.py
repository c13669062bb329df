"""What validate tells of a definition: the JSON Schemas of its input and outputs."""

from collections.abc import Iterator
from typing import Any

from stepwell_engine.operations.replies import Reply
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


def describe_types(definition: Definition) -> Reply:
    """The definition has passed the checks, so the shape of its document is known."""
    inference = infer(definition)
    reply: Reply = {"process": definition.name}
    defs = {}
    if definition.input_schema:
        reply["process_input"] = _as_written(definition.input_schema)
        defs = reply["process_input"].pop("$defs", {})

    # Each type, after the object and key that its schema goes to. They share one `$defs`.
    slots: list[tuple[Reply, str, Type]] = []
    if inference.output is not None:
        slots.append((reply, "process_output", inference.output))
    document: Any = definition.document
    reply["tasks"] = {}
    for task in definition.tasks.values():
        action = document["tasks"][task.index].get("action") or {}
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
    return reply


def _as_written(schema: Schema) -> Reply:
    """With references that resolve in the reply: not by their alias, nor against an `$id`."""
    text = dumps(schema.standalone(names_only=True))
    written = loads(text.replace('"$ref":"#/components/schemas/', '"$ref":"#/$defs/'))
    return {k: v for k, v in written.items() if k != "$id"} if isinstance(written, dict) else {}


def _inputs(
    action: Action | None, described: Reply
) -> Iterator[tuple[Reply, str, Template | None]]:
    """What the action sends, and the place for its schema."""
    match action:
        case Fetch():
            yield described, "input", action.body
        case Child() | External() | Rules():
            yield described, "input", action.input
        case ChildList():
            yield described, "input", action.over
        case ChildMap():
            given = {key: child.input for key, child in action.children.items() if child.input}
            if given:
                properties: Reply = {}
                described["input"] = {
                    "type": "object",
                    "properties": properties,
                    "required": list(given),
                }
                yield from ((properties, key, template) for key, template in given.items())
