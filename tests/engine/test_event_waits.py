"""Events and the waits that they answer, on a real database, with their races."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict, Invalid, NotFound
from stepwell_engine.operations import external, inbox, lifecycle, repairs, steps, why
from stepwell_engine.operations.events import post_event
from stepwell_engine.pages import PageRequest
from stepwell_engine.store import events as store
from stepwell_engine.store.waits import TaskFilter
from tests.support.engine import as_json
from tests.support.waiting import wait_until

WAITS = """
input_schema: {type: string}
tasks:
  - id: paid
    action:
      type: external
      event: {name: [ok, bad], key: "$: input"}
      result_schema: {type: integer}
    output: ["$: self.event", "$: self.result"]
    switch: end
output: "$: outputs.paid"
"""
TIMED = WAITS.replace("    switch:", "    timeout: 1h\n    switch:")


def start(rig, key="k"):
    [message] = rig.start(input=key)
    rig.work(message)
    return message


def first_step(rig, key="k"):
    """An instance's first step, decided and not yet committed."""
    [message] = rig.start(input=key)
    return message, rig.decide(*rig.claim(message))


def post(rig, data, name="ok", key="k", **more):
    return post_event(rig.engine, name, key, data=data, **more)


def output(rig, message):
    rig.settle()
    return rig.get(message)["context"].get("output")


def unread(rig):
    return rig.sql("SELECT count(*) FROM stepwell.events")[0][0]


def uuid(message):
    return UUID(message.instance_id)


def test_an_event_answers_only_the_oldest_wait_with_its_name_and_key(rig):
    rig.define(WAITS)
    other, older, newer = start(rig, "other"), start(rig), start(rig)

    assert post(rig, 0, name="unrelated").buffered
    first = post(rig, 1, name="bad", id="e", actor="bank")
    assert as_json(first) == {
        "delivered": True,
        "buffered": False,
        "instance_id": older.instance_id,
    }
    assert as_json(post(rig, 9, name="bad", id="e")) == as_json(first) | {"replayed": True}
    assert post(rig, 2).instance_id == newer.instance_id
    assert post(rig, 3).buffered
    assert [output(rig, one) for one in (other, older, newer)] == [None, ["bad", 1], ["ok", 2]]
    assert rig.sql("SELECT meta FROM stepwell.logs WHERE data = '1'") == [
        ('{"event":"bad","id":"e","actor":"bank"}',)
    ]


def test_new_waits_take_the_oldest_unread_events_of_any_name_but_no_expired_one(rig):
    rig.define(WAITS)
    post(rig, 0, ttl_ms=1000)
    post(rig, 1, name="bad")
    post(rig, 2)
    rig.advance_clock(seconds=1)
    messages = rig.start(input="k", count=3)
    rig.work(*messages)
    assert [output(rig, one) for one in messages] == [["bad", 1], ["ok", 2], None]


def test_a_wait_that_begins_past_its_deadline_still_takes_an_unread_event(rig):
    rig.define(TIMED.replace("1h", "{until: '2001-01-01T00:00:00Z'}"))
    post(rig, 1)
    lucky, late = start(rig), start(rig)
    assert output(rig, lucky) == ["ok", 1]
    assert rig.get(late)["error_code"] == "external.timeout"


def test_the_wait_is_not_work_for_anyone_and_why_explains_it(rig):
    rig.define(WAITS)
    message = start(rig)
    lifecycle.pause(rig.engine, uuid(message))
    lifecycle.resume(rig.engine, uuid(message))

    assert external.list_tasks(rig.engine, TaskFilter(), PageRequest()).items == []
    assert external.claim(rig.engine, TaskFilter(), worker_id="w", limit=1, lease_ms=1000) == []
    with pytest.raises(NotFound, match="waits for an event"):
        inbox.get_waiting(rig.engine, message.instance_id)
    with pytest.raises(Conflict, match="waits for an event"):
        external.resolve(rig.engine, f"{message.instance_id}.1", result=1)
    [wait] = why.explain(rig.engine, uuid(message)).waits
    assert (wait.reason, wait.event_names, wait.event_key) == ("event", ["ok", "bad"], "k")
    assert wait.detail == 'It waits for the event "ok" or "bad" with the key "k".'


