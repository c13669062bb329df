"""`stepwell diff`: what applying some files would change, and which instances could follow."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, NamedTuple

import click

from stepwell.cli import moving, options, terminal
from stepwell.cli.definitions import read_definitions
from stepwell.cli.root import main
from stepwell.documents import DocumentError
from stepwell_client.client import Client
from stepwell_client.errors import NotFound
from stepwell_client.records import StoredDefinition, UpgradePreview
from stepwell_schema.problems import path_text
from stepwell_schema.values import canonical, dumps

_LONGEST_VALUE = 100
_MARKS = {"added": "+", "removed": "-", "changed": "~"}


class Change(NamedTuple):
    task: str | None
    """None for a key of the definition itself."""
    kind: Literal["added", "removed", "changed"]
    path: str
    """Empty for a whole task."""
    old: Any = None
    new: Any = None


@main.command()
@options.files_argument(required=True)
@click.option("--channel", metavar="NAME", help="Compare with this channel. [default: latest]")
@moving.task_option
@options.json_option
@options.with_client
def diff(
    client: Client, paths: Sequence[Path], channel: str | None, tasks: dict[str, str], as_json: bool
) -> None:
    """Show what an apply would change, and how many live instances could move to it.

    FILE is YAML or JSON, a folder of such files, or - for standard input. Nothing is stored.
    """
    documents = _valid_definitions(paths)
    if tasks and len(documents) > 1:
        raise click.UsageError("--task names the tasks of one process, so give one definition.")
    stored = {one["name"]: _stored(client, one["name"], channel) for one in documents}
    changes = {
        one["name"]: list(changes_between(old.definition, one, tasks))
        for one in documents
        if (old := stored[one["name"]])
    }
    # A parent that is unchanged still gets a new version with a child that is changed.
    is_same = all(stored.values()) and not any(changes.values())
    reports = []
    for name, old in stored.items():
        preview = None
        if old and is_same:
            preview = client.preview_upgrade(name, version=old.version, tasks=tasks)
        elif old:
            preview = client.preview_upgrade(
                name, definitions=documents, channel=channel, tasks=tasks
            )
        if as_json:
            reports.append(_as_json(name, old, changes.get(name, []), preview))
        else:
            _print(name, old, changes.get(name, []), preview, channel or "latest")
    if as_json:
        terminal.print_json(reports)


def _valid_definitions(paths: Sequence[Path]) -> list[Any]:
    from stepwell.cli.checking import check_documents

    documents, faults = read_definitions(paths)
    if faults := faults or check_documents(documents).problems:
        raise DocumentError(*faults)
    return [document.value for document in documents]


def _stored(client: Client, name: str, channel: str | None) -> StoredDefinition | None:
    try:
        return client.get_definition(name, channel=channel)
    except NotFound:
        return None


def changes_between(old: Any, new: Any, renames: dict[str, str]) -> Iterator[Change]:
    """Compare two definitions: their own keys, and then task by task."""
    for key in {**old, **new}:
        if key != "tasks":
            yield from _differences(None, (key,), old.get(key, ...), new.get(key, ...))
    before = {renames.get(task["id"], task["id"]): task for task in old["tasks"]}
    after = {task["id"]: task for task in new["tasks"]}
    # The order decides where `next` leads, and where an instance begins.
    orders = [name for name in before if name in after], [name for name in after if name in before]
    if orders[0] != orders[1]:
        yield Change(None, "changed", "order of tasks", *orders)
    for name, task in after.items():
        yield from _differences(name, (), before.get(name, ...), task)
    for name, task in before.items():
        if name not in after:
            yield Change(task["id"], "removed", "", task)


def _differences(
    task: str | None, path: tuple[str | int, ...], old: Any, new: Any
) -> Iterator[Change]:
    """Yield the smallest parts in which two values differ. `...` stands for an absent one."""
    place = path_text(path) if path else ""
    if old is ...:
        yield Change(task, "added", place, new=new)
    elif new is ...:
        yield Change(task, "removed", place, old=old)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences(task, (*path, key), old.get(key, ...), new.get(key, ...))
    elif isinstance(old, list) and isinstance(new, list):
        for index, one, other in _aligned(old, new):
            yield from _differences(task, (*path, index), one, other)
    elif canonical(old) != canonical(new):
        yield Change(task, "changed", place, old, new)


def _aligned(old: list[Any], new: list[Any]) -> Iterator[tuple[int, Any, Any]]:
    """Pair the elements that differ, so that an insertion does not show as a change of the rest."""
    matcher = SequenceMatcher(a=[*map(canonical, old)], b=[*map(canonical, new)])
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        for n, (one, other) in enumerate(zip_longest(gone, come, fillvalue=...)):
            if tag != "equal":
                yield n + (old_start if other is ... else new_start), one, other


def _as_json(
    name: str, old: StoredDefinition | None, changes: list[Change], preview: UpgradePreview | None
) -> dict[str, object]:
    return {
        "name": name,
        "stored_version": old and old.version,
        "changes": [change._asdict() for change in changes],
        "upgrade": preview and preview.raw,
    }


def _print(
    name: str,
    old: StoredDefinition | None,
    changes: list[Change],
    preview: UpgradePreview | None,
    channel: str,
) -> None:
    if old is None or preview is None:
        terminal.say(f"{name}: new on channel {dumps(channel)}")
        return
    terminal.say(f"{name}: {'differs from' if changes else 'the same as'} version {old.version}")
    heading = None
    for change in changes:
        if change.task is not None and change.task != heading:
            mark = "~" if change.path else _MARKS[change.kind]
            terminal.say(f"  {mark} task {dumps(heading := change.task)}")
        if change.path:
            indent = "  " if change.task is None else "      "
            terminal.say(f"{indent}{_MARKS[change.kind]} {change.path}: {_values_text(change)}")
    _print_preview(preview)


def _values_text(change: Change) -> str:
    old, new = dumps(change.old), dumps(change.new)
    if change.kind != "changed":
        return terminal.shorten(new if change.kind == "added" else old, _LONGEST_VALUE)
    # Two long texts are shown from just before they differ.
    same = next((n for n, pair in enumerate(zip_longest(old, new)) if pair[0] != pair[1]), 0)
    start = max(same - _LONGEST_VALUE // 2, 0)
    texts = ("..." * (start > 0) + text[start:] for text in (old, new))
    return " -> ".join(terminal.shorten(text, _LONGEST_VALUE) for text in texts)


def _print_preview(preview: UpgradePreview) -> None:
    versions = preview.live.versions
    if not versions:
        terminal.say("  No live instances." if preview.live.complete else "  None found live.")
        return
    counts = ", ".join(f"{one.instances} on version {one.version}" for one in versions)
    terminal.say(f"  Live instances: {'' if preview.live.complete else 'at least '}{counts}.")
    if preview.can_move or preview.cannot_move:
        reasons = {moving.problem_text(p.task, p.message): p.roots for p in preview.problems}
        moving.print_verdict(preview.can_move, preview.cannot_move, reasons, indent="  ")
    if children := sum(one.instances - one.roots for one in versions):
        terminal.say(
            f"  Children move only with their roots, and {children} of these are children."
        )
    if preview.not_judged:
        terminal.say(
            f"  {preview.not_judged} more were not judged. "
            "Once it is applied, `stepwell upgrade --dry-run` judges all."
        )
