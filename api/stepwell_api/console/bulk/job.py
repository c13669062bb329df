"""A confirmed bulk command, which a form carries from one batch to the next.

The server keeps nothing between batches. A job names each instance with the state in which it was
confirmed, and the engine checks that state under the instance's lock. So a batch that is sent twice
acts once. A job gives no rights: each batch is checked against its sender's token.
"""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from msgspec import Meta, Struct

from stepwell_api.console.bulk.selection import MAX_INSTANCES, Command, Place
from stepwell_api.fields import MAX_VERSION
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Forbidden, Invalid, NotFound
from stepwell_engine.machine.repair import NeedsForce
from stepwell_engine.machine.state import Instance
from stepwell_engine.operations import commands, lifecycle, reading, repairs, upgrade
from stepwell_engine.operations.reading import InstanceFilter
from stepwell_engine.pages import PageRequest
from stepwell_engine.principal import Principal

MAX_BATCH = 200
MAX_BATCH_S = 5.0
"""A batch begins no further instance after this long, so that no proxy gives up on it."""

_MAX_REASON_LENGTH = 1000


class Target(Struct, frozen=True, array_like=True):
    """An instance as it was when the person confirmed."""

    id: UUID
    state: str
    version: int

    @classmethod
    def of(cls, instance: Instance) -> "Target":
        return cls(UUID(instance.id), commands.state_tag(instance), instance.version)


class Outcome(Struct, frozen=True, array_like=True):
    """What came of one instance. `changed` means that it is no longer as it was confirmed."""

    id: str
    kind: Literal["done", "changed", "needs_force", "refused"]
    process: str = ""
    reason: str = ""


class Job(Struct, kw_only=True):
    command: Command
    pending: Annotated[list[Target], Meta(max_length=MAX_INSTANCES)]
    outcomes: Annotated[list[Outcome], Meta(max_length=MAX_INSTANCES)] = []
    undo: bool = True
    version: Annotated[int, Meta(ge=0, le=MAX_VERSION)] = 0
    tasks: str = ""
    """An upgrade's renamed tasks, as they were typed."""
    also_retry: bool = False
    """Whether an upgrade also retries those that have failed."""
    by_filter: bool = False
    """Whether the list's filters chose the instances, which must then still match at their turn."""
    rest: Place | None = None

    def text(self, **changes: Any) -> str:
        return msgspec.json.encode(msgspec.structs.replace(self, **changes)).decode()


def read_job(text: str) -> Job:
    try:
        return msgspec.json.decode(text, type=Job)
    except msgspec.DecodeError:
        raise Invalid("the form is damaged; select the instances again") from None


class Batch:
    """Works through the next instances of a job, each in a transaction of its own."""

    def __init__(
        self,
        engine: Engine,
        job: Job,
        caller: Principal,
        *,
        keep: InstanceFilter | None,
        renames: Mapping[str, str],
    ) -> None:
        self._engine, self._job, self._caller = engine, job, caller
        self._keep, self._renames = keep, renames

    def run(self, size: int) -> None:
        """Move targets from `pending` to `outcomes`. After an outage the current one stays."""
        ends_at = time.monotonic() + MAX_BATCH_S
        for target in self._job.pending[: min(size, MAX_BATCH)]:
            self._job.outcomes.append(self._attempt(target))
            del self._job.pending[0]
            if time.monotonic() > ends_at:
                return

    def _attempt(self, target: Target) -> Outcome:
        id = str(target.id)
        found = commands.find_all(self._engine, [target.id], self._caller)
        if not found:
            return Outcome(id, "refused", reason="there is no such instance any more")
        instance = found[0]
        if change := self._change_since(target, instance):
            return Outcome(id, "changed", instance.process, change)
        try:
            self._act(target)
        except (Conflict, Forbidden, Invalid, NotFound) as refusal:
            reason = str(refusal)[:_MAX_REASON_LENGTH]
            if isinstance(refusal, NeedsForce):
                return Outcome(id, "needs_force", instance.process, reason)
            kind: Any = "changed" if isinstance(refusal, commands.Changed) else "refused"
            return Outcome(id, kind, instance.process, reason)
        return Outcome(id, "done", instance.process)

    def _change_since(self, target: Target, instance: Instance) -> str | None:
        if instance.version != target.version:
            return f"it has moved to version {instance.version}"
        if commands.state_tag(instance) != target.state:
            was_so_before = target.state.partition(".")[0] == instance.status
            return f"it has changed, and is {instance.status} {'again' if was_so_before else 'now'}"
        if self._keep:
            # A running instance has one state at every task, yet it may have been chosen for one.
            keep = replace(self._keep, ids=[target.id])
            if not reading.list_instances(self._engine, keep, PageRequest(limit=1)).items:
                return "it no longer matches the filters"
        return None

    def _act(self, target: Target) -> None:
        engine, job = self._engine, self._job
        as_seen: dict[str, Any] = {"actor": self._caller.actor, "if_state": target.state}
        move: dict[str, Any] = {"version": job.version, "tasks": self._renames}
        match job.command:
            case "retry":
                repairs.retry(engine, target.id, **as_seen)
            case "upgrade" if job.also_retry and target.state.startswith(("failed", "failing")):
                repairs.retry(engine, target.id, **move, **as_seen)
            case "upgrade":
                upgrade.upgrade(engine, target.id, **move, **as_seen)
            case "abandon":
                repairs.abandon(engine, target.id, undo=job.undo, **as_seen)
            case "cancel":
                if lifecycle.cancel(engine, target.id, undo=job.undo, **as_seen) is None:
                    raise commands.Changed("it had settled already")
