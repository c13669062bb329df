"""External tasks on real Postgres, with a clock that the test moves."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from stepwell_engine.errors import Conflict, Invalid, NotFound
from stepwell_engine.machine import signals
from stepwell_engine.operations import external, steps
from stepwell_engine.operations.external import Error
from stepwell_engine.operations.waiting import topics_to_rouse
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.waits import TaskFilter, grant_query
from stepwell_engine.wake_ups import offer_topic
from tests.support.engine import as_json
from tests.support.waiting import wait_until

ANY = TaskFilter()


def define(rig, more="", *, name="p", task="ask"):
    """The output is the result, or the code of the error."""
    rig.define(f"""
        name: {name}
        input_schema: {{}}
        tasks:
          - {{id: {task}, on_error: [{{goto: end}}], switch: end, {more}
              action: {{type: external, input: "$: input", result_schema: {{type: string}},
                        raises: {{busy: null, heavy: {{type: integer}}}}}}}}
        output: "$: outputs.{task} ?? error.code"
    """)


def park(rig, more="", *, count=1):
    define(rig, more)
    messages = rig.start(count=count)
    rig.work(*messages)
    return messages if count > 1 else messages[0]


def claim(rig, worker="w", *, keep=ANY, limit=1, lease_ms=60_000):
    items = as_json(
        external.claim(rig.engine, keep, worker_id=worker, limit=limit, lease_ms=lease_ms)
    )
    return [item["token"] for item in items]


def renew(rig, token, worker="w", lease_ms=60_000):
    lists = as_json(external.renew(rig.engine, [token], worker_id=worker, lease_ms=lease_ms))
    return next(name for name, tokens in lists.items() if tokens)


def signal(rig, message, result, task="ask"):
    return as_json(external.signal(rig.engine, message.instance_id, task, result=result))[
        "delivered"
    ]


def accepted(rig, token, result):
    try:
        external.resolve(rig.engine, token, result=result)
    except Conflict:
        return False
    return True


def output(rig, message):
    rig.settle()
    return rig.get(message)["context"].get("output")


def together(*works):
    start = Barrier(len(works))

    def run(work):
        start.wait()
        return work()

    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(run, works))


# Claims


@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        (ANY, ["p a", "q a", "p b"]),
        (TaskFilter(process="p"), ["p a", "p b"]),
        (TaskFilter(task="a"), ["p a", "q a"]),
        (TaskFilter(process="p", task="b"), ["p b"]),
        (TaskFilter(version=2), ["p b"]),
        (TaskFilter(process="p", version=1, task="a"), ["p a"]),
        (TaskFilter(process="nobody"), []),
    ],
)
def test_claims_and_the_listing_take_the_same_filters_oldest_first(rig, keep, expected):
    for name, task in [("p", "a"), ("q", "a"), ("p", "b")]:
        define(rig, name=name, task=task)
        rig.work(*rig.start(name, f"{name} {task}"))
    topic = offer_topic(keep.process, keep.task)
    assert topics_to_rouse(rig.engine, [topic]) == ({topic} if expected else set())
    listed = as_json(external.list_tasks(rig.engine, keep, PageRequest(order="asc")))["items"]
    granted = as_json(external.claim(rig.engine, keep, worker_id="w", limit=9, lease_ms=1000))
    assert [item["input"] for item in listed] == expected
    assert [item["external_input"] for item in granted] == expected


@pytest.mark.parametrize(
    ("keep", "index"),
    [
        (ANY, "waits_offered "),
        (TaskFilter(process="p"), "waits_by_process"),
        (TaskFilter(task="ask"), "waits_by_task"),
        (TaskFilter(process="p", task="ask"), "waits_by_both"),
        (TaskFilter(process="p", version=2, task="ask"), "waits_by_version"),
    ],
)
def test_a_claim_walks_the_index_of_its_filter_and_sorts_nothing(rig, keep, index):
    park(rig, count=300)
    rig.sql("ANALYZE stepwell.instances, stepwell.waits")
    params = keep.values() | {"worker": "w", "limit": 1, "lease_ms": 1}
    with rig.engine.database.connection() as connection:
        plan = str(connection.execute("EXPLAIN " + grant_query(keep), params).fetchall())
    assert f"Index Scan using {index}" in plan
    assert "Sort  (" not in plan


def test_a_worker_that_overruns_its_lease_gets_a_new_token_and_only_that_resolves(rig):
    message = park(rig)
    (old,) = claim(rig)
    rig.advance_clock(seconds=61)
    (new,) = claim(rig)
    assert (renew(rig, old), renew(rig, new), renew(rig, new, "other")) == (
        "lost",
        "renewed",
        "lost",
    )
    assert (accepted(rig, old, "old"), accepted(rig, new, "a\x00b")) == (False, True)
    assert output(rig, message) == "a\x00b"


def test_an_expiry_is_announced_and_a_late_worker_can_still_renew(rig):
    park(rig)
    (token,) = claim(rig)
    rig.advance_clock(seconds=61)
    rig.outbox.topics.clear()
    rig.settle()
    assert offer_topic("p", "ask") in rig.outbox.topics
    assert renew(rig, token) == "renewed"
    assert claim(rig, "other") == []


def test_a_renewal_moves_the_timer_either_way(rig):
    message = park(rig, "only_once: true,")
    (token,) = claim(rig)
    renew(rig, token, lease_ms=600_000)
    rig.advance_clock(seconds=61)
    assert output(rig, message) is None
    renew(rig, token, lease_ms=1000)
    rig.advance_clock(seconds=2)
    assert claim(rig) == []
    assert output(rig, message) == "external.lost"


@pytest.mark.parametrize(("lease_ms", "code"), [(60_000, "lost"), (600_000, "timeout")])
def test_of_a_deadline_and_an_only_once_expiry_the_earlier_counts(rig, lease_ms, code):
    message = park(rig, "only_once: true, timeout: 5m,")
    claim(rig, lease_ms=lease_ms)
    rig.advance_clock(hours=1)
    assert output(rig, message) == f"external.{code}"


def test_a_task_past_its_deadline_is_not_granted_but_can_still_be_answered(rig):
    message = park(rig, "timeout: 1m,")
    rig.advance_clock(minutes=2)
    assert claim(rig) == []
    assert signal(rig, message, "just in time")
    assert output(rig, message) == "just in time"


def test_a_deadline_already_past_times_out_without_parking(rig):
    message = park(rig, "timeout: {until: '2001-01-01'},")
    assert rig.events(message)[1:] == ["extern_armed", "extern_timeout", "error_handled"]


# Outcomes


@pytest.mark.parametrize(
    ("outcome", "text"),
    [
        ({"result": 3}, "result validation: "),
        ({"result": "x", "error": Error("busy", "m")}, "not both"),
        ({"error": Error("bussy", "m")}, 'did you mean "busy"'),
        ({"error": Error("busy", "m", 1)}, "no data"),
        ({"error": Error("heavy", "m")}, "error.data"),
    ],
)
def test_a_refused_outcome_leaves_the_claim_as_it_was(rig, outcome, text):
    message = park(rig)
    (token,) = claim(rig)
    with pytest.raises(Invalid, match=text):
        external.resolve(rig.engine, token, **outcome)
    external.resolve(rig.engine, token, error=Error("heavy", "too much", 80))
    assert output(rig, message) == "heavy"
    assert rig.get(message)["context"]["error"]["data"] == 80


@pytest.mark.parametrize("tail", ["x", "01", "1.x", "9" * 40, "1.1"])
def test_a_well_formed_token_that_names_nothing_is_no_fault(rig, tail):
    message = park(rig)
    assert not accepted(rig, f"{message.instance_id}.{tail}", "x")
    assert renew(rig, f"{message.instance_id}.{tail}" + ".1" * ("." not in tail)) == "lost"
    with pytest.raises(NotFound):
        external.resolve(rig.engine, f"\x00.{tail}")


@pytest.mark.parametrize("end", ["release", "expiry", "deadline"])
def test_a_signal_behind_a_claim_answers_when_the_claim_ends(rig, end):
    message = park(rig, "only_once: true, timeout: 5m," if end == "deadline" else "")
    (token,) = claim(rig, lease_ms=60_000 if end == "expiry" else 3_600_000)
    assert not signal(rig, message, "first")
    if end == "release":
        external.release(rig.engine, token)
    else:
        rig.advance_clock(minutes=6)
        assert not signal(rig, message, "second")
    assert claim(rig, "other") == []
    assert output(rig, message) == "first"
    assert rig.sql(
        "SELECT signals, (SELECT count(*) FROM stepwell.signals) FROM stepwell.instances"
    ) == [(None, 0) if end == "release" else ({"ask": 1}, 1)]


LOOP = """
tasks:
  - id: ask
    action: {type: external, result_schema: {type: string}}
    output: "$: (self.previous ?? '') + self.result"
    switch: [{case: "self.result == '.'", goto: end}, {goto: $ask}]
