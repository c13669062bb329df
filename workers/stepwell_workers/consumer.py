"""Celery's consumer, made to reconnect promptly, say what it does, and begin steps cheaply."""

import logging
from collections.abc import Callable
from typing import Any

from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown, total_count
from kombu.exceptions import ContentDisallowed, DecodeError

from stepwell_workers.broker import STEP_TASK

logger = logging.getLogger("stepwell.worker")


def consumer_class(
    *,
    on_connected: Callable[[], None],
    on_moved: Callable[[], None],
    on_closing: Callable[[], None],
    shortcut: bool,
) -> type:
    """`on_moved` is for each message and attempt to connect. `on_closing` still sees the timers."""

    def on_refused(error: Exception, _: float) -> None:
        logger.warning("cannot reach Redis: %s", error)
        on_moved()

    class PromptConsumer(Consumer):  # type: ignore[misc]
        def ensure_connected(self, connection: Any) -> Any:
            """Celery's own pauses grow to 30 s, during which Redis may long be back."""
            connection.ensure_connection(
                on_refused, interval_start=1, interval_step=0, callback=maybe_shutdown
            )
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
