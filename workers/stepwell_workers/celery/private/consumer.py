"""Celery's consumer, made to reconnect promptly, to report its progress, and to hold no backlog."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from celery.worker.consumer import Consumer, Control
from celery.worker.consumer.consumer import CONNECTION_RETRY
from celery.worker.consumer.consumer import logger as celery_logger
from celery.worker.state import maybe_shutdown, task_ready
from kombu.exceptions import ContentDisallowed, DecodeError, OperationalError

logger = logging.getLogger("stepwell.worker")


def consumer_class(
    *,
    on_connected: Callable[[], None],
    on_progress: Callable[[], None],
    on_closing: Callable[[], None],
    put_back_if_busy: Callable[[dict[str, Any]], bool],
) -> type:
    """Return the consumer class that calls these functions.

    `on_progress` is called for each message and each attempt to connect. `on_closing` is called
    before Celery drops the messages that wait in this worker. `put_back_if_busy` is given the
    message of each timer that falls due, and returns whether it went back to Redis.
    """

    # Celery would tell of an outage in its own words too.
    celery_logger.addFilter(lambda record: CONNECTION_RETRY not in (record.args or ()))

    class PromptConsumer(Consumer):
        _in_outage = False

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            for step in self.steps:
                if isinstance(step, Control):
                    # Its greenlet ends with its connection, and is started again with this one.
                    step.box.loop = partial(self._until_outage, step.box.loop)

        def _until_outage(self, loop: Callable[[object], None], consumer: object) -> None:
            with suppress(OperationalError, *self.connection_errors):
                loop(consumer)

        def _note_outage(self, error: Exception) -> None:
            if not self._in_outage:
                logger.warning("cannot reach Redis, so steps wait until it is back: %s", error)
            self._in_outage = True

        def _on_refused(self, error: Exception, _: float) -> None:
            self._note_outage(error)
            on_progress()

        def on_connection_error_before_connected(self, error: Exception) -> None:
            self._note_outage(error)

        def on_connection_error_after_connected(self, error: Exception) -> None:
            self._note_outage(error)
            super().on_connection_error_after_connected(error)

        def ensure_connected(self, connection: Any) -> Any:
            """Try every second. Celery's own pauses grow to 30 s."""
            connection.ensure_connection(
                self._on_refused, interval_start=1, interval_step=0, callback=maybe_shutdown
            )
            if self._in_outage:
                logger.info("Redis is back")
            self._in_outage = False
            on_progress()
            on_connected()
            return connection

        def create_task_handler(self) -> Callable[[object], None]:
            handle = super().create_task_handler()

            def on_message(message: Any) -> None:
                on_progress()
                try:
                    handle(message)
                except (ContentDisallowed, DecodeError, KeyError, TypeError, ValueError) as error:
                    logger.warning("dropped a message that is not a step: %s", type(error).__name__)
                    message.ack()

            return on_message

        def apply_eta_task(self, request: Any) -> None:
            if put_back_if_busy(request.message._raw):
                request.acknowledge()
                task_ready(request)
            else:
                super().apply_eta_task(request)

        def shutdown(self) -> None:
            """Send the events of the last steps before the connection closes."""
            if self.event_dispatcher:
                self.event_dispatcher.flush()
            super().shutdown()

        def on_close(self) -> None:
            on_closing()
            super().on_close()

    return PromptConsumer
