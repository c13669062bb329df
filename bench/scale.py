"""Stepwell against itself, as data and load grow: python bench/scale.py [MEASUREMENT]..."""

import asyncio
import random
import statistics
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from itertools import pairwise

import click
import psutil
import workloads
from figures import Figures, report, rounds_option
from lab import Installation, Lab, open_lab
from workloads import INTEGER, TEXT, Api, by_clients, call, chain_of, serving, shape

from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Database, Engine
from stepwell_engine.operations.start import prepare_start, start_instances
from stepwell_engine.preflight import read_installation
from stepwell_workers.celery.app import celery_app
from stepwell_workers.shared import lanes
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.publisher import Publisher

NAP = {
    "name": "nap",
    "input_schema": shape(url=TEXT, order=INTEGER, until=INTEGER),
    "tasks": [
        {"id": "nap", "action": {"type": "delay", "until": "$: input.until"}, "switch": "next"},
        call("after", 0, switch="end"),
    ],
}
_AGAIN = [{"case": "self.output.call < input.passes - 1", "goto": "$again"}, {"goto": "end"}]
LOOP = {
    "name": "loop",
    "input_schema": shape(url=TEXT, order=INTEGER, passes=INTEGER),
    "tasks": [call("again", "$: (outputs.again.call ?? -1) + 1", switch=_AGAIN)],
}

# Copies of one instance, a millisecond apart, with its values and log. Their ids are older than
# any real one, as those of a history are.
CLONE = """
    WITH copies AS MATERIALIZED (
        SELECT (%(series)s || lpad(to_hex(n), 30, '0'))::uuid AS id,
            now() - interval '1 hour' + n * interval '1 ms' AS at
        FROM generate_series(1, %(count)s) n
    ), payloads AS (
        INSERT INTO stepwell.payloads SELECT copies.id, slot, position, value
        FROM copies, stepwell.payloads WHERE instance_id = %(model)s ORDER BY 1
    ), logs AS (
        INSERT INTO stepwell.logs (instance_id, time, level, event, task, message, data, meta)
        SELECT copies.id, at, level, event, task, message, data, meta
        FROM copies, stepwell.logs WHERE instance_id = %(model)s ORDER BY 1
    )
    INSERT INTO stepwell.instances (
        id, root_id, depth, created_at, updated_at,
        process, version, status, task, phase, pool, due_at)
    SELECT copies.id, copies.id, 0, at, at, process, version, status, task, phase, pool, due_at
    FROM copies, stepwell.instances model WHERE model.id = %(model)s
"""


@asynccontextmanager
async def ready(installation: Installation) -> AsyncIterator[Api]:
    async with workloads.calling(installation.url) as api:
        await api.apply(*workloads.DEFINITIONS, NAP, LOOP)
        yield api


async def history(lab: Lab) -> Figures:
    """A million settled instances and 100,000 sleeping ones."""
    with lab.installation() as empty, lab.installation() as full:
        async with ready(empty) as on_empty, ready(full) as on_full, serving() as service:
            settled = await on_full.start("single", url=service.url, order=0)
            next_month_ms = int(time.time() + 30 * 86_400) * 1000
            sleeping = await on_full.start("nap", url=service.url, order=1, until=next_month_ms)
            await on_full.finish(settled)
            while full.sql("SELECT 1 FROM stepwell.instances WHERE due_at < now()"):
                await asyncio.sleep(0.05)
            full.sql(CLONE, {"series": "00", "count": 1_000_000, "model": settled})
            full.sql(CLONE, {"series": "01", "count": 100_000, "model": sleeping})
            full.sql("VACUUM ANALYZE")
            full.sql("CHECKPOINT")

            for api in (on_empty, on_full):
                await workloads.chain(api, count=50)
            before = (await workloads.chain(on_empty)).steps_per_s
            after = (await workloads.chain(on_full)).steps_per_s
            figures = {"empty, steps/s": before, "full, steps/s": after, "ratio": after / before}

            old = "00000000-0000-0000-0000-000000001000"
            filters = ("", "sort=updated", "status=running", "status=failed", "process=single")
            reads = [f"/instances?{query}" for query in (*filters, "process=nap&status=running")]
            for path in (*reads, f"/instances/{old}", f"/instances/{old}/logs"):
                timings = [await _time_ms(on_full, path) for _ in range(21)]
                figures[f"GET {path}, ms"] = statistics.median(timings)
    return figures


