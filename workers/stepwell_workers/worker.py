"""The Celery app and the worker that runs it."""

import gc
import logging
import os
import socket
import warnings
from collections.abc import Sequence
from typing import Any

import celery.apps.worker
import celery.worker.worker
import gevent
from celery import Celery, signals
from celery.exceptions import SecurityWarning

from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Engine
from stepwell_engine.settings import Settings
from stepwell_engine.store.database import Database
from stepwell_workers.caller import Caller
from stepwell_workers.celery.app import celery_app
from stepwell_workers.celery.events import TaskEvents, WatchedStepper
from stepwell_workers.celery.private import transport
from stepwell_workers.celery.private.consumer import consumer_class
from stepwell_workers.celery.private.handover import Handover
from stepwell_workers.duties.health import Monitor
from stepwell_workers.duties.health_server import serve_health
from stepwell_workers.duties.pools import follow_pools, new_pools
from stepwell_workers.duties.presence import Presence
from stepwell_workers.duties.pruner import Pruner
from stepwell_workers.duties.reconciler import Reconciler
from stepwell_workers.duties.scheduler import Scheduler
from stepwell_workers.shared import broker
from stepwell_workers.shared.count_saver import CountSaver
from stepwell_workers.shared.hold_watcher import HoldWatcher
from stepwell_workers.shared.logs import about
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.shared.rule_functions import hosted_functions
from stepwell_workers.shared.threads import in_native_thread
from stepwell_workers.stepping.leases import Leases

logger = logging.getLogger("stepwell.worker")


def create_app(settings: Settings) -> Celery:
    app = celery_app(settings.redis_url)
    app.conf.update(
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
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


def run_worker(
    settings: Settings,
    *,
    concurrency: int,
    pools: Sequence[str],
    all_pools: bool,
    health_listener: int | None,
) -> int:
    """Serve until a signal stops it, and give the exit status."""
    name = f"stepwell-{os.getpid()}@{socket.gethostname()}"
    database = Database(settings.database_url, max_connections=settings.database_connections)
    # One list for all its readers, since it grows when `all_pools` finds another.
    pools = list(pools)
    if all_pools:
        pools += new_pools(database, pools)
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
    events = TaskEvents(settings.redis_url, worker=name)
    stepper = WatchedStepper(
        engine, name=name, leases=leases, publisher=publisher, caller=caller, events=events
    )
    reconciler = Reconciler(
        engine,
        pools,
        publisher=publisher,
        leases=leases,
        redis_client=broker.redis_client(settings.redis_url),
    )
    presence = Presence(database, name=name, pools=pools, slots=concurrency)
    handover = Handover(database)
    hold = HoldWatcher(engine)

    def free_slots() -> int:
        slots = worker.pool._pool
        return 0 if slots is None else int(slots.free_count())

    monitor = Monitor(
        broker.redis_client(settings.redis_url),
        pools,
        presence=presence,
        hold=hold,
        free_slots=free_slots,
    )

    app = create_app(settings)

    def step(instance_id: str, step: int, *_names_for_flower: str) -> None:
        try:
            stepper.run(instance_id, step)
            if stepper.stopping:
                handover.give([(instance_id, step)])
        except Exception:
            # Celery would log the error's message and send it to monitors, and it may quote data.
            logger.exception("a step could not be run or stored", extra=about(instance_id))

    app.task(step, name=broker.STEP_TASK)
    if not settings.stock_transport:
        transport.install()
        app.conf.broker_transport_options["free_slots"] = free_slots
        app.conf.broker_transport_options["is_stopping"] = lambda: stepper.stopping

    def on_ready(**_: object) -> None:
        # What is loaded by now stays, so no collection need look at it again.
        gc.freeze()
        logger.info("worker ready: %s, pools %s, %d slots", name, ", ".join(pools), concurrency)

    def on_shutdown(**_: object) -> None:
        stepper.stopping = presence.stopping = True
        # This runs inside a signal handler, where logging could block.
        gevent.spawn(logger.info, "worker stopping once its steps have finished")
        gevent.spawn(handover.give_waiting)

    def on_closing() -> None:
        if stepper.stopping:
            handover.give_waiting()

    def serve_pool(pool: str) -> None:
        worker.consumer.call_soon(worker.consumer.add_task_queue, broker.queue_name(pool))

    signals.worker_ready.connect(on_ready)
    signals.worker_shutting_down.connect(on_shutdown)
    # Any receiver keeps Celery from replacing the logging that is already set up.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Its notices of shutdown go around the log, which has its own.
    celery.apps.worker.safe_say = lambda *_: None
    # The warning is about pickled messages, and only JSON is accepted.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # This would also cut short the sockets of custom functions that are still running.
    celery.worker.worker.SHUTDOWN_SOCKET_TIMEOUT = None

    worker: Any = app.Worker(
        hostname=name,
        pool="gevent",
        consumer_cls=consumer_class(
            on_connected=reconciler.doubt_timers,
            on_moved=monitor.note_consumer_moved,
            on_closing=on_closing,
            shortcut=not settings.stock_transport,
        ),
        concurrency=concurrency,
        queues=[broker.queue_name(pool) for pool in pools],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    leases.start()
    presence.start()
    hold.start()
    watchers = []
    if all_pools:
        watchers.append(gevent.spawn(follow_pools, database, pools, serve_pool))
    if health_listener is not None:
        watchers += [gevent.spawn(monitor.watch_loop), gevent.spawn(monitor.watch_queues)]
        serve_health(health_listener, monitor.vitals)
    counts = CountSaver(engine)
    reconciling = gevent.spawn(reconciler.run_forever)
    pruning = gevent.spawn(Pruner(engine, settings.retention).run_forever)
    scheduling = gevent.spawn(Scheduler(engine).run_forever)
    try:
        worker.start()
    finally:
        reconciling.kill()
        pruning.kill()
        scheduling.kill()
        hold.close()
        stepper.close()
        counts.close()
        caller.close()
        publisher.close()
        presence.close()
        gevent.killall(watchers)
        database.close()
    logger.info("worker stopped")
    return int(worker.exitcode or 0)
