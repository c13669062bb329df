"""Child processes that never outlive this one."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Any

from stepwell_engine.errors import SetupError

OnLine = Callable[[str, str], None]
"""Is given a process's name and each line that it writes."""

_KEPT_LINES = 10_000
_POLL_SECONDS = 0.02
# The whole path of a unix socket must fit in about 100 bytes.
_LONGEST_TEMP_PATH = 50


def module_command(module: str, *arguments: str | Path) -> list[str | Path]:
    """Return the command that runs a module. No file in the current folder can shadow a library."""
    return [sys.executable, "-P", "-m", module, *arguments]


class Supervisor(AbstractContextManager["Supervisor"]):
    """Owns processes and scratch directories, which end when it closes or this process dies."""

    def __init__(self) -> None:
        self.processes: list[Process] = []
        self._groups: dict[int, signal.Signals] = {}
        self._directories: list[str] = []
        self._lock = threading.Lock()
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("reaper.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            for process in reversed(self.processes):
                process.stop()
        finally:
            # If stopping was interrupted, the reaper does the rest in a hurry.
            self._reaper.communicate()
            for directory in self._directories:
                shutil.rmtree(directory, ignore_errors=True)

    def private_directory(self) -> Path:
        """A new directory that only this user can enter, with a path short enough for sockets."""
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PATH
        directory = tempfile.mkdtemp(prefix="stepwell-", dir=None if short else "/tmp")
        with self._lock:
            self._directories.append(directory)
            self._tell_reaper()
        return Path(directory)

    def watch(self, group: int, *, orphan_signal: signal.Signals) -> None:
        with self._lock:
            self._groups[group] = orphan_signal
            self._tell_reaper()

    def forget(self, group: int) -> bool:
        """Stop watching the process group, and return whether it was being watched."""
        with self._lock:
            watched = self._groups.pop(group, None) is not None
            self._tell_reaper()
            return watched

    def _tell_reaper(self) -> None:
        pipe = self._reaper.stdin
        leftovers = {"groups": list(self._groups.items()), "directories": self._directories}
        if pipe and not pipe.closed:
            with suppress(BrokenPipeError):
                pipe.write(json.dumps(leftovers).encode() + b"\n")


class Process:
    """A command that starts at once, and can be started again after it ends.

    It has a process group of its own, so that Ctrl-C reaches only us and we choose the order of
    stopping. `options` go to `subprocess.Popen`.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        name: str,
        command: Sequence[str | Path],
        *,
        ready_text: str | None = None,
        ready_probe: Callable[[], bool] | None = None,
        on_line: OnLine | None = None,
        stop_signal: signal.Signals = signal.SIGTERM,
        orphan_signal: signal.Signals = signal.SIGKILL,
        **options: Any,
    ) -> None:
        self.name = name
        self._supervisor = supervisor
        self._command = command
        self._ready_text = ready_text
        self._ready_probe = ready_probe
        self._on_line = on_line
        self._stop_signal = stop_signal
        self._orphan_signal = orphan_signal
        self._options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._options |= options
        self._lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self.start()
        supervisor.processes.append(self)

    def start(self) -> None:
        self.started_at = time.monotonic()
        self._said_ready = self._ready_text is None
        self._asked_to_stop = False
        self._popen = subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            **self._options,
        )
        self._supervisor.watch(self.pid, orphan_signal=self._orphan_signal)
        self._reader = threading.Thread(target=self._read, args=[self._popen.stdout], daemon=True)
        self._reader.start()

    def _read(self, pipe: IO[str] | None) -> None:
        if pipe is None:
            return
        with pipe:
            for line in pipe:
                self._lines.append(line)
                if self._ready_text and self._ready_text in line.lower():
                    self._said_ready = True
                if self._on_line:
                    self._on_line(self.name, line)

    @property
    def pid(self) -> int:
        return self._popen.pid

    def output(self, *, last_lines: int = _KEPT_LINES) -> str:
        """Standard output and error together."""
        return "".join(list(self._lines)[-last_lines:])

    def poll(self) -> int | None:
        """The exit status, once it has ended."""
        return None if self._popen.poll() is None else self.wait()

    def wait(self, timeout: float | None = None) -> int:
        """Return the exit status, or raise `subprocess.TimeoutExpired`."""
        status = self._popen.wait(timeout)
        if self._supervisor.forget(self.pid):
            # Its own children would hold on to ports and pipes.
            self._signal_group(signal.SIGKILL)
            self._reader.join(timeout=5)
        return status

    def wait_until_ready(self, *, timeout_seconds: float = 120) -> None:
        deadline = time.monotonic() + timeout_seconds
        while not (self._said_ready and (self._ready_probe is None or self._ready_probe())):
            if (status := self.poll()) is not None:
                raise self.failure(f"ended with status {status} before it was ready")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {timeout_seconds:g} seconds")
            time.sleep(_POLL_SECONDS)

    def failure(self, what: str) -> SetupError:
        return SetupError(f"{self.name} {what}. It wrote:\n{self.output(last_lines=20).rstrip()}")

    def terminate(self) -> None:
        """Ask it to stop, without waiting."""
        # To a server, a second request often means "drop what you are doing".
        if not self._asked_to_stop:
            self._asked_to_stop = True
            self._popen.send_signal(self._stop_signal)
            self._popen.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        """End it and its children at once, as a crash would."""
        if self._popen.poll() is None:
            self._signal_group(signal.SIGKILL)
        self.wait()

    def stop(self, *, grace_seconds: float = 30) -> None:
        stop_together([self], grace_seconds=grace_seconds)

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)


def stop_together(processes: Iterable[Process], *, grace_seconds: float) -> None:
    """Ask all to stop. Kill those that outlast the grace period, or a Ctrl-C during it."""
    processes = list(processes)
    deadline = time.monotonic() + grace_seconds
    try:
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
    finally:
        for process in processes:
            process.kill()
