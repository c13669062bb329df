"""Measures the rules library against a bare loop over datalogic-py, in CPU time.

python bench/rules.py [RULESET_FILE]

The file is JSON: {"ruleset": {"rules": [...]}, "message": {...}, "expect": {"data": {...}}}.
Both sides go from message text to result text. The bare loop compiles once and does the same
evaluations and writes, but keeps no audit trail, checks no input and has no limits, and
it computes in binary floats.

The cost of decimal arithmetic is measured on a sum of prices: against the same sum in whole cents,
and against the bare loop.
"""

import json
import time
from collections.abc import Callable
from typing import Any, TextIO

import click
import msgspec
from datalogic_py import Engine
from figures import Figures, report

from stepwell.rules import Ruleset

Json = dict[str, Any]
Runner = Callable[[bytes], bytes]

ROUNDS = 21
RATE = "the library's rate, to the bare loop's (goal: at least 0.5)"
GROWTH = "cost of 100 KB unread, to that with one expression (goal: at most 2)"
ROUND_SECONDS = 0.04
UNREAD = {"history": [{"id": n, "note": f"entry number {n:07}", "ok": True} for n in range(2000)]}


def task(task_id: str, function: str, **config: Any) -> Json:
    return {"id": task_id, "name": task_id, "function": {"name": function, "input": config}}


def mapping(task_id: str, writes: Json) -> Json:
    return task(task_id, "map", mappings=[{"path": p, "logic": v} for p, v in writes.items()])


def var(path: str) -> Json:
    return {"var": path}


def invoice_case() -> Json:
    lines = var("data.order.lines")
    line_cents = {"*": [var("current.quantity"), var("current.cents")]}
    checks = [
        {"logic": {"!!": [lines]}, "message": "an order needs a line"},
        {"logic": {"all": [lines, {">": [var("quantity"), 0]}]}, "message": "a line is empty"},
    ]
    totals = {
        "temp_data.net": {"reduce": [lines, {"+": [var("accumulator"), line_cents]}, 0]},
        "temp_data.rate": {"if": [{"==": [var("data.order.buyer.country"), "NL"]}, 21, 0]},
        "data.invoice.skus": {"map": [lines, var("sku")]},
    }
    invoice = {
        "data.invoice.tax": {"/": [{"*": [var("temp_data.net"), var("temp_data.rate")]}, 100]},
        "data.invoice.total": {"+": [var("temp_data.net"), var("data.invoice.tax")]},
        "data.invoice.title": {"cat": ["Invoice for ", var("data.order.buyer.name")]},
        "data.invoice.currency": "EUR",
    }
    read = task("read", "parse_json", source="payload", target="order")
    tasks = [read, task("check", "validation", rules=checks), mapping("add_up", totals)]
    due = {">": [var("temp_data.net"), 0]}
    rules = [
        {"id": "order", "name": "order", "tasks": tasks},
        {"id": "bill", "name": "bill", "condition": due, "tasks": [mapping("bill", invoice)]},
    ]
    order = {
        "buyer": {"name": "Example Ltd", "country": "NL", "city": "Delft"},
        "lines": [{"sku": f"K{n}", "quantity": n, "cents": 500 * n} for n in (1, 2, 3)],
    }
    expected = {"tax": 1470, "total": 8470, "skus": ["K1", "K2", "K3"], "currency": "EUR"}
    return {
        "ruleset": {"rules": rules},
        "message": {"payload": order},
        "expect": {"data": {"invoice": expected}},
    }


def sum_of_prices(unit: Callable[[int], float]) -> tuple[list[Json], bytes]:
    """Rules that add up 20 order lines, and their message. `unit` gives a price from its cents."""
    line = {"*": [var("current.quantity"), var("current.price")]}
    total = {"reduce": [var("data.lines"), {"+": [var("accumulator"), line]}, 0]}
    rules = [{"id": "r", "name": "r", "tasks": [mapping("t", {"data.total": total})]}]
    lines = [{"quantity": n, "price": unit(100 * n + 99)} for n in range(1, 21)]
    return rules, msgspec.json.encode({"data": {"lines": lines}})


def library(rules: list[Json]) -> Runner:
    ruleset = Ruleset(rules)
    return lambda text: msgspec.json.encode(ruleset.run(**msgspec.json.decode(text)).as_dict())


