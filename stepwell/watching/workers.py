"""Runs a folder's handlers, and starts them afresh when its code changes."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from stepwell.local.processes import OnLine, Process, Supervisor, module_command
from stepwell.local.stack import STOP_GRACE_SECONDS
from stepwell.watching.scanning import Stamps, find_handlers

MAX_WORKER_FILES = 20


class Workers:
    """One process for each file that makes a `Worker`, so that a mistake stops only its own."""

    def __init__(
        self,
        root: Path,
        url: str,
        supervisor: Supervisor,
        on_line: OnLine,
        say: Callable[[str], None],
    ) -> None:
        self._root, self._supervisor, self._on_line, self._say = root, supervisor, on_line, say
        # Cached bytecode goes by whole seconds, so it could hide a quick second save.
        python = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        self._environ = {**os.environ, **python, "STEPWELL_URL": url}
        self._code: Stamps = {}
        self._running: list[Process] = []
        self._kill_at: dict[Process, float] = {}
        self._passed_over: list[Path] = []

    def update(self, code: Stamps) -> None:
        """Restart them all if any Python file has changed, since any may be imported."""
        if code == self._code:
            return
        self._code = code
        if self._running:
            self._say("restarting the handlers")
        for process in self._running:
            # It claims no more, and finishes what it has begun beside its successor.
            process.terminate()
            self._kill_at[process] = time.monotonic() + STOP_GRACE_SECONDS
        self._running = []

        found = find_handlers(code)
        for file, mistake in found.broken.items():
            self._say(f"{file}: not run, since it is not valid Python:\n{mistake}")
        for file in found.nested:
            if file not in self._passed_over:
                self._say(f"{file}: not run, since it makes no Worker at its top level")
        self._passed_over = found.nested
        if len(found.workers) > MAX_WORKER_FILES:
            self._say(f"no handler is run, since over {MAX_WORKER_FILES} files make a Worker")
            return
        for file, others in found.workers.items():
            self._start(file, others)

    def _start(self, file: Path, others: list[Path]) -> None:
        command = module_command("stepwell.watching.serve", *map(Path.absolute, [file, *others]))
        try:
            self._running.append(
                Process(
                    self._supervisor,
                    str(file),
                    command,
                    on_line=self._on_line,
                    env=self._environ,
                    cwd=self._root,
                )
            )
        except OSError as error:
            self._say(f"{file}: could not be started: {error}")

    def tend(self) -> None:
        """Report those that have ended by themselves, and end those that are slow to stop."""
        for process in list(self._running):
            if (status := process.poll()) is not None:
                self._running.remove(process)
                self._supervisor.processes.remove(process)
                self._say(
                    f"{process.name}: ended with status {status}. "
                    "Its tasks wait, and it starts again when you save a Python file."
                )
        for process, deadline in list(self._kill_at.items()):
            if process.poll() is not None or time.monotonic() > deadline:
                process.kill()
                del self._kill_at[process]
                self._supervisor.processes.remove(process)
