"""A user's file, which `mypy --strict` must pass against the installed package.

Each `type: ignore` marks a mistake that must be found: mypy fails on one that is not needed.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import assert_type

import stepwell
import stepwell.rules
import stepwell.testing
import stepwell_client

worker = stepwell.Worker()


@dataclass
class Order:
    count: int


@worker.task("p", "a")
async def both(order: Order, task: stepwell.ClaimedTask) -> Order:
    assert_type(await task.wait_async(1), bool)
    return order


@worker.task("p", "b")
def plain(task: stepwell_client.ClaimedTask) -> str:
    return task.token


async def use(client: stepwell.Client, processes: stepwell.testing.Processes) -> None:
    assert_type(client.start("p"), stepwell.StartedInstance)
    assert_type(stepwell.call_handler(plain).error, stepwell.TaskError | None)
    assert_type(processes.untaken(), list[str])
    async with stepwell_client.AsyncClient() as other:
        assert_type(await other.start("p", Order(1), priority="low"), stepwell.StartedInstance)
        assert_type(await other.cancel("i"), stepwell.Cancellation | None)
        assert_type(other.follow_logs("i"), AsyncIterator[stepwell.LogEntry])
        await other.start("p", versoin=1)  # type: ignore[call-arg]
        await other.get_instance(1)  # type: ignore[arg-type]
    await both(1, 2)  # type: ignore[arg-type]
    ruleset = stepwell.rules.Ruleset([], limits=stepwell.rules.Limits(steps=10))
    assert_type(ruleset.run(data={}), stepwell.rules.Result)
    assert_type(stepwell.rules.InvalidRuleset.code, str)
    stepwell.rules.Limits(steps="ten")  # type: ignore[arg-type]
    stepwell.Cleint()  # type: ignore[attr-defined]
