"""The built-in function `map`, whose mappings each set, append to or remove one path."""

from dataclasses import dataclass

from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.fields import Fields
from stepwell_engine.rules.logic import Constant, Expression, LogicError
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.model import Failed, Function
from stepwell_engine.rules.paths import ROOTS, DottedPath, parse_path
from stepwell_engine.rules.values import as_text
from stepwell_schema.near_miss import near_miss
from stepwell_schema.values import dumps

_MODES = ("set", "append", "extend")


@dataclass(frozen=True, slots=True)
class _Mapping:
    path: DottedPath | Expression
    logic: Expression
    mode: str
    removes_on_null: bool


def map_values(config: Fields) -> Function:
    mappings = [_read(mapping) for mapping in config.children("mappings")]

    def run(message: Message) -> int | Failed:
        failure = None
        for index, mapping in enumerate(mappings):
            if index:
                message.check_time()
            try:
                _apply(mapping, message)
            except RuleError as error:
                failure = failure or Failed(f"mappings[{index}]: {error.message}")
        return failure or 200

    return run


def _apply(mapping: _Mapping, message: Message) -> None:
    value = mapping.logic.evaluate(message)
    if value is None and not mapping.removes_on_null:
        return
    path = mapping.path
    if not isinstance(path, DottedPath):
        path = parse_path(as_text(path.evaluate(message)))
    if value is None:
        message.remove(path)
    elif mapping.mode == "set":
        message.write(path, value, merge_roots=True)
    elif mapping.mode == "append":
        message.extend(path, [value])
    elif type(value) is list:
        message.extend(path, value)
    else:
        raise LogicError('"extend" needs a list; use "append" for one value')


def _read(mapping: Fields) -> _Mapping:
    given = mapping.logic("path")
    path = parse_path(as_text(given.value)) if isinstance(given, Constant) else given
    # A stored mapping may use `mode` for a note of its own.
    is_note = mapping.stored and mapping.value("mode", None) not in _MODES
    mode = "set" if is_note else mapping.choice("mode", _MODES, "set")
    removes = mapping.choice("on_null", ("skip", "unset"), "skip") == "unset"
    logic: Expression
    if mapping.flag("unset"):
        for key in ("logic", "mode", "on_null"):
            if mapping.value(key, None) is not None:
                mapping.refuse(key, 'cannot stand beside "unset", which removes the path')
        logic, removes = Constant(None), True
    else:
        logic = mapping.logic("logic")
    if isinstance(path, DottedPath) and not mapping.stored:
        _check_root(mapping, path, keeps_root=mode == "set" and not removes)
    return _Mapping(path, logic, mode, removes)


def _check_root(mapping: Fields, path: DottedPath, *, keeps_root: bool) -> None:
    root = path.segments[0][0]
    if root not in ROOTS and (meant := near_miss(root, ROOTS)):
        advice = f"did you mean {dumps(meant)}?"
        mapping.refuse("path", f"{dumps(root)} is not part of the result; {advice}")
    elif path.text in ROOTS and not keeps_root:
        mapping.refuse("path", f"{root} itself cannot be removed or appended to; name a key of it")
