"""The commands that manage API tokens, in the database or through a server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import asdict

from stepwell.cli import options, terminal
from stepwell.cli.database import open_database
from stepwell.client import Client
from stepwell.errors import Invalid

if TYPE_CHECKING:
    from stepwell_engine.engine import Database


@click.group()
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
@options.url_option
def create(perms: tuple[str, ...], label: str | None, url: str | None) -> None:
    """Make a token and print it. It is never shown again."""
    names = [name.strip() for listed in perms for name in listed.split(",")]
    label = label and click.format_filename(label)
    with _open_tokens(url) as tokens:
        terminal.say(tokens.create(names, label))


@token.command("list")
@options.json_option
@options.url_option
def list_(as_json: bool, url: str | None) -> None:
    """List tokens, newest first."""
    with _open_tokens(url) as tokens:
        found = tokens.read_all()
    if as_json:
        terminal.print_json(found)
    elif found:
        header = ("ID", "LABEL", "PERMS", "CREATED", "LAST USED", "REVOKED")
        terminal.print_table(header, [_row(item) for item in found])
    else:
        terminal.tell("No tokens found.")


@token.command()
@click.argument("token_id", metavar="ID")
@options.url_option
def revoke(token_id: str, url: str | None) -> None:
    """Revoke a token, by the id that `list` shows."""
    with _open_tokens(url) as tokens:
        tokens.revoke(token_id)
    terminal.say(f"Revoked {token_id}.")


COMMANDS: list[click.Command] = [token]


def _row(item: dict[str, Any]) -> list[object]:
    times = [item.get(name) for name in ("created_at", "last_used_at", "revoked_at")]
    return [item["id"], item.get("label"), ",".join(item["perms"]), *times]


class _ServerTokens:
    def __init__(self, client: Client) -> None:
        self._client = client

    def create(self, perms: list[str], label: str | None) -> str:
        return self._client.create_token(perms, label=label).token

    def read_all(self) -> list[dict[str, Any]]:
        return [item.raw for item in self._client.list_tokens()]

    def revoke(self, token_id: str) -> None:
        self._client.revoke_token(token_id)


class _DatabaseTokens:
    def __init__(self, database: "Database") -> None:
        from stepwell_engine.operations import tokens

        self._database = database
        self._operations = tokens

    def create(self, perms: list[str], label: str | None) -> str:
        return self._operations.create_token(self._database, perms, label=label).token

    def read_all(self) -> list[dict[str, Any]]:
        return [asdict(item) for item in self._operations.list_tokens(self._database)]

    def revoke(self, token_id: str) -> None:
        self._operations.revoke_token(self._database, token_id)


@contextmanager
def _open_tokens(url: str | None) -> Iterator[_ServerTokens | _DatabaseTokens]:
    url = url or click.get_current_context().find_root().params["url"]
    if not url and os.environ.get("STEPWELL_DATABASE_URL", "").strip():
        with open_database() as database:
            yield _DatabaseTokens(database)
        return
    try:
        client = Client(url)
    except Invalid as error:
        raise click.UsageError(str(error)) from None
    with client:
        yield _ServerTokens(client)
