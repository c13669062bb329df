"""`Worker`: Python functions as the handlers of external tasks."""

from stepwell_client.worker.calling import HandlerOutcome, call_handler
from stepwell_client.worker.claims import ClaimedTask
from stepwell_client.worker.runner import Worker

__all__ = ["ClaimedTask", "HandlerOutcome", "Worker", "call_handler"]
