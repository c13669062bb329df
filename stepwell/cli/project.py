"""`stepwell init` and `stepwell schema`."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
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
@click.option(
    "--examples", is_flag=True, help="Copy the manual's examples to DIR/examples instead."
)
def init(folder: Path, examples: bool) -> None:
    """Write a small project to start from: a process, its Python step and a test.

    DIR is the current folder by default, and is made if need be. No file is ever replaced.
    """
    from stepwell.editor import file_schema

    names = ["examples"] if examples else _STARTER_FILES
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        message = "is there already, so nothing was written; name another folder"
        raise DocumentError(*(Fault(str(folder / name), None, message) for name in taken))
    if examples:
        _copy_examples(folder / "examples")
        return
    contents = {name: (_STARTER / name).read_bytes() for name in _STARTER_FILES}
    for name, kind in _SCHEMA_FILES.items():
        if not os.path.lexists(folder / name):
            contents[name] = f"{terminal.json_text(file_schema(kind))}\n".encode()
    with _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            with (folder / name).open("xb") as stream:
                stream.write(content)

    click.echo("Wrote:")
    for name in contents:
        click.echo(f"  {name:<22}{_STARTER_FILES.get(name, 'for your editor')}")
    # `cd` would take a leading dash for an option.
    place = f"./{folder}" if str(folder).startswith("-") else str(folder)
    cd = "" if folder == Path() else f"  cd {terminal.plain(shlex.quote(place))}\n"
    click.echo(_NEXT_STEPS.format(cd=cd))


def _copy_examples(target: Path) -> None:
    from stepwell.local.examples import FOLDER

    with _writing_to(target):
        for file in [*FOLDER.glob("*.*"), *FOLDER.glob("rules/*")]:
            copy = target / file.relative_to(FOLDER)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    click.echo(f"Wrote {terminal.plain(str(target))}. Its README.md describes each example.")


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = str(error.filename or folder)
        raise DocumentError(Fault(place, None, f"cannot be written: {error.strerror}")) from None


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
