"""What `upgrade`, `retry` and `diff` share: naming a version, and choosing the trees to move."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict

import click

from stepwell.cli import bulk, options, terminal
from stepwell_client.client import Client
from stepwell_client.errors import CannotUpgrade
from stepwell_client.records import SETTLED_STATUSES, STATUSES
from stepwell_schema.values import dumps

# An instance that changes its status during the search usually goes down this list.
_LIVE = (*(status for status in STATUSES if status not in SETTLED_STATUSES), "failed")


class Target(TypedDict, total=False):
    """The arguments of `Client.upgrade` and `Client.retry` that name a version."""

    version: int | None
    channel: str | None
    tasks: dict[str, str] | None


class _Version(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and value[:1].isalpha():
            advice = "for the version on a channel, such as latest, use --channel"
            self.fail(f"{value!r} is not a version number; {advice}", param, ctx)
        return super().convert(value, param, ctx)


def _renames(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for text in texts:
        old, _, new = text.partition("=")
        if not (old and new):
            raise click.BadParameter(f"{text!r} is not OLD=NEW")
        if renames.setdefault(old, new) != new:
            raise click.BadParameter(f"{old!r} is given two new ids")
    return renames


task_option = click.option(
    "--task",
    "tasks",
    metavar="OLD=NEW",
    multiple=True,
    callback=_renames,
    help="A task's old and new id, if it was renamed. Repeatable.",
)
target_options = options.together(
    click.option("--to", type=_Version(min=1), metavar="N", help="Move to this version."),
    click.option("--channel", metavar="NAME", help="Move to the version on this channel."),
    task_option,
)


def take_target(arguments: dict[str, Any]) -> Target:
    """Take `target_options` out of a command's arguments. It is empty if none was given."""
    version, channel, tasks = (arguments.pop(name) for name in ("to", "channel", "tasks"))
    if version is None and channel is None and not tasks:
        return Target()
    if bool(version) == bool(channel):
        raise click.UsageError("Give either --to or --channel.")
    if (version or tasks) and not (arguments["ids"] or arguments["process"]):
        raise click.UsageError(
            "Versions and task ids belong to one process, so give --process or an instance's id."
        )
    return Target(version=version, channel=channel, tasks=tasks or None)


def find_movable(client: Client, **filters: Any) -> tuple[int, list[str]]:
    """Return how many live instances match, and those of them that are the top of a tree.

    A child does not stand for its root here, whose process has other versions and tasks.
    """
    matches: dict[str, bool] = {}
    wanted = filters.pop("status")
    with bulk.progress("Found") as advance:
        for status in [wanted] if wanted else _LIVE:
            for one in client.list_instances(order="asc", status=status, **filters):
                advance()
                if not one.abandoned or one.held or one.status != "failed":
                    matches[one.id] = one.parent_id is None or one.apart
    return len(matches), sorted(id for id, is_top in matches.items() if is_top)


@contextmanager
def again_if_in_flight() -> Iterator[None]:
    """Have the job try this tree again later, if only actions in flight keep it from moving."""
    try:
        yield
    except CannotUpgrade as refusal:
        if all(problem.code == "in_flight" for problem in refusal.problems):
            raise bulk.NotYet(str(refusal)) from None
        raise


def problem_text(task: str, message: str) -> str:
    return f"at {dumps(task)}, {message}"


def print_verdict(can: int, cannot: int, reasons: Mapping[str, int], *, indent: str = "") -> None:
    """Say how many trees can move, and why the others cannot. `reasons` counts trees."""
    verdict = f"{indent}{can} can move."
    if len(reasons) == 1:
        terminal.say(f"{verdict} {cannot} cannot: {_said_of(cannot, next(iter(reasons)))}.")
        return
    terminal.say(f"{verdict} {cannot} cannot:" if cannot else verdict)
    for reason, trees in reasons.items():
        terminal.say(f"{indent}  {trees} {_said_of(trees, reason)}")


def _said_of(trees: int, reason: str) -> str:
    """Put a reason in the plural if need be. The server words it for one instance."""
    return reason.replace("which the instance lacks", "which they lack") if trees > 1 else reason
