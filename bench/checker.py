"""Measures reading and checking large definitions, in CPU time: python bench/checker.py"""

import time
from collections.abc import Callable
from typing import Any

import click
from figures import Figures, report, rounds_option

from stepwell_schema.checker import check_types
from stepwell_schema.definition import read_definition

Task = dict[str, Any]

RESULT = {"type": "object", "properties": {"n": {"type": "integer"}}}


def task(n: int, value: str, *routes: tuple[str, str]) -> Task:
    """A fetch that exports `value`, counts its passes and goes on unless a route is taken."""
    return {
        "id": f"t{n}",
        "action": {"type": "fetch", "url": "http://shop.invalid", "result_schema": RESULT},
        "output": {
            "value": f"$: {value}",
            "passes": "$: (self.previous.passes ?? 0) + 1",
            "n": "$: self.result.n",
        },
        "switch": [*({"case": case, "goto": to} for case, to in routes), {"goto": "next"}],
    }


def earlier(n: int) -> str:
    return f"outputs.t{n - 1}.value + 1" if n else "0"


def again(n: int) -> tuple[str, str]:
    return "self.output.passes < 3", f"$t{n}"


def one_big_loop(n: int, count: int) -> Task:
    value = earlier(n) if n else f"(outputs.t{count - 1}.value ?? 8) / 2"
    return task(n, value, *[again(0)] * (n == count - 1))


def small_loops(n: int, count: int) -> Task:
    return task(n, earlier(n), *[again(n - 4)] * (n % 5 == 4))


def nested_loops(n: int, count: int) -> Task:
    return task(n, earlier(n), *[again(count - 1 - n)] * (n >= count // 2))


def each_leads_back(n: int, count: int) -> Task:
    return task(n, f"(outputs.t{min(n + 1, count - 1)}.value ?? 0) + 1", again(max(n - 1, 0)))


def each_guards(n: int, count: int) -> Task:
    value = f"outputs.t{n - 1}.n + outputs.t{n // 2}.n" if n else "0"
    return task(n, value, ("self.output.n == null", "$t0"))


def each_may_end(n: int, count: int) -> Task:
    return task(n, earlier(n), ("self.output.n == null", "end"), again(n // 2))


def each_may_fail(n: int, count: int) -> Task:
    value = f"(outputs.t{max(n - 1, 0)}.value ?? 0) + 1"
    rules = [{"code": ["http.404"], "goto": "end"}, {"goto": "$last"}]
    return task(n, value, again(n)) | {"on_error": rules}


SHAPES: dict[str, Callable[[int, int], Task]] = {
    "one big loop": one_big_loop,
    "loops of five tasks": small_loops,
    "nested loops": nested_loops,
    "each task leads back one": each_leads_back,
    "each task guards its output": each_guards,
    "each task may end": each_may_end,
    "each task has error routes": each_may_fail,
}


def seconds_to_check(shape: Callable[[int, int], Task], count: int) -> float:
    document: Any = {
        "name": "large",
        "tasks": [*(shape(n, count) for n in range(count)), {"id": "last", "switch": "end"}],
        "output": f"$: outputs.t{count - 1}.value ?? outputs.t{count // 2}.value ?? 0",
    }
    began = time.process_time()
    definition, problems = read_definition(document)
    problems += check_types(definition, lambda _: None)
    seconds = time.process_time() - began
    if problems:
        raise click.ClickException(str(problems[0]))
    return seconds


def one_round(tasks: int) -> Figures:
    figures = {}
    for name, shape in SHAPES.items():
        small, large = (seconds_to_check(shape, count) for count in (tasks, tasks * 10))
        figures[f"{name}: {tasks:,} tasks, s"] = small
        figures[f"{name}: {tasks * 10:,} tasks, as a multiple"] = large / small
    return figures


@click.command()
@click.option("--tasks", default=500, show_default=True, help="Also measures ten times as many.")
@rounds_option
def main(tasks: int, rounds: int) -> None:
    report(one_round(tasks) for _ in range(rounds))


if __name__ == "__main__":
    main()
