"""The database, catalog and notifier that every operation is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from stepwell_engine.catalog import Catalog
from stepwell_engine.compiling import Offload, run_here
from stepwell_engine.counts import Counts
from stepwell_engine.machine.log import BODY_BYTES
from stepwell_engine.machine.state import Transition
from stepwell_engine.store.database import Connection, Database, connect
from stepwell_engine.store.shares import Share
from stepwell_engine.wake_ups import Notifier

__all__ = ["Connection", "Database", "Engine", "Observer", "Share", "connect"]

Observer: TypeAlias = Callable[[Transition], None]
"""Is told of each transition that this process has committed. It must not block or raise."""


@dataclass(frozen=True, slots=True)
class Engine:
    database: Database
    catalog: Catalog
    notifier: Notifier
    environ: Mapping[str, str]
    """Where process config comes from."""
    counts: Counts = field(default_factory=Counts)
    observers: Sequence[Observer] = ()
    offload: Offload = run_here
    log_body_bytes: int = BODY_BYTES
