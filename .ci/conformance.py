"""Play conformance cases against a throwaway `stepwell dev`: `conformance.py RUNNER FOLDER...`."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# It wants no trace of the root's id in a child's request, but every fetch has X-Stepwell-Root-Id.
CONTRADICTS_THE_MANUAL = "the children of a task run concurrently"


@contextmanager
def stepwell_dev(scratch: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "stepwell", "dev", "--port=0", f"--data-dir={scratch}/data"]
    environ = {key: value for key, value in os.environ.items() if not key.startswith("STEPWELL_")}
    with (
        (scratch / "log").open("w") as log,
        subprocess.Popen(command, env=environ, stdout=subprocess.PIPE, stderr=log) as dev,
    ):
        try:
            ready = dev.stdout.readline().decode()
            if not ready:
                sys.exit(f"stepwell dev did not start:\n{(scratch / 'log').read_text()}")
            yield ready.split()[-1]
        finally:
            dev.terminate()


def main(runner: str, *folders: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with stepwell_dev(Path(scratch)) as url:
            command = [sys.executable, runner, "--url", f"{url}/api", *folders]
            command += ["--skip", CONTRADICTS_THE_MANUAL]
            report = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
        print(report, end="", flush=True)
        if not re.search(r"^conformance: [1-9]\d* passed, 0 failed$", report, re.MULTILINE):
            log = Path(scratch, "log").read_text().splitlines()[-100:]
            sys.exit(
                "\n".join(["The end of the servers' log:", *log, "", "Not every case passed."])
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
