"""What each action does on the virtual clock."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from stepwell.testing import Failure, InvalidTest, Processes
from stepwell_engine.offline import simulation
from tests.support.examples import EXAMPLES

FETCH = """
tasks:
  - id: call
    action:
      type: fetch
      url: http://shop.invalid/a
      body: {price: 0.1}
      result_schema: {type: object, properties: {n: {type: integer, default: 7}}}
    timeout: 10s
    only_once: true
    switch: end
output: "$: outputs.call"
"""
EXTERNAL = """
tasks:
  - id: ask
    action:
      type: external
      result_schema: {type: object, properties: {n: {type: integer, default: 7}}}
      raises: {late: {type: object, properties: {days: {type: integer, default: 3}}}}
    timeout: 30d
    only_once: true
    output: "$: self.result"
    on_error: [{code: [late], goto: $tell}]
    switch: end
  - {id: tell, output: {why: "$: error.message", days: "$: error.data.days"}, switch: end}
output: {asked: "$: outputs.ask", told: "$: outputs.tell"}
"""
RETRYING = """
tasks:
  - id: call
    action: {type: fetch, url: "http://shop.invalid"}
    on_error: [{code: [http.503], retry: {attempts: 3}}]
    switch: end
"""
KID = """
name: kid
input_schema: {type: object, required: [n], properties: {n: {type: integer}}}
tasks:
  - id: call
    action: {type: fetch, url: "http://shop.invalid/${ input.n }"}
    on_error: [{code: [http.409], raise: {code: taken, message: gone}}]
    switch: end
output: "$: input.n * 2"
"""


def fan_out(extra=""):
    return f"""
tasks:
  - id: all
    action:
      type: child_list
      name: kid
      over: "$: map([1, 2, 3, 4], n => {{n: n}})"
      result_schema: {{type: integer}}
      {extra}
    output: "$: self.result"
    switch: end
