"""Keeps this worker's row in the table of workers."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

from stepwell_engine.engine import Database
from stepwell_engine.errors import Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.operations import workers
from stepwell_workers.shared.background import Duty


class Heartbeat:
    """Records a heartbeat from the steps' event loop, so a stuck worker does not count as live."""

    def __init__(self, database: Database, *, name: str, pools: Sequence[str], slots: int) -> None:
        self.stopping = False
        self._database = database
        self._id = new_id()
        self._columns = {"name": name, "pools": pools, "slots": slots}
        self._recorded_at = -math.inf
        self.duty = Duty("recording the heartbeat", self._record_heartbeat, workers.HEARTBEAT_S)

    def reaches_database(self) -> bool:
        return time.monotonic() - self._recorded_at < 3 * workers.HEARTBEAT_S

    def close(self) -> None:
        """Remove the worker's row. One that is left goes stale."""
        with suppress(Unavailable):
            workers.remove(self._database, self._id)

    def _record_heartbeat(self) -> None:
        workers.record_heartbeat(self._database, self._id, stopping=self.stopping, **self._columns)
        self._recorded_at = time.monotonic()
