"""`stepwell why`."""

import shlex

import click

from stepwell.cli import options, terminal
from stepwell.cli.ids import whole_id
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.records import Diagnosis, Repair, Wait


@main.command()
@click.argument("instance_id", metavar="ID")
@options.json_option
@options.with_client
def why(client: Client, instance_id: str, as_json: bool) -> None:
    """Say what an instance is waiting for.

    The answer covers its descendants too, with the longest wait first. For a failed instance it
    lists the repairs that apply.
    """
    explanation = client.why(whole_id(client, instance_id))
    if as_json:
        terminal.print_json(explanation.raw)
        return
    waiting = terminal.count(sum(wait.count for wait in explanation.waits), "instance")
    summary = f"with {waiting} waiting" if explanation.waits else "and waits for nothing"
    terminal.say(f"It is {explanation.status}, {summary}.")
    if explanation.failure:
        _print_failure(explanation.failure)
    for undo in explanation.undos:
        busy = f"{terminal.count(undo.count, 'instance')} of {undo.process}"
        terminal.say(terminal.plain(f"Undo {undo.task} is under way in {busy}."))
    for wait in explanation.waits:
        _print_wait(wait)
    if explanation.side_tasks:
        terminal.say("\nThese run beside it, and hold nothing up:")
    for wait in explanation.side_tasks:
        _print_wait(wait)
    if explanation.unread_signals:
        terminal.say("")
        rows = [(one.instance, one.task, one.count) for one in explanation.unread_signals]
        terminal.print_table(("INSTANCE", "TASK", "UNREAD SIGNALS"), rows)


def _print_failure(failure: Diagnosis) -> None:
    terminal.say(terminal.plain(failure.detail))
    if failure.repairs:
        terminal.say("")
    for repair in failure.repairs:
        terminal.say(terminal.plain(f"  {_command_line(repair)}"))


def _command_line(repair: Repair) -> str:
    words = ["stepwell", repair.command, repair.instance]
    if repair.task is not None:
        words += [repair.task, "--result", "JSON", "--reason", "TEXT"]
    words += ["--force"] if repair.force else []
    words += [] if repair.undo else ["--no-undo"]
    return shlex.join(words)


def _print_wait(wait: Wait) -> None:
    place = f"{terminal.count(wait.count, 'instance')} of {wait.process} at task {wait.task}"
    terminal.say("")
    terminal.say(terminal.plain(f"{wait.reason}: {place}"))
    rows = [
        ("longest" if wait.count > 1 else "instance", wait.instance),
        ("since", wait.since),
        ("until", wait.until),
        ("detail", wait.detail),
    ]
    terminal.print_table(None, [("", label, value) for label, value in rows if value])
