"""`stepwell pause`, `resume`, `cancel` and `retry`, by id or by filter."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import click

from stepwell.cli import bulk, options, terminal
from stepwell.cli.bulk import Result
from stepwell.cli.root import main
from stepwell.client import Client
from stepwell.errors import Conflict, Forbidden, NotFound
from stepwell.records import STATUSES


def _not_empty(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    # To the API an empty filter is no filter, so an unset shell variable would select everything.
    if text is not None and not text.strip():
        raise click.BadParameter("it is empty")
    return text


_EPILOG = (
    "Give the ids of roots, or filters. Filters match children too, and each tree with a "
    "match is acted on once, as a whole."
)
_tree_command = options.together(
    main.command(epilog=_EPILOG),
    click.argument("ids", metavar="[ID]...", nargs=-1),
    click.option("--process", metavar="NAME", callback=_not_empty, help="Of this process."),
    click.option("--version", type=click.IntRange(min=1), metavar="N", help="Of this version."),
    click.option("--status", type=click.Choice(STATUSES), help="With this status."),
    click.option("--error-code", metavar="CODE", callback=_not_empty, help="With this error code."),
    options.label_option(help="With this label. Repeatable."),
    options.time_range(),
    click.option("--yes", "-y", is_flag=True, help="Act on what the filters match without asking."),
    options.json_option,
    options.with_client,
)


@_tree_command
def pause(client: Client, **selection: Any) -> None:
    """Hold instances before their next action."""
    _run(client, partial(_unless_moot, client.pause), "Pause {}?", done="Paused", **selection)


@_tree_command
def resume(client: Client, **selection: Any) -> None:
    """Let paused instances go on."""
    _run(client, partial(_unless_moot, client.resume), "Resume {}?", done="Resumed", **selection)


@_tree_command
def cancel(client: Client, **selection: Any) -> None:
    """Stop instances for good."""
    _run(client, partial(_cancel, client), "Cancel {} for good?", done="Cancelled", **selection)


@_tree_command
@click.option("--force", is_flag=True, help="Even if that runs an only_once task again.")
def retry(client: Client, force: bool, **selection: Any) -> None:
    """Reopen failed instances where they failed."""
    question = "Retry {}, even if that repeats only_once tasks?" if force else "Retry {}?"
    _run(client, partial(_retry, client, force=force), question, done="Retried", **selection)


def _unless_moot(command: Callable[[str], None], root_id: str) -> Result:
    try:
        command(root_id)
    except Conflict as conflict:
        return Result("nothing_to_do", str(conflict))
    return Result("done")


def _cancel(client: Client, root_id: str) -> Result:
    cancellation = client.cancel(root_id)
    if cancellation is None:
        return Result("nothing_to_do", "already settled")
    if cancellation.status == "cancelling":
        return Result("done", "cancelling until an action in flight ends")
    return Result("done")


def _retry(client: Client, root_id: str, *, force: bool) -> Result:
    try:
        client.retry(root_id, force=force)
    except Conflict as conflict:
        # One code stands both for a tree that needs no retry and for one that cannot have it.
        with suppress(Forbidden):
            if client.get_instance(root_id).status in ("running", "pausing", "paused", "completed"):
                return Result("nothing_to_do", str(conflict))
        raise
    return Result("done")


def _run(
    client: Client,
    act: Callable[[str], Result],
    question: str,
    *,
    done: str,
    ids: tuple[str, ...],
    yes: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    if ids and any(filters.values()):
        raise click.UsageError("Give ids or filters, not both.")
    if not ids and not any(filters.values()):
        raise click.UsageError("Give the id of an instance, or a filter such as --process.")
    if not all(map(str.strip, ids)):
        raise click.UsageError("An id is empty.")

    root_ids = list(dict.fromkeys(ids)) or _find_trees(client, **filters)
    if root_ids and not ids and not yes:
        _confirm(question.format(terminal.count(len(root_ids), "tree")))
        # The question may have stood for hours.
        _, still_matching = _roots(client, **filters)
        act = partial(_act_if_among, set(still_matching), act)
    sys.exit(bulk.Job(act, root_ids).run(done=done, as_json=as_json))


def _act_if_among(root_ids: set[str], act: Callable[[str], Result], root_id: str) -> Result:
    if root_id not in root_ids:
        return Result("nothing_to_do", "it no longer matches the filters")
    return act(root_id)


def _find_trees(client: Client, **filters: Any) -> list[str]:
    """List the matching roots, oldest first. Acting changes what matches, so it comes after."""
    matches, root_ids = _roots(client, **filters)
    if root_ids:
        terminal.tell(
            f"Found {terminal.count(matches, 'instance')} in "
            f"{terminal.count(len(root_ids), 'tree')}. "
            "A tree is acted on once, as a whole, through its root."
        )
    return root_ids


def _roots(client: Client, **filters: Any) -> tuple[int, list[str]]:
    """Return how many instances match, and the roots of their trees."""
    seen: set[str] = set()
    root_ids = []
    matches = 0
    with bulk.progress("Found") as advance:
        for instance in client.list_instances(order="asc", **filters):
            matches += 1
            advance()
            # Retention may delete a tree meanwhile.
            with suppress(NotFound):
                while instance.id not in seen:
                    seen.add(instance.id)
                    if instance.parent_id is None:
                        root_ids.append(instance.id)
                    elif instance.parent_id not in seen:
                        instance = client.get_instance(instance.parent_id)
    return matches, root_ids


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        terminal.tell("Nothing was changed. There is no terminal to ask at, so add --yes.")
    elif click.confirm(question, err=True):
        return
    else:
        terminal.tell("Nothing was changed.")
    sys.exit(options.EXIT_REFUSED)
