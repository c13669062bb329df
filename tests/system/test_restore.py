"""A real dump, restored under a running API and worker, and then met by a new worker."""

import re

import pytest
import redis
import requests
from click.testing import CliRunner

from stepwell import Client
from stepwell.cli import main
from stepwell.local.ports import HOST, reserve_port
from tests.support.api import Api
from tests.support.dumps import dump, restore
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until

PAY = """
    name: pay
    input_schema: {type: object, properties: {ref: {type: string}}, required: [ref]}
    tasks:
      - id: charge
        only_once: true
        action: {type: fetch, method: POST, url: "URL", body: {ref: "$: input.ref"}}
        switch: end
"""


@pytest.fixture
def restored(database_url):
    def run(*arguments, status=0):
        env = {"STEPWELL_DATABASE_URL": database_url}
        result = CliRunner().invoke(main, ["restored", *arguments], env=env)
        assert result.exit_code == status, result.output
        return result.output

    return run


def let_workers_try(api):
    """Wait until the queue is read, and every worker has lived through one more heartbeat."""
    with redis.Redis.from_url(api.stack.redis_url) as broker:
        wait_until(lambda: broker.llen(api.stack.queue()) == 0)
    [(now,)] = api.execute("SELECT stepwell.now()")
    beaten = "SELECT count(*) FROM stepwell.workers WHERE seen_at > %s + interval '1 s'"
    wait_until(lambda: api.execute(beaten, [now]) == [(len(api.stack.workers),)])


def test_a_restored_dump_sends_and_starts_nothing_until_told_to(stack, remote, restored, tmp_path):
    stack.start_api()
    api, health_port = Api(stack), reserve_port()
    remote.script("/charge", Reply(json={}))

    def charged():
        return sorted(call.json["ref"] for call in remote.calls("/charge"))

    with Client(stack.url) as client:
        client.put_definition(document(PAY.replace("URL", remote.url("/charge"))))
        ids = {ref: client.start("pay", {"ref": ref}).id for ref in ("cancel", "pause", "repeat")}
        client.put_schedule("rent", process="pay", input={"ref": "rent"}, every="1h")
        api.execute("UPDATE stepwell.schedules SET next_at = stepwell.now()")
        backup = dump(stack.database_url, tmp_path / "stepwell.dump")

        stack.start_worker(args=[f"--health-port={health_port}"])
        unsettled = "SELECT count(*) FROM stepwell.instances WHERE status <> 'completed'"
        wait_until(lambda: len(charged()) == 4 and api.execute(unsettled) == [(0,)])
        assert "stepwell_on_hold 0.0" in api.request("GET", "/metrics").text
        before = charged()

        restore(stack.database_url, backup, "--clean")
        stack.start_worker()
        ids["new"] = client.start("pay", {"ref": "new"}).id
        let_workers_try(api)
        assert charged() == before
        assert len(list(client.list_instances())) == 4

        assert client.health()["status"] == "restored"
        health = f"http://{HOST}:{health_port}/healthz"
        wait_until(lambda: requests.get(health, timeout=20).json()["status"] == "restored")
        assert all("`stepwell restored`" in worker.output() for worker in stack.workers)
        assert [wait.reason for wait in client.why(ids["repeat"]).waits] == ["restored"]
        assert "stepwell_on_hold 1.0" in api.request("GET", "/metrics").text
        for page in ("/", f"/console/instances/{ids['repeat']}"):
            assert "<code>stepwell restored</code>" in api.request("GET", page).text

        report = restored("--dry-run")
        assert re.search(r"(?m)^pay +1 +charge +4 +4 +this task$", report)
        assert "4 only_once tasks due" in report
        assert re.search(r"(?m)^ +rent$", report)
        client.cancel(ids["cancel"])
        client.pause(ids["pause"])
        assert "2 only_once tasks due" in restored("--dry-run")
        assert charged() == before

        assert "The hold is lifted" in restored()
        wait_until(lambda: len(charged()) == 7 and api.execute(unsettled) == [(2,)])
        assert charged() == sorted([*before, "new", "rent", "repeat"])
        assert client.health()["status"] == "ok"


def test_the_command_sets_the_same_hold_for_a_physical_restore(rig, restored):
    rig.define("{name: p, tasks: [{id: t, switch: end}]}")
    (message,) = rig.start()
    assert "not on hold" in restored()
    restored("--hold", "--dry-run", status=2)

    assert "1 running instance could repeat" in restored("--hold")
    assert rig.claim(message) == [None]
    restored("--yes")
    rig.drain(message)
    assert rig.get(message)["status"] == "completed"
