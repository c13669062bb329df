"""The queue of a rate limit, and what the machine does about limits and Retry-After."""

import heapq
import random
from collections import Counter, defaultdict
from datetime import timedelta
from hashlib import sha256
from itertools import pairwise

import pytest
from msgspec.structs import replace

from stepwell_engine.machine import sleepers
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.pacing import (
    LEAD,
    MAX_COOLDOWN,
    Cooldown,
    Deferred,
    RateQueue,
    TurnRequest,
)
from stepwell_engine.machine.state import Instance
from stepwell_schema.checker import check_types
from stepwell_schema.definition import read_definition
from tests.support.machine import NOON, Driver, document, response

MS = timedelta(milliseconds=1)
SPACING = 250 * MS
HOLD = -1
SLEEPER = Instance(id="", root_id="", process="p", version=1, created_at=NOON, task="t", pool="")
KEY = sha256(b"k:a").hexdigest()


def play(arrivals, *, spacing=SPACING, delay=lambda who, at: 0 * MS, holds=(), priorities=None):
    """Who was sent when, and how often each asked. `delay` makes a wake-up late, or loses it.

    `spacing` may be a list, with one for each arrival. Sleepers are looked after every 100 ms.
    """
    queue, sent, asked, asleep = RateQueue.new("k", NOON), [], Counter(), defaultdict(list)
    spacings = spacing if isinstance(spacing, list) else [spacing] * len(arrivals)
    events = [(at, who, None) for who, at in enumerate(arrivals)]
    events += [(at, HOLD, until) for at, until in holds]
    heapq.heapify(events)
    called_at = NOON

    def defer(who, until, ticket):
        if until is None:
            heapq.heappush(asleep[priorities[who] if priorities else "normal"], (ticket, who))
        elif (late := delay(who, until)) is not None:
            heapq.heappush(events, (until + late, who, ticket))

    def call(now):
        turns = queue.count_near_turns(now)
        first = [
            replace(SLEEPER, id=who, ticket=ticket, priority=level)
            for level, heap in asleep.items()
            for ticket, who in [heapq.heappop(heap) for _ in range(min(turns, len(heap)))]
        ]
        after = {one.instance.id: one.instance for one in sleepers.call(queue, first, turns, now)}
        for one in (after.get(one.id, one) for one in first):
            defer(one.id, one.due_at, one.ticket)
        queue.has_sleepers = any(asleep.values())

    while events or queue.has_sleepers:
        call_at = queue.call_at and max(queue.call_at, called_at + 100 * MS, queue.seen_at)
        if call_at and (not events or call_at < events[0][0]):
            call(called_at := call_at)
            continue
        now, who, ticket = heapq.heappop(events)
        if who == HOLD:
            queue.cool_down(Cooldown("k", ticket - now), now)
            continue
        asked[who] += 1
        answer = queue.ask(TurnRequest("k", spacings[who], ticket), now)
        if isinstance(answer, Deferred) and answer.until and answer.until - now <= 100 * MS:
            heapq.heappush(events, (answer.until - LEAD / 2, who, answer.ticket))
        elif isinstance(answer, Deferred):
            defer(who, answer.until, answer.ticket)
        else:
            sent.append((now + answer, who))
    return [who for _, who in sent], [at for at, _ in sent], asked


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def test_a_long_line_is_served_in_order_at_the_full_rate_with_few_questions():
    rng = random.Random(1)
    order, times, asked = play([NOON] * 2000, delay=lambda *_: rng.randrange(20) * MS)
    assert order == list(range(2000))
    assert min(gaps(times)) >= SPACING
    assert times[-1] - NOON < 1999 * SPACING + 40 * MS
    assert max(asked.values()) == 3


def test_an_idle_key_saves_up_no_burst():
    _, times, _ = play([NOON] + [NOON + timedelta(hours=1)] * 3)
    assert gaps(times)[1:] == [SPACING] * 2


def test_after_an_outage_the_queue_goes_on_with_no_burst():
    back = NOON + timedelta(seconds=10)
    order, times, asked = play([NOON] * 100, delay=lambda _, at: max(back - at, timedelta()))
    assert order == list(range(100))
    assert (times[1], min(gaps(times)[1:])) == (back, SPACING)
    assert times[-1] <= back + 98 * SPACING + 200 * MS
    assert max(asked.values()) <= 4


