"""Which part of the stack spends a step's CPU time: python bench/parts.py

It samples a worker with py-spy, which needs the right to trace another process.
"""

import asyncio
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import psutil
import workloads
from lab import open_lab

PROGRAMS = {
    "stepwell_workers": "Workers",
    "stepwell_api": "The API",
    "postgres": "Postgres",
    "redis-server": "Redis",
}
# A sample belongs to the innermost of its frames that matches.
PARTS = {
    "the state machine": r"stepwell_engine/machine/",
    "the HTTP call": r"stepwell_workers/caller/",
    "statements": r"psycopg|stepwell_engine/store/",
    "Celery, kombu and redis-py": r"\((celery|kombu|redis)/|stepwell_workers/celery/private/",
    "leases, shares, grouping and publishing": r"stepwell_(workers|engine)/(?!__main__)",
}
REST = "gevent's loop and switches"


def cpu_s_by_program() -> Counter[str]:
    spent = Counter({"The benchmark's clients and service": time.process_time()})
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            words = [process.name(), *process.cmdline()]
            if name := next((PROGRAMS[word] for word in words if word in PROGRAMS), None):
                spent[name] += sum(process.cpu_times()[:4])
    return spent


def part_of(stack: str) -> str:
    frames = reversed(stack.split(";"))
    found = (part for frame in frames for part in PARTS if re.search(PARTS[part], frame))
    return next(found, REST)


async def shares_of_parts(pid: int, work: Callable[[], Awaitable[object]]) -> dict[str, float]:
    """Sample a worker while it computes. That slows it, so nothing is timed meanwhile."""
    with tempfile.NamedTemporaryFile("r") as samples:
        spy = [Path(sys.executable).with_name("py-spy"), "record", "--gil", "--format", "raw"]
        spy += ["--rate", "200", "--pid", str(pid), "--output", samples.name]
        with subprocess.Popen(spy, stdout=subprocess.DEVNULL) as sampling:
            await work()
            sampling.send_signal(signal.SIGINT)
        counts = Counter[str]()
        for stack, _, count in (line.rpartition(" ") for line in samples):
            counts[part_of(stack)] += int(count)
    assert counts, "py-spy took no sample"
    return {part: count / counts.total() for part, count in counts.most_common()}


async def measure(url: str, worker_pid: int) -> None:
    async with workloads.calling(url) as api:
        await api.apply(*workloads.DEFINITIONS)
        await workloads.chain(api, count=200)
        count, spent = 4000, Counter[str]()
        async with workloads.serving() as service:
            spent.subtract(cpu_s_by_program())
            await workloads.by_clients(
                lambda order: api.start("chain", url=service.url, order=order), range(count)
            )
            await service.until(count * workloads.CALLS)
            spent.update(cpu_s_by_program())
        shares = await shares_of_parts(worker_pid, lambda: workloads.chain(api, count=count))
    for name, seconds in [*spent.most_common(), ("In all", spent.total())]:
        step_ms = seconds * 1000 / (count * workloads.CALLS)
        print(f"{name:46}{step_ms:5.2f} ms a step {seconds / spent.total():5.0%}")
        for part, share in shares.items() if name == "Workers" else ():
            print(f"  {part:44}{step_ms * share:5.2f}{seconds * share / spent.total():16.0%}")


def main() -> None:
    with open_lab() as lab, lab.installation(workers=0) as installation:
        workers = installation.add_workers(psutil.cpu_count())
        asyncio.run(measure(installation.url, workers[0].pid))


if __name__ == "__main__":
    main()