async def _time_ms(api: Api, path: str) -> float:
    began = time.perf_counter()
    await api.ask("GET", path)
    return (time.perf_counter() - began) * 1000


async def backlog(lab: Lab) -> Figures:
    """100,000 steps that are queued before any worker starts, against 5,000."""
    usual, _ = await _drain(lab, 5000)
    rate, messages = await _drain(lab, 100_000)
    return {
        "of 5,000, steps/s": usual,
        "of 100,000, steps/s": rate,
        "ratio": rate / usual,
        "messages for 100,000 steps": messages,
    }


async def _drain(lab: Lab, count: int) -> tuple[float, int]:
    """The rate, and the messages that the workers received by their own count."""
    with lab.installation(workers=0) as installation:
        async with ready(installation), serving() as service:
            _queue(installation, service.url, count)
            await asyncio.to_thread(installation.add_workers, psutil.cpu_count())
            await service.until(count)
            broker = _broker(installation)
            while lanes.backlog(broker.client, broker.queue_name("default")).depth:
                await asyncio.sleep(0.05)
        stats = celery_app(installation.redis_url).control.inspect(timeout=2).stats()
        assert len(stats) == psutil.cpu_count(), "a worker did not report"
        times = service.arrivals.values()
        messages = sum(sum(worker["total"].values()) for worker in stats.values())
        return count / (max(times) - min(times)), messages


def _broker(installation: Installation) -> Broker:
    return Broker(installation.redis_url, read_installation(installation.database_url))


def _queue(installation: Installation, url: str, count: int) -> None:
    with (
        closing(Database(installation.database_url)) as database,
        closing(Publisher(_broker(installation))) as publisher,
    ):
        engine = Engine(database, Catalog(database), publisher, {})
        for first in range(0, count, 1000):
            inputs = ({"url": url, "order": order} for order in range(first, first + 1000))
            starts = [prepare_start(engine, "single", version=1, input=one) for one in inputs]
            start_instances(engine, starts)


async def loop(lab: Lab) -> Figures:
    """One instance that makes 10,000 calls in a loop."""
    with lab.installation() as installation:
        async with ready(installation) as api, serving() as service:
            instance_id = await api.start("loop", url=service.url, order=0, passes=10_000)
            await service.until(10_000)
            await api.finish(instance_id)
    times = list(service.arrivals.values())
    first, last = _step_ms(times[:1000]), _step_ms(times[-1000:])
    return {"first 1,000 steps, ms": first, "last 1,000 steps, ms": last, "ratio": last / first}


def _step_ms(times: Sequence[float]) -> float:
    return statistics.median(later - earlier for earlier, later in pairwise(times)) * 1000


async def large_values(lab: Lab) -> Figures:
    """20 steps after an input or an output of 1 MB, which they do not read."""
    noise = b64encode(random.Random(1).randbytes(750_000)).decode()
    padded = chain_of("padded", 21)
    padded["input_schema"] = shape(url=TEXT, order=INTEGER, padding=TEXT)
    padded["tasks"][0]["action"]["result_schema"] = shape(padding=TEXT)
    padded["tasks"][0]["output"] = "$: self.result"
    position = "SELECT pg_current_wal_insert_lsn() - '0/0'"
    figures = {}
    with lab.installation() as installation:
        async with ready(installation) as api:
            await api.apply(padded)
            await workloads.chain(api, count=50)
            cases = {"neither": ("", ""), "input": (noise, ""), "output": ("", noise)}
            for name, (input, output) in cases.items():
                async with serving() as service:
                    service.extra = {"padding": output}
                    ((before,),) = installation.sql(position)
                    for order in range(20):
                        instance_id = await api.start(
                            "padded", url=service.url, order=order, padding=input
                        )
                        await service.until(21 * (order + 1))
                    await api.finish(instance_id)
                    ((after,),) = installation.sql(position)
                figures[f"{name}: a step, ms"] = _step_ms(list(service.arrivals.values()))
                figures[f"{name}: written an instance, MB"] = float(after - before) / 20 / 1e6
    return figures


