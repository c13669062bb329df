"""Measures commands on large trees, and windows: python bench/trees.py"""

import time

import click
from figures import Figures, report, rounds_option
from lab import Installation, Lab, open_lab

from stepwell import Client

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


def count(installation: Installation, root: str, condition: str) -> int:
    query = f"SELECT count(*) FROM stepwell.instances WHERE root_id = %s AND {condition}"
    return int(installation.sql(query, [root])[0][0])


def measure_commands(client: Client, installation: Installation) -> Figures:
    figures = {}
    for title, process, value, size in (
        ("1,500 deep", "deep", 1500, 1500),
        ("10,000 wide", "wide", [1] * 10_000, 10_001),
    ):
        root = client.start(process, input=value).id
        while count(installation, root, "due_at IS NULL") < size:
            time.sleep(0.2)
        for command, status in (
            (client.pause, "paused"),
            (client.resume, "running"),
            (client.cancel, "cancelled"),
        ):
            began = time.perf_counter()
            command(root)
            figures[f"{title}: {command.__name__}, s"] = time.perf_counter() - began
            assert count(installation, root, f"status = '{status}'") == size
    return figures


def measure_windows(client: Client, installation: Installation) -> Figures:
    def ms_per_child(size: int) -> float:
        began = time.perf_counter()
        ended = client.wait(client.start("windowed", input=[1] * size).id)
        assert ended.status == "completed", ended.error
        return (time.perf_counter() - began) * 1000 / size

    ms_per_child(200)
    small, large = ms_per_child(1000), ms_per_child(10_000)
    installation.sql(WATCH_WINDOWS)
    ms_per_child(10_000)
    installation.sql("DROP TRIGGER note_width ON stepwell.instances")
    ((most,),) = installation.sql("SELECT max(width) FROM widths")
    return {
        f"window of {WINDOW}: a child of 1,000, ms": small,
        f"window of {WINDOW}: a child of 10,000, ms": large,
        f"window of {WINDOW}: ratio": large / small,
        f"window of {WINDOW}: most children under way": most,
    }


def one_round(lab: Lab) -> Figures:
    with lab.installation() as installation, Client(installation.url, token="") as client:
        client.apply_definitions([DEEP, WIDE, QUICK, WINDOWED])
        return measure_windows(client, installation) | measure_commands(client, installation)


@click.command()
@rounds_option
def main(rounds: int) -> None:
    with open_lab() as lab:
        report(one_round(lab) for _ in range(rounds))


if __name__ == "__main__":
    main()
