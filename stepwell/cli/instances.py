"""`stepwell run`, `get` and `instances`."""

import sys
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, Literal

import click

from stepwell.cli import options, payloads, terminal
from stepwell.cli.ids import whole_id
from stepwell.cli.inputs import read_value
from stepwell.cli.root import Plural, main
from stepwell_client.client import Client
from stepwell_client.errors import Conflict, Invalid, WaitTimeout
from stepwell_client.records import STATUSES, Instance, InstanceSummary, StartedInstance
from stepwell_schema.values import Json

_FACT_CHARS = 500

wait_option = click.option(
    "--wait", is_flag=True, help="Wait until it settles, and exit 1 unless it completed."
)
timeout_option = click.option(
    "--timeout",
    "timeout_s",
    type=click.FloatRange(0, 10**9),
    metavar="SECONDS",
    help="Wait, but no longer than this. The instance goes on running.",
)
full_option = click.option(
    "--full", is_flag=True, help="Show long inputs, outputs and errors whole, as --json does."
)


@main.command()
@click.argument("process")
@options.input_option
@options.set_option(
    help="One field of the input, such as address.zip=01234, typed by input_schema. Repeatable."
)
@click.option("--version", type=click.IntRange(min=0), metavar="N", help="The version to run.")
@click.option("--channel", metavar="NAME", help="Run the version on it. [default: latest]")
@options.label_option(help="A label to find it by. Repeatable.")
@click.option(
    "--idempotency-key",
    metavar="KEY",
    help="Start it only once: the same command again gives the first instance.",
)
@options.priority_option(
    help="How urgent it is. [default: the definition's]",
)
@wait_option
@timeout_option
@full_option
@options.json_option
@options.with_client
def run(
    client: Client,
    process: str,
    input_text: str | None,
    settings: Sequence[tuple[str, str]],
    version: int | None,
    channel: str | None,
    labels: dict[str, str],
    idempotency_key: str | None,
    priority: Literal["high", "normal", "low"] | None,
    wait: bool,
    timeout_s: float | None,
    full: bool,
    as_json: bool,
) -> None:
    """Start an instance of a process, and print its id."""
    value = None if input_text is None else read_value(input_text, option="--input")
    if settings:
        from stepwell.cli.fields import set_fields
        from stepwell_schema.definition import load_definition

        stored = client.get_definition(process, version=version, channel=channel)
        schema = load_definition(stored.definition).input_schema
        value = set_fields(value, settings, schema, noun="input")
        # Run the version that typed the fields, even if the channel moves. Not with a key, though,
        # whose request must be the same next time.
        if idempotency_key is None:
            version = stored.version

    def start(value: Json) -> StartedInstance:
        return client.start(
            process,
            value,
            version=version,
            channel=channel,
            labels=labels,
            idempotency_key=idempotency_key,
            priority=priority,
        )

    try:
        started = start(value)
    except (Invalid, Conflict) as refusal:
        # A conflict may be with an earlier run of this very command, which went on to send {}.
        about_input = isinstance(refusal, Conflict) or str(refusal).startswith("input validation")
        if input_text is not None or settings or not about_input:
            raise
        # No input is null to the API, but to a person it is "no fields: use the defaults".
        started = start({})

    if started.replayed:
        terminal.tell(f"This key has already started {started.id}")
    if wait or timeout_s is not None:
        if not started.replayed:
            # Said first, so that the id is known even if the wait is cut short.
            terminal.tell(f"Started {started.id}")
        _await(client, started.id, timeout_s=timeout_s, full=full, as_json=as_json)
    elif as_json:
        terminal.print_json(started.raw)
    else:
        terminal.say(started.id)


@main.command()
@click.argument("instance_id", metavar="ID")
@wait_option
@timeout_option
@full_option
@options.json_option
@options.with_client
def get(
    client: Client, instance_id: str, wait: bool, timeout_s: float | None, full: bool, as_json: bool
) -> None:
    """Show an instance, with its input and outputs.

    ID is the whole id, its last 8 characters or more, or - for standard input.
    """
    instance_id = whole_id(client, instance_id)
    if wait or timeout_s is not None:
        _await(client, instance_id, timeout_s=timeout_s, full=full, as_json=as_json)
    else:
        _show(client.get_instance(instance_id), full=full, as_json=as_json)


