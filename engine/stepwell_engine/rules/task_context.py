"""What a custom function sees of a run."""

from typing import Any

from stepwell_engine.rules.logic import Compiler
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.paths import lookup, parse_path
from stepwell_engine.rules.values import TooDeep, checked_copy, copy_of, encode, safe_text
from stepwell_schema.values import MAX_NESTING


class TaskContext:
    """A custom function's view of the message. Values are copied, so only `set` changes it."""

    def __init__(self, message: Message, compiler: Compiler) -> None:
        self._message = message
        self._compiler = compiler
        self.workflow_id: str = message.workflow_id
        self.task_id: str = message.task_id or ""
        self.loop_counter: int | None = message.loop_counter
        """None outside a loop."""

    @property
    def payload(self) -> Any:
        return copy_of(self._message.payload)

    def get(self, path: str) -> Any:
        """The value at a path such as `data.lines.0`, or None."""
        return copy_of(lookup(self._message.context, parse_path(path).segments))

    def set(self, path: str, value: object) -> None:
        """Write a JSON value, and record the change. Something in the way is `PATH_ERROR`."""
        try:
            value = checked_copy(value, self._message.limits.depth)
        except TooDeep:
            raise self._message.too_deep() from None
        self._message.write(parse_path(safe_text(path)), value)

    def eval(self, logic: object) -> Any:
        """Evaluate JSONLogic, which is compiled once. A failure is `LOGIC_ERROR`."""
        expression = self._compiler.compile_cached(encode(checked_copy(logic, MAX_NESTING)))
        return expression.evaluate(self._message)

    def add_error(self, code: str, message: str, path: str | None = None) -> None:
        """Record an error without failing the task."""
        place = None if path is None else safe_text(path)
        self._message.add_error(safe_text(code), safe_text(message), place)

    def secret(self, name: str) -> Any:
        """The secret with this dotted name, or None."""
        return self._compiler.secret(name)
