"""Celery's consumer, made to reconnect promptly and to say what it does."""

import logging
from collections.abc import Callable
from typing import Any

from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

logger = logging.getLogger("stepwell.worker")


def consumer_class(
    *,
    on_connected: Callable[[], None],
    on_moved: Callable[[], None],
    on_closing: Callable[[], None],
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

            def on_message(message: object) -> None:
                on_moved()
                handle(message)

            return on_message

        def on_close(self) -> None:
            on_closing()
            super().on_close()

    return PromptConsumer
