"""The Celery app: its settings, which workers and Flower share, and its one task."""

import logging
import os
from collections.abc import Callable

from celery import Celery

from stepwell_workers.celery.private import connections
from stepwell_workers.shared import broker
from stepwell_workers.shared.logs import about
from stepwell_workers.shared.redis_url import parse_redis_url

logger = logging.getLogger("stepwell.worker")


class StepFailed(Exception):
    """A step could not be run or stored. The message is only the type of the cause."""


def celery_app(redis_url: str) -> Celery:
    """Return an app that has Stepwell's settings and no task."""
    # These would outrank the settings below, and are meant for some other Celery app.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    connections.install()
    app = Celery("stepwell")
    app.conf.update(
        # This only chooses the transport, which connects to its option `redis_url`.
        broker_url="redis://unused.invalid",
        broker_transport_options={
            **broker.TRANSPORT_OPTIONS,
            "redis_url": parse_redis_url(redis_url),
        },
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        task_default_queue="stepwell",
        # It cancels only tasks that acknowledge late, so no step. Unset, every outage is a warning.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        task_ignore_result=True,
        result_backend_thread_safe=True,
        # The gevent pool stops reading when it is full, so a prefetch limit could only stall it.
        worker_prefetch_multiplier=0,
        worker_enable_prefetch_count_reduction=False,
        worker_disable_rate_limits=True,
        worker_redirect_stdouts=False,
    )
    return app


def add_step_task(app: Celery, run_step: Callable[[str, int], None]) -> None:
    """Register the task that every message names. It takes an instance's id and a step number."""

    def step(instance_id: str, number: int, *_names_for_monitors: str) -> None:
        try:
            run_step(instance_id, number)
        except Exception as error:
            logger.exception("a step could not be run or stored", extra=about(instance_id))
            # Celery sends the message of an error to monitors, and this one's may quote data.
            raise StepFailed(type(error).__name__) from None

    app.task(step, name=broker.STEP_TASK, throws=(StepFailed,), shared=False)
