"""From a document to a `Definition`."""

from collections.abc import Mapping

from stepwell_schema.config import compile_config
from stepwell_schema.definition import keys
from stepwell_schema.definition.choices import read_holds_failures, read_priority
from stepwell_schema.definition.deadline import read_instance_timeout
from stepwell_schema.definition.error_codes import check_patterns
from stepwell_schema.definition.fields import check_name, read_fields
from stepwell_schema.definition.labels import read_labels
from stepwell_schema.definition.locks import read_lock
from stepwell_schema.definition.model import Definition, Task
from stepwell_schema.definition.side_tasks import read_on_end
from stepwell_schema.definition.tasks import read_tasks, task_place
from stepwell_schema.definition.variables import read_variables
from stepwell_schema.problems import Problem, Problems
from stepwell_schema.schemas import compile_defs
from stepwell_schema.values import InvalidJson, Json, check_limits, dumps

MAX_TASKS = 10_000
# A parent's wildcard patterns are each tried on each raise code of its child.
MAX_RAISE_CODES = 1000
MAX_WILDCARD_PATTERNS = 1000
# Each is a queue for `stepwell dev` to watch.
MAX_POOLS = 100


def read_definition(document: Json) -> tuple[Definition | None, list[Problem]]:
    """Compile a submitted document, and find every problem that it shows by itself.

    Beside problems the definition is a best effort that must not be run. It is None if the
    document has no usable name or tasks, or is too large to read.
    """
    problems = Problems()
    _check_size(document, problems)
    definition = None if problems.found else _read(document, problems)
    if definition:
        check_patterns(definition.tasks.values(), problems)
    return definition, problems.found


def load_definition(document: Json) -> Definition:
    """Compile a stored document. Nothing is refused, so a stricter release strands no instance."""
    definition = _read(document, Problems())
    if definition is None:
        raise ValueError("the document is not a definition: it has no name or no tasks")
    return definition


def _check_size(document: Json, problems: Problems) -> None:
    tasks = document.get("tasks") if isinstance(document, dict) else None
    if isinstance(tasks, list) and len(tasks) > MAX_TASKS:
        problems.at("tasks").add(
            f"has more than the limit of {MAX_TASKS} tasks; move some into child processes"
        )
    try:
        check_limits(document)
    except InvalidJson as error:
        problems.add(str(error))


def _read(document: Json, problems: Problems) -> Definition | None:
    fields = read_fields(document, keys.DEFINITION, problems)
    if fields is None:
        return None
    name = fields.text("name") or ""
    check_name(name, fields.at("name"))
    defs = compile_defs(fields.values.get("$defs"), fields.at("$defs"))
    input_schema = fields.schema("input_schema", defs)
    config = None
    if "config_schema" in fields.values:
        config = compile_config(fields.values["config_schema"], name, fields.at("config_schema"))
    variables, labels = read_variables(fields, defs), read_labels(fields)
    tasks = read_tasks(fields, defs)
    _check_codes(tasks, problems)
    pools = {one.pool for task in tasks.values() for one in (task, *task.side_tasks)}
    if on_end := read_on_end(fields, defs):
        pools.add(on_end.pool)
        if namesake := tasks.get(on_end.id):
            task_place(problems, namesake.index, namesake.id).at("id").add(
                '"on_end" is the name of the definition\'s `on_end`; choose another id'
            )
    if len(pools) > MAX_POOLS:
        problems.at("tasks").add(f"use more than the limit of {MAX_POOLS} different pools")
    output = fields.template("output")
    timeout, holds_failures = read_instance_timeout(fields), read_holds_failures(fields)
    priority, lock = read_priority(fields), read_lock(fields)
    if not name or not tasks:
        return None
    return Definition(
        name,
        tasks,
        input_schema,
        config,
        output,
        document,
        variables,
        labels,
        timeout=timeout,
        holds_failures=holds_failures,
        on_end=on_end,
        priority=priority,
        lock=lock,
    )


def _check_codes(tasks: Mapping[str, Task], problems: Problems) -> None:
    stops = [(task, path, stop) for task in tasks.values() for path, stop in task.stops()]
    raised = {stop.code for _, _, stop in stops if stop.kind == "raise"}
    for task, path, stop in stops:
        if stop.kind == "panic" and stop.code in raised:
            task_place(problems, task.index, task.id).at(*path, "code").add(
                f"{dumps(stop.code)} is used by both a raise and a panic; give one another code"
            )
    if len(raised) > MAX_RAISE_CODES:
        problems.at("tasks").add(f"raise more than the limit of {MAX_RAISE_CODES} different codes")
    rules = (rule for task in tasks.values() for rule in task.on_error)
    wildcards = {pattern for rule in rules for pattern in rule.patterns if "%" in pattern}
    if len(wildcards) > MAX_WILDCARD_PATTERNS:
        problems.at("tasks").add(
            f"have more than the limit of {MAX_WILDCARD_PATTERNS} different patterns with %"
        )
