"""The queue of a rate limit, and what the machine does about limits and Retry-After."""

import heapq
import random
from collections import Counter
from datetime import timedelta
from hashlib import sha256
from itertools import pairwise

import pytest

from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.pacing import (
    LEAD,
    MAX_COOLDOWN,
    Cooldown,
    Deferred,
    RateQueue,
    TurnRequest,
)
from stepwell_schema.checker import check_types
from stepwell_schema.definition import read_definition
from tests.support.machine import NOON, Driver, document, response

MS = timedelta(milliseconds=1)
SPACING = 250 * MS
KEY = sha256(b"k:a").hexdigest()


def play(arrivals, *, spacing=SPACING, delay=lambda who, at: timedelta(), holds=()):
    """Who was sent when, and how often each asked. `delay` makes a wake-up late."""
    queue, sent, asked = RateQueue(NOON, NOON), [], Counter()
    events = [(at, who, None) for who, at in enumerate(arrivals)]
    events += [(at, -1, until) for at, until in holds]
    heapq.heapify(events)
    while events:
        now, who, ticket = heapq.heappop(events)
        if who < 0:
            queue.cool_down(Cooldown("k", ticket), now)
            continue
        asked[who] += 1
        answer = queue.ask(TurnRequest("k", spacing, ticket), now)
        if isinstance(answer, Deferred):
            heapq.heappush(events, (answer.until + delay(who, answer.until), who, answer.ticket))
        else:
            sent.append((now + answer, who))
    return [who for _, who in sent], [at for at, _ in sent], asked


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def test_a_long_line_is_served_in_order_at_the_full_rate_with_one_wake_up_each():
    rng = random.Random(1)
    order, times, asked = play([NOON] * 2000, delay=lambda *_: rng.randrange(20) * MS)
    assert order == list(range(2000))
    assert min(gaps(times)) >= SPACING
    assert times[-1] - NOON < 1999 * SPACING + 40 * MS
    assert max(asked.values()) == 2


def test_an_idle_key_saves_up_no_burst():
    _, times, _ = play([NOON] + [NOON + timedelta(hours=1)] * 3)
    assert gaps(times)[1:] == [SPACING] * 2


def test_after_an_outage_the_line_goes_on_in_order_with_no_burst():
    back = NOON + timedelta(seconds=10)
    order, times, asked = play([NOON] * 100, delay=lambda _, at: max(back - at, timedelta()))
    assert order == list(range(100))
    assert (times[1], set(gaps(times)[1:])) == (back, {SPACING})
    assert max(asked.values()) == 3


def test_waiters_that_come_back_in_any_order_keep_theirs():
    rng, back = random.Random(1), NOON + timedelta(seconds=3)

    def delay(_, at):
        return back - at + rng.randrange(5) * MS if at < back else 0 * MS

    assert play([NOON] * 40, delay=delay)[0] == list(range(40))


def test_late_wake_ups_cost_little_of_a_high_rate_or_of_its_order():
    rng = random.Random(1)
    order, times, _ = play([NOON] * 3000, spacing=5 * MS, delay=lambda *_: rng.randrange(50) * MS)
    assert times[-1] - NOON < 3000 * 5 * MS * 1.1
    assert max(abs(place - who) for place, who in enumerate(order)) < 250


def test_a_waiter_that_is_always_late_is_sent_though_those_ahead_are_gone():
    queue = RateQueue(NOON, NOON)
    *_, answer = [queue.ask(TurnRequest("k", SPACING, None), NOON) for _ in range(50)]
    for _ in range(2):
        answer = queue.ask(TurnRequest("k", SPACING, answer.ticket), answer.until + 900 * MS)
    assert answer == 0 * MS


def test_one_that_missed_its_turn_goes_to_the_back_and_delays_nobody():
    late = iter([timedelta(seconds=2)])
    order, times, _ = play(
        [NOON] * 20, delay=lambda who, _: next(late, 0 * MS) if who == 1 else 0 * MS
    )
    assert order == [0, *range(2, 20), 1]
    assert times[-1] == NOON + 20 * SPACING


def test_a_hold_keeps_back_waiters_and_newcomers_in_their_order():
    until = NOON + timedelta(seconds=30)
    arrivals = [NOON] * 5 + [NOON + timedelta(seconds=1)]
    order, times, _ = play(arrivals, holds=[(NOON + 10 * MS, until), (NOON + 20 * MS, until)])
    assert order == list(range(6))
    assert times[1:] == [until + n * SPACING for n in range(5)]


