"""The Celery app and the worker that runs it."""

import logging
import os
import socket
import warnings
from collections.abc import Callable
from typing import Any

import gevent
from celery import Celery, signals
from celery.exceptions import SecurityWarning
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Engine
from stepwell_engine.settings import Settings
from stepwell_engine.store.database import Database
from stepwell_schema.definition import DEFAULT_POOL
from stepwell_workers import broker, transport
from stepwell_workers.caller import Caller
from stepwell_workers.count_saver import CountSaver
from stepwell_workers.leases import Leases
from stepwell_workers.logs import about
from stepwell_workers.publisher import Publisher
from stepwell_workers.reconciler import Reconciler
from stepwell_workers.rule_functions import hosted_functions
from stepwell_workers.stepper import Stepper
from stepwell_workers.threads import in_native_thread

logger = logging.getLogger("stepwell.worker")


def create_app(settings: Settings) -> Celery:
    # These would outrank the settings below, and are meant for some other Celery app.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("stepwell", set_as_current=True)
    app.conf.update(
        broker_url=broker.broker_url(settings.redis_url),
        broker_use_ssl=broker.broker_ssl(settings.redis_url),
        broker_transport_options=dict(broker.TRANSPORT_OPTIONS),
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        task_ignore_result=True,
        result_backend_thread_safe=True,
        # The gevent pool stops reading when it is full, so a prefetch limit could only stall it.
        worker_prefetch_multiplier=0,
        worker_enable_prefetch_count_reduction=False,
        worker_disable_rate_limits=True,
        worker_redirect_stdouts=False,
    )
    return app


def _consumer_class(on_connected: Callable[[], None]) -> type:
    class PromptConsumer(Consumer):  # type: ignore[misc]
        def ensure_connected(self, connection: Any) -> Any:
            """Celery's own pauses grow to 30 s, during which Redis may long be back."""
            connection.ensure_connection(
                lambda error, _: logger.warning("cannot reach Redis: %s", error),
                interval_start=1,
                interval_step=0,
                callback=maybe_shutdown,
            )
            on_connected()
            return connection

    return PromptConsumer


def run_worker(settings: Settings, *, concurrency: int) -> int:
    """Serve until a signal stops it, and give the exit status."""
    name = f"stepwell-{os.getpid()}@{socket.gethostname()}"
    pools = [DEFAULT_POOL]
    database = Database(settings.database_url, max_connections=settings.database_connections)
    publisher = Publisher(settings.redis_url)
    catalog = Catalog(
        database,
        offload=in_native_thread,
        rule_limits=settings.rule_limits,
        rule_functions=hosted_functions(),
    )
    engine = Engine(database, catalog, publisher, dict(os.environ))
    leases = Leases(settings.database_url, lease_ms=settings.lease_ms)
    caller = Caller(settings.egress)
    stepper = Stepper(engine, name=name, leases=leases, publisher=publisher, caller=caller)
    reconciler = Reconciler(
        engine,
        pools,
        publisher=publisher,
        leases=leases,
        redis_client=broker.redis_client(settings.redis_url),
    )

    app = create_app(settings)

    def step(instance_id: str, step: int) -> None:
        try:
            stepper.run(instance_id, step)
        except Exception:
            # Celery would log the error's message and send it to monitors, and it may quote data.
            logger.exception("a step could not be run or stored", extra=about(instance_id))

    app.task(step, name=broker.STEP_TASK)
    if not settings.stock_transport:
        transport.install()
        app.conf.broker_transport_options["free_slots"] = lambda: worker.pool._pool.free_count()

    def on_ready(**_: object) -> None:
        logger.info("worker ready: %s, pools %s, %d slots", name, ", ".join(pools), concurrency)

    def on_shutdown(**_: object) -> None:
        stepper.stopping = True
        # This runs inside a signal handler, where logging could block.
        gevent.spawn(logger.info, "worker stopping once its steps have finished")

    signals.worker_ready.connect(on_ready)
    signals.worker_shutting_down.connect(on_shutdown)
    # Any receiver keeps Celery from replacing the logging that is already set up.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # The warning is about pickled messages, and only JSON is accepted.
    warnings.filterwarnings("ignore", category=SecurityWarning)

    worker: Any = app.Worker(
        hostname=name,
        pool="gevent",
        consumer_cls=_consumer_class(reconciler.doubt_timers),
        concurrency=concurrency,
        queues=[broker.queue_name(pool) for pool in pools],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    leases.start()
    counts = CountSaver(engine)
    reconciling = gevent.spawn(reconciler.run_forever)
    try:
        worker.start()
    finally:
        reconciling.kill()
        stepper.close()
        counts.close()
        caller.close()
        publisher.close()
        database.close()
    logger.info("worker stopped")
    return int(worker.exitcode or 0)
