"""Starting instances."""

from collections.abc import Sequence
from dataclasses import dataclass

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid
from stepwell_engine.ids import new_id
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.state import NewInstance, Process
from stepwell_engine.store import instances
from stepwell_schema.config import ConfigError
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import Json


@dataclass(frozen=True, slots=True)
class Start:
    """A start that has passed every check."""

    id: str
    new: NewInstance

    @property
    def process(self) -> str:
        return self.new.process

    @property
    def version(self) -> int:
        return self.new.version


def prepare_start(
    engine: Engine,
    process: str,
    *,
    version: int = 0,
    channel: str | None = None,
    input: Json = None,
) -> Start:
    chosen = engine.catalog.choose(process, version=version, channel=channel)
    try:
        new = new_instance(
            Process(chosen.version, chosen.definition), input, environ=engine.environ
        )
        if chosen.definition.config:
            chosen.definition.config.resolve(engine.environ)
    except Mismatch as error:
        raise Invalid(f"input validation: {error}") from None
    except ConfigError as error:
        raise Invalid(str(error)) from None
    return Start(new_id(), new)


def start_instances(engine: Engine, starts: Sequence[Start]) -> list[str]:
    placed = [instances.Placed(start.id, start.new, root_id=start.id) for start in starts]
    with engine.database.connection() as connection:
        wake_ups = instances.insert(connection, placed)
    engine.notifier.wake(wake_ups)
    return [start.id for start in starts]
