"""A user's FastAPI program, which starts an instance and serves its task with the client alone."""

import asyncio
import importlib.util
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal

import celery
from fastapi import FastAPI
from fastapi.testclient import TestClient

import stepwell_client

PROCESS = {
    "name": "double",
    "input_schema": {"required": ["amount"], "properties": {"amount": {"type": "number"}}},
    "tasks": [
        {
            "id": "work",
            "action": {"type": "external", "input": "$: input", "result_schema": {}},
            "output": "$: self.result",
            "switch": "end",
        }
    ],
    "output": "$: outputs.work",
}

client = stepwell_client.AsyncClient()
worker = stepwell_client.Worker()


@dataclass
class Money:
    amount: Decimal


@worker.task("double", "work")
async def double(money: Money) -> Money:
    return Money(money.amount * 2)


@asynccontextmanager
async def lifespan(_app):
    async with client:
        await client.apply_definitions([PROCESS])
        working = asyncio.create_task(worker.run_async())
        yield
        worker.stop()
        await working


app = FastAPI(lifespan=lifespan)


@app.post("/double")
async def start(amount: Decimal) -> str:
    started = await client.start("double", Money(amount))
    return str((await client.wait(started.id, timeout_s=60)).output["amount"])


if __name__ == "__main__":
    assert celery.__version__.startswith("5.5.")
    assert importlib.util.find_spec("stepwell") is None
    with TestClient(app) as visitor:
        assert visitor.post("/double?amount=19.90").json() == "39.80"
