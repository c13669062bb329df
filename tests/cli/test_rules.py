"""`stepwell rules`: `run` offline, and `apply` and `list` against the real API."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ESCAPES = "\x1b]0;title\x07\x9b2J\u202e\r\nError: forged"


def task(id, function, input, **fields):
    return {"id": id, "name": id, "function": {"name": function, "input": input}, **fields}


def put(id, path="data.n", logic=1, **fields):
    return task(id, "map", {"mappings": [{"path": path, "logic": logic}]}, **fields)


def refuse(id, message="no", **fields):
    return task(id, "validation", {"rules": [{"logic": False, "message": message}]}, **fields)


def rule(id, *tasks, **fields):
    return {"id": id, "name": id, "tasks": list(tasks), **fields}


def save(value, name="rules.json"):
    Path(name).write_text(json.dumps(value, indent=1))
    return name


def rows(result):
    _, *lines = result.stdout.partition("\n\n")[0].splitlines()
    return [" ".join(line.split()) for line in lines]


def data_of(cli, *arguments, **options):
    return json.loads(cli("rules", "run", *arguments, "--json", **options).stdout)["data"]


COPY = rule("r", task("t", "parse_json", {"source": "payload", "target": "in"}))
BROKEN = """\
- id: a
  name: a
  tasks:
    - id: t
      name: t
      function: {name: mop, input: {}}
- id: b
  name: b
  priority: high
  tasks: []