def test_a_key_made_from_a_secret_matches_and_is_never_shown(rig):
    secret = WAITS.replace("{type: string}", "{type: string, secret: true}")
    rig.define(secret.replace('key: "$: input"', 'key: "pay-${ input }"'))
    message = start(rig, "hunter22")
    explanation = why.explain(rig.engine, uuid(message))
    assert "a secret key" in explanation.waits[0].detail

    stored = [rig.sql(f"SELECT * FROM stepwell.{table}") for table in ("waits", "event_waits")]
    assert post(rig, 1, key="pay-hunter22").delivered
    assert output(rig, message) == ["ok", 1]
    assert "hunter22" not in str([as_json(explanation), stored, rig.sql("TABLE stepwell.logs")])


def test_a_paused_instance_takes_its_event_and_routes_it_on_resume(rig):
    rig.define(WAITS)
    message = start(rig)
    lifecycle.pause(rig.engine, uuid(message))
    assert post(rig, 1).delivered
    assert rig.get(message)["status"] == "paused"
    lifecycle.resume(rig.engine, uuid(message))
    assert output(rig, message) == ["ok", 1]


def test_an_event_that_a_cancel_throws_away_is_used(rig):
    rig.define(WAITS)
    first, second = start(rig), start(rig)
    post(rig, 1)
    lifecycle.cancel(rig.engine, uuid(first))
    assert (output(rig, first), output(rig, second), unread(rig)) == (None, None, 0)


def test_an_instance_past_its_own_timeout_is_passed_over_before_it_is_stopped(rig):
    rig.define(f"{WAITS}timeout: 1h")
    overdue = start(rig)
    rig.advance_clock(hours=1)
    fresh = start(rig)
    assert post(rig, 1).instance_id == fresh.instance_id
    assert post(rig, 2).buffered
    lifecycle.stop_timed_out(rig.engine)
    assert rig.get(overdue)["error_code"] == "instance.timeout"


def test_a_signal_or_a_supply_answers_it_under_a_name(rig):
    rig.define(WAITS)
    plain, named, supplied = start(rig), start(rig), start(rig)
    signal = partial(external.signal, rig.engine, named.instance_id, "paid", idempotency_key="s")
    with pytest.raises(Invalid, match='waits for ok, bad, and not "odd"'):
        signal(result=2, event="odd")
    with pytest.raises(Invalid, match="an error has no event"):
        signal(error=external.Error("no", "m"), event="ok")

    external.signal(rig.engine, plain.instance_id, "paid", result=1)
    signal(result=2, event="bad")
    with pytest.raises(Conflict, match="another task or outcome"):
        signal(result=2, event="ok")
    repairs.supply(rig.engine, uuid(supplied), "paid", result=3, event="bad", reason="seen")
    outputs = [output(rig, one) for one in (plain, named, supplied)]
    assert outputs == [["ok", 1], ["bad", 2], ["bad", 3]]
    assert post(rig, 4).buffered


def test_a_buffered_signal_comes_first_and_leaves_the_event_unread(rig):
    rig.define(WAITS)
    post(rig, 1)
    [message] = rig.start(input="k")
    external.signal(rig.engine, message.instance_id, "paid", result=2)
    assert (output(rig, message), unread(rig)) == (["ok", 2], 1)


def test_steps_without_an_event_touch_nothing_of_events(rig):
    rig.define("tasks: [{id: t, action: {type: external}, switch: end}]")
    for table in ("events", "event_waits"):
        rig.sql(f"ALTER TABLE stepwell.{table} RENAME TO hidden_{table}")
    [message] = rig.start()
    rig.work(message)
    external.signal(rig.engine, message.instance_id, "t")
    rig.settle()
    assert rig.get(message)["status"] == "completed"
    for table in ("events", "event_waits"):
        rig.sql(f"ALTER TABLE stepwell.hidden_{table} RENAME TO {table}")


# Races


