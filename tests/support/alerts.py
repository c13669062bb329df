"""Asks promtool which of the shipped alerts a scrape would fire."""

import fcntl
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from stepwell.local.programs import cache_directory

RULES = Path(__file__).parents[2] / "deploy/prometheus/alerts.yaml"


def firing(scrape, *, minutes=3):
    """The names of the alerts that fire once every scrape has been this text for so long."""
    samples = [line.rsplit(" ", 1) for line in scrape.splitlines() if line.startswith("stepwell")]
    series = [
        {"series": name, "values": f"{float(value):f}+0x{minutes}"}
        for name, value in [*samples, ('up{job="stepwell"}', 1)]
    ]
    # It expects no alert, so that promtool lists those that there are.
    query = {"expr": 'ALERTS{alertstate="firing"}', "eval_time": f"{minutes}m", "exp_samples": []}
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [query]}
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump({"rule_files": [str(RULES)], "tests": [test]}, file)
        file.flush()
        command = [find_promtool(), "test", "rules", file.name]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    names = set(re.findall(r'alertname="(\w+)"', done.stdout + done.stderr))
    assert names or done.returncode == 0, done.stdout + done.stderr
    return names


def find_promtool():
    """The one on PATH, or else the system's package of it, unpacked once into the cache."""
    if on_path := shutil.which("promtool"):
        return on_path
    if not shutil.which("apt-get"):
        pytest.fail("the tests of alerts need promtool, which comes with Prometheus, on PATH")
    cached = cache_directory() / "promtool"
    cached.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
    with cached.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not cached.exists():
            with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
                _unpack_promtool(Path(folder)).rename(cached)
    return cached


def _unpack_promtool(folder):
    """With package lists of its own this needs no root, and no Prometheus service is started."""
    (folder / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
    subprocess.run([*apt, "update"], check=True, timeout=300)
    # Later releases of Debian give it a package of its own.
    if subprocess.run([*apt, "download", "promtool"], cwd=folder, timeout=300).returncode:
        subprocess.run([*apt, "download", "prometheus"], cwd=folder, check=True, timeout=300)
    subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder / "files"], check=True)
    return folder / "files/usr/bin/promtool"
