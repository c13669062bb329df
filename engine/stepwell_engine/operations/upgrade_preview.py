"""Which versions a process's live instances are on, and how many could move to another.

Nothing here locks or changes an instance.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

from stepwell_engine.catalog import require_visible
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid
from stepwell_engine.machine.state import Process
from stepwell_engine.machine.tree import Tree
from stepwell_engine.machine.upgrading.move import Problem
from stepwell_engine.machine.upgrading.tree import Upgrade, require_known_tasks
from stepwell_engine.operations import registration
from stepwell_engine.operations.upgrade import Versions
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import Count, Id, Record, TaskId, Version, about
from stepwell_engine.store import instances, upgrades
from stepwell_schema.definition import child_refs
from stepwell_schema.values import Json, dumps

MAX_WALKED = 20_000
"""How many of the newest instances are looked at: of the process, and then of each status."""
MAX_JUDGED_ROOTS = 1000
MAX_JUDGED_DESCENDANTS = 10_000
MAX_GROUPS = 20
_ROOTS_AT_ONCE = 100


class VersionCount(Record):
    version: Version
    instances: Annotated[Count, about("Those that are unsettled, or failed and repairable.")]
    roots: Annotated[Count, about("Those of them that have no parent. The rest move with theirs.")]


class LiveVersions(Record):
    versions: Annotated[list[VersionCount], about("The newest first.")]
    complete: Annotated[bool, about("False if there may be more than were counted.")]


class ProblemGroup(Record):
    task: TaskId
    message: Annotated[str, about(example="version 2 reads outputs.fee, which the instance lacks")]
    roots: Annotated[Count, about("How many trees have this problem.")]
    example: Annotated[Id, about("The root of one of them.")]


class UpgradePreview(Record):
    """What an upgrade of each live root would do now. An action in flight is no obstacle here."""

    version: Annotated[Version, about("The version that they would move to.")]
    can_move: Count
    cannot_move: Count
    already_there: Count
    not_judged: Annotated[Count, about("The live roots beyond the limit on a preview's work.")]
    problems: Annotated[list[ProblemGroup], about("The 20 commonest, the most common first.", [])]
    live: LiveVersions


def live_versions(engine: Engine, process: str, *, caller: Principal = EVERYONE) -> LiveVersions:
    return _counted(*_read_live(engine, process, caller))


def preview_upgrade(
    engine: Engine,
    process: str,
    *,
    version: int = 0,
    channel: str | None = None,
    definitions: Json = None,
    tasks: Mapping[str, str] | None = None,
    caller: Principal = EVERYONE,
) -> UpgradePreview:
    """Judge a process's live roots by a stored version, or by `definitions` that are not stored."""
    require_visible(process, caller)
    versions, renames = Versions(engine), tasks or {}
    if definitions is None:
        target = versions.choose(process, version, channel, renames)
    elif version:
        raise Invalid("give a version or definitions, not both")
    else:
        target = _unstored(engine, versions, process, definitions, channel, caller)
        require_known_tasks(target, renames)

    live, complete = _read_live(engine, process, caller)
    roots = [one for one in live if one.is_root]
    others = [one.id for one in roots if one.version != target.version]
    verdicts = _judge(engine, versions, target, renames, others[:MAX_JUDGED_ROOTS])
    refused = {root: problems for root, problems in verdicts.items() if problems}
    return UpgradePreview(
        version=target.version,
        can_move=len(verdicts) - len(refused),
        cannot_move=len(refused),
        already_there=len(roots) - len(others),
        not_judged=len(others) - len(verdicts),
        problems=_grouped(refused),
        live=_counted(live, complete),
    )


def _read_live(engine: Engine, process: str, caller: Principal) -> tuple[list[upgrades.Live], bool]:
    with engine.database.connection() as connection:
        return upgrades.read_live(connection, process, most=MAX_WALKED, processes=caller.processes)


def _counted(live: Sequence[upgrades.Live], complete: bool) -> LiveVersions:
    counts = Counter(one.version for one in live)
    roots = Counter(one.version for one in live if one.is_root)
    versions = sorted(counts, reverse=True)
    return LiveVersions([VersionCount(one, counts[one], roots[one]) for one in versions], complete)


def _unstored(
    engine: Engine,
    versions: Versions,
    process: str,
    documents: Json,
    channel: str | None,
    caller: Principal,
) -> Process:
    """Check documents as a batch on the channel would, and number each as the next version."""
    catalog = engine.catalog
    checked, pins = registration.check_batch(engine, documents, channel=channel, caller=caller)
    drafts = {
        one.name: versions.prepare((catalog.head(one.name).highest or 0) + 1, one)
        for one in checked
    }
    if process not in drafts:
        raise Invalid(f"none of the definitions is named {dumps(process)}")
    for draft in drafts.values():
        for _, ref in child_refs(draft.definition):
            number = ref.version or pins.get(ref.name)
            stored = catalog.get(ref.name, number) if number else None
            child = versions.prepare(stored.version, stored.definition) if stored else None
            versions.name_child(draft, ref, child or drafts[ref.name])
    return drafts[process]


def _judge(
    engine: Engine,
    versions: Versions,
    target: Process,
    renames: Mapping[str, str],
    root_ids: Sequence[str],
) -> dict[str, list[Problem]]:
    """Return the lasting problems of each root, for as many as the limit on descendants allows."""
    verdicts: dict[str, list[Problem]] = {}
    room = MAX_JUDGED_DESCENDANTS

    def judge_batch(batch: Sequence[str]) -> None:
        nonlocal room
        with engine.database.connection() as connection, connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            roots, now = instances.read(connection, [one for one in batch if one not in verdicts])
            for root in roots:
                reader = upgrades.Reader(connection, most=room)
                tree = Tree(upgrades.UnlockedRelatives(connection, [root]), now)
                problems = (
                    Upgrade(tree, reader, versions, renames).decide(root, target, None).problems
                )
                verdicts[root.id] = [one for one in problems if one.code != "in_flight"]
                room -= reader.descendants_read

    with suppress(upgrades.TooLarge):
        for start in range(0, len(root_ids), _ROOTS_AT_ONCE):
            versions.run(partial(judge_batch, root_ids[start : start + _ROOTS_AT_ONCE]))
    return verdicts


def _grouped(refused: Mapping[str, Sequence[Problem]]) -> list[ProblemGroup]:
    groups: dict[tuple[str, str], list[str]] = {}
    for root, problems in refused.items():
        for key in dict.fromkeys((one.task, one.message) for one in problems):
            groups.setdefault(key, []).append(root)
    commonest = sorted(groups.items(), key=lambda group: -len(group[1]))[:MAX_GROUPS]
    return [ProblemGroup(*key, len(roots), roots[0]) for key, roots in commonest]
