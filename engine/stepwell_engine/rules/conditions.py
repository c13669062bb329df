"""The condition of a rule, group, task or `filter`, which must give a clear yes or no."""

from dataclasses import dataclass
from typing import Any

from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.logic import Expression, LogicError
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.paths import ROOTS
from stepwell_engine.rules.syntax import arguments_of, known_prefix, objects_in, operator_of
from stepwell_schema.fields import kind_name

_MAX_FIELDS_NAMED = 5
_MAX_FIELD_LENGTH = 100


@dataclass(frozen=True, slots=True)
class Condition:
    expression: Expression
    subject: str
    """What an error calls it."""

    def holds(self, message: Message) -> bool:
        """Evaluate the condition. Raise `RuleError` unless it gives `true` or something falsy."""
        try:
            value = self.expression.evaluate(message)
        except LogicError as error:
            fault = f"failed to evaluate: {error.message}"
        else:
            if value is True or not value:
                return value is True
            # The value may be a secret, so only its kind is told.
            kind = kind_name(value)
            fault = f'gave {kind}, not true or false; compare it, or wrap it in "!!"'
        raise RuleError("EVALUATION_ERROR", f"{self.subject} {fault}")


def describe(owner: str, logic: Any) -> str:
    """Name a condition and the fields that it reads: `the task's condition on data.total`."""
    paths = (
        known_prefix(operator, arguments_of(node))
        for _, node in objects_in(logic)
        if (operator := operator_of(node, ("var", "val")))
    )
    fields = [".".join(path) for path in dict.fromkeys(paths) if path and path[0] in ROOTS]
    named = ", ".join(field[:_MAX_FIELD_LENGTH] for field in fields[:_MAX_FIELDS_NAMED])
    if len(fields) > _MAX_FIELDS_NAMED:
        named += f" and {len(fields) - _MAX_FIELDS_NAMED} more"
    return f"the {owner}'s condition on {named}" if named else f"the {owner}'s condition"
