"""Compares undoing a wide tree with running it, on real workers: python bench/undo.py [CHILDREN]"""

import asyncio
import time
from typing import NamedTuple

import click
from figures import Figures, report, rounds_option
from lab import Installation, open_lab, servers_cpu_s
from workloads import INTEGER, PATIENCE_S, TEXT, Service, serving, shape

from stepwell import Client


def fetch(call: int) -> dict[str, object]:
    body = {"order": "$: input.order", "call": call}
    return {"type": "fetch", "url": "${ input.url }", "body": body}


SPAWN = {
    "type": "child_list",
    "name": "booking",
    "over": "$: map(input.orders, order => {url: input.url, order: order})",
}
DEFINITIONS = [
    {
        "name": "booking",
        "input_schema": shape(url=TEXT, order=INTEGER),
        "tasks": [
            {"id": "book", "action": fetch(0), "undo": {"action": fetch(1)}, "switch": "end"}
        ],
    },
    {
        "name": "bookings",
        "input_schema": shape(url=TEXT, orders={"type": "array", "items": INTEGER}),
        "tasks": [
            {"id": "all", "action": SPAWN, "switch": "next"},
            {"id": "hold", "action": {"type": "external"}, "switch": "end"},
        ],
    },
]


class Cost(NamedTuple):
    seconds: float
    cpu_s: float
    """Of the API, the workers, Postgres and Redis together."""


async def cost_until(
    installation: Installation, service: Service, calls: int, root_state: str
) -> Cost:
    """Measure from now until the service has had so many calls, and no root is in another state."""
    began, cpu_s = time.perf_counter(), servers_cpu_s()
    await service.until(calls)
    others = f"SELECT 1 FROM stepwell.instances WHERE parent_id IS NULL AND NOT ({root_state})"
    async with asyncio.timeout(PATIENCE_S):
        while await asyncio.to_thread(installation.sql, others):
            await asyncio.sleep(0.05)
    return Cost(time.perf_counter() - began, servers_cpu_s() - cpu_s)


async def run_and_undo(installation: Installation, client: Client, size: int) -> Figures:
    async with serving() as service:
        value = {"url": service.url, "orders": list(range(size))}
        at_rest = "status = 'cancelled' OR phase = 'external'"
        running, root = await asyncio.gather(
            cost_until(installation, service, size, at_rest),
            asyncio.to_thread(client.start, "bookings", input=value),
        )
        undoing, _ = await asyncio.gather(
            cost_until(installation, service, 2 * size, "status = 'cancelled'"),
            asyncio.to_thread(client.cancel, root.id),
        )
    return {
        "run, s": running.seconds,
        "undo, s": undoing.seconds,
        "ratio in time": undoing.seconds / running.seconds,
        "run, CPU s": running.cpu_s,
        "undo, CPU s": undoing.cpu_s,
        "ratio in CPU time": undoing.cpu_s / running.cpu_s,
    }


@click.command()
@click.argument("children", type=click.IntRange(1), default=10_000)
@rounds_option
def main(children: int, rounds: int) -> None:
    with (
        open_lab() as lab,
        lab.installation() as installation,
        Client(installation.url, token="") as client,
    ):
        client.apply_definitions(DEFINITIONS)
        asyncio.run(run_and_undo(installation, client, 200))
        report(asyncio.run(run_and_undo(installation, client, children)) for _ in range(rounds))


if __name__ == "__main__":
    main()
