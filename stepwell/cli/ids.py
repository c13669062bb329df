"""Turns what was given for an instance (its id, a short id or `-`) into whole ids."""

import re
from collections.abc import Sequence
from itertools import islice

import click

from stepwell.cli import terminal
from stepwell.cli.inputs import STDIN, file_text
from stepwell_client.client import Client
from stepwell_client.errors import Forbidden

_WHOLE_ID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# The end of an id, since ids made together start alike. The console may put "…" before it.
_SHORT_ID = re.compile(r"…?([0-9a-fA-F-]{0,27}[0-9a-fA-F]{8})")
_TOO_SHORT = re.compile(r"[0-9a-fA-F]{4,7}")
_ADVICE = "a short id is the last 8 characters, or more"
_CANDIDATES_SHOWN = 10
_STDIN_OPTIONS = {"result_text": "--result", "data_text": "--data"}


def whole_id(client: Client, given: str) -> str:
    """Return the id of the one instance that an argument names."""
    texts = _read_stdin() if given == "-" else [given]
    if len(texts) != 1:
        raise click.UsageError(f"This takes one id, and standard input has {len(texts)}.")
    return _look_up(client, texts[0])


def whole_ids(client: Client, given: Sequence[str]) -> list[str]:
    """Return each id once. All are looked up first, so that a doubtful one stops the command."""
    texts = [text for one in given for text in (_read_stdin() if one == "-" else [one])]
    try:
        return list(dict.fromkeys(_look_up(client, text) for text in dict.fromkeys(texts)))
    except click.ClickException as error:
        raise click.ClickException(f"{error.message}\nNothing was changed.") from None


def _read_stdin() -> list[str]:
    """Read ids, and refuse anything else: a table that was piped by mistake may hold other ids."""
    params = click.get_current_context().params
    for name, option in _STDIN_OPTIONS.items():
        if params.get(name) == "-":
            raise click.UsageError(f"Standard input can hold the ids or {option}, not both.")
    ids = []
    for number, line in enumerate(file_text("-").splitlines(), start=1):
        # Files that were joined have several byte order marks, and `jq` without -r adds quotes.
        for word in (word.strip('"') for word in line.replace("\ufeff", "").split()):
            if not (_WHOLE_ID.fullmatch(word) or _SHORT_ID.fullmatch(word)):
                raise click.UsageError(
                    f"{STDIN}:{number}: {terminal.shorten(word, 60)!r} is not an instance's id. "
                    "Give ids alone, as `stepwell instances --ids` prints them."
                )
            ids.append(word)
    return ids


def _look_up(client: Client, text: str) -> str:
    """Find the instance that a short id names. Any other text is for the server to judge."""
    if _TOO_SHORT.fullmatch(text):
        raise click.ClickException(f"{text} is too short; {_ADVICE}")
    if not (match := _SHORT_ID.fullmatch(text)):
        return text
    short_id = match[1].lower()
    try:
        found = list(islice(client.list_instances(short_id=short_id), _CANDIDATES_SHOWN + 1))
    except Forbidden:
        raise click.ClickException(
            f'looking up the short id {short_id} needs the "read" permission; give the whole id'
        ) from None
    # A server that does not know the filter may ignore it, and list every instance.
    if not all(one.id.endswith(short_id) for one in found):
        raise click.ClickException("this server cannot look up short ids; give the whole id")
    if not found:
        raise click.ClickException(f"no instance's id ends in {short_id}; {_ADVICE}")
    lines = [f"{one.id}  {terminal.plain(one.process)}, {one.status}" for one in found]
    if len(found) > 1:
        lines[_CANDIDATES_SHOWN:] = ["and more"] if len(found) > _CANDIDATES_SHOWN else []
        heading = f"the short id {short_id} is ambiguous; give one of these whole ids:"
        raise click.ClickException("\n".join([heading, *lines]))
    terminal.tell(f"{short_id} is {lines[0]}")
    return found[0].id
