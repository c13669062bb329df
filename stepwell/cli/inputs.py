"""Reading a FILE argument, and the text of `--input`, `--result`, `--data` and `--set`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from stepwell.documents import Document, DocumentError, Fault, read_documents, read_json
from stepwell.documents.files import read_file_text, read_text
from stepwell_schema.values import Json

STDIN = "<stdin>"


def source_name(file: Path | str) -> str:
    """What messages call a file."""
    return STDIN if str(file) == "-" else str(file)


def file_text(file: Path | str) -> str:
    """The text of a file, or of standard input for `-`."""
    return read_text(sys.stdin.buffer, STDIN) if str(file) == "-" else read_file_text(Path(file))


def file_documents(file: Path | str) -> list[Document]:
    return read_documents(file_text(file), source=source_name(file))


def named_file(text: str) -> str | None:
    """The file that an option's `@FILE` or `-` names, or None if the option holds the value."""
    return text.removeprefix("@") if text == "-" or text.startswith("@") else None


def read_value(text: str, *, option: str) -> Json:
    """JSON, `@FILE`, or `-` for standard input."""
    if (file := named_file(text)) is None:
        try:
            return read_json(text, source=option).value
        except DocumentError as error:
            hint = """give JSON such as '{"id": 7}', or @FILE to read a file"""
            reason = f"{error.faults[0].message}; {hint}"
            raise click.BadParameter(reason, param_hint=option) from None
    source, documents = source_name(file), file_documents(file)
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