"""


def test_run_shows_what_ran_changed_was_skipped_and_halted(cli):
    twice = {"mappings": [{"path": "data.n", "logic": 2}, {"path": "data.s", "logic": "x" * 99}]}
    file = save(
        [
            rule("a", task("set", "map", twice), put("never", condition=False)),
            rule("b", put("t"), condition=False),
            rule("c", task("pass", "filter", {"condition": False, "on_reject": "skip"}), put("t")),
            rule("d", task("gate", "filter", {"condition": False}), put("t")),
            rule("e", refuse("warn"), refuse("stop", halt_on="failure"), put("t")),
            rule("f", put("last", logic=None, terminal=True), put("t")),
            rule("g", {"id": "g", "terminal": True, "tasks": [put("in", logic=None)]}, put("t")),
        ]
    )
    result = cli("rules", "run", file, "--data", '{"n": 7}', status=1)
    assert rows(result) == [
        "a set 200 ran data.n = 2 (was 7)",
        f'data.s = "{"x" * 56}...',
        "a never skipped",
        "b - skipped",
        "c pass ran, not recorded",
        "c t 200 ran data.n = 1 (was 2)",
        "d gate 299 ran, halted the rule",
        "e warn 400 ran",
        "e stop 400 ran, rejected the message",
        "f last 200 ran, ended the rule (terminal task)",
        "g in 200 ran, ended the rule (terminal group)",
    ]
    summary, _, data = result.stdout.partition("Data:\n")
    assert "Outcome: rejected\n" in summary
    assert re.search(r"e +stop +VALIDATION_ERROR +no\n", summary)
    assert json.loads(data) == {"n": 1, "s": "x" * 99}


def test_a_terminal_group_that_was_not_entered_halts_nothing(cli):
    group = {"id": "g", "terminal": True, "condition": False, "tasks": [put("in")]}
    file = save([rule("a", group, put("t")), rule("b", group)])
    assert rows(cli("rules", "run", file)) == [
        "a in skipped",
        "a t 200 ran data.n = 1",
        "b in skipped",
    ]


def test_run_shows_each_sweep_and_the_task_that_failed(cli):
    count = put("t", logic={"var": "temp_data.i"})
    bad = {"source": "payload", "target": "x"}
    tolerated = task("soft", "parse_xml", bad, continue_on_error=True)
    loop = {"max": 2, "counter": "i"}
    file = save([rule("a", count, loop=loop), rule("b", tolerated, task("hard", "parse_xml", bad))])
    result = cli("rules", "run", file, status=1)
    assert rows(result) == [
        "a[0] t 200 ran data.n = 0",
        "a[1] t 200 ran data.n = 1 (was 0)",
        "b soft 500 ran",
        "b hard 500 ran, failed the rule",
    ]
    assert "Outcome: error\n" in result.stdout
    assert "WORKFLOW_ERROR" in result.stdout


def test_a_run_that_crosses_a_limit_is_still_shown(cli):
    result = cli("rules", "run", save(rule("a", put("t", "data.list.999999"))), status=1)
    assert "LIMIT_EXCEEDED" in result.stdout


def test_metadata_channel_and_bucket_reach_the_run(cli):
    half = {"bucket_start": 0, "bucket_end": 50}
    file = save(
        [
            rule("a", put("t", "data.shop", {"var": "metadata.shop"}), channel="web"),
            rule("b", put("t", "data.trial"), channel="web", rollout=half),
            rule("c", put("t", "data.other")),
        ]
    )
    given = ("--metadata", '{"shop": 4}', "--channel", "web", "--bucket")
    assert data_of(cli, file, *given, "49") == {"shop": 4, "trial": 1}
    assert data_of(cli, file, *given, "50") == {"shop": 4}
    assert "bucket: is required" in cli("rules", "run", file, status=1).stderr


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_run_in_which_no_rule_ran_warns(cli, form):
    def warning(status, *options):
        return cli("rules", "run", save(COPY | {"status": status}), *form, *options).stderr

    assert warning("active") == ""
    assert warning("paused") == "warning: no rule ran, since every rule is paused or archived\n"
    assert warning("active", "--channel", "wbe") == (
        'warning: no rule ran, since no active rule is on the channel "wbe"\n'
    )


def test_a_removal_is_shown_as_one(cli):
    file = save(rule("r", task("t", "map", {"mappings": [{"path": "data.a", "unset": True}]})))
    assert "data.a removed (was 1)" in cli("rules", "run", file, "--data", '{"a": 1}').stdout


def test_a_payload_comes_inline_from_a_file_or_from_standard_input(cli):
    file = save(COPY)
    Path("in.yaml").write_text("zip: 01234\nkg: 0.25\n")
    expected = {"in": {"zip": "01234", "kg": 0.25}}
    assert data_of(cli, file, "--payload", '{"zip": "01234", "kg": 0.25}') == expected
    assert data_of(cli, file, "--payload", "@in.yaml") == expected
    assert data_of(cli, file, "--payload", "-", input="{zip: 01234, kg: 0.25}") == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_text_payload_is_taken_as_it_is(cli, encoding):
    file = save(rule("r", task("t", "parse_xml", {"source": "payload", "target": "in"})))
    xml = "<note>to: Zoë\n # 1</note>"
    Path("in.xml").write_text(xml, encoding)
    for given in (xml, "@in.xml", "-"):
        data = data_of(cli, file, "--payload", given, "--text", input=xml.encode(encoding))
        assert data == {"in": {"$text": "to: Zoë\n # 1"}}


@pytest.mark.parametrize("given", ["<a/>", "@in.xml", "@in.csv", "-"])
def test_text_is_not_misread_as_yaml(cli, given):
    Path("in.xml").write_text("<a>to: b</a>")
    Path("in.csv").write_text("a,b\n1,2\n")
    result = cli("rules", "run", save(COPY), "--payload", given, input="<a>\n</a>", status=2)
    assert "add --text" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--payload", "-", "--data", "-"], 2, "only one of"),
        (["--text"], 2, "--text needs --payload"),
        (["--payload", "@gone.xml", "--text"], 1, "gone.xml: cannot be read"),
        (["--payload", "1e400"], 1, "payload"),
        (["--data", "[1]"], 1, "data"),
        (["--bucket", "100"], 2, "--bucket"),
    ],
)
def test_a_bad_message_is_refused(cli, arguments, status, message):
    result = cli("rules", "run", save(COPY), *arguments, status=status)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_file_holds_a_rule_a_list_several_documents_or_a_put_body(cli):
    one = rule("a", refuse("t"), put("u"))
    Path("parts.yaml").write_text(
        f"{json.dumps(one)}\n---\n{json.dumps(rule('b', put('v', 'data.m')))}"
    )
    assert data_of(cli, save(one)) == data_of(cli, save([one])) == {"n": 1}
    assert data_of(cli, "-", input=json.dumps(one)) == {"n": 1}
    assert data_of(cli, "parts.yaml") == {"n": 1, "m": 1}
    body = {"name": "x", "version": 3, "rules": [one], "error_context_path": "data.faults"}
    assert data_of(cli, save(body))["faults"][0]["code"] == "VALIDATION_ERROR"


def test_every_problem_is_shown_with_its_line(cli):
    Path("bad.yaml").write_text(BROKEN)
    lines = cli("rules", "run", "bad.yaml", status=1).stderr.splitlines()
    assert [line.split(": ")[:2] for line in lines] == [
        ["bad.yaml:6", "rules[0].tasks[0].function.name"],
        ["bad.yaml:9", "rules[1].priority"],
        ["bad.yaml:10", "rules[1].tasks"],
    ]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("# nothing\n", "f.yaml: holds no rules"),
        ("[]", "f.yaml:1: rules"),
        ("words", "f.yaml:1: rules[0]"),
        ("rules: []\n---\nrules: []", "f.yaml:3: a second document"),
        ("rules: {}", "f.yaml:1: rules: must be a list"),
        ("rules: []\nname: 7", "f.yaml:2: name: must be a string"),
        ("rules: []\nerror_context: x", "f.yaml:2: error_context: unknown field; did you mean"),
        (f"rules: [{json.dumps(COPY)}]\nerror_context_path: 7", "f.yaml:2: error_context_path"),
        (f"rules: [{json.dumps(COPY)}]\nerror_context_limit: x", "f.yaml:2: error_context_limit"),
    ],
)
def test_a_file_that_is_no_ruleset_is_refused(cli, text, start):
    Path("f.yaml").write_text(text)
    assert cli("rules", "run", "f.yaml", status=1).stderr.startswith(start)


def test_text_in_rules_and_logs_stays_text(cli):
    log = task("log", "log", {"message": f"seen {ESCAPES}", "level": "trace"})
    file = save(rule(ESCAPES, log, put("t", f"data.{ESCAPES}", ESCAPES), refuse("v", ESCAPES)))
    result = cli("rules", "run", file)
    assert result.stderr.startswith("trace: seen ")
    assert not re.search(r"(?m)[\x1b\x07\x9b\u202e\r]|^Error:", result.output)


@pytest.mark.parametrize(
    ("target", "status", "shown"),
    [("stamps:stamp", 0, "data.stamped = true"), ("stamps:absent", 1, "Error: the rule function")],
)
def test_run_uses_the_functions_of_installed_packages(cli, target, status, shown):
    Path("stamps.py").write_text("def stamp(ctx, config): ctx.set('data.stamped', True)")
    package = Path("stamps-1.dist-info")
    package.mkdir()
    (package / "METADATA").write_text("Name: stamps\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[stepwell.rule_functions]\nstamp = {target}\n")
    file = save(rule("r", task("t", "stamp", {})))
    command = [sys.executable, "-m", "stepwell", "rules", "run", file]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert shown in done.stdout + done.stderr


class TestWithAServer:
    @pytest.fixture
    def cli(self, cli, running_stack, monkeypatch):
        monkeypatch.setenv("STEPWELL_URL", running_stack.url)
        return cli

    def test_apply_stores_a_version_when_the_rules_change(self, cli):
        def apply(rules):
            return rows(cli("rules", "apply", save(rules, "cli-fees.json")))

        assert apply(COPY) == ["cli-fees 1 saved"]
        assert apply([COPY]) == ["cli-fees 1 unchanged"]
        assert apply({"rules": [COPY], "error_context_path": "data.e"}) == ["cli-fees 2 saved"]
        listed = cli("rules", "list", "--name", "cli-fees")
        assert [row.split()[:2] for row in rows(listed)] == [["cli-fees", "2"], ["cli-fees", "1"]]
        newest = cli("rules", "list", "--name", "cli-fees", "--limit", "1", "--json").stdout
        assert [item["version"] for item in json.loads(newest)] == [2]
        assert cli("rules", "list", "--name", "cli-none").stderr == "No rulesets found.\n"

    def test_the_option_names_a_ruleset_before_the_file_does(self, cli):
        file = save({"name": "cli-inner", "rules": [COPY]})
        assert rows(cli("rules", "apply", file)) == ["cli-inner 1 saved"]
        named = cli("rules", "apply", file, "--name", "cli-outer", "--json")
        assert json.loads(named.stdout) == {"name": "cli-outer", "version": 1, "saved": True}
        assert "--name" in cli("rules", "apply", "-", input=json.dumps(COPY), status=2).stderr
        assert "--name" in cli("rules", "apply", save(COPY, "my rules.json"), status=1).stderr

    def test_the_servers_refusal_is_traced_to_lines(self, cli):
        Path("bad.yaml").write_text(BROKEN)
        offline = cli("rules", "run", "bad.yaml", status=1).stderr.splitlines()
        *lines, last = cli("rules", "apply", "bad.yaml", status=1).stderr.splitlines()
        assert (sorted(lines), last) == (sorted(offline), "Nothing was applied.")


def test_run_keeps_long_numbers(cli):
    numbers = "[12345678901234567890123,0.12345678901234567890123]"
    for options in ([], ["--json"]):
        shown = cli("rules", "run", save(COPY), "--payload", numbers, *options).stdout
        assert f'"in":{numbers}' in "".join(shown.split())
