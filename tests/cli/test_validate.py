import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from stepwell_schema.definition.json_schema import process_schema

PARENT = """\
name: parent
tasks:
  - id: call
    action:
      type: child
      name: shipping
    on_error:
      - code: [no_stock]
        goto: end
    switch: end
"""
CHILD = """\
name: shipping
tasks:
  - id: check
    switch:
      - raise: {code: no_stock, message: none left}
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    "ruleset", ["{name: r, rules: []}", "[{id: r, name: r, tasks: [{id: t, function: {}}]}]"]
)
def test_a_ruleset_is_passed_over_in_a_folder_and_refused_by_itself(cli, ruleset):
    write("p.yaml", "{name: p, tasks: [{id: t, switch: end}]}")
    write("fees.yaml", ruleset)
    result = cli("validate", ".")
    assert "1 definition checked" in result.stdout
    assert "fees.yaml: passed over" in result.stderr
    assert "1 definition checked" in cli("validate", "fees.yaml", "p.yaml").stdout
    assert "is a ruleset" in cli("validate", "fees.yaml", status=1).stdout


def test_a_test_file_beside_its_definition_is_mentioned_only_if_it_is_not_named_as_one(cli):
    write("p.yaml", "{name: p, tasks: [{id: t, switch: end}]}")
    for name in ("p.test.yaml", "checks.yaml"):
        write(name, "{definitions: [p.yaml], tests: [{name: ends, process: p}]}")
    (said,) = cli("validate", ".").stderr.splitlines()
    assert "checks.yaml: passed over" in said


def test_a_folder_and_a_file_in_it_are_read_once(cli):
    write("my flows/parent.yml", PARENT)
    child = write("my flows/child.yaml", CHILD)
    assert cli("validate", "my flows", child).stdout == "2 definitions checked, no problems.\n"


def test_definitions_come_as_documents_as_a_list_or_on_standard_input(cli):
    listed = [{"name": name, "tasks": [{"id": "a", "switch": "end"}]} for name in "ab"]
    result = cli(
        "validate", write("a.json", json.dumps(listed)), "-", input=f"{PARENT}---\n{CHILD}"
    )
    assert result.stdout == "4 definitions checked, no problems.\n"


def test_every_problem_of_every_file_has_its_line(cli):
    write("a.yaml", "name: a\ntasks:\n  - id: ship\n    only_onec: true\n    switch: $shp\n")
    write("b.yaml", "name: b\noutput: $: input\n")
    write("c.yaml", f'{CHILD}---\nname: c\ntasks: [{{id: a, switch: end}}]\noutput: "$: 1 +"\n')
    lines = cli("validate", ".", status=1).stdout.splitlines()
    places = [line.split(": ")[0] for line in lines if not line.startswith(" ")]
    assert places == ["a.yaml:4", "a.yaml:5", "b.yaml:2", "c.yaml:9", "4 problems found."]
    assert 'did you mean "only_once"?' in lines[0]
    assert "ship" in lines[1].partition("did you mean")[2]
    assert lines[-2].strip() == "^"


def test_a_parent_is_checked_against_a_child_in_another_file(cli):
    write("parent.yaml", PARENT.replace("no_stock", "no_stok"))
    output = cli("validate", "parent.yaml", write("child.yaml", CHILD), status=1).stdout
    assert output.startswith("parent.yaml:8: ")
    assert 'did you mean "no_stock"?' in output


def test_a_child_that_is_not_given_is_a_note(cli):
    write("parent.yaml", PARENT.replace("shipping", "shiping"))
    note, summary = cli("validate", "parent.yaml", write("c.yaml", CHILD)).stdout.splitlines()
    assert note.startswith("parent.yaml:6: note: ")
    assert note.endswith('is not among these files; did you mean "shipping"?')
    assert summary == "2 definitions checked, no problems."


def test_a_child_at_a_stored_version_is_not_checked_against_the_file(cli):
    text = PARENT.replace("no_stock", "older_code").replace("child\n", "child\n      version: 3\n")
    output = cli("validate", write("a.yaml", f"{text}---\n{CHILD}")).stdout
    assert "names a stored version" in output


def test_a_name_given_twice_shows_both_places(cli):
    output = cli("validate", write("a.yaml", CHILD), write("b.yaml", CHILD), status=1).stdout
    assert 'b.yaml:1: name: process "shipping" is given twice; it is also at a.yaml:1' in output


def test_processes_that_call_each_other_are_refused(cli):
    back = CHILD.replace("    switch", "    action: {type: child, name: parent}\n    switch")
    output = cli("validate", write("a.yaml", PARENT), write("b.yaml", back), status=1).stdout
    assert output.startswith("a.yaml:1: ")
    assert "cycle" in output


def test_a_path_with_nothing_in_it_is_a_problem(cli):
    Path("folder").mkdir()
    output = cli("validate", "folder", write("empty.yaml", "# later"), status=1).stdout
    assert "folder: holds no definition" in output
    assert "empty.yaml: holds no definition" in output


def test_json_output_lists_problems_and_notes(cli):
    write("a.yaml", f"{PARENT}extra: 1\n")
    report = json.loads(cli("validate", "a.yaml", "--json", status=1).stdout)
    assert report["valid"] is False
    assert [(problem["file"], problem["line"]) for problem in report["problems"]] == [
        ("a.yaml", 11)
    ]
    assert [note["line"] for note in report["notes"]] == [6]


def test_escapes_in_a_file_or_its_name_stay_text(cli):
    write("\x1b[2J.yaml", '"\\e[31m\\x9b": 1\n"\\e[31m\\x9b": 2\n')
    output = cli("validate", ".", status=1, color=True).stdout
    assert output.startswith('\\x1b[2J.yaml:2: the key "\\x1b[31m\\x9b" is given twice')


def test_a_terminal_that_lacks_a_character_still_gets_the_message(tmp_path):
    (tmp_path / "a.yaml").write_text("ž: 1\nž: 2", encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "stepwell", "validate", tmp_path],
        env=os.environ | {"PYTHONIOENCODING": "latin-1"},
        capture_output=True,
    )
    assert b'the key "\\u017e" is given twice' in done.stdout


def test_wrong_usage_is_status_2(cli):
    assert "does not exist" in cli("validate", "lost.yaml", status=2).stderr
    assert "Missing argument" in cli("validate", status=2).stderr
    assert "http://HOST:PORT" in cli("instances", "--url", "localhost", status=2).stderr
    assert "FIELD=VALUE" in cli("run", "a", "--set", "b", status=2).stderr
    assert "such as 30m" in cli("instances", "--since", "yesterday", status=2).stderr


def test_the_version_is_the_packages(cli):
    assert cli("--version").stdout == f"stepwell {version('stepwell')}\n"


def test_importing_and_help_load_no_server_code_and_nothing_slow():
    script = """
