"""Measures external tasks over HTTP, on a private stack: python bench/external_tasks.py"""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click
from figures import Figures, report, rounds_option
from lab import Lab, open_lab
from workloads import p99

from stepwell import Client
from stepwell_engine.engine import Connection, connect

WARM_UPS = 10
CLAIM_FILTERS: dict[str, dict[str, Any]] = {
    "no filter": {},
    "process (the newest)": {"process": "rare"},
    "process and task (the newest)": {"process": "crowd", "task": "second"},
}

# The copies are older than their model, so tasks that were really parked stay the newest.
CLONE = """
    WITH ids AS MATERIALIZED (
        SELECT gen_random_uuid() AS id, n FROM generate_series(1, %(count)s) n
    ), payloads AS (
        INSERT INTO stepwell.payloads
        SELECT (jsonb_populate_record(model, jsonb_build_object('instance_id', ids.id))).*
        FROM ids, stepwell.payloads model WHERE model.instance_id = %(model)s
    ), waits AS (
        INSERT INTO stepwell.waits
        SELECT copy.* FROM ids, stepwell.waits model, jsonb_populate_record(
            model, jsonb_build_object(
                'instance_id', ids.id,
                'started_at', model.started_at - (%(count)s - n + 1) * interval '1 ms')) copy
        WHERE model.instance_id = %(model)s
    )
    INSERT INTO stepwell.instances
    SELECT copy.* FROM ids, stepwell.instances model, jsonb_populate_record(
        model, jsonb_build_object('id', ids.id, 'root_id', ids.id)) copy
    WHERE model.id = %(model)s
"""


def definition(name: str) -> dict[str, Any]:
    """Waits at the task that its input names, and then ends."""
    action = {
        "type": "external",
        "input": {"amount": 420, "submitter": "u-17"},
        "result_schema": {
            "required": ["approved"],
            "properties": {"approved": {"type": "boolean"}},
        },
    }
    route = [{"case": 'input == "first"', "goto": "$first"}, {"goto": "$second"}]
    return {
        "name": name,
        "input_schema": {"type": "string"},
        "tasks": [
            {"id": "route", "switch": route},
            {"id": "first", "action": action, "switch": "end"},
            {"id": "second", "action": action, "switch": "end"},
        ],
    }


def park(client: Client, process: str, task: str = "first") -> str:
    started = client.start(process, task)
    (claimed,) = client.claim("setup", process=process, task=task, wait_ms=30_000)
    client.release(claimed.token)
    return started.id


def clone(database: Connection, model_id: str, *, count: int) -> None:
    database.execute(CLONE, {"model": model_id, "count": count})
    database.execute("ANALYZE stepwell.instances, stepwell.waits, stepwell.payloads")


def wait_until_completed(database: Connection, process: str) -> None:
    query = "SELECT 1 FROM stepwell.instances WHERE process = %s AND status <> 'completed' LIMIT 1"
    deadline = time.monotonic() + 60
    while database.execute(query, [process]).fetchone():
        if time.monotonic() > deadline:
            raise click.ClickException(f"instances of {process} did not complete")
        time.sleep(0.05)


def measure_long_poll(client: Client, database: Connection, *, samples: int) -> Figures:
    def poll() -> tuple[str, float]:
        (task,) = client.claim("poller", process="poll", wait_ms=30_000)
        return task.token, time.time()

    query = "SELECT started_at FROM stepwell.waits WHERE instance_id = %s"
    delays_ms: dict[str, list[float]] = {"from the start's reply": [], "from the arming": []}
    with ThreadPoolExecutor(1) as pool:
        for _ in range(WARM_UPS + samples):
            polling = pool.submit(poll)
            # Long enough for the poll to go idle, and out of step with any timer in the server.
            time.sleep(random.uniform(0.03, 0.07))
            started = client.start("poll", "first")
            replied_at = time.time()
            token, received_at = polling.result()
            ((parked_at,),) = database.execute(query, [started.id]).fetchall()
            moments = (replied_at, parked_at.timestamp())
            for delays, moment in zip(delays_ms.values(), moments, strict=True):
                delays.append((received_at - moment) * 1000)
            client.resolve(token, {"approved": True})
    wait_until_completed(database, "poll")
    figures = {}
    for name, delays in delays_ms.items():
        figures[f"long poll, {name}: median, ms"] = statistics.median(delays[WARM_UPS:])
        figures[f"long poll, {name}: p99, ms"] = p99(delays[WARM_UPS:])
    return figures


