"""The one place where an instance ends."""

from stepwell_engine.machine.log import Log
from stepwell_engine.machine.state import Instance, Status
from stepwell_schema.values import dumps


def end(
    instance: Instance, status: Status, log: Log, code: str | None = None, error: str | None = None
) -> None:
    """Give the instance its settled status, and drop all that it was waiting for."""
    if unread := instance.signals:
        listed = ", ".join(f"{unread[task]} for {dumps(task)}" for task in sorted(unread))
        log("signals_unread", message=listed, meta={"signals": {**unread}})
    instance.status, instance.error_code, instance.error = status, code, error
    instance.park("ready")
    instance.unsettled_children = 0
    instance.claim = instance.lacks_config_since = None
    # A claimed wait outlives a cancel, so that its holder is told at the next renewal.
    if not (status == "cancelled" and instance.wait and instance.wait.claimed_by):
        instance.wait = None
