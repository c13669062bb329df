"""Schemathesis sends generated requests, good and bad. Each reply has to be a documented one.

For a longer run set FUZZ_OPTIONS, as in `--seed 7 --max-examples 100 --phases coverage,fuzzing`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.openapi import OPERATIONS, example_scene
from tests.support.stack import clean_environ

HOOKS = Path(__file__).parents[1] / "support" / "fuzz_hooks.py"
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)
SHORT_RUN = "--seed 1 --max-examples 8 --phases fuzzing"


def seed(scene):
    """Fill the database, and give the ids and names that resolve."""
    claims = [scene.claimed_task() for _ in range(5)]
    states = (scene.waiting_instance, scene.paused_instance, scene.failed_instance)
    instances = [make() for make in states for _ in range(5)]
    scene.api.ok("PUT", "/definitions", {"name": "any", "tasks": [{"id": "t", "switch": "end"}]})
    processes, channels = ["refund", "any"], ["latest", "staging"]
    return {
        "/api": {"process": processes, "channel": channels},
        "/api/definitions/{": {"name": processes},
        "/api/channels": {"name": processes, "from": channels},
        "/api/instances": {"id": instances, "task_id": ["approve"]},
        "/api/external-tasks": {"instance_id": instances, "task": ["approve"], "token": claims},
        "/api/external-tasks/renew": {"worker_id": ["desk-1"]},
        "/api/rulesets": {"name": ["refund-review"]},
        "/api/schedules": {"name": ["monthly-rebate"], "every": ["1h"], "tz": ["UTC"]},
        "/api/webhooks": {"name": [scene.play("put_webhook")["name"]]},
        "/api/hooks": {"name": ["shop"]},
        "/api/tokens": {"id": [scene.play("create_token")["id"]]},
    }


def test_no_generated_request_gets_a_500_or_an_undocumented_reply(databases, tmp_path):
    with example_scene(databases) as scene:
        run = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                *("run", f"{scene.api.stack.url}/api/openapi.json"),
                *("--checks", ",".join(CHECKS)),
                *("--max-redirects", "0", "--request-timeout", "60"),
                *("--suppress-health-check", "all", "--generation-database", "none"),
                *("--no-shrink", "--no-color"),
                *os.environ.get("FUZZ_OPTIONS", SHORT_RUN).split(),
            ],
            env=clean_environ()
            | {
                "SCHEMATHESIS_HOOKS": str(HOOKS),
                "FUZZ_KNOWN": json.dumps(seed(scene)),
                "PYTHONHASHSEED": "0",
                "no_proxy": "*",
            },
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        print(run.stdout, run.stderr, scene.api.stack.output())
    assert run.returncode == 0
    # It passes over the operation that serves the document.
    assert f"Tested: {len(OPERATIONS) - 1}\n" in run.stdout
    assert "200 GET /api/instances/{id}" in (tmp_path / "statuses.txt").read_text()
