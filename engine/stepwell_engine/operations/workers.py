"""What a worker needs of the store besides `steps`: its heartbeat, pools, claims and leases."""

from collections.abc import Sequence
from typing import Any

from stepwell_engine.store import definitions, workers
from stepwell_engine.store.database import Database
from stepwell_engine.store.steps import ClaimRequest, Snapshot, Unclaimed, renew_if_held
from stepwell_engine.store.workers import HEARTBEAT_S

__all__ = ["HEARTBEAT_S", "ClaimRequest", "Snapshot", "Unclaimed", "renew_if_held"]

_STOPPING_WAIT_S = 1
"""How long a stopping worker waits for the database."""


def record_heartbeat(database: Database, worker_id: str, **columns: Any) -> None:
    """Record that the worker is live, and forget those that have long been silent."""
    with database.connection() as connection:
        workers.record_heartbeat(connection, worker_id, **columns)
        workers.remove_stale(connection)


def remove(database: Database, worker_id: str) -> None:
    with database.connection(timeout=_STOPPING_WAIT_S) as connection:
        workers.remove(connection, worker_id)


def mark_unsent(database: Database, steps: Sequence[tuple[str, int]]) -> None:
    """Have a reconciler send these steps again. Each is an instance's id and its step's number."""
    with database.connection(timeout=_STOPPING_WAIT_S) as connection:
        workers.mark_unsent(connection, steps)


def list_pools(database: Database) -> list[str]:
    """List the pools that stored definitions use."""
    with database.connection() as connection:
        return definitions.read_pools(connection)
