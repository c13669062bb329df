"""The command line, under caps, on files that are built to exhaust it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.limits.capped import cap
from tests.support.stack import clean_environ

BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
FILES = {
    "deep.json": ("[" * 1_000_000, "128 levels"),
    "deep.yaml": ("a: " + "[" * 1_000_000, "128 levels"),
    "number.yaml": ("a: 1e999999999", "1000 digits"),
    "numbers.json": ("[" + "1e999," * 1_500_000 + "0]", "numbers together"),
    "aliases.yaml": (BOMB, "alias"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gets_a_named_refusal(tmp_path, name):
    text, words = FILES[name]
    (tmp_path / name).write_text(text)
    done = subprocess.run(
        [Path(sys.executable).with_name("stepwell"), "validate", name],
        cwd=tmp_path,
        env=clean_environ(),
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert words in done.stdout.replace(name, "")
    assert done.stderr == ""
