"""Deleting the trees that settled longer ago than the retention period."""

from stepwell_engine.engine import Engine
from stepwell_engine.store import retention
from stepwell_engine.store.database import Connection
from stepwell_schema.time import Duration

BATCH_TREES = 100
BATCH_INSTANCES = 500
BATCH_ROWS = 5000
"""Of each table that belongs to instances."""


def prune(engine: Engine, period: Duration) -> bool:
    """Delete one batch, and say whether there was anything to delete.

    An instance goes only with or after all that it owns and all its descendants. So whatever is
    left can be reached from a root, and any worker can go on from there.
    """

    def delete_batch(connection: Connection) -> bool:
        roots = retention.close_expired(connection, period, limit=BATCH_TREES)
        if not roots:
            return False
        members = retention.lowest_members(connection, roots, limit=BATCH_INSTANCES)
        for table in retention.OWNED_TABLES:
            if retention.delete_owned(connection, table, members, limit=BATCH_ROWS) == BATCH_ROWS:
                return True
        retention.delete_instances(connection, members)
        return True

    return engine.database.transaction(delete_batch)
