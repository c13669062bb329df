"""All printing. Text from a server or a file never reaches the terminal as a control sequence."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import click
import msgspec

from stepwell_client.records import AppliedVersion, Record
from stepwell_schema.values import dumps

# Controls, line separators, marks that reorder text, and bytes that a file name could not decode.
_UNSAFE = r"\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE_IN_JSON = re.compile(f"[{_UNSAFE}]")
_UNSAFE_IN_TEXT = re.compile(rf"[\x00-\x1f{_UNSAFE}]")
_COLOURS = {
    "completed": "green",
    "running": "cyan",
    "undoing": "yellow",
    "raised": "yellow",
    "warn": "yellow",
    "failing": "red",
    "failed": "red",
    "error": "red",
}


class Status(str):
    """A cell that is coloured by its meaning."""


def plain(text: str) -> str:
    """One line, with anything that a terminal would act on spelled out."""
    return _UNSAFE_IN_TEXT.sub(lambda unsafe: ascii(unsafe[0])[1:-1], text)


def plain_lines(message: str) -> str:
    """Lines after the first are indented, so none can pass for a new message."""
    return "\n    ".join(map(plain, message.split("\n")))


def say(message: str, *, err: bool = False) -> None:
    """Print a result."""
    click.echo(plain_lines(message), err=err)


def tell(message: str) -> None:
    """Print an error or a note, apart from the results."""
    say(message, err=True)


def json_text(value: object, *, indent: int = 2) -> str:
    return escape_in_quotes(msgspec.json.format(dumps(value), indent=indent))


def escape_in_quotes(text: str) -> str:
    """Escape what a terminal would act on, in JSON or YAML that has it only in double quotes."""
    return _UNSAFE_IN_JSON.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", text)


def print_json(value: object, *, indent: int = 2) -> None:
    # As bytes, since JSON is UTF-8 whatever the terminal's encoding.
    click.echo(json_text(value, indent=indent).encode())


def print_listing(
    found: Sequence[Record],
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    *,
    as_json: bool,
    if_none: str,
) -> None:
    """Print a listing as the API's JSON or as a table, which leaves out a `BY` of nobody."""
    if header[-1] == "BY" and not any(row[-1] for row in rows):
        header, rows = header[:-1], [row[:-1] for row in rows]
    if as_json:
        print_json([item.raw for item in found])
    elif found:
        print_table(header, rows)
    else:
        tell(if_none)


def print_applied(applied: Sequence[AppliedVersion]) -> None:
    rows = [(it.name, it.version, "saved" if it.saved else "unchanged") for it in applied]
    print_table(("NAME", "VERSION", "RESULT"), rows)


def print_table(header: Sequence[str] | None, rows: Sequence[Sequence[object]]) -> None:
    """Columns as wide as their content: nothing is cut or wrapped, so ids can be copied."""
    lines = [header, *rows] if header else rows
    widths = [max(_width(_text(cell)) for cell in column) for column in zip(*lines, strict=True)]
    for line in lines:
        print_row(line, widths, bold=line is header)


def print_row(cells: Sequence[object], widths: Sequence[int], *, bold: bool = False) -> None:
    shown = []
    for cell, width in zip(cells, widths, strict=True):
        text = _text(cell)
        colour = _COLOURS.get(cell) if isinstance(cell, Status) else None
        padding = " " * (width - _width(text))
        shown.append((click.style(text, fg=colour) if colour else text) + padding)
    line = "  ".join(shown).rstrip(" ")
    click.echo(click.style(line, bold=True) if bold else line)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _text(cell: object) -> str:
    if isinstance(cell, datetime):
        return f"{cell.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    return "" if cell is None else plain(str(cell))


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)
