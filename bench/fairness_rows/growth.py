"""Rows about rate limits' queues, and about what is stored."""

import base64
import random
import time
from collections.abc import Iterator

from aiohttp import web

from fairness_rows.service import service
from fairness_rows.steps import apply_batch, call, finish, start_batch
from fairness_rows.trial import Figure, Row, Trial, wait_until

LOOP_S = 8

_WAITING = "SELECT count(*) FROM stepwell.instances WHERE phase = 'rate_limit'"
_STORED = """
SELECT (SELECT sum(pg_column_size(l.*)) FROM stepwell.logs l WHERE instance_id = %(id)s)
    + (SELECT sum(pg_column_size(p.*)) FROM stepwell.payloads p WHERE instance_id = %(id)s)
    + (SELECT pg_column_size(i.*) FROM stepwell.instances i WHERE id = %(id)s)
"""


def one(trial: Trial, query: str) -> int:
    return int(trial.stack.sql(query)[0][0])


def stored_bytes(trial: Trial, instance_id: str) -> int:
    return one(trial, _STORED % {"id": f"'{instance_id}'"})


def limited(url: str, calls: int, per: str) -> dict[str, object]:
    return call(url) | {"rate_limit": {"key": "shared", "calls": calls, "per": per}}


def seconds_to_finish(trial: Trial, instance_id: str | None = None) -> float:
    """Time an instance to its end. With none given, start an `item`."""
    began = time.perf_counter()
    finish(trial, instance_id or trial.client.start("item").id)
    return time.perf_counter() - began


def queue_up(trial: Trial, url: str, per: str, size: int) -> tuple[float, str]:
    """Fill the queue of a limit of one call. Return a call's time before that, and the batch."""
    apply_batch(trial, limited(url, 1, per))
    idle_s = seconds_to_finish(trial)
    batch = start_batch(trial, size)
    unasked = "SELECT count(*) FROM stepwell.instances WHERE status = 'running' AND phase = 'ready'"
    wait_until(lambda: one(trial, _WAITING) and not one(trial, unasked))
    return idle_s, batch


def cancelled_batch(trial: Trial) -> Iterator[Figure]:
    size = trial.scaled(20_000)
    with service() as called:
        idle_s, batch = queue_up(trial, called.url, "1s", size)
        waiter = trial.client.start("item").id
        trial.client.cancel(batch)
        behind_s, newcomer_s = seconds_to_finish(trial, waiter), seconds_to_finish(trial)
    yield Figure(f"behind {size:,} cancelled at 1/s: a waiter", behind_s, "s", idle=idle_s, under=2)
    yield Figure("and then a newcomer", newcomer_s, "s", idle=idle_s, under=2)


def corrected_rate(trial: Trial) -> Iterator[Figure]:
    with service() as called:
        idle_s, _ = queue_up(trial, called.url, "24h", 10)
        apply_batch(trial, limited(called.url, 100, "1s"))
        newcomer_s = seconds_to_finish(trial)
    yield Figure("1 per 24h corrected to 100/s: a newcomer", newcomer_s, "s", idle=idle_s, under=1)


def endless_loop(trial: Trial) -> Iterator[Figure]:
    trial.client.apply_definitions([{"name": "spin", "tasks": [{"id": "t", "switch": "$t"}]}])
    spinning, until = trial.client.start("spin").id, time.monotonic() + LOOP_S
    samples = trial.bystander.run_while(lambda: time.monotonic() < until)
    trial.client.cancel(spinning)
    megabytes = stored_bytes(trial, spinning) / 1e6
    yield Figure(f"an endless loop: stored after {LOOP_S} s", megabytes, "MB", under=2)
    yield from trial.bystander.figures("that loop", samples, under=1)


def endless_spawn(trial: Trial) -> Iterator[Figure]:
    """A window of one makes the tree grow as fast as rows can be written."""
    over = [0] * trial.scaled(100_000)
    spawn = {"type": "child_list", "name": "grow", "over": over, "concurrency": 1}
    tasks = [{"id": "more", "action": spawn, "switch": "end"}]
    trial.client.apply_definitions([{"name": "grow", "tasks": tasks}])
    root = trial.client.start("grow").id
    unsettled = "SELECT 1 + sum(unsettled_children) FROM stepwell.instances WHERE phase = 'waiting'"
    # At a smaller scale the limit is not reached.
    while trial.client.get_instance(root).status == "running":
        time.sleep(1)
        if trial.scale < 1 and one(trial, "SELECT max(depth) FROM stepwell.instances") > 10:
            break
    yield Figure("an endless spawn: unsettled", one(trial, unsettled), "", under=1_000_001)


async def echo(request: web.BaseRequest) -> web.Response:
    return web.Response(body=await request.read(), content_type="application/json")


def echoed_input(trial: Trial) -> Iterator[Figure]:
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}

    def kilobytes(size: int, *, outputs: int) -> float:
        task = call(called.url, body="$: input", responses={"200": schema})
        tasks = [task | {"id": f"call{n}", "switch": "next"} for n in (1, 2)] + [task]
        for keeping in tasks[-outputs:]:
            keeping["output"] = "$: self.result"
        trial.client.apply_definitions([{"name": "echo", "input_schema": schema, "tasks": tasks}])
        # Random, so that Postgres cannot compress it.
        text = base64.b64encode(random.Random(1).randbytes(size * 3 // 4)).decode()
        finish(trial, instance_id := trial.client.start("echo", input={"text": text}).id)
        return stored_bytes(trial, instance_id) / 1000

    with service(echo) as called:
        small, large = kilobytes(0, outputs=1), kilobytes(20_000, outputs=1)
        yield Figure("20 KB echoed by three services: stored", large, "KB", idle=small, under=70)
        yield Figure("if all three echoes are kept as outputs", kilobytes(20_000, outputs=3), "KB")


ROWS: dict[str, Row] = {
    "cancelled-batch": cancelled_batch,
    "corrected-rate": corrected_rate,
    "endless-loop": endless_loop,
    "endless-spawn": endless_spawn,
    "echoed-input": echoed_input,
}
