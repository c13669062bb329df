"""Celery's consumer, made to reconnect promptly, say what it does, and begin steps cheaply."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from celery.worker.consumer import Consumer, Control
from celery.worker.consumer.consumer import CONNECTION_RETRY
from celery.worker.consumer.consumer import logger as celery_logger
from celery.worker.state import maybe_shutdown, total_count
from kombu.exceptions import ContentDisallowed, DecodeError, OperationalError

from stepwell_workers.shared.broker import STEP_TASK

logger = logging.getLogger("stepwell.worker")


def consumer_class(
    *,
    on_connected: Callable[[], None],
    on_moved: Callable[[], None],
    on_closing: Callable[[], None],
    shortcut: bool,
) -> type:
    """`on_moved` is for each message and attempt to connect. `on_closing` still sees the timers."""

    # Celery would tell of an outage in its own words too.
    celery_logger.addFilter(lambda record: CONNECTION_RETRY not in (record.args or ()))

    class PromptConsumer(Consumer):  # type: ignore[misc]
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
            on_moved()

        def on_connection_error_before_connected(self, error: Exception) -> None:
            self._note_outage(error)

        def on_connection_error_after_connected(self, error: Exception) -> None:
            self._note_outage(error)
            super().on_connection_error_after_connected(error)

        def ensure_connected(self, connection: Any) -> Any:
            """Celery's own pauses grow to 30 s, during which Redis may long be back."""
            connection.ensure_connection(
                self._on_refused, interval_start=1, interval_step=0, callback=maybe_shutdown
            )
            if self._in_outage:
                logger.info("Redis is back")
            self._in_outage = False
            on_moved()
            on_connected()
            return connection

        def create_task_handler(self) -> Callable[[object], None]:
            handle = super().create_task_handler()

            def on_message(message: Any) -> None:
                on_moved()
                try:
                    if not (shortcut and self._begin_at_once(message)):
                        handle(message)
                except (ContentDisallowed, DecodeError, TypeError, ValueError) as error:
                    logger.warning("dropped a message that is not a step: %s", type(error).__name__)
                    message.ack()

            return on_message

        def _begin_at_once(self, message: Any) -> bool:
            """Celery's request and tracer keep results and retries, which a step does not have.

            They cost a sixth of a worker's time, so they get only what has to wait.
            """
            slots, headers = self.pool._pool, message.headers
            if headers.get("task") != STEP_TASK or headers.get("eta") or slots.full():
                return False
            (instance_id, step, *_), _, _ = message.decode()
            message.ack()
            total_count[STEP_TASK] += 1
            slots.spawn(self.app.tasks[STEP_TASK].run, instance_id, step)
            return True

        def on_close(self) -> None:
            on_closing()
            super().on_close()

    return PromptConsumer
