"""Starting instances."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from stepwell_engine.catalog import ReadHead
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid, NotFound
from stepwell_engine.ids import new_id
from stepwell_engine.machine.creation import Origin, as_root, new_instance
from stepwell_engine.machine.labels import BadLabel
from stepwell_engine.machine.state import NewInstance, Process
from stepwell_engine.operations.changes import Changes, commit
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import (
    Id,
    Name,
    Record,
    Status,
    Version,
    about,
)
from stepwell_engine.store.definitions import Head as Head
from stepwell_engine.store.starts import IdempotencyKey, read_key_holder, take_keys
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import Priority
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import Json, canonical, dumps


class BadConfig(Invalid):
    """This server's environment does not fit the `config_schema`, though another server's may."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StartRequest:
    """A start as it was submitted, with None for what was left out."""

    process: str
    version: int | None = None
    channel: str | None = None
    input: Json = None
    labels: Mapping[str, str] | None = None
    priority: Priority | None = None
    idempotency_key: str | None = None
    actor: str | None = None
    """Who asked, for the log, if that is not the caller. A replay may come from somebody else."""


@dataclass(frozen=True, slots=True)
class Start:
    """A start that has passed every check."""

    id: str
    new: NewInstance
    key: IdempotencyKey | None = None


class Started(Record):
    """The instance is stored."""

    id: Id
    process: Name
    version: Version
    status: Status
    replayed: Annotated[Literal[True] | None, about("An earlier start had the key.")] = None


def start_or_replay(
    engine: Engine,
    request: StartRequest,
    *,
    instance_id: str,
    caller: Principal = EVERYONE,
    head: ReadHead | None = None,
    store: Callable[[Start], bool] | None = None,
) -> Started:
    """Start an instance under this id, unless the request's key has started one already.

    `head` and `store` replace its two statements, so that a server can batch them.
    """
    caller.require_reach(request.process)
    key = _key_of(request)
    store = store or (lambda start: start_instances(engine, [start])[0])
    try:
        start = prepare_start(
            engine,
            request.process,
            version=request.version or 0,
            channel=request.channel or None,
            input=request.input,
            labels=request.labels,
            priority=request.priority,
            head=head,
            actor=request.actor or caller.actor,
        )
    except (Invalid, NotFound):
        # A replay is answered even if its channel or config has gone since.
        if key and (replay := _replay(engine, key, caller)):
            return replay
        raise
    # A key that is taken has a holder, unless retention has just deleted it.
    while not store(replace(start, id=instance_id, key=key)):
        if key and (replay := _replay(engine, key, caller)):
            return replay
    return Started(instance_id, start.new.process, start.new.version, "running")


def started_with_key(engine: Engine, idempotency_key: str) -> str | None:
    """Return the id of the instance that this key started, if there is one."""
    with engine.database.connection() as connection:
        first = read_key_holder(connection, idempotency_key)
    return first.id if first else None


def prepare_start(
    engine: Engine,
    process: str,
    *,
    version: int = 0,
    channel: str | None = None,
    input: Json = None,
    labels: Mapping[str, str] | None = None,
    priority: Priority | None = None,
    head: ReadHead | None = None,
    origin: Origin = "caller",
    actor: str | None = None,
) -> Start:
    chosen = engine.catalog.choose(process, version=version, channel=channel, head=head)
    try:
        new = new_instance(
            Process(chosen.version, chosen.definition),
            input,
            environ=engine.environ,
            log_body_bytes=engine.log_body_bytes,
            origin=origin,
            labels=labels,
            actor=actor,
            priority=priority,
        )
        if chosen.definition.config:
            chosen.definition.config.resolve(engine.environ)
    except Mismatch as error:
        raise Invalid(f"input validation: {error}") from None
    except BadLabel as error:
        raise Invalid(str(error)) from None
    except ConfigError as error:
        raise BadConfig(str(error)) from None
    return Start(new_id(), new)


def start_instances(engine: Engine, starts: Sequence[Start]) -> list[bool]:
    """Store the starts. Returns False for each whose key another instance already has."""
    # Plain starts are one statement, which needs no transaction around it.
    atomic = any(start.key or start.new.labels or start.new.lock for start in starts)
    stored = commit(engine, lambda changes: store_starts(changes, starts), atomic=atomic)
    return [start.id in stored for start in starts]


def store_starts(changes: Changes, starts: Sequence[Start]) -> set[str]:
    """Store the starts in the caller's transaction. Return the ids of those whose key was free."""
    if keys := {start.id: start.key for start in starts if start.key}:
        first = take_keys(changes.connection, keys)
        starts = [start for start in starts if not start.key or start.id in first]
    changes.insert([as_root(start.id, start.new) for start in starts])
    return {start.id for start in starts}


def _key_of(request: StartRequest) -> IdempotencyKey | None:
    if not request.idempotency_key:
        return None
    labels: Json = None if request.labels is None else dict(request.labels)
    asked = [request.process, request.version, request.channel, request.input, labels]
    # Left out unless given, so that keys from before there were priorities still match.
    compared = canonical([*asked, request.priority] if request.priority else asked)
    return IdempotencyKey(request.idempotency_key, hashlib.sha256(compared.encode()).digest())


def _replay(engine: Engine, key: IdempotencyKey, caller: Principal) -> Started | None:
    with engine.database.connection() as connection:
        first = read_key_holder(connection, key.text)
    if first is None:
        return None
    if first.digest != key.digest:
        holder = f"instance {first.id}" if caller.reaches(first.process) else "an instance"
        raise Conflict(
            f"idempotency_key {dumps(key.text)} belongs to {holder}, which was started "
            "with another process, version, channel, input, labels or priority; "
            "give each start a key of its own"
        )
    return Started(first.id, first.process, first.version, first.status, replayed=True)
