"""The metrics and logs of real API and worker processes."""

import json
import os
import re
import signal
import threading
from pathlib import Path

import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from stepwell import Client
from tests.support.api import Api
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until

ODD_NAME = 'naïve "quoted" \\n {a="b"} #'
JSON_LOGS = {"STEPWELL_LOG_FORMAT": "json", "STEPWELL_LEASE_MS": "2000"}


@pytest.fixture
def client(stack):
    stack.start_api(JSON_LOGS)
    with Client(stack.url) as client:
        yield client


def families(stack):
    response = Api(stack).send("GET", "/metrics")
    assert response.status_code == 200, response.text
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return list(text_string_to_metric_families(response.text))


def scrape(stack):
    """Each value by its name and then its labels' values, in the order of the labels' names."""
    return {
        (one.name.removeprefix("stepwell_"), *(v for _, v in sorted(one.labels.items()))): one.value
        for family in families(stack)
        for one in family.samples
    }


def define(client, name, task):
    task = {"id": "t", "switch": "end", **document(task)}
    del task["name"]
    client.put_definition({"name": name, "tasks": [task]})


def log_lines(process):
    return [json.loads(line) for line in process.output().splitlines()]


def test_two_workers_and_restarts_give_exact_totals(stack, client, remote):
    workers = [stack.start_worker(wait=False) for _ in range(2)]
    define(client, ODD_NAME, f"action: {{type: fetch, url: '{remote.script('/ok')}'}}")
    define(
        client,
        "refused",
        f"""
        action: {{type: fetch, url: '{remote.script("/no", Reply(status=503))}'}}
        on_error: [{{code: [http.503], retry: {{attempts: 2, delay: 20ms}}}}]
        """,
    )
    define(client, "broken", "output: '$: 1 / (instance.version - 1)'")

    def run_round():
        names = [ODD_NAME] * 20 + ["refused"] * 3 + ["broken"]
        for started in [client.start(name) for name in names]:
            client.wait(started.id, timeout_s=60)

    for worker in workers:
        worker.wait_until_ready()
    wait_until(lambda: scrape(stack)["workers", "default"] == 2)
    run_round()
    workers[0].stop()
    workers[0] = stack.start_worker()
    run_round()
    for process in (*workers, stack.api):
        process.stop()
    with redis.Redis.from_url(stack.redis_url) as broker:
        broker.flushdb()
    stack.start_api()

    found = scrape(stack)
    counters = {key: n for key, n in found.items() if n and key[0].endswith(("_total", "_count"))}
    # On a slow machine a message can be taken for lost.
    counters.pop(("messages_republished_total", "default"), None)
    assert counters == {
        ("steps_total", ODD_NAME): 40,
        ("steps_total", "refused"): 18,
        ("steps_total", "broken"): 2,
        ("instances_settled_total", ODD_NAME, "completed"): 40,
        ("instances_settled_total", "refused", "failed"): 6,
        ("instances_settled_total", "broken", "failed"): 2,
        ("errors_total", "http.503", "refused"): 18,
        ("errors_total", "engine.expression", "broken"): 2,
        ("fetch_duration_seconds_count", ODD_NAME): 40,
        ("fetch_duration_seconds_count", "refused"): 18,
        ("timer_lateness_seconds_count",): 12,
    }
    assert found["fetch_duration_seconds_bucket", "300.0", "refused"] == 18
    assert found["fetch_duration_seconds_sum", "refused"] > 0
    assert found["instances_settled_total", ODD_NAME, "failed"] == 0
    assert found["workers", "default"] == 0


def test_gauges_follow_work_from_the_queue_to_its_external_task(stack, client):
    define(client, "approval", "action: {type: external}")
    define(client, "elsewhere", f"{{pool: far, action: {{type: fetch, url: '{stack.url}'}}}}")
    for name in ["approval"] * 3 + ["elsewhere"]:
        client.start(name)
    wait_until(lambda: scrape(stack)["queue_depth", "far"] == 1)
    found = scrape(stack)
    assert (found["queue_depth", "default"], found[("redis_up",)]) == (3, 1)
    assert 0 < found["queue_oldest_age_seconds", "default"] < 60

    with redis.Redis.from_url(stack.redis_url) as broker:
        broker.delete(stack.queue())
    stack.start_worker()
    wait_until(lambda: scrape(stack).get(("external_tasks_parked", "approval")) == 3)
    wait_until(lambda: scrape(stack)["messages_republished_total", "default"] >= 3)
    found = scrape(stack)
    assert found["queue_depth", "default"] == found["queue_oldest_age_seconds", "default"] == 0
    assert (found["workers", "default"], found["workers", "far"]) == (1, 0)


