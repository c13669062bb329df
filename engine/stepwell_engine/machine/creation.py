"""How an instance begins, as a root or as a child."""

from collections.abc import Mapping, Sequence
from typing import Literal

from stepwell_engine.machine import declared, log, slots
from stepwell_engine.machine.marks import InstanceMarks, Marks, union
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.state import NewInstance, Process
from stepwell_schema.values import Json, dumps
from stepwell_schema.work import Allowance

Origin = Literal["caller", "schedule", "parent"]
"""Who gave the input. Only a caller is there to be told of a misspelt key, and correct it."""


def new_instance(
    process: Process,
    value: Json,
    *,
    environ: Mapping[str, str],
    origin: Origin = "parent",
    allowance: Allowance | None = None,
    marks: Marks = False,
    parts: Sequence[str] = (),
) -> NewInstance:
    """Raises `Mismatch` for an input that does not conform. A parent gives `marks` and `parts`."""
    definition = process.definition
    schema, message = definition.input_schema, None
    if schema and origin == "parent":
        value = schema.conform(value, allowance)
    elif schema:
        dropped = (
            schema.conform_submitted(value) if origin == "caller" else schema.conform_noting(value)
        )
        value, message = dropped.cleaned, dropped.summary()
    text = dumps(value)
    first = definition.first_task
    shown, scrubber, stored = text, None, None
    if marks or declared.has_secrets(definition):
        config = declared.config_secrets(definition, environ)
        secrets = Secrets(InstanceMarks(parts=[*parts]), config, {})
        secrets.write(slots.INPUT, value, union([marks, declared.input_marks(definition, value)]))
        shown, scrubber = dumps(secrets.shown(slots.INPUT, value)), secrets.scrubber()
        stored = dumps(secrets.stored)
    entry = log.entry("inst_created", message=message, data=shown, scrubber=scrubber)
    name, version = definition.name, process.version
    return NewInstance(name, version, first.id, first.pool, first.calls, text, entry, stored)