def test_waiters_that_come_back_in_any_order_keep_nearly_theirs():
    rng, back = random.Random(1), NOON + timedelta(seconds=3)

    def delay(_, at):
        return back - at + rng.randrange(5) * MS if at < back else 0 * MS

    order = play([NOON] * 40, delay=delay)[0]
    assert max(abs(place - who) for place, who in enumerate(order)) <= 3


def test_late_wake_ups_cost_little_of_a_high_rate_or_of_its_order():
    rng = random.Random(1)
    order, times, _ = play([NOON] * 3000, spacing=5 * MS, delay=lambda *_: rng.randrange(50) * MS)
    assert times[-1] - NOON < 3000 * 5 * MS * 1.1
    assert max(abs(place - who) for place, who in enumerate(order)) < 250


def test_a_waiter_that_is_always_late_is_sent_though_those_ahead_are_gone():
    order, _, asked = play([NOON] * 50, delay=lambda who, _: 900 * MS if who == 49 else None)
    assert (order, asked[49]) == ([0, 49], 2)


@pytest.mark.parametrize("spacing_ms", [10, 250, 1000, 2000, 3_600_000])
def test_workers_that_are_far_behind_send_everything_within_the_rate(spacing_ms):
    spacing, behind = spacing_ms * MS, timedelta(seconds=5)
    count = max(behind * 4 // spacing, 10)
    order, times, _ = play([NOON] * count, spacing=spacing, delay=lambda *_: behind)
    assert (len(order), min(gaps(times)) >= spacing) == (count, True)
    assert times[-1] - NOON < count * (2 * spacing + behind * (spacing_ms >= 1000)) + 3 * behind


def test_one_that_missed_its_turn_takes_the_next_that_is_free():
    late = iter([timedelta(seconds=2)])
    order, times, _ = play(
        [NOON] * 20, delay=lambda who, _: next(late, 0 * MS) if who == 1 else 0 * MS
    )
    assert order == [0, *range(2, 11), 1, *range(11, 20)]
    assert times[-1] == NOON + 20 * SPACING


def test_the_newest_rate_holds_for_all_whether_faster_or_slower():
    day, later = timedelta(days=1), NOON + timedelta(seconds=5)
    order, times, _ = play([NOON] * 10 + [later], spacing=[day] * 10 + [10 * MS])
    assert (order, set(gaps(times)[1:])) == (list(range(11)), {10 * MS})
    assert times[1] <= later + 100 * MS

    _, times, _ = play([NOON] * 600 + [later], spacing=[10 * MS] * 600 + [day])
    assert set(gaps([at for at in times if at > later + LEAD])) == {day}


def test_a_faster_rate_does_not_lift_a_hold():
    until, later = NOON + timedelta(seconds=30), NOON + timedelta(seconds=5)
    spacing = [timedelta(days=1), timedelta(days=1), MS]
    _, times, _ = play([NOON, NOON, later], spacing=spacing, holds=[(NOON + MS, until)])
    assert times == [NOON, until, until + MS]


def test_priority_orders_the_queue_and_starves_no_level():
    priorities = ["high"] + ["low"] * 30 + ["normal"] * 30 + ["high"] * 30
    order, _, _ = play([NOON] * 91, spacing=1000 * MS, priorities=priorities)
    assert "".join(priorities[who][0] for who in order[1:21]) == "hhhhnhhhnl" * 2
    for level in ("high", "normal", "low"):
        served = [who for who in order if priorities[who] == level]
        assert (served, len(served) >= 30) == (sorted(served), True)


def test_a_step_back_of_the_clock_keeps_what_is_left_of_the_wait():
    queue, hour = RateQueue.new("k", NOON), timedelta(hours=1)
    queue.ask(TurnRequest("k", hour, None), NOON)
    first = queue.ask(TurnRequest("k", hour, None), NOON + hour / 4)
    back = NOON - 100 * hour
    assert queue.ask(TurnRequest("k", hour, None), back).ticket > first.ticket
    assert queue.free_at == back + hour * 3 / 4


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
    assert driver.decide().turn_request == TurnRequest(
        KEY, timedelta(microseconds=333_334), None, "p", "send"
    )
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
        hold and Cooldown(KEY, hold),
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
