"""`stepwell.Worker` against the real API and engine."""

import queue
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import pytest

import stepwell
from stepwell.documents import read_file
from tests.support.stack import clean_environ
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
_, PAGE = (ROOT / "docs/client.md").read_text(encoding="utf-8").split("## The Python worker")
*SERVING_EXAMPLES, THREAD_EXAMPLE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def client(running_stack):
    with stepwell.Client(running_stack.url) as client:
        client.apply_definitions([it.value for it in read_file(ROOT / "examples/approval.yaml")])
        yield client


def define(client, name, **task):
    action = {
        "type": "external",
        "input": {"n": "$: input"},
        "result_schema": {"type": "number"},
        "raises": {"declined": None},
    }
    tasks = [{"id": "work", "action": action, "output": "$: self.result", "switch": "end", **task}]
    definition = {"name": name, "input_schema": {}, "tasks": tasks, "output": "$: outputs.work"}
    client.apply_definitions([definition])
    return name


def park(client, process, count=1):
    ids = [client.start(process, number).id for number in range(count)]
    wait_until(lambda: len(list(client.list_tasks(process=process))) == count)
    return ids


def settled(client, instance_id):
    return client.wait(instance_id, timeout_s=60)


def claimed(client, *processes):
    return [task for task in client.list_tasks() if task.claimed_by and task.process in processes]


