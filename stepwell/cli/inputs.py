"""The text of `--input`, `--result`, `--data` and `--set`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from stepwell.documents import DocumentError, Fault, read_file, read_json, read_stream
from stepwell_schema.values import Json


def read_value(text: str, *, option: str) -> Json:
    """JSON, `@FILE`, or `-` for standard input."""
    if text in ("-", "@-"):
        source = "<stdin>"
        documents = read_stream(sys.stdin.buffer, source=source)
    elif text.startswith("@"):
        source = text[1:]
        documents = read_file(Path(source))
    else:
        try:
            return read_json(text, source=option).value
        except DocumentError as error:
            hint = """give JSON such as '{"id": 7}', or @FILE to read a file"""
            reason = f"{error.faults[0].message}; {hint}"
            raise click.BadParameter(reason, param_hint=option) from None
    if not documents:
        raise DocumentError(Fault(source, None, f"is empty; {option} takes one YAML or JSON value"))
    if len(documents) > 1:
        line = documents[1].line_of()
        raise DocumentError(Fault(source, line, f"a second document; {option} takes one value"))
    return documents[0].value


def split_settings(texts: Iterable[str]) -> list[tuple[str, str]]:
    settings = []
    for text in texts:
        field, equals, value = text.partition("=")
        if not (field and equals):
            raise click.BadParameter(f"{text!r} is not FIELD=VALUE")
        settings.append((field, value))
    return settings
