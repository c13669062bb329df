"""Measures `stepwell explore` on the examples and on generated processes.

python bench/explore.py [TASKS...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import Any

import click
from figures import Figures, report, rounds_option

Task = dict[str, Any]

EXAMPLES = Path(__file__).parents[1] / "examples"
UNKNOWN = ["http.timeout", "http.disconnected", "only_once.interrupted"]
RETRIES = [{"code": ["http.5%", "pre.%"], "retry": 3}]
STOP = {"code": "refused", "message": "It was refused"}


def fetch(**result: str) -> Task:
    properties = {name: {"type": kind} for name, kind in result.items()}
    schema = {"result_schema": {"required": [*result], "properties": properties}} if result else {}
    return {"type": "fetch", "url": "https://shop.invalid", **schema}


def stage(n: int) -> list[Task]:
    """Five tasks: a quote, a charge that can be undone, a loop that polls, and two children."""
    return [
        {
            "id": f"quote{n}",
            "action": fetch(**{f"price{n}": "integer"}),
            "on_error": RETRIES,
            "switch": [
                {"case": f"self.result.price{n} > 5000", "raise": STOP},
                {"case": f"self.result.price{n} == 0", "goto": f"$poll{n}"},
                {"goto": "next"},
            ],
        },
        {
            "id": f"charge{n}",
            "only_once": True,
            "action": fetch(),
            "undo": {"action": fetch()},
            "on_error": [{"code": UNKNOWN, "raise": STOP}],
            "switch": "next",
        },
        {
            "id": f"poll{n}",
            "action": fetch(done="boolean"),
            "set": {f"polls{n}": f"$: vars.polls{n} + 1"},
            "switch": [
                {"case": "self.result.done", "goto": f"$ship{n}"},
                {"case": f"vars.polls{n} >= 3", "raise": STOP},
                {"goto": "next"},
            ],
        },
        {"id": f"rest{n}", "action": {"type": "delay", "for": "1m"}, "switch": f"$poll{n}"},
        {
            "id": f"ship{n}",
            "action": {"type": "child_list", "name": "parcel", "over": [{}, {}]},
            "switch": "next",
        },
    ]


def generated(tasks: int) -> list[Task]:
    stages = range(tasks // 5)
    counters = {f"polls{n}": {"type": "integer", "default": 0} for n in stages}
    listed = [task for n in stages for task in stage(n)]
    listed[-1]["switch"] = "end"
    book = {"id": "book", "action": fetch(), "on_error": RETRIES, "switch": "end"}
    return [
        {"name": "generated", "vars_schema": {"properties": counters}, "tasks": listed},
        {"name": "parcel", "tasks": [book]},
    ]


def measure(file: Path, max_states: int | None) -> Figures:
    """Run the command once. Its start counts towards the times."""
    budget = ["--max-states", str(max_states)] if max_states else []
    command = [sys.executable, "-m", "stepwell", "explore", str(file), "--json", *budget]
    began = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        found = json.load(child.stdout)
        _, _, usage = os.wait4(child.pid, 0)
    seconds, cpu = perf_counter() - began, usage.ru_utime + usage.ru_stime
    mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {
        "  states" if found["complete"] else "  states, of a search cut short": found["states"],
        "  findings": len(found["findings"]),
        "  time, s": seconds,
        "  CPU time, s": cpu,
        "  peak memory, MiB": mib,
    }


@click.command()
@click.argument("sizes", metavar="[TASKS]...", nargs=-1, type=click.IntRange(5))
@click.option("--max-states", type=int, help="The budget, if not the command's default.")
@click.option("--examples", is_flag=True, help="Also explore each example with its tests.")
@rounds_option
def main(sizes: tuple[int, ...], max_states: int | None, examples: bool, rounds: int) -> None:
    tested = sorted(EXAMPLES.glob("*.test.yaml")) if examples else []
    files = [EXAMPLES / "order.yaml", *tested]
    with tempfile.TemporaryDirectory() as folder:
        for tasks in sizes or (10, 25, 50, 100):
            files.append(Path(folder, f"{tasks}-tasks.json"))
            files[-1].write_text(json.dumps(generated(tasks)))
        for file in files:
            print(file.name)
            report(measure(file, max_states) for _ in range(rounds))


if __name__ == "__main__":
    main()
