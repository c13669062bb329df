"""Real workers that are killed, frozen and cut off from their servers."""

import json
import os
import signal
import threading
from datetime import UTC, datetime

import pytest
import redis

from stepwell import Client
from stepwell_engine.store.database import connect
from stepwell_engine.wake_ups import WakeUp
from stepwell_workers.shared import lanes
from stepwell_workers.shared.messages import step_message
from stepwell_workers.shared.publisher import Publisher
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until

SHORT_LEASE = {"STEPWELL_LEASE_MS": "2000"}


@pytest.fixture
def client(stack):
    stack.start_api()
    with Client(stack.url) as client:
        yield client


def payment(client, url, *, only_once, name="p"):
    """Start a process whose output says how its one call went."""
    code = "only_once.interrupted" if only_once else "http.%"
    client.put_definition(
        document(f"""
            name: {name}
            tasks:
              - id: pay
                only_once: {str(only_once).lower()}
                action: {{type: fetch, url: "{url}"}}
                timeout: 10m
                on_error: [{{code: ["{code}"], goto: end}}]
                switch: end
            output: "$: error.code ?? 'paid'"
        """)
    )
    return client.start(name).id


def output(client, instance_id):
    return client.wait(instance_id, timeout_s=60).output


def events(client, instance_id):
    return [entry.event for entry in client.list_logs(instance_id)]


def scalar(stack, query):
    with connect(stack.database_url) as connection:
        return connection.execute(query).fetchone()[0]


def test_a_killed_worker_s_calls_are_resumed_or_reported_as_interrupted(stack, client, remote):
    doomed = stack.start_worker(SHORT_LEASE)
    never = threading.Event()
    ordinary = payment(client, remote.script("/a", Reply(hold=never), Reply()), only_once=False)
    once = payment(client, remote.script("/b", Reply(hold=never)), only_once=True, name="once")
    wait_until(lambda: remote.calls("/a") and remote.calls("/b"))
    doomed.kill()
    stack.start_worker(SHORT_LEASE)

    assert output(client, ordinary) == "paid"
    assert output(client, once) == "only_once.interrupted"
    assert (len(remote.calls("/a")), len(remote.calls("/b"))) == (2, 1)
    assert client.get_instance(ordinary).retry_count == 0


def test_a_worker_that_thaws_after_its_successor_has_moved_on_is_fenced_out(stack, client, remote):
    frozen = stack.start_worker(SHORT_LEASE)
    answer = threading.Event()
    once = payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)
    wait_until(lambda: remote.calls("/pay"))
    os.kill(frozen.pid, signal.SIGSTOP)
    answer.set()
    stack.start_worker(SHORT_LEASE)
    assert output(client, once) == "only_once.interrupted"

    os.kill(frozen.pid, signal.SIGCONT)
    wait_until(lambda: "lease_lost" in events(client, once))
    assert output(client, once) == "only_once.interrupted"
    assert len(remote.calls("/pay")) == 1


def test_a_call_outlives_many_leases_and_is_logged_while_it_runs(stack, client, remote):
    stack.start_worker(SHORT_LEASE)
    answer = threading.Event()
    once = payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)
    wait_until(lambda: "action_started" in events(client, once))
    age = "SELECT extract(epoch FROM lease_until - created_at) FROM stepwell.instances"
    wait_until(lambda: scalar(stack, age) > 7)
    answer.set()
    assert output(client, once) == "paid"
    assert events(client, once) == [
        "inst_created",
        "work_started",
        "action_started",
        "action_succeeded",
        "inst_completed",
    ]


def test_duplicated_messages_do_nothing(stack, client, remote):
    stack.start_worker(wait=False)
    stack.start_worker()
    answer = threading.Event()
    once = payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)

    def duplicate():
        """Send the first message ten more times, and wait until a later one has been worked."""
        now = datetime.now(UTC)
        publisher = Publisher(stack.broker())
        publisher.wake([WakeUp(once, 0, "default", now, now)] * 10)
        publisher.close()
        assert output(client, payment(client, remote.script("/x"), only_once=False, name="x"))

    duplicate()
    answer.set()
    assert output(client, once) == "paid"
    duplicate()
    assert len(remote.calls("/pay")) == 1
    assert events(client, once).count("inst_completed") == 1


def test_a_delay_survives_the_loss_of_redis_and_of_the_worker_that_held_it(stack, client, remote):
    holder = stack.start_worker()
    client.put_definition(
        document(f"""
            tasks:
              - {{id: before, action: {{type: fetch, url: "{remote.script("/at")}"}}, switch: next}}
              - {{id: nap, action: {{type: delay, for: 3s}}, switch: next}}
              - {{id: after, action: {{type: fetch, url: "{remote.url("/at")}"}}, switch: end}}
        """)
    )
    napping = client.start("p").id
    wait_until(lambda: "delay_armed" in events(client, napping))
    holder.kill()
    with redis.Redis.from_url(stack.redis_url) as broker:
        broker.flushdb()
    stack.start_worker()

    assert client.wait(napping, timeout_s=60).status == "completed"
    before, after = remote.calls("/at")
    assert after.received_at - before.received_at >= 3