def test_a_dropped_outcome_is_not_counted_and_is_logged_with_its_instance(stack, client, remote):
    frozen = stack.start_worker(JSON_LOGS)
    answer = threading.Event()
    url = remote.script("/pay", Reply(hold=answer))
    define(client, ODD_NAME, f"{{timeout: 10m, action: {{type: fetch, url: '{url}'}}}}")
    instance_id = client.start(ODD_NAME).id
    wait_until(lambda: remote.calls("/pay"))
    os.kill(frozen.pid, signal.SIGSTOP)
    answer.set()
    successor = stack.start_worker(JSON_LOGS)
    client.wait(instance_id, timeout_s=60)
    os.kill(frozen.pid, signal.SIGCONT)
    wait_until(lambda: "was dropped" in frozen.output())
    frozen.stop()
    successor.stop()

    found = scrape(stack)
    assert found[("leases_lost_total",)] == found["steps_total", ODD_NAME] == 1
    assert found["fetch_duration_seconds_count", ODD_NAME] == 1
    (line,) = [line for line in log_lines(frozen) if "instance" in line]
    assert (line["instance"], line["process"], line["task"]) == (instance_id, ODD_NAME, "t")
    assert (line["level"], line["logger"]) == ("warning", "stepwell.worker")
    assert log_lines(successor)[-1]["message"] == "worker stopped"


def test_a_cancel_counts_once_whether_the_api_or_a_worker_settles_it(stack, client, remote):
    answer = threading.Event()
    url = remote.script("/pay", Reply(hold=answer))
    pay = {"id": "pay", "timeout": "10m", "action": {"type": "fetch", "url": url}, "switch": "next"}
    again = {**pay, "id": "again", "switch": "end"}
    client.put_definition({"name": "p", "tasks": [pay, again]})
    queued = client.start("p").id
    client.cancel(queued)
    client.cancel(queued)
    worker = stack.start_worker()
    calling = client.start("p").id
    wait_until(lambda: remote.calls("/pay"))
    client.cancel(calling)
    answer.set()
    assert client.wait(calling, timeout_s=60).status == "cancelled"
    worker.stop()
    client.cancel(client.start("p").id)
    stack.api.stop()
    stack.start_api()
    assert scrape(stack)["instances_settled_total", "p", "cancelled"] == 3


def test_gunicorn_s_own_lines_are_json_too(stack, client):
    (serving,) = psutil.Process(stack.api.pid).children()
    serving.kill()
    wait_until(lambda: stack.api.output().count("listening on") == 2)
    stack.api.stop()
    assert {"stepwell.api", "gunicorn.error"} <= {line["logger"] for line in log_lines(stack.api)}


def test_the_manual_lists_exactly_the_metrics_that_are_served(stack, client):
    page = (Path(__file__).parents[2] / "docs/monitoring.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| `(stepwell_\w+?)(?:_total)?` \| (\w+)", page)
    assert sorted(listed) == sorted((family.name, family.type) for family in families(stack))


def test_delayed_offers_and_skipped_occurrences_reach_a_scrape(stack, client):
    stack.start_worker()
    define(client, "stuck", "action: {type: external}")
    client.put_schedule("eager", "stuck", every="1s")
    for _ in range(10):
        assert client.claim("w", lease_ms=1, wait_ms=30_000)

    wait_until(lambda: scrape(stack).get(("external_offers_delayed_total", "stuck")) == 1)
    # The API and the worker each count some, and save their counts at different times.
    wait_until(lambda: scrape(stack).get(("external_claims_expired_total", "stuck")) == 10)
    wait_until(lambda: scrape(stack).get(("schedule_occurrences_skipped_total", "stuck", "eager")))
