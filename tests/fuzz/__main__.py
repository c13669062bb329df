"""Fuzz each target in a process of its own: `python -m tests.fuzz [--seconds N] [TARGET...]`."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fuzz.targets import TARGETS


def fuzz(name, seconds):
    """Whether it found nothing. The input of a finding is kept in a temporary folder."""
    with tempfile.TemporaryDirectory() as corpus:
        for number, example in enumerate(TARGETS[name].examples):
            Path(corpus, str(number)).write_text(example)
        options = [
            f"-max_total_time={seconds}",
            "-max_len=600",
            "-timeout=20",
            "-rss_limit_mb=1024",
            "-print_final_stats=1",
            f"-artifact_prefix={tempfile.gettempdir()}/stepwell-fuzz-{name}-",
        ]
        done = subprocess.run(
            [sys.executable, "-B", "-m", "tests.fuzz.driver", name, corpus, *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    if done.returncode:
        print(f"{name}: FAILED", *done.stdout.splitlines()[-45:], sep="\n", flush=True)
        return False
    executions = int(re.search(r"number_of_executed_units: (\d+)", done.stdout)[1])
    print(f"{name}: nothing found in {executions:,} executions", flush=True)
    return True


parser = argparse.ArgumentParser(prog="python -m tests.fuzz")
parser.add_argument("--seconds", type=int, default=40, help="for each target")
parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
arguments = parser.parse_args()
if unknown := set(arguments.targets) - set(TARGETS):
    parser.error(f"no such target: {', '.join(sorted(unknown))}")
clean = [fuzz(name, arguments.seconds) for name in arguments.targets or TARGETS]
sys.exit(not all(clean))
