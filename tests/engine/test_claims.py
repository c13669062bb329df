"""Outside claims that end in a crash or an expiry."""

from datetime import UTC, datetime, timedelta

import pytest

from stepwell_engine.counts import CLAIMS_EXPIRED, OFFERS_DELAYED
from stepwell_engine.errors import Conflict
from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_engine.machine.waits import MAX_CRASH_BYTES, crash_text, offer_delay
from stepwell_engine.operations import external, lifecycle
from stepwell_engine.operations.reading import instance_uuid
from stepwell_engine.operations.why import explain
from stepwell_engine.store import waits
from stepwell_engine.wake_ups import offer_topic
from tests.engine.test_external import claim, output, park, renew, signal, together
from tests.support.engine import as_json

NOON = datetime(2031, 5, 4, 12, tzinfo=UTC)


def logged(rig, event):
    query = "SELECT message FROM stepwell.logs WHERE event = %s AND level = 'warn' ORDER BY id"
    return [message for (message,) in rig.sql(query, event)]


def why(rig, message):
    [wait] = as_json(explain(rig.engine, instance_uuid(message.instance_id)))["waits"]
    return wait


def let_claims_expire(rig, count):
    for _ in range(count):
        assert claim(rig, lease_ms=1000)
        rig.advance_clock(seconds=1)


def test_the_delay_begins_with_the_tenth_expiry_and_doubles_up_to_a_limit():
    earlier = [0, 8, 9, 10, 11, 15, 16, 10**9]
    delays = [offer_delay(count + 1) for count in earlier]
    assert delays == [timedelta(seconds=s) for s in (0, 0, 10, 20, 40, 640, 900, 900)]


@pytest.mark.parametrize("first_to_see", ["the engine", "the next claim", "all at once"])
def test_an_expiry_is_logged_once_whoever_sees_it(rig, first_to_see):
    message = park(rig)
    let_claims_expire(rig, 1)
    if first_to_see == "the engine":
        rig.settle()
        assert logged(rig, "extern_expired")
    tokens = []
    if first_to_see == "all at once":
        together(rig.settle, *[lambda: tokens.extend(claim(rig, "other"))] * 3)
    [token] = tokens + claim(rig, "other")
    external.resolve(rig.engine, token, result="done")
    assert output(rig, message) == "done"
    assert logged(rig, "extern_expired") == ['the claim of "w" expired']


def test_a_claim_logs_no_expiry_for_an_instance_that_was_cancelled_meanwhile(rig, monkeypatch):
    def grant_and_cancel(*args, **options):
        granted = grant(*args, **options)
        lifecycle.cancel(rig.engine, instance_uuid(message.instance_id))
        return granted

    message, grant = park(rig), waits.grant_oldest
    let_claims_expire(rig, 1)
    monkeypatch.setattr(waits, "grant_oldest", grant_and_cancel)
    assert claim(rig, "other") == []
    assert rig.events(message)[-1] == "inst_cancelled"


def test_an_expired_task_keeps_its_place_among_those_granted_together(rig):
    first = park(rig)
    let_claims_expire(rig, 1)
    second = park(rig)
    park(rig)
    granted = [token.partition(".")[0] for token in claim(rig, limit=2)]
    assert granted == [first.instance_id, second.instance_id]


def test_after_ten_expiries_the_task_is_offered_less_often_and_holds_up_no_other(rig):
    message = park(rig)
    let_claims_expire(rig, 10)
    assert claim(rig) == []
    counted = rig.engine.counts.take()
    assert (counted[CLAIMS_EXPIRED, "p", ""], counted[OFFERS_DELAYED, "p", ""]) == (10, 1)
    wait = why(rig, message)
    assert "10 claims in a row have expired" in wait["detail"]
    assert logged(rig, "extern_expired")[-1].endswith(f"not offered again until {wait['until']}")

    other = park(rig)
    assert [token.partition(".")[0] for token in claim(rig, lease_ms=10**6)] == [other.instance_id]
    rig.settle()
    rig.advance_clock(seconds=10)
    rig.outbox.topics.clear()
    rig.settle()
    assert offer_topic("p", "ask") in rig.outbox.topics

    let_claims_expire(rig, 1)
    rig.advance_clock(seconds=10)
    assert claim(rig) == []
    assert signal(rig, message, "by hand")
    assert output(rig, message) == "by hand"


def test_a_holder_that_comes_back_keeps_its_claim_and_a_new_wait_counts_from_zero(rig):
    rig.define("tasks: [{id: ask, action: {type: external}, switch: $ask}]")
    [message] = rig.start()
    rig.settle()
    let_claims_expire(rig, 9)
    [token] = claim(rig, lease_ms=1000)
    rig.advance_clock(seconds=1)
    rig.settle()
    assert renew(rig, token) == "renewed"
    rig.advance_clock(seconds=30)
    assert claim(rig, "other") == []

    external.resolve(rig.engine, token)
    rig.settle()
    assert "expired" not in why(rig, message)["detail"]
    let_claims_expire(rig, 2)
    assert logged(rig, "extern_expired")[-1] == 'the claim of "w" expired'


def test_a_crash_is_logged_once_and_explained_until_the_next_claim(rig):
    message = park(rig)
    [token] = claim(rig)
    for text in ("KeyError: 'iban'", "said again"):
        external.report_crash(rig.engine, token, text)
    assert logged(rig, "extern_crashed") == ["KeyError: 'iban'"]
    assert claim(rig, "other") == []
    for reason in ("external_claimed", "external_unclaimed"):
        wait = why(rig, message)
        assert (wait["reason"], "KeyError: 'iban'" in wait["detail"]) == (reason, True)
        rig.advance_clock(minutes=1)

    assert claim(rig, "other")
    detail = why(rig, message)["detail"]
    assert ("KeyError" in detail, "1 claim has expired" in detail) == (False, True)
    with pytest.raises(Conflict, match="replaced"):
        external.report_crash(rig.engine, token, "late")


def test_a_crash_shows_no_secret_of_its_instance(rig):
    rig.engine.environ["GENROC_P_KEY"] = "sk-config"
    rig.define("""
        config_schema: {type: object, properties: {key: {type: string, secret: true}}}
        input_schema: {type: object, properties: {pin: {type: integer, secret: true}},
                       required: [pin]}
        tasks:
          - id: ask
            action: {type: external, input: {twice: "$: input.pin * 2", key: "$: config.key"}}
            switch: end
    """)
    [message] = rig.start(input={"pin": 4321})
    rig.settle()
    external.report_crash(rig.engine, *claim(rig), "ValueError: 4321, 8642 and sk-config")
    assert logged(rig, "extern_crashed") == ["ValueError: ***, *** and ***"]
    assert "ValueError: ***, *** and ***" in why(rig, message)["detail"]


@pytest.mark.parametrize(
    ("reported", "stored"),
    [
        ("no postgres://app:p@ss@db/x", "no postgres://***@db/x"),
        ("401 for url: /pay?key=abc&n=1 (twice)", "401 for url: /pay?key=***&n=*** (twice)"),
        ("a\x00b", "a\ufffdb"),
        ("é" * MAX_CRASH_BYTES, "é" * (MAX_CRASH_BYTES // 2)),
        ("x" * (MAX_CRASH_BYTES - 4) + "opensesame", "x" * (MAX_CRASH_BYTES - 4) + "***"),
    ],
    ids=["login", "query", "nul", "long", "secret at the cut"],
)
def test_a_report_is_scrubbed_and_then_cut(reported, stored):
    assert crash_text(reported, Scrubber(["opensesame"])) == stored
