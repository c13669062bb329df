"""Measures commands on large trees, on a private stack: python bench/trees.py"""

import os
import tempfile
import time
from pathlib import Path

from stepwell import Client
from stepwell.local.stack import local_stack
from stepwell_engine.store.database import Connection, connect

DEEP = {
    "name": "deep",
    "input_schema": {"type": "integer"},
    "tasks": [
        {"id": "check", "switch": [{"case": "input == 1", "goto": "$hold"}, {"goto": "next"}]},
        {
            "id": "down",
            "action": {"type": "child", "name": "deep", "input": "$: input - 1"},
            "switch": "end",
        },
        {"id": "hold", "action": {"type": "external"}, "switch": "end"},
    ],
}
WIDE = {
    "name": "wide",
    "input_schema": {"type": "array", "items": {"type": "integer"}},
    "tasks": [
        {
            "id": "all",
            "action": {"type": "child_list", "name": "deep", "over": "$: input"},
            "switch": "end",
        }
    ],
}


def count(database: Connection, root: str, condition: str) -> int:
    query = f"SELECT count(*) FROM stepwell.instances WHERE root_id = %s AND {condition}"
    return int(database.execute(query, [root]).fetchall()[0][0])


def measure_commands(client: Client, database: Connection) -> None:
    for title, process, value, size in (
        ("1,500 deep", "deep", 1500, 1500),
        ("10,000 wide", "wide", [1] * 10_000, 10_001),
    ):
        root = client.start(process, input=value).id
        while count(database, root, "due_at IS NULL") < size:
            time.sleep(0.2)
        timings = []
        for command, status in (
            (client.pause, "paused"),
            (client.resume, "running"),
            (client.cancel, "cancelled"),
        ):
            began = time.perf_counter()
            command(root)
            timings.append(f"{command.__name__} {time.perf_counter() - began:.2f} s")
            assert count(database, root, f"status = '{status}'") == size
        print(f"{title}: {', '.join(timings)}")


def main() -> None:
    environ = {name: text for name, text in os.environ.items() if not name.startswith("STEPWELL_")}
    with (
        tempfile.TemporaryDirectory() as folder,
        local_stack(Path(folder), environ=environ) as stack,
        Client(stack.url, token="") as client,
        connect(stack.database_url) as database,
    ):
        client.apply_definitions([DEEP, WIDE])
        measure_commands(client, database)


if __name__ == "__main__":
    main()
