"""A finding's test, played on the real stack, ends as the search said it would."""

import threading

import pytest

from stepwell import Client
from stepwell.documents import read_file
from stepwell.testing import explore
from tests.support.exploring import write_planted
from tests.support.remote import Reply
from tests.support.waiting import wait_until

SAMPLE = [
    "a failure after a charge",
    "a cancel in the delay after a charge",
    "a raise behind four fields",
    "a charge in a child, and a failure in the parent",
    "no rule for an unknown outcome",
    "a count of tries between two charges",
    "a division in an undo",
    "a division on the seventh pass of a loop",
    "a child that is stricter than its parent",
    "a parcel that is sent unpaid",
]


def calling(remote, definition):
    """Give each fetch a path of its own, named after its task."""
    for task in definition["tasks"]:
        for name, owner in ((task["id"], task), (f"{task['id']}.undo", task.get("undo", {}))):
            if "url" in owner.get("action", {}):
                owner["action"]["url"] = remote.url(f"/{name}")
    return definition


def reply_for(outcome, hold):
    if outcome.get("error") == "http.disconnected":
        return Reply(disconnect=True)
    assert "error" not in outcome, f"{outcome} cannot be played"
    return Reply(status=outcome["status"], json=outcome.get("result"), hold=hold)


@pytest.mark.parametrize("name", SAMPLE)
def test_the_real_stack_ends_the_same_way(running_stack, remote, tmp_path, name):
    [found] = explore(write_planted(tmp_path, name)).findings
    test, expected = found.test, found.test["expect"]
    cancelled_at = [one.split()[-1] for one in found.trace if one.startswith("a cancel comes")]
    cancel_sent = threading.Event()
    for task, outcomes in test.get("outcomes", {}).items():
        hold = cancel_sent if task in cancelled_at else None
        remote.script(f"/{task}", *(reply_for(one, hold) for one in outcomes))

    with Client(running_stack.url) as client:
        client.apply_definitions(
            [calling(remote, one.value) for one in read_file(tmp_path / "p.yaml")]
        )
        started = client.start("p", test.get("input"))
        for task in cancelled_at:
            wait_until(lambda task=task: remote.calls(f"/{task}") or is_resting(client, started.id))
            client.cancel(started.id)
            cancel_sent.set()
        real = client.wait(started.id, timeout_s=60)

    assert (real.status, real.error_code) == (expected["status"], expected.get("error_code"))
    for task, requests in expected.get("requests", {}).items():
        assert len(remote.calls(f"/{task}")) == requests["count"]


def is_resting(client, id):
    return any(entry.event == "delay_armed" for entry in client.list_logs(id))
