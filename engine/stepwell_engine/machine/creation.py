"""How an instance begins, as a root or as a child."""

from collections.abc import Mapping

from stepwell_engine.machine import log, slots
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.state import NewInstance, Process
from stepwell_schema.values import Json, dumps
from stepwell_schema.work import Allowance


def new_instance(
    process: Process, value: Json, *, environ: Mapping[str, str], allowance: Allowance | None = None
) -> NewInstance:
    """Raises `Mismatch` for an input that does not conform."""
    definition = process.definition
    if definition.input_schema:
        value = definition.input_schema.conform(value, allowance)
    text = dumps(value)
    first = definition.first_task
    shown, scrubber = text, None
    if secrets := Secrets.of(definition, environ):
        shown = dumps(secrets.mask(definition.input_schema, value))
        scrubber = secrets.scrubber_of({slots.INPUT: value})
    entry = log.entry("inst_created", data=shown, scrubber=scrubber)
    name, version = definition.name, process.version
    return NewInstance(name, version, first.id, first.pool, first.calls, text, entry)
