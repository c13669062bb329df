"""Help, completion, colour, and how much `get`, `logs` and `definitions get` print."""

import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from stepwell.cli import main, payloads
from stepwell_schema.values import dumps, loads
from tests.support.remote import Reply


@pytest.fixture
def served(cli, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    return cli


def apply(cli, name, **task):
    definition = {"name": name, "input_schema": {}, "tasks": [{"id": "t", "switch": "end", **task}]}
    cli("apply", "-", input=dumps(definition))
    return definition


def test_help_lists_every_command_once_with_its_whole_summary(cli):
    sections = cli("--help", terminal_width=78).stdout.partition("with no server:")[2]
    assert sorted(re.findall(r"(?m)^  (\w+) ", sections)) == sorted(main.commands)
    assert "..." not in sections


def test_bash_completes_commands_options_and_choices():
    script = """
        eval "$(stepwell completion bash)"
        tab() {
            COMP_WORDS=(stepwell "$@"); COMP_CWORD=$#; COMPREPLY=()
            _stepwell_completion stepwell; echo "${COMPREPLY[*]}"
        }
        tab definitions g; tab instances list --status fail
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-c", script], env={"PATH": path}, capture_output=True)
    assert done.stdout.split() == [b"get", b"failing", b"failed"], done.stderr


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_each_shell_gets_its_own_script(cli, shell):
    assert f"_STEPWELL_COMPLETE={shell}_complete" in cli("completion", shell).stdout


def test_list_may_follow_every_plural(served):
    apply(served, "plural")
    id = loads(served("run", "plural", "--wait", "--json").stdout)["id"]
    needs = {"channels": ["plural"], "logs": [id]}
    for name in ["tokens", *(name for name in main.commands if name.endswith("s"))]:
        assert loads(served(name, "list", *needs.get(name, []), "--json").stdout) is not None
    only = ["--name", "plural", "--json"]
    assert served("definitions", *only).stdout == served("definitions", "list", *only).stdout
    assert "after `list`" in served("definitions", *only, "list", status=2).stderr


@pytest.mark.parametrize(("setting", "is_coloured"), [("", True), ("1", False), ("0", False)])
def test_no_color_turns_every_style_off(served, monkeypatch, setting, is_coloured):
    monkeypatch.setenv("NO_COLOR", setting)
    apply(served, "colour", output=1)
    for command in (["run", "colour", "--wait"], ["definitions", "list"]):
        assert ("\x1b" in served(*command, color=True).output) == is_coloured


def test_a_printed_definition_is_applied_unchanged(served):
    texts = ["01234", "1e3", "0x1f", "no", "null", "~", "", " a ", "12,50", "a: b", "a #b", "<<"]
    texts += ["two\nlines\n\n", "é\u202e\x1b\x85\u2028\ufeff😀", "2026-01-02", "1_000", "*", "!a"]
    numbers = [Decimal("0.10"), Decimal("1E+3"), 2**70, None, True, [], {}]
    output = {"long": texts + numbers, **{text: [text, {text: text}] for text in texts}}
    first = apply(served, "printed", output=output)
    apply(served, "printed")
    printed = served("definitions", "get", "printed", "--version", "1").stdout
    assert printed.startswith("# Version 1\nname: printed\n")
    assert printed.replace("\n", "").isprintable()
    applied = loads(served("apply", "-", "--json", input=printed).stdout)
    assert applied == [{"name": "printed", "version": 1, "saved": False}]
    assert loads(served("definitions", "get", "printed", "--json").stdout)["definition"] == first


def test_get_is_a_screenful_unless_all_is_asked_for(served):
    apply(served, "wide", output="$: input")
    items = [{"sku": f"item-{number}"} for number in range(4000)]
    ran = served("run", "wide", "--input", "-", "--wait", input=dumps(items))
    id = ran.stdout.split()[1]
    assert len(ran.stdout.splitlines()) < 55
    assert all(text in ran.stdout for text in ("item-0", "item-3999", " more\n"))
    assert "--full" in ran.stderr
    assert served("get", id).stdout == ran.stdout
    assert served("get", id, "--full").stdout.count("item-") == 8000
    assert loads(served("get", id, "--json").stdout)["context"]["input"] == items


@pytest.mark.parametrize("size", [0, 1, 4, 5, 6, 7, 34, 35, 500])
@pytest.mark.parametrize("count", [1, 5])
def test_payloads_fit_and_say_whether_they_are_whole(size, count):
    table = {str(n): [n] * min(size, 50) for n in range(size)}
    nested = {"a": [["x" * 30] * size, table], "k" * size: [table], "l" * size: []}
    for value in (["x"] * size, "x" * size, table, nested):
        texts, is_cut = payloads.fit({str(n): value for n in range(count)})
        lines = "\n".join(texts.values()).split("\n")
        assert len(lines) <= payloads.MAX_LINES
        assert max(map(len, lines)) <= payloads.MAX_WIDTH
        assert is_cut == ("..." in "".join(lines))
        assert is_cut or all(loads(text) == value for text in texts.values())


def test_the_output_is_kept_whole_before_the_others():
    texts, _ = payloads.fit({"Input": ["a" * 20] * 20, "Output": ["b" * 20] * 25})
    assert ("... 14 more" in texts["Input"], loads(texts["Output"])) == (True, ["b" * 20] * 25)


def test_the_table_of_a_log_hides_debug_entries_and_json_does_not(served, remote):
    apply(served, "calls", action={"type": "fetch", "url": remote.script("/", Reply(json={}))})
    id = loads(served("run", "calls", "--wait", "--json").stdout)["id"]
    for options in ([], ["--follow"]):
        result = served("logs", id, *options)
        assert "inst_completed" in result.stdout
        assert "action_started" not in result.stdout
        assert "--debug shows them" in result.stderr
    for options in (["--debug"], ["--level", "debug"], ["--json"], ["--json", "--follow"]):
        result = served("logs", id, *options)
        assert ("action_started" in result.stdout, result.stderr) == (True, "")


def test_the_table_of_a_log_says_why_a_call_failed(served, remote):
    url = remote.script("/", Reply(status=502, body="the bank is shut"))
    handled = [{"code": ["http.502"], "goto": "end"}]
    apply(served, "shut", action={"type": "fetch", "url": url}, on_error=handled)
    id = loads(served("run", "shut", "--wait", "--json").stdout)["id"]
    assert re.search(r"debug +action_failed .*the bank is shut", served("logs", id).stdout)


def test_the_table_of_a_log_says_that_a_command_took_effect(served):
    apply(served, "stopped", action={"type": "external"})
    id = served("run", "stopped").stdout.strip()
    served("cancel", id)
    assert "inst_cancelled" in served("logs", id, "--follow").stdout
