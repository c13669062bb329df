"""The worker against a scripted server, for answers that are hard to get from a real one."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import Future
from dataclasses import dataclass, replace

import pytest

import stepwell
from stepwell_client.worker import pacing
from tests.support.remote import Reply
from tests.support.waiting import wait_until

CLAIM, RENEW, RELEASE, RESOLVE = (
    f"/api/external-tasks/{route}" for route in ("claim", "renew", "release", "resolve")
)
CRASH = "/api/external-tasks/crash"
TOKEN = "i.1.1"
DONE = Reply(json={})
DOWN = Reply(status=503, json={"error": "down", "code": "unavailable"})


def grant(*tokens, hold=None):
    item = {"process": "p", "version": 1, "task": "t", "waiting_since": "2026-01-02T03:04:05Z"}
    items = [item | {"token": token, "external_input": {}} for token in tokens]
    return Reply(json={"items": items, "renew_before_ms": 50}, hold=hold)


def renewal(answer):
    lists = {"renewed": [], "lost": [], "cancelled": []}
    return Reply(json=lists | {answer: [TOKEN], "renew_before_ms": 50})


@pytest.fixture
def worker(remote):
    remote.script(CLAIM, grant(TOKEN), grant())
    remote.script(RENEW, renewal("renewed"))
    remote.script(RELEASE, DONE)
    remote.script(RESOLVE, DONE)
    # The lease is long, so any renewal that a test sees comes from `renew_before_ms`.
    return stepwell.Worker(remote.url(), token="", lease_ms=3_600_000)


@pytest.mark.parametrize(("answer", "releases"), [("lost", 0), ("cancelled", 1)])
def test_a_handler_is_told_to_stop_and_only_a_cancel_is_released(
    remote, worker, run, answer, releases
):
    remote.script(RENEW, DOWN, renewal("renewed"), renewal(answer))
    seen = Future()

    @worker.task("p", "t")
    def handler(task):
        seen.set_result((task.wait(30), task.lost, task.cancelled, remote.calls(RELEASE)))

    ended = run(worker)
    assert seen.result(30) == (True, answer == "lost", answer == "cancelled", [])
    worker.stop()
    ended.result(30)
    assert [call.json for call in remote.calls(RELEASE)] == [{"token": TOKEN}] * releases
    assert (len(remote.calls(RENEW)), remote.calls(RESOLVE)) == (3, [])


@pytest.mark.parametrize(("message", "sent"), [("", "busy"), ("x" * 5000, "x" * 4096)], ids=len)
def test_a_declared_error_is_delivered_whatever_its_message(remote, worker, run, message, sent):
    declaring = grant(TOKEN)
    declaring.json["items"][0]["raises"] = {"busy": None}
    remote.script(CLAIM, declaring, grant())

    @worker.task("p", "t")
    def handler(task):
        worker.stop()
        raise stepwell.TaskError("busy", message)

    run(worker).result(30)
    assert [call.json["error"]["message"] for call in remote.calls(RESOLVE)] == [sent]


def test_a_result_stays_renewed_until_it_is_delivered_even_after_stop(remote, worker, run):
    remote.script(RESOLVE, Reply(disconnect=True), Reply(status=500), DOWN)

    @worker.task("p", "t")
    def handler(task):
        worker.stop()
        return 7

    ended = run(worker)
    wait_until(lambda: len(remote.calls(RESOLVE)) >= 3)
    renewals = len(remote.calls(RENEW))
    wait_until(lambda: len(remote.calls(RENEW)) > renewals)
    assert not ended.done()
    remote.script(RESOLVE, DONE)
    ended.result(30)
    assert remote.calls(RESOLVE)[-1].json == {"token": TOKEN, "result": 7}


def test_a_task_granted_as_the_worker_stops_is_released_and_not_begun(remote, worker, run):
    answer = threading.Event()
    remote.script(CLAIM, grant(TOKEN, hold=answer))
    begun = []
    worker.task("p", "t")(begun.append)
    ended = run(worker)
    wait_until(lambda: remote.calls(CLAIM))
    worker.stop()
    answer.set()
    ended.result(30)
    assert (begun, [call.json for call in remote.calls(RELEASE)]) == ([], [{"token": TOKEN}])


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(status=400, json={"error": "no", "code": "invalid"}), stepwell.Invalid),
        (Reply(status=401, json={"error": "no", "code": "x"}), stepwell.Unauthenticated),
        (Reply(status=403, json={"error": "no", "code": "forbidden"}), stepwell.Forbidden),
        (Reply(body="<html>"), stepwell.BadReply),
    ],
)
def test_a_refused_claim_ends_the_worker(remote, worker, run, reply, kind):
    remote.script(CLAIM, DOWN, reply)
    worker.task("p", "t")(print)
    assert type(run(worker).exception(30)) is kind
    assert len(remote.calls(CLAIM)) == 2


def test_a_crash_is_not_released_and_delays_the_next_claim(remote, run):
    remote.script(CLAIM, grant(TOKEN), grant())
    remote.script(RENEW, renewal("renewed"))
    worker = stepwell.Worker(remote.url(), token="")
    worker.task("p", "t")(lambda task: 1 / 0)
    run(worker)
    first, second, *_ = wait_until(lambda: len(calls := remote.calls(CLAIM)) > 1 and calls)
    assert second.received_at - first.received_at >= 1
    assert remote.calls(RELEASE) == remote.calls(RESOLVE) == []


def test_the_pause_doubles_with_crashes_in_a_row_up_to_its_limit(monkeypatch):
    now = 0
    monkeypatch.setattr(pacing, "time", type("Clock", (), {"monotonic": lambda: now}))
    backoff = pacing.CrashBackoff()
    pauses = []
    for number in range(7):
        backoff.crashed(f"a.{number}")
        backoff.crashed(f"b.{number}")
        pauses.append(backoff.left_s())
        now += backoff.left_s()
    assert pauses == [1, 2, 4, 8, 16, 30, 30]
    backoff.claimed()
    assert (backoff.on_trial, backoff.left_s()) == (True, 1)
    backoff.succeeded()
    assert (backoff.on_trial, backoff.left_s()) == (False, 0)


def test_a_task_that_keeps_crashing_is_set_aside_for_longer_up_to_a_limit():
    backoff = pacing.CrashBackoff()
    assert [backoff.crashed("i.1") for _ in range(10)] == [0, 2, 4, 8, 16, 32, 64, 128, 256, 300]
    assert backoff.left_s() <= 1


def test_mistakes_in_setting_up_are_refused_at_once(worker):
    with pytest.raises(stepwell.Invalid, match="no handler"):
        worker.run()
    worker.task("p", "t", version=1)(print)
    worker.task("p", "t", version=2)(print)
    with pytest.raises(stepwell.Invalid, match="already has a handler"):
        worker.task("p", "t")(print)
    with pytest.raises(stepwell.Invalid, match="concurrency must be"):
        stepwell.Worker(concurrency=0)
    with pytest.raises(stepwell.Invalid, match="lease_ms must be"):
        stepwell.Worker(lease_ms=30)


def test_a_worker_stopped_before_it_runs_claims_nothing_and_cannot_run_again(remote, worker):
    worker.task("p", "t")(print)
    worker.stop()
    worker.run()
    assert remote.calls(CLAIM) == []
    with pytest.raises(stepwell.Invalid, match="only once"):
        worker.run()


@pytest.mark.parametrize(("looks", "result"), [(False, None), (True, {"id": 7})])
def test_work_that_was_done_in_spite_of_a_cancel_is_delivered(remote, worker, run, looks, result):
    remote.script(RENEW, renewal("cancelled"))

    @worker.task("p", "t")
    def handler(task):
        assert task.wait(30) if looks else task._ending.wait(30)
        return result

    run(worker)
    wait_until(lambda: remote.calls(RELEASE))
    assert [call.json for call in remote.calls(RESOLVE)] == [{"token": TOKEN, "result": result}]


def test_async_handlers_run_side_by_side_on_one_loop_that_a_crash_does_not_end(remote, run):
    remote.script(CLAIM, grant("i.1.1"), grant("i.2.1", "i.3.1"), grant())
    remote.script(RENEW, renewal("renewed"))
    remote.script(RESOLVE, DONE)
    remote.script(CRASH, DONE)
    worker = stepwell.Worker(remote.url(), token="", concurrency=3)
    together = asyncio.Barrier(3)

    @worker.task("p", "t")
    async def handler(task):
        await together.wait()
        if task.token == "i.1.1":
            raise SystemExit("enough")
        await asyncio.sleep(0.01)
        return task.token

    run(worker)
    wait_until(lambda: len(remote.calls(RESOLVE)) == 2 and remote.calls(CRASH))
    assert {call.json["result"] for call in remote.calls(RESOLVE)} == {"i.2.1", "i.3.1"}
    assert remote.calls(CRASH)[0].json == {"token": "i.1.1", "message": "SystemExit: enough"}


def test_an_async_handler_is_woken_by_a_cancel_and_its_claim_is_released(remote, worker, run):
    cancel = threading.Event()
    remote.script(RENEW, replace(renewal("cancelled"), hold=cancel))
    seen = []

    @worker.task("p", "t")
    async def handler(task):
        seen.append(await task.wait_async(0.001))
        cancel.set()
        seen.extend([await task.wait_async(), await task.wait_async()])

    run(worker)
    wait_until(lambda: remote.calls(RELEASE))
    assert (seen, remote.calls(RESOLVE)) == ([False, True, True], [])


@pytest.mark.parametrize("cancels", [1, 3])
def test_a_worker_on_the_callers_loop_finishes_its_task_when_it_is_cancelled(
    remote, worker, cancels
):
    async def main():
        begun, go_on, loop = asyncio.Event(), asyncio.Event(), asyncio.get_running_loop()

        @worker.task("p", "t")
        async def handler(task):
            begun.set()
            await go_on.wait()
            return asyncio.get_running_loop() is loop

        running = asyncio.create_task(worker.run_async())
        await begun.wait()
        for _ in range(cancels):
            running.cancel()
            await asyncio.sleep(0)
        loop.call_later(0.05, go_on.set)
        with pytest.raises(asyncio.CancelledError):
            await running
        return [call.json for call in remote.calls(RESOLVE)]

    assert asyncio.run(asyncio.wait_for(main(), 30)) == [{"token": TOKEN, "result": True}]


def test_a_worker_whose_loop_was_left_does_not_keep_the_program_alive(remote, worker):
    script = f"""
