"""Calls a handler with what its signature asks for, and gives its outcome."""

import dataclasses
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace
from typing import Any, get_args, get_type_hints

from stepwell_client.errors import Invalid, TaskError
from stepwell_client.payloads import to_json
from stepwell_client.records import ExternalTask
from stepwell_client.worker.claims import ClaimedTask
from stepwell_client.worker.inputs import build
from stepwell_client.worker.pacing import log

Awaiter = Callable[[Awaitable[object]], object]
"""Blocks until what an `async def` handler returned is done, and gives its value."""

_MAX_MESSAGE_LENGTH = 4096
_NO_INSTANCE = "00000000-0000-0000-0000-000000000000"

if sys.version_info >= (3, 14):
    from annotationlib import Format

    # Otherwise a name that is imported only for type checkers would raise an error.
    _signature = partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    _signature = inspect.signature


@dataclasses.dataclass(frozen=True)
class HandlerOutcome:
    result: Any = None
    error: TaskError | None = None


def call_handler(
    function: Callable[..., object],
    input: object = None,
    *,
    raises: Iterable[str] | None = None,
    process: str = "",
    task: str = "",
    version: int = 1,
    instance_id: str = _NO_INSTANCE,
) -> HandlerOutcome:
    """Call a handler as a worker would, with no server, and give its outcome as JSON values.

    What a worker counts as a crash is raised. Without `raises`, a `TaskError` may have any code.
    """
    claimed = ClaimedTask(
        token=f"{instance_id}.0.0",
        process=process,
        version=version,
        task=task,
        input=to_json(input, ("input",)),
        waiting_since=datetime.now(UTC),
        raises=dict.fromkeys(raises or ()),
        raw={},
    )
    outcome = outcome_of(function, claimed, _await_alone, any_code=raises is None)
    if error := outcome.error:
        data = to_json(error.data, ("error", "data"))
        return HandlerOutcome(error=TaskError(error.code, error.message, data))
    return HandlerOutcome(to_json(outcome.result, ("result",)))


def outcome_of(
    function: Callable[..., object], task: ClaimedTask, wait: Awaiter, *, any_code: bool = False
) -> HandlerOutcome:
    """Call a handler for a task. A crash is raised."""
    try:
        result = function(*_arguments(function, task))
        return HandlerOutcome(wait(result) if inspect.isawaitable(result) else result)
    except TaskError as error:
        if not any_code and error.code not in task.raises:
            error.add_note(f"The task does not declare this code; it raises {list(task.raises)}.")
            raise
        # The API would refuse an empty or a long message, and the outcome with it.
        message = str(error.message)[:_MAX_MESSAGE_LENGTH] or error.code
        return HandlerOutcome(error=TaskError(error.code, message, error.data))


def _await_alone(awaitable: Awaitable[object]) -> object:
    from stepwell_client.worker.loops import own_loop

    with own_loop() as wait:
        return wait(awaitable)


def _arguments(function: Callable[..., object], task: ClaimedTask) -> list[object]:
    """The task; or its input as a dataclass, and then the task if there is a parameter for it."""
    parameters = _parameters(function)
    kind = _annotation(function, parameters[0]) if parameters else None
    if not _has_dataclass(kind):
        return [task]
    try:
        built = build(task.input, kind)
    except Invalid as error:
        raise Invalid(f"the handler cannot take this input: {error}") from None
    wants_task = any(
        second.default is second.empty or "ClaimedTask" in str(second.annotation)
        for second in parameters[1:2]
    )
    return [built, task] if wants_task else [built]


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    """The positional ones. A decorator is looked through only if it names none of its own."""
    for follow_wrapped in (False, True):
        try:
            signature = _signature(function, follow_wrapped=follow_wrapped)
        except ValueError:
            continue
        found = [one for one in signature.parameters.values() if one.kind < one.VAR_POSITIONAL]
        if found:
            return found
    return []


def _annotation(function: Callable[..., object], parameter: inspect.Parameter) -> Any:
    """The parameter's type, or None. One that is written as text is looked up in its module."""
    source: Any = inspect.unwrap(function.func if isinstance(function, partial) else function)
    names = getattr(source if inspect.isroutine(source) else source.__call__, "__globals__", {})
    holder = SimpleNamespace(__annotations__={"kind": parameter.annotation})
    try:
        return get_type_hints(holder, names)["kind"]
    except (NameError, AttributeError, SyntaxError, TypeError) as error:
        if "Task" not in str(parameter.annotation):
            log.warning("%s is given the task, since its type is unknown: %s", parameter, error)
        return None


def _has_dataclass(kind: Any) -> bool:
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return not issubclass(kind, ExternalTask)
    return any(map(_has_dataclass, get_args(kind)))
