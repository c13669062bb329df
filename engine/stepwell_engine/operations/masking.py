"""Keeps an instance's secrets out of what callers are shown, and out of what they report."""

from collections.abc import Iterable
from typing import Any

from stepwell_engine.engine import Engine
from stepwell_engine.machine import slots
from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.state import Instance
from stepwell_engine.operations.reading import stored_secrets
from stepwell_engine.store import instances
from stepwell_schema.values import Json, loads


def masked_input(engine: Engine, row: dict[str, Any]) -> Json:
    """Return a listed task's input with its secrets masked."""
    texts = [(slots.EXTERNAL_INPUT, row["input"]), *row["secrets"]]
    values = {slot: loads(text) for slot, text in texts}
    value, secrets = values[slots.EXTERNAL_INPUT], stored_secrets(engine, row, values)
    return secrets.shown(slots.EXTERNAL_INPUT, value) if secrets else value


def scrubber_of(engine: Engine, instance: Instance) -> Scrubber | None:
    """Return a scrubber of the instance's secrets, among them those in the task's input."""
    definition = engine.catalog.choose(instance.process, version=instance.version).definition
    with engine.database.connection() as connection:

        def read(wanted: Iterable[str]) -> dict[str, Json]:
            texts = instances.read_values(connection, instance.id, wanted)
            return {slot: loads(text) for slot, text in texts.items()}

        held = instances.read_slots(connection, instance.id)
        secrets = Secrets.load(definition, instance.task, engine.environ, held, read)
    return secrets.scrubber() if secrets else None
