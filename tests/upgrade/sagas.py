"""The states that came after the first schema: undos, locks, events, links and timeouts.

`park` leaves an instance in each for a new dump, and `finish` ends them after an upgrade.
"""

import json
from pathlib import Path
from urllib.parse import urlsplit

import requests

import stepwell
from stepwell.documents import read_file
from stepwell_engine.ids import new_id
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.http import NoResponse
from stepwell_engine.operations import events, registration, steps, tokens, webhooks
from stepwell_engine.operations.start import StartRequest, start_or_replay
from tests.support.machine import response
from tests.support.remote import Reply
from tests.support.waiting import wait_until

PUBLIC_URL = "https://stepwell.example"
HOOK_SECRET = "made-up-secret-for-the-upgrade-test"
WEBHOOK = {
    "kind": "webhook",
    "name": "bank",
    "verify": {"scheme": "token", "header": "X-Bank", "secret": HOOK_SECRET},
    "event": {"name": "settled", "key": "$: body.ref", "data": "by webhook"},
}

# The status, the output or error code, and the calls that the upgraded engine must make.
ENDINGS = {
    "undo-pending": ("failed", "http.400", ["charge", "release", "failed"]),
    "undoing": ("failed", "http.400", ["release", "failed"]),
    "held": ("completed", 2, ["completed"]),
    "owes-on-end": ("completed", 2, ["completed"]),
    "join": ("completed", ["completed"], ["reserve", "charge", "completed"]),
    "holds-lock": ("completed", None, ["send"]),
    "waits-for-lock": ("completed", None, ["send"]),
    "waits-for-event": ("completed", "by webhook", []),
    "early-event": ("completed", "sent before", []),
    "link": ("completed", "controller", ["notice-2"]),
    "assigned": ("completed", "controller", ["notice-1"]),
    "timed-out": ("failed", "instance.timeout", []),
}
CALLS = ("reserve", "charge", "release", "completed", "failed", "send", "notice-1", "notice-2")


def park(rig):
    """Gives what callers hold afterwards."""
    engine, ids = rig.engine, {}
    engine.environ["STEPWELL_PUBLIC_URL"] = PUBLIC_URL
    [processes] = (one.value for one in read_file(Path(__file__).with_name("sagas.yaml")))
    registration.apply_batch(engine, processes)
    webhooks.put_webhook(engine, WEBHOOK)

    def start(case, process):
        rig.outbox.take()
        ids[case] = new_id()
        request = StartRequest(process=process, input={"ref": case})
        start_or_replay(engine, request, instance_id=ids[case])
        return rig.outbox.take()

    def reserved(case):
        return rig.work(*start(case, "saga"))

    reserved("undo-pending")
    rig.work(*reserved("undoing"), answer=response(400))
    rig.drain(*rig.work(*reserved("held"), answer=NoResponse("http.timeout", "no answer")))
    rig.work(*reserved("owes-on-end"))
    rig.work(*start("join", "saga-batch"))
    start("holds-lock", "locked")
    start("waits-for-lock", "locked")
    rig.work(*start("waits-for-event", "settle"))
    start("early-event", "settle")
    events.post_event(engine, "settled", "early-event", data="sent before")
    rig.sql("UPDATE stepwell.events SET expires_at = '2250-01-01'")
    rig.work(*start("timed-out", "timed"))
    rig.work(*start("assigned", "approve"))

    # The steps begin the wait, begin its first notice, and send that.
    [claim] = rig.claim(*rig.work(*rig.work(*start("link", "approve"))))
    request = steps.decide(engine, claim, Woken(0)).request
    rig.commit(rig.decide(claim))
    person = tokens.create_token(
        engine.database, ["worker"], subject="controller", groups=["finance"]
    )
    return {"ids": ids, "link": json.loads(request.body)["link"], "person_token": person.token}


def script(remote):
    for case in ENDINGS:
        for call in CALLS:
            remote.script(f"/{case}-{call}", Reply(json="done"))
    remote.script("/undo-pending-charge", Reply(status=400))


def finish(held, client, url, remote):
    ids = held["ids"]

    def calls_of(case):
        return [call for call in CALLS for _ in remote.calls(f"/{case}-{call}")]

    client.supply(ids["held"], "charge", "done", reason="the bank says so")
    hook = f"{url}/api/hooks/bank"
    sent = requests.post(hook, json={"ref": "waits-for-event"}, headers={"X-Bank": HOOK_SECRET})
    assert sent.ok, sent.text

    wait_until(lambda: calls_of("link") and calls_of("assigned"), 60)
    assert remote.calls("/link-notice-2")[0].json == {"link": held["link"]}
    assert requests.get(url + urlsplit(held["link"]).path).status_code == 200
    with stepwell.Client(url, token=held["person_token"]) as person:
        for case in ("link", "assigned"):
            person.signal(ids[case], "approve")

    assert ids.keys() == ENDINGS.keys()
    for case, (status, value, calls) in ENDINGS.items():
        instance = client.wait(ids[case], timeout_s=60)
        assert (instance.status, instance.error_code or instance.output) == (status, value), case
        wait_until(lambda case=case, calls=calls: len(calls_of(case)) >= len(calls), 60)
        assert sorted(calls_of(case)) == sorted(calls), case
