"""The built-in functions that turn text into values and back: `parse_*` and `publish_*`."""

from collections.abc import Callable
from typing import Any

import msgspec

from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.fields import Fields
from stepwell_engine.rules.logic import Constant, Expression
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.model import Function
from stepwell_engine.rules.paths import DottedPath, lookup, parse_path
from stepwell_engine.rules.values import (
    BadValue,
    TooDeep,
    as_text,
    checked_copy,
    copy_of,
    decode,
    json_text,
    levels,
)
from stepwell_engine.rules.xml import XmlError, XmlTooDeep, from_xml, to_xml

_MISSING = object()


def parse_json(config: Fields) -> Function:
    def convert(message: Message, source: DottedPath) -> Any:
        value = _raw(message, source)
        if not isinstance(value, str):
            return copy_of(value)
        try:
            return checked_copy(decode(value), message.limits.depth)
        except (RecursionError, TooDeep):
            raise message.too_deep() from None
        except (msgspec.DecodeError, BadValue):
            return value

    return _converter(config, convert)


def parse_xml(config: Fields) -> Function:
    def convert(message: Message, source: DottedPath) -> Any:
        text = _raw(message, source)
        if not isinstance(text, str):
            raise _unusable(source, "is not a string")
        try:
            return from_xml(text, max_depth=message.limits.depth)
        except XmlTooDeep:
            raise message.too_deep() from None
        except XmlError as error:
            raise _unusable(source, f"cannot be parsed: {error}") from None

    return _converter(config, convert)


def publish_json(config: Fields) -> Function:
    pretty = config.flag("pretty")

    def convert(message: Message, source: DottedPath) -> str:
        value = _in_data(message, source)
        if pretty:  # Indentation can make a deep value a hundred times longer.
            lines = (sum(map(len, level)) for level in levels(value))
            message.check_room(sum(2 * depth * count for depth, count in enumerate(lines, 1)))
        return json_text(value, pretty=pretty)

    return _converter(config, convert)


def publish_xml(config: Fields) -> Function:
    root_element = config.logic("root_element", "root")

    def convert(message: Message, source: DottedPath) -> str:
        root = as_text(root_element.evaluate(message))
        return to_xml(_in_data(message, source), root=root)

    return _converter(config, convert)


def _converter(config: Fields, convert: Callable[[Message, DottedPath], Any]) -> Function:
    source_of = _path(config.logic("source"), "")
    target_of = _path(config.logic("target"), "data.")

    def run(message: Message) -> int:
        source, target = source_of(message), target_of(message)
        message.write(target, convert(message, source))
        return 200

    return run


def _path(expression: Expression, prefix: str) -> Callable[[Message], DottedPath]:
    if isinstance(expression, Constant):
        path = parse_path(prefix + as_text(expression.value))
        return lambda message: path
    return lambda message: parse_path(prefix + as_text(expression.evaluate(message)))


def _raw(message: Message, source: DottedPath) -> Any:
    if source.text == "payload" or source.text.startswith("payload."):
        return lookup(message.payload, source.segments[1:])
    return lookup(message.context, source.segments)


def _in_data(message: Message, source: DottedPath) -> Any:
    data = message.context["data"]
    value = lookup(data, ((source.text, None),), _MISSING)
    if value is _MISSING:
        value = lookup(data, source.segments, _MISSING)
    if value is _MISSING and source.text.startswith("data."):
        value = lookup(data, source.segments[1:])
    if value is _MISSING or value is None:
        raise _unusable(source, "is missing from data, or null")
    return value


def _unusable(source: DottedPath, fault: str) -> RuleError:
    return RuleError("VALIDATION_ERROR", f"the source {json_text(source.text[:200])} {fault}")
