"""The fixtures that the other tests stand on."""

import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
import redis
import requests

from stepwell import Client
from stepwell_engine.store.database import connect
from tests.support.remote import Reply
from tests.support.waiting import wait_until


@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_gets_empty_databases(database, redis_url, turn):
    with database.connection() as connection:
        assert connection.execute("SELECT count(*) FROM stepwell.logs").fetchone() == (0,)
        connection.execute(
            "INSERT INTO stepwell.logs (instance_id, time, level, event)"
            " VALUES (gen_random_uuid(), now(), 'info', 'left behind')"
        )
    with redis.Redis.from_url(redis_url) as client:
        assert client.incr("left behind") == 1


def test_a_database_is_lent_again_with_its_clock_put_back(databases):
    with databases.postgres() as first, connect(first) as connection:
        connection.execute(
            "CREATE OR REPLACE FUNCTION stepwell.now() RETURNS timestamptz"
            " LANGUAGE sql AS $$ SELECT timestamptz '2001-01-01' $$"
        )
    with databases.postgres() as second, connect(second) as connection:
        assert second == first
        assert connection.execute("SELECT stepwell.now() = statement_timestamp()").fetchone()[0]


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE stepwell.metrics ADD CHECK (false)",
        "DROP TABLE stepwell.accepted_copy",
        "DELETE FROM stepwell.accepted_copy",
        "ANALYZE stepwell.instances",
        "INSERT INTO stepwell.logs (instance_id, time, level, event)"
        " SELECT gen_random_uuid(), now(), 'info', 'many' FROM generate_series(1, 5000)",
    ],
)
def test_a_database_that_emptying_would_not_make_as_new_is_not_lent_again(databases, change):
    with databases.postgres() as first, connect(first) as connection:
        connection.execute(change)
    with databases.postgres() as second:
        assert second != first


def test_the_shared_stack_forgets_the_definitions_of_its_last_borrower(shared_stack):
    pids = set()
    for word in ("first", "second"):
        with shared_stack.lend() as stack, Client(stack.url, token="") as client:
            tasks = [{"id": "t", "switch": "end"}]
            client.apply_definitions([{"name": "p", "tasks": tasks, "output": {"word": word}}])
            instance = client.wait(client.start("p").id)
            assert (instance.version, instance.output) == (1, {"word": word})
            pids.add((stack.api.pid, stack.workers[0].pid))
    assert len(pids) == 1


def test_the_shared_stack_starts_again_after_it_was_stopped(shared_stack):
    with shared_stack.lend() as first:
        pass
    shared_stack.close()
    assert None not in (first.api.poll(), first.workers[0].poll())

    with shared_stack.lend() as second, Client(second.url, token="") as client:
        client.apply_definitions([{"name": "p", "tasks": [{"id": "t", "switch": "end"}]}])
        assert client.wait(client.start("p").id).status == "completed"


def test_the_remote_plays_its_script_and_repeats_the_last_reply(remote):
    url = remote.script("/pay", Reply(status=500), Reply(json={"sum": Decimal("0.10")}))

    replies = [requests.post(f"{url}?a=1", data=b'{"n": 1.10}') for _ in range(3)]

    assert [reply.status_code for reply in replies] == [500, 200, 200]
    assert replies[2].text == '{"sum":0.10}'
    call = remote.calls("/pay")[0]
    assert (call.method, call.query, str(call.json["n"])) == ("POST", {"a": "1"}, "1.10")


def test_the_remote_records_a_call_that_it_holds_and_can_hang_up(remote):
    release = threading.Event()
    url = remote.script("/pay", Reply(hold=release, disconnect=True))

    with ThreadPoolExecutor() as pool:
        pending = pool.submit(requests.get, url)
        wait_until(lambda: remote.calls("/pay"))
        assert not pending.done()
        release.set()
        assert isinstance(pending.exception(), requests.ConnectionError)
