"""What the client sends again, given an idempotency key."""

import threading

import pytest

import stepwell
from tests.support.remote import Reply
from tests.support.waiting import wait_until

REPLAYED = {"id": "i", "process": "p", "version": 1, "status": "running", "replayed": True}
DOWN = Reply(status=503, json={"error": "down", "code": "unavailable"})


def test_a_start_with_a_key_is_sent_until_it_is_answered(remote):
    remote.script("/api/instances", Reply(disconnect=True), DOWN, Reply(json=REPLAYED))
    with stepwell.Client(remote.url(), token="") as client:
        assert client.start("p", idempotency_key="k").replayed
    assert [call.json["idempotency_key"] for call in remote.calls("/api/instances")] == ["k"] * 3


def test_a_start_that_was_sent_is_never_reported_as_unsent(remote):
    remote.script("/api/instances", Reply(disconnect=True))

    def go_away():
        wait_until(lambda: remote.calls("/api/instances"))
        remote.close()

    closing = threading.Thread(target=go_away)
    closing.start()
    client = stepwell.Client(remote.url(), token="", timeout_s=1)
    with client, pytest.raises(stepwell.NoReply):
        client.start("p", idempotency_key="k")
    closing.join()


@pytest.mark.parametrize("labels", [{"a:b": "c"}, {"a": None}])
def test_a_label_filter_that_would_be_misread_is_refused(remote, labels):
    with stepwell.Client(remote.url(), token="") as client, pytest.raises(stepwell.Invalid):
        client.list_instances(labels=labels)
