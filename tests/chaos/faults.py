"""The faults. Each does its harm up to the `yield`, and after it lets time pass and mends it."""

import os
import signal
import time
from contextlib import closing, contextmanager, suppress

import psutil
import redis

from stepwell_engine.store.instances import WAKE_UP
from stepwell_engine.wake_ups import WakeUp
from stepwell_workers.shared.publisher import Publisher
from tests.support.engine import step_clock
from tests.support.waiting import wait_until

CLOCK_STEP_S = 15

FAULTS = {}
"""By name: the part that it strikes, or "everything" if it needs the rest to run, and the fault."""


def fault(part):
    def register(function):
        FAULTS[function.__name__.replace("_", "-")] = part, contextmanager(function)
        return function

    return register


@fault("worker")
def kill_worker(cluster, dice):
    yield from _killed(dice.choice(cluster.stack.workers), dice)


@fault("worker")
def kill_all_workers(cluster, dice):
    for worker in cluster.stack.workers:
        worker.kill()
    yield
    _start_again(*cluster.stack.workers)


@fault("worker")
def freeze_worker(cluster, dice):
    """For long enough that the other worker takes its steps."""
    yield from _frozen(dice.choice(cluster.stack.workers), cluster.lease_s + dice.uniform(3, 5))


@fault("worker")
def restart_worker(cluster, dice):
    yield from _restarted(dice.choice(cluster.stack.workers))


@fault("api")
def kill_api(cluster, dice):
    yield from _killed(cluster.stack.api, dice)


@fault("api")
def freeze_api(cluster, dice):
    """Sometimes past the leases of outside workers, and past Postgres's patience."""
    yield from _frozen(cluster.stack.api, dice.uniform(1, 7))


@fault("api")
def restart_api(cluster, dice):
    yield from _restarted(cluster.stack.api)


@fault("redis")
def empty_redis(cluster, dice):
    with redis.Redis.from_url(cluster.redis_url) as client:
        client.flushall()
        yield
        # Workers take a message at once, so a single flush would seldom find one.
        for _ in range(500):
            client.flushall()
            time.sleep(0.001)


@fault("redis")
def kill_redis(cluster, dice):
    yield from _killed(cluster.redis, dice)


@fault("redis")
def freeze_redis(cluster, dice):
    yield from _frozen(cluster.redis, dice.uniform(1, 6))


@fault("redis")
def fail_over_redis(cluster, dice):
    """The master dies or falls silent, and is back only once the Sentinel has replaced it."""
    master = cluster.redis
    harm = _killed(master, dice) if dice.random() < 0.5 else _frozen(master, 0)
    for _ in harm:
        yield
        wait_until(lambda: cluster.redis is not master, timeout=60)


@fault("postgres")
def crash_postgres(cluster, dice):
    """The immediate mode of `pg_ctl restart`: no checkpoint, and recovery from the log."""
    postgres = cluster.servers.postgres
    os.kill(postgres.pid, signal.SIGQUIT)
    postgres.wait()
    yield
    time.sleep(dice.uniform(0, 3))
    _start_again(postgres)


@fault("postgres")
def freeze_postgres(cluster, dice):
    yield from _frozen(cluster.servers.postgres, dice.uniform(1, 6))


@fault("clock")
def step_clock_forward(cluster, dice):
    """Past every lease. It stays there, and the step back of the same round makes up for it."""
    before = time.monotonic()
    with cluster.connect() as connection:
        step_clock(connection, seconds=CLOCK_STEP_S)
    cluster.steps_forward.append((before, time.monotonic()))
    yield


@fault("clock")
def step_clock_back(cluster, dice):
    with cluster.connect() as connection:
        step_clock(connection, seconds=-CLOCK_STEP_S)
    yield


@fault("everything")
def cut_before_commit(cluster, dice):
    yield from _cutting(cluster.wire, "before")


@fault("everything")
def cut_after_commit(cluster, dice):
    yield from _cutting(cluster.wire, "after")


@fault("everything")
def duplicate_messages(cluster, dice):
    """Copies for every step that is due, running or asleep, and for the steps around it."""

    def send_copies(publisher):
        rows = cluster.sql(f"SELECT {WAKE_UP} FROM stepwell.instances i WHERE due_at IS NOT NULL")
        for wake_up in map(WakeUp._make, rows):
            early = wake_up._replace(due_at=wake_up.sent_at)
            publisher.wake([early._replace(step=early.step + off) for off in (0, 0, -1, 1)])

    with closing(Publisher(cluster.stack.broker())) as publisher:
        send_copies(publisher)
        yield
        for _ in range(10):
            send_copies(publisher)
            time.sleep(0.05)


def _killed(process, dice):
    process.kill()
    yield
    time.sleep(dice.uniform(0, 1.5))
    _start_again(process)


def _restarted(process):
    process.terminate()
    yield
    process.wait(timeout=60)
    _start_again(process)


def _frozen(process, seconds):
    # The parent first, so that it starts no further child.
    family = [psutil.Process(process.pid)]
    family[0].suspend()
    family += family[0].children(recursive=True)
    try:
        _signal_all(family, signal.SIGSTOP)
        yield
        time.sleep(seconds)
    finally:
        _signal_all(family, signal.SIGCONT)


def _cutting(wire, when):
    enough = wire.cuts + 20
    wire.cutting = when
    try:
        yield
        wait_until(lambda: wire.cuts >= enough)
    finally:
        wire.cutting = None


def _signal_all(family, number):
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.send_signal(number)


def _start_again(*processes):
    for process in processes:
        process.start()
    for process in processes:
        process.wait_until_ready()
