"""The transcript and the tables of docs/rules.md. Its code runs in tests/test_examples.py."""

import json
import re
import shlex
from pathlib import Path

import pytest

from stepwell.rules import Ruleset
from stepwell_schema.values import dumps
from tests.support.schemas import table_rows

ROOT = Path(__file__).parents[2]


def data_after(function, input, **message):
    task = {"id": "t", "name": "t", "function": {"name": function, "input": input}}
    result = Ruleset({"id": "r", "name": "r", "tasks": [task]}).run(**message)
    assert result.errors == []
    return result.data


def test_the_transcript_is_what_the_command_prints(cli):
    page = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    ((command, output),) = re.findall(r"(?ms)^```console\n\$ stepwell (.*?)\n(.*?)^```", page)
    Path("examples").symlink_to(ROOT / "examples")
    assert cli(*shlex.split(command), status=1).stdout == output


@pytest.mark.parametrize(
    ("path", "before", "after"), table_rows("rules.md", "Writing 1 to", "In", "Gives")
)
def test_a_write_gives_what_is_shown(path, before, after):
    mappings = {"mappings": [{"path": path, "logic": 1}]}
    assert data_after("map", mappings, data=json.loads(before)) == json.loads(after)


@pytest.mark.parametrize(
    ("fields", "before", "after"), table_rows("rules.md", "A mapping to data.a with", "In", "Gives")
)
def test_a_mapping_gives_what_is_shown(fields, before, after):
    mappings = {"mappings": [{"path": "data.a", **json.loads(f"{{{fields}}}")}]}
    assert data_after("map", mappings, data=json.loads(before)) == json.loads(after)


@pytest.mark.parametrize(("logic", "value"), table_rows("rules.md", "Logic", "Gives"))
def test_logic_gives_what_is_shown(logic, value):
    mappings = {"mappings": [{"path": "data.a", "logic": json.loads(logic)}]}
    assert dumps(data_after("map", mappings)["a"]) == value


@pytest.mark.parametrize(("xml", "value"), table_rows("rules.md", "parse_xml reads", "As"))
def test_xml_is_read_as_shown(xml, value):
    data = data_after("parse_xml", {"source": "payload", "target": "out"}, payload=xml)
    assert data["out"] == json.loads(value)


@pytest.mark.parametrize(("value", "xml"), table_rows("rules.md", "publish_xml writes", "As"))
def test_xml_is_written_as_shown(value, xml):
    given = {"in": json.loads(value)}
    assert data_after("publish_xml", {"source": "in", "target": "out"}, data=given)["out"] == xml
