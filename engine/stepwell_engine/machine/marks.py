"""Which parts of a definition's values are secret."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from stepwell_engine.machine import slots
from stepwell_schema.checker import Inference, infer
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import Definition, External, Fetch, status_patterns
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.schemas import Schema
from stepwell_schema.types import Type, holds_secret, mask
from stepwell_schema.values import Json, dumps

Source: TypeAlias = Template | Schema


@dataclass(frozen=True, slots=True)
class Marks:
    slots: Mapping[str, Type]
    """The types of the slots that can hold a secret."""
    exports_errors: bool
    """Whether an output may copy what a remote said, in which no type marks a secret."""
    inference: Inference
    _types: dict[Source, Type | None] = field(default_factory=dict)

    def secret_type(self, source: Source | None) -> Type | None:
        """The type of a template or schema, if it can hold a secret."""
        if source is None:
            return None
        if source not in self._types:
            if isinstance(source, Schema):
                type_ = self.inference.type_of_schema(source)
            else:
                type_ = self.inference.type_of(source)
            self._types[source] = type_ if holds_secret(type_) else None
        return self._types[source]

    def mask(self, slot: str, value: Json) -> Json:
        return mask(self.slots[slot], value) if slot in self.slots else value


_known: WeakKeyDictionary[Definition, Marks | None] = WeakKeyDictionary()


def marks_of(definition: Definition) -> Marks | None:
    """None for a definition with no secret, whose types are then never inferred."""
    if definition not in _known:
        marked = '"secret":true' in dumps(definition.document)
        _known[definition] = _read_marks(definition) if marked else None
    return _known[definition]


def _read_marks(definition: Definition) -> Marks:
    inference = infer(definition)
    types = {slots.task_output(task): type_ for task, type_ in inference.outputs.items()}
    if definition.input_schema:
        types[slots.INPUT] = inference.type_of_schema(definition.input_schema)
    if inference.output is not None:
        types[slots.OUTPUT] = inference.output
    exported = [definition.output, *(task.output for task in definition.tasks.values())]
    return Marks(
        {slot: type_ for slot, type_ in types.items() if holds_secret(type_)},
        exports_errors=any(
            root == "error" and member in (None, "message", "data")
            for template in filter(None, exported)
            for root, member in template.reads
        ),
        inference=inference,
    )


def error_schema(definition: Definition, error: Any) -> Schema | None:
    """The schema that was declared for the `data` of a stored error."""
    if not error or "data" not in error:
        return None
    action = definition.tasks[error["task"]].action
    if isinstance(action, Fetch):
        patterns = status_patterns(int(error["code"].removeprefix("http.")))
        return next((action.responses[p] for p in patterns if p in action.responses), None)
    return (action.raises or {}).get(error["code"]) if isinstance(action, External) else None


def config_secrets(definition: Definition, environ: Mapping[str, str]) -> list[Json]:
    if not definition.config:
        return []
    secret = [variable for variable in definition.config.variables if variable.secret]
    try:
        config = definition.config.resolve(environ)
    except ConfigError:
        # The failure must still be reported, so all that the variables might be is hidden.
        return [environ.get(name) for variable in secret for name in variable.environment_names]
    return [config[variable.name] for variable in secret]


def computed_secrets(
    node: nodes.TemplateNode, value: Json, masked: Json
) -> "Iterator[Json | Template]":
    """What a template made out of secrets: a value, or a block of text that gives one.

    Of text, only the blocks that compute count, so `Key ${ config.key }` can read `Key ***`.
    """
    if masked == value:
        return
    if isinstance(node, nodes.Text):
        for part in node.parts:
            if not isinstance(part, str) and not _is_path(part):
                yield Template(node.source, nodes.TypedLeaf(node.path, node.source, part))
    elif isinstance(value, dict) and isinstance(masked, dict):
        members = node.members if isinstance(node, nodes.ObjectTemplate) else {}
        for key, member in value.items():
            yield from computed_secrets(members.get(key, node), member, masked.get(key))
    elif isinstance(value, list) and isinstance(masked, list):
        items = node.items if isinstance(node, nodes.ArrayTemplate) else [node] * len(value)
        for item, member, masked_member in zip(items, value, masked, strict=True):
            yield from computed_secrets(item, member, masked_member)
    else:
        yield value


def _is_path(expression: nodes.Expression) -> bool:
    while isinstance(expression, nodes.Member):
        expression = expression.target
    return isinstance(expression, nodes.Name)
