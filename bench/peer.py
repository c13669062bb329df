"""The same workloads as a DBOS application: python bench/peer.py DATABASE_URL PORT NAME

Workflows are async and are started directly, which is DBOS's quickest way. Several copies may
share the port.
"""

import sys

import aiohttp
from aiohttp import web
from dbos import DBOS
from workloads import CALLS

sessions: list[aiohttp.ClientSession] = []
routes = web.RouteTableDef()


@DBOS.step()
async def post(url: str, order: int, number: int) -> int:
    async with sessions[0].post(url, json={"order": order, "call": number}) as response:
        return (await response.json())["call"]


@DBOS.workflow()
async def chain(url: str, order: int, length: int = CALLS) -> int:
    for number in range(length):
        answer = await post(url, order, number)
    return answer


@DBOS.workflow()
async def fan_out(url: str, orders: list[int]) -> list[int]:
    handles = [await DBOS.start_workflow_async(chain, url, order, 1) for order in orders]
    return [await handle.get_result() for handle in handles]


@routes.post("/api/instances")
async def start(request: web.Request) -> web.Response:
    body = await request.json()
    workflow = {"chain": chain, "fan_out": fan_out}[body["process"]]
    handle = await DBOS.start_workflow_async(workflow, **body["input"])
    return web.json_response({"id": handle.workflow_id})


@routes.get("/api/instances/{id}")
async def get(request: web.Request) -> web.Response:
    status = (await DBOS.get_workflow_status_async(request.match_info["id"])).status
    words = {"SUCCESS": "completed", "PENDING": "running", "ENQUEUED": "running"}
    return web.json_response({"status": words.get(status, status)})


async def application() -> web.Application:
    connector = aiohttp.TCPConnector(limit=0)
    sessions.append(aiohttp.ClientSession(connector=connector, raise_for_status=True))
    app = web.Application()
    app.add_routes(routes)
    return app


def main(database_url: str, port: str, name: str) -> None:
    config = {"name": "peer", "system_database_url": database_url, "executor_id": name}
    DBOS(config=config | {"log_level": "ERROR", "enable_otlp": False})
    DBOS.launch()
    web.run_app(
        application(),
        host="127.0.0.1",
        port=int(port),
        reuse_port=True,
        access_log=None,
        print=lambda _: print("peer ready", flush=True),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