output: "$: outputs.ask"
"""


def test_a_signal_stays_for_the_next_arming_if_the_holder_resolves(rig):
    rig.define(LOOP)
    (message,) = rig.start()
    rig.settle()
    (token,) = claim(rig)
    for text in "bc.":
        signal(rig, message, text)
    assert accepted(rig, token, "a")
    assert output(rig, message) == "abc."
    assert rig.events(message).count("extern_armed") == 1


def test_the_buffer_has_a_limit(rig, monkeypatch):
    monkeypatch.setattr(signals, "MAX_SIGNALS", 2)
    rig.define(LOOP)
    (message,) = rig.start()
    for text in "ab":
        signal(rig, message, text)
    with pytest.raises(Conflict, match="limit"):
        signal(rig, message, "c")


# Races. Each is run once in its worst order, and then many times as it falls.


def test_sixteen_claimers_get_each_of_two_thousand_tasks_once(rig):
    messages = park(rig, count=2000)

    def claimer():
        tokens = []
        while granted := claim(rig, limit=7, lease_ms=3_600_000):
            tokens += granted
        return tokens

    claimed = [token.split(".")[0] for tokens in together(*[claimer] * 16) for token in tokens]
    assert sorted(claimed) == sorted(message.instance_id for message in messages)


def test_a_claim_looks_past_all_the_tasks_that_others_have_locked(rig):
    park(rig, count=250)
    free = park(rig)
    with rig.engine.database.connection() as others, others.transaction():
        others.execute(
            "SELECT FROM stepwell.instances WHERE id <> %s FOR UPDATE", [free.instance_id]
        )
        assert claim(rig) == [f"{free.instance_id}.1.1"]


def test_a_resolve_between_a_timeout_s_decision_and_its_commit_wins(rig):
    message = park(rig, "timeout: 1m,")
    rig.advance_clock(minutes=2)
    (step,) = rig.claim(message._replace(step=1))
    timeout = rig.decide(step)
    assert accepted(rig, f"{message.instance_id}.1", "late")
    assert rig.commit(timeout) == [False]
    rig.commit(rig.decide(steps.reread(rig.engine, step)))
    assert output(rig, message) == "late"


def test_a_claim_never_pairs_a_new_wait_with_the_input_of_the_last(rig):
    rig.define("""
        tasks:
          - {id: a, action: {type: external, input: a}, switch: next}
          - {id: b, action: {type: external, input: b}, switch: end}
    """)
    (message,) = rig.start()
    rig.settle()
    # A clock that stops a claim, after its snapshot and before its row lock, while a lock is held.
    rig.sql("""
        CREATE OR REPLACE FUNCTION stepwell.now() RETURNS timestamptz LANGUAGE plpgsql AS $$
        BEGIN
            IF current_query() LIKE '%claims + 1%' THEN PERFORM pg_advisory_xact_lock(1); END IF;
            RETURN statement_timestamp();
        END $$
    """)
    rig.sql("UPDATE stepwell.waits SET deadline = now() + interval '1 day'")
    with rig.engine.database.connection() as gate, ThreadPoolExecutor(1) as pool:
        with gate.transaction():
            gate.execute("SELECT pg_advisory_xact_lock(1)")
            claiming = pool.submit(
                external.claim, rig.engine, ANY, worker_id="w", limit=1, lease_ms=60_000
            )
            wait_until(lambda: rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
            signal(rig, message, None, task="a")
            rig.settle()
        assert [item.task == item.external_input for item in claiming.result()] in (
            [],
            [True],
        )


def test_resolve_against_timeout_ends_with_one_outcome(rig):
    messages = park(rig, "timeout: 1m,", count=100)
    rig.advance_clock(minutes=2)
    verdicts, _ = together(
        lambda: [accepted(rig, f"{m.instance_id}.1", "yes") for m in messages[::-1]][::-1],
        rig.settle,
    )
    for message, won in zip(messages, verdicts, strict=True):
        assert output(rig, message) == ("yes" if won else "external.timeout")
        outcomes = {"extern_resolved", "extern_timeout"}
        assert sum(event in outcomes for event in rig.events(message)) == 1


def test_resolve_against_a_new_claim_ends_with_one_outcome(rig):
    messages = park(rig, count=100)
    old = claim(rig, limit=100)
    rig.advance_clock(minutes=2)

    def successor():
        won = []
        while granted := claim(rig, "next"):
            assert accepted(rig, granted[0], "new")
            won += granted
        return won

    kept, taken = together(lambda: [t for t in old[::-1] if accepted(rig, t, "old")], successor)
    winners = [(t.split(".")[0], "old") for t in kept] + [(t.split(".")[0], "new") for t in taken]
    assert sorted(winners) == sorted((m.instance_id, output(rig, m)) for m in messages)


def test_a_signal_between_an_arming_s_decision_and_its_commit_is_taken(rig):
    define(rig)
    (message,) = rig.start()
    (step,) = rig.claim(message)
    arming = rig.decide(step)
    assert not signal(rig, message, "early")
    assert rig.commit(arming) == [False]
    rig.commit(rig.decide(steps.reread(rig.engine, step)))
    assert output(rig, message) == "early"


def test_a_signal_that_waited_for_the_lock_judges_the_claim_by_the_time_that_it_got_it(rig):
    message = park(rig)
    claim(rig, lease_ms=1500)
    expired = "SELECT 1 FROM stepwell.waits WHERE claim_expires < stepwell.now()"
    with rig.engine.database.connection() as other, ThreadPoolExecutor(1) as pool:
        with other.transaction():
            other.execute("SELECT FROM stepwell.instances FOR NO KEY UPDATE")
            signalling = pool.submit(signal, rig, message, "yes")
            wait_until(lambda: rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
            wait_until(lambda: rig.sql(expired))
        assert signalling.result()


def test_signals_against_armings_are_each_used_once_and_in_order(rig):
    rig.define(LOOP)
    messages = rig.start(count=8)
    text = "abcdefghijklmno."
    senders_left = list(messages)

    def sender(message):
        try:
            for letter in text:
                signal(rig, message, letter)
        finally:
            senders_left.remove(message)

    def worker():
        while rig.run_due() or senders_left:
            pass

    together(worker, *[lambda message=message: sender(message) for message in messages])
    assert [output(rig, message) for message in messages] == [text] * 8
    assert rig.sql("SELECT id FROM stepwell.signals") == []
