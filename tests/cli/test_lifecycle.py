"""`pause`, `resume`, `cancel` and `retry`: on the real stack, and on a scripted one for faults."""

import os
import pty
import signal
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager, suppress

import pytest

import stepwell
from stepwell.cli.bulk import REQUESTS_AT_ONCE
from stepwell_schema.values import loads
from tests.support.remote import Reply
from tests.support.stack import clean_environ
from tests.support.waiting import wait_until

REST = {"type": "delay", "for": "1d"}
PAUSED = Reply(json={"paused": True})


@pytest.fixture
def client(running_stack, cli, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    with stepwell.Client(running_stack.url) as client:
        yield client


def define(client, name, action, **task):
    tasks = [{"id": "only", "action": action, "switch": "end", **task}]
    client.apply_definitions([{"name": name, "tasks": tasks}])
    return name


def start(client, process, count=1, **options):
    return [client.start(process, **options).id for _ in range(count)]


def statuses(client, ids):
    return [client.get_instance(id).status for id in ids]


def ended(client, ids):
    return [client.wait(id, timeout_s=60).status for id in ids]


def summary(printed):
    return {kind: [it["id"] for it in group] for kind, group in loads(printed).items() if group}


@contextmanager
def program(url, *arguments, **streams):
    command = [sys.executable, "-m", "stepwell", *arguments]
    environ = clean_environ() | {"STEPWELL_URL": url, "TERM": "xterm"}
    with subprocess.Popen(command, env=environ, stdout=subprocess.PIPE, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def test_ids_are_paused_resumed_and_cancelled_without_a_question(cli, client):
    ids = start(client, define(client, "by-id", REST), 2)
    assert cli("pause", *ids, ids[0]).stdout == "Paused: 2 trees\n"
    assert statuses(client, ids) == ["paused", "paused"]
    assert cli("resume", ids[0]).stdout == "Resumed: 1 tree\n"
    assert summary(cli("resume", *ids, "--json").stdout) == {
        "done": ids[1:],
        "nothing_to_do": ids[:1],
    }
    assert cli("cancel", *ids).stdout == "Cancelled: 2 trees\n"
    assert statuses(client, ids) == ["cancelled", "cancelled"]
    again = cli("cancel", ids[0]).stdout
    assert again == f"Nothing to do: 1 tree\n  {ids[0]}: already settled\n"
    assert summary(cli("retry", ids[0], "--json", status=1).stdout) == {"refused": ids[:1]}


def test_a_cancel_says_when_an_action_is_in_flight(cli, client, remote):
    answer = threading.Event()
    fetch = {"type": "fetch", "url": remote.script("/slow", Reply(hold=answer))}
    [id] = start(client, define(client, "in-flight", fetch))
    wait_until(lambda: remote.calls("/slow"))
    accepted = client.cancel(id)
    assert (accepted.outcome, accepted.status, accepted.instances) == ("accepted", "cancelling", 1)
    assert f"{id}: cancelling until" in cli("cancel", id).stdout
    answer.set()


def test_a_tree_is_acted_on_once_through_its_root(cli, client):
    leaf = define(client, "leaf", REST)
    fan = define(client, "fan", {"type": "child_list", "name": leaf, "over": "$: [1, 2, 3]"})
    roots = start(client, define(client, "top", {"type": "child", "name": fan}), 2)
    wait_until(lambda: len(list(client.list_instances(process=leaf))) == 6)

    result = cli("pause", "--process", leaf, "--yes", "--json")
    assert result.stderr.startswith("Found 6 instances in 2 trees.")
    assert sorted(summary(result.stdout).pop("done")) == sorted(roots)
    assert statuses(client, roots) == ["paused", "paused"]

    child = next(client.list_instances(parent_id=roots[0])).id
    lines = cli("cancel", child, "nobody\x1b[2J", roots[1], status=1).stdout.splitlines()
    assert lines[:2] == ["Cancelled: 1 tree", "Refused: 2 trees"]
    assert roots[0] in lines[2]
    assert lines[3].startswith("  nobody\\x1b[2J: ")
    assert statuses(client, roots) == ["paused", "cancelled"]


def test_each_filter_narrows_what_is_acted_on(cli, client):
    process = define(client, "filtered", REST)
    wanted = start(client, process, labels={"batch": "7"})
    others = start(client, process, labels={"batch": "8"})
    define(client, process, REST, output=1)
    others += start(client, process, labels={"batch": "7"})
    command = ["cancel", "--yes", "--process", process, "--version", "1", "--label", "batch:7"]
    for miss in ("--until=1h", "--since=2999-01-01", "--status=paused", "--error-code=http.503"):
        assert cli(*command, miss).stdout == "No instances match.\n"
    cli(*command, "--since=1h")
    assert statuses(client, wanted + others) == ["cancelled", "running", "running"]


def test_matches_beyond_one_page_are_all_acted_on(cli, client):
    ids = start(client, define(client, "many", REST), 105)
    paused = cli("pause", "--process", "many", "--status", "running", "--yes").stdout
    assert paused == "Paused: 105 trees\n"
    assert len(list(client.list_instances(process="many", status="paused"))) == 105
    lines = cli("pause", *ids).stdout.splitlines()
    assert (len(lines), lines[-1]) == (7, "  and 100 more like these")


def test_a_bulk_retry_goes_past_only_once_tasks_unless_forced(cli, client, remote):
    fetch = {"type": "fetch", "url": remote.script("/bank", Reply(status=503))}
    once = start(client, define(client, "charge", fetch, only_once=True))
    plain = start(client, define(client, "look-up", fetch), 2)
    assert ended(client, once + plain) == ["failed"] * 3
    remote.script("/bank", Reply())

    command = ["retry", "--status", "failed", "--error-code", "http.503", "--yes"]
    printed = cli(*command, "--json", status=1).stdout
    assert summary(printed) == {"done": plain, "refused": once}
    assert "only_once" in loads(printed)["refused"][0]["reason"]
    assert ended(client, once + plain) == ["failed", "completed", "completed"]
    assert summary(cli("retry", *plain, "--json").stdout) == {"nothing_to_do": plain}

    assert cli(*command, "--force").stdout == "Retried: 1 tree\n"
    assert ended(client, once) == ["completed"]
    assert len(remote.calls("/bank")) == 6


def test_with_no_terminal_a_filter_needs_yes(cli, client):
    ids = start(client, define(client, "unasked", REST))
    result = cli("cancel", "--process", "unasked", input="y\n", status=1)
    assert "Found 1 instance in 1 tree" in result.stderr
    assert "--yes" in result.stderr
    assert statuses(client, ids) == ["running"]


@pytest.mark.parametrize(("answer", "status"), [("y", "cancelled"), ("", "running")])
def test_at_a_terminal_it_asks_and_draws_progress(client, answer, status):
    process = define(client, f"asked-{status}", REST)
    ids = start(client, process, 2)
    ours, theirs = pty.openpty()
    screen = b""
    with program(client.url, "cancel", "--process", process, stdin=theirs, stderr=theirs) as run:
        os.close(theirs)
        os.write(ours, f"{answer}\n".encode())
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while drawn := terminal.read(4096):
                screen += drawn
        assert run.wait(60) == (0 if answer else 1)
    assert b"Cancel 2 trees for good?" in screen
    assert (b"2/2" in screen) == bool(answer)
    assert statuses(client, ids) == [status] * 2


def test_a_tree_that_stops_matching_while_the_question_stands_is_spared(client):
    process = define(client, "spared", REST)
    ids = start(client, process, 2)
    for id in ids:
        client.pause(id)
    ours, theirs = pty.openpty()
    command = ["cancel", "--process", process, "--status", "paused"]
    screen = b""
    with program(client.url, *command, stdin=theirs, stderr=theirs) as run:
        os.close(theirs)
        with os.fdopen(ours, "r+b", buffering=0) as terminal, suppress(OSError):
            while b"Cancel 2 trees for good?" not in screen:
                screen += terminal.read(4096)
            client.resume(ids[0])
            terminal.write(b"y\n")
            while terminal.read(4096):
                pass
        assert run.wait(60) == 0
    assert statuses(client, ids) == ["running", "cancelled"]


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        [""],
        ["--process", ""],
        ["--status", "failed", "--error-code", " "],
        ["--label", ""],
        ["some-id", "--status", "failed"],
    ],
)
def test_a_selection_that_is_missing_empty_or_mixed_is_a_usage_error(cli, client, arguments):
    for command in ("pause", "resume", "cancel", "retry"):
        cli(command, "--yes", *arguments, status=2)


