"""`stepwell completion`."""

import click

from stepwell.cli.root import main


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a script with which Tab completes commands.

    \b
    In ~/.bashrc:                   eval "$(stepwell completion bash)"
    In ~/.zshrc, after compinit:    eval "$(stepwell completion zsh)"
    In ~/.config/fish/config.fish:  stepwell completion fish | source
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    script = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    click.echo(script(main, {}, "stepwell", "_STEPWELL_COMPLETE").source())
