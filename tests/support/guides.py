"""Runs what a page of the manual tells its reader to type."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.stack import clean_environ


def run_shell_blocks(page, *, url, folder):
    """Gives what they print. Every command must succeed."""
    script = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", page))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environ = clean_environ() | {"STEPWELL_URL": url, "PATH": path}
    done = subprocess.run(
        ["sh", "-ec", script], env=environ, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
