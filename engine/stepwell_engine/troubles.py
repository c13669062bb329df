"""The troubles that servers look for. Each is told in the log, health, metrics and console."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

Cause: TypeAlias = Literal[
    "postgres_unreachable",
    "postgres_read_only",
    "postgres_disk_full",
    "postgres_not_durable",
    "postgres_settings",
    "redis_unreachable",
    "redis_full",
    "redis_refuses",
    "no_worker",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)


@dataclass(frozen=True, slots=True)
class Trouble:
    cause: Cause
    explanation: str
    """What is wrong and what to do, in sentences. Anyone may read it, so it names nothing."""
    stops_work: bool = True
    """If not, it is a risk, and the health checks still say `ok`."""
    detail: str = field(default="", compare=False)
    """More for the log alone, such as a pool's name."""


def why_work_stops(troubles: Iterable[Trouble]) -> str:
    """Return a health check's reason, which is empty if no trouble stops work."""
    return " ".join(trouble.explanation for trouble in troubles if trouble.stops_work)
