"""An outcome that an operator supplies in place of the one that an action would have had."""

from typing import Any

from stepwell_engine.machine import people, slots
from stepwell_engine.machine.actions.external import (
    BadAnswer,
    error_answer,
    event_details,
    result_answer,
)
from stepwell_engine.machine.outcomes import Failed, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_schema.definition import (
    Child,
    ChildList,
    ChildMap,
    Delay,
    External,
    Fetch,
    Rules,
    Task,
    status_patterns,
)
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.values import Json, dumps


def has_result(task: Task) -> bool:
    return not task.side and task.action is not None and not isinstance(task.action, Delay)


def result_schema(task: Task) -> Schema | None:
    """Return the schema of the task's whole result, if one schema describes it."""
    action = task.action
    if isinstance(action, Fetch):
        return _success_of(action)[1]
    return action.result_schema if isinstance(action, (External, Rules, Child)) else None


def result_text(task: Task, result: Json, event: str | None = None) -> str:
    """Conform a result as the task's own would be, and return the JSON text to store."""
    action = task.action
    details = event_details(action, event)
    if task.side:
        return dumps({"result": None})
    if isinstance(action, External):
        return result_answer(action, result, event)
    try:
        match action:
            case Fetch():
                status, schema = _success_of(action)
                details = {"status": status, "headers": {}}
                result = _conformed(schema, result)
            case Rules():
                details, result = {"errors": []}, _conformed(action.result_schema, result)
            case Child():
                result = _conformed(action.result_schema, result)
            case ChildList() | ChildMap():
                result = _outputs(action, result)
            case _ if result is not None:
                raise BadAnswer("result: this task has no result, so give null")
    except Mismatch as error:
        raise BadAnswer(f"result validation: {error}") from None
    return dumps({"result": result, "details": details})


def error_text(task: Task, code: str, message: str, data: Json) -> str:
    """Return the JSON text to store for an error."""
    if code.startswith("engine."):
        raise BadAnswer("error.code: codes that begin with `engine.` are Stepwell's own")
    if isinstance(task.action, External) and code in (task.action.raises or ()):
        return error_answer(task.action, code, message, data)
    if data is not None:
        raise BadAnswer("error.data: only a code in an external task's `raises` carries data")
    return dumps({"code": code, "message": message})


def take(run: Run) -> Succeeded | Failed:
    """Read the stored outcome, and log it."""
    answer: Any = run.read(slots.ANSWER)
    marks = answer.get("marks", False)
    sender = people.sender_of(answer)
    meta = people.actor_meta(sender)
    if "result" in answer:
        run.log("supplied_result", data=dumps(answer["result"]), meta=meta)
        own = answer.get("details", {})
        if isinstance(run.task.action, External):
            own = own | {"actor": sender.actor}
        return Succeeded(answer["result"], own, marks, is_supplied=True)
    run.log("supplied_error", code=answer["code"], message=answer["message"], meta=meta)
    details = {"data": answer["data"]} if "data" in answer else {}
    return Failed(answer["code"], answer["message"], details, marks=marks, is_supplied=True)


def _conformed(schema: Schema | None, value: Json) -> Json:
    return schema.conform_submitted(value).cleaned if schema else value


def _success_of(action: Fetch) -> tuple[int, Schema | None]:
    """Return the first status that the fetch accepts, and the schema of its body."""
    pattern = (action.accepted_patterns or action.default_patterns)[0]
    status = int(pattern.replace("x", "0"))
    declared = (action.responses[key] for key in status_patterns(status) if key in action.responses)
    return status, next(declared, action.result_schema)


def _outputs(action: ChildList | ChildMap, result: Json) -> Json:
    if action.join in ("settled", "first"):
        raise BadAnswer(f"result: a task with `join: {action.join}` takes only an error")
    if isinstance(action, ChildList):
        if not isinstance(result, list):
            raise BadAnswer("result: must be an array with an output for each child")
        return [_conformed(action.result_schema, output) for output in result]
    if not isinstance(result, dict):
        raise BadAnswer("result: must be an object with an output for each child's key")
    children = action.children.items()
    return {key: _conformed(child.result_schema, result.get(key)) for key, child in children}
