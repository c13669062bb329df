"""`stepwell explore`, and the findings that the README and the manual show."""

import json
import re
from pathlib import Path

import pytest

from tests.support.examples import EXAMPLES
from tests.support.exploring import write

ROOT = EXAMPLES.parent


def test_it_reports_in_json_and_saves_tests_that_pass(cli):
    write(Path(), "tasks: [{id: charge, CHARGE, switch: next}, {id: ship, CALL, switch: end}]")
    printed = cli("explore", "p.yaml", "--json", "--save", "found", status=1).stdout
    report = json.loads(printed)
    assert [(one["kind"], one["process"], one["task"]) for one in report["findings"]] == [
        ("effect_left", "p", "charge")
    ]
    assert (report["complete"], report["untaken"]) == (True, [])
    assert cli("explore", "p.yaml", "--json", status=1).stdout == printed
    assert cli("test", "found").stdout.endswith("1 passed, 0 failed.\n")


def test_a_child_is_explored_alone_by_its_name(cli):
    order = str(EXAMPLES / "order.yaml")
    assert cli("explore", order, "--process", "ship-item").stdout.startswith("No findings in ")
    refusal = cli("explore", order, "--process", "ship-itme", status=1).stderr
    assert 'did you mean "ship-item"' in refusal


def test_a_search_that_is_cut_short_does_not_read_as_a_proof(cli):
    printed = cli("explore", str(EXAMPLES / "polling.yaml"), "--max-states", "5").stdout
    assert "No findings in 5 states. The search is not complete, so there may be more" in printed


@pytest.mark.parametrize("page", ["README.md", "docs/testing.md"])
def test_the_page_shows_what_it_prints(cli, page):
    text = (ROOT / page).read_text(encoding="utf-8")
    shown = 0
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if name := re.match(r"name: (.*)", block):
            Path(f"{name[1]}.yaml").write_text(block)
        elif name := re.match(r"# (\S+\.test\.yaml)\n", block):
            Path(name[1]).write_text(block)
        elif language == "python" and "explore(" in block:
            exec(block, scope := {})
            scope["test_no_run_goes_wrong"]()
        elif block.startswith("$ stepwell explore"):
            command, _, output = block.partition("\n")
            status = int(not re.search(r"(?m)^No findings", output))
            assert cli(*command.split()[2:], status=status).stdout == output
            shown += 1
    assert shown
