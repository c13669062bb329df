"""`stepwell init` and `stepwell schema`."""

import os
import shlex
from pathlib import Path

import click

from stepwell.cli import terminal
from stepwell.cli.root import main
from stepwell.documents import DocumentError, Fault

_STARTER = Path(__file__).parents[1] / "starter"
_STARTER_FILES = {
    "quote.yaml": "a process, with one step in Python",
    "handlers.py": "that step",
    "quote.test.yaml": "tests of the two together",
}
_SCHEMA_FILES = {".process-schema.json": "definition", ".test-schema.json": "test"}
_NEXT_STEPS = """
Test it, with no server:
{cd}  stepwell test .
  stepwell explore .

Run it, with every save applied:
  stepwell dev --watch .

And then, in another terminal:
  stepwell run quote --set item=tea --set quantity=3 --wait"""


@main.command()
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path), default="."
)
def init(folder: Path) -> None:
    """Write a small project to start from: a process, its Python step and a test.

    DIR is the current folder by default, and is made if need be. No file is ever replaced.
    """
    from stepwell.editor import file_schema

    if taken := [name for name in _STARTER_FILES if os.path.lexists(folder / name)]:
        message = "is there already, so nothing was written; name another folder"
        raise DocumentError(*(Fault(str(folder / name), None, message) for name in taken))
    contents = {name: (_STARTER / name).read_bytes() for name in _STARTER_FILES}
    for name, kind in _SCHEMA_FILES.items():
        if not os.path.lexists(folder / name):
            contents[name] = f"{terminal.json_text(file_schema(kind))}\n".encode()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            with (folder / name).open("xb") as stream:
                stream.write(content)
    except OSError as error:
        place = str(error.filename or folder)
        raise DocumentError(Fault(place, None, f"cannot be written: {error.strerror}")) from None

    click.echo("Wrote:")
    for name in contents:
        click.echo(f"  {name:<22}{_STARTER_FILES.get(name, 'for your editor')}")
    # `cd` would take a leading dash for an option.
    place = f"./{folder}" if str(folder).startswith("-") else str(folder)
    cd = "" if folder == Path() else f"  cd {terminal.plain(shlex.quote(place))}\n"
    click.echo(_NEXT_STEPS.format(cd=cd))


@main.command()
@click.argument(
    "kind",
    type=click.Choice(["definition", "test", "ruleset", "schedule", "webhook"]),
    default="definition",
)
def schema(kind: str) -> None:
    """Print the JSON Schema of a kind of file, for editors.

    The default is a definition's.
    """
    from stepwell.editor import file_schema

    terminal.print_json(file_schema(kind))
