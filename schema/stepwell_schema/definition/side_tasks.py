"""Reading a side task: `undo`, `notify` or `on_end`, which run outside the flow of tasks."""

from dataclasses import replace

from stepwell_schema.definition import keys
from stepwell_schema.definition.actions import read_action, read_action_type
from stepwell_schema.definition.deadline import read_period
from stepwell_schema.definition.fields import Fields, read_fields
from stepwell_schema.definition.model import DEFAULT_POOL, ErrorRule, Retry, Side, Task
from stepwell_schema.definition.pools import read_pool
from stepwell_schema.definition.rate_limits import read_rate_limit
from stepwell_schema.definition.retry import DEFAULT_DELAY_MS, DEFAULT_FACTOR, read_retry
from stepwell_schema.definition.timers import read_timeout
from stepwell_schema.expressions import compile_expression
from stepwell_schema.schemas import Defs
from stepwell_schema.values import is_number

SIDE_ACTIONS = ("fetch", "child", "external")
MIN_EVERY_MS = 100
MAX_TIMES = 1_000_000

_DEFAULT_RETRY = Retry(10, DEFAULT_DELAY_MS, DEFAULT_FACTOR, None)
_NOT_SENT = ("pre.%",)
_MAY_PASS = (*_NOT_SENT, "http.408", "http.429", "http.5%", "http.timeout", "http.disconnected")


def with_side_tasks(task: Task, fields: Fields, defs: Defs) -> Task:
    """Return the task with the side tasks that are written on it."""
    if undo := _side_fields(fields, "undo"):
        task = replace(task, undo=_read_side_task(undo, "undo", task, task.pool, defs))
    if notify := _side_fields(fields, "notify"):
        task = replace(task, notify=_read_notify(notify, task, fields, defs))
    return task


def read_on_end(definition: Fields, defs: Defs) -> Task | None:
    if (fields := _side_fields(definition, "on_end")) is None:
        return None
    task = _read_side_task(fields, "on_end", None, definition.text("pool") or DEFAULT_POOL, defs)
    when = fields.text("when")
    return task if when is None else replace(task, when=compile_expression(when, fields.at("when")))


def _read_notify(fields: Fields, owner: Task, holder: Fields, defs: Defs) -> Task:
    task = _read_side_task(fields, "notify", owner, owner.pool, defs)
    action = holder.mapping("action")
    kind = action.get("type")
    is_known = isinstance(kind, str) and kind in keys.ACTIONS
    if holder.lacks("action") or (is_known and kind != "external"):
        fields.problems.add("only an external task takes a notify; send it from a task of its own")
    elif task.reads_link and action.get("exclude") is not None:
        fields.problems.add(
            "reads `wait.url`, but the task has an `exclude`, and anyone who has the link could "
            "answer; send the address of the console's inbox instead"
        )
    elif task.reads_link and action.get("event") is not None:
        fields.problems.add(
            "reads `wait.url`, but a task that waits for an `event` has no form to link to"
        )
    every = read_period(fields, "every", least_ms=MIN_EVERY_MS, if_left_out="a single notice")
    return replace(task, every=every, times=_read_times(fields) if every else _read_once(fields))


def _read_times(fields: Fields) -> int | None:
    times = fields.values.get("times")
    if not is_number(times):
        return None
    if not 1 <= times <= MAX_TIMES:
        fields.at("times").add(f"must be from 1 to {MAX_TIMES:,}; leave it out for no limit")
        return 1
    return int(times)


def _read_once(fields: Fields) -> int:
    if _read_times(fields) not in (None, 1) and fields.lacks("every"):
        fields.at("times").add("needs `every`, to say how far apart they are")
    return 1


def _side_fields(holder: Fields, side: Side) -> Fields | None:
    if side not in holder.values:
        return None
    return read_fields(holder.values[side], keys.SIDE_TASKS[side], holder.at(side))


def _read_side_task(fields: Fields, side: Side, owner: Task | None, pool: str, defs: Defs) -> Task:
    action_type = _read_side_action_type(fields)
    only_once = fields.values.get("only_once") is True
    return Task(
        id=f"{owner.id}.{side}" if owner else side,
        index=owner.index if owner else -1,
        action=None if action_type is None else read_action(fields, action_type, defs),
        timeout=read_timeout(fields, action_type) if action_type else None,
        only_once=only_once,
        on_error=(_read_rule(fields, action_type, only_once=only_once),),
        output=None,
        switch=(),
        pool=read_pool(fields, default=pool),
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
