"""The commands that manage API tokens, in the database or through a server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import click
from msgspec import to_builtins

from stepwell.cli import options, terminal
from stepwell.cli.database import open_database
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.records import Token
from stepwell_client.replies import record

if TYPE_CHECKING:
    from stepwell_engine.engine import Database


@main.group()
def token() -> None:
    """Create, list and revoke API tokens.

    If STEPWELL_DATABASE_URL is set and --url is not given, these work on that database and need no
    server or token. Otherwise they call the server, with STEPWELL_TOKEN.
    """


@token.command()
@click.option(
    "--perms",
    required=True,
    multiple=True,
    metavar="LIST",
    help="Any of read, operate, deploy, worker and admin, separated by commas.",
)
@click.option("--label", metavar="TEXT", help="Who or what the token is for.")
@click.option("--subject", metavar="NAME", help="The person whose token it is.")
@click.option("--group", "groups", multiple=True, metavar="NAME", help="Its group. Repeatable.")
@click.option(
    "--process",
    "processes",
    multiple=True,
    metavar="NAME",
    help="Limit it to this process's trees. Repeatable. [default: all]",
)
@click.option(
    "--expires-in",
    "expires_in_ms",
    metavar="DURATION",
    callback=options.milliseconds,
    help="How long it lasts, up to 3650d. [default: until it is revoked]",
)
@options.url_option
def create(
    perms: tuple[str, ...],
    label: str | None,
    subject: str | None,
    groups: tuple[str, ...],
    processes: tuple[str, ...],
    expires_in_ms: int | None,
    url: str | None,
) -> None:
    """Make a token and print it. It is never shown again."""
    names = [name.strip() for listed in perms for name in listed.split(",")]
    # It replaces the bytes of an argument that are not UTF-8.
    as_text = click.format_filename
    with _open_tokens(url) as tokens:
        made = tokens.create_token(
            names,
            label=label and as_text(label),
            subject=subject and as_text(subject),
            groups=[*map(as_text, groups)] or None,
            processes=[*map(as_text, processes)] or None,
            expires_in_ms=expires_in_ms,
        )
    terminal.say(made.token)


@token.command("list")
@options.json_option
@options.url_option
def list_(as_json: bool, url: str | None) -> None:
    """List tokens, newest first."""
    with _open_tokens(url) as tokens:
        found = tokens.list_tokens()
    header = ("ID", "LABEL", "PERMS", "CREATED", "LAST USED", "REVOKED")
    more = ("EXPIRES", "SUBJECT", "GROUPS", "PROCESSES")
    rows = [
        (
            it.id,
            it.label,
            ",".join(it.perms),
            it.created_at,
            it.last_used_at,
            it.revoked_at,
            it.expires_at,
            it.subject,
            ",".join(it.groups),
            ",".join(it.processes or ()),
        )
        for it in found
    ]
    terminal.print_listing(found, header + more, rows, as_json=as_json, if_none="No tokens found.")


@token.command()
@click.argument("token_id", metavar="ID")
@options.url_option
def revoke(token_id: str, url: str | None) -> None:
    """Revoke a token, by the id that `list` shows."""
    with _open_tokens(url) as tokens:
        tokens.revoke_token(token_id)
    terminal.say(f"Revoked {token_id}.")


class _DatabaseTokens:
    """The client's methods for tokens, carried out in the database."""

    def __init__(self, database: "Database") -> None:
        from stepwell_engine.operations import tokens

        self.create_token = partial(tokens.create_token, database)
        self.revoke_token = partial(tokens.revoke_token, database)
        self._list = partial(tokens.list_tokens, database)

    def list_tokens(self) -> list[Token]:
        return [record(to_builtins(item), Token) for item in self._list()]


@contextmanager
def _open_tokens(url: str | None) -> Iterator[Client | _DatabaseTokens]:
    url = url or click.get_current_context().find_root().params["url"]
    if not url and os.environ.get("STEPWELL_DATABASE_URL", "").strip():
        with open_database() as database:
            yield _DatabaseTokens(database)
    else:
        with options.connect(url) as client:
            yield client