def scripted(remote, reply):
    ids = [str(uuid.uuid4()) for _ in range(20)]
    for id in ids:
        remote.script(f"/api/instances/{id}/pause", reply)
    return ids, lambda: [id for id in ids if remote.calls(f"/api/instances/{id}/pause")]


def test_ctrl_c_finishes_the_requests_under_way_and_says_how_far_it_got(cli, remote, monkeypatch):
    ids, asked = scripted(remote, PAUSED)
    pause = stepwell.Client.pause
    under_way = threading.Barrier(
        REQUESTS_AT_ONCE, lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    )
    handled = threading.Event()
    install = signal.signal

    def observe(number, handler):
        monkeypatch.setattr(signal, "signal", install)
        return install(number, lambda *call: (handler(*call), handled.set()))

    def pause_after_interrupt(client, id):
        under_way.wait(30)
        assert handled.wait(30)
        pause(client, id)

    monkeypatch.setattr(signal, "signal", observe)
    monkeypatch.setattr(stepwell.Client, "pause", pause_after_interrupt)
    result = cli("pause", *ids, "--json", "--url", remote.url(), status=1)
    assert summary(result.stdout) == {"done": asked(), "not_tried": ids[REQUESTS_AT_ONCE:]}
    assert result.stderr == f"Interrupted after {REQUESTS_AT_ONCE} of 20.\n"


@pytest.mark.parametrize(
    ("reply", "kind", "status"),
    [
        (Reply(disconnect=True), "unknown", 3),
        (Reply(status=403, json={"error": "needs operate", "code": "forbidden"}), "refused", 1),
    ],
)
def test_a_fault_that_would_meet_every_tree_stops_it(cli, remote, reply, kind, status):
    ids, asked = scripted(remote, reply)
    printed = cli("pause", *ids, "--json", "--url", remote.url(), status=status).stdout
    assert summary(printed) == {kind: asked(), "not_tried": ids[len(asked()) :]}
    assert len(asked()) <= REQUESTS_AT_ONCE


def test_a_fault_of_the_server_with_one_tree_does_not_stop_the_others(cli, remote):
    ids, _ = scripted(remote, PAUSED)
    fault = Reply(status=500, json={"error": "a fault", "code": "internal"})
    remote.script(f"/api/instances/{ids[0]}/pause", fault)
    printed = cli("pause", *ids, "--json", "--url", remote.url(), status=1).stdout
    assert summary(printed) == {"done": ids[1:], "unknown": ids[:1]}
