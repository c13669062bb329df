"""Report what registration would refuse in a stored definition, and what runs differently.

The differences are from the first release. Only documents are read, so the review also works on
those of a server that has not been upgraded yet.
"""

from collections.abc import Callable, Iterator

from stepwell_engine.machine.actions.fetch_body import escapes_values
from stepwell_schema.checker import check_types, infer
from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    ChildRef,
    Definition,
    External,
    Fetch,
    Rules,
    Task,
    check_children,
    load_definition,
    read_definition,
)
from stepwell_schema.expressions import Template
from stepwell_schema.expressions.blocks import kinds_of_pieces
from stepwell_schema.problems import Path, Problem, place_text
from stepwell_schema.schemas import Node, Schema, shapes_within
from stepwell_schema.types.model import holds_secret
from stepwell_schema.values import Json

FindChild = Callable[[ChildRef], Definition | None]

_URL = "a `${ }` after the start of the URL is percent-encoded, or held to what a host can be"
_BODY = "each `${ }` is escaped for the `Content-Type`"
_UNPARSED = "a reply that nothing declares or reads is accepted unparsed, with no `output.parse`"
_TIMEOUT = "a timeout before anything was sent is `pre.timeout`, which no rule here catches"
_RETRY_AFTER = "`Retry-After` is honoured up to a day, since the rule has no `max_delay`"
_COUNTERS = "each rule counts its own retries, so there can be more attempts in all"
_BARE_OBJECT = "an object with no `properties` or `required` is kept whole"
_PASSWORD = "`format: password` makes the value a secret, so it is masked"
_FORMAT = "a caller's text is refused unless it has its `format`: date, date-time, email or uuid"
_SECRET_GIVEN = "a secret in it stays masked where it is passed to"
_SECRET_RETURNED = "a secret in the child's output stays masked here"


def refusals_of(document: Json, find: FindChild | None = None) -> list[Problem]:
    """Return what registration would refuse today. Children are checked only with `find`."""
    definition, problems = read_definition(document)
    definition = definition or load_definition(document)
    problems += check_types(definition, find or (lambda _: None))
    return problems + (check_children(definition, find) if find else [])


def review_definition(document: Json, find: FindChild | None = None) -> list[str]:
    """Return a line for each refusal and difference. Children are checked only with `find`."""
    definition = read_definition(document)[0] or load_definition(document)
    ids = {task.index: task.id for task in definition.tasks.values()}

    def place(path: Path) -> str:
        return place_text(path, ids.get(int(path[1])) if path[0] == "tasks" else None)

    return [
        *(f"would be refused: {problem}" for problem in refusals_of(document, find)),
        *(
            f"runs differently: {place(path)}: {how}"
            for path, how in _differences(definition, find)
        ),
    ]


def _differences(definition: Definition, find: FindChild | None) -> Iterator[tuple[Path, str]]:
    document = definition.document if isinstance(definition.document, dict) else {}
    for key in ("$defs", "input_schema", "config_schema"):
        yield from _passwords(document.get(key), (key,))
    yield from _formats(definition)
    # Shared by all the schemas, so that one in `$defs` is walked once and told at its first use.
    seen: set[Node] = set()
    if definition.input_schema and _has_bare_object(definition.input_schema, seen):
        yield ("input_schema",), _BARE_OBJECT
    for task in definition.tasks.values():
        found = [*_in_schemas(task, seen), *_in_secrets(definition, task, find)]
        if isinstance(task.action, Fetch):
            found += _in_fetch(task, task.action)
        if sum(rule.retry is not None for rule in task.on_error) > 1:
            found.append((("on_error",), _COUNTERS))
        yield from ((("tasks", task.index, *path), how) for path, how in found)


