import re
from pathlib import Path

import pytest

from stepwell_schema.values import loads
from tests.support.guides import run_shell_blocks

GUIDE = (Path(__file__).parents[2] / "docs/time.md").read_text(encoding="utf-8")


@pytest.fixture
def cli(cli, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    return cli


def test_the_guide_prints_what_it_shows(running_stack, tmp_path):
    printed = run_shell_blocks(GUIDE, url=running_stack.url, folder=tmp_path)

    (shown,) = re.findall(r"(?s)```text\n(.*?Next +)", GUIDE)
    assert shown in printed
    assert "s3cret" not in printed


def test_every_option_reaches_the_schedule_and_no_input_means_the_defaults(cli):
    cli(
        "apply", "-", input="{name: p, input_schema: {type: object}, tasks: [{id: t, switch: end}]}"
    )
    given = "--every 1h --channel latest --label a:b --overlap allow --paused"
    cli("schedules", "put", "a.b", "p", *given.split())

    assert loads(cli("schedules", "get", "a.b", "--json").stdout) == {
        "name": "a.b",
        "process": "p",
        "every": "1h",
        "channel": "latest",
        "input": {},
        "labels": {"a": "b"},
        "overlap": "allow",
        "paused": True,
        "skipped": 0,
    }
    assert re.search(r"a\.b +p +every 1h +paused", cli("schedules", "list").stdout)
    again = ("schedules", "put", "a.b", "p", "--every", "1h", "--json")
    assert loads(cli(*again).stdout)["paused"] is True
    assert loads(cli(*again, "--no-paused").stdout)["paused"] is False
    cli("schedules", "delete", "a.b")
    assert "no schedule" in cli("schedules", "get", "a.b", status=1).stderr
    assert "exactly one" in cli("schedules", "put", "s", "p", status=2).stderr
    assert "in a URL" in cli("schedules", "put", "..", "p", "--every", "1h", status=1).stderr
