"""Replaces the remote commands whose stock versions would leak a password or strand a step."""

from typing import Any

from celery.worker.control import control_command, inspect_command, nok, ok


def install() -> None:
    """Register the replacements under the names of Celery's own commands."""
    # Celery's own replies say how to reach Redis.
    inspect_command(name="conf", alias="dump_conf")(lambda _state, **_: {})
    inspect_command(name="report")(lambda _state, **_: ok("Stepwell reports no settings."))
    inspect_command(name="stats")(_stats)
    # A worker would discard every message for a revoked step, for hours.
    for name in ("revoke", "terminate"):
        control_command(name=name)(lambda _state, **_: nok("Use `stepwell cancel` or `pause`."))


def _stats(state: Any, **_: object) -> dict[str, Any]:
    return {**state.consumer.controller.stats(), "broker": {"transport": "redis"}}
