"""The API, the workers and Flower as child processes. `options` go to `Process`."""

from collections.abc import Mapping, Sequence
from typing import Any

import requests

from stepwell.local.ports import HOST
from stepwell.local.processes import Process, Supervisor, module_command


def start_api(
    supervisor: Supervisor, *, port: int, environ: Mapping[str, str], **options: Any
) -> Process:
    return Process(
        supervisor,
        "api",
        module_command("stepwell_api", "--host", HOST, "--port", str(port)),
        # The probe alone could be answered by another copy that took the port first.
        ready_text="listening on" if _logs_info(environ) else None,
        ready_probe=lambda: _answers_health_check(port),
        env=environ,
        **options,
    )


def start_worker(
    supervisor: Supervisor,
    *,
    name: str,
    environ: Mapping[str, str],
    arguments: Sequence[str] = (),
    **options: Any,
) -> Process:
    command = module_command("stepwell_workers", *arguments)
    ready_text = "worker ready" if _logs_info(environ) else None
    return Process(supervisor, name, command, ready_text=ready_text, env=environ, **options)


def start_flower(
    supervisor: Supervisor, *, port: int, environ: Mapping[str, str], **options: Any
) -> Process:
    command = module_command("stepwell_workers.flower", "--host", HOST, "--port", str(port))
    return Process(supervisor, "flower", command, ready_text="flower ready", env=environ, **options)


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
