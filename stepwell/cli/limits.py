"""`stepwell limits`."""

import click

from stepwell.cli import options, terminal
from stepwell.cli.root import Plural, main
from stepwell_client.client import Client
from stepwell_client.records.limits import LimitQueues, LimitReset

_ID_DIGITS = 12


@main.command(cls=Plural)
@click.option(
    "--reset",
    "key",
    metavar="KEY",
    help="Reset the rate limit or lock with this key or id, in place of listing.",
)
@click.option(
    "--limit",
    type=click.IntRange(1, 1000),
    default=50,
    show_default=True,
    metavar="N",
    help="The most rows to show of each kind.",
)
@options.json_option
@options.with_client
def limits(client: Client, key: str | None, limit: int, as_json: bool) -> None:
    """List the rate limits and locks in use, or reset one.

    A rate limit that is reset forgets its last call and any Retry-After, so its next call is sent
    at once. A lock drops holders that have ended; cancel one that is still under way.
    """
    reply = client.list_limits(limit=limit) if key is None else client.reset_limit(key)
    if as_json:
        terminal.print_json(reply.raw)
    elif isinstance(reply, LimitReset):
        _print_reset(reply)
    else:
        _print_queues(reply)


def _print_queues(found: LimitQueues) -> None:
    if not (found.rate_limits or found.locks):
        terminal.tell("No rate limit or lock is in use.")
    if found.rate_limits:
        header = ("RATE LIMIT", "PROCESS", "TASK", "EVERY", "WAITING", "NEXT CALL", "HELD UNTIL")
        rows = [
            (
                it.id[:_ID_DIGITS],
                it.process,
                it.task,
                it.spacing_us and f"{it.spacing_us / 1e6:g} s",
                it.waiting,
                it.next_at,
                it.held_until,
            )
            for it in found.rate_limits
        ]
        terminal.print_table(header, rows)
    if found.rate_limits and found.locks:
        terminal.say("")
    if found.locks:
        held = [
            (
                it.id if it.key is None else it.key,
                f"{it.holders} of {it.limit}",
                it.waiters,
                it.waiting_since,
                next(iter(it.holder_ids), None),
            )
            for it in found.locks
        ]
        terminal.print_table(("LOCK", "HELD", "WAITING", "SINCE", "HOLDER"), held)


def _print_reset(reset: LimitReset) -> None:
    if reset.rate_limit:
        terminal.say("Reset the rate limit: its next call is sent at once.")
    if reset.lock:
        counts = "{removed} removed, {admitted} let in, {holders} holding it".format(**reset.lock)
        terminal.say(f"Reset the lock: {counts}.")
