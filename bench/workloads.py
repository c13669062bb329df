"""The work that is measured: its definitions, the service that they call, and the clients."""

import asyncio
import random
import socket
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp import web
from lab import servers_cpu_s

CALLS = 5
CLIENTS = 32
PATIENCE_S = 600


def shape(**members: object) -> dict[str, object]:
    return {"type": "object", "properties": members, "required": list(members)}


INTEGER, TEXT = {"type": "integer"}, {"type": "string"}


def call(task_id: str, number: object, *, switch: object) -> dict[str, object]:
    action = {
        "type": "fetch",
        "url": "${ input.url }",
        "body": {"order": "$: input.order", "call": number},
        "result_schema": shape(call=INTEGER),
    }
    output = {"call": "$: self.result.call"}
    return {"id": task_id, "action": action, "output": output, "switch": switch}


def chain_of(name: str, length: int) -> dict[str, Any]:
    return {
        "name": name,
        "input_schema": shape(url=TEXT, order=INTEGER),
        "tasks": [
            call(f"call{n}", n, switch="next" if n + 1 < length else "end") for n in range(length)
        ],
        "output": f"$: outputs.call{length - 1}",
    }


_SPAWN = {
    "type": "child_list",
    "name": "single",
    "over": "$: map(input.orders, order => {url: input.url, order: order})",
    "result_schema": shape(call=INTEGER),
}
DEFINITIONS = [
    chain_of("chain", CALLS),
    chain_of("single", 1),
    {
        "name": "fan_out",
        "input_schema": shape(url=TEXT, orders={"type": "array", "items": INTEGER}),
        "tasks": [{"id": "all", "action": _SPAWN, "switch": "end"}],
    },
]


class Service:
    """Answers after a delay, and notes when each call of each order came."""

    def __init__(self, delay_s: float) -> None:
        self.url = ""
        self.arrivals: dict[tuple[int, int], float] = {}
        self.repeats = 0
        self.in_flight = 0
        self.extra: dict[str, object] = {}
        """More members for the answer to call 0."""
        self._delay_s = delay_s
        self._awaited = 0
        self._enough = asyncio.Event()

    async def answer(self, request: web.BaseRequest) -> web.Response:
        body = await request.json()
        key = body["order"], body["call"]
        self.repeats += key in self.arrivals
        self.arrivals[key] = time.time()
        if len(self.arrivals) >= self._awaited:
            self._enough.set()
        if self._delay_s:
            self.in_flight += 1
            await asyncio.sleep(self._delay_s)
            self.in_flight -= 1
        return web.json_response({"call": body["call"], **({} if body["call"] else self.extra)})

    async def until(self, calls: int) -> None:
        self._awaited = calls
        if len(self.arrivals) < calls:
            self._enough.clear()
            await asyncio.wait_for(self._enough.wait(), PATIENCE_S)


@asynccontextmanager
async def serving(delay_s: float = 0) -> AsyncIterator[Service]:
    """A repeated call spoils the measurement."""
    service = Service(delay_s)
    runner = web.ServerRunner(web.Server(service.answer, access_log=None), shutdown_timeout=1)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener, backlog=4096).start()
    service.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    try:
        yield service
    finally:
        await runner.cleanup()
    assert not service.repeats, f"{service.repeats} calls were repeated"


class Api:
    """Stepwell's API, or the two routes of it that the peer imitates."""

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session, self._url = session, f"{url}/api"

    async def ask(self, method: str, path: str, body: object = None) -> Any:
        async with self._session.request(method, self._url + path, json=body) as response:
            assert response.status == 200, await response.text()
            return await response.json()

    async def apply(self, *definitions: object) -> None:
        await self.ask("PUT", "/definitions/batch", {"definitions": definitions})

    async def start(self, process: str, **input: object) -> str:
        return (await self.ask("POST", "/instances", {"process": process, "input": input}))["id"]

    async def finish(self, instance_id: str) -> None:
        path = f"/instances/{instance_id}"
        while (status := (await self.ask("GET", path))["status"]) == "running":
            await asyncio.sleep(0.02)
        assert status == "completed", f"instance {instance_id} is {status}"


@asynccontextmanager
async def calling(url: str) -> AsyncIterator[Api]:
    async with aiohttp.ClientSession() as session:
        yield Api(session, url)


async def by_clients(work: Callable[[Any], Awaitable[Any]], items: Iterable[Any]) -> list[Any]:
    pending, results = enumerate(items), {}

    async def client() -> None:
        for index, item in pending:
            results[index] = await work(item)

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return [results[index] for index in sorted(results)]


@dataclass(frozen=True)
class Rate:
    steps_per_s: float
    cpu_ms_per_step: float
    postgres_ms_per_step: float


def meter() -> Callable[[int], Rate]:
    """Begin to measure. The function that is returned takes the number of steps since."""
    cpu_s, postgres_s, began = servers_cpu_s(), servers_cpu_s("postgres"), time.perf_counter()

    def read(steps: int) -> Rate:
        elapsed_s = time.perf_counter() - began
        return Rate(
            steps / elapsed_s,
            (servers_cpu_s() - cpu_s) * 1000 / steps,
            (servers_cpu_s("postgres") - postgres_s) * 1000 / steps,
        )

    return read


async def chain(api: Api, *, count: int = 1000, delay_s: float = 0) -> Rate:
    """From the first start until the instances that called last have completed."""
    async with serving(delay_s) as service:
        read = meter()
        ids = await by_clients(lambda n: api.start("chain", url=service.url, order=n), range(count))
        await service.until(count * CALLS)
        await by_clients(api.finish, [ids[order] for order, _ in list(service.arrivals)[-8:]])
        rate = read(count * CALLS)
        await by_clients(api.finish, ids)
    return rate


async def fan_out(api: Api, *, count: int = 1000) -> Rate:
    async with serving() as service:
        read = meter()
        parent = await api.start("fan_out", url=service.url, orders=list(range(count)))
        await service.until(count)
        await api.finish(parent)
        return read(count)


async def latency_ms(api: Api, *, count: int = 200) -> tuple[float, float]:
    """The median and the 99th percentile, from a start to its last call, one at a time."""
    samples, pauses = [], random.Random(1)
    async with serving() as service:
        for order in range(count):
            await asyncio.sleep(0.02 + pauses.random() / 50)
            began = time.time()
            instance_id = await api.start("chain", url=service.url, order=order)
            await service.until((order + 1) * CALLS)
            samples.append((service.arrivals[order, CALLS - 1] - began) * 1000)
        await api.finish(instance_id)
    return statistics.median(samples), p99(samples)


def p99(samples: list[float]) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[-1]