import asyncio, stepwell
worker, loop = stepwell.Worker({remote.url()!r}, token=""), asyncio.new_event_loop()

@worker.task("p", "t")
async def handler(task):
    loop.stop()
    await asyncio.Event().wait()

running = loop.create_task(worker.run_async())
loop.run_forever()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=30)
    assert remote.calls(RESOLVE) == remote.calls(RELEASE) == []


def test_an_exit_in_a_handlers_subtask_spares_the_other_handlers(remote, run):
    remote.script(CLAIM, grant("i.1.1"), grant("i.2.1"), grant())
    remote.script(RENEW, renewal("renewed"))
    remote.script(RESOLVE, DONE)
    remote.script(CRASH, DONE)
    worker = stepwell.Worker(remote.url(), token="", concurrency=2)
    together = asyncio.Barrier(2)

    async def leave():
        raise SystemExit("enough")

    @worker.task("p", "t")
    async def handler(task):
        await together.wait()
        await asyncio.create_task(leave() if task.token == "i.1.1" else asyncio.sleep(0.01))
        return "paid"

    run(worker)
    wait_until(lambda: len(remote.calls(RESOLVE) + remote.calls(CRASH)) == 2)
    assert [call.json for call in remote.calls(RESOLVE)] == [{"token": "i.2.1", "result": "paid"}]
    assert remote.calls(CRASH)[0].json == {"token": "i.1.1", "message": "SystemExit: enough"}


@dataclass
class Parcel:
    grams: int = 5


@dataclass
class Letter:
    to: str


def test_a_dataclass_goes_in_and_comes_out(remote, worker, run):
    @worker.task("p", "t")
    def handler(parcel: Parcel, task):
        return Letter(f"{parcel.grams} g for {task.token}")

    run(worker)
    assert wait_until(lambda: remote.calls(RESOLVE))[0].json["result"] == {"to": "5 g for i.1.1"}


def test_an_input_that_does_not_fit_is_reported_as_a_crash(remote, worker, run):
    remote.script(CRASH, DONE)

    @worker.task("p", "t")
    def handler(letter: Letter):
        return 1

    run(worker)
    assert "input.to is missing" in wait_until(lambda: remote.calls(CRASH))[0].json["message"]
    assert remote.calls(RESOLVE) == []
