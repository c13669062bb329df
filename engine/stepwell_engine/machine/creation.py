"""How an instance begins, as a root or as a child."""

from stepwell_engine.machine import log
from stepwell_engine.machine.state import NewInstance, Process
from stepwell_schema.values import Json, dumps


def new_instance(process: Process, value: Json) -> NewInstance:
    """Raises `Mismatch` for an input that does not conform."""
    definition = process.definition
    if definition.input_schema:
        value = definition.input_schema.conform(value)
    text = dumps(value)
    first = definition.first_task
    entry = log.entry("inst_created", data=text)
    return NewInstance(definition.name, process.version, first.id, first.pool, text, entry)
