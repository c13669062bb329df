"""Finds what a text names: an instance by its id, idempotency key or label, or a process."""

from dataclasses import dataclass
from typing import Literal

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound
from stepwell_engine.ids import is_short_id
from stepwell_engine.operations import definitions, reading
from stepwell_engine.operations.reading import InstanceFilter, InstanceSummary
from stepwell_engine.pages import PageRequest
from stepwell_engine.principal import Principal
from stepwell_engine.store import search

MAX_LENGTH = 500
_SHOWN = 10

Kind = Literal["id", "idempotency key", "label"]


@dataclass(frozen=True, slots=True)
class Match:
    """The newest instances that were found in one way."""

    kind: Kind
    text: str
    instances: list[InstanceSummary]
    has_more: bool


@dataclass(frozen=True, slots=True)
class Found:
    process: str | None
    matches: list[Match]


def find(engine: Engine, text: str, caller: Principal) -> Found:
    """Find whatever in the caller's reach is named by exactly this text."""
    if len(text) > MAX_LENGTH:
        raise Invalid(f"a search may have at most {MAX_LENGTH} characters; paste one id or name")
    if "\x00" in text:
        raise Invalid("a search may not have a NUL character; type it again")
    matches = []
    for kind, sought, keep in _ways(engine, text):
        listed = reading.list_instances(engine, keep, PageRequest(limit=_SHOWN), caller=caller)
        if listed.items:
            matches.append(Match(kind, sought, listed.items, bool(listed.page.after)))
    return Found(_process(engine, text, caller), matches)


def _ways(engine: Engine, text: str) -> list[tuple[Kind, str, InstanceFilter]]:
    ways: list[tuple[Kind, str, InstanceFilter]] = []
    if is_short_id(text):
        ways.append(("id", text, InstanceFilter(short_id=text)))
    ways.append(("idempotency key", text, InstanceFilter(idempotency_key=text)))
    with engine.database.connection() as connection:
        labels = search.labels_with_value(connection, text)
    if ":" in text:
        # The start form drops spaces around the colon, and the API keeps them.
        tight = ":".join(part.strip() for part in text.split(":", 1))
        labels = [*dict.fromkeys([text, tight]), *labels]
    return ways + [("label", label, InstanceFilter(labels=[label])) for label in labels]


def _process(engine: Engine, name: str, caller: Principal) -> str | None:
    try:
        return definitions.get_definition(engine, name, caller=caller).name
    except NotFound:
        return None
