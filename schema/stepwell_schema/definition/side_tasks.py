"""Reading a side task: an action that runs beside the flow of tasks, such as an `undo`."""

from dataclasses import replace

from stepwell_schema.definition import keys
from stepwell_schema.definition.actions import read_action, read_action_type
from stepwell_schema.definition.fields import Fields, read_fields
from stepwell_schema.definition.model import ErrorRule, Retry, Side, Task
from stepwell_schema.definition.pools import read_pool
from stepwell_schema.definition.rate_limits import read_rate_limit
from stepwell_schema.definition.retry import DEFAULT_DELAY_MS, DEFAULT_FACTOR, read_retry
from stepwell_schema.definition.timers import read_timeout
from stepwell_schema.schemas import Defs

SIDE_ACTIONS = ("fetch", "child", "external")

_DEFAULT_RETRY = Retry(10, DEFAULT_DELAY_MS, DEFAULT_FACTOR, None)
_NOT_SENT = ("pre.%",)
_MAY_PASS = (*_NOT_SENT, "http.408", "http.429", "http.5%", "http.timeout", "http.disconnected")


def with_side_tasks(task: Task, fields: Fields, defs: Defs) -> Task:
    """Return the task with the side tasks that are written on it."""
    undo = _read_side_task(task, fields, "undo", defs)
    return replace(task, undo=undo) if undo else task


def _read_side_task(owner: Task, holder: Fields, side: Side, defs: Defs) -> Task | None:
    if side not in holder.values:
        return None
    fields = read_fields(holder.values[side], keys.SIDE_TASKS[side], holder.at(side))
    if fields is None:
        return None
    action_type = _read_side_action_type(fields)
    only_once = fields.values.get("only_once") is True
    return Task(
        id=f"{owner.id}.{side}",
        index=owner.index,
        action=None if action_type is None else read_action(fields, action_type, defs),
        timeout=read_timeout(fields, action_type) if action_type else None,
        only_once=only_once,
        on_error=(_read_rule(fields, action_type, only_once=only_once),),
        output=None,
        switch=(),
        pool=read_pool(fields, default=owner.pool),
        rate_limit=read_rate_limit(fields, action_type) if action_type else None,
        side=side,
    )


def _read_side_action_type(fields: Fields) -> str | None:
    action_type = read_action_type(fields)
    if action_type is None or action_type in SIDE_ACTIONS:
        return action_type
    fields.at("action", "type").add(
        f"must be fetch, child or external here; put the {action_type} in a process of its own, "
        "and run that as a child"
    )
    return None


def _read_rule(fields: Fields, action_type: str | None, *, only_once: bool) -> ErrorRule:
    retry = read_retry(fields) if "retry" in fields.values else _DEFAULT_RETRY
    if retry and "retry" in fields.values and action_type in ("child", "external"):
        remedy = "retry inside the child" if action_type == "child" else "remove it"
        fields.at("retry").add(f"only a fetch is retried here; {remedy}")
    return ErrorRule(_NOT_SENT if only_once else _MAY_PASS, retry, None, not_reached=False)
