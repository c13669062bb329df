"""Lets a program that imports files of handlers take charge of the workers that they make."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stepwell_client.worker.runner import Worker


@dataclass(slots=True)
class Host:
    """Its workers ignore their `url` and `token`, and take both from the environment."""

    workers: list["Worker"] = field(default_factory=list)
    has_run_one: bool = False


host: Host | None = None
"""For the whole process, since a file may make a worker in any thread, and at any time."""
