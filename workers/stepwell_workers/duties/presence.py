"""Keeps this worker's row in the table of workers."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from stepwell_engine.errors import Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.store import workers
from stepwell_engine.store.database import Database

logger = logging.getLogger("stepwell.worker")

_LAST_WORD_S = 1
"""How long a stopping worker waits for the database. A row that it leaves goes stale."""


class Presence:
    """The heartbeat shares the steps' event loop, so a stuck worker does not count as live."""

    def __init__(self, database: Database, *, name: str, pools: Sequence[str], slots: int) -> None:
        self.stopping = False
        self._database = database
        self._id = new_id()
        self._name = name
        self._pools = pools
        self._slots = slots
        self._recorded_at = -math.inf
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="presence", daemon=True)

    def start(self) -> None:
        self._beat()
        self._thread.start()

    def reaches_database(self) -> bool:
        return time.monotonic() - self._recorded_at < 3 * workers.HEARTBEAT_S

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_LAST_WORD_S)
        with suppress(Unavailable), self._database.connection(timeout=_LAST_WORD_S) as connection:
            workers.remove(connection, self._id)

    def _keep(self) -> None:
        while not self._closed.wait(workers.HEARTBEAT_S):
            self._beat()

    def _beat(self) -> None:
        try:
            with self._database.connection() as connection:
                workers.record_heartbeat(
                    connection,
                    self._id,
                    name=self._name,
                    pools=self._pools,
                    slots=self._slots,
                    stopping=self.stopping,
                )
                workers.remove_stale(connection)
            self._recorded_at = time.monotonic()
        except Unavailable as error:
            logger.debug("cannot record a heartbeat: %s", error)
        except Exception:
            logger.exception("the heartbeat failed, and will be tried again")
