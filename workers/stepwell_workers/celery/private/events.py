"""Makes Celery send its task events in groups. Under gevent it would send each one alone."""

import logging
import math
from typing import Any

import gevent
from celery.events.dispatcher import EventDispatcher

logger = logging.getLogger("stepwell.worker")

FLUSH_AFTER_S = 0.25


class BufferedDispatcher(EventDispatcher):
    """Buffers task events for a moment. No step waits for Redis to take one."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # A buffer that could fill would be flushed by the step that fills it.
        options.update(
            buffer_group={"task"},
            buffer_limit=math.inf,
            buffer_while_offline=False,
            on_send_buffered=self._flush_soon,
        )
        super().__init__(*arguments, **options)
        self._flush_due = False

    def _flush_soon(self) -> None:
        if not self._flush_due:
            self._flush_due = True
            gevent.spawn_later(FLUSH_AFTER_S, self.flush)

    def flush(self, errors: bool = True, groups: bool = True) -> None:
        self._flush_due = False
        super().flush(errors, groups)

    def _publish(self, event: object, producer: object, routing_key: str, **_: object) -> None:
        """Try once, and drop what cannot be sent. Celery would retry for as long as an outage."""
        try:
            super()._publish(event, producer, routing_key)
        except Exception as error:
            # The worker's other connections already warn of an outage.
            logger.debug("cannot send events: %s", error)
