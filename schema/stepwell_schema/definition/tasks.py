"""Reading the list of tasks: their ids, each task, and whether a route reaches it."""

from collections.abc import Mapping

from stepwell_schema.definition import keys
from stepwell_schema.definition.actions import (
    CHILD_TYPES,
    declares_result,
    read_action,
    read_action_type,
)
from stepwell_schema.definition.choices import with_join
from stepwell_schema.definition.fields import Fields, check_name, read_fields
from stepwell_schema.definition.model import DEFAULT_POOL, Task, join_of
from stepwell_schema.definition.on_error import read_on_error
from stepwell_schema.definition.pools import read_pool
from stepwell_schema.definition.rate_limits import read_rate_limit
from stepwell_schema.definition.routes import Exits, read_switch
from stepwell_schema.definition.side_tasks import with_side_tasks
from stepwell_schema.definition.timers import read_timeout
from stepwell_schema.expressions import compile_template
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Defs
from stepwell_schema.values import Json, dumps, name_fault

_RESERVED_IDS = ("end", "next")


def read_tasks(definition: Fields, defs: Defs) -> dict[str, Task]:
    """By id. A task whose id is missing or taken is read for its problems, and left out."""
    default_pool = read_pool(definition, default=DEFAULT_POOL)
    written_tasks = definition.array("tasks")
    ids = [_id_of(written) for written in written_tasks]
    known_ids = dict.fromkeys(filter(None, ids))
    tasks: dict[str, Task] = {}
    exits_by_id: dict[str, Exits] = {}
    for index, (task_id, written) in enumerate(zip(ids, written_tasks, strict=True)):
        problems = task_place(definition.problems, index, task_id)
        fields = read_fields(written, keys.TASK, problems)
        if fields is None:
            continue
        _check_id(task_id, tasks, fields.at("id"))
        is_last = index == len(ids) - 1
        next_id = None if is_last else ids[index + 1] or None
        exits = Exits(known_ids, is_last, next_id, is_complete=not fields.has_unknown_key)
        task = _read_task(fields, task_id, index, exits, defs, default_pool)
        task = with_side_tasks(task, fields, defs)
        if task_id and task_id not in tasks:
            tasks[task_id] = task
            exits_by_id[task_id] = exits
    _check_side_names(tasks, definition.problems)
    if tasks and len(tasks) == len(ids) and tasks.keys().isdisjoint(_RESERVED_IDS):
        _check_reachable(tasks, exits_by_id, definition.problems)
    return tasks


def task_place(root: Problems, index: int, task_id: str) -> Problems:
    """`tasks[index]`, called by its id if that is fit to print."""
    place = root.at("tasks", index)
    return place.in_task(task_id) if task_id and not name_fault(task_id) else place


def _id_of(task: Json) -> str:
    """Empty if it has none."""
    task_id = task.get("id") if isinstance(task, dict) else None
    return task_id if isinstance(task_id, str) else ""


def _check_id(task_id: str, earlier: Mapping[str, Task], problems: Problems) -> None:
    if task_id in _RESERVED_IDS:
        problems.add(f"{dumps(task_id)} is reserved for routing; choose another id")
    elif task_id in earlier:
        problems.add(f"{dumps(task_id)} is already the id of tasks[{earlier[task_id].index}]")
    else:
        check_name(task_id, problems)


def _read_task(
    fields: Fields, task_id: str, index: int, exits: Exits, defs: Defs, default_pool: str
) -> Task:
    action_type = read_action_type(fields)
    action = None if action_type is None else read_action(fields, action_type, defs)
    action = with_join(action, fields)
    timeout = read_timeout(fields, action_type)
    on_error = read_on_error(fields, exits, runs_children=action_type in CHILD_TYPES)
    output = fields.template("output")
    if output is None and (declares_result(action) or join_of(action) in ("settled", "first")):
        output = compile_template("$: self.result", fields.at("output"))
    return Task(
        id=task_id,
        index=index,
        action=action,
        timeout=timeout,
        only_once=fields.values.get("only_once") is True,
        on_error=on_error,
        output=output,
        switch=read_switch(fields, exits),
        pool=read_pool(fields, default=default_pool),
        rate_limit=read_rate_limit(fields, action_type),
        assignments=fields.template("set") if fields.mapping("set") else None,
        commit=fields.values.get("commit") is True,
    )


def _check_side_names(tasks: Mapping[str, Task], root: Problems) -> None:
    for owner in tasks.values():
        for side in owner.side_tasks:
            if not name_fault(owner.id) and (fault := name_fault(side.id)):
                task_place(root, owner.index, owner.id).at("id").add(
                    f'with ".{side.side}" added, as the name of its {side.side}, it {fault}'
                )
            if other := tasks.get(side.id):
                task_place(root, other.index, other.id).at("id").add(
                    f"{dumps(side.id)} is the name of the `{side.side}` of task "
                    f"{dumps(owner.id)}; choose another id"
                )


def _check_reachable(
    tasks: Mapping[str, Task], exits_by_id: Mapping[str, Exits], root: Problems
) -> None:
    pending = [next(iter(tasks))]
    reached = set(pending)
    while pending:
        exits = exits_by_id[pending.pop()]
        if not exits.is_complete:
            return
        pending.extend(exits.targets - reached)
        reached |= exits.targets
    for task in tasks.values():
        if task.id not in reached:
            task_place(root, task.index, task.id).add(
                "is unreachable: no switch or on_error route leads here from the first task"
            )
