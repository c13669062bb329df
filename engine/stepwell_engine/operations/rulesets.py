"""Put, get, list and evaluate rulesets."""

import hashlib
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

from stepwell_engine.compiling import Offload, run_here
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound, refusal
from stepwell_engine.operations.versions import (
    ListedVersion,
    StoredVersion,
    list_versions,
    listed_version,
)
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import Actor, Count, Object, Record, Version, about
from stepwell_engine.rules import InvalidMessage, InvalidRuleset
from stepwell_engine.store import rulesets as store
from stepwell_engine.store.versions import Saved
from stepwell_schema.time import time_text
from stepwell_schema.values import MAX_NAME_LENGTH, Json, canonical, dumps, loads

_MAX_PROBLEMS_SHOWN = 100

list_rulesets = partial(list_versions, store.RULESETS)


class Ruleset(StoredVersion):
    """One version of a ruleset, as it was put."""

    rules: list[Object]
    error_context_path: str | None = None
    error_context_limit: Count | None = None
    actor: Actor = None


class Evaluation(Record):
    """The run is over, whatever its `outcome`."""

    name: Annotated[str, about(example="refund-review")]
    version: Version
    outcome: Annotated[Literal["ok", "rejected", "error"], about(example="ok")]
    data: Annotated[Any, about("As the run left it.", {"amount_cents": 42, "needs_review": False})]
    metadata: Any
    temp_data: Any
    errors: Annotated[list[Object], about(example=[])]
    audit_trail: Annotated[
        list[Object],
        about("Each task that ran, with what it changed.", [{"task_id": "flag", "status": 200}]),
    ]
    trace: list[Object] | None = None


def put_ruleset(
    engine: Engine, *, name: str, rules: Json, actor: str | None = None, **options: Json
) -> Saved:
    """Store the next version, unless the latest is equal to it."""
    body = {"name": name, "rules": rules} | {k: v for k, v in options.items() if v is not None}
    try:
        engine.catalog.rulesets.check(body)
    except InvalidRuleset as error:
        raise refusal(_subject(name), error.problems, shown=_MAX_PROBLEMS_SHOWN) from None
    document, digest = engine.offload(
        lambda: (dumps(body), hashlib.sha256(canonical(body).encode()).digest())
    )
    return engine.database.transaction(
        lambda connection: store.insert_unless_latest(
            connection, name=name, document=document, digest=digest, actor=actor
        )
    )


def get_ruleset(engine: Engine, name: str, *, version: int = 0) -> Ruleset:
    version = version or _latest(engine, name)
    if (stored := engine.catalog.rulesets.read(name, version)) is None:
        raise _no_version(engine, name, version)
    created_at = time_text(stored.created_at, milliseconds=True)
    return Ruleset(
        version=version, created_at=created_at, actor=stored.actor, **loads(stored.document)
    )


def list_latest(engine: Engine, request: PageRequest) -> PageOf[ListedVersion]:
    """List the latest version of each ruleset, by name."""
    with engine.database.connection() as connection:
        return store.RULESETS.list_newest(connection, request).of(listed_version)


def evaluate(
    engine: Engine,
    name: str,
    message: Mapping[str, Any],
    *,
    version: int = 0,
    offload: Offload = run_here,
) -> Evaluation:
    """Run a ruleset and store nothing. `message` holds arguments of `Ruleset.run`."""
    version = version or _latest(engine, name)
    if (ruleset := engine.catalog.rulesets.get(name, version)) is None:
        raise _no_version(engine, name, version)
    try:
        result = offload(lambda: ruleset.run(**message).as_dict())
    except InvalidMessage as error:
        raise Invalid(str(error)) from None
    return Evaluation(name, version, **result)


def _latest(engine: Engine, name: str) -> int:
    if (latest := engine.catalog.rulesets.latest(name)) is None:
        raise NotFound(f"there is no {_subject(name)}; put it first")
    return latest


def _no_version(engine: Engine, name: str, version: int) -> NotFound:
    latest = _latest(engine, name)
    return NotFound(f"{_subject(name)} has no version {version}; its latest is {latest}")


def _subject(name: str) -> str:
    return f"ruleset {dumps(name[:MAX_NAME_LENGTH])}"
