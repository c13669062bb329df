"""`stepwell schema`."""

import click

from stepwell.cli import terminal
from stepwell.cli.root import main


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
