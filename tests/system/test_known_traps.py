"""Faults that process engines are prone to, each tried on the real API and workers."""

import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

import stepwell
from stepwell.cli import main
from stepwell.local.processes import Process, Supervisor, stop_together
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until

NUL = "a\x00b"
BIG, SMALL = "9007199254740993", "0.1234567890123456789"


@pytest.fixture(scope="module")
def client(running_stack):
    with stepwell.Client(running_stack.url) as client:
        yield client


@pytest.fixture
def cli(client):
    def run(*arguments):
        result = CliRunner().invoke(
            main,
            arguments,
            env={"STEPWELL_URL": client.url, "STEPWELL_TOKEN": None},
            catch_exceptions=False,
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def finish(client, cli):
    """Waits for an instance, and checks that everything which shows it still answers."""

    def finish(instance_id):
        instance = client.wait(instance_id, timeout_s=60)
        assert instance_id in [listed.id for listed in client.list_instances()]
        assert len(list(client.list_logs(instance_id))) > 1
        for command in (["get", instance_id], ["logs", instance_id], ["instances"]):
            assert "\x00" not in cli(*command)
        return instance

    return finish


def start(client, name, text, input=None):
    client.put_definition(document(f"name: {name}\n{text}"))
    return client.start(name, input).id


def question(client, name, input=None):
    text = """
input_schema: {}
tasks:
  - id: ask
    action: {type: external, input: {about: "$: input"}, result_schema: {}, raises: {declined: {}}}
    on_error: [{code: [declined], goto: end}]
    switch: end
output: {result: "$: outputs.ask", error: "$: error"}
"""
    return start(client, name, text, input)


def claim(client, process, worker_id="desk", **options):
    [task] = client.claim(worker_id, process=process, wait_ms=30_000, **options)
    return task


def test_nul_in_an_input_and_a_result_comes_back_as_it_went(client, finish):
    value = {"s": NUL, NUL: [NUL]}
    instance_id = question(client, "nul-result", value)
    task = claim(client, "nul-result")
    assert task.input == {"about": value}
    assert [listed.input for listed in client.list_tasks(process="nul-result")] == [task.input]
    client.resolve(task.token, value)
    instance = finish(instance_id)
    assert (instance.input, instance.output["result"]) == (value, value)


@pytest.mark.parametrize("is_buffered", [False, True])
def test_nul_in_a_signal_comes_back_as_it_went(client, finish, is_buffered):
    name = f"nul-signal-{is_buffered}"
    instance_id = question(client, name)
    task = claim(client, name)
    if not is_buffered:
        client.release(task.token)
    assert client.signal(instance_id, "ask", {NUL: NUL}).buffered is is_buffered
    if is_buffered:
        client.release(task.token)
    assert finish(instance_id).output["result"] == {NUL: NUL}


def test_nul_in_an_external_error_reaches_its_handler(client, finish):
    instance_id = question(client, "nul-error")
    refusal = stepwell.TaskError("declined", NUL, {NUL: NUL})
    client.resolve(claim(client, "nul-error").token, error=refusal)
    error = finish(instance_id).output["error"]
    assert (error["message"], error["data"]) == (NUL, {NUL: NUL})


@pytest.mark.parametrize(("ending", "status"), [("raise", "raised"), ("panic", "failed")])
def test_nul_in_a_last_message_is_shown_as_a_replacement_sign(client, finish, ending, status):
    text = f"""
input_schema: {{type: string}}
tasks: [{{id: stop, switch: [{{{ending}: {{code: no_good, message: "${{ input }}"}}}}]}}]
"""
    instance = finish(start(client, f"nul-{ending}", text, NUL))
    assert (instance.status, instance.error_code) == (status, "no_good")
    assert instance.error.endswith("a\ufffdb")


def test_nul_in_a_worker_id_is_refused_and_takes_no_task(client):
    question(client, "nul-worker")
    with pytest.raises(stepwell.Invalid, match=r"worker_id.*control character"):
        claim(client, "nul-worker", NUL)
    task = claim(client, "nul-worker")
    with pytest.raises(stepwell.Invalid, match=r"worker_id.*control character"):
        client.renew(NUL, [task.token])
    assert list(client.renew("desk", [task.token]).renewed) == [task.token]


@pytest.mark.parametrize(
    ("body", "message"),
    [(b"a\x00b", NUL), (b"caf\xe9 \xff\xed\xa0\x80", "caf\ufffd " + "\ufffd" * 4)],
    ids=["nul", "not UTF-8"],
)
def test_a_500_is_a_500_whatever_its_body(client, finish, remote, body, message):
    url = remote.script("/broken", Reply(status=500, body=body))
    text = f"""
tasks:
  - id: caught
    action: {{type: fetch, url: "{url}"}}
    on_error: [{{code: [http.500], retry: {{attempts: 1, delay: 1ms}}, goto: $note}}]
    switch: end
  - id: note
    output: {{code: "$: error.code", message: "$: error.message"}}
    switch: next
  - id: uncaught
    action: {{type: fetch, url: "{url}"}}
    switch: end
"""
    instance = finish(start(client, "broken-body", text))
    assert instance.outputs["note"] == {"code": "http.500", "message": message}
    assert (instance.status, instance.error_code) == ("failed", "http.500")
    assert len(remote.calls("/broken")) == 3


def test_nul_in_a_response_header_does_no_harm(client, finish, remote):
    url = remote.script("/odd", Reply(json=1, headers={"note": NUL, "town": "Orl\xe9ans"}))
    text = f"""
tasks:
  - {{id: call, action: {{type: fetch, url: "{url}"}}, output: "$: self.headers", switch: end}}
"""
    instance = finish(start(client, "nul-header", text))
    assert instance.status == "completed"
    assert instance.outputs["call"]["note"] == NUL
    assert len(remote.calls("/odd")) == 1


@pytest.mark.parametrize("status", [200, 204])
def test_an_empty_reply_without_a_schema_is_a_null_result(client, finish, remote, status):
    text = f"""
tasks:
  - id: call
    action: {{type: fetch, url: "{remote.script("/empty", Reply(status=status))}"}}
    output: "$: self.status"
    switch:
      - {{case: self.result == null, goto: end}}
      - panic: {{code: not_null, message: There is a result}}
"""
    instance = finish(start(client, "empty-reply", text))
    assert (instance.status, instance.outputs) == ("completed", {"call": status})


@pytest.mark.parametrize(
    "given",
    [
        ["--set", f"big={BIG}", "--set", f"small={SMALL}"],
        ["--input", f'{{"big": {BIG}, "small": {SMALL}}}'],
        ["--input", "@numbers.yaml"],
        [],
    ],
    ids=["set", "input", "file", "defaults"],
)
def test_numbers_keep_every_digit_from_the_command_line_to_a_request_and_back(
    cli, remote, tmp_path, monkeypatch, given
):
    monkeypatch.chdir(tmp_path)
    big, small = ("1", "2") if given else (BIG, SMALL)
    Path("numbers.yaml").write_text(f"big: {BIG}\nsmall: {SMALL}\n")
    Path("flow.yaml").write_text(f"""
- name: digits
  input_schema: &numbers
    type: object
    properties:
      big: {{type: integer, default: {big}}}
      small: {{type: number, default: {small}}}
  tasks:
    - id: hand_on
      action: {{type: child, name: digits-child, input: "$: input", result_schema: *numbers}}
      switch: end
  output: "$: outputs.hand_on"
- name: digits-child
  input_schema: *numbers
  tasks:
    - id: send
      action:
        type: fetch
        url: "{remote.script("/sums", Reply(echo=True))}"
        query: {{big: "$: input.big", small: "${{ input.small }}"}}
        body: "$: input"
        result_schema: *numbers
      switch: end
  output: "$: outputs.send"
""")
    cli("apply", "flow.yaml")
    instance_id = cli("run", "digits", *given).strip()
    pair = f'{{"big":{BIG},"small":{SMALL}}}'
    assert f'"output":{pair}' in "".join(cli("get", instance_id, "--wait", "--json").split())
    assert f"Output{pair}" in "".join(cli("get", instance_id).split())
    assert pair in cli("logs", instance_id, "--recursive")
    [call] = remote.calls("/sums")
    assert (call.text, call.query) == (pair, {"big": BIG, "small": SMALL})


def test_a_worker_id_that_claims_a_task_again_can_use_only_its_new_token(client, finish):
    instance_id = question(client, "overrun")
    old = claim(client, "overrun", lease_ms=1)
    new = claim(client, "overrun")
    assert new.token != old.token
    renewal = client.renew("desk", [old.token, new.token])
    assert (list(renewal.lost), list(renewal.renewed)) == ([old.token], [new.token])
    for late in (client.resolve, client.release):
        with pytest.raises(stepwell.Conflict):
            late(old.token)
    client.resolve(new.token, "new")
    assert finish(instance_id).output["result"] == "new"


def test_a_worker_goes_on_after_answering_a_task_that_it_has_claimed_again(client, finish, caplog):
    instance_id = question(client, "overrun-worker")
    # With so long a lease it does not renew, and so learns of its loss only from the refusal.
    worker = stepwell.Worker(client.url, concurrency=2, lease_ms=3_600_000)
    handled = queue.SimpleQueue()

    @worker.task("overrun-worker", "ask")
    def answer(task):
        may_return = threading.Event()
        handled.put((task.token, may_return))
        may_return.wait(30)
        return task.token

    with ThreadPoolExecutor() as threads:
        running = threads.submit(worker.run)
        try:
            old, return_old = handled.get(timeout=30)
            client.renew(worker.worker_id, [old], lease_ms=1)
            new, return_new = handled.get(timeout=30)
            return_old.set()
            wait_until(lambda: f"{old}) takes no outcome" in caplog.text)
            return_new.set()
            assert finish(instance_id).output["result"] == new != old

            next_id = client.start("overrun-worker").id
            token, return_next = handled.get(timeout=30)
            return_next.set()
            assert finish(next_id).output["result"] == token
            assert not running.done()
        finally:
            worker.stop()
    running.result()


def test_a_delay_longer_than_the_visibility_timeout_is_followed_by_one_call(stack, remote):
    launcher = [sys.executable, "-P", Path(__file__).with_name("short_visibility.py")]
    text = f"""
tasks:
  - {{id: rest, action: {{type: delay, for: 10s}}, switch: next}}
  - {{id: call, action: {{type: fetch, url: "{remote.script("/after")}"}}, switch: end}}
"""
    with Supervisor() as supervisor, stepwell.Client(stack.url) as client:
        workers = [
            Process(supervisor, "worker", launcher, ready_text="worker ready", env=stack.environ)
            for _ in range(2)
        ]
        stack.start_api()
        for worker in workers:
            worker.wait_until_ready()
        instance_id = start(client, "long-delay", text)
        assert client.wait(instance_id, timeout_s=60).status == "completed"
        # A worker that stops gracefully finishes any copy that it has begun.
        stop_together(workers, grace_seconds=30)
        entries = list(client.list_logs(instance_id))

    assert any("delivering again" in worker.output() for worker in workers)
    assert len(remote.calls("/after")) == 1
    [armed], [called] = (
        [entry.time for entry in entries if entry.event == event]
        for event in ("delay_armed", "action_started")
    )
    assert called - armed >= timedelta(seconds=10)
