"""Rows about sharing workers: batches, hosts that hang, and heavy steps."""

import asyncio
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import requests
from aiohttp import web
from large_replies import LARGE
from workloads import INTEGER, TEXT, shape

from fairness_rows.service import service
from fairness_rows.trial import PATIENCE_S, Figure, Row, Trial, wait_until
from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import stop_together


def apply_batch(trial: Trial, *tasks: dict[str, object]) -> None:
    """Store `item`, a process of these tasks, and `batch`, which runs one for each of its input."""
    spawn = {"type": "child_list", "name": "item", "over": "$: input"}
    batch = {
        "name": "batch",
        "input_schema": {"type": "array", "items": {"type": "integer"}},
        "tasks": [{"id": "all", "action": spawn, "switch": "end"}],
    }
    trial.client.apply_definitions([{"name": "item", "tasks": list(tasks)}, batch])


def start_batch(trial: Trial, size: int) -> str:
    return trial.client.start("batch", input=list(range(size))).id


def finish(trial: Trial, instance_id: str) -> None:
    ended = trial.client.wait(instance_id, timeout_s=PATIENCE_S)
    assert ended.status == "completed", ended.error


def call(url: str, **more: object) -> dict[str, object]:
    return {"id": "call", "action": {"type": "fetch", "url": url, **more}, "switch": "end"}


def fan_out(trial: Trial) -> Iterator[Figure]:
    size = trial.scaled(20_000)
    with service() as called:
        apply_batch(trial, call(called.url))

        began = time.perf_counter()
        finish(trial, start_batch(trial, size))
        alone = size / (time.perf_counter() - began)

        began = time.perf_counter()
        parent = start_batch(trial, size)
        samples = trial.bystander.run_while(lambda: called.calls < 2 * size)
        finish(trial, parent)
        beside = size / (time.perf_counter() - began)
    yield from trial.bystander.figures(f"a fan-out of {size:,}", samples, under=1)
    yield Figure("the batch's rate", beside, "/s", idle=alone, at_least=0.9 * alone)


def starts(trial: Trial) -> Iterator[Figure]:
    """The instances are started while no worker runs, so that all of them are queued."""
    size = trial.scaled(20_000)
    stop_together(trial.workers, grace_seconds=10)
    with service() as called, ThreadPoolExecutor(8) as clients:
        apply_batch(trial, call(called.url))
        list(clients.map(lambda _: trial.client.start("item"), range(size)))
        trial.stack.add_workers(len(trial.workers))
        samples = trial.bystander.run_while(lambda: called.calls < size)
    yield from trial.bystander.figures(f"{size:,} separate starts", samples, under=1)


def timers(trial: Trial) -> Iterator[Figure]:
    size = trial.scaled(10_000)
    due_at = datetime.now(UTC) + timedelta(seconds=3 + size / 1000)
    until = due_at.strftime("%Y-%m-%dT%H:%M:%SZ")
    apply_batch(trial, {"id": "nap", "action": {"type": "delay", "until": until}, "switch": "end"})
    parent = start_batch(trial, size)
    wait_until(lambda: datetime.now(UTC) > due_at - timedelta(seconds=1))
    ((asleep,),) = trial.stack.sql("SELECT count(*) FROM stepwell.instances WHERE phase = 'delay'")
    samples = trial.bystander.run_while(lambda: not trial.client.get_instance(parent).settled)
    yield from trial.bystander.figures(f"{asleep:,} timers that fall due at once", samples, under=1)


def hanging_host(trial: Trial) -> Iterator[Figure]:
    size, answering = trial.scaled(2100), threading.Event()

    async def hang(_: web.BaseRequest) -> web.Response:
        while not answering.is_set():
            await asyncio.sleep(0.5)
        return web.json_response({})

    with service(hang) as host:
        apply_batch(trial, call(host.url) | {"only_once": True})
        parent, until = start_batch(trial, size), time.monotonic() + 8
        samples = trial.bystander.run_while(lambda: time.monotonic() < until)
        answering.set()
        finish(trial, parent)
    assert host.calls == size, f"{host.calls} calls were made"
    yield from trial.bystander.figures(f"{size:,} calls to a host that hangs", samples, under=1)


@contextmanager
def failed_health_checks(trial: Trial) -> Iterator[list[int]]:
    """Replace the workers by some that have a health check, and collect its answers but 200."""
    stop_together(trial.workers, grace_seconds=10)
    ports = [reserve_port() for _ in trial.workers]
    for port in ports:
        trial.stack.add_workers(1, f"--health-port={port}")
    failures, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            answers = (requests.get(f"http://{HOST}:{port}/healthz", timeout=60) for port in ports)
            failures.extend(answer.status_code for answer in answers if not answer.ok)

    with ThreadPoolExecutor(1) as thread:
        watching = thread.submit(watch)
        try:
            yield failures
        finally:
            done.set()
        watching.result()


def heavy_replies(trial: Trial) -> Iterator[Figure]:
    size = trial.scaled(40)
    rows = {"type": "array", "items": shape(id=INTEGER, price={"type": "number"}, note=TEXT)}

    async def answer(_: web.BaseRequest) -> web.Response:
        return web.Response(body=LARGE, content_type="application/json")

    with service(answer) as called, failed_health_checks(trial) as failures:
        apply_batch(trial, call(called.url, result_schema=rows))
        parent = start_batch(trial, size)
        samples = trial.bystander.run_while(lambda: not trial.client.get_instance(parent).settled)
        finish(trial, parent)
    yield from trial.bystander.figures(f"{size} replies of 7.9 MiB", samples, under=2)
    yield Figure("health checks that failed", len(failures), "", idle=0, under=1)


def heavy_expression(trial: Trial) -> Iterator[Figure]:
    """Each instance loops over a task that takes most of the work that one may."""
    terms = " + ".join(["x * y"] * 2)
    output = f"$: sum(map(range(900), x => sum(map(range(900), y => {terms}))))"
    loop = {"id": "loop", "output": output, "switch": [{"goto": "$loop"}]}
    size = trial.scaled(10)
    with failed_health_checks(trial) as failures:
        apply_batch(trial, loop)
        parent, until = start_batch(trial, size), time.monotonic() + 12
        samples = trial.bystander.run_while(lambda: time.monotonic() < until)
        assert trial.client.get_instance(parent).status == "running"
    yield from trial.bystander.figures(f"{size} loops of a long expression", samples, under=2)
    yield Figure("health checks that failed", len(failures), "", idle=0, under=1)


ROWS: dict[str, Row] = {
    "fan-out": fan_out,
    "starts": starts,
    "timers": timers,
    "hanging-host": hanging_host,
    "heavy-replies": heavy_replies,
    "heavy-expression": heavy_expression,
}
