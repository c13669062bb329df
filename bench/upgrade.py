"""Upgrades waiting instances through the command line: python bench/upgrade.py [COUNT]"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from lab import Installation, open_lab

from stepwell import Client

COUNT = 10_000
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
    return installation.sql("SELECT count(*) FROM stepwell.waits WHERE version = %s", [version])[0][
        0
    ]


def time_command(installation: Installation, *more: str) -> float:
    command = [sys.executable, "-m", "stepwell", "--url", installation.url, "upgrade"]
    command += ["--process", "order", "--to", "2", "--task", "approve=review", *more]
    began = time.monotonic()
    subprocess.run(command, check=True)
    return time.monotonic() - began


def main(count: int) -> None:
    with open_lab() as lab, lab.installation() as installation, Client(installation.url) as client:
        client.apply_definitions([OLD])
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda n: client.start("order", {"order": f"A-{n}"}), range(count)))
        while waits_on(installation, 1) < count:
            time.sleep(0.2)
        client.apply_definitions([NEW])

        for name, option in (("dry run", "--dry-run"), ("upgrade", "--yes")):
            seconds = time_command(installation, option)
            print(
                f"{name} of {count:,} instances: {seconds:.1f} s, {count / seconds:,.0f} a second"
            )
        assert waits_on(installation, 2) == count


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else COUNT)