def _in_fetch(task: Task, action: Fetch) -> Iterator[tuple[Path, str]]:
    def rule_for(code: str) -> int | None:
        return next((n for n, rule in enumerate(task.on_error) if rule.matches(code)), None)

    if "value" in kinds_of_pieces(action.url)[1:]:
        yield ("action", "url"), _URL
    if escapes_values(action):
        yield ("action", "body"), _BODY
    has_schemas = action.result_schema or (
        action.declares_result and all(action.responses.values())
    )
    is_json = action.response_format == "json"
    if is_json and not has_schemas and (index := rule_for("output.parse")) is not None:
        yield ("on_error", index), _UNPARSED
    if (index := rule_for("http.timeout")) is not None and rule_for("pre.timeout") is None:
        yield ("on_error", index), _TIMEOUT
    for index, rule in enumerate(task.on_error):
        is_uncapped = rule.retry and rule.retry.max_delay_ms is None
        if is_uncapped and index in (rule_for("http.429"), rule_for("http.503")):
            yield ("on_error", index, "retry"), _RETRY_AFTER


def _in_schemas(task: Task, seen: set[Node]) -> Iterator[tuple[Path, str]]:
    action = task.action
    schemas: dict[Path, Schema | None] = {
        (*path, "result_schema"): part.result_schema for path, part in _parts(task)
    }
    if isinstance(action, Fetch):
        schemas |= {("action", "responses", key): one for key, one in action.responses.items()}
    if isinstance(action, External):
        schemas |= {("action", "raises", key): one for key, one in (action.raises or {}).items()}
    for path, schema in schemas.items():
        if schema:
            yield from _passwords(schema.document, path)
            if _has_bare_object(schema, seen):
                yield path, _BARE_OBJECT


def _in_secrets(
    definition: Definition, task: Task, find: FindChild | None
) -> Iterator[tuple[Path, str]]:
    def is_secret(template: Template | None) -> bool:
        return template is not None and holds_secret(infer(definition).type_of(template))

    for path, part in _parts(task):
        if isinstance(part, Child | Rules) and is_secret(part.input):
            yield (*path, "input"), _SECRET_GIVEN
        if isinstance(part, ChildList) and is_secret(part.over):
            yield (*path, "over"), _SECRET_GIVEN
        child = find(part.process) if find and isinstance(part, Child | ChildList) else None
        if child and (output := infer(child).output) and holds_secret(output):
            yield path, _SECRET_RETURNED


def _parts(task: Task) -> Iterator[tuple[Path, Fetch | External | Rules | Child | ChildList]]:
    """The action, or each child of a `child_map`, with its path from the task."""
    if isinstance(task.action, ChildMap):
        yield from ((("action", "children", k), c) for k, c in task.action.children.items())
    elif isinstance(task.action, Fetch | External | Rules | Child | ChildList):
        yield ("action",), task.action


def _has_bare_object(schema: Schema, seen: set[Node]) -> bool:
    # A list, so that every shape is marked as seen.
    shapes = list(shapes_within(schema.node, seen))
    return any(shape.is_bare_object for shape in shapes)


def _formats(definition: Definition) -> Iterator[tuple[Path, str]]:
    """Tell of each schema of an input or an answer that has a format which is now checked."""
    schemas: dict[Path, Schema | None] = {("input_schema",): definition.input_schema}
    for task in definition.tasks.values():
        if isinstance(action := task.action, External):
            place = ("tasks", task.index, "action")
            schemas[*place, "result_schema"] = action.result_schema
            schemas |= {
                (*place, "raises", code): one for code, one in (action.raises or {}).items()
            }
    seen: set[Node] = set()
    for path, schema in schemas.items():
        shapes = list(shapes_within(schema.node, seen)) if schema else []
        if any(shape.assertions.formats for shape in shapes):
            yield path, _FORMAT


def _passwords(schema: Json, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(schema, dict):
        if schema.get("format") == "password" and schema.get("secret") is not True:
            yield path, _PASSWORD
        for key, member in schema.items():
            yield from _passwords(member, (*path, key))
    elif isinstance(schema, list):
        for index, member in enumerate(schema):
            yield from _passwords(member, (*path, index))
