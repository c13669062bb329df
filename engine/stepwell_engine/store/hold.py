"""The hold that keeps a restored copy of the tables from repeating work.

`stepwell.this_copy` is a materialized view of a random id. A dump holds the view's query and not
its row, so a restore draws a new id. A failover, `pg_upgrade` and `VACUUM FULL` keep the stored
row. Work goes on only while that id is the one in `stepwell.accepted_copy`.

A restore of the data alone leaves the view as it is, but writes the accepted row anew. So that row
also names the transaction that wrote it.
"""

from hashlib import sha256
from typing import NamedTuple

from stepwell_engine.store.database import Connection
from stepwell_engine.store.undos import HAS_UNDOS

NOT_ON_HOLD = "NOT stepwell.on_hold()"
"""A condition for every statement that hands out work. Postgres checks it once, before any row."""


class CopyState(NamedTuple):
    on_hold: bool
    identity: str
    """Differs in each restore or copy of the database, and when a hold is set or lifted."""

    @property
    def installation(self) -> str:
        """A short name, which keeps the messages of this copy apart from those of any other."""
        return sha256(self.identity.encode()).hexdigest()[:8]


_READ = """
SELECT stepwell.on_hold(), concat(
    id,
    ARRAY(SELECT xmin FROM stepwell.accepted_copy),
    (SELECT oid FROM pg_database WHERE datname = current_database())
) FROM stepwell.this_copy
"""

_HOLD = "DELETE FROM stepwell.accepted_copy"

_LIFT = f"""
WITH forgotten AS ({_HOLD})
INSERT INTO stepwell.accepted_copy (id) SELECT id FROM stepwell.this_copy
"""


def read(connection: Connection) -> CopyState:
    return CopyState(*connection.execute(_READ).fetchall()[0])


def hold(connection: Connection) -> None:
    connection.execute(_HOLD)


def lift(connection: Connection) -> None:
    connection.execute(_LIFT)


class Running(NamedTuple):
    """The instances that are running, or have undos to run, at one task of one version."""

    process: str
    version: int
    task: str
    instances: int
    due: int
    """Those that a worker would take at once."""


_RUNNING = f"""
SELECT process, version, task, count(*), count(*) FILTER (WHERE due_at <= stepwell.now())
FROM stepwell.instances
WHERE status IN ('running', 'undoing') OR (status IN ('cancelling', 'failing') AND {HAS_UNDOS})
GROUP BY process, version, task ORDER BY process, version, task
"""

_DUE_SCHEDULES = "SELECT name FROM stepwell.schedules WHERE next_at <= stepwell.now() ORDER BY name"


def count_running(connection: Connection) -> list[Running]:
    return [Running(*row) for row in connection.execute(_RUNNING)]


def due_schedules(connection: Connection) -> list[str]:
    return [name for (name,) in connection.execute(_DUE_SCHEDULES)]
