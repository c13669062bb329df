"""Export a stored run as a test file. It shows nothing that the instance and its log hide."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from stepwell_engine.catalog import Registered
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, TooLarge
from stepwell_engine.exporting.config import masked_config
from stepwell_engine.exporting.export import Export as Export
from stepwell_engine.exporting.export import export
from stepwell_engine.exporting.recorded import (
    RecordedEntry,
    RecordedInstance,
    RecordedRuleset,
    RecordedRun,
)
from stepwell_engine.machine import slots
from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_engine.machine.secrets import MIN_ECHO_LENGTH, Secrets
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.rules.built_ins import BUILT_INS
from stepwell_engine.store import exports as store
from stepwell_schema.definition import Definition, child_refs, ruleset_refs
from stepwell_schema.values import Json, dumps, loads

MAX_INSTANCES = 1000
MAX_ENTRIES = 20_000
MAX_MIB = 4
"""Of the tree's values and log together. The definitions and rulesets may have as much again."""

# One at a time, so that exports never take all the threads that compile definitions.
_replaying = threading.Lock()

_Row = dict[str, Any]
_LOST_ENTRIES = {
    "entries_dropped": "the middle of its log, which was too long to keep",
    "inst_upgraded": "the version that it ran before its upgrade, since a test has only one",
}


def export_run(
    engine: Engine, instance_id: UUID, *, caller: Principal = EVERYONE, shows_config: bool = True
) -> Export:
    """Export an instance that has ended or is paused, with its descendants."""
    rows, log, values = _read(engine, instance_id)
    ran = {
        key: engine.catalog.choose(key[0], version=key[1])
        for key in dict.fromkeys((row["process"], row["version"]) for row in rows)
    }
    gaps: list[str] = []
    family = _family(engine, list(ran.values()), caller, gaps)
    rulesets = _rulesets(engine, family, gaps)
    documents = [one.definition.document for one in family]
    if len(dumps([documents, [one.document for one in rulesets.values()]])) > MAX_MIB * 2**20:
        raise _too_large(f"{MAX_MIB} MiB of definitions and rulesets")

    def work() -> Export:
        entries = [_entry(*row) for row in log]
        instances, scrubbers = _instances(rows, values, ran, engine.environ)
        config: Any = {
            one.name: masked_config(one.definition, engine.environ, shows_values=shows_config)
            for one in family
        }
        for scrubber in scrubbers:
            config = _without_copies(config, scrubber)
        run = RecordedRun(
            instances=instances,
            log=entries,
            definitions={one.name: (one.version, one.definition) for one in family},
            rulesets=rulesets,
            config=config,
            gaps=[*gaps, *_gaps_in_log(instances, entries)],
        )
        return export(run)

    with _replaying:
        return engine.offload(work)


def _read(
    engine: Engine, instance_id: UUID
) -> tuple[list[_Row], list[tuple[Any, ...]], dict[UUID, dict[str, str]]]:
    with engine.database.connection() as connection:
        rows = store.read_tree(connection, instance_id, limit=MAX_INSTANCES + 1)
        if not rows or rows[0]["is_side_run"]:
            raise no_instance(str(instance_id))
        if (status := rows[0]["status"]) not in (*SETTLED, "paused"):
            raise Conflict(
                f"instance {instance_id} is {status}; export it when it has ended, or pause it"
            )
        if len(rows) > MAX_INSTANCES:
            raise _too_large(f"{MAX_INSTANCES:,} instances")
        rows = [row for row in rows if not row["is_side_run"]]
        ids = [row["id"] for row in rows]
        entries, size_bytes = store.measure(connection, ids, limit=MAX_ENTRIES + 1)
        if entries > MAX_ENTRIES:
            raise _too_large(f"{MAX_ENTRIES:,} log entries")
        if size_bytes > MAX_MIB * 2**20:
            raise _too_large(f"{MAX_MIB} MiB of values and log")
        log = store.read_log(connection, ids, limit=MAX_ENTRIES)
        return rows, log, store.read_values(connection, ids)


def _too_large(limit: str) -> TooLarge:
    return TooLarge(f"the run is over an export's limit of {limit}; a child of it may be exported")