async def timers(lab: Lab) -> Figures:
    """From a delay's instant to the call after it, with nothing else to do."""
    with lab.installation() as installation:
        async with ready(installation) as api, serving() as service:
            await workloads.chain(api, count=50)
            first_ms = int(time.time() + 4) * 1000
            instants = [first_ms + 53 * order for order in range(300)]
            for order, until in enumerate(instants):
                await api.start("nap", url=service.url, order=order, until=until)
            await service.until(len(instants))
            woken = installation.sql("""
                SELECT extract(epoch FROM time) * 1000 FROM stepwell.logs
                WHERE event = 'task_completed' AND task = 'nap' ORDER BY instance_id
            """)
    late = {
        "to the step": [float(at) - until for (at,), until in zip(woken, instants, strict=True)],
        "to the call": [service.arrivals[n, 0] * 1000 - until for n, until in enumerate(instants)],
    }
    summaries = {"least": min, "median": statistics.median, "p99": workloads.p99}
    return {
        f"late {name}: {title}, ms": summary(samples)
        for name, samples in late.items()
        for title, summary in summaries.items()
    }


async def two_workers(lab: Lab) -> Figures:
    """Workers of 20 slots, and calls of 100 ms."""
    rates = []
    for count in (1, 2):
        with lab.installation(workers=0) as installation:
            installation.add_workers(count, "--concurrency", "20")
            async with ready(installation) as api:
                await workloads.chain(api, count=20)
                rates.append((await workloads.chain(api, count=400, delay_s=0.1)).steps_per_s)
    one, two = rates
    return {"one, steps/s": one, "two, steps/s": two, "ratio": two / one}


async def soak(lab: Lab) -> Figures:
    """One worker with 1,000 calls of two seconds in flight, for ten minutes."""
    figures = {}
    with lab.installation(workers=0) as installation:
        (worker,) = installation.add_workers(1)
        async with ready(installation) as api, serving(delay_s=2) as service:
            await by_clients(
                lambda order: api.start("loop", url=service.url, order=order, passes=10**6),
                range(1000),
            )
            for minute in range(1, 11):
                most = 0
                for _ in range(600):
                    await asyncio.sleep(0.1)
                    most = max(most, service.in_flight)
                figures[f"minute {minute}: MB"] = psutil.Process(worker.pid).memory_info().rss / 1e6
                figures[f"minute {minute}: most calls in flight"] = most
            worker.kill()
    return figures


MEASUREMENTS = {
    each.__name__.replace("_", "-"): each
    for each in (history, backlog, loop, large_values, timers, two_workers, soak)
}


@click.command()
@click.argument("names", metavar="[MEASUREMENT]...", nargs=-1, type=click.Choice(MEASUREMENTS))
@rounds_option
def main(names: Sequence[str], rounds: int) -> None:
    with open_lab() as lab:
        for name in names or MEASUREMENTS:
            print(f"{name}: {MEASUREMENTS[name].__doc__}", flush=True)
            # The soak's ten readings are its spread.
            repeats = 1 if name == "soak" else rounds
            report(asyncio.run(MEASUREMENTS[name](lab)) for _ in range(repeats))
            print(flush=True)


if __name__ == "__main__":
    main()
