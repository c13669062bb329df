"""Puts a worker together from its parts, and runs it."""

import gc
import logging
import os
import socket
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial

import gevent
from celery import signals
from celery.exceptions import SecurityWarning

from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Database, Engine
from stepwell_engine.operations.clock import recover_from_step_back
from stepwell_engine.operations.lifecycle import stop_timed_out
from stepwell_engine.operations.locks import wake_new_holders
from stepwell_engine.operations.rate_limits import call_sleepers
from stepwell_engine.operations.troubles import DatabaseCheck
from stepwell_engine.settings import Settings
from stepwell_engine.tracing import Exporter, Tracer
from stepwell_workers.caller import Caller
from stepwell_workers.celery.app import add_step_task, celery_app
from stepwell_workers.celery.private.worker import CeleryWorker
from stepwell_workers.duties.health import Monitor
from stepwell_workers.duties.health_server import serve_health
from stepwell_workers.duties.heartbeat import Heartbeat
from stepwell_workers.duties.held_steps import HeldSteps
from stepwell_workers.duties.pools import following_pools, new_pools
from stepwell_workers.duties.pruner import pruning
from stepwell_workers.duties.reconciler import Reconciler
from stepwell_workers.duties.scheduler import Scheduler
from stepwell_workers.shared.background import Background, Duty, saving_counts
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.hold_watcher import HoldWatcher
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.shared.redis_troubles import redis_troubles
from stepwell_workers.shared.rule_functions import hosted_functions
from stepwell_workers.shared.threads import in_native_thread
from stepwell_workers.shared.trouble_watcher import TroubleWatcher
from stepwell_workers.stepping.handover import hand_over
from stepwell_workers.stepping.leases import Leases
from stepwell_workers.stepping.shares import Shares
from stepwell_workers.stepping.stepper import Stepper

logger = logging.getLogger("stepwell.worker")


def run_worker(
    settings: Settings,
    *,
    installation: str,
    concurrency: int,
    pools: Sequence[str],
    all_pools: bool,
    health_listener: int | None,
    exporter: Exporter | None,
) -> int:
    """Serve until a signal stops the worker, and return the exit status."""
    name = f"stepwell-{os.getpid()}@{socket.gethostname()}"
    database = Database(settings.database_url, max_connections=settings.database_connections)
    # One list for all its readers, since it grows when `all_pools` finds another.
    pools = list(pools)
    if all_pools:
        pools += new_pools(database, pools)
    broker = Broker(settings.redis_url, installation)
    publisher = Publisher(broker)
    catalog = Catalog(
        database,
        offload=in_native_thread,
        rule_limits=settings.rule_limits,
        rule_functions=hosted_functions(),
    )
    engine = Engine(
        database,
        catalog,
        publisher,
        dict(os.environ),
        tracer=Tracer(exporter),
        log_body_bytes=settings.log_body_bytes,
    )
    leases = Leases(settings.database_url, lease_ms=settings.lease_ms)
    caller = Caller(settings.egress)
    shares = Shares(concurrency)
    stepper = Stepper(
        engine, name=name, leases=leases, publisher=publisher, caller=caller, shares=shares
    )

    app = celery_app(settings.redis_url)
    worker = CeleryWorker(app, name=name, concurrency=concurrency, workload=stepper.workload)
    stepper.lend_slot = worker.lend_slot
    if not settings.stock_transport:
        worker.use_batched_reads(is_stopping=lambda: stepper.stopping, put_back=publisher.put_back)

    def queues() -> list[str]:
        return [broker.queue_name(pool) for pool in pools]

    reconciler = Reconciler(
        engine,
        pools,
        publisher=publisher,
        leases=leases,
        broker=broker,
        reads_lanes=not settings.stock_transport,
    )
    heartbeat = Heartbeat(database, name=name, pools=pools, slots=concurrency)
    hold = HoldWatcher(engine, broker)
    watcher = TroubleWatcher(
        DatabaseCheck(database, with_workers=False), partial(redis_troubles, broker)
    )
    monitor = Monitor(
        broker, pools, heartbeat=heartbeat, hold=hold, watcher=watcher, free_slots=worker.room
    )
    duties = [
        reconciler.duty,
        heartbeat.duty,
        hold.duty,
        watcher.duty,
        Duty("watching the clock", partial(recover_from_step_back, database, settings.lease_ms), 1),
        # A new pool adds a queue, and a restore renames them all.
        Duty("following the queues", lambda: worker.serve_queues(queues()), 0.1),
        HeldSteps(engine, pools, shares, is_stopping=lambda: stepper.stopping).duty,
        Scheduler(engine).duty,
        Duty("stopping what has timed out", partial(stop_timed_out, engine), 0.25, 2),
        Duty("waking new holders of locks", partial(wake_new_holders, engine), 0.5, 2),
        Duty("calling those who wait for a rate limit", partial(call_sleepers, engine), 0.1, 1),
        pruning(engine, settings.retention),
        saving_counts(engine),
    ]
    if all_pools:
        duties.append(following_pools(database, pools))
    if health_listener is not None:
        duties += monitor.duties
        serve_health(health_listener, monitor.vitals)

    def run_step(instance_id: str, step: int) -> None:
        stepper.run(instance_id, step, repeater=worker.repeater)
        if stepper.stopping:
            hand_over(database, [(instance_id, step)])

    def hand_over_if_stopping() -> None:
        if stepper.stopping:
            hand_over(database, worker.take_waiting_steps())

    def on_ready(**_: object) -> None:
        # What is loaded by now stays, so no collection need look at it again.
        gc.freeze()
        logger.info("worker ready: %s, pools %s, %d slots", name, ", ".join(pools), concurrency)

    def on_shutdown(**_: object) -> None:
        stepper.stopping = heartbeat.stopping = True
        # This runs inside a signal handler, where logging could block.
        gevent.spawn(logger.info, "worker stopping once its steps have finished")
        gevent.spawn(hand_over_if_stopping)

    add_step_task(app, run_step)
    signals.worker_ready.connect(on_ready)
    signals.worker_shutting_down.connect(on_shutdown)
    # Any receiver keeps Celery from replacing the logging that is already set up.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # The warning is about pickled messages, and only JSON is accepted.
    warnings.filterwarnings("ignore", category=SecurityWarning)

    # So that the worker is listed by the time it says that it is ready.
    heartbeat.duty.run_once()
    with leases.renewing(), ExitStack() as parts:
        # They are closed from the last to the first.
        for part in (database, heartbeat, publisher, caller, Background(*duties), stepper):
            parts.enter_context(closing(part))
        status = worker.run(
            queues(),
            on_connected=reconciler.resend_timers_soon,
            on_progress=monitor.note_consumer_progress,
            on_closing=hand_over_if_stopping,
        )
    logger.info("worker stopped")
    return status
