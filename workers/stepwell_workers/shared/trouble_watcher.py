"""Looks for troubles in the background, for the log, the health checks, metrics and console."""

import logging
from collections.abc import Callable

from stepwell_engine.troubles import Trouble
from stepwell_workers.shared.background import Duty

logger = logging.getLogger("stepwell.troubles")

PERIOD_S = 2


class TroubleWatcher:
    """Keeps what its checks last found, and logs each trouble as it begins and as it ends."""

    def __init__(self, *checks: Callable[[], list[Trouble]]) -> None:
        self.troubles: list[Trouble] = []
        self._checks = checks
        self.duty = Duty("looking for troubles", self.look, PERIOD_S)

    def look(self) -> None:
        found = [trouble for check in self._checks for trouble in check()]
        for trouble in found:
            if trouble not in self.troubles:
                level = logging.ERROR if trouble.stops_work else logging.WARNING
                text = f"{trouble.explanation} {trouble.detail}".rstrip()
                logger.log(level, "%s: %s", trouble.cause, text)
        for cause in {old.cause for old in self.troubles} - {new.cause for new in found}:
            logger.info("%s has ended", cause)
        self.troubles = found

    def while_connected(self) -> list[Trouble]:
        """Return the troubles for a request that has itself just reached the database."""
        return [trouble for trouble in self.troubles if trouble.cause != "postgres_unreachable"]
