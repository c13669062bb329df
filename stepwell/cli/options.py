"""Options and exit statuses that commands share."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import click

from stepwell.cli import terminal
from stepwell.cli.inputs import split_settings
from stepwell_client.client import DEFAULT_URL, Client
from stepwell_client.errors import Invalid

EXIT_REFUSED = 1
EXIT_UNREACHABLE = 3

T = TypeVar("T")
Decorator = Callable[[Any], Any]

_AGE = re.compile(r"([0-9]{1,6})([smhdw])")
_AGE_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _moment(ctx: click.Context, param: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        if age := _AGE.fullmatch(text):
            return datetime.now(UTC) - timedelta(**{_AGE_UNITS[age[2]]: int(age[1])})
        moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "give an age such as 30m, 2h or 7d, or a time such as 2026-01-02T08:00"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _labels(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for text in texts:
        key, colon, value = text.partition(":")
        if not (key and colon):
            raise click.BadParameter(f"{text!r} is not KEY:VALUE")
        if labels.setdefault(key, value) != value:
            raise click.BadParameter(f"{key!r} is given two values, and an instance has only one")
    return labels


def _settings(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> object:
    return split_settings(texts)


_FILE = click.Path(exists=True, allow_dash=True, path_type=Path)

files_argument = functools.partial(click.argument, "paths", metavar="FILE...", nargs=-1, type=_FILE)
url_option = click.option(
    "--url", metavar="URL", help=f"The server. [default: $STEPWELL_URL, or {DEFAULT_URL}]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
needs_attention_option = click.option(
    "--needs-attention",
    is_flag=True,
    default=None,
    help="Only failed roots, and failed children set apart, that are not given up.",
)
limit_option = click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    default=50,
    show_default=True,
    metavar="N",
    help="The most rows to show; 0 shows all.",
)
input_option = click.option(
    "--input",
    "input_text",
    metavar="JSON",
    help="The input: JSON, @FILE (YAML or JSON), or - for standard input.",
)
set_option = functools.partial(
    click.option, "--set", "settings", metavar="FIELD=VALUE", multiple=True, callback=_settings
)
priority_option = functools.partial(
    click.option, "--priority", type=click.Choice(["high", "normal", "low"])
)
label_option = functools.partial(
    click.option, "--label", "labels", metavar="KEY:VALUE", multiple=True, callback=_labels
)


def together(*options: Decorator) -> Decorator:
    """Return one decorator that adds all these options, in this order."""
    return lambda command: functools.reduce(lambda it, add: add(it), reversed(options), command)


def time_range(event: str = "created") -> Decorator:
    """Add `--since` and `--until`, which a command gets as `EVENT_after` and `EVENT_before`."""
    option = functools.partial(click.option, metavar="WHEN", callback=_moment)
    since = "Created at or after an age (2h, 7d) or a time (2026-01-02T08:00, in UTC)."
    return together(
        option("--since", f"{event}_after", help=since),
        option("--until", f"{event}_before", help="Created before it."),
    )


def connect(url: str | None) -> Client:
    """A client for a command's `--url`, or for the one given before the command."""
    try:
        return Client(url or click.get_current_context().find_root().params["url"])
    except Invalid as error:
        raise click.UsageError(str(error)) from None


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--url`, and pass a `Client` for it as the command's first argument."""

    @url_option
    @functools.wraps(command)
    def connected(*, url: str | None, **options: Any) -> None:
        with connect(url) as client:
            command(client, **options)

    return connected


def milliseconds(ctx: click.Context, param: click.Parameter, text: str | None) -> int | None:
    """Read an option that is a duration. The server checks its upper limit."""
    from stepwell_schema.time import TimeError, parse_duration

    if text is None:
        return None
    try:
        duration = parse_duration(text)
    except TimeError as error:
        raise click.BadParameter(str(error)) from None
    total_ms = duration.days * 86_400_000 + duration.milliseconds
    if duration.months or total_ms <= 0:
        raise click.BadParameter(
            "give a duration of at least 1ms, with no months or years, such as 12h"
        )
    return total_ms


def take(rows: Iterator[T], limit: int) -> list[T]:
    """The rows that `--limit` lets through, with a note if there are more."""
    taken = list(islice(rows, limit or None))
    if next(rows, None) is not None:
        terminal.tell(f"Showing the first {limit}; --limit 0 shows all.")
    return taken
