"""The JUnit XML of `test` and `explore`."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from stepwell_schema.values import dumps
from tests.support.examples import EXAMPLES
from tests.support.exploring import write

TEXT = "<a>&]]>\"'é\x00\x1b\ufffe\uffff\r\n"
TASKS = [{"id": "t", "switch": "end"}]
PROCESS = {"name": "p", "input_schema": {}, "tasks": TASKS, "output": "$: input"}


def read(path="out/report.xml"):
    """The outcome of each test case, by name, once the totals are found to agree."""
    root = ElementTree.parse(path).getroot()
    for element in (root, *root):
        tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        for total, tag in tags.items():
            assert int(element.get(total)) == len(list(element.iter(tag)))
    return {
        case.get("name"): next((one.tag for one in case), "passed")
        for case in root.iter("testcase")
    }


def run(cli, *arguments, status):
    cli(*arguments, "--junit", "out/report.xml", status=status)
    return read()


def test_it_has_each_test_and_each_refused_file_whatever_their_text(cli):
    Path("p.json").write_text(dumps(PROCESS))
    tests = [
        {"name": "good", "process": "p", "expect": {"status": "completed"}},
        {"name": TEXT, "process": "p", "input": TEXT, "expect": {"output": 1}},
    ]
    Path("a.test.json").write_text(dumps({"definitions": ["p.json"], "tests": tests}))
    Path("b\x1b.test.yaml").write_text("tests: [")
    assert run(cli, "test", "a.test.json", "b\x1b.test.yaml", status=1) == {
        "good": "passed",
        "<a>&]]>\"'é\\x00\\x1b\\ufffe\\uffff\\r\\n": "failure",
        "the file is valid": "error",
    }
    assert "output" in ElementTree.parse("out/report.xml").find(".//failure").text


@pytest.mark.parametrize("command", ["test", "explore"])
def test_a_run_that_cannot_start_leaves_no_pass(cli, command):
    Path("empty").mkdir()
    assert list(run(cli, command, "empty", status=1).values()) == ["error"]


def test_a_run_that_is_interrupted_leaves_no_pass(cli, monkeypatch):
    def interrupt(case):
        raise KeyboardInterrupt

    file = str(EXAMPLES / "order.test.yaml")
    assert set(run(cli, "test", file, status=0).values()) == {"passed"}
    monkeypatch.setattr("stepwell.testing.Case.run", interrupt)
    assert run(cli, "test", file, status=1) == {"test": "error"}


def test_only_a_whole_search_with_no_finding_passes(cli):
    Path("fine.json").write_text(dumps(PROCESS))
    assert run(cli, "explore", "fine.json", status=0) == {"the search finds nothing": "passed"}
    cut_short = run(cli, "explore", str(EXAMPLES / "polling.yaml"), "--max-states=5", status=0)
    assert cut_short == {"the search finds nothing": "skipped"}
    write(Path(), "tasks: [{id: charge, CHARGE, switch: next}, {id: ship, CALL, switch: end}]")
    assert run(cli, "explore", "p.yaml", status=1) == {"effect_left at charge": "failure"}


def test_a_report_never_replaces_a_source_file_and_must_be_writable(cli):
    Path("p.json").write_text(dumps(PROCESS))
    assert "report.xml" in cli("explore", "--junit", "p.json", "p.json", status=2).stderr
    assert "cannot write" in cli("explore", "p.json", "--junit", "p.json/r.xml", status=1).stderr
    assert Path("p.json").read_text() == dumps(PROCESS)
