"""Measures commands on large trees, and windows, on a private stack: python bench/trees.py"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from stepwell import Client
from stepwell.local.stack import local_stack
from stepwell_engine.engine import Connection, connect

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
WINDOW = 50
QUICK = {"name": "quick", "tasks": [{"id": "done", "switch": "end"}]}
WINDOWED = {
    **WIDE,
    "name": "windowed",
    "tasks": [
        {
            "id": "all",
            "action": {
                "type": "child_list",
                "name": "quick",
                "over": "$: input",
                "concurrency": WINDOW,
            },
            "switch": "end",
        }
    ],
}

# A trigger sees every committed state, where sampling could miss one.
WATCH_WINDOWS = """
    CREATE TABLE public.widths (parent_id uuid, width integer);
    CREATE FUNCTION public.note_width() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO public.widths SELECT NEW.id, count(*) FROM stepwell.instances
        WHERE parent_id = NEW.id AND status = 'running' AND phase <> 'window';
        RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER note_width AFTER UPDATE ON stepwell.instances
        DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.concurrency IS NOT NULL)
        EXECUTE FUNCTION public.note_width()
"""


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


def measure_windows(client: Client, database: Connection) -> None:
    def seconds_per_child(size: int) -> float:
        began = time.perf_counter()
        ended = client.wait(client.start("windowed", input=[1] * size).id)
        assert ended.status == "completed", ended.error
        return (time.perf_counter() - began) / size

    seconds_per_child(200)
    rounds = [(seconds_per_child(1000), seconds_per_child(10_000)) for _ in range(3)]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"a window of {WINDOW}, per child: {small * 1000:.2f} ms of 1,000, "
        f"{large * 1000:.2f} ms of 10,000, ratio {large / small:.2f}"
    )
    database.execute(WATCH_WINDOWS, prepare=False)
    seconds_per_child(10_000)
    ((most, commits),) = database.execute("SELECT max(width), count(*) FROM widths").fetchall()
    print(f"at most {most} of 10,000 were under way, over {commits} changes of their parent")


def main() -> None:
    environ = {name: text for name, text in os.environ.items() if not name.startswith("STEPWELL_")}
    with (
        tempfile.TemporaryDirectory() as folder,
        local_stack(Path(folder), environ=environ) as stack,
        Client(stack.url, token="") as client,
        connect(stack.database_url) as database,
    ):
        client.apply_definitions([DEEP, WIDE, QUICK, WINDOWED])
        measure_windows(client, database)
        measure_commands(client, database)


if __name__ == "__main__":
    main()
