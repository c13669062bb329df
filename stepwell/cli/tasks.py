"""`stepwell tasks`, `resolve` and `signal`."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import click

from stepwell.cli import options, terminal
from stepwell.cli.ids import whole_id
from stepwell.cli.inputs import read_value
from stepwell.cli.root import Plural, main
from stepwell_client.client import Client
from stepwell_client.errors import BadReply, TaskError, Unavailable, Unreachable
from stepwell_schema.values import Json, dumps

_BRIEF_LENGTH = 60

_outcome_options = options.together(
    click.option(
        "--result",
        "result_text",
        metavar="JSON",
        help="The result: JSON, @FILE (YAML or JSON), or - for standard input. [default: null]",
    ),
    options.set_option(
        help="One field of the result, such as approved=true, typed by result_schema. Repeatable."
    ),
    click.option("--error", "code", metavar="CODE", help="Answer with an error from `raises`."),
    click.option("--message", metavar="TEXT", help="The error's message."),
    click.option("--data", "data_text", metavar="JSON", help="The error's data, as for --result."),
)


@main.command(cls=Plural)
@click.option("--process", metavar="NAME", help="Only tasks of this process.")
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="Only of this version.")
@click.option("--task", metavar="ID", help="Only tasks with this id.")
@options.time_range("updated")
@options.limit_option
@options.json_option
@options.with_client
def tasks(client: Client, limit: int, as_json: bool, **filters: Any) -> None:
    """List the external tasks that wait for an answer, oldest first."""
    found = options.take(client.list_tasks(**filters, order="asc", masked=True), limit)
    header = ("TOKEN", "PROCESS", "TASK", "SINCE", "DEADLINE", "HOLDER", "ASSIGNEE", "INPUT")
    rows = [
        (
            item.token,
            item.process,
            item.task,
            item.waiting_since,
            item.deadline,
            item.claimed_by,
            _assignee(item.assignee),
            terminal.shorten(dumps(item.input), _BRIEF_LENGTH),
        )
        for item in found
    ]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="No waiting tasks found.")


def _assignee(names: list[str] | None) -> str | None:
    return None if names is None else terminal.shorten(",".join(names), _BRIEF_LENGTH) or "(admins)"


@main.command()
@click.argument("token")
@_outcome_options
@options.json_option
@options.with_client
def resolve(client: Client, token: str, as_json: bool, **given: Any) -> None:
    """Answer a waiting task, by its token from `stepwell tasks`."""
    instance_id = token.partition(".")[0]
    if not (instance_id and "." in token):
        raise click.BadParameter("copy a whole token from `stepwell tasks`", param_hint="TOKEN")
    result, error = _Answer(**given).read(client, instance_id, task=None)
    client.resolve(token, result, error=error)
    if as_json:
        terminal.print_json({"resolved": True})
    else:
        terminal.say("Resolved.")


@main.command()
@click.argument("instance_id", metavar="ID")
@click.argument("task")
@_outcome_options
@click.option("--event", metavar="NAME", help="Which of the task's events. [default: the first]")
@click.option(
    "--idempotency-key", "key", metavar="KEY", help="Signals with one key count once per instance."
)
@options.json_option
@options.with_client
def signal(
    client: Client,
    instance_id: str,
    task: str,
    event: str | None,
    key: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Answer an instance's task now, or when the instance next reaches it."""
    instance_id = whole_id(client, instance_id)
    result, error = _Answer(**given).read(client, instance_id, task=task)
    key = str(uuid4()) if key is None else key
    try:
        receipt = client.signal(
            instance_id, task, result, error=error, event=event, idempotency_key=key
        )
    except (Unavailable, BadReply) as failure:
        if not isinstance(failure, Unreachable):
            terminal.tell(
                "The signal may have been delivered. So that it cannot count twice, send it again"
                f" with --idempotency-key {shlex.quote(key)}"
            )
        raise
    if as_json:
        terminal.print_json(receipt.raw)
    elif receipt.replayed:
        first = "delivered" if receipt.delivered else "buffered"
        terminal.say(f"Already {first}: the instance has had a signal with this key.")
    elif receipt.delivered:
        terminal.say("Delivered.")
    else:
        terminal.say("Buffered: the task is not waiting now, or a worker holds it.")


@dataclass(frozen=True, slots=True, kw_only=True)
class _Answer:
    """The outcome options, as they were typed."""

    result_text: str | None
    settings: Sequence[tuple[str, str]]
    code: str | None
    message: str | None
    data_text: str | None

    def read(
        self, client: Client, instance_id: str, *, task: str | None
    ) -> tuple[Json, TaskError | None]:
        if self.code is not None:
            return None, self._error(self.code)
        if self.message is not None or self.data_text is not None:
            raise click.UsageError("--message and --data belong to an error; add --error CODE")
        text = self.result_text
        result = None if text is None else read_value(text, option="--result")
        if self.settings:
            from stepwell.cli.fields import set_fields
            from stepwell.cli.result_schemas import find_result_schema

            schema = find_result_schema(client, instance_id, task=task)
            result = set_fields(result, self.settings, schema, noun="result")
        return result, None

    def _error(self, code: str) -> TaskError:
        if self.result_text is not None or self.settings:
            raise click.UsageError("give a result (--result, --set) or an --error, not both")
        if not self.message:
            raise click.UsageError("--error needs a --message that says what went wrong")
        data = None if self.data_text is None else read_value(self.data_text, option="--data")
        return TaskError(code, self.message, data)
