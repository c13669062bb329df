"""What every operation works with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol

from stepwell_engine.catalog import Catalog
from stepwell_engine.counts import Counts
from stepwell_engine.store.database import Database


class WakeUp(NamedTuple):
    """A message for a worker. It may be lost, late, early or repeated."""

    instance_id: str
    step: int
    pool: str
    sent_at: datetime
    """By the database's clock, as is `due_at`."""
    due_at: datetime
    process: str = ""
    task: str = ""
    """These two are only for those who watch the queue."""


class Notifier(Protocol):
    """Tells other processes of what has committed. It never blocks and never raises."""

    def wake(self, wake_ups: Sequence[WakeUp]) -> None: ...

    def announce(self, topics: Sequence[str]) -> None:
        """Rouse the API requests that wait on these topics."""


@dataclass(frozen=True, slots=True)
class Engine:
    database: Database
    catalog: Catalog
    notifier: Notifier
    environ: Mapping[str, str]
    """Where process config comes from."""
    counts: Counts = field(default_factory=Counts)
