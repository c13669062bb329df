"""A real worker, while the database's clock steps."""

import threading
from datetime import timedelta

import pytest

from stepwell import Client
from stepwell_engine.store.database import connect
from tests.support.api import Api
from tests.support.engine import step_clock
from tests.support.remote import Reply
from tests.support.waiting import wait_until
from tests.system.test_recovery import SHORT_LEASE, output, payment

MINUTE = timedelta(minutes=1)


@pytest.fixture
def client(stack):
    stack.start_api()
    with Client(stack.url) as client:
        yield client


def test_a_call_and_a_schedule_outlast_steps_both_ways(stack, client, remote):
    worker, api, answer = stack.start_worker(SHORT_LEASE), Api(stack), threading.Event()
    paying = payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)
    client.put_definition({"name": "tick", "tasks": [{"id": "t", "switch": "end"}]})
    client.put_schedule("tick", "tick", every="1s", overlap="allow")
    wait_until(lambda: remote.calls("/pay"))

    def wait_for_ticks(count):
        ticks = "SELECT count(*) FROM stepwell.instances WHERE status = 'completed'"
        [(before,)] = api.execute(ticks)
        wait_until(lambda: api.execute(ticks) >= [(before + count,)])

    # By then the worker has been connected for a lease, and would take an expired one.
    wait_for_ticks(2)
    with connect(stack.database_url) as connection:
        step_clock(connection, hours=1)
        wait_until(
            lambda: api.execute("SELECT 1 FROM stepwell.clock WHERE seen_at > now() + %s", [MINUTE])
        )
        wait_for_ticks(1)
        step_clock(connection, hours=-2)
    wait_until(lambda: "clock went back" in worker.output())
    wait_for_ticks(1)

    answer.set()
    assert output(client, paying) == "paid"
    assert len(remote.calls("/pay")) == 1
