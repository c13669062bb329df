"""The client's methods for rulesets, against the real API."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

import stepwell
from tests.support.rulesets import mapping, rule


@pytest.fixture(scope="module")
def client(running_stack):
    with stepwell.Client(running_stack.url) as client:
        yield client


def test_a_ruleset_is_put_read_and_listed(client):
    first, second = [rule(mapping("data.n", 1))], [rule(mapping("data.n", 2))]
    put = [client.put_ruleset("fees.eu", first), client.put_ruleset("fees.eu", iter(first))]
    put.append(
        client.put_ruleset("fees.eu", second, error_context_path="data.bad", error_context_limit=3)
    )
    assert [(it.version, it.saved) for it in put] == [(1, True), (1, False), (2, True)]

    old, new = client.get_ruleset("fees.eu", version=1), client.get_ruleset("fees.eu")
    assert (old.rules, old.error_context_path, old.error_context_limit) == (first, None, None)
    assert (new.rules, new.error_context_path, new.error_context_limit) == (second, "data.bad", 3)
    assert [it.version for it in client.list_rulesets(name="fees.eu")] == [2, 1]
    assert [it.version for it in client.list_rulesets(name="fees.eu", order="asc")] == [1, 2]
    assert list(client.list_rulesets(created_after=datetime.now(UTC) + timedelta(hours=1))) == []


def test_evaluate_sends_every_part_of_the_message(client):
    parse = {"name": "parse_json", "input": {"source": "payload", "target": "order"}}
    total = mapping("data.total", {"*": [{"var": "data.order.price"}, {"var": "metadata.count"}]})
    rules = [
        rule(parse, total, channel="web", rollout={"bucket_start": 0, "bucket_end": 1}),
        rule(mapping("data.late", 1), channel="web", rollout={"bucket_start": 1, "bucket_end": 9}),
        rule(mapping("data.shop", 1), channel="shop"),
    ]
    client.put_ruleset("totals", rules)
    client.put_ruleset("totals", [rule(mapping("data.newer", 1))])

    message = {"payload": {"price": 2.5}, "data": {"id": 7}, "metadata": {"count": 3}}
    run = client.evaluate("totals", **message, channel="web", bucket=0, version=1, trace=True)
    assert (run.name, run.version, run.outcome, run.errors) == ("totals", 1, "ok", [])
    assert run.data == {"id": 7, "order": {"price": Decimal("2.5")}, "total": Decimal("7.5")}
    assert [entry["result"] for entry in run.trace] == ["executed", "executed", "skipped"]
    assert (client.evaluate("totals").data, client.evaluate("totals").trace) == ({"newer": 1}, None)


def test_a_run_that_failed_or_replaced_its_data_is_returned(client):
    client.put_ruleset("odd", [rule(mapping("data", 5), mapping("temp_data.x", {"throw": "no"}))])
    run = client.evaluate("odd")
    assert (run.outcome, run.data) == ("error", 5)


def test_refusals_are_raised(client):
    with pytest.raises(stepwell.NotFound):
        client.evaluate("unheard-of")
    with pytest.raises(stepwell.Invalid, match="brackets"):
        client.put_ruleset("single", rule(mapping("data.n", 1)))
    with pytest.raises(stepwell.Invalid, match=r"rules\[0\]\.tasks"):
        client.put_ruleset("empty", [rule()])
