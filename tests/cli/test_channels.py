"""Channels, labels and idempotency keys on the command line."""

import re
from pathlib import Path

import pytest

from stepwell_schema.values import dumps, loads
from tests.support.guides import run_shell_blocks
from tests.support.registry import plain

GUIDE = (Path(__file__).parents[2] / "docs/deploying.md").read_text(encoding="utf-8")
SIZED = {"type": "object", "properties": {"size": {"type": "integer", "default": 1}}}


@pytest.fixture
def cli(cli, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    return cli


def test_the_guide_prints_what_it_shows(running_stack, tmp_path):
    printed = run_shell_blocks(GUIDE, url=running_stack.url, folder=tmp_path)

    stale, rolled_back = re.findall(r"(?s)```text\n(.*?)```", GUIDE)
    assert stale in printed
    assert rolled_back in printed


def test_a_promotion_says_when_it_copies_nothing_and_refuses_an_empty_process(cli):
    assert "no process is on stagign" in cli("channels", "promote", "stagign", "prod").stderr
    assert "empty" in cli("channels", "promote", "a", "b", "--process", "", status=1).stderr


@pytest.mark.parametrize("given", [(), ("--set", "size=3")], ids=["no input", "set"])
def test_a_command_with_a_key_gives_the_same_instance_after_a_release(cli, given):
    name = f"once{len(given)}"
    command = ("run", name, *given, "--idempotency-key", name)
    cli("apply", "-", input=dumps(plain(name, input_schema=SIZED)))
    first = cli(*command).stdout
    cli("apply", "-", input=dumps(plain(name, input_schema=SIZED, output="newer")))

    again = cli(*command)
    assert again.stdout == first
    assert "already started" in again.stderr
    assert first.strip() in cli(*command, "--label", "a:b", status=1).stderr


def test_labels_and_the_key_are_shown_and_labels_are_searched(cli):
    cli("apply", "-", input=dumps(plain("tagged")))
    labels = ("--label", "at:12:30", "--label", "shop:north")
    wanted = cli("run", "tagged", *labels, "--idempotency-key", "k-1").stdout.strip()
    cli("run", "tagged", "--label", "shop:north")

    shown = cli("get", wanted).stdout
    assert re.search(r"Labels +at:12:30, shop:north\nIdempotency key +k-1\n", shown)
    assert [item["id"] for item in loads(cli("instances", *labels, "--json").stdout)] == [wanted]


def test_a_mistyped_label_or_an_empty_key_is_refused(cli):
    assert "KEY:VALUE" in cli("run", "p", "--label", "a=b", status=2).stderr
    assert "two values" in cli("instances", "--label", "a:1", "--label", "a:2", status=2).stderr
    assert "empty" in cli("run", "p", "--idempotency-key", "", status=1).stderr
