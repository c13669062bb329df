"""The built-in functions. Each reads its task's input once, and returns the function to run."""

import logging
import re
from collections.abc import Callable

from stepwell_engine.rules import formats
from stepwell_engine.rules.fields import REQUIRED, Fields
from stepwell_engine.rules.logic import Expression, LogicError, log
from stepwell_engine.rules.logic_checks import Use
from stepwell_engine.rules.mappings import map_values
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.model import Function
from stepwell_engine.rules.results import Outcome
from stepwell_engine.rules.values import as_text, json_text

_LEVELS = {
    "trace": 5,
    "debug": logging.DEBUG,
    "info": logging.INFO,
    "warn": logging.WARNING,
    "error": logging.ERROR,
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LOG_RECORD_BYTES = 64
_NOT_EVALUATED = "(failed to evaluate)"


def _validation(config: Fields) -> Function:
    checks = [
        (check.logic("logic", use=Use.TEST), check.logic("message"))
        for check in config.children("rules")
    ]

    def run(message: Message) -> int:
        status = 200
        for index, (logic, text) in enumerate(checks):
            if index:
                message.check_time()
            try:
                if logic.evaluate(message) is True:
                    continue
                message.add_error("VALIDATION_ERROR", _text_or(text, message, "Validation failed"))
            except LogicError as error:
                message.add_error("EVALUATION_ERROR", f"rules[{index}]: {error.message}")
            status = 400
        return status

    return run


def _filter(config: Fields) -> Function:
    condition = config.condition("filter", REQUIRED)
    rejection = Outcome(config.choice("on_reject", ("halt", "skip"), "halt"))
    return lambda message: 200 if not condition or condition.holds(message) else rejection


def _log(config: Fields) -> Function:
    template = config.logic("message")
    level = _LEVELS[config.choice("level", list(_LEVELS), "info")]
    given = config.child("fields", {})
    templates = {name: given.logic(name) for name in given.source}

    def run(message: Message) -> int:
        def text_of(expression: Expression) -> str:
            text = _text_or(expression, message, _NOT_EVALUATED)
            message.charge(len(text))
            return text

        message.charge(_LOG_RECORD_BYTES + sum(map(len, templates)))
        line, fields = text_of(template), {}
        for name, expression in templates.items():
            message.check_time()
            fields[name] = text_of(expression)
        if log.isEnabledFor(level):
            line = f"{line} {json_text(fields)}" if fields else line
            # Data must not forge a line of the log, or drive a terminal.
            line = _CONTROL.sub(lambda found: repr(found[0])[1:-1], line)
            place = {"workflow_id": message.workflow_id, "task_id": message.task_id}
            log.log(level, "%s", line, extra={**place, "fields": fields})
        return 200

    return run


def _text_or(expression: Expression, message: Message, fallback: str) -> str:
    try:
        return as_text(expression.evaluate(message))
    except LogicError:
        return fallback


BUILT_INS: dict[str, Callable[[Fields], Function]] = {
    "map": map_values,
    "validation": _validation,
    "validate": _validation,
    "filter": _filter,
    "log": _log,
    "parse_json": formats.parse_json,
    "parse_xml": formats.parse_xml,
    "publish_json": formats.publish_json,
    "publish_xml": formats.publish_xml,
}