@pytest.mark.parametrize("stock", ["false", "true"], ids=["own transport", "stock transport"])
def test_work_whose_messages_are_gone_is_found_in_postgres(stack, client, remote, stock):
    started = [payment(client, remote.script("/pay"), only_once=True)]
    started += [client.start("p").id for _ in range(20)]
    with redis.Redis.from_url(stack.redis_url) as broker:
        wait_until(lambda: broker.llen(stack.queue()) == 21)
        broker.flushdb()
    stack.start_worker({"STEPWELL_STOCK_TRANSPORT": stock})
    assert {output(client, instance_id) for instance_id in started} == {"paid"}
    assert len(remote.calls("/pay")) == 21


def test_a_backlog_behind_full_slots_is_not_sent_again(stack, client, remote):
    answer = threading.Event()
    started = [payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)]
    started += [client.start("p").id for _ in range(29)]
    stack.start_worker(args=["--concurrency", "1"])
    wait_until(lambda: len(remote.calls("/pay")) == 1)
    waited = "SELECT extract(epoch FROM now() - max(created_at)) FROM stepwell.instances"
    wait_until(lambda: scalar(stack, waited) > 5)
    assert lanes.backlog(stack.broker().client, stack.queue()).depth == 29
    assert len(remote.calls("/pay")) == 1
    answer.set()
    assert {output(client, instance_id) for instance_id in started} == {"paid"}
    assert len(remote.calls("/pay")) == 30


def test_an_outcome_is_kept_through_a_database_outage(stack, client, remote, databases):
    stack.start_worker(SHORT_LEASE, wait=False)
    stack.start_worker(SHORT_LEASE)
    answer = threading.Event()
    once = payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)
    wait_until(lambda: remote.calls("/pay"))

    name = scalar(stack, "SELECT current_database()")
    with connect(stack.database_url) as witness:
        databases.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        witness.execute("""
            SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()
        """)
        answer.set()
        lapsed = "SELECT lease_until < now() - interval '2 s' FROM stepwell.instances"
        wait_until(lambda: witness.execute(lapsed).fetchone()[0])
        databases.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    wait_until(lambda: scalar(stack, "SELECT status FROM stepwell.instances") == "completed")
    assert scalar(stack, "SELECT value FROM stepwell.payloads WHERE slot = 'output'") == '"paid"'
    assert len(remote.calls("/pay")) == 1
    assert once == scalar(stack, "SELECT id::text FROM stepwell.instances")


def test_sigterm_lets_a_call_finish_and_begins_no_other(stack, client, remote):
    worker = stack.start_worker(args=["--concurrency", "1"])
    answer = threading.Event()
    once = payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)
    wait_until(lambda: remote.calls("/pay"))
    for _ in range(3):
        client.start("p")
    worker.terminate()
    wait_until(lambda: "stopping" in worker.output())
    answer.set()
    assert worker.wait(timeout=30) == 0
    assert output(client, once) == "paid"
    assert len(remote.calls("/pay")) == 1


def test_sigquit_stops_a_worker_without_waiting_for_its_call(stack, client, remote):
    worker = stack.start_worker(SHORT_LEASE)
    answer = threading.Event()
    once = payment(client, remote.script("/pay", Reply(hold=answer)), only_once=True)
    wait_until(lambda: remote.calls("/pay"))
    os.kill(worker.pid, signal.SIGQUIT)
    worker.wait(timeout=20)
    answer.set()
    assert "Traceback" not in worker.output()

    stack.start_worker(SHORT_LEASE)
    assert output(client, once) == "only_once.interrupted"
    assert len(remote.calls("/pay")) == 1


def test_a_step_that_keeps_lapsing_ends_as_a_panic_and_harms_no_other(stack, client, remote):
    url = remote.script("/pay")
    started = [payment(client, url, only_once=False), client.start("p").id]
    with connect(stack.database_url) as connection:
        for instance_id, expiries in zip(started, (9, 4), strict=True):
            connection.execute(
                "UPDATE stepwell.instances SET claim = id, lease_until = now(), expiries = %s"
                " WHERE id = %s",
                [expiries, instance_id],
            )
    stack.start_worker(SHORT_LEASE)
    assert client.wait(started[0], timeout_s=60).error_code == "engine.panic"
    assert output(client, started[1]) == "paid"
    assert len(remote.calls("/pay")) == 1


def test_a_message_that_is_not_ours_harms_no_worker(stack, client, remote):
    worker = stack.start_worker()
    now = datetime.now(UTC)
    ours = json.loads(
        step_message(WakeUp("not an id", 0, "default", now, now), stack.queue(), None)
    )
    changes = [{}, {"content-type": "application/x-yaml"}]
    changes += [{"body": body} for body in ("[null, {}, null]", "[[], {}, null]", "7", "{")]
    with redis.Redis.from_url(stack.redis_url) as broker:
        broker.lpush(stack.queue(), *(json.dumps(ours | change) for change in changes))

    instance_id = payment(client, remote.script("/pay"), only_once=True)
    assert client.wait(instance_id, timeout_s=30).status == "completed"
    assert worker.poll() is None
