"""Finds the `result_schema` that types `--set`, with whichever permission the caller has."""

from itertools import islice

from stepwell_client.client import Client
from stepwell_client.errors import Forbidden
from stepwell_engine.machine.supplied import result_schema
from stepwell_schema.definition import load_definition
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Schema, compile_defs, compile_schema

MAX_TASKS_SEARCHED = 10_000


def find_result_schema(client: Client, instance_id: str, *, task: str | None) -> Schema | None:
    """That of `task`, or of the task that the instance is at. None if it declares none."""
    try:
        return _from_definition(client, instance_id, task)
    except Forbidden:
        return _from_listing(client, instance_id, task)


def _from_definition(client: Client, instance_id: str, task: str | None) -> Schema | None:
    instance = client.get_instance(instance_id)
    stored = client.get_definition(instance.process, version=instance.version)
    found = load_definition(stored.definition).all_tasks.get(task or instance.task or "")
    return result_schema(found) if found else None


def _from_listing(client: Client, instance_id: str, task: str | None) -> Schema | None:
    for waiting in islice(client.list_tasks(task=task, order="asc"), MAX_TASKS_SEARCHED):
        if waiting.instance_id == instance_id.lower():
            if waiting.result_schema is None:
                return None
            problems = Problems()
            return compile_schema(waiting.result_schema, compile_defs({}, problems), problems)
    raise Forbidden(
        "--set needs the task's result_schema, but the task is not in your `stepwell tasks`."
        " Either you may not answer it, or it is not waiting now, or it is not among the"
        f" {MAX_TASKS_SEARCHED:,} oldest that are. If you may answer it, give the whole result with"
        ' --result, or use an API token that also has the "read" permission. Nothing was sent.'
    )
