"""The API and the workers as child processes."""

import sys
from collections.abc import Callable, Mapping, Sequence

import requests

from stepwell.local.ports import HOST
from stepwell.local.processes import Process, Supervisor


def start_api(
    supervisor: Supervisor,
    *,
    port: int,
    environ: Mapping[str, str],
    on_line: Callable[[str, str], None] | None = None,
) -> Process:
    return Process(
        supervisor,
        "api",
        [sys.executable, "-P", "-m", "stepwell_api", "--host", HOST, "--port", str(port)],
        # The probe alone could be answered by another copy that took the port first.
        ready_text="listening on" if _logs_info(environ) else None,
        ready_probe=lambda: _answers_health_check(port),
        on_line=on_line,
        env=environ,
    )


def start_worker(
    supervisor: Supervisor,
    *,
    name: str,
    environ: Mapping[str, str],
    arguments: Sequence[str] = (),
    on_line: Callable[[str, str], None] | None = None,
) -> Process:
    return Process(
        supervisor,
        name,
        [sys.executable, "-P", "-m", "stepwell_workers", *arguments],
        ready_text="worker ready" if _logs_info(environ) else None,
        on_line=on_line,
        env=environ,
    )


def _logs_info(environ: Mapping[str, str]) -> bool:
    return environ.get("STEPWELL_LOG_LEVEL", "").strip().lower() not in ("warning", "error")


def _answers_health_check(port: int) -> bool:
    try:
        with requests.Session() as session:
            session.trust_env = False
            url = f"http://{HOST}:{port}/healthz"
            return session.get(url, timeout=5, allow_redirects=False).status_code == 200
    except requests.RequestException:
        return False
