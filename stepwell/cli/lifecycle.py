"""`stepwell pause`, `resume`, `cancel`, `retry` and `abandon`, by id or by filter."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import click

from stepwell.cli import bulk, moving, options, terminal
from stepwell.cli.bulk import Result
from stepwell.cli.ids import whole_ids
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.errors import Conflict, Forbidden, NotFound
from stepwell_client.records import STATUSES


def _not_empty(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    # To the API an empty filter is no filter, so an unset shell variable would select everything.
    if text is not None and not text.strip():
        raise click.BadParameter("it is empty")
    return text


_EPILOG = (
    "Give the ids of roots, - to read them from standard input, or filters. Filters match children "
    "too, and each tree with a match is acted on once, as a whole."
)
selection_options = options.together(
    click.argument("ids", metavar="[ID]...", nargs=-1),
    click.option("--process", metavar="NAME", callback=_not_empty, help="Of this process."),
    click.option("--version", type=click.IntRange(min=1), metavar="N", help="Of this version."),
    click.option("--status", type=click.Choice(STATUSES), help="With this status."),
    click.option("--error-code", metavar="CODE", callback=_not_empty, help="With this error code."),
    options.needs_attention_option,
    options.label_option(help="With this label. Repeatable."),
    options.time_range(),
    click.option("--yes", "-y", is_flag=True, help="Act on what the filters match without asking."),
    options.json_option,
)
_tree_command = options.together(
    main.command(epilog=_EPILOG), selection_options, options.with_client
)
_undo_option = click.option(
    "--no-undo", is_flag=True, help="Drop the pending undos, so that the work done so far stands."
)
_NEED_NO_RETRY = ("running", "undoing", "pausing", "paused", "completed")
_STOPPING = {
    "cancelling": "cancelling until an action in flight, or a claim, has ended",
    "undoing": "undoing",
    "failed": "held, since a task may or may not have taken effect; see `stepwell why`",
}


@_tree_command
def pause(client: Client, **selection: Any) -> None:
    """Hold instances before their next action."""
    run(client, partial(_unless_moot, client.pause), "Pause {}?", done="Paused", **selection)


@_tree_command
def resume(client: Client, **selection: Any) -> None:
    """Let paused instances go on."""
    run(client, partial(_unless_moot, client.resume), "Resume {}?", done="Resumed", **selection)


@_tree_command
@_undo_option
def cancel(client: Client, no_undo: bool, **selection: Any) -> None:
    """Stop instances for good, and undo their work."""
    question = "Cancel {} for good, and undo nothing?" if no_undo else "Cancel {} for good?"
    act = partial(_cancel, client, undo=not no_undo)
    run(client, act, question, done="Cancelled", **selection)


@_tree_command
@_undo_option
def abandon(client: Client, no_undo: bool, **selection: Any) -> None:
    """Give up failed instances, and undo their work."""
    question = "Abandon {} for good, and undo nothing?" if no_undo else "Abandon {} for good?"
    act = partial(_abandon, client, undo=not no_undo)
    run(client, act, question, done="Abandoned", **selection)


@_tree_command
@click.option("--force", is_flag=True, help="Even if that runs an only_once task again.")
@moving.target_options
def retry(client: Client, force: bool, **selection: Any) -> None:
    """Reopen failed instances where they failed.

    With --to or --channel they are upgraded first, and filters choose among roots only.
    """
    target = moving.take_target(selection)
    question = "Retry {}, even if that repeats only_once tasks?" if force else "Retry {}?"
    act = partial(_retry, client, force=force, target=target)
    run(client, act, question, done="Retried", moves=bool(target), **selection)


def _unless_moot(command: Callable[[str], None], root_id: str) -> Result:
    try:
        command(root_id)
    except Conflict as conflict:
        return Result("nothing_to_do", str(conflict))
    return Result("done")


def _cancel(client: Client, root_id: str, *, undo: bool) -> Result:
    cancellation = client.cancel(root_id, undo=undo)
    if cancellation is None:
        return Result("nothing_to_do", "already settled")
    return Result("done", _STOPPING.get(cancellation.status))


def _abandon(client: Client, root_id: str, *, undo: bool) -> Result:
    try:
        status = client.abandon(root_id, undo=undo).status
    except Conflict as conflict:
        with suppress(Forbidden):
            if (found := client.get_instance(root_id)).abandoned and not found.held:
                return Result("nothing_to_do", str(conflict))
        raise
    return Result("done", "undoing" if status == "undoing" else None)


def _retry(client: Client, root_id: str, *, force: bool, target: moving.Target) -> Result:
    try:
        with moving.again_if_in_flight():
            note = client.retry(root_id, force=force, **target).note
    except Conflict as conflict:
        # One code stands both for a tree that needs no retry and for one that cannot have it.
        with suppress(Forbidden):
            if client.get_instance(root_id).status in _NEED_NO_RETRY:
                return Result("nothing_to_do", str(conflict))
        raise
    return Result("done", note and f"{note}; --to or --channel moves a tree")


def run(
    client: Client,
    act: Callable[[str], Result],
    question: str,
    *,
    done: str,
    ids: tuple[str, ...],
    yes: bool,
    as_json: bool,
    moves: bool = False,
    **filters: Any,
) -> None:
    """Act on the trees that were chosen. `moves` says that they go to another version."""
    check_selection(ids, filters)
    root_ids = whole_ids(client, ids) if ids else find_trees(client, filters, moves=moves)
    if root_ids and not ids and not yes:
        confirm(question.format(terminal.count(len(root_ids), "tree")))
        # The question may have stood for hours.
        _, still_matching = (moving.find_movable if moves else _roots)(client, **filters)
        act = partial(act_if_among, set(still_matching), act)
    sys.exit(bulk.Job(act, root_ids).run(done=done, as_json=as_json))


def check_selection(ids: tuple[str, ...], filters: dict[str, Any]) -> None:
    if ids and any(filters.values()):
        raise click.UsageError("Give ids or filters, not both.")
    if not ids and not any(filters.values()):
        raise click.UsageError("Give the id of an instance, or a filter such as --process.")
    if not all(map(str.strip, ids)):
        raise click.UsageError("An id is empty.")


def act_if_among(matching: set[str], act: Callable[[str], Result], instance_id: str) -> Result:
    if instance_id not in matching:
        return Result("nothing_to_do", "it no longer matches the filters")
    return act(instance_id)


def find_trees(client: Client, filters: dict[str, Any], *, moves: bool) -> list[str]:
    """List the matching roots, oldest first. Acting changes what matches, so it comes after."""
    matches, root_ids = (moving.find_movable if moves else _roots)(client, **filters)
    if moves and (children := matches - len(root_ids)):
        passed_over = terminal.count(children, "instance")
        terminal.tell(f"Passed over {passed_over} with a parent. A child moves only with its root.")
    elif root_ids and not moves:
        terminal.tell(
            f"Found {terminal.count(matches, 'instance')} in "
            f"{terminal.count(len(root_ids), 'tree')}. "
            "A tree is acted on once, as a whole, through its root."
        )
    return root_ids


def _roots(client: Client, **filters: Any) -> tuple[int, list[str]]:
    """Return how many instances match, and their roots. A child set apart is its own root."""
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
                    if instance.parent_id is None or instance.apart:
                        root_ids.append(instance.id)
                    elif instance.parent_id not in seen:
                        instance = client.get_instance(instance.parent_id)
    return matches, root_ids


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        terminal.tell("Nothing was changed. There is no terminal to ask at, so add --yes.")
    elif click.confirm(question, err=True):
        return
    else:
        terminal.tell("Nothing was changed.")
    sys.exit(options.EXIT_REFUSED)
