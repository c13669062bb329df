"""Stepwell against DBOS on one Postgres, in turns: python bench/compare.py"""

import asyncio
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import click
import workloads
from figures import Figures, rounds_option, with_spread
from lab import Lab, open_lab

from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Process, Supervisor, stop_together

IDLE_INSTANCES = 200


@contextmanager
def peer(lab: Lab) -> Iterator[str]:
    with lab.database() as name, Supervisor() as supervisor:
        url = f"postgresql://stepwell@/{name}?host={lab.servers.sockets / 'postgres'}"
        port = reserve_port()
        for index in range(os.cpu_count() or 1):
            command = [sys.executable, Path(__file__).with_name("peer.py"), url, str(port)]
            copy = Process(supervisor, "DBOS", [*command, str(index)], ready_text="peer ready")
            copy.wait_until_ready()
        yield f"http://{HOST}:{port}"
        stop_together(supervisor.processes, grace_seconds=0)


async def measure(url: str, *, is_peer: bool = False, rates_only: bool = False) -> Figures:
    async with workloads.calling(url) as api:
        if not is_peer:
            await api.apply(*workloads.DEFINITIONS)
        await workloads.chain(api, count=50)
        rates = {"chain": await workloads.chain(api)}
        rates["slow"] = await workloads.chain(api, delay_s=0.1)
        figures = {}
        if not rates_only:
            read = workloads.meter()
            median_ms, p99_ms = await workloads.latency_ms(api, count=IDLE_INSTANCES)
            idle = read(IDLE_INSTANCES * workloads.CALLS)
            figures = {"idle, median ms": median_ms, "idle, p99 ms": p99_ms}
            figures["idle, CPU ms/step"] = idle.cpu_ms_per_step
            figures["idle, Postgres ms/step"] = idle.postgres_ms_per_step
            rates["fan-out"] = await workloads.fan_out(api)
    for name, rate in rates.items():
        figures[f"{name}, steps/s"] = rate.steps_per_s
        figures[f"{name}, CPU ms/step"] = rate.cpu_ms_per_step
        figures[f"{name}, Postgres ms/step"] = rate.postgres_ms_per_step
    return figures


async def measure_with_flower(url: str, flower_url: str) -> Figures:
    async def get(path: str) -> dict[str, object]:
        async with aiohttp.request("GET", flower_url + path) as response:
            return await response.json()

    while not any((await get("/api/workers?status=true")).values()):
        await asyncio.sleep(0.1)
    figures = await measure(url, rates_only=True)
    assert await get("/api/tasks?limit=1"), "Flower saw no task"
    return figures


def one_round(lab: Lab) -> dict[str, Figures]:
    with lab.installation() as stepwell:
        figures = {"Stepwell": asyncio.run(measure(stepwell.url))}
    with peer(lab) as url:
        figures["DBOS"] = asyncio.run(measure(url, is_peer=True))
    with lab.installation() as stepwell:
        flower_url = stepwell.add_flower()
        figures["with Flower"] = asyncio.run(measure_with_flower(stepwell.url, flower_url))
    return figures


@click.command()
@rounds_option
def main(rounds: int) -> None:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with open_lab() as lab:
        for number in range(rounds):
            print(f"round {number + 1} of {rounds}", file=sys.stderr)
            for engine, figures in one_round(lab).items():
                for name, value in figures.items():
                    samples[name][engine].append(value)

    print(f"{'median (least to most)':28}{'':12}{'figure':>26}{'as a ratio to DBOS':>26}")
    for name, by_engine in sorted(samples.items()):
        base = by_engine.pop("DBOS")
        print(f"{name:28}{'DBOS':12}{with_spread(base):>26}")
        for engine, values in by_engine.items():
            ratios = [value / peers for value, peers in zip(values, base, strict=True)]
            print(f"{'':28}{engine:12}{with_spread(values):>26}", end="")
            print(f"{with_spread(ratios):>26}")


if __name__ == "__main__":
    main()
