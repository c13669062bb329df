"""Reading a task's action. Each type has a table in `keys.ACTIONS` and a reader here."""

from collections.abc import Callable, Mapping

from stepwell_schema.definition import keys
from stepwell_schema.definition.choices import read_priority
from stepwell_schema.definition.events import read_event
from stepwell_schema.definition.fetch import read_fetch
from stepwell_schema.definition.fields import (
    Fields,
    check_key,
    check_name,
    read_fields,
)
from stepwell_schema.definition.model import (
    RULESET_NAME,
    Action,
    Child,
    ChildList,
    ChildMap,
    ChildRef,
    Delay,
    External,
    Priority,
    Rules,
    RulesetRef,
)
from stepwell_schema.definition.people import read_names
from stepwell_schema.definition.retry import read_number
from stepwell_schema.definition.routes import check_code
from stepwell_schema.definition.timers import read_timer
from stepwell_schema.hints import key_hint
from stepwell_schema.schemas import Defs, Schema, compile_schema
from stepwell_schema.values import dumps, is_integer, is_number

MAX_VERSION = 2**31 - 1
CHILD_TYPES = ("child", "child_map", "child_list")


def read_action_type(task: Fields) -> str | None:
    """None if the task has no action, or none of a known type."""
    action = task.mapping("action")
    if "action" not in task.values or not check_key(action, keys.ACTION_TYPE, task.at("action")):
        return None
    name = str(action["type"])
    if name in keys.ACTIONS:
        return name
    advice = key_hint(name, keys.ACTIONS) or f"; use one of {', '.join(keys.ACTIONS)}"
    task.at("action", "type").add(f"unknown action type {dumps(name)}{advice}")
    return None


def read_action(task: Fields, action_type: str, defs: Defs) -> Action | None:
    fields = read_fields(task.values["action"], keys.ACTIONS[action_type], task.at("action"))
    return None if fields is None else _READERS[action_type](fields, defs)


def declares_result(action: Action | None) -> bool:
    """Whether it has a `result_schema`, which exports the result of a task with no `output`."""
    if isinstance(action, ChildMap):
        return any(declares_result(child) for child in action.children.values())
    return not (action is None or isinstance(action, Delay) or action.result_schema is None)


def _read_delay(fields: Fields, defs: Defs) -> Delay | None:
    timer = read_timer(fields)
    return None if timer is None else Delay(timer)


def _read_external(fields: Fields, defs: Defs) -> External:
    raises: dict[str, Schema | None] = {}
    for code, schema in fields.mapping("raises").items():
        problems = fields.at("raises", code)
        check_code(code, problems)
        raises[code] = None if schema is None else compile_schema(schema, defs, problems)
    return External(
        input=fields.template("input"),
        result_schema=fields.schema("result_schema", defs),
        raises=raises if "raises" in fields.values else None,
        event=read_event(fields),
        assignee=read_names(fields, "assignee"),
        exclude=read_names(fields, "exclude"),
    )


def _read_rules(fields: Fields, defs: Defs) -> Rules | None:
    name, version = fields.text("name"), _read_version(fields, default=0)
    if name is not None and not RULESET_NAME.fullmatch(name):
        fields.at("name").add("must be a ruleset's name: up to 128 letters, digits, _, . and -")
        name = None
    bucket = fields.mapping("input").get("bucket")
    if is_number(bucket) and not (is_integer(bucket) and 0 <= bucket <= 99):
        fields.at("input", "bucket").add("must be a whole number from 0 to 99")
    message, schema = fields.template("input"), fields.schema("result_schema", defs)
    if name is None or version is None or message is None:
        return None
    return Rules(RulesetRef(name, version), message, schema)


def _read_child(
    fields: Fields,
    defs: Defs,
    *,
    default_version: int | None = 0,
    default_schema: Schema | None = None,
    default_priority: Priority | None = None,
) -> Child | None:
    process = _read_ref(fields, default_version=default_version)
    child_input = fields.template("input")
    schema = fields.schema("result_schema", defs)
    priority = read_priority(fields) or default_priority
    if process is None:
        return None
    return Child(process, child_input, default_schema if schema is None else schema, priority)


def _read_child_map(fields: Fields, defs: Defs) -> ChildMap | None:
    version = _read_version(fields, default=0)
    schema = fields.schema("result_schema", defs)
    priority = read_priority(fields)
    children: dict[str, Child] = {}
    for key, written in fields.mapping("children").items():
        check_name(key, fields.at("children", key))
        entry = read_fields(written, keys.CHILD_ENTRY, fields.at("children", key))
        child = entry and _read_child(
            entry, defs, default_version=version, default_schema=schema, default_priority=priority
        )
        if child:
            children[key] = child
    concurrency = read_number(fields, "concurrency", minimum=1)
    return ChildMap(dict(sorted(children.items())), concurrency) if children else None


def _read_child_list(fields: Fields, defs: Defs) -> ChildList | None:
    process = _read_ref(fields, default_version=0)
    over = fields.template("over")
    schema = fields.schema("result_schema", defs)
    concurrency = read_number(fields, "concurrency", minimum=1)
    priority = read_priority(fields)
    if process is None or over is None:
        return None
    return ChildList(process, over, schema, concurrency, priority=priority)


def _read_ref(fields: Fields, *, default_version: int | None) -> ChildRef | None:
    """None unless such a process could exist, so that every ref is safe to look up."""
    name = fields.text("name")
    version = _read_version(fields, default=default_version)
    if name is None or not check_name(name, fields.at("name")) or version is None:
        return None
    return ChildRef(name, version)


def _read_version(fields: Fields, *, default: int | None) -> int | None:
    """None if it is refused."""
    if "version" not in fields.written:
        return default
    version = fields.values.get("version")
    if not is_number(version):
        return None
    if not 0 <= version <= MAX_VERSION:
        fields.at("version").add(f"must be from 0 to the limit of {MAX_VERSION}")
        return None
    return int(version)


_READERS: Mapping[str, Callable[[Fields, Defs], Action | None]] = {
    "fetch": read_fetch,
    "delay": _read_delay,
    "child": _read_child,
    "child_map": _read_child_map,
    "child_list": _read_child_list,
    "external": _read_external,
    "rules": _read_rules,
}
