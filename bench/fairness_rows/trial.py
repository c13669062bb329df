"""What every row is given: an installation, and a bystander to time beside the row's load."""

import os
import re
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab import Installation, Lab

from fairness_rows.service import service
from stepwell import Client
from stepwell.local.processes import Process

PATIENCE_S = 600
BETWEEN_SAMPLES_S = 0.2


@dataclass(frozen=True)
class Figure:
    """One printed line. With no limit it is only for information."""

    title: str
    value: float
    unit: str
    idle: float | None = None
    under: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        too_high = self.under is not None and self.value >= self.under
        return too_high or (self.at_least is not None and self.value < self.at_least)


Row = Callable[["Trial"], Iterable[Figure]]


class Bystander:
    """A process of three calls, to a service that nothing else calls."""

    def __init__(self, client: Client, url: str) -> None:
        self._client = client
        action = {"type": "fetch", "url": url}
        tasks = [
            {"id": f"call{n}", "action": action, "switch": switch}
            for n, switch in enumerate(["next", "next", "end"])
        ]
        client.apply_definitions([{"name": "bystander", "tasks": tasks}])
        self.idle_s = statistics.median(self.run() for _ in range(15))

    def run(self) -> float:
        """Run one instance, and return the seconds from its start to its end."""
        began = time.perf_counter()
        ended = self._client.wait(self._client.start("bystander").id, timeout_s=PATIENCE_S)
        assert ended.status == "completed", ended.error
        return time.perf_counter() - began

    def run_while(self, loaded: Callable[[], object], *, at_most: int = 1000) -> list[float]:
        """Time one instance after another for as long as the load lasts, and at least one."""
        samples = [self.run()]
        while len(samples) < at_most and loaded():
            time.sleep(BETWEEN_SAMPLES_S)
            samples.append(self.run())
        return samples

    def figures(self, beside: str, samples: list[float], *, under: float) -> list[Figure]:
        """Return the median and the worst of the samples. The limit binds both."""
        return [
            Figure(f"beside {beside}: {which}", value, "s", idle=self.idle_s, under=under)
            for which, value in (
                ("median", statistics.median(samples)),
                (f"worst of {len(samples)}", max(samples)),
            )
        ]


@dataclass
class Trial:
    lab: Lab
    stack: Installation
    workers: list[Process]
    client: Client
    bystander: Bystander
    scale: float

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))


@contextmanager
def open_trial(lab: Lab, *, scale: float) -> Iterator[Trial]:
    with lab.installation(workers=0) as stack, Client(stack.url) as client, service() as called:
        workers = stack.add_workers(os.cpu_count() or 1)
        yield Trial(lab, stack, workers, client, Bystander(client, called.url), scale)


def wait_until(condition: Callable[[], object]) -> None:
    give_up_at = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > give_up_at:
            raise SystemExit(f"What a row waited for did not happen within {PATIENCE_S} s.")
        time.sleep(0.05)


def peak_mib(pid: int) -> int:
    """Return the most memory that the process has held. It reads /proc, so it needs Linux."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) // 1024
