"""`stepwell upgrade`: move instances to another version, by id or by filter."""

import sys
from collections import Counter
from functools import partial
from typing import Any

import click

from stepwell.cli import bulk, lifecycle, moving, options, terminal
from stepwell.cli.bulk import Result
from stepwell.cli.ids import whole_ids
from stepwell.cli.moving import Target
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.errors import CannotUpgrade

_REASONS_SHOWN = 20


@main.command(
    epilog="Give the ids of roots, - to read them from standard input, or filters. Filters choose "
    "among the roots that are unsettled or failed, and children move with their roots."
)
@moving.target_options
@click.option("--dry-run", is_flag=True, help="Only say how many could move, and why others not.")
@lifecycle.selection_options
@options.with_client
def upgrade(client: Client, dry_run: bool, **selection: Any) -> None:
    """Move instances to another version of their process.

    A tree whose action is in flight is tried again, for up to a minute.
    """
    if not (target := moving.take_target(selection)):
        raise click.UsageError("Give either --to or --channel.")
    if dry_run:
        _dry_run(client, target, **selection)
    else:
        act = partial(_upgrade, client, target)
        lifecycle.run(client, act, "Upgrade {}?", done="Upgraded", moves=True, **selection)


def _upgrade(client: Client, target: Target, root_id: str) -> Result:
    try:
        with moving.again_if_in_flight():
            moved = client.upgrade(root_id, **target).instances
    except CannotUpgrade as refusal:
        if refusal.problems[0].code == "ended":
            return Result("nothing_to_do", refusal.problems[0].message)
        raise
    return Result("done") if moved else Result("nothing_to_do", "it is on that version already")


def _dry_run(
    client: Client,
    target: Target,
    *,
    ids: tuple[str, ...],
    yes: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    lifecycle.check_selection(ids, filters)
    root_ids = whole_ids(client, ids) if ids else lifecycle.find_trees(client, filters, moves=True)
    problems: dict[str, list[str]] = {}

    def judge(root_id: str) -> Result:
        reply = client.upgrade(root_id, **target, dry_run=True)
        lasting = [one for one in reply.problems if one.code != "in_flight"]
        if not reply.problems and not reply.instances:
            return Result("nothing_to_do", "it is on that version already")
        if not lasting:
            return Result("done")
        if lasting[0].code == "ended":
            return Result("nothing_to_do", lasting[0].message)
        problems[root_id] = [
            *dict.fromkeys(moving.problem_text(p.task, p.message) for p in lasting)
        ]
        return Result("refused", "; ".join(problems[root_id]))

    def summarise(groups: bulk.Groups) -> None:
        refused = groups["refused"] | groups["unknown"]
        reasons = Counter(
            one for id, why in refused.items() for one in problems.get(id, [str(why)])
        )
        commonest = dict(reasons.most_common(_REASONS_SHOWN))
        moving.print_verdict(len(groups["done"]), len(refused), commonest)
        if len(reasons) > len(commonest):
            terminal.say(f"  and {len(reasons) - len(commonest)} more reasons; --json lists all")
        if idle := len(groups["nothing_to_do"]):
            terminal.say(f"{idle} need not: on that version already, or ended.")

    sys.exit(bulk.Job(judge, root_ids).run(done="Judged", as_json=as_json, summarise=summarise))
