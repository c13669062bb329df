"""`stepwell supply`, by id or by filter."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

from stepwell.cli import bulk, options, terminal
from stepwell.cli.bulk import Result
from stepwell.cli.ids import whole_ids
from stepwell.cli.inputs import read_value
from stepwell.cli.lifecycle import act_if_among, check_selection, confirm, selection_options
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.errors import TaskError
from stepwell_schema.values import Json

_ENDED = ("completed", "raised", "cancelled")


@main.command(
    epilog="Give ids, of roots or of children, - to read them from standard input, or filters. "
    "With filters, each match that is at TASK gets the same outcome."
)
@selection_options
@click.argument("task")
@click.option(
    "--result",
    "result_text",
    metavar="JSON",
    help="The result: JSON, @FILE (YAML or JSON), or - for standard input. [default: null]",
)
@options.set_option(help="One field of the result, typed by the task's schema. Repeatable.")
@click.option("--error", "code", metavar="CODE", help="An error, in place of a result.")
@click.option("--message", metavar="TEXT", help="The error's message. [default: the reason]")
@click.option("--data", "data_text", metavar="JSON", help="The data of an external task's error.")
@click.option("--event", metavar="NAME", help="Which of the task's events. [default: the first]")
@click.option("--reason", metavar="TEXT", required=True, help="How you know, for the log.")
@click.option("--force", is_flag=True, help="Even if a stopped child repeats only_once work.")
@options.with_client
def supply(
    client: Client,
    ids: tuple[str, ...],
    task: str,
    result_text: str | None,
    settings: Sequence[tuple[str, str]],
    code: str | None,
    message: str | None,
    data_text: str | None,
    event: str | None,
    reason: str,
    force: bool,
    yes: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Say what came of a task that failed or waits. Nothing is sent."""
    if not ids and not any(filters.values()):
        raise click.UsageError("Give an id and a task, or a task and a filter such as --process.")
    check_selection(ids, filters)
    if code is not None and (result_text is not None or settings):
        raise click.UsageError("give a result (--result, --set) or an --error, not both")
    result, error = _outcome(result_text, code, message, data_text, reason)
    targets = whole_ids(client, ids) if ids else _at_task(client, task, filters)
    if settings and targets:
        from stepwell.cli.fields import set_fields
        from stepwell.cli.result_schemas import find_result_schema

        # All get the same result, and the server checks it against the schema of each.
        schema = find_result_schema(client, targets[0], task=task)
        result = set_fields(result, settings, schema, noun="result")

    def supply_one(instance_id: str) -> Result:
        client.supply(
            instance_id, task, result, error=error, event=event, reason=reason, force=force
        )
        return Result("done")

    act: Callable[[str], Result] = supply_one
    if targets and not ids and not yes:
        found = terminal.count(len(targets), "instance")
        terminal.tell(f"Found {found} at that task.")
        confirm(f"Supply the same outcome to {found}?")
        # The question may have stood for hours.
        act = partial(act_if_among, set(_at_task(client, task, filters)), act)
    sys.exit(bulk.Job(act, targets).run(done="Supplied", as_json=as_json, noun="instance"))


def _outcome(
    result_text: str | None,
    code: str | None,
    message: str | None,
    data_text: str | None,
    reason: str,
) -> tuple[Json, TaskError | None]:
    if code is None:
        if message is not None or data_text is not None:
            raise click.UsageError("--message and --data belong to an error; add --error CODE")
        return None if result_text is None else read_value(result_text, option="--result"), None
    data = None if data_text is None else read_value(data_text, option="--data")
    return None, TaskError(code, message or reason, data)


def _at_task(client: Client, task: str, filters: dict[str, Any]) -> list[str]:
    """List the matching instances that have failed at the task or are at it, oldest first."""
    ids = []
    with bulk.progress("Found") as advance:
        for instance in client.list_instances(order="asc", **filters):
            if instance.task == task and instance.status not in _ENDED:
                ids.append(instance.id)
                advance()
    return ids
