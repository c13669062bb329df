"""The `rules` action on real workers, with a custom function that calls out."""

import threading

import pytest

from stepwell import Client, Invalid
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until

SHORT_LEASE = {"STEPWELL_LEASE_MS": "1000"}

FUNCTION = """
import http.client

def ring(ctx, config):
    connection = http.client.HTTPConnection(config["host"])
    connection.request("GET", config["path"])
    ctx.set("data.status", connection.getresponse().status)
"""


@pytest.fixture
def client(stack, tmp_path):
    (tmp_path / "bell.py").write_text(FUNCTION)
    (info := tmp_path / "bell-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: bell\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[stepwell.rule_functions]\nring = bell:ring\n")
    stack.environ["PYTHONPATH"] = str(tmp_path)
    stack.start_api()
    with Client(stack.url) as client:
        yield client


def rule(function, input, **more):
    task = {"id": "t", "name": "t", "function": {"name": function, "input": input}}
    return [{"id": "r", "name": "r", "tasks": [task], **more}]


def setting(value, **more):
    return rule("map", {"mappings": [{"path": "data.value", "logic": value}]}, **more)


def running(ruleset, *, name="p", only_once=False, version=0):
    return document(f"""
        name: {name}
        tasks:
          - id: run
            only_once: {str(only_once).lower()}
            action:
              {{type: rules, name: {ruleset}, version: {version}, input: {{}}, result_schema: {{}}}}
            on_error: [{{goto: end}}]
            switch: end
        output: "$: error.code ?? outputs.run"
    """)


def output(client, instance):
    return client.wait(instance.id, timeout_s=60).output


def test_registration_pins_the_latest_ruleset_by_put_and_by_batch(stack, client):
    stack.start_worker(wait=False)
    client.put_ruleset("fees", setting(1))
    client.put_definition(running("fees", name="put"))
    client.apply_definitions([running("fees", name="batch")])
    assert not client.apply_definitions([running("fees", name="batch")])[0].saved

    client.put_ruleset("fees", setting(2))
    assert [output(client, client.start(name)) for name in ("put", "batch")] == [{"value": 1}] * 2
    assert client.apply_definitions([running("fees", name="batch")])[0].saved
    assert output(client, client.start("batch")) == {"value": 2}

    with pytest.raises(Invalid, match='no ruleset "fes"; did you mean "fees"'):
        client.put_definition(running("fes"))
    with pytest.raises(Invalid, match='"fees" has no version 3'):
        client.validate_definitions([running("fees", version=3)])


def test_a_killed_worker_s_run_is_repeated_unless_it_is_only_once(stack, client, remote):
    first, release = stack.start_worker(SHORT_LEASE), threading.Event()
    started = {}
    for name, only_once in (("again", False), ("once", True)):
        remote.script(f"/{name}", Reply(hold=release), Reply())
        host = remote.url().removeprefix("http://")
        client.put_ruleset(name, rule("ring", {"host": host, "path": f"/{name}"}))
        client.put_definition(running(name, name=name, only_once=only_once))
        started[name] = client.start(name)
    wait_until(lambda: remote.calls("/again") and remote.calls("/once"))

    first.kill()
    release.set()
    stack.start_worker(SHORT_LEASE)
    assert output(client, started["again"]) == {"status": 200}
    assert output(client, started["once"]) == "only_once.interrupted"
    assert [len(remote.calls(path)) for path in ("/again", "/once")] == [2, 1]


def test_a_run_that_computes_for_several_leases_keeps_its_claim_and_blocks_no_step(stack, client):
    limits = {"STEPWELL_RULES_TIME_MS": "3500", "STEPWELL_RULES_STEPS": "1000000000"}
    stack.start_worker(SHORT_LEASE | limits)
    idle = {"id": "t", "name": "t", "condition": {"var": "data.never"}}
    endless = setting(1, loop={"max": 10**12})
    endless[0]["tasks"][0] |= idle
    client.put_ruleset("endless", endless)
    client.put_definition(running("endless", only_once=True))
    client.put_definition(document("{name: quick, tasks: [{id: t, switch: end}]}"))

    slow = client.start("p")
    wait_until(lambda: any(e.event == "action_started" for e in client.list_logs(slow.id)))
    assert client.wait(client.start("quick").id, timeout_s=60).status == "completed"
    assert client.get_instance(slow.id).status == "running"
    assert output(client, slow) == "rules.error"
