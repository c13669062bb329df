"""The commands against the real API and a worker."""

import socket
import threading
from pathlib import Path

import pytest

from stepwell_schema.values import dumps, loads
from tests.support.remote import Reply

ESCAPES = "\x1b]0;title\x07\x9b2J\u202e[red]x[/red]\r\nError: forged"


@pytest.fixture
def cli(cli, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    return cli


def process(name, schema=None, **task):
    tasks = [{"id": "only", "switch": "end", **task}]
    return {"name": name, "input_schema": schema or {}, "tasks": tasks, "output": "$: input"}


def apply(cli, *definitions, options=()):
    return cli("apply", "-", *options, input=dumps(definitions))


def output_of(cli, *arguments, **options):
    instance = loads(cli("run", *arguments, "--wait", "--json", **options).stdout)
    return dumps(instance["context"]["output"])


def test_apply_says_what_changed(cli):
    parent = process("parent", action={"type": "child", "name": "kid"})
    assert apply(cli, parent, process("kid")).stdout.split() == [
        *("NAME", "VERSION", "RESULT", "kid", "1", "saved", "parent", "1", "saved")
    ]
    again = apply(cli, parent, options=["--json"]).stdout
    assert loads(again) == [{"name": "parent", "version": 1, "saved": False}]


def test_a_channel_or_version_chooses_what_runs(cli):
    apply(cli, process("staged"))
    apply(cli, process("staged", output=1), options=["--channel", "next"])
    choices = [[], ["--channel", "next"], ["--version", "2"], ["--channel", "next", "--set", "a=1"]]
    started = [loads(cli("run", "staged", "--json", *choice).stdout) for choice in choices]
    assert [instance["version"] for instance in started] == [1, 2, 2, 2]
    listed = cli("definitions", "--name", "staged").stdout.splitlines()
    assert [line.split()[:2] for line in listed[1:]] == [["staged", "2"], ["staged", "1"]]


def test_a_refused_apply_lists_problems_in_the_order_of_their_lines(cli):
    Path("a.yaml").write_text("name: a\ntasks:\n  - id: a\n    swich: end\n")
    *problems, _ = cli("apply", "a.yaml", status=1).stderr.splitlines()
    assert [problem.split()[0] for problem in problems] == ["a.yaml:3:", "a.yaml:4:"]


def test_a_refused_apply_shows_the_line_and_stores_nothing(cli):
    Path("a.json").write_text(dumps(process("innocent")))
    Path("b.yaml").write_text("name: b\ntasks:\n  - id: a\n    switch: $lost\n")
    problem, summary = cli("apply", ".", status=1).stderr.splitlines()
    assert problem.startswith("b.yaml:4: ")
    assert summary == "Nothing was applied."
    Path("b.yaml").write_text("name: b\ntasks:\n\t- id: a\n")
    assert cli("apply", ".", status=1).stderr.startswith("b.yaml:3: ")
    assert loads(cli("definitions", "--name", "innocent", "--json").stdout) == []


def test_a_child_that_the_server_lacks_is_traced_to_its_line(cli):
    text = "name: a\ntasks:\n  - id: a\n    action: {type: child, name: nobody}\n    switch: end"
    note, refusal, *_ = cli("apply", "-", input=text, status=1).stderr.splitlines()
    assert note.startswith("<stdin>:4: ")
    assert refusal.startswith("Error: ")


def test_input_comes_from_an_argument_a_file_or_standard_input(cli):
    apply(cli, process("echo"))
    text = '{"big":9007199254740993,"small":0.1234567890123456789,"price":0.10,"country":"NO"}'
    Path("in put.yml").write_text(text.replace('"', "").replace(":", ": "))
    assert output_of(cli, "echo", "--input", text) == text
    assert output_of(cli, "echo", "--input", "@in put.yml") == text
    assert output_of(cli, "echo", "--input", "-", input=text) == text


def test_input_that_is_not_one_value_is_refused(cli):
    assert "@FILE" in cli("run", "echo", "--input", "{a:1}", status=2).stderr
    assert "cannot be read" in cli("run", "echo", "--input", "@lost.json", status=1).stderr
    assert "is empty" in cli("run", "echo", "--input", "-", input="", status=1).stderr
    assert "<stdin>:3: " in cli("run", "echo", "--input", "-", input="a\n---\nb", status=1).stderr


def test_set_is_typed_by_the_stored_schema_and_overrides_input(cli):
    fields = {"zip": {"type": "string"}, "count": {"type": "integer", "default": 1}}
    apply(cli, process("typed", {"properties": fields}))
    given = ["--input", '{"zip": "1", "count": 2}', "--set", "zip=01234"]
    assert loads(output_of(cli, "typed", *given)) == {"zip": "01234", "count": 2}
    assert output_of(cli, "typed") == '{"count":1}'
    assert "whole number" in cli("run", "typed", "--set", "count=few", status=2).stderr
    assert "input validation" in cli("run", "typed", "--input", "null", status=1).stderr


def test_an_awaited_instance_that_does_not_complete_is_status_1(cli):
    apply(cli, process("refuses", switch=[{"raise": {"code": "no_stock", "message": "sold out"}}]))
    assert "sold out" in cli("run", "refuses", "--wait", status=1).stdout
    instance_id = cli("run", "refuses").stdout.strip()
    assert "no_stock" in cli("get", instance_id, "--wait", status=1).stdout
    assert loads(cli("get", instance_id, "--json").stdout)["status"] == "raised"


def test_get_shows_the_variables(cli):
    schema = {"properties": {"months": {"type": "integer"}}}
    apply(cli, process("counts", set={"months": 3}) | {"vars_schema": schema})
    shown = cli("get", cli("run", "counts").stdout.strip(), "--wait").stdout
    assert '"months": 3' in shown.partition("Variables")[2]


def test_a_timeout_ends_the_wait_but_not_the_instance(cli, remote):
    release = threading.Event()
    url = remote.script("/slow", Reply(hold=release))
    apply(cli, process("slow", action={"type": "fetch", "url": url}))
    result = cli("run", "slow", "--timeout", "0.1", "--json", status=1)
    assert "is still running" in result.stderr
    release.set()
    assert "completed" in cli("get", loads(result.stdout)["id"], "--wait").stdout


def test_what_does_not_exist_is_status_1(cli):
    assert "nothing" in cli("run", "nothing", status=1).stderr
    for command in ("get", "logs"):
        assert cli(command, "../definitions", status=1).stderr.startswith("Error: ")


def test_no_server_is_status_3_and_url_beats_the_environment(cli, remote):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert f"cannot reach {url}" in cli("run", "a", "--url", url, status=3).stderr
        assert "stepwell dev" in cli("--url", url, "run", "a", status=3).stderr
    assert "check the URL" in cli("instances", "--url", remote.url(), status=3).stderr


def test_instances_are_filtered_and_limited(cli):
    apply(cli, process("listed"))
    ids = [loads(cli("run", "listed", "--wait", "--json").stdout)["id"] for _ in range(3)]

    def listed(*filters):
        found = loads(cli("instances", "--process", "listed", "--json", *filters).stdout)
        return [instance["id"] for instance in found]

    assert listed("--status", "completed", "--since", "1h", "--version", "1") == ids[::-1]
    assert listed("--status", "failed") == listed("--until", "2020-01-01") == []
    assert listed("--error-code", "http.500") == listed("--parent", ids[0]) == []
    table = cli("instances", "--process", "listed", "--limit", "2")
    assert [line.split()[0] for line in table.stdout.splitlines()] == ["ID", ids[2], ids[1]]
    assert "--limit 0 shows all" in table.stderr


def test_following_prints_the_whole_trail_and_ends(cli):
    nap = process("nap", action={"type": "delay", "for": 400})
    apply(cli, process("caller", action={"type": "child", "name": "nap"}), nap)
    instance_id = cli("run", "caller").stdout.strip()
    followed = cli("logs", instance_id, "--follow", "--recursive", "--json").stdout.splitlines()
    trail = loads(cli("logs", instance_id, "--recursive", "--json").stdout)
    assert sorted(followed) == sorted(map(dumps, trail))
    assert "delay_armed" in cli("logs", instance_id, "--recursive").stdout
    own = cli("logs", instance_id).stdout
    assert own.index("inst_created") < own.index("inst_completed")
    assert "delay_armed" not in own
    assert cli("logs", instance_id, "--level", "error").stdout == ""


def test_the_servers_text_stays_text(cli):
    name = "[bold]\u202ename"
    panic = [{"panic": {"code": "bad", "message": "${ input }"}}]
    apply(cli, process(name, {"type": "string"}, switch=panic))
    ran = cli("run", name, "--input", dumps(ESCAPES), "--wait", "--json", status=1, color=True)
    assert loads(ran.stdout)["context"]["input"] == ESCAPES
    instance_id = loads(ran.stdout)["id"]
    commands = [["get", instance_id], ["logs", instance_id], ["instances"], ["definitions"]]
    shown = [cli(*command, color=True).stdout_bytes.decode() for command in commands]
    for text in [ran.stdout, *shown]:
        assert not [part for part in ("\x1b]", "\x07", "\x9b", "\u202e", "\r") if part in text]
        assert "\nError: forged" not in text
    assert "[red]x[/red]" in shown[0]
    assert "[bold]\\u202ename" in shown[2]
