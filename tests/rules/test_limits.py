import json
import subprocess
import sys
import time

import pytest

from stepwell.rules import Limits, Ruleset
from tests.rules.builders import check, codes, nested, put, rule, run, task, trail, var

# A failure here would use up memory or never end, so these runs get a process of their own.
CAPPED = """
import json, resource, sys
from stepwell.rules import Limits, Ruleset
resource.setrlimit(resource.RLIMIT_AS, (640 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
data = {"few": [0] * 64, "many": [0] * 50_000, "text": "x" * 100_000, "a": "x"}
for name, (rules, payload) in json.load(sys.stdin).items():
    result = Ruleset(rules, limits=Limits(time_ms=600_000)).run(data=data, payload=payload)
    print(json.dumps([name, result.outcome, result.causes]), flush=True)
"""
A, ACC, TEXT = var("data.a"), var("accumulator"), var("data.text")
TEXT_ABOVE = {"val": [[2], "data", "text"]}


def forever(step):
    return rule(
        step | {"continue_on_error": True}, loop={"max": 2**62}, continue_on_error=True
    ), None


def once(logic):
    return rule(put("t", {"data.out": logic})), None


def doubled(body):
    return {"reduce": [var("data.few"), body, "x"]}


def parsing(function, text):
    return rule(task("t", function, {"source": "payload", "target": "out"})), text


def nested_maps(depth):
    return {"map": [nested_maps(depth - 1), [var(""), var("")]]} if depth else [TEXT]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
