"""Flower as a child process."""

import sys
from collections.abc import Callable, Mapping

from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Process, Supervisor
from stepwell_engine.errors import SetupError

_USUAL_PORT = 5555


def flower_port() -> int:
    """The usual port, or any free one if that is taken."""
    try:
        return reserve_port(_USUAL_PORT)
    except SetupError:
        return reserve_port()


def start_flower(
    supervisor: Supervisor,
    *,
    port: int,
    environ: Mapping[str, str],
    on_line: Callable[[str, str], None] | None = None,
) -> Process:
    module = "stepwell_workers.flower"
    return Process(
        supervisor,
        "flower",
        [sys.executable, "-P", "-m", module, "--host", HOST, "--port", str(port)],
        ready_text="flower ready",
        on_line=on_line,
        env=environ,
    )
