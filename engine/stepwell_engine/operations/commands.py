"""What all commands on a tree share: find the instance, lock it, decide, and save."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar
from uuid import UUID

from stepwell_engine.catalog import Registered
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.machine.side_runs import require_sending
from stepwell_engine.machine.state import Instance
from stepwell_engine.machine.tree import Tree
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.principal import Principal
from stepwell_engine.store import instances, reach, side_runs
from stepwell_engine.store.database import Connection
from stepwell_schema.definition import Definition

T = TypeVar("T")


class _NotLoaded(Exception):
    """Raised inside a transaction for a version that has to be loaded outside it."""


class Changed(Conflict):
    """The instance is no longer in the state in which the command's sender saw it."""


class Locked:
    """What a command decides with, while its instance is locked."""

    def __init__(
        self,
        connection: Connection,
        tree: Tree,
        instance: Instance,
        versions: dict[tuple[str, int], Registered | None],
    ) -> None:
        self.connection = connection
        self.tree = tree
        self.instance = instance
        self._versions = versions

    def registered(self, process: str, version: int) -> Registered | None:
        if (process, version) not in self._versions:
            raise _NotLoaded(process, version)
        return self._versions[process, version]

    def definition_of(self, instance: Instance) -> Definition | None:
        registered = self.registered(instance.process, instance.version)
        return registered.definition if registered else None


def run_command(
    engine: Engine,
    seen: Instance,
    decide: Callable[[Locked], T],
    if_state: str | None = None,
    *,
    with_unsettled: bool = False,
    own_version: Registered | None = None,
) -> T:
    """Decide and save in one transaction. `decide` may be called again, and must only use `Locked`.

    Given `if_state`, a `state_tag`, the command is refused unless the instance is in that state.
    Given the instance's `own_version`, it need not give up its locks to load that.
    """
    versions: dict[tuple[str, int], Registered | None] = {}
    if own_version:
        versions[seen.process, seen.version] = own_version

    def work(changes: Changes) -> T:
        tree = changes.lock_tree(seen, with_unsettled=with_unsettled)
        instance = tree.get(seen.id)
        if if_state not in (None, state_tag(instance)):
            raise Changed(
                f"instance {instance.id} has changed since you saw it, and is {instance.status} now"
            )
        result = decide(Locked(changes.connection, tree, instance, versions))
        changes.save_tree(tree)
        return result

    while True:
        try:
            return commit(engine, work)
        except _NotLoaded as lack:
            # Loading takes a connection of its own, and the pool may have none to spare.
            versions[lack.args] = engine.catalog.get(*lack.args)


def state_tag(instance: Instance) -> str:
    """Name an instance's state. One pause or failure differs from the next; steps do not count."""
    if instance.status in ("paused", "failed"):
        return f"{instance.status}.{instance.revision}"
    # A failing instance's revision rises with each child that settles, and its step with a retry.
    return f"failing.{instance.step}" if instance.status == "failing" else instance.status


def find(engine: Engine, instance_id: UUID) -> Instance:
    with engine.database.connection() as connection:
        found = instances.read(connection, [str(instance_id)]).instances
    if not found:
        raise no_instance(str(instance_id))
    return found[0]


def find_all(engine: Engine, ids: Sequence[UUID], caller: Principal) -> list[Instance]:
    """Find those of the instances that exist and are in the caller's reach."""
    with engine.database.connection() as connection:
        if caller.processes is not None:
            ids = [id for id in ids if reach.has_instance(connection, id, caller.processes)]
        return list(instances.read(connection, [str(id) for id in ids]).instances)


def find_addressee(engine: Engine, named: Instance, task: str) -> Instance:
    """Find the row that takes an outcome for the task: a side run's, for `notify` or `on_end`."""
    registered = engine.catalog.get(named.process, named.version)
    found = registered and registered.definition.all_tasks.get(task)
    if not (named.side or (found and found.runs_beside)):
        return named
    with engine.database.connection() as connection:
        return require_sending(named, task, partial(side_runs.read_sending, connection))


def find_top(engine: Engine, instance_id: UUID) -> Instance:
    """Find a root, or a child that its parent has set apart."""
    instance = find(engine, instance_id)
    if instance.side:
        raise Invalid(f"this is the {instance.task} of instance {instance.owner_id}; use that id")
    if not instance.is_top:
        raise Invalid(
            f"this is a child, and the command acts on a whole tree; its root is {instance.root_id}"
        )
    return instance
