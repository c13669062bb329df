"""Takes out the secrets that are written in a definition: defaults, and literal credentials."""

from collections.abc import Iterator, Mapping

from stepwell_engine.exporting.stand_ins import TEXT, filled_part, shape_of
from stepwell_engine.machine import marks
from stepwell_engine.machine.actions.joins import members
from stepwell_engine.machine.credential_sources import sources_of
from stepwell_engine.machine.declared import has_secrets
from stepwell_engine.machine.marks import ELEMENTS, Marks
from stepwell_engine.machine.scrubbing import MASK
from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    Definition,
    External,
    Fetch,
    Rules,
    Task,
    load_definition,
)
from stepwell_schema.schemas import Choice, Node, Schema, Shape
from stepwell_schema.values import Json, canonical, dumps

_Replacements = Mapping[tuple[str, str], Json]
"""By the key under which a value is written, and the value as text."""


def without_secrets(definition: Definition) -> Definition:
    """Return the definition with a stand-in for each secret in its text."""
    if not has_secrets(definition):
        return definition
    replacements = _secret_defaults(definition) | dict(_literal_credentials(definition))
    if not replacements:
        return definition
    return load_definition(_replaced(definition.document, replacements))


def _replaced(value: Json, replacements: _Replacements) -> Json:
    if isinstance(value, list):
        return [_replaced(one, replacements) for one in value]
    if not isinstance(value, dict):
        return value
    keys = {key for key, _ in replacements}
    return {
        key: replacements[key, text]
        if key in keys and (key, text := canonical(one)) in replacements
        else _replaced(one, replacements)
        for key, one in value.items()
    }


def _literal_credentials(definition: Definition) -> Iterator[tuple[tuple[str, str], Json]]:
    for action in (task.action for task in definition.all_tasks.values()):
        for key, template in action.secret_templates.items() if isinstance(action, Fetch) else ():
            if template.is_constant and template.source:
                yield (key, canonical(template.source)), TEXT


def _secret_defaults(definition: Definition) -> dict[tuple[str, str], Json]:
    secret, public = dict[tuple[str, str], Json](), set[tuple[str, str]]()
    for node, marked in _nodes(definition):
        if node.default is not None:
            place = "default", canonical(node.default)
            masked = _masked(node.default, node, marked)
            if masked == node.default:
                public.add(place)
            elif place not in secret:
                secret[place] = filled_part(masked, node)
    # A limit of 5 must not change because a secret is 5 too. Text is not alike by chance.
    return {place: one for place, one in secret.items() if place not in public or '"' in place[1]}


def _masked(value: Json, node: Node | None, marked: Marks) -> Json:
    if marked is True or (node and node.secret):
        # A flag or an empty value gives nothing away, and a run may depend on it.
        return MASK if value and value is not True else value
    if not isinstance(value, list | dict):
        return value
    shape = shape_of(node, value) or Shape()
    if isinstance(value, list):
        inner = marks.member(marked, ELEMENTS)
        return [_masked(one, shape.element(n), inner) for n, one in enumerate(value)]
    return {
        key: _masked(one, [*shape.members(key), None][0], marks.member(marked, key))
        for key, one in value.items()
    }


def _nodes(definition: Definition) -> Iterator[tuple[Node, Marks]]:
    """Yield each part of each schema, with the marks that it gets from outside."""
    waiting = [(schema.node, marked) for schema, marked in _schemas(definition) if schema]
    seen = set()
    while waiting:
        node, marked = waiting.pop()
        if (identity := (node, dumps(marked))) in seen:
            continue
        seen.add(identity)
        yield node, marked
        if isinstance(node, Choice):
            waiting += [(arm, marked) for arm in node.arms]
            continue
        marked = node.secret or marked
        waiting += [(one, marks.member(marked, key)) for key, one in node.properties.items()]
        rest = (*node.prefix, node.items, node.additional, *(one for _, one in node.patterns))
        waiting += [(one, marks.member(marked, ELEMENTS)) for one in rest if one]


def _schemas(definition: Definition) -> Iterator[tuple[Schema | None, Marks]]:
    sources = sources_of(definition)
    yield definition.input_schema, sources.input
    yield definition.config.schema if definition.config else None, sources.config
    yield definition.variables.schema if definition.variables else None, sources.variables
    for task in definition.all_tasks.values():
        marked = marks.member(sources.results.get(task.id, False), "result")
        yield from ((schema, marked) for schema in _result_schemas(task))


def _result_schemas(task: Task) -> list[Schema | None]:
    match action := task.action:
        case Fetch():
            return [action.result_schema, *action.responses.values()]
        case External():
            return [action.result_schema, *(action.raises or {}).values()]
        case Rules():
            return [action.result_schema]
        case Child() | ChildMap() | ChildList():
            return [one.result_schema for one in members(action, 1)]
    return []