def _family(
    engine: Engine, ran: Sequence[Registered], caller: Principal, gaps: list[str]
) -> list[Registered]:
    """Return one version of each process that the run started, or could have started."""
    first_ran = {one.name: one for one in reversed(ran)}
    gaps += [
        f"version {one.version} of {dumps(one.name)}, since a test has one version of a process"
        for one in ran
        if one is not first_ran[one.name]
    ]
    found = [ran[0]]
    for parent in found:
        caller.require_reach(parent.name)
        for _, ref in child_refs(parent.definition):
            if all(one.name != ref.name for one in found):
                child = first_ran.get(ref.name) or engine.catalog.child(parent, ref)
                found.append(child or engine.catalog.choose(ref.name, version=ref.version))
    # After an upgrade, a child that ran may be one that the present version never starts.
    for one in first_ran.values():
        caller.require_reach(one.name)
    return found


def _rulesets(
    engine: Engine, family: Sequence[Registered], gaps: list[str]
) -> dict[str, RecordedRuleset]:
    found: dict[str, RecordedRuleset] = {}
    catalog = engine.catalog.rulesets
    for one in family:
        for ref in sorted(ruleset_refs(one.definition), key=str):
            version = ref.version or one.pins.rulesets.get(ref.name, 0)
            if ref.name not in found and (stored := catalog.read(ref.name, version)):
                document: Any = loads(stored.document)
                is_plain = BUILT_INS.keys() >= set(_functions_in(document))
                compiled = catalog.get(ref.name, version) if is_plain else None
                found[ref.name] = RecordedRuleset(version, document, compiled)
            elif ref.name in found and found[ref.name].version != version:
                gaps.append(f"version {version} of ruleset {dumps(ref.name)}; a test has only one")
    return found


def _functions_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(call := value.get("function"), dict):
        yield str(call.get("name"))
    if isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _functions_in(member)


def _instances(
    rows: Sequence[_Row],
    texts: Mapping[UUID, Mapping[str, str]],
    ran: Mapping[tuple[str, int], Registered],
    environ: Mapping[str, str],
) -> tuple[list[RecordedInstance], list[Scrubber]]:
    """Return the instances with their values masked, and the scrubbers of their secrets."""
    instances, scrubbers, started = [], [], Counter[str]()
    for row in rows:
        definition = ran[row["process"], row["version"]].definition
        stored = {slot: loads(text) for slot, text in texts[row["id"]].items()}
        values = {slot: value for slot, value in stored.items() if _is_used(slot)}
        if secrets := _secrets_of(definition, row["task"], environ, stored):
            scrubbers.append(scrubber := secrets.scrubber())
            values = {k: _without_copies(secrets.shown(k, v), scrubber) for k, v in values.items()}
        instances.append(
            RecordedInstance(
                id=str(row["id"]),
                number=started[row["process"]],
                version=row["version"],
                definition=definition,
                created_at=row["created_at"],
                scheduled_at=row["scheduled_at"],
                status=row["status"],
                error_code=row["error_code"],
                pending_undos=(row["undos"] or {}).get("pending", 0),
                is_held=(row is rows[0] or row["apart"]) and row["held"],
                values=values,
            )
        )
        started[row["process"]] += 1
    return instances, scrubbers


def _secrets_of(
    definition: Definition, task: str, environ: Mapping[str, str], values: Mapping[str, Json]
) -> Secrets | None:
    return Secrets.load(definition, task, environ, values, lambda _: values)


def _is_used(slot: str) -> bool:
    return slot in (slots.INPUT, slots.VARS, *slots.ERRORS) or slots.is_output(slot)


def _without_copies(value: Json, scrubber: Scrubber) -> Json:
    """Hide the secrets that a caller repeated in an unmarked field, unless they are very short."""
    if isinstance(value, list):
        return [_without_copies(one, scrubber) for one in value]
    if isinstance(value, dict):
        return {key: _without_copies(one, scrubber) for key, one in value.items()}
    pieces = scrubber.found(value if isinstance(value, str) else dumps(value))
    return scrubber.value(value) if any(len(one) >= MIN_ECHO_LENGTH for one in pieces) else value


def _entry(instance: str, time: Any, event: str, task: str | None, *rest: Any) -> RecordedEntry:
    message, code, data, meta = rest
    fields: Any = loads(meta) if meta else {}
    return RecordedEntry(instance, time, event, task or "", message, code, data, fields)


def _gaps_in_log(
    instances: Sequence[RecordedInstance], entries: Sequence[RecordedEntry]
) -> Iterator[str]:
    created = {entry.instance for entry in entries if entry.event == "inst_created"}
    for one in instances:
        if one.id not in created:
            yield f"instance {one.id}: the start of its log, which has been deleted"
    for entry in entries:
        if entry.event in _LOST_ENTRIES:
            yield f"instance {entry.instance}: {_LOST_ENTRIES[entry.event]}"
