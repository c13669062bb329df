"""Upgrades waiting instances through the command line: python bench/upgrade.py [COUNT]"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import click
from figures import Figures, report, rounds_option
from lab import Installation, Lab, open_lab

from stepwell import Client

ORDER = {"order": {"type": "string"}}
QUOTE = {"id": "quote", "output": {"cents": 4200}, "switch": "next"}
OLD = {
    "name": "order",
    "input_schema": {"properties": ORDER},
    "tasks": [QUOTE, {"id": "approve", "action": {"type": "external"}, "switch": "end"}],
}
# Each instance has a task to rename, an output to judge and a default to fill in.
NEW = {
    "name": "order",
    "input_schema": {"properties": ORDER | {"currency": {"type": "string", "default": "EUR"}}},
    "tasks": [QUOTE, {"id": "review", "action": {"type": "external"}, "switch": "end"}],
    "output": "$: outputs.quote.cents",
}


def waits_on(installation: Installation, version: int) -> int:
    query = "SELECT count(*) FROM stepwell.waits WHERE version = %s"
    return installation.sql(query, [version])[0][0]


def time_command(installation: Installation, *more: str) -> float:
    command = [sys.executable, "-m", "stepwell", "--url", installation.url, "upgrade"]
    command += ["--process", "order", "--to", "2", "--task", "approve=review", *more]
    began = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def one_round(lab: Lab, count: int) -> Figures:
    with lab.installation() as installation, Client(installation.url) as client:
        client.apply_definitions([OLD])
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda n: client.start("order", {"order": f"A-{n}"}), range(count)))
        while waits_on(installation, 1) < count:
            time.sleep(0.2)
        client.apply_definitions([NEW])
        dry_run_s = time_command(installation, "--dry-run")
        upgrade_s = time_command(installation, "--yes")
        assert waits_on(installation, 2) == count
    return {"dry run, s": dry_run_s, "upgrade, s": upgrade_s}


@click.command()
@click.argument("count", type=click.IntRange(1), default=10_000)
@rounds_option
def main(count: int, rounds: int) -> None:
    with open_lab() as lab:
        report(one_round(lab, count) for _ in range(rounds))


if __name__ == "__main__":
    main()
