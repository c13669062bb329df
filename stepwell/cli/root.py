"""The group that every command belongs to, and how errors reach the user."""

import io
import os
import sys
from typing import Any

import click

from stepwell.cli import terminal
from stepwell.cli.options import EXIT_REFUSED, EXIT_UNREACHABLE, url_option
from stepwell.documents import DocumentError
from stepwell_client.errors import (
    BadReply,
    SetupError,
    StepwellError,
    Unauthenticated,
    Unavailable,
    Unreachable,
)

SECTIONS = {
    "Write and check, with no server": ("init", "validate", "test", "explore", "graph", "schema"),
    "Deploy": ("diff", "apply", "definitions", "channels", "rules", "schedules", "webhooks"),
    "Start and look": ("run", "instances", "get", "logs", "why", "export"),
    "Answer": ("tasks", "resolve", "signal", "events"),
    "Stop and repair": ("pause", "resume", "cancel", "retry", "supply", "upgrade", "abandon"),
    "Run Stepwell": ("dev", "migrate", "api", "worker", "flower", "token", "limits", "restored"),
    "Set up the shell": ("completion",),
}
"""The commands, as `--help` lists them."""


class Plural(click.Command):
    """A command that lists things. It may be followed by `list`, as the groups are."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args[1:] if args[:1] == ["list"] else args)


class _Stepwell(click.Group):
    """Lists the commands by section, and turns their errors into a message and an exit status."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # The other groups have plural names, so people type this one so too.
        return super().get_command(ctx, "token" if cmd_name == "tokens" else cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            rows = [(it.ljust(width), self.commands[it].get_short_help_str(160)) for it in names]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        # Click prints these two itself, and they may repeat an argument or a server's text.
        except click.UsageError as error:
            raise click.UsageError(
                terminal.plain_lines(error.format_message()), error.ctx
            ) from None
        except click.ClickException as error:
            raise click.ClickException(terminal.plain_lines(error.message)) from None
        except DocumentError as error:
            for fault in error.faults:
                terminal.tell(str(fault))
            ctx.exit(EXIT_REFUSED)
        except (StepwellError, SetupError) as error:
            terminal.tell(f"Error: {error}")
            if isinstance(error, Unreachable):
                terminal.tell("Start a server with `stepwell dev`, or name one in STEPWELL_URL.")
            if isinstance(error, Unauthenticated):
                terminal.tell("The command line sends the token that is in STEPWELL_TOKEN.")
            unreachable = isinstance(error, (Unavailable, BadReply))
            ctx.exit(EXIT_UNREACHABLE if unreachable else EXIT_REFUSED)


@click.group(cls=_Stepwell, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stepwell", message="stepwell %(version)s")
@url_option
def main(url: str | None) -> None:
    """Stepwell, a durable process engine.

    \b
    Exit status:
      0  success
      1  a refusal, or an awaited instance that did not complete
      2  wrong usage
      3  the server cannot be reached
    """
    if os.environ.get("NO_COLOR"):
        click.get_current_context().color = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
