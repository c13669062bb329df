"""Every step is an ordinary Celery task, so Celery's signals fire for it."""

import re
import sys

import redis

from stepwell import Client
from stepwell.local.processes import Process, Supervisor
from stepwell_engine.store.database import connect
from tests.support.machine import document
from tests.support.waiting import wait_until

# It prints each signal, and each call with the id of the Celery task that makes it.
LISTENING_WORKER = """
from stepwell_workers.__main__ import main
import sys
from celery import current_task, signals
from stepwell_workers.caller import Caller

def say(*words):
    print(*words, file=sys.stderr, flush=True)

@signals.task_prerun.connect
def before(task_id, task, **_):
    say("prerun", task_id, "eta" if task.request.eta else "now")

@signals.task_postrun.connect
def after(task_id, state, **_):
    say("postrun", task_id, state)

def call(*arguments, call=Caller.call, **options):
    say("call", current_task.request.id, "made")
    return call(*arguments, **options)

Caller.call = call
sys.exit(main())
"""


def test_signals_fire_for_immediate_timed_and_resent_steps(stack, remote):
    fetch = f'{{type: fetch, url: "{remote.script("/pay")}"}}'
    stack.start_api()
    with Client(stack.url) as client, Supervisor() as supervisor:
        client.put_definition(
            document(f"""
                tasks:
                  - {{id: reserve, action: {fetch}, switch: next}}
                  - {{id: nap, action: {{type: delay, for: 500ms}}, switch: next}}
                  - {{id: charge, action: {fetch}, switch: end}}
            """)
        )
        lost, crashed = client.start("p").id, client.start("p").id
        with redis.from_url(stack.redis_url) as broker:
            wait_until(lambda: broker.llen(stack.queue()) == 2)
            broker.flushdb()
        with connect(stack.database_url) as connection:
            # Its lease has expired so often that it must wait for a turn to run alone.
            connection.execute(
                "UPDATE stepwell.instances SET claim = id, lease_until = now(), expiries = 2"
                " WHERE id = %s",
                [crashed],
            )
        worker = Process(
            supervisor,
            "worker",
            [sys.executable, "-c", LISTENING_WORKER],
            ready_text="worker ready",
            env=stack.environ | {"STEPWELL_LEASE_MS": "2000"},
        )
        worker.wait_until_ready()
        instances = [client.start("p").id, lost, crashed]
        for instance in instances:
            assert client.wait(instance, timeout_s=60).status == "completed"
        worker.stop()

    def heard(kind, instance):
        found = re.findall(rf"(?m)^{kind} {instance}\.(\d+) (\w+)", worker.output())
        return {(int(step), detail) for step, detail in found}

    with connect(stack.database_url) as connection:
        counts = dict(connection.execute("SELECT id::text, step FROM stepwell.instances"))
    for instance in instances:
        steps = set(range(counts[instance]))
        assert {step for step, _ in heard("prerun", instance)} == steps
        assert {when for _, when in heard("prerun", instance)} == {"now", "eta"}
        assert heard("postrun", instance) == {(step, "SUCCESS") for step in steps}
        assert heard("call", instance) == {(min(steps), "made"), (max(steps), "made")}
