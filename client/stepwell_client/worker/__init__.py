"""`stepwell.Worker`: Python functions as the handlers of external tasks."""

from stepwell_client.worker.claims import ClaimedTask
from stepwell_client.worker.runner import Worker

__all__ = ["ClaimedTask", "Worker"]
