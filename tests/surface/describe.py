"""The public surface as text: a line for each thing, and on it a word for each promise.

`python -m tests.surface.describe > tests/surface/released.txt` records a release.
"""

import dataclasses
import inspect
import re
from enum import Enum

import click

import stepwell
import stepwell.rules
import stepwell.testing
from stepwell.cli import main
from stepwell_engine import settings
from tests.support.openapi import DOCUMENT, OPERATIONS

# A word that starts so is a demand on the caller: one may go, but none may come.
NEEDS = "needs:"

_ONLY_HANDED_OUT = (stepwell.rules.TaskContext, stepwell.rules.Outcome)


def surface():
    found = dict([*_settings(), *_routes(), *_replies(), *command_lines(main, "$ stepwell")])
    for module in (stepwell, stepwell.rules, stepwell.testing):
        for name in module.__all__:
            found.update(python_lines(getattr(module, name), f"{module.__name__}.{name}"))
    return found


def as_text(lines):
    return "".join(
        f"{thing} | {' '.join(dict.fromkeys(words))}".strip() + "\n"
        for thing, words in lines.items()
    )


def from_text(text):
    lines = (line.partition(" |") for line in text.splitlines())
    return {thing: words.split() for thing, _, words in lines}


def breaks(released, current):
    """What a user of the released surface can no longer do."""
    found = [f"{thing} is gone" for thing in released if thing not in current]
    for thing in sorted(released.keys() & current.keys()):
        was, now = set(released[thing]), set(current[thing])
        found += [f"{thing} lost {one}" for one in sorted(was - now) if not one.startswith(NEEDS)]
        found += [f"{thing} now {one}" for one in sorted(now - was) if one.startswith(NEEDS)]
    return found


def python_lines(value, name):
    if not inspect.isclass(value):
        yield f"{name}()", _parameters(value)
        return
    members = sorted(key for key in _members(value) if not key.startswith("_"))
    methods = [key for key in members if inspect.isfunction(getattr(value, key, None))]
    words = [f".{key}" for key in members if key not in methods]
    if issubclass(value, Exception):
        words += [f"is:{base.__name__}" for base in value.__mro__[1:-2]]
        words += [f"code={value.code}"] if hasattr(value, "code") else []
    elif issubclass(value, Enum):
        words = [f".{member.name}" for member in value]
    yield name, words
    if _is_built_by_users(value):
        yield f"{name}()", _parameters(value)
    for key in methods:
        yield f"{name}.{key}()", _parameters(getattr(value, key))


def _members(kind):
    found = set(dir(kind))
    for base in kind.__mro__:
        found.update(inspect.get_annotations(base))
        if inspect.isfunction(init := vars(base).get("__init__")) and _is_hand_written(base):
            found.update(re.findall(r"self\.(\w+) =", inspect.getsource(init)))
    return found - set(dir(Exception))


def _is_hand_written(kind):
    return kind.__module__.startswith("stepwell") and not dataclasses.is_dataclass(kind)


def _is_built_by_users(kind):
    """Results may gain fields, so their constructors are no promise."""
    if dataclasses.is_dataclass(kind):
        return kind is stepwell.rules.Limits
    if issubclass(kind, Exception):
        return kind in (stepwell.TaskError, stepwell.rules.RuleError)
    return kind not in _ONLY_HANDED_OUT


def _parameters(function):
    parameters = inspect.signature(function).parameters.values()
    words = []
    for place, one in enumerate([one for one in parameters if one.name != "self"], start=1):
        if one.kind is one.VAR_POSITIONAL:
            words.append(f"{place}:*")
            continue
        words.append(one.name if one.kind is one.KEYWORD_ONLY else f"{place}:{one.name}")
        if one.default is one.empty:
            words.append(NEEDS + one.name)
        elif isinstance(one.default, (int, float, str)):
            words.append(f"{one.name}={one.default!r}")
    return words


def command_lines(command, name):
    words = []
    arguments = [one for one in command.params if isinstance(one, click.Argument)]
    for one in command.params:
        if one in arguments:
            spellings = [str(arguments.index(one) + 1)]
        else:
            spellings = [flag + ("" if one.is_flag else "=") for flag in one.opts]
        words += spellings
        words += [f"{spellings[0]}..."] if one.multiple or one.nargs < 0 else []
        words += [spellings[0] + choice for choice in getattr(one.type, "choices", ())]
        words += [NEEDS + spellings[0]] if one.required else []
    yield name, words
    for word, subcommand in sorted(getattr(command, "commands", {}).items()):
        yield from command_lines(subcommand, f"{name} {word}")


def _routes():
    for operation in sorted(OPERATIONS.values(), key=lambda one: (one.path, one.method)):
        words = [f"permission={operation.spec['x-permission']}"]
        for one in operation.spec["parameters"]:
            if one["in"] != "path":
                word = f"{one['in']}.{one['name']}"
                words += [word, NEEDS + word] if one.get("required") else [word]
        if operation.body:
            body = _resolved(operation.body["schema"])
            words += _fields(body, "body")
            words += [f"{NEEDS}body.{key}" for key in body.get("required", ())]
        for status, reply in operation.spec["responses"].items():
            if status.startswith("2"):
                schema = reply.get("content", {}).get("application/json", {}).get("schema", {})
                words += [status, *_fields(schema, "reply")]
        yield f"{operation.method} {operation.path}", words


def _replies():
    """The objects that bodies and replies hold further down."""
    for name, schema in sorted(DOCUMENT["components"]["schemas"].items()):
        if words := _fields(schema, ""):
            yield f"object {name}", words


def _resolved(schema):
    name = schema.get("$ref", "").rpartition("/")[2]
    return DOCUMENT["components"]["schemas"].get(name, schema)


def _fields(schema, prefix):
    """The path of every field, down to the objects that have a line of their own."""
    if not isinstance(schema, dict):
        return []
    words = [f"{prefix}={schema['$ref'].rpartition('/')[2]}"] if "$ref" in schema else []
    for key, member in schema.get("properties", {}).items():
        words += [f"{prefix}.{key}", *_fields(member, f"{prefix}.{key}")]
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        words += _fields(choice, prefix)
    return words + _fields(schema.get("items"), f"{prefix}[]")


def _settings():
    asked = set()

    class Environ(dict):
        def get(self, name, default=None):
            asked.add(name)
            return super().get(name, default)

    environ = Environ(STEPWELL_DATABASE_URL="postgresql://", STEPWELL_REDIS_URL="redis://")
    for read in (settings.read_settings, settings.read_flower_login, settings.read_seed_tokens):
        read(environ)
    return [(name, []) for name in sorted(asked)]


if __name__ == "__main__":
    print(as_text(surface()), end="")
