"""What an open snapshot, such as `pg_dump` holds, adds to Postgres's work for a step."""

import asyncio
import time
from collections.abc import Iterator

import psycopg
import workloads

from fairness_rows.trial import Figure, Trial

OPEN_S = 40
INSTANCES = 1000


async def _measure(trial: Trial) -> tuple[float, float]:
    """Return the milliseconds of CPU for a step of the chain: before, and as the snapshot ends."""
    async with workloads.calling(trial.stack.url) as api:

        async def cpu_ms() -> float:
            rate = await workloads.chain(api, count=trial.scaled(INSTANCES))
            return rate.postgres_ms_per_step

        await api.apply(*workloads.DEFINITIONS)
        await cpu_ms()
        idle_ms = await cpu_ms()
        with psycopg.connect(trial.stack.database_url) as connection:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            connection.execute("SELECT count(*) FROM stepwell.instances")
            ends_at = time.monotonic() + OPEN_S * trial.scale
            while time.monotonic() < ends_at:
                await cpu_ms()
            return idle_ms, await cpu_ms()


def snapshot(trial: Trial) -> Iterator[Figure]:
    idle_ms, open_ms = asyncio.run(_measure(trial))
    title = f"Postgres's CPU for a step, {OPEN_S * trial.scale:g} s into a snapshot"
    yield Figure(title, open_ms, "ms", idle=idle_ms, under=2 * idle_ms)


ROWS = {"snapshot": snapshot}