output: "$: outputs.all"
"""


def seconds(result, task):
    return [request.elapsed.total_seconds() for request in result.requests[task]]


def test_a_fetch_is_recorded_and_its_result_is_conformed(load):
    result = load(FETCH).run("p", outcomes={"call": [{"result": {"more": 1}}]})
    assert (result.status, result.output, result.path) == ("completed", {"n": 7}, ["call"])
    (request,) = result.requests["p.call"]
    assert (request.method, request.url) == ("POST", "http://shop.invalid/a")
    assert request.body == {"price": Decimal("0.1")}
    assert request.headers["content-type"] == "application/json"


def test_a_url_is_escaped_or_refused_as_on_a_worker(load):
    processes = load("""
    input_schema: {type: string}
    tasks: [{id: call, action: {type: fetch, url: "http://shop.invalid/${ input }"}, switch: end}]
    """)
    result = processes.run("p", input="a/b", outcomes={"call": {}})
    assert result.requests["call"][0].url == "http://shop.invalid/a%2Fb"
    result = processes.run("p", input="..", outcomes={"call": {}})
    assert (result.error_code, result.requests["call"]) == ("pre.error", [])


def test_a_result_is_sent_in_the_charset_that_its_headers_declare(load):
    def run(result):
        headers = {"Content-Type": "application/json; charset=iso-8859-15"}
        return processes.run("p", outcomes={"call": {"result": result, "headers": headers}})

    processes = load("""
    tasks:
      - {id: call, action: {type: fetch, url: "http://a.invalid", result_schema: {}}, switch: end}
    output: "$: outputs.call"
    """)
    assert run("5 €").output == "5 €"
    with pytest.raises(InvalidTest, match="charset"):
        run("5 ₹")


@pytest.mark.parametrize(
    ("outcome", "code", "elapsed_s"),
    [
        ({"result": {}, "after": "9s"}, None, 9),
        ({"result": {}, "after": "1h"}, "http.timeout", 10),
        ({"result": {"n": "x"}}, "output.invalid", 0),
        ({}, "output.parse", 0),
        ({"status": 404}, "http.404", 0),
        ({"error": "http.timeout"}, "http.timeout", 10),
        ({"error": "pre.error", "after": "2s"}, "pre.error", 2),
        ({"error": "pre.error", "after": "1h"}, "pre.timeout", 10),
        ({"error": "only_once.interrupted"}, "only_once.interrupted", 0),
    ],
)
def test_a_fetch_ends_as_its_outcome_and_timeout_say(load, outcome, code, elapsed_s):
    result = load(FETCH).run("p", outcomes={"call": [outcome]})
    assert (result.error_code, result.elapsed) == (code, timedelta(seconds=elapsed_s))
    assert len(result.requests["call"]) == 1


@pytest.mark.parametrize(
    ("outcome", "code", "days"),
    [
        ({"result": {}, "after": "29d"}, None, 29),
        ({"result": {}, "after": "31d"}, "external.timeout", 30),
        ({"error": "external.timeout"}, "external.timeout", 30),
        ({"error": "external.lost", "after": "1d"}, "external.lost", 1),
    ],
)
def test_an_external_task_ends_as_its_outcome_and_deadline_say(load, outcome, code, days):
    result = load(EXTERNAL).run("p", outcomes={"ask": [outcome]})
    assert (result.error_code, result.elapsed) == (code, timedelta(days=days))


def test_external_answers_are_conformed(load):
    processes = load(EXTERNAL)
    assert processes.run("p", outcomes={"ask": {"result": {}}}).output["asked"] == {"n": 7}
    late = {"error": {"code": "late", "message": "snow", "data": {}}}
    assert processes.run("p", outcomes={"ask": late}).output["told"] == {"why": "snow", "days": 3}


@pytest.mark.parametrize(
    ("text", "outcomes", "message"),
    [
        (EXTERNAL, {"ask": {"result": {"n": "x"}}}, "ask.result: the task would refuse it"),
        (EXTERNAL, {"ask": {"error": "lat"}}, 'did you mean "late"'),
        (EXTERNAL, {"ask": {"status": 200, "result": {}}}, "ask.status: unknown field"),
        (EXTERNAL, {"tell": {}}, "is not a fetch, external or rules task"),
        (EXTERNAL, {"ask": []}, "needs at least one outcome"),
        (FETCH, {"call": {"error": "http.503"}}, "write {status: 503}"),
        (FETCH, {"call": {"error": "pre.error", "status": 200}}, "cannot stand beside error"),
        (FETCH, {"call": {"error": "http.timeout", "after": "1s"}}, "when the task's timeout"),
        (FETCH, {"call": {"after": 5}}, "must be a duration"),
        (RETRYING, {"call": {"error": "only_once.interrupted"}}, "only to an only_once task"),
    ],
)
def test_an_outcome_that_could_not_happen_is_refused(load, text, outcomes, message):
    with pytest.raises(InvalidTest) as refusal:
        load(text).run("p", outcomes=outcomes)
    assert message in str(refusal.value)


@pytest.mark.parametrize("value", [float("nan"), {1, 2}, object()])
def test_a_value_that_the_client_would_refuse_is_refused(load, value):
    processes = load("tasks: [{id: a, switch: end}]")
    with pytest.raises(InvalidTest, match=r"^input\.total: .*JSON"):
        processes.run("p", {"total": value})


def test_the_last_outcome_repeats_and_jitter_is_the_same_each_time(load):
    processes = load(RETRYING)
    first, second = (processes.run("p", outcomes={"call": [{"status": 503}]}) for _ in range(2))
    assert (first.error_code, first.path, len(first.requests["call"])) == ("http.503", ["call"], 4)
    assert timedelta() < first.elapsed == second.elapsed


def test_a_retry_heeds_retry_after(load):
    outcomes = {"call": [{"status": 503, "headers": {"Retry-After": 90}}, {}]}
    assert seconds(load(RETRYING).run("p", outcomes=outcomes), "call") == [0, 90]


def test_a_delay_counts_from_the_given_time(load):
    processes = load(
        "tasks: [{id: a, action: {type: delay, until: '2031-01-03T00:00:00Z'}, switch: end}]"
    )
    assert processes.run("p", now=datetime(2031, 1, 1, tzinfo=UTC)).elapsed == timedelta(days=2)
    with pytest.raises(InvalidTest, match="now: must be a time with its offset"):
        processes.run("p", now="2031-01-01T00:00:00")


def test_a_window_admits_a_child_whenever_one_settles(load):
    outcomes = {"call": [{"after": "5s"}, {"after": "2s"}]}
    result = load(fan_out("concurrency: 2"), KID).run("p", outcomes=outcomes)
    assert (result.output, result.path) == ([2, 4, 6, 8], ["all"])
    assert seconds(result, "kid.call") == [0, 0, 2, 4]
    assert result.elapsed == timedelta(seconds=6)


def test_a_rate_limit_spaces_children_and_a_refusal_holds_them_all(load):
    limited = KID.replace(
        "    on_error", "    rate_limit: {key: k, calls: 1, per: 2s}\n    on_error"
    )
    processes = load(fan_out(), limited)
    assert seconds(processes.run("p", outcomes={"call": {}}), "call") == [0, 2, 4, 6]
    outcomes = {"call": [{"status": 429, "headers": {"retry-after": "60"}}, {}]}
    assert seconds(processes.run("p", outcomes=outcomes), "call") == [0, 60, 62, 64]


def test_the_first_failure_fails_every_ancestor_once_the_rest_have_settled(load):
    top = "tasks: [{id: a, action: {type: child, name: mid}, switch: end}]"
    outcomes = {"call": [{"status": 500, "after": "2s"}, {"status": 404}, {"after": "9s"}]}
    result = load(top, "name: mid" + fan_out(), KID).run("p", outcomes=outcomes)
    assert (result.status, result.error_code) == ("failed", "http.404")
    assert result.elapsed == timedelta(seconds=9)


def test_a_parent_catches_what_a_child_raises_and_each_task_is_listed_once(load):
    parent = """
    tasks:
      - {id: first, switch: next}
      - id: both
        action:
          type: child_map
          children: {a: {name: kid, input: {n: 1}}, b: {name: kid, input: {n: 2}}}
        on_error: [{code: [taken], goto: $call}]
        switch: end
      - id: call
        action: {type: fetch, url: "http://x.invalid/${ error.child_key ?? '' }"}
        switch: end
    """
    outcomes = {"call": {}, "kid.call": [{}, {"status": 409}]}
    processes = load(parent, KID)
    result = processes.run("p", outcomes=outcomes)
    assert (result.status, result.path) == ("completed", ["first", "both", "call"])
    assert result.requests["p.call"][0].url == "http://x.invalid/b"
    assert [text.partition(": ")[2] for text in processes.untaken()] == [
        'task "both", switch[0] (end)'
    ]


def test_a_process_may_spawn_itself_deeper_than_pythons_stack(load):
    processes = load("""
    input_schema: {type: object, required: [n], properties: {n: {type: integer}}}
    tasks:
      - {id: check, switch: [{case: input.n == 0, goto: end}, {goto: next}]}
      - {id: wait, action: {type: delay, for: 1s}, switch: next}
      - {id: down, action: {type: child, name: p, input: {n: "$: input.n - 1"}}, switch: end}
    """)
    result = processes.run("p", {"n": 1200})
    assert (result.status, result.elapsed) == ("completed", timedelta(seconds=1200))


def test_a_childs_task_with_no_outcome_is_named(load):
    with pytest.raises(Failure, match=r'task "call" of "kid" .* without an outcome\npath: all'):
        load(fan_out(), KID).run("p")


@pytest.mark.parametrize("action", ["", "action: {type: delay, for: 1d},"])
def test_an_endless_process_is_stopped(load, monkeypatch, action):
    monkeypatch.setattr(simulation, "MAX_TASKS", 1500)
    loop = f"tasks: [{{id: a, {action} switch: [{{case: 1 < 2, goto: $a}}, {{goto: end}}]}}]"
    with pytest.raises(Failure, match="limit of 1,500 tasks") as failure:
        load(loop).run("p")
    assert len(str(failure.value)) < 500


def test_config_comes_from_the_test_alone(load, monkeypatch):
    monkeypatch.setenv("GENROC_GLOBAL_LIMIT", "9")
    processes = load("""
    config_schema: {type: object, required: [limit], properties: {limit: {type: integer}}}
    tasks: [{id: a, switch: end}]
    output: "$: config.limit"
    """)
    assert processes.run("p", config={"limit": 1}).output == 1
    assert processes.run("p", config={"p.limit": 2, "limit": 1}).output == 2
    with pytest.raises(InvalidTest, match='config variable "limit"'):
        processes.run("p")


def test_rules_really_run_unless_they_are_given_an_outcome():
    payment = {"amount_cents": 100, "card": {"country": "PT"}, "ship_to": "PT"}
    real = Processes(EXAMPLES / "screening.yaml", rulesets=EXAMPLES / "rules")
    assert real.run("screen-payment", payment).path == ["screen"]
    outcomes = {"screen": {"error": "rules.rejected"}, "analyst": {"result": {"approved": False}}}
    assert real.run("screen-payment", payment, outcomes=outcomes).path == ["screen", "analyst"]

    bare = Processes(EXAMPLES / "screening.yaml")
    scored = bare.run("screen-payment", payment, outcomes={"screen": {"result": {"score": 77}}})
    assert scored.output["score"] == 77
    with pytest.raises(Failure, match='ruleset "card-risk" is not among'):
        bare.run("screen-payment", payment)


def test_what_registration_would_refuse_is_refused(load):
    with pytest.raises(InvalidTest, match=r'p\.yaml:2: task "a", output'):
        load("tasks: [{id: a, output: '$: 1 + true', switch: end}]")
    with pytest.raises(InvalidTest, match='the child "kid" is not among'):
        load(fan_out())
