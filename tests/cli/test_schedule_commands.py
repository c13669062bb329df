import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from stepwell_schema.values import loads
from tests.support.stack import clean_environ

GUIDE = (Path(__file__).parents[2] / "docs/schedules.md").read_text(encoding="utf-8")


@pytest.fixture
def cli(cli, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    return cli


def test_the_guide_prints_what_it_shows(running_stack, tmp_path):
    script = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", GUIDE))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environ = clean_environ() | {"STEPWELL_URL": running_stack.url, "PATH": path}
    done = subprocess.run(
        ["sh", "-ec", script], env=environ, cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    (shown,) = re.findall(r"(?s)```text\n(.*?Next +)", GUIDE)
    assert shown in done.stdout
    assert "s3cret" not in done.stdout


def test_every_option_reaches_the_schedule_and_no_input_means_the_defaults(cli):
    cli(
        "apply", "-", input="{name: p, input_schema: {type: object}, tasks: [{id: t, switch: end}]}"
    )
    given = "--every 1h --channel latest --label a:b --overlap allow --paused"
    cli("schedules", "put", "..", "p", *given.split())

    assert loads(cli("schedules", "get", "..", "--json").stdout) == {
        "name": "..",
        "process": "p",
        "every": "1h",
        "channel": "latest",
        "input": {},
        "labels": {"a": "b"},
        "overlap": "allow",
        "paused": True,
    }
    assert re.search(r"\.\. +p +every 1h +paused", cli("schedules", "list").stdout)
    cli("schedules", "delete", "..")
    assert "no schedule" in cli("schedules", "get", "..", status=1).stderr
    assert "exactly one" in cli("schedules", "put", "s", "p", status=2).stderr