@contextmanager
def held_after(monkeypatch, name):
    """Stop the first caller of a function of the store once it has run, until the block ends."""
    real, reached, go = getattr(store, name), Event(), Event()

    def held(*arguments, **options):
        result = real(*arguments, **options)
        if not reached.is_set():
            reached.set()
            assert go.wait(20)
        return result

    monkeypatch.setattr(store, name, held)
    try:
        yield partial(wait_until, reached.is_set)
    finally:
        go.set()


def wait_until_blocked(rig):
    query = """
        SELECT pid FROM pg_stat_activity
        WHERE wait_event_type = 'Lock' AND datname = current_database()
    """
    wait_until(lambda: rig.sql(query))


def test_a_wait_that_begins_while_its_event_is_being_kept_takes_it(rig, monkeypatch):
    rig.define(WAITS)
    message, step = first_step(rig)
    with ThreadPoolExecutor() as pool, held_after(monkeypatch, "insert") as until_held:
        posted = pool.submit(post, rig, 1)
        until_held()
        saved = pool.submit(rig.commit, step)
        wait_until_blocked(rig)
    assert posted.result().buffered
    assert saved.result() == [True]
    assert (output(rig, message), unread(rig)) == (["ok", 1], 0)


def test_an_event_that_comes_while_its_wait_is_being_saved_answers_it(rig, monkeypatch):
    rig.define(WAITS)
    message, step = first_step(rig)
    with ThreadPoolExecutor() as pool, held_after(monkeypatch, "with_unread") as until_held:
        pool.submit(rig.commit, step)
        until_held()
        posted = pool.submit(post, rig, 1)
        wait_until_blocked(rig)
    assert posted.result().delivered
    assert (output(rig, message), unread(rig)) == (["ok", 1], 0)


def test_a_step_that_is_not_saved_takes_no_event(rig):
    rig.define(WAITS)
    post(rig, 1)
    message, step = first_step(rig)
    lifecycle.cancel(rig.engine, uuid(message))
    assert (rig.commit(step), unread(rig)) == ([False], 1)


@pytest.mark.parametrize("has_next", [True, False])
@pytest.mark.parametrize("end", ["cancel", "timeout", "signal"])
def test_an_event_whose_wait_has_just_ended_goes_on(rig, monkeypatch, end, has_next):
    rig.define(TIMED)
    first = start(rig)
    rig.advance_clock(hours=1)
    following = start(rig).instance_id if has_next else None
    ends = {
        "cancel": lambda: lifecycle.cancel(rig.engine, uuid(first)),
        "timeout": rig.settle,
        "signal": lambda: external.signal(rig.engine, first.instance_id, "paid", result=0),
    }
    with ThreadPoolExecutor() as pool, held_after(monkeypatch, "oldest_wait") as until_held:
        posted = pool.submit(post, rig, 1)
        until_held()
        ends[end]()
    assert (posted.result().instance_id, unread(rig)) == (following, 0 if has_next else 1)


def test_an_event_that_commits_before_the_timeout_stands(rig):
    rig.define(TIMED)
    [message] = rig.start(input="k")
    rig.work(message)
    rig.advance_clock(hours=1)
    [claim] = rig.claim(message._replace(step=1))
    timeout = rig.decide(claim)

    assert post(rig, 1).delivered
    assert rig.commit(timeout) == [False]
    assert rig.commit(rig.decide(steps.reread(rig.engine, claim))) == [True]
    assert output(rig, message) == ["ok", 1]


def test_in_a_crowd_of_waits_and_repeated_events_each_is_used_exactly_once(rig):
    rig.define(WAITS)
    chance = random.Random(5)
    begun = [(n % 6, *first_step(rig, str(n % 6))) for n in range(48)]
    chance.shuffle(begun)
    jobs = [partial(rig.commit, *(one[2] for one in begun[n : n + 3])) for n in range(0, 48, 3)]
    for n in range(60):
        jobs += [partial(post, rig, n, name=chance.choice(["ok", "bad"]), key=n % 6, id=n)] * 2
    chance.shuffle(jobs)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda job: job(), jobs))

    used = [(key, output(rig, message)[1]) for key, message, _ in begun]
    assert all(n % 6 == key for key, n in used)
    left = [int(id) for (id,) in rig.sql("SELECT id FROM stepwell.events")]
    assert sorted([n for _, n in used] + left) == list(range(60))
