"""`tasks`, `resolve` and `signal` against the real API and a worker."""

from pathlib import Path

import pytest

from stepwell import Client
from stepwell.local.ports import HOST, reserve_port
from stepwell_schema.values import dumps, loads
from tests.support.remote import Reply
from tests.support.waiting import wait_until

ESCAPES = "\x1b]0;title\x07\x9b2J\u202e\r\nError: forged"
PARCEL = {
    "required": ["zip"],
    "properties": {"zip": {"type": "string"}, "kg": {"type": "number"}},
}
WEIGH = {
    "type": "external",
    "input": "$: input",
    "result_schema": {"$ref": "#/$defs/parcel"},
    "raises": {"too_heavy": {"properties": {"kg": {"type": "number"}}}},
}


def definition(name):
    return {
        "name": name,
        "input_schema": {},
        "$defs": {"parcel": PARCEL},
        "tasks": [
            {"id": "gate", "action": {"type": "external", "input": "$: input"}, "switch": "next"},
            {
                "id": "weigh",
                "action": WEIGH,
                "timeout": "1h",
                "on_error": [{"code": ["too_heavy"], "goto": "end"}],
                "switch": "end",
            },
        ],
        "output": "$: outputs.weigh ?? error",
    }


@pytest.fixture
def cli(cli, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    return cli


@pytest.fixture
def client(running_stack):
    with Client(running_stack.url) as client:
        yield client


@pytest.fixture
def process(client, request):
    """A process of this test's own."""
    client.apply_definitions([definition(request.node.name)])
    return request.node.name


def park(client, process, *, at="weigh", input=None):
    started = client.start(process, input or {})
    if at == "weigh":
        client.signal(started.id, "gate")
    return wait_until(
        lambda: [task for task in client.list_tasks(task=at) if task.instance_id == started.id]
    )[0]


def output_of(client, task):
    return client.wait(task.instance_id, timeout_s=30).output


def test_secrets_are_masked_in_the_list_and_real_in_a_claim(cli, client):
    schema = {"properties": {"pin": {"type": "string", "format": "password"}}}
    client.apply_definitions([definition("discreet") | {"input_schema": schema}])
    park(client, "discreet", at="gate", input={"pin": "heron-902"})
    assert '{"pin":"***"}' in cli("tasks", "--process", "discreet").stdout
    (listed,) = loads(cli("tasks", "--process", "discreet", "--json").stdout)
    assert listed["input"] == listed["external_input"] == {"pin": "***"}
    assert client.claim("w", process="discreet")[0].input == {"pin": "heron-902"}


def test_tasks_are_listed_oldest_first_with_their_holder_and_input(cli, client, process):
    first = park(client, process, input={"note": "x" * 200})
    second = park(client, process, at="gate")
    client.claim("scale-1", process=process, task="weigh")
    header, *rows = map(str.split, cli("tasks", "--process", process).stdout.splitlines())
    assert header == [
        "TOKEN",
        "PROCESS",
        "TASK",
        "SINCE",
        "DEADLINE",
        "HOLDER",
        "ASSIGNEE",
        "INPUT",
    ]
    assert [row[:3] for row in rows] == [
        [first.token, process, "weigh"],
        [second.token, process, "gate"],
    ]
    assert rows[0][4:] == [
        *(f"{first.deadline:%Y-%m-%dT%H:%M:%SZ}", "scale-1", '{"note":"' + "x" * 48 + "...")
    ]
    assert rows[1][4:] == ["{}"]


def test_each_filter_narrows_the_list(cli, client, process):
    weigh, gate = park(client, process), park(client, process, at="gate")

    def listed(*filters):
        found = loads(cli("tasks", "--process", process, "--json", *filters).stdout)
        return [item["token"] for item in found]

    assert listed("--since", "1h", "--version", "1") == [weigh.token, gate.token]
    assert listed("--task", "gate") == [gate.token]
    assert listed("--limit", "1") == [weigh.token]
    assert listed("--version", "2") == listed("--until", "1h") == []
    assert cli("tasks", "--process", "unknown").stderr == "No waiting tasks found.\n"


def test_an_input_or_a_holder_cannot_drive_the_terminal(cli, client, process):
    park(client, process, input={"note": ESCAPES})
    client.claim("w\u202e", process=process)
    for style in ([], ["--json"]):
        shown = cli("tasks", "--process", process, *style, color=True).stdout
        assert "forged" in shown
        assert not any(text in shown for text in ("\x1b]", "\x07", "\x9b", "\u202e", "\r"))


def test_set_is_typed_by_the_result_schema_on_top_of_a_file(cli, client, process):
    task = park(client, process)
    Path("result.yaml").write_text("kg: 1.50\nzip: old\n")
    done = cli("resolve", task.token, "--result", "@result.yaml", "--set", "zip=11000")
    assert done.stdout == "Resolved.\n"
    assert dumps(output_of(client, task)["kg"]) == "1.50"
    assert output_of(client, task)["zip"] == "11000"


def test_a_refused_result_can_be_corrected_but_not_repeated(cli, client, process):
    token = park(client, process).token
    assert "result has no field 'zap'" in cli("resolve", token, "--set", "zap=1", status=2).stderr
    assert "zip" in cli("resolve", token, "--set", "kg=1", status=1).stderr
    done = cli("resolve", token, "--result", "-", "--json", input='{"zip": "1"}')
    assert loads(done.stdout) == {"resolved": True}
    cli("resolve", token, "--set", "zip=2", status=1)


def test_an_error_carries_its_message_and_data(cli, client, process):
    task = park(client, process)
    cli("resolve", task.token, "--error", "too_heavy", "--message", "No", "--data", '{"kg": 90}')
    error = output_of(client, task)
    assert (error["code"], error["message"], error["data"]) == ("too_heavy", "No", {"kg": 90})


def test_a_signal_says_whether_it_was_delivered_or_buffered(cli, client, process):
    task = park(client, process, at="gate")
    early = cli("signal", task.instance_id, "weigh", "--set", "zip=11000")
    assert early.stdout.startswith("Buffered")
    assert cli("signal", task.instance_id, "gate").stdout == "Delivered.\n"
    assert output_of(client, task) == {"zip": "11000"}


def test_a_signal_to_an_unknown_task_is_refused(cli, client, process):
    task = park(client, process, at="gate")
    assert "wiegh" in cli("signal", task.instance_id, "wiegh", "--set", "a=1", status=1).stderr


def test_with_only_the_worker_permission_set_is_typed_from_the_list(cli, stack, monkeypatch):
    stack.start_worker(wait=False)
    stack.start_api({"STEPWELL_AUTH": "true"})
    monkeypatch.setenv("STEPWELL_URL", stack.url)
    monkeypatch.setenv("STEPWELL_DATABASE_URL", stack.database_url)
    admin, worker = (
        cli("token", "create", "--perms", perms).stdout.strip() for perms in ("admin", "worker")
    )
    monkeypatch.setenv("STEPWELL_TOKEN", worker)
    with Client(stack.url, token=admin) as client:
        client.apply_definitions([definition("parcel")])
        resolved, signalled = park(client, "parcel"), park(client, "parcel")
        cli("resolve", resolved.token, "--set", "zip=1")
        cli("signal", signalled.instance_id, "weigh", "--set", "zip=2")
        assert output_of(client, resolved) == {"zip": "1"}
        assert output_of(client, signalled) == {"zip": "2"}

        early = park(client, "parcel", at="gate").instance_id
        assert "--result" in cli("signal", early, "weigh", "--set", "zip=3", status=1).stderr
        done = cli("signal", early, "weigh", "--result", '{"zip": "3"}', "--json")
        assert loads(done.stdout) == {"delivered": False, "buffered": True}

        person = cli("token", "create", "--perms", "worker", "--subject", "bob").stdout.strip()
        monkeypatch.setenv("STEPWELL_TOKEN", person)
        not_his = park(client, "parcel").instance_id
        refused = cli("signal", not_his, "weigh", "--set", "zip=4", status=1)
        assert "you may not answer it" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["a.1", "--error", "x"], "needs a --message"),
        (["a.1", "--message", "x"], "add --error"),
        (["a.1", "--data", "1"], "add --error"),
        (["a.1", "--error", "x", "--message", "m", "--set", "a=1"], "not both"),
        (["a.1", "--error", "x", "--message", "m", "--result", "null"], "not both"),
        (["a.1", "--error", "x", "--message", "m", "--data", "{"], "--data"),
        (["a.1", "--result", "yes"], "--result"),
        (["an-instance-id"], "stepwell tasks"),
    ],
)
def test_wrong_usage_says_what_to_do(cli, arguments, advice):
    assert advice in cli("resolve", *arguments, status=2).stderr.splitlines()[-1]


def test_a_signal_in_doubt_can_be_sent_again_with_the_key_that_is_shown(cli, remote):
    path, receipt = "/api/external-tasks/signal", {"delivered": True, "buffered": False}
    remote.script(path, Reply(status=500), Reply(json=receipt | {"replayed": True}))
    command = ("signal", "an-id", "gate", "--url", remote.url())
    lost = cli(*command, status=3).stderr
    assert "may have been delivered" in lost

    key = lost.partition("--idempotency-key")[2].split()[0]
    assert "Already delivered" in cli(*command, "--idempotency-key", key).stdout
    assert [call.json["idempotency_key"] for call in remote.calls(path)] == [key, key]


def test_a_signal_that_was_never_sent_is_not_in_doubt(cli):
    unsent = cli("signal", "an-id", "gate", "--url", f"http://{HOST}:{reserve_port()}", status=3)
    assert "may have" not in unsent.stderr
