"""The schema of a ruleset's file: one rule, a list of rules, or an object with `rules`."""

from collections.abc import Mapping

from stepwell.editor.parts import (
    STRING,
    Schema,
    anything,
    by_value,
    choice,
    flag,
    integer,
    list_of,
    map_of,
    record,
    text,
)
from stepwell_engine.rules.built_ins import BUILT_INS

_RULE = {"$ref": "#/$defs/rule"}
_STEP = {"$ref": "#/$defs/step"}
_NOTE = text("A note for people.")
_CONDITION = anything("JSONLogic over `data`, `metadata` and `temp_data`. If false, it is skipped.")
_STEP_ID = text("Unique among the rule's tasks and groups.")


def ruleset_schema() -> Schema:
    return {
        "description": "A Stepwell ruleset: one rule, a list of rules, or an object with `rules`.",
        "type": ["object", "array"],
        "items": _RULE,
        "if": {"type": "object"},
        "then": {
            "if": {"required": ["rules"], "not": {"required": ["tasks"]}},
            "then": _named_ruleset(),
            "else": _RULE,
        },
        "$defs": {
            "rule": _rule(),
            "step": {"if": {"required": ["tasks"]}, "then": _group(), "else": _task()},
        },
    }


def _open(description: str, keys: Mapping[str, Schema], *required: str) -> Schema:
    """Describe an object of a rule, in which authors may keep keys of their own."""
    return record(description, keys, required) | {"additionalProperties": True}


def _named_ruleset() -> Schema:
    keys = {
        "name": text("The ruleset's name. Default the file's, without its suffix."),
        "rules": list_of("The rules. Each one whose condition holds runs.", _RULE),
        "error_context_path": text("Where errors are listed for logic to read.", "data.faults"),
        "error_context_limit": integer("How many of the newest errors are listed.", minimum=1),
        "version": anything("The server adds this to its reply. It is ignored."),
        "created_at": anything("The server adds this to its reply. It is ignored."),
    }
    return record("A ruleset with its name and options.", keys, ["rules"])


def _rule() -> Schema:
    loop = {
        "max": integer("The tasks run while the count is below this."),
        "init": integer("The first count. Default 0."),
        "increment": integer("What each round adds to the count. Default 1.", minimum=1),
        "counter": text("The key of `temp_data` that gets the count."),
    }
    rollout = {
        "bucket_start": integer("The first bucket for which the rule runs.", minimum=0),
        "bucket_end": integer("The first bucket for which it no longer does.", minimum=0),
    }
    keys = {
        "id": text("Names the rule in errors and in the audit trail."),
        "name": text("A name for people."),
        "description": _NOTE,
        "tasks": list_of("Tasks and groups, which run in this order.", _STEP),
        "priority": integer("Lower runs earlier, and equals as listed. Default 0.", minimum=0),
        "condition": _CONDITION,
        "continue_on_error": flag("Whether the run goes on after this rule fails."),
        "loop": _open("Repeats the tasks while the condition holds.", loop, "max"),
        "channel": text("A run that names a channel takes only its rules. Default `default`."),
        "status": choice("Only an `active` rule runs.", ["active", "paused", "archived"]),
        "rollout": _open("Runs the rule for some of the buckets 0 to 99.", rollout, *rollout),
        "tags": list_of("Kept, and otherwise ignored.", STRING),
        "version": integer("Kept, and otherwise ignored.", minimum=0),
        "created_at": text("Kept, and otherwise ignored."),
        "updated_at": text("Kept, and otherwise ignored."),
    }
    return _open("A rule: a condition and a list of tasks.", keys, "id", "name", "tasks")


def _group() -> Schema:
    keys = {
        "id": _STEP_ID,
        "name": text("A name for people."),
        "description": _NOTE,
        "condition": _CONDITION,
        "tasks": list_of("The tasks and groups that share the condition.", _STEP),
        "terminal": flag("Halts the rule at the group's end, if the group was entered."),
    }
    return _open("A group of tasks.", keys, "id", "tasks")


def _task() -> Schema:
    name = text("A built-in function, or a custom one that is installed.", *BUILT_INS)
    call = {"name": name, "input": anything("What the function is to do.")}
    inputs = {name: {"properties": {"input": keys}} for name, keys in _inputs().items()}
    keys = {
        "id": _STEP_ID,
        "name": text("A name for people."),
        "description": _NOTE,
        "condition": _CONDITION,
        "function": _open("The function to call.", call, *call) | by_value("name", inputs),
        "continue_on_error": flag("Whether the rule goes on after a status of 500 or more."),
        "halt_on": choice(
            "`failure` halts the rule on a status of 400 or more.", ["never", "failure"]
        ),
        "terminal": flag("Halts the rule once the task has run, whatever its status."),
    }
    return _open("A task, which calls one function.", keys, "id", "name", "function")


def _inputs() -> dict[str, Schema]:
    """Return the schema of each built-in function's `input`."""
    mapping = {
        "path": anything("Where to write, such as `data.total`."),
        "logic": anything("JSONLogic that gives the value."),
        "mode": choice(
            "`set` (default), `append` one value to a list, or `extend` it by a list.",
            ["set", "append", "extend"],
        ),
        "on_null": choice("`skip` a null (default), or `unset` the path.", ["skip", "unset"]),
        "unset": flag("Removes the path. It stands in place of `logic`."),
    }
    check = {
        "logic": anything("JSONLogic that must give true."),
        "message": anything("The error's text if it does not."),
    }
    gate = {
        "condition": anything("JSONLogic that must hold."),
        "on_reject": choice("Otherwise, `halt` the rule (default) or `skip`.", ["halt", "skip"]),
    }
    line = {
        "message": anything("The text, or JSONLogic that gives it."),
        "level": choice("Default `info`.", ["trace", "debug", "info", "warn", "error"]),
        "fields": map_of("More values to log, each as JSONLogic.", {}),
    }
    target = anything("Where to write, below `data`.")
    parse = {"source": anything("`payload`, a part of it, or a context path."), "target": target}
    publish = {"source": anything("What to write out, below `data`."), "target": target}
    pretty = {"pretty": flag("Indents the text.")}
    root = {"root_element": anything("The outermost element's name. Default `root`.")}
    mappings = list_of("Written in turn.", _open("One value to write.", mapping, "path"))
    checks = list_of("Each that fails adds an error.", _open("One check.", check, *check))
    validation = _open("Checks the message. A fault is status 400.", {"rules": checks}, "rules")
    return {
        "map": _open("Writes values.", {"mappings": mappings}, "mappings"),
        "validation": validation,
        "validate": validation,
        "filter": _open("Halts the rule unless a condition holds.", gate, "condition"),
        "log": _open("Writes a line to the log.", line, "message"),
        "parse_json": _open("Copies a value into `data`, parsing JSON text.", parse, *parse),
        "parse_xml": _open("Parses XML text into `data`.", parse, *parse),
        "publish_json": _open("Writes a value as JSON text.", publish | pretty, *publish),
        "publish_xml": _open("Writes a value as XML text.", publish | root, *publish),
    }
