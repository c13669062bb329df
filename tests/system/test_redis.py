"""Whole stacks on a Redis that is shared, guarded, full or replaced by its replica."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from stepwell import Client
from stepwell.local.processes import Supervisor
from stepwell_engine.engine import Database
from stepwell_engine.operations import hold
from stepwell_workers.celery.app import celery_app
from stepwell_workers.shared.redis_check import RIGHTS
from tests.support.api import Api
from tests.support.flower import watch
from tests.support.redis_servers import WatchedRedis, ready_redis
from tests.support.stack import Stack, audited_stack
from tests.support.waiting import wait_until

MANUAL = Path(__file__).parents[2] / "docs" / "running.md"
NAP = {"id": "nap", "action": {"type": "delay", "for": "10ms"}, "switch": "end"}


@pytest.fixture
def supervisor():
    with Supervisor() as supervisor:
        yield supervisor
    for process in supervisor.processes:
        print(process.output())


def start(stack):
    with Client(stack.url) as client:
        client.put_definition({"name": "nap", "tasks": [NAP]})
        return client.start("nap").id


def finish(stack, instance):
    assert Api(stack).get(f"/instances/{instance}", wait_ms=30_000)["status"] == "completed"
    return instance


def start_all(supervisor, stack):
    """Start the API, a worker and Flower, and return Flower once it sees steps and queues."""
    stack.start_api(wait=False)
    stack.start_worker(wait=False)
    _, flower = watch(supervisor, stack)
    stack.api.wait_until_ready()
    wait_until_flower_sees_work(stack, flower)
    return flower


def wait_until_flower_sees_work(stack, flower):
    instances = []

    def sees_a_new_instance():
        instances.append(finish(stack, start(stack)))
        return any(map(flower.tasks, instances[-20:]))

    wait_until(sees_a_new_instance, timeout=60)
    wait_until(lambda: flower.queues() == {stack.queue(): 0})


def test_two_installations_on_one_database_do_not_see_each_other(stack, databases, supervisor):
    with databases.postgres() as other_url:
        # Both were copied from one template, so they even have the same rows.
        other = Stack(supervisor, database_url=other_url, redis_url=stack.redis_url)
        for process in (other.start_api(wait=False), stack.start_worker(wait=False)):
            process.wait_until_ready()
        stack.start_api()
        broker = stack.broker()
        with broker.client.pubsub() as overheard:
            overheard.subscribe(other.broker().announcements)
            overheard.get_message(timeout=30)
            waiting = start(other)
            wait_until(lambda: broker.client.llen(other.queue()))

            finish(stack, start(stack))
            assert waiting in broker.client.lindex(other.queue(), 0).decode()
            overheard.ping()
            assert overheard.get_message(timeout=30)["type"] == "pong"
        other.api.kill()


def test_running_servers_follow_when_their_installation_is_renamed(stack):
    stack.start_worker(wait=False)
    stack.start_api()
    finish(stack, start(stack))
    old = stack.broker()
    with closing(Database(stack.database_url)) as database:
        hold.lift_hold(database)
    new = stack.broker()
    assert new.installation != old.installation

    def listeners():
        return [
            count for _, count in new.client.pubsub_numsub(old.announcements, new.announcements)
        ]

    wait_until(lambda: listeners() == [0, 1])
    instance = start(stack)
    assert not old.client.exists(old.queue_name("default"))
    finish(stack, instance)
    (queues,) = (
        celery_app(stack.redis_url).control.inspect(limit=1, timeout=30).active_queues().values()
    )
    assert [queue["name"] for queue in queues] == [stack.queue()]


def test_a_stack_runs_with_just_the_rights_that_the_manual_lists(database_url, supervisor):
    rules = re.search(r"(?s)ACL SETUSER (.*?)\n```", MANUAL.read_text())[1]
    rules = rules.replace("\\\n", " ").replace("'", "").split()
    assert " ".join(rules).endswith(RIGHTS.format(db=0))
    server = ready_redis(supervisor)
    server.client.execute_command("ACL", "SETUSER", *rules)

    url = server.url.replace("//", "//stepwell:PASSWORD@")
    with audited_stack(database_url=database_url, redis_url=url) as stack:
        start_all(supervisor, stack).everything()
        assert "stepwell_redis_up 1" in Api(stack).request("GET", "/metrics").text
        stack.workers[0].terminate()
        assert stack.workers[0].wait(timeout=30) == 0
    assert server.client.execute_command("ACL", "LOG") == []


def test_the_api_a_worker_and_flower_follow_a_failover(database_url, supervisor):
    watched = WatchedRedis(supervisor, password="canary;1")
    url = watched.url.replace("//", "//:canary;1@") + "?sentinel_password=canary;1&db=2"
    with audited_stack(database_url=database_url, redis_url=url) as stack:
        flower = start_all(supervisor, stack)
        old_master = watched.master
        old_master.kill()
        finish(stack, start(stack))
        assert watched.master is not old_master

        wait_until_flower_sees_work(stack, flower)
        broker = stack.broker()
        wait_until(lambda: broker.client.pubsub_numsub(broker.announcements)[0][1] == 1)
        assert "stepwell_redis_up 1" in Api(stack).request("GET", "/metrics").text
        # With no worker left, only the API can have sent this message.
        stack.workers[0].kill()
        instance = start(stack)
        wait_until(lambda: instance in str(broker.client.lrange(stack.queue(), 0, -1)))
        assert "canary" not in stack.output() + "".join(flower.everything().values())


def test_messages_that_redis_evicts_are_sent_again(database_url, supervisor):
    server = ready_redis(supervisor, "maxmemory-policy allkeys-lru")
    with audited_stack(database_url=database_url, redis_url=server.url) as stack:
        stack.start_api()
        instances = [start(stack) for _ in range(3)]
        wait_until(lambda: server.client.llen(stack.queue()) == 3)
        server.client.config_set("maxmemory", 1)
        wait_until(lambda: not server.client.exists(stack.queue()))
        assert server.client.info("stats")["evicted_keys"] > 0
        server.client.config_set("maxmemory", 0)

        stack.start_worker()
        for instance in instances:
            finish(stack, instance)


def test_a_worker_starts_on_a_full_redis_and_takes_what_waits(database_url, supervisor):
    server = ready_redis(supervisor)
    with audited_stack(database_url=database_url, redis_url=server.url) as stack:
        stack.start_api()
        with Client(stack.url) as client:
            client.put_definition({"name": "brief", "tasks": [{"id": "t", "switch": "end"}]})
            instance = client.start("brief").id
        wait_until(lambda: server.client.llen(stack.queue()))
        server.client.config_set("maxmemory", 1)

        worker = stack.start_worker()
        finish(stack, instance)
        server.client.config_set("maxmemory", 0)
        wait_until(lambda: celery_app(server.url).control.ping(limit=1))

        server.client.config_set("maxmemory", 1)
        worker.terminate()
        assert worker.wait(timeout=30) == 0
        assert "Traceback" not in worker.output(), worker.output()
