"""Put, get, list and evaluate rulesets."""

import hashlib
from collections.abc import Mapping
from functools import partial
from typing import Any

from stepwell_engine.compiling import Offload, run_here
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound, refusal
from stepwell_engine.operations.replies import Reply, page_reply, present
from stepwell_engine.operations.versions import list_versions, version_reply
from stepwell_engine.rules import InvalidMessage, InvalidRuleset
from stepwell_engine.store import rulesets as store
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.versions import Saved
from stepwell_schema.time import time_text
from stepwell_schema.values import MAX_NAME_LENGTH, Json, canonical, dumps, loads

_MAX_PROBLEMS_SHOWN = 100

list_rulesets = partial(list_versions, store.RULESETS)


def put_ruleset(
    engine: Engine,
    *,
    name: str,
    rules: Json,
    error_context_path: str | None = None,
    error_context_limit: int | None = None,
) -> Saved:
    """Store the next version, unless the latest is equal to it."""
    body = present(
        name=name,
        rules=rules,
        error_context_path=error_context_path,
        error_context_limit=error_context_limit,
    )
    try:
        engine.catalog.rulesets.check(body)
    except InvalidRuleset as error:
        raise refusal(_subject(name), error.problems, shown=_MAX_PROBLEMS_SHOWN) from None
    document, digest = engine.catalog.offload(
        lambda: (dumps(body), hashlib.sha256(canonical(body).encode()).digest())
    )
    return engine.database.transaction(
        lambda connection: store.insert_unless_latest(
            connection, name=name, document=document, digest=digest
        )
    )


def get_ruleset(engine: Engine, name: str, *, version: int = 0) -> Reply:
    version = version or _latest(engine, name)
    if (stored := engine.catalog.rulesets.read(name, version)) is None:
        raise _no_version(engine, name, version)
    return {
        "name": name,
        "version": version,
        "created_at": time_text(stored.created_at, milliseconds=True),
        **loads(stored.document),
    }


def list_latest(engine: Engine, request: PageRequest) -> Reply:
    """The latest version of each ruleset, by name."""
    with engine.database.connection() as connection:
        return page_reply(store.RULESETS.list_newest(connection, request), version_reply)


def evaluate(
    engine: Engine,
    name: str,
    message: Mapping[str, Any],
    *,
    version: int = 0,
    offload: Offload = run_here,
) -> Reply:
    """Run a ruleset and store nothing. `message` holds arguments of `Ruleset.run`."""
    version = version or _latest(engine, name)
    if (ruleset := engine.catalog.rulesets.get(name, version)) is None:
        raise _no_version(engine, name, version)
    try:
        result = offload(lambda: ruleset.run(**message).as_dict())
    except InvalidMessage as error:
        raise Invalid(str(error)) from None
    return {"name": name, "version": version, **result}


def _latest(engine: Engine, name: str) -> int:
    if (latest := engine.catalog.rulesets.latest(name)) is None:
        raise NotFound(f"there is no {_subject(name)}; put it first")
    return latest


def _no_version(engine: Engine, name: str, version: int) -> NotFound:
    latest = _latest(engine, name)
    return NotFound(f"{_subject(name)} has no version {version}; its latest is {latest}")


def _subject(name: str) -> str:
    return f"ruleset {dumps(name[:MAX_NAME_LENGTH])}"