@pytest.mark.parametrize("seed", range(30))
def test_whatever_happens_all_are_sent_spaced_and_never_during_a_hold(seed):
    rng = random.Random(seed)
    spacing = rng.choice([1, 20, 250, 5000]) * MS
    arrivals = [NOON + rng.randrange(5000) * MS for _ in range(200)]
    start = NOON + rng.randrange(3000) * MS
    end = start + rng.randrange(9000) * MS

    def delay(*_):
        return rng.choice([0, 0, 0, 5, 80, 3000]) * MS

    order, times, asked = play(arrivals, spacing=spacing, delay=delay, holds=[(start, end)])
    assert sorted(order) == list(range(200))
    assert min(gaps(times)) >= spacing
    assert not [at for at in times if start + LEAD < at < end]
    assert asked.total() < 6 * 200


def limited(limit="{key: 'k:${ input }', calls: 3}", more=""):
    return f"""
        input_schema: {{type: string}}
        tasks:
          - id: send
            action: {{type: fetch, url: "http://a.invalid"}}
            rate_limit: {limit}
            switch: end
            {more}
    """


def test_a_deferred_attempt_has_not_begun_and_asks_again_with_its_ticket():
    driver = Driver(limited(more="only_once: true"), "a")
    assert driver.decide().turn_request == TurnRequest(KEY, timedelta(microseconds=333_334), None)
    driver.step(Deferred(NOON + SPACING, KEY, ticket=NOON))
    assert (driver.instance.phase, driver.wait_ms) == ("rate_limit", 250)
    assert (driver.instance.retry_count, driver.events) == (0, [])
    assert driver.decide(Woken()).turn_request.ticket == NOON
    assert driver.step(response()).instance.ticket is None


def test_a_computed_key_that_is_too_long_fails_the_instance():
    assert Driver(limited(), "x" * 254).step().ending == ("failed", "engine.expression")


@pytest.mark.parametrize(
    ("status", "header", "wait_ms", "hold"),
    [
        (429, "2", 2000, timedelta(seconds=2)),
        (503, "Mon, 10 May 2027 12:00:30 GMT", 30_000, timedelta(seconds=30)),
        (503, "Mon May 10 12:00:30 2027", 30_000, timedelta(seconds=30)),
        (429, "9" * 400, 60_000, MAX_COOLDOWN),
        (429, "Mon, 10 May 2027 11:00:00 GMT", 10, None),
        (429, "Mon, 99 May 99999999999999999999 12:00:30 GMT", 10, None),
        (429, "-5", 10, None),
        (429, "soon", 10, None),
        (500, "2", 10, None),
    ],
)
def test_retry_after_lengthens_the_retry_and_holds_the_key(status, header, wait_ms, hold):
    rule = "on_error: [{retry: {attempts: 1, delay: 10ms, max_delay: 1m}}]"
    answer = response(status, headers={"retry-after": header})
    driver = Driver(limited(more=rule), "a").step(answer)
    assert (driver.wait_ms, driver.transition.cooldown) == (
        wait_ms,
        hold and Cooldown(KEY, NOON + hold),
    )
    unlimited = Driver(limited("null", rule), "a").step(answer)
    assert (unlimited.wait_ms, unlimited.transition.cooldown) == (wait_ms, None)


def fanning(concurrency):
    action = f"{{type: child_list, name: p, over: [], concurrency: {concurrency}}}"
    return f"tasks: [{{id: t, action: {action}, switch: end}}]"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (limited("{calls: 1}"), "key: is required"),
        (limited("{key: k, calls: 0}"), "at least 1"),
        (limited("{key: k, calls: 1.5}"), "a whole number"),
        (limited("{key: k, calls: 1000001}"), "limit"),
        (limited("{key: k, calls: 1, per: 1d}"), "24h"),
        (limited("{key: k, calls: 1, per: 0}"), "at least 1 ms"),
        (limited("{key: k, calls: 1, per: 745h}"), "limit"),
        (limited("{key: k, calls: 1, per: '$: 5'}"), "cannot be computed"),
        (limited(f"{{key: {'k' * 256}, calls: 1}}"), "255"),
        (limited("{key: '$: 5', calls: 1}"), "must be"),
        (limited().replace('fetch, url: "http://a.invalid"', "external"), "only a fetch"),
        ("tasks: [{id: t, rate_limit: {key: k, calls: 1}, switch: end}]", "only a fetch"),
        (fanning(0), "at least 1"),
        (fanning(1.5), "a whole number"),
        (fanning("\"$: 'two'\""), "must be"),
        (fanning(2).replace("child_list", "child").replace("over", "input"), "unknown key"),
    ],
)
def test_a_mistake_is_refused_at_registration(text, told):
    definition, problems = read_definition(document(text))
    (problem,) = problems or check_types(definition, lambda ref: None)
    assert told in str(problem)
