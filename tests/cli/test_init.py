"""`stepwell init`."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from stepwell.documents import read_file
from stepwell_schema.values import dumps


@pytest.fixture(autouse=True)
def no_url(cli, monkeypatch):
    monkeypatch.delenv("STEPWELL_URL")


def test_the_project_is_valid_passes_its_tests_and_explores_clean(cli, monkeypatch):
    printed = cli("init", "my shop/new").stdout
    assert "  cd 'my shop/new'\n  stepwell test .\n" in printed
    monkeypatch.chdir("my shop/new")
    for installed in ("venv/pyvenv.cfg", "venv/data.json", "node_modules/a.test.yaml"):
        Path(installed).parent.mkdir(exist_ok=True)
        Path(installed).write_text("{")

    assert cli("validate", ".").stdout == "1 definition checked, no problems.\n"
    assert cli("test", ".").stdout.endswith("rule was taken.\n2 passed, 0 failed.\n")
    assert re.fullmatch(r"No findings in \d+ states\.\n", cli("explore", ".").stdout)


def test_its_tests_run_the_real_handler(cli):
    assert "cd " not in cli("init").stdout
    Path("handlers.py").write_text(Path("handlers.py").read_text().replace("4.50", "4.75"))
    assert '"total": 14.25' in cli("test", ".", status=1).stdout


def test_each_yaml_file_fits_the_schema_that_its_first_line_names(cli):
    cli("init")
    files = list(Path().glob("*.yaml"))
    assert len(files) == 2
    for file in files:
        named = re.match(r"# yaml-language-server: \$schema=(.*)\n", file.read_text())[1]
        schema = json.loads(Path(named).read_text())
        Draft202012Validator(schema).validate(json.loads(dumps(read_file(file)[0].value)))


@pytest.mark.parametrize("name", ["quote.yaml", "quote.test.yaml", "handlers.py"])
def test_nothing_is_written_if_a_file_is_in_the_way(cli, name):
    Path(name).write_text("mine")
    assert f"{name}: is there already" in cli("init", status=1).stderr
    assert {file.name: file.read_text() for file in Path().iterdir()} == {name: "mine"}


def test_it_writes_through_no_link_and_keeps_a_schema_that_is_there(cli):
    Path("handlers.py").symlink_to("elsewhere")
    cli("init", status=1)
    assert not Path("elsewhere").exists()

    Path("handlers.py").unlink()
    Path(".process-schema.json").write_text("{}")
    assert ".process-schema.json" not in cli("init").stdout
    assert Path(".process-schema.json").read_text() == "{}"


def test_a_folder_that_cannot_be_made_is_reported(cli):
    Path("file").touch()
    assert "is a file" in cli("init", "file", status=2).stderr
    assert "cannot be written: Not a directory" in cli("init", "file/below", status=1).stderr


def test_the_examples_are_copied_whole_and_never_over_others(cli):
    cli("init", "new", "--examples")
    assert [one.name for one in Path("new").iterdir()] == ["examples"]
    assert cli("test", "new/examples/screening.test.yaml").stdout.endswith(" 0 failed.\n")

    Path("new/examples/shop.py").write_text("mine")
    assert "is there already" in cli("init", "new", "--examples", status=1).stderr
    assert Path("new/examples/shop.py").read_text() == "mine"
