"""Compares undoing a wide tree with running it, on real workers: python bench/undo.py [CHILDREN]"""

import asyncio
import statistics
import sys
import time
from typing import NamedTuple

from lab import Installation, open_lab, servers_cpu_s
from workloads import INTEGER, PATIENCE_S, TEXT, Service, serving, shape

from stepwell import Client

CHILDREN = 10_000
ROUNDS = 3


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


async def run_and_undo(installation: Installation, client: Client, size: int) -> tuple[Cost, Cost]:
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
    return running, undoing


async def main(size: int) -> None:
    with (
        open_lab() as lab,
        lab.installation() as installation,
        Client(installation.url, token="") as client,
    ):
        client.apply_definitions(DEFINITIONS)
        await run_and_undo(installation, client, 200)
        rounds = [await run_and_undo(installation, client, size) for _ in range(ROUNDS)]
    for title, field in (("time", "seconds"), ("CPU time", "cpu_s")):
        pairs = [(getattr(run, field), getattr(undo, field)) for run, undo in rounds]
        run_s, undo_s = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(undo / run for run, undo in pairs)
        print(
            f"{size:,} children, {title}: run {run_s:.2f} s, undo {undo_s:.2f} s, ratio {ratio:.2f}"
        )


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else CHILDREN))