@contextmanager
def program(client, *arguments):
    with subprocess.Popen(
        [sys.executable, "-u", *arguments],
        env=clean_environ() | {"STEPWELL_URL": client.url},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_handler_that_outlasts_its_lease_keeps_its_claim(client, run):
    process = define(client, "slow", only_once=True)
    worker = stepwell.Worker(client.url, lease_ms=2000)

    @worker.task(process, "work")
    def work(task):
        task.wait(3)
        return task.input["n"] + 1

    run(worker)
    started = client.start(process, Decimal("0.1234567890123456789"))
    assert settled(client, started.id).output == Decimal("1.1234567890123456789")


def test_handlers_share_the_slots_and_claim_no_more(client, run):
    busy = [define(client, "left"), define(client, "right")]
    ids = [instance_id for process in busy for instance_id in park(client, process, 8)]
    worker = stepwell.Worker(client.url, concurrency=3)
    go_on = threading.Event()
    held = []

    def work(task):
        go_on.wait(60)
        held.append(len(claimed(client, *busy)))
        return task.input["n"]

    for process in ("idle-1", "idle-2", "idle-3", "idle-4", *busy):
        worker.task(process, "work")(work)
    run(worker)
    wait_until(lambda: len(claimed(client, *busy)) == 3)
    go_on.set()
    assert [settled(client, instance_id).output for instance_id in ids] == [*range(8)] * 2
    assert len(held) == 16
    assert max(held) == 3


def test_a_backlog_does_not_starve_another_handler_of_the_only_slot(client, run):
    ids = park(client, define(client, "many"), 8) + park(client, define(client, "few"))
    worker = stepwell.Worker(client.url)
    order = []
    for process in ("many", "few"):
        worker.task(process, "work")(lambda task: order.append(task.process) or 0)
    run(worker)
    assert {settled(client, instance_id).status for instance_id in ids} == {"completed"}
    assert order[-1] == "many"


def test_a_cancel_stops_the_handler_and_its_outcome_is_dropped(client, run, monkeypatch):
    [instance_id] = park(client, define(client, "unwanted"))
    worker = stepwell.Worker(client.url, lease_ms=3000)
    seen, accepted = queue.Queue(), queue.Queue()
    release = stepwell.Client.release
    monkeypatch.setattr(
        stepwell.Client, "release", lambda *call: accepted.put(("release", release(*call)))
    )

    @worker.task("unwanted", "work")
    def work(task):
        seen.put("begun")
        seen.put((task.wait(60), task.cancelled, task.lost))
        return 1

    run(worker)
    assert seen.get(timeout=60) == "begun"
    assert client.cancel(instance_id).status == "cancelled"
    assert seen.get(timeout=60) == (True, True, False)
    assert accepted.get(timeout=30) == ("release", None)
    instance = client.get_instance(instance_id)
    assert (instance.status, instance.outputs) == ("cancelled", {})


def undeclared(task):
    raise stepwell.TaskError("unheard_of", "no")


def test_no_kind_of_crash_offers_an_only_once_task_again(client, run, caplog):
    crashes = {
        "ZeroDivisionError": lambda task: 1 / 0,
        "SystemExit": lambda task: sys.exit(1),
        "does not declare this code": undeclared,
        "result validation": lambda task: "not a number",
        "set is not JSON": lambda task: {1},
    }
    worker = stepwell.Worker(client.url, concurrency=5, lease_ms=1500)
    calls, ids = [], []
    for number, crash in enumerate(crashes.values()):
        process = define(client, f"crash-{number}", only_once=True)
        ids += park(client, process)
        worker.task(process, "work")(lambda task, crash=crash: calls.append(task) or crash(task))
    run(worker)
    assert [settled(client, instance_id).error_code for instance_id in ids] == ["external.lost"] * 5
    assert len(calls) == 5
    assert [text for text in crashes if text not in caplog.text] == []
    for instance_id, text in zip(ids, crashes, strict=True):
        [entry] = [one for one in client.list_logs(instance_id) if one.event == "extern_crashed"]
        assert text in entry.message


def test_a_crashing_handler_is_paced_and_its_tasks_come_back(client, run):
    ids = park(client, define(client, "flaky"), 12)
    worker = stepwell.Worker(client.url, concurrency=2, lease_ms=1000)
    crashed_at = []

    @worker.task("flaky", "work")
    def work(task):
        if len(crashed_at) < 3:
            crashed_at.append(time.monotonic())
            raise RuntimeError("not yet")
        return 1

    run(worker)
    assert {settled(client, instance_id).output for instance_id in ids} == {1}
    assert crashed_at[-1] - crashed_at[0] >= 1


def test_a_task_that_always_crashes_does_not_block_those_behind_it(client, run):
    park(client, define(client, "poison"), 3)
    _, *behind = client.list_tasks(process="poison")
    sound = [task.instance_id for task in behind]
    worker = stepwell.Worker(client.url, lease_ms=900)
    worker.task("poison", "work")(lambda task: 1 / (task.instance_id in sound))
    run(worker)
    assert [settled(client, instance_id).output for instance_id in sound] == [1, 1]


def test_a_task_granted_again_to_the_same_worker_resolves_by_its_new_token(client, run):
    [instance_id] = park(client, define(client, "overrun"))
    worker = stepwell.Worker(client.url, concurrency=2, lease_ms=3000)
    calls = queue.SimpleQueue()
    turns = iter([1, 2, 3])

    @worker.task("overrun", "work")
    def work(task):
        turn = next(turns)
        calls.put(task)
        if turn == 1:
            task.wait(60)
        return turn

    run(worker)
    old = calls.get(timeout=30)
    # Cut the lease short, as if the worker had stalled.
    wait_until(lambda: client.renew(worker.worker_id, [old.token], lease_ms=1).lost)
    assert calls.get(timeout=30).token != old.token
    assert settled(client, instance_id).output == 2
    assert (old.wait(30), old.lost) == (True, True)
    assert settled(client, client.start("overrun").id).output == 3


def test_a_result_finished_while_the_api_is_down_is_delivered(running_stack, client, run, caplog):
    [instance_id] = park(client, define(client, "restart"))
    worker = stepwell.Worker(client.url, lease_ms=300)
    calls = []
    go_on = threading.Event()

    @worker.task("restart", "work")
    def work(task):
        calls.append(task)
        go_on.wait(60)
        return len(calls)

    run(worker)
    wait_until(lambda: calls)
    running_stack.api.kill()
    try:
        wait_until(lambda: "cannot renew" in caplog.text)
        go_on.set()
        wait_until(lambda: "cannot deliver" in caplog.text)
    finally:
        running_stack.start_api()
    assert settled(client, instance_id).output == 1
    assert settled(client, client.start("restart").id).output == 2


DRAINING = """
import logging, sys, stepwell
logging.basicConfig(level="INFO", stream=sys.stdout)
worker = stepwell.Worker(concurrency=2)
worker.task(sys.argv[1], "work")(lambda task: int(input("begun\\n")))
worker.run()
"""


def read_until(process, text):
    assert any(text in line for line in process.stdout)


def test_sigterm_finishes_the_running_task_and_takes_no_other(client):
    [first] = park(client, define(client, "drain"))
    with program(client, "-c", DRAINING, "drain") as process:
        read_until(process, "begun")
        process.terminate()
        read_until(process, "is finishing")
        second = client.start("drain").id
        wait_until(lambda: len(list(client.list_tasks(process="drain"))) == 2)
        process.communicate("7\n", timeout=30)
        assert process.returncode == 0
    assert settled(client, first).output == 7
    assert [task.instance_id for task in client.claim("next", process="drain")] == [second]


def test_a_second_signal_does_not_wait(client):
    park(client, define(client, "stuck"))
    with program(client, "-c", DRAINING, "stuck") as process:
        read_until(process, "begun")
        process.terminate()
        read_until(process, "is finishing")
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM


FORKING = """
import multiprocessing, time, stepwell
worker = stepwell.Worker()
context = multiprocessing.get_context("fork")

def linger(begun):
    begun.set()
    for _ in range(200):
        time.sleep(0.1)

@worker.task("fork", "work")
def work(task):
    begun = context.Event()
    child = context.Process(target=linger, args=[begun])
    child.start()
    begun.wait()
    child.terminate()
    child.join()
    return child.exitcode

worker.run()
"""


def test_sigterm_ends_a_process_that_a_handler_forked(client):
    [instance_id] = park(client, define(client, "fork"))
    with program(client, "-c", FORKING):
        assert settled(client, instance_id).output == -signal.SIGTERM


def expense(client, amount):
    started = client.start("expense-approval", {"amount": amount, "submitter": "alice"})
    return settled(client, started.id)


def test_the_example_worker_approves_refuses_and_raises(client):
    with program(client, ROOT / "examples/approval_worker.py") as process:
        assert expense(client, 420).output["approved"] is True
        assert expense(client, 4200).output["approved"] is False
        assert expense(client, 42000).error_code == "over_budget"
        process.send_signal(signal.SIGINT)
        assert process.wait(15) == 0


@pytest.mark.parametrize("code", SERVING_EXAMPLES, ids=range(len(SERVING_EXAMPLES)))
def test_the_workers_of_the_manual_serve_until_sigterm(client, code):
    with program(client, "-c", code) as process:
        assert expense(client, 420).output["approved"] is True
        process.terminate()
        assert process.wait(15) == 0


def test_the_manual_runs_a_worker_in_a_thread(client):
    with program(client, "-c", THREAD_EXAMPLE) as process:
        assert process.wait(60) == 0
