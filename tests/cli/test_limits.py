"""Listing and resetting rate limits and locks, as an operator does."""

from stepwell import Client
from stepwell_engine.machine.pacing import digest_of
from tests.support.console import Visit
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.waiting import wait_until


def test_a_stuck_queue_is_listed_and_reset(cli, running_stack, remote, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    daily = f"""
        name: daily
        lock: {{key: ledger}}
        tasks:
          - id: send
            action: {{type: fetch, url: "{remote.script("/send", Reply())}"}}
            rate_limit: {{key: hush, calls: 1, per: 24h}}
            switch: end
    """
    with Client(running_stack.url) as client, Visit(running_stack.url) as visit:
        assert "No rate limit or lock" in cli("limits").stderr
        client.apply_definitions([document(daily)])
        _, second, third, fourth = (client.start("daily").id for _ in range(4))
        wait_until(lambda: any(one.waiting for one in client.list_limits().rate_limits))
        (lock,) = client.list_limits().locks
        assert (lock.key, lock.holder_ids, lock.waiters) == ("ledger", [second], 2)
        listed = cli("limits").stdout
        rows = [line.split() for line in listed.splitlines()]
        assert rows[1][:6] == [digest_of("hush")[:12], "daily", "send", "86400", "s", "1"]
        assert rows[4][:5] == ["ledger", "1", "of", "1", "2"]
        assert "0 removed, 0 let in, 1 holding" in cli("limits", "--reset", "ledger").stdout
        assert "lists them" in cli("limits", "--reset", "other", status=1).stderr

        page = visit.page("/console/limits")
        assert "ledger" in page
        assert "hush" not in page + listed

        for instance_id, key in ((second, "hush"), (third, rows[1][0])):
            assert "Reset the rate limit" in cli("limits", "--reset", key).stdout
            assert client.wait(instance_id, timeout_s=60).status == "completed"
        assert len(remote.calls("/send")) == 3
        question = f"/console/limits/{digest_of('hush')}/reset"
        assert f'href="{question}"' in page
        assert "sends its next call now" in visit.page(question)
        assert client.get_instance(fourth).status == "running"
        visit.submit(question, form=question)
        assert client.wait(fourth, timeout_s=60).status == "completed"