def measure_throughput(
    client: Client, database: Connection, *, tasks: int, workers: int, limit: int
) -> Figures:
    def work(number: int) -> tuple[int, list[str]]:
        claims, resolved = 0, []
        while claimed := client.claim(f"worker-{number}", process="drain", limit=limit):
            claims += 1
            for task in claimed:
                client.resolve(task.token, {"approved": True})
                resolved.append(task.instance_id)
        return claims, resolved

    clone(database, park(client, "drain"), count=tasks - 1)
    began = time.perf_counter()
    with ThreadPoolExecutor(workers) as pool:
        shares = list(pool.map(work, range(workers)))
    elapsed_s = time.perf_counter() - began
    wait_until_completed(database, "drain")
    completed_s = time.perf_counter() - began
    resolved = [instance_id for _, share in shares for instance_id in share]
    if not len(resolved) == len(set(resolved)) == tasks:
        raise click.ClickException(f"{tasks} tasks were parked, but {len(resolved)} were resolved")
    return {
        f"{limit} to a claim: claims/s": sum(claims for claims, _ in shares) / elapsed_s,
        f"{limit} to a claim: resolves/s": tasks / elapsed_s,
        f"{limit} to a claim: completions/s": tasks / completed_s,
    }


def median_claim_ms(client: Client, filters: dict[str, Any], *, samples: int) -> float:
    costs_ms = []
    for _ in range(WARM_UPS + samples):
        began = time.perf_counter()
        (task,) = client.claim("prober", **filters)
        costs_ms.append((time.perf_counter() - began) * 1000)
        client.release(task.token)
    return statistics.median(costs_ms[WARM_UPS:])


def measure_claim_cost(
    client: Client, database: Connection, *, few: int, many: int, samples: int
) -> Figures:
    model_id = park(client, "crowd")
    park(client, "rare")
    park(client, "crowd", "second")
    medians = []
    for added in (few - 1, many - few):
        clone(database, model_id, count=added)
        # Otherwise the writing of the copies is still going on while claims are timed.
        database.execute("CHECKPOINT")
        medians.append(
            [median_claim_ms(client, it, samples=samples) for it in CLAIM_FILTERS.values()]
        )
    figures = {}
    for name, small_ms, large_ms in zip(CLAIM_FILTERS, *medians, strict=True):
        figures[f"claim, {name}: among {few:,}, ms"] = small_ms
        figures[f"claim, {name}: among {many:,}, ms"] = large_ms
        figures[f"claim, {name}: ratio"] = large_ms / small_ms
    return figures


def one_round(lab: Lab, *, workers: int, tasks: int, few: int, many: int, samples: int) -> Figures:
    with (
        lab.installation() as installation,
        Client(installation.url, token="") as client,
        connect(installation.database_url) as database,
    ):
        client.apply_definitions(map(definition, ("poll", "drain", "crowd", "rare")))
        figures = measure_long_poll(client, database, samples=samples)
        for limit in (1, 10):
            figures |= measure_throughput(
                client, database, tasks=tasks, workers=workers, limit=limit
            )
        return figures | measure_claim_cost(client, database, few=few, many=many, samples=samples)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--workers", type=click.IntRange(1, 64), default=8, help="Threads that claim.")
@click.option("--tasks", type=click.IntRange(1), default=2000, help="Tasks in a throughput run.")
@click.option("--few", type=click.IntRange(1), default=1000, help="Tasks in the short queue.")
@click.option("--many", type=click.IntRange(1), default=100_000, help="Tasks in the long queue.")
@click.option("--samples", type=click.IntRange(2), default=200, help="Timings behind a median.")
@rounds_option
def main(rounds: int, **sizes: int) -> None:
    if sizes["many"] < sizes["few"]:
        raise click.UsageError("--many must be at least --few")
    with open_lab() as lab:
        report(one_round(lab, **sizes) for _ in range(rounds))


if __name__ == "__main__":
    main()
