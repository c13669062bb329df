"""The group that every command belongs to, and how errors reach the user."""

import io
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


class _Stepwell(click.Group):
    """Turns the errors of every command into a message and an exit status."""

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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
