"""How the rules of one task count their retries, and how long they wait."""

from tests.support.machine import Driver, response

DAY_MS = 86_400_000


def retrying(*rules):
    action = "{type: fetch, url: 'http://shop.invalid'}"
    return Driver(
        f"tasks: [{{id: t, action: {action}, on_error: [{', '.join(rules)}], switch: end}}]"
    )


def test_each_rule_counts_its_own_retries_and_follows_its_own_curve():
    run = retrying("{code: [http.429], retry: 5}", "{code: [http.5%], retry: 1}")
    waits = [run.step(response(status)).wait_ms for status in (429, 429, 503, 429)]
    assert (waits, run.instance.retry_count) == ([1000, 2000, 1000, 4000], 4)
    assert run.step(response(503)).ending == ("failed", "http.503")


def test_retries_that_were_stored_as_one_count_are_spent_for_every_rule():
    run = retrying("{code: [http.429], retry: 5}", "{code: [http.5%], retry: 2}")
    run.instance.retry_count = 2
    assert run.step(response(429)).wait_ms == 4000
    assert run.step(response(503)).ending == ("failed", "http.503")


def test_retry_after_is_honoured_up_to_a_day_unless_the_rule_has_a_cap():
    def wait_ms(retry, seconds):
        busy = response(429, headers={"retry-after": str(seconds)})
        return retrying(f"{{retry: {retry}}}").step(busy).wait_ms

    assert wait_ms(1, 3600) == 3_600_000
    assert wait_ms(1, 10**7) == DAY_MS
    assert wait_ms("{attempts: 1, max_delay: 1m}", 3600) == 60_000
    assert wait_ms("{attempts: 1, max_delay: 48h}", 10**7) == 2 * DAY_MS
