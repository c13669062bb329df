"""Events that nothing waits for: their ids, limits, listing and expiry."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.operations import events
from stepwell_engine.operations.events import list_events, post_event, prune_events
from stepwell_engine.operations.metrics import read_metrics
from stepwell_engine.pages import PageRequest
from stepwell_schema.definition.events import MAX_TTL_MS
from tests.support.engine import as_json

KEPT = {"delivered": False, "buffered": True}
DAY_MS = 86_400_000


def unread(rig, **filters):
    page = list_events(rig.engine, PageRequest(order="asc"), **filters)
    return [(event.name, event.key) for event in page.items]


def test_unread_events_are_listed_by_name_and_key_without_their_data(rig):
    for name, key in [("paid", "a"), ("paid", 7), ("lost", "7"), ("paid", Decimal("7.0"))]:
        assert as_json(post_event(rig.engine, name, key, data="hidden")) == KEPT

    assert unread(rig) == [("paid", "a"), ("paid", "7"), ("lost", "7"), ("paid", "7")]
    assert unread(rig, name="lost") == [("lost", "7")]
    assert unread(rig, key="a") == [("paid", "a")]
    assert unread(rig, name="paid", key="7") == [("paid", "7")] * 2
    first = list_events(rig.engine, PageRequest(limit=2), key="7")
    rest = list_events(rig.engine, PageRequest(after=first.page.after), key="7")
    assert [event.name for event in first.items + rest.items] == ["paid", "lost", "paid"]
    assert "hidden" not in str(as_json(first))


def test_an_id_counts_once_for_each_name(rig):
    post_event(rig.engine, "paid", "a", id=1)
    assert as_json(post_event(rig.engine, "paid", "b", id="1")) == KEPT | {"replayed": True}
    assert as_json(post_event(rig.engine, "lost", "c", id="1")) == KEPT
    assert unread(rig) == [("paid", "a"), ("lost", "c")]


def test_of_posts_that_race_with_one_id_only_one_counts(rig):
    with ThreadPoolExecutor(6) as pool:
        posts = [pool.submit(post_event, rig.engine, "paid", n, id=n // 6) for n in range(60)]
    assert sum(not post.result().replayed for post in posts) == 10
    assert rig.sql("SELECT count(*), count(DISTINCT id) FROM stepwell.events") == [(10, 10)]


@pytest.mark.parametrize(("ttl_ms", "days"), [(1000, 7), (None, 7), (30 * DAY_MS, 30)])
def test_an_id_is_remembered_for_a_week_or_its_longer_life(rig, ttl_ms, days):
    post_event(rig.engine, "paid", "a", id="e", ttl_ms=ttl_ms)
    rig.advance_clock(days=days, minutes=-1)
    prune_events(rig.engine)
    assert post_event(rig.engine, "paid", "a", id="e").replayed
    rig.advance_clock(minutes=1)
    assert not post_event(rig.engine, "paid", "a", id="e").replayed
    assert post_event(rig.engine, "paid", "a", id="e").replayed


def test_expired_events_are_hidden_then_deleted_and_counted(rig, monkeypatch):
    monkeypatch.setattr(events, "PRUNED_AT_ONCE", 2)
    for key in "abc":
        post_event(rig.engine, "paid", key, id=key)
    post_event(rig.engine, "paid", "lasting", id="d", ttl_ms=MAX_TTL_MS)
    rig.advance_clock(days=7)

    assert unread(rig) == [("paid", "lasting")]
    assert [prune_events(rig.engine) for _ in range(3)] == [True, False, False]
    for table in ("events", "event_ids"):
        assert rig.sql(f"SELECT id FROM stepwell.{table}") == [("d",)]
    assert read_metrics(rig.engine).totals == {("events_expired", "", ""): 3}


def test_unusable_parts_are_refused(rig):
    for given, message in [
        ({"name": ""}, "name: must not be empty"),
        ({"name": 5}, "name: must be a string, not"),
        ({"name": "a\nb"}, "name: has a control character"),
        ({"key": None}, "key: must be a string or an integer, not null"),
        ({"key": True}, "key: must be a string or an integer, not boolean"),
        ({"key": Decimal("1.5")}, "key: must be a string or an integer, not number"),
        ({"key": "k" * 256}, "key: is longer than the limit of 255"),
        ({"id": ""}, "id: must not be empty"),
        ({"id": "\x00"}, "id: has a control character"),
        ({"data": "é" * 2**19}, "data: is larger than the limit of 1 MiB"),
        ({"ttl_ms": MAX_TTL_MS + 1}, "ttl_ms: must be from 1"),
        ({"ttl_ms": -1}, "ttl_ms: must be from 1"),
    ]:
        with pytest.raises(Invalid, match=message):
            post_event(rig.engine, **{"name": "paid", "key": "a"} | given)
    assert unread(rig) == []


def test_unread_events_are_limited_and_a_refusal_does_not_use_up_the_id(rig, monkeypatch):
    monkeypatch.setattr(events, "MAX_UNREAD_PER_KEY", 2)
    monkeypatch.setattr(events, "MAX_UNREAD", 3)
    post_event(rig.engine, "paid", "a", ttl_ms=DAY_MS)
    post_event(rig.engine, "paid", "a")
    with pytest.raises(Conflict, match='limit of 2 unread "paid" events have this key'):
        post_event(rig.engine, "paid", "a", id="e")
    rig.advance_clock(days=1)
    assert as_json(post_event(rig.engine, "paid", "a", id="e")) == KEPT

    rig.sql("ANALYZE stepwell.events")
    with pytest.raises(Conflict, match="limit of 3 events are unread"):
        post_event(rig.engine, "paid", "b")