def bare_loop(rules: list[Json]) -> Runner:
    engine = Engine(templating=True, template_key_escape="$")

    def compiled(logic: Any) -> Any:
        return engine.compile(json.dumps(logic))

    def prepare(step: Json) -> tuple[str, str, Any]:
        name, config = step["function"]["name"], step["function"]["input"]
        if name == "map":
            work = [(m["path"].split("."), compiled(m["logic"])) for m in config["mappings"]]
        elif name == "validation":
            work = [(check["message"], compiled(check["logic"])) for check in config["rules"]]
        elif name == "parse_json" and config["source"] == "payload":
            work = config["target"]
        else:
            raise click.UsageError("the bare loop knows map, validation and parse_json of payload")
        return step["id"], name, work

    plan = [
        (
            rule["id"],
            compiled(rule["condition"]) if "condition" in rule else None,
            [prepare(step) for step in rule["tasks"]],
        )
        for rule in sorted(rules, key=lambda rule: rule.get("priority", 0))
    ]

    def run(text: bytes) -> bytes:
        message = msgspec.json.decode(text)
        context = {"data": message.get("data", {}), "metadata": {}, "temp_data": {}}
        errors = []
        for rule_id, condition, tasks in plan:
            if condition is not None and condition.evaluate(context) is not True:
                continue
            for task_id, name, work in tasks:
                if name == "map":
                    for keys, logic in work:
                        if (value := logic.evaluate(context)) is not None:
                            parent = context
                            for key in keys[:-1]:
                                parent = parent.setdefault(key, {})
                            parent[keys[-1]] = value
                elif name == "validation":
                    errors += [note for note, logic in work if logic.evaluate(context) is not True]
                else:
                    context["data"][work] = message["payload"]
                context["metadata"]["progress"] = {"workflow_id": rule_id, "task_id": task_id}
        return msgspec.json.encode({**context, "errors": errors})

    return run


def contains(found: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        return isinstance(found, dict) and all(
            key in found and contains(found[key], value) for key, value in expected.items()
        )
    return bool(found == expected)


def seconds_per_run(runner: Runner, text: bytes) -> float:
    start, runs = time.process_time(), 0
    while (spent := time.process_time() - start) < ROUND_SECONDS:
        for _ in range(10):
            runner(text)
        runs += 10
    return spent / runs


def one_round(contenders: dict[str, tuple[Runner, bytes]]) -> Figures:
    us = {name: seconds_per_run(*each) * 1e6 for name, each in contenders.items()}
    unread, decimals = us["library, 100 KB unread"], us["library, sum in decimals"]
    return {
        **{f"{name}, µs": value for name, value in us.items()},
        RATE: us["bare loop"] / us["library"],
        "the same, with 100 KB unread": us["bare loop, 100 KB unread"] / unread,
        "the same, for the sum": us["bare loop, sum in floats"] / decimals,
        GROWTH: (unread - us["library"]) / us["library, 100 KB, one expression"],
        "a sum in decimals, to one in cents": decimals / us["library, sum in cents"],
    }


@click.command()
@click.argument("ruleset_file", type=click.File(encoding="utf-8-sig"), required=False)
def main(ruleset_file: TextIO | None) -> None:
    case = json.load(ruleset_file) if ruleset_file else invoice_case()
    rules, message = case["ruleset"]["rules"], case["message"]
    small = msgspec.json.encode(message)
    large = msgspec.json.encode({**message, "data": {**message.get("data", {}), **UNREAD}})
    one_expression = [{"id": "r", "name": "r", "tasks": [mapping("t", {"data.a": var("data.b")})]}]
    contenders = {
        "bare loop": (bare_loop(rules), small),
        "library": (library(rules), small),
        "bare loop, 100 KB unread": (bare_loop(rules), large),
        "library, 100 KB unread": (library(rules), large),
    }
    for name, (runner, text) in contenders.items():
        if not contains(json.loads(runner(text)), {**case["expect"], "errors": []}):
            raise click.ClickException(f"{name}: the result is not the expected one")
    contenders["library, 100 KB, one expression"] = (library(one_expression), large)
    adding, in_decimals = sum_of_prices(lambda cents: cents / 100)
    if json.loads(library(adding)(in_decimals))["data"]["total"] != 3077.9:
        raise click.ClickException("the sum of prices is not exact")
    contenders["library, sum in decimals"] = (library(adding), in_decimals)
    contenders["library, sum in cents"] = (library(adding), sum_of_prices(int)[1])
    contenders["bare loop, sum in floats"] = (bare_loop(adding), in_decimals)

    medians = report(one_round(contenders) for _ in range(ROUNDS))
    if medians[RATE] < 0.5 or medians[GROWTH] > 2:
        raise click.ClickException("a goal was missed")


if __name__ == "__main__":
    main()
