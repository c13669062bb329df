import pytest

from stepwell_workers.duties.health import STUCK_AFTER_S, Vitals, verdict

LONG = STUCK_AFTER_S + 1
HUNG = {"messages_waiting_s": LONG, "slots_free_s": LONG, "consumer_still_s": LONG}


@pytest.mark.parametrize(
    ("vitals", "reason"),
    [
        ({"loop_still_s": LONG}, "event loop"),
        ({"loop_still_s": LONG, "stopping": True, "reaches_redis": False}, "event loop"),
        (HUNG, "no message was taken"),
        (HUNG | {"reaches_postgres": False}, "no message was taken"),
    ],
)
def test_a_worker_that_makes_no_progress_is_told_why(vitals, reason):
    status, body = verdict(Vitals(**vitals))
    assert (status, body["status"]) == (503, "stuck")
    assert reason in body["reason"]


@pytest.mark.parametrize(
    ("vitals", "differences"),
    [
        ({"loop_still_s": STUCK_AFTER_S}, {}),
        (HUNG | {"messages_waiting_s": 1}, {}),
        (HUNG | {"slots_free_s": 1}, {}),
        (HUNG | {"consumer_still_s": 1}, {}),
        (HUNG | {"stopping": True}, {"status": "stopping"}),
        (HUNG | {"reaches_redis": False}, {"redis": "unavailable"}),
        ({"reaches_postgres": False}, {"postgres": "unavailable"}),
    ],
)
def test_a_worker_that_no_restart_would_help_is_healthy(vitals, differences):
    body = {"status": "ok", "postgres": "ok", "redis": "ok"} | differences
    assert verdict(Vitals(**vitals)) == (200, body)
