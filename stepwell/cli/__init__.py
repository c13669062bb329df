"""The `stepwell` command."""

import click

from stepwell.cli import servers


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stepwell", message="stepwell %(version)s")
def main() -> None:
    """Stepwell, a durable process engine."""


for command in servers.COMMANDS:
    main.add_command(command)