import sys, stepwell, stepwell.cli
stepwell.cli.main(["--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    loaded = {name.split(".")[0] for name in done.stderr.split()}
    servers = {"stepwell_api", "stepwell_engine", "stepwell_workers", "stepwell_migrations"}
    theirs = {"flask", "celery", "gevent", "psycopg", "redis", "alembic", "rattler"}
    slow = {"urllib3", "requests", "ruamel", "jsonschema", "rich", "greenlet", "httpx", "asyncio"}
    assert "apply" in done.stdout
    assert not loaded & (servers | theirs | slow)
    assert "stepwell_client.worker" not in done.stderr.split()


TYPED = """\
name: typed
input_schema: {properties: {total: {type: number}}, required: [total]}
tasks:
  - id: quote
    action: {type: fetch, url: "http://shop.example", result_schema: {type: number}}
    switch: next
  - id: bill
    output:
      sum: "$: input.total + outputs.quote"
      wrong: "$: input.totl"
    switch: end
"""


def lines_at_fault(cli, text):
    report = json.loads(cli("validate", "-", "--json", input=text, status=1).stdout)
    return [problem["line"] for problem in report["problems"]]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("typed", "typed", [10]),
        ("+ outputs.quote", "+", [9, 10]),
        ("next", "next\n    only_onec: true", [7, 11]),
        ("next", "next\n    timeout: soon", [7, 11]),
        ("fetch,", "fetch, headers: {a: 1},", [5, 10]),
    ],
)
def test_a_local_problem_hides_no_type_error(cli, old, new, lines):
    assert lines_at_fault(cli, TYPED.replace(old, new)) == lines


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("{total: {type: number}}", "{total: {type: float}}", 2),
        ("input_schema", "input_shema", 2),
        ("result_schema", "result_shema", 5),
        ("type: fetch", "type: fech", 5),
        ("next", "$bil", 6),
        ("next", "[{then: next}]", 6),
    ],
)
def test_a_refused_schema_or_route_is_not_echoed_by_type_errors(cli, old, new, line):
    assert lines_at_fault(cli, TYPED.replace(old, new)) == [line]


def test_an_input_must_fit_a_child_among_the_files_unless_its_schema_is_refused(cli):
    child = f"{CHILD}input_schema: {{required: [sku]}}\n"
    output = cli("validate", write("a.yaml", PARENT), write("b.yaml", child), status=1).stdout
    assert output.startswith("a.yaml:4: ")
    assert "sku" in output
    assert lines_at_fault(cli, f"{child.replace(']}', '], typo: 1}')}---\n{PARENT}") == [6]


def test_the_schema_for_editors_is_printed_with_no_server(cli):
    assert json.loads(cli("schema").stdout) == process_schema()


def test_empty_standard_input_is_named(cli):
    assert "<stdin>: holds no definition" in cli("validate", "-", input="", status=1).stdout