RUNAWAYS = {
    "an endless loop": (forever(put("t", {}, condition=False)), "steps"),
    "a growing audit trail": (forever(put("t", {"data.b": TEXT})), "bytes"),
    "a growing error list": (forever(check("t", False, TEXT)), "bytes"),
    "a long id, repeated": (forever(put("t" * 100_000, {})), "bytes"),
    "merges into a large root": (forever(put("t", {"data": {"b": 1}})), "bytes"),
    "a string that doubles": (forever(put("t", {"data.a": {"cat": [A, A]}})), "bytes"),
    "a tree that doubles": (forever(put("t", {"data.a": [A, A]})), "bytes"),
    "a value that deepens": (forever(put("t", {"data.a": [A]})), "levels"),
    "padding": (forever(put("t", {"data.b": [], "data.b.99999": 1})), "bytes"),
    "a far index": (forever(put("t", {"data.b." + "9" * 5000: 1})), "index"),
    "a long path": (forever(put("t", {"data" + ".b" * 5000: 1})), "levels"),
    "doubling text at once": (once(doubled({"cat": [ACC, ACC]})), "operations"),
    "doubling a list at once": (once(doubled([ACC, ACC])), "bytes"),
    "doubling in a condition": (
        (rule(put("t", {}), condition=doubled({"l": ACC, "r": ACC})), 0),
        "bytes",
    ),
    "doubling by grouping": (once(doubled({"group_by": [[ACC], var("")]})), "bytes"),
    "doubling by nested maps": (once(nested_maps(40)), "bytes"),
    "deepening at once": (once({"reduce": [[0] * 1000, [ACC], 0]}), "levels"),
    "an outer value per item": (
        once({"map": [var("data.many"), {"val": [[2], "data"]}]}),
        "bytes",
    ),
    "a literal per item": (once({"map": [var("data.many"), "x" * 100_000]}), "bytes"),
    "many references": (once({"cat": [[TEXT] * 20_000]}), "operations"),
    "comparing doubled lists": (once({"==": [doubled([ACC, ACC])] * 2}), "operations"),
    "the text of a doubled list": (once({"upper": doubled([TEXT_ABOVE, ACC, ACC])}), "bytes"),
    "long numbers": (
        once({"all": [var("data.many"), {"*": ["9" * 499, "9" * 499]}]}),
        "operations",
    ),
    "deep JSON": (parsing("parse_json", "[" * 100_000 + "]" * 100_000), "levels"),
    "deep XML": (parsing("parse_xml", "<a>" * 100_000 + "</a>" * 100_000), "levels"),
    "entities that multiply": (
        parsing("parse_xml", f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><a>&e12;</a>'),
        "entit",
    ),
    "an external entity": (
        parsing("parse_xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><a>&e;</a>'),
        "entit",
    ),
}


@pytest.fixture(scope="module")
def endings():
    cases = json.dumps({name: case for name, (case, _) in RUNAWAYS.items()})
    done = subprocess.run(
        [sys.executable, "-c", CAPPED], input=cases, text=True, capture_output=True
    )
    return {name: rest for name, *rest in map(json.loads, done.stdout.splitlines())}, done.stderr


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_gets_a_named_refusal_in_bounded_memory(endings, name):
    results, stderr = endings
    assert name in results, stderr
    outcome, (cause,) = results[name]
    word = RUNAWAYS[name][1]
    code = "VALIDATION_ERROR" if word == "entit" else "LIMIT_EXCEEDED"
    assert (outcome, cause["code"]) == ("error", code)
    assert word in cause["message"].lower()


@pytest.mark.parametrize(("steps", "outcome"), [(6, "ok"), (5, "error")])
def test_steps_are_sweeps_and_tasks_reached(steps, outcome):
    skipped = {"id": "g", "condition": False, "tasks": [put("b", {})]}
    rules = rule(put("a", {}), skipped, loop={"max": 2})
    assert Ruleset(rules, limits=Limits(steps=steps)).run().outcome == outcome


def test_a_write_may_reach_the_depth_and_index_limits_but_not_cross_them():
    def outcome(path, depth):
        return run(put("t", {path: A}), data={"a": nested(depth)}).outcome

    assert [outcome("data.b", 127), outcome("data.b.c", 127)] == ["ok", "error"]
    assert [outcome("data.b.100000", 0), outcome("data.b.100001", 0)] == ["ok", "error"]


def test_time_is_checked_between_tasks():
    rules = rule(task("slow", "wait", {}), put("late", {}))
    functions = {"wait": lambda ctx, config: time.sleep(0.35)}
    result = Ruleset(rules, functions=functions, limits=Limits(time_ms=300)).run()
    assert codes(result.errors) == ["LIMIT_EXCEEDED"]
    assert ("late", 200) not in trail(result)


def test_time_is_checked_within_a_long_expression():
    rows = {"val": [[4], "data", "rows"]}
    endless = {"all": [rows, {"all": [rows, {"all": [rows, True]}]}]}
    ruleset = Ruleset(rule(check("t", endless)), limits=Limits(ops_budget=2**62, time_ms=50))
    (error,) = ruleset.run(data={"rows": [0] * 10_000}).errors
    assert error["message"] == "the run took longer than the limit of 50 ms"


@pytest.mark.parametrize(("budget", "outcome"), [(60_002, "ok"), (60_001, "error")])
def test_each_call_and_each_item_is_an_operation(budget, outcome):
    rules = rule(check("t", {"all": [var("data.rows"), var("")]}))
    result = Ruleset(rules, limits=Limits(ops_budget=budget)).run(data={"rows": [1] * 30_000})
    assert result.outcome == outcome


def test_a_long_number_that_is_written_counts_by_its_digits():
    def result(number):
        return Ruleset(rule(put("t", {"data.a": number})), limits=Limits(written_bytes=200)).run()

    assert [result(10**20).outcome, result(10**300).outcome] == ["ok", "error"]


KEEP, LONGER = var("current.keep"), {"merge": [ACC, [var("current")]]}


@pytest.mark.parametrize(
    "body", [{"if": [KEEP, LONGER, ACC]}, {"switch": [KEEP, [[0, ACC]], LONGER]}]
)
def test_collecting_with_reduce_does_not_pay_for_the_accumulator(body):
    rows = [{"keep": n % 2, "note": "x" * 500} for n in range(2000)]
    result = run(
        put("t", {"data.kept": {"reduce": [var("data.rows"), body, []]}}), data={"rows": rows}
    )
    assert len(result.data["kept"]) == 1000


@pytest.mark.parametrize("fields", [{"steps": 0}, {"time_ms": 1.5}, {"depth": 201}])
def test_a_limit_that_cannot_work_is_refused(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Limits(**fields)
