"""The manual's links, its list of settings, its tutorial and its guides."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from stepwell_engine.settings import read_settings
from tests.support.examples import EXAMPLES, open_shop
from tests.support.schemas import DOCS
from tests.support.stack import clean_environ

ROOT = DOCS.parent
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    EXAMPLES / "README.md",
    *sorted(DOCS.glob("*.md")),
]
DEFAULT_SHOP = "http://127.0.0.1:8449"
FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
COMMAND = r"(?m)^\$ (.*)"
PRINTED = r"(?m)^(?!\$ ).+"
# STEPWELL_CONFIG_* variables are the config of definitions, and no settings.
SETTING = r"STEPWELL_(?!CONFIG)[A-Z_]*[A-Z]"


def read(path):
    return path.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def links(page):
    """The relative ones, as (file, anchor)."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    broken = [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


def listed_settings():
    """Each as (name, default)."""
    return re.findall(rf"(?m)^\| `({SETTING})` \| (.*?) \|", read(DOCS / "settings.md"))


def test_the_settings_page_lists_exactly_what_the_code_reads():
    folders = ("alembic", "api", "client", "engine", "schema", "stepwell", "workers")
    code = "".join(read(file) for folder in folders for file in (ROOT / folder).rglob("*.py"))
    in_code = set(re.findall(rf'"({SETTING})"', code))
    assert sorted(name for name, _ in listed_settings()) == sorted(in_code)
    assert set(re.findall(SETTING, "".join(map(read, PAGES)))) == in_code


def test_setting_the_listed_defaults_changes_nothing():
    required = {"STEPWELL_DATABASE_URL": "postgresql://", "STEPWELL_REDIS_URL": "redis://"}
    defaults = {name: text.strip("`") for name, text in listed_settings() if text.startswith("`")}
    assert "STEPWELL_LEASE_MS" in defaults
    listed, unset = read_settings(required | defaults), read_settings(required)
    # Egress policies have no equality, and no listed default.
    assert replace(listed, egress=unset.egress) == unset


@pytest.fixture
def shop_url(running_stack):
    with open_shop(running_stack.url) as url:
        yield url


def test_the_tutorial_prints_what_it_shows(running_stack, shop_url, tmp_path):
    set_up, lessons = read(DOCS / "tutorial.md").split("## Call a service")
    # The fixtures stand in for the two that run until they are stopped.
    first, *servers = re.findall(COMMAND, set_up)
    assert servers == ["stepwell dev", "python examples/shop.py &"]
    script, shown = [first, "test -f examples/shop.py || exit"], []
    [outcome] = re.findall(r"Add `(reserve.undo: .*?)` to its", lessons)
    for language, block in FENCE.findall(lessons.replace(DEFAULT_SHOP, shop_url)):
        if language == "console":
            script += re.findall(COMMAND, block)
            shown += re.findall(PRINTED, block)
        elif block.startswith(" "):
            script.append(
                f"sed -i.old '$d' purchase.yaml; cat >> purchase.yaml <<'END'\n{block}END"
            )
        elif name := re.match(r"# (\S+)\n", block):
            script.append(f"cat > {name[1]} <<'END'\n{block}END")
            if "undo:" in block:
                script.append(f"sed -i.old '/after: 4d/a\\\n      {outcome}' purchase.test.yaml")
        else:
            script.append(f"cat >> purchase.test.yaml <<'END'\n{block}END")
    assert_prints(script, shown, running_stack.url, tmp_path)


def test_the_readme_s_first_sample_runs(running_stack, tmp_path):
    _, sample = read(ROOT / "README.md").split("Save this as `reminder.yaml`")
    (_, definition), (_, session), *_ = FENCE.findall(sample)
    (tmp_path / "reminder.yaml").write_text(definition)
    script, shown = re.findall(COMMAND, session), re.findall(PRINTED, session)
    assert_prints(script, shown, running_stack.url, tmp_path)


@pytest.mark.parametrize("page", ["guides.md", "undo.md", "events.md"])
def test_the_guides_print_what_they_show(running_stack, shop_url, tmp_path, page):
    for file in shutil.copytree(EXAMPLES, tmp_path / "examples").glob("*.yaml"):
        file.write_text(read(file).replace(DEFAULT_SHOP, shop_url), encoding="utf-8")
    script, shown = [], []
    for language, block in FENCE.findall(read(DOCS / page).replace(DEFAULT_SHOP, shop_url)):
        if language == "console":
            script += re.findall(COMMAND, block)
            shown += re.findall(PRINTED, block)
        elif name := re.match(r"name: (.*)", block):
            script.append(f"cat > {name[1]}.yaml <<'END'\n{block}END")
        elif name := re.match(r"# (\S+\.test\.yaml)\n", block):
            script.append(f"cat > {name[1]} <<'END'\n{block}END")
    assert_prints(script, shown, running_stack.url, tmp_path)


def assert_prints(script, shown, url, folder):
    """Run the commands, which must print these lines in this order. `...` stands for any text."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-c", "\n".join(script)],
        env=clean_environ() | {"STEPWELL_URL": url, "PATH": path},
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )

    assert done.returncode == 0, done.stdout
    printed = iter(done.stdout.splitlines())
    for line in (line for line in shown if line != "..."):
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert any(re.fullmatch(pattern, text) for text in printed), f"{line}\n\n{done.stdout}"
