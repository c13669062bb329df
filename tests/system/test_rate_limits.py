"""Rate limits across real workers, against a service that enforces its own."""

import threading
import time

import pytest

from stepwell import Client
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until


@pytest.fixture
def client(stack):
    workers = [stack.start_worker(wait=False) for _ in range(2)]
    stack.start_api()
    for worker in workers:
        worker.wait_until_ready()
    with Client(stack.url) as client:
        yield client


def run_batch(client, url, *, items, calls, rule=""):
    item = f"""
        name: item
        tasks:
          - id: send
            action: {{type: fetch, url: "{url}"}}
            rate_limit: {{key: shop, calls: {calls}}}
            on_error: [{rule}]
            switch: end
    """
    action = f"{{type: child_list, name: item, over: {list(range(items))}}}"
    client.apply_definitions(
        [document(item), document(f"tasks: [{{id: all, action: {action}, switch: end}}]")]
    )
    root = client.start("p").id
    assert wait_until(lambda: client.get_instance(root).children)["total"] == items
    return client.wait(root, timeout_s=120)


def test_sixty_items_pass_a_service_that_allows_five_a_second(client, remote, monkeypatch):
    arrivals, refusals, lock, record = [], [], threading.Lock(), remote.answer

    def answer(call):
        record(call)
        with lock:
            arrivals.append(now := time.monotonic())
            if sum(now - earlier < 1 for earlier in arrivals) <= 5:
                return Reply()
            refusals.append(call)
        return Reply(status=429)

    monkeypatch.setattr(remote, "answer", answer)
    assert run_batch(client, remote.url("/send"), items=60, calls=4).status == "completed"
    assert (len(remote.calls("/send")), refusals) == (60, [])


def test_one_retry_after_holds_back_every_attempt_on_the_key(client, remote):
    url = remote.script("/send", Reply(status=429, headers={"Retry-After": "3"}), Reply())
    rule = "{code: [http.429], retry: {attempts: 1, delay: 1ms}}"
    assert run_batch(client, url, items=3, calls=1, rule=rule).status == "completed"
    refused, *sent = remote.calls("/send")
    assert len(sent) == 3
    assert sent[0].received_at - refused.received_at >= 3