@main.command(cls=Plural)
@click.option("--process", metavar="NAME", help="Only instances of this process.")
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="Only of this version.")
@click.option("--status", type=click.Choice(STATUSES), help="Only with this status.")
@click.option("--error-code", metavar="CODE", help="Only with this error code.")
@options.needs_attention_option
@click.option(
    "--parent", "parent_id", metavar="ID", help="Only the direct children of this instance."
)
@options.label_option(help="Only with this label. Repeat it to ask for several at once.")
@options.time_range()
@options.limit_option
@click.option("--ids", "only_ids", is_flag=True, help="Print only the ids, one a line.")
@options.json_option
@options.with_client
def instances(client: Client, limit: int, only_ids: bool, as_json: bool, **filters: Any) -> None:
    """List instances, newest first."""
    if only_ids and as_json:
        raise click.UsageError("Give --ids or --json, not both.")
    # To the API an empty filter is no filter, so an unset shell variable would pipe on every id.
    if only_ids and "" in filters.values():
        raise click.UsageError("A filter is empty.")
    if filters["parent_id"]:
        filters["parent_id"] = whole_id(client, filters["parent_id"])
    found = options.take(client.list_instances(**filters), limit)
    if only_ids:
        for item in found:
            terminal.say(item.id)
        return
    header = ("ID", "PROCESS", "VERSION", "STATUS", "TASK", "CREATED", "ERROR", "NOTE")
    rows = [
        (
            item.id,
            item.process,
            item.version,
            terminal.Status(item.status),
            item.task,
            item.created_at,
            item.error_code,
            _note(item),
        )
        for item in found
    ]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="No instances found.")


def _note(instance: InstanceSummary) -> str:
    flags = {"held": instance.held, "apart": instance.apart, "abandoned": instance.abandoned}
    return ", ".join(name for name, is_set in flags.items() if is_set)


def _await(
    client: Client, instance_id: str, *, timeout_s: float | None, full: bool, as_json: bool
) -> None:
    try:
        instance = client.wait(instance_id, timeout_s=timeout_s)
    except WaitTimeout as timeout:
        _show(timeout.instance, full=full, as_json=as_json)
        raise
    _show(instance, full=full, as_json=as_json)
    if instance.status != "completed":
        sys.exit(options.EXIT_REFUSED)


def _show(instance: Instance, *, full: bool, as_json: bool) -> None:
    if as_json:
        terminal.print_json(instance.raw)
        return
    ending = instance.ending
    facts = {
        "Instance": instance.id,
        "Process": f"{instance.process}, version {instance.version}",
        "Parent": instance.parent_id,
        "Labels": ", ".join(f"{key}:{value}" for key, value in instance.labels.items()),
        "Idempotency key": instance.idempotency_key,
        "Priority": instance.priority != "normal" and instance.priority,
        "Trace": instance.trace_id,
        "Status": terminal.Status(instance.status),
        "Abandoned": instance.abandoned and "yes",
        "Apart": instance.apart and "its parent went on without it",
        "Held": instance.held_because,
        "To end as": ending and ": ".join(filter(None, astuple(ending))),
        "Undos": instance.undos and "{pending} pending, {done} done".format(**instance.undos),
        "Task": instance.task,
        "Waiting": instance.wait_state,
        "Children": instance.children
        and "{settled} of {total} settled".format(**instance.children),
        "Retries": instance.retry_count,
        "Error code": instance.error_code,
        "Error": instance.error,
        "Log": instance.dropped_log_entries and f"{instance.dropped_log_entries:,} entries dropped",
        "Created": instance.created_at,
        "Updated": instance.updated_at,
    }
    too_long = [name for name, fact in facts.items() if len(str(fact)) > _FACT_CHARS and not full]
    facts |= {name: terminal.shorten(str(facts[name]), _FACT_CHARS) for name in too_long}
    terminal.print_table(None, [fact for fact in facts.items() if fact[1]])
    if _print_payloads(instance, full=full) or too_long:
        terminal.tell("Some values are shortened. --full or --json shows them whole.")


def _print_payloads(instance: Instance, *, full: bool) -> bool:
    """Print the input and the outputs, and say whether anything was left out."""
    values = {
        "Input": instance.input,
        "Variables": instance.vars or None,
        "Task outputs": instance.outputs or None,
        "Last error": instance.context.get("error") or None,
        "Output": instance.output,
    }
    given = {title: value for title, value in values.items() if value is not None}
    if full:
        texts, is_cut = {title: terminal.json_text(value) for title, value in given.items()}, False
    else:
        texts, is_cut = payloads.fit(given)
    for title, text in texts.items():
        click.echo(f"\n{click.style(title, bold=True)}\n{text}")
    return is_cut
