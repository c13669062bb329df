"""`stepwell.Worker`: Python functions as the handlers of external tasks."""

from stepwell.worker.claims import ClaimedTask
from stepwell.worker.runner import Worker

__all__ = ["ClaimedTask", "Worker"]
