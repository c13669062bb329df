"""Put, batch and validate: check definitions, choose their children and store them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, refusal
from stepwell_engine.machine import holds, links
from stepwell_engine.operations.inferred import InferredTypes, describe_types, warnings_of
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import Warnings
from stepwell_engine.store import definitions as store
from stepwell_engine.store.database import Connection
from stepwell_engine.store.definitions import LATEST, Pins
from stepwell_engine.store.versions import Saved as Saved
from stepwell_schema.checker import check_types
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import (
    BatchError,
    ChildRef,
    Definition,
    RulesetRef,
    check_children,
    check_rulesets,
    child_refs,
    order_batch,
    raise_codes,
    read_definition,
    ruleset_refs,
)
from stepwell_schema.problems import Problem
from stepwell_schema.values import MAX_NAME_LENGTH, Json, dumps, encode_sorted, loads

MAX_BATCH_SIZE = 500

_MAX_NAMES_TO_SUGGEST_FROM = 1000


@dataclass(frozen=True, slots=True)
class _Children:
    """What the child references of a request resolve to."""

    found: dict[ChildRef, Definition] = field(default_factory=dict)
    pins: dict[str, int] = field(default_factory=dict)
    """The version of each unversioned child that is not in the request."""
    foreseen: set[ChildRef] = field(default_factory=set)
    """References by number to a version that this very request is about to store."""
    missing: set[ChildRef] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class _Draft:
    """A definition made ready, so that the transaction has little left to compute."""

    name: str
    document: str
    raises: list[str]
    pools: list[str]
    synced_tasks: list[str]
    content_digest: bytes
    to_pin: list[str]
    ruleset_pins: dict[str, int]
    warnings: Warnings


def put_definition(engine: Engine, document: Json, *, caller: Principal = EVERYONE) -> Saved:
    """Store the next version, even of the same content, and point `latest` at it."""
    ordered, children, rulesets = _check(engine, [document], caller, channel=None)
    draft = engine.offload(lambda: _draft(ordered[0], rulesets))

    def write(connection: Connection) -> Saved:
        store.lock_registry(connection)
        saved = _insert(connection, draft, caller, pins=Pins({}, draft.ruleset_pins), digest=None)
        _confirm_foreseen(connection, children)
        store.point_channel(connection, LATEST, {saved.name: saved.version}, actor=caller.actor)
        return saved

    return engine.database.transaction(write)


def apply_batch(
    engine: Engine, documents: Json, *, channel: str | None = None, caller: Principal = EVERYONE
) -> list[Saved]:
    """Apply all the definitions to the channel or none. Children come first in the result."""
    channel = channel or LATEST
    ordered, children, rulesets = _check(engine, _batch_of(documents), caller, channel=channel)
    drafts = engine.offload(lambda: [_draft(each, rulesets) for each in ordered])

    def write(connection: Connection) -> list[Saved]:
        store.lock_registry(connection)
        versions, applied = dict(children.pins), []
        for draft in drafts:
            pins = Pins({name: versions[name] for name in draft.to_pin}, draft.ruleset_pins)
            digest = hashlib.sha256(draft.content_digest + pins.text().encode()).digest()
            applied.append(_insert(connection, draft, caller, pins=pins, digest=digest))
            versions[draft.name] = applied[-1].version
        _confirm_foreseen(connection, children)
        pointers = {saved.name: saved.version for saved in applied}
        store.point_channel(connection, channel, pointers, actor=caller.actor)
        store.point_channel(connection, LATEST, pointers, actor=caller.actor, if_unset=True)
        return applied

    return engine.database.transaction(write)


def validate_definitions(
    engine: Engine, documents: Json, *, caller: Principal = EVERYONE
) -> list[InferredTypes]:
    """Run the checks of a batch on `latest`, and describe each definition in request order."""
    batch = _batch_of(documents)
    ordered, _, _ = _check(engine, batch, caller, channel=LATEST)
    position = {_name_of(document): index for index, document in enumerate(batch)}
    ordered.sort(key=lambda definition: position[definition.name])
    return engine.offload(lambda: [describe_types(definition) for definition in ordered])


def check_batch(
    engine: Engine, documents: Json, *, channel: str | None, caller: Principal
) -> tuple[list[Definition], Mapping[str, int]]:
    """Check a batch. Return its definitions, and the versions of their other children."""
    ordered, children, _ = _check(engine, _batch_of(documents), caller, channel=channel or LATEST)
    return ordered, children.pins


def _batch_of(documents: Json) -> list[Json]:
    if not isinstance(documents, list) or not documents:
        raise Invalid("definitions must be an array of at least one definition")
    if len(documents) > MAX_BATCH_SIZE:
        raise Invalid(f"{len(documents)} definitions are over the limit of {MAX_BATCH_SIZE}")
    return documents


def _check(
    engine: Engine, documents: Sequence[Json], caller: Principal, *, channel: str | None
) -> tuple[list[Definition], _Children, dict[RulesetRef, int]]:
    """Check the definitions, and return them children first, with what they refer to.

    A put has no channel, and takes the highest version of each child.
    """
    for name in map(_name_of, documents):
        if isinstance(name, str) and name:
            caller.require_reach(name)
    ordered = engine.offload(lambda: _read(documents, engine.environ))
    # Before any child is looked up, so that the refusal does not tell whether it exists.
    for definition in ordered:
        for _, ref in child_refs(definition):
            caller.require_reach(ref.name)
    rulesets = _find_rulesets(engine, ordered)
    children = _find_children(engine, ordered, channel=channel)
    names: list[str] = []
    if children.missing:
        with engine.database.connection() as connection:
            names = store.read_names(
                connection, limit=_MAX_NAMES_TO_SUGGEST_FROM, processes=caller.processes
            )
    engine.offload(lambda: _check_together(ordered, children, names, channel=channel))
    return ordered, children, rulesets


def _read(documents: Sequence[Json], environ: Mapping[str, str]) -> list[Definition]:
    definitions = []
    for index, document in enumerate(documents):
        definition, problems = read_definition(document)
        if definition is None or problems:
            raise refusal(_subject(document, index if len(documents) > 1 else None), problems)
        if definition.config:
            try:
                definition.config.resolve(environ)
            except ConfigError as error:
                raise Invalid(f"{_subject(document)}: {error}") from None
        if not links.public_url(environ):
            _refuse_links(definition)
        definitions.append(definition)
    try:
        return order_batch(definitions)
    except BatchError as error:
        raise Invalid(str(error)) from None


def _refuse_links(definition: Definition) -> None:
    message = (
        f"reads `wait.url`, but {links.PUBLIC_URL} is not set; set it on the API and the workers, "
        "to the address at which people reach Stepwell"
    )
    notices = (task.notify for task in definition.tasks.values() if task.notify)
    if problems := [Problem(one.path, message, one.owner_id) for one in notices if one.reads_link]:
        raise refusal(_subject(definition.document), problems)


def _find_children(
    engine: Engine, definitions: Sequence[Definition], *, channel: str | None
) -> _Children:
    given = {definition.name: definition for definition in definitions}
    children = _Children()
    for ref in {ref for definition in definitions for _, ref in child_refs(definition)}:
        if ref.name in given and not ref.version:
            children.found[ref] = given[ref.name]
            continue
        head = engine.catalog.head(ref.name, channel or LATEST)
        version = ref.version or (head.on_channel if channel else head.highest)
        if version and (stored := engine.catalog.get(ref.name, version)):
            children.found[ref] = stored.definition
            if not ref.version:
                children.pins[ref.name] = version
        elif ref.name in given and ref.version == (head.highest or 0) + 1:
            children.found[ref] = given[ref.name]
            children.foreseen.add(ref)
        else:
            children.missing.add(ref)
    return children


def _find_rulesets(engine: Engine, definitions: Sequence[Definition]) -> dict[RulesetRef, int]:
    """Return the version that each reference to a ruleset resolves to."""
    catalog = engine.catalog.rulesets
    refs = {ref for definition in definitions for ref in ruleset_refs(definition)}
    latest = {name: catalog.latest(name) or 0 for name in {ref.name for ref in refs}}
    if missing := {ref for ref in refs if latest[ref.name] < (ref.version or 1)}:
        names = {*catalog.names(_MAX_NAMES_TO_SUGGEST_FROM), *filter(latest.get, latest)}
        for definition in definitions:
            if problems := check_rulesets(definition, missing, known_names=names):
                raise refusal(_subject(definition.document), problems)
    return {ref: ref.version or latest[ref.name] for ref in refs}


def _check_together(
    definitions: Sequence[Definition],
    children: _Children,
    stored_names: Sequence[str],
    *,
    channel: str | None,
) -> None:
    names = {*stored_names, *(definition.name for definition in definitions)}
    for definition in definitions:
        problems = check_children(definition, children.found.get, known_names=lambda: names)
        problems += check_types(definition, children.found.get)
        if not problems:
            continue
        refs = (ref for _, ref in child_refs(definition))
        advice = None
        if channel and any(ref in children.missing and not ref.version for ref in refs):
            advice = f"a child must be in the same request, or on channel {dumps(channel)}"
        raise refusal(_subject(definition.document), problems, advice=advice)


def _name_of(document: Json) -> Json:
    return document.get("name") if isinstance(document, dict) else None


def _subject(document: Json, index: int | None = None) -> str:
    name = _name_of(document)
    if isinstance(name, str) and name:
        return f"process {dumps(name[:MAX_NAME_LENGTH])}"
    return "definition" if index is None else f"definitions[{index}]"


def _draft(definition: Definition, rulesets: Mapping[RulesetRef, int]) -> _Draft:
    floating = sorted(ref.name for ref in ruleset_refs(definition) if not ref.version)
    unversioned = {ref.name for _, ref in child_refs(definition) if not ref.version}
    return _Draft(
        name=definition.name,
        document=dumps(definition.document),
        raises=raise_codes(definition),
        pools=sorted({task.pool for task in definition.all_tasks.values()}),
        synced_tasks=holds.synced_tasks(definition),
        content_digest=hashlib.sha256(encode_sorted(definition.document)).digest(),
        to_pin=sorted(unversioned - {definition.name}),
        ruleset_pins={name: rulesets[RulesetRef(name, 0)] for name in floating},
        warnings=warnings_of(definition),
    )


def _insert(
    connection: Connection, draft: _Draft, caller: Principal, *, pins: Pins, digest: bytes | None
) -> Saved:
    store.add_pools(connection, draft.pools)
    saved = store.insert_unless_stored(
        connection,
        name=draft.name,
        document=draft.document,
        raises=draft.raises,
        synced_tasks=draft.synced_tasks,
        pins=pins,
        digest=digest,
        actor=caller.actor,
    )
    return Saved(saved.name, saved.version, saved.saved, draft.warnings)


def _confirm_foreseen(connection: Connection, children: _Children) -> None:
    """Refuse the request if a child that it names by number was stored under another number."""
    for ref in children.foreseen:
        stored = store.read_version(connection, ref.name, ref.version)
        checked = children.found[ref].document
        if stored is None or loads(stored.document) != checked:
            raise Invalid(
                f"a child task names version {ref.version} of process {dumps(ref.name)}, "
                "and this request would not store it under that number"
            )
