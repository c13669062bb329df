"""The loop that repeats every background duty, and the duties that both servers have."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import redis
from gevent.event import Event
from gevent.pool import Group

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations.metrics import save_counts

logger = logging.getLogger("stepwell.background")

_BUSY_PAUSE_S = 0.01
_STOP_WAIT_S = 1


@dataclass(frozen=True, slots=True)
class Duty:
    """Work that is repeated for as long as a server runs."""

    name: str
    """What it does, for the log, as in "saving the metrics"."""
    run: Callable[[], bool | None]
    """Does the work once. Returns True if more is waiting, which cuts the pause short."""
    period_s: float
    failure_pause_s: float = 0
    """The pause after a failure, if that should be longer than the period."""
    rest_ratio: float = 0
    """While more is waiting, the pause as a multiple of the time that the last run took."""
    run_at_stop: bool = False

    def run_once(self) -> float:
        """Run the duty, log any failure, and return the seconds to pause before the next run."""
        began = time.monotonic()
        try:
            if self.run():
                return max((time.monotonic() - began) * self.rest_ratio, _BUSY_PAUSE_S)
            return self.period_s
        except (Unavailable, redis.RedisError) as error:
            # The connections themselves warn of an outage.
            logger.debug("%s must wait: %s", self.name, error)
        except Exception:
            logger.exception("%s failed, and will be tried again", self.name)
        return max(self.period_s, self.failure_pause_s)

    def repeat(self, pause: Callable[[float], object]) -> None:
        """Run the duty again and again, until `pause` returns a true value."""
        while not pause(self.run_once()):
            pass


class Background:
    """Repeats each duty in a greenlet of its own, so that a slow one holds up no other."""

    def __init__(self, *duties: Duty) -> None:
        self._duties = duties
        self._closing = Event()
        self._greenlets = Group()
        for duty in duties:
            self._greenlets.spawn(duty.repeat, self._closing.wait)

    def close(self) -> None:
        """Stop the duties. One that is running gets a moment to finish."""
        self._closing.set()
        self._greenlets.join(timeout=_STOP_WAIT_S)
        self._greenlets.kill()
        for duty in self._duties:
            if duty.run_at_stop:
                duty.run_once()


def saving_counts(engine: Engine) -> Duty:
    """Return the duty that adds this process's counts to the installation's totals."""
    return Duty("saving the metrics", partial(save_counts, engine), period_s=1, run_at_stop=True)
