"""Rows about large trees and large requests."""

import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fairness_rows.service import service
from fairness_rows.steps import apply_batch, call, start_batch
from fairness_rows.trial import PATIENCE_S, Figure, Row, Trial, peak_mib, wait_until
from stepwell import Client

API_LIMIT_MIB = 512
ASK = {"id": "ask", "action": {"type": "external"}, "switch": "end"}


def api_peak_mib(trial: Trial) -> int:
    master = trial.stack.api.pid
    return max(map(peak_mib, Path(f"/proc/{master}/task/{master}/children").read_text().split()))


def api_memory(trial: Trial, title: str, idle_mib: int) -> Figure:
    return Figure(f"the API, {title}", api_peak_mib(trial), "MiB", idle_mib, under=API_LIMIT_MIB)


def patient_client(trial: Trial) -> Client:
    return Client(trial.stack.url, timeout_s=PATIENCE_S)


def count(trial: Trial, rows: str) -> int:
    return int(trial.stack.sql(f"SELECT count(*) FROM stepwell.{rows}")[0][0])


def beside(trial: Trial, title: str, command: Callable[[], object]) -> Iterator[Figure]:
    with ThreadPoolExecutor() as threads:
        began = time.perf_counter()
        running = threads.submit(lambda: (command(), time.perf_counter() - began))
        samples = trial.bystander.run_while(lambda: not running.done())
    yield from trial.bystander.figures(title, samples, under=1)
    yield Figure(f"{title} itself", running.result()[1], "s")


def pause(trial: Trial) -> Iterator[Figure]:
    """The children are at work, so that the workers have steps of the tree to commit."""
    size = trial.scaled(100_000)
    with service() as called, patient_client(trial) as operator:
        apply_batch(trial, call(called.url) | {"switch": "next"}, ASK)
        root = start_batch(trial, size)
        wait_until(lambda: called.calls > size / 50)
        for command in (operator.pause, operator.resume, operator.cancel):
            title = f"a {command.__name__} of {size:,}"
            yield from beside(trial, title, lambda command=command: command(root))


def why(trial: Trial) -> Iterator[Figure]:
    size, reading = trial.scaled(100_000), True
    apply_batch(trial, ASK)
    root = start_batch(trial, size)
    wait_until(lambda: count(trial, "instances WHERE process = 'item'"))
    trial.client.pause(root)

    def seconds(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    def starts() -> list[float]:
        taken = []
        for _ in range(30):
            taken.append(seconds(lambda: trial.client.start("bystander")))
            time.sleep(0.2)
        return taken

    def read() -> list[float]:
        with patient_client(trial) as reader:
            taken = [seconds(lambda: reader.why(root))]
            while reading:
                taken.append(seconds(lambda: reader.why(root)))
            return taken

    idle_s, alone_s = statistics.median(starts()), seconds(lambda: trial.client.why(root))
    with ThreadPoolExecutor(12) as threads:
        readers = [threads.submit(read) for _ in range(12)]
        try:
            worst_s = max(starts())
        finally:
            reading = False
    read_s = statistics.median(one for reader in readers for one in reader.result())
    yield Figure(f"a start beside 12 readers of {size:,}: worst", worst_s, "s", idle_s, under=0.5)
    yield Figure("one read of why", read_s, "s", idle=alone_s)


def large_tasks(trial: Trial) -> Iterator[Figure]:
    size, idle_mib = trial.scaled(100), api_peak_mib(trial)
    ask = ASK | {"action": {"type": "external", "input": "$: input"}}
    trial.client.apply_definitions(
        [{"name": "large", "input_schema": {"type": "string"}, "tasks": [ask]}]
    )
    for _ in range(size):
        trial.client.start("large", input="x" * 4_000_000)
    wait_until(lambda: count(trial, "waits") == size)
    assert sum(1 for _ in trial.client.list_tasks()) == size
    claimed = 0
    while claimed < size:
        claimed += len(trial.client.claim("bench", limit=100, lease_ms=600_000))
    yield api_memory(trial, f"listing and claiming {size} tasks of 4 MB", idle_mib)


def large_starts(trial: Trial) -> Iterator[Figure]:
    size, idle_mib = trial.scaled(40), api_peak_mib(trial)
    document = {"name": "large", "input_schema": {}, "tasks": [{"id": "done", "switch": "end"}]}
    trial.client.apply_definitions([document])
    value = [{"id": n, "note": "x" * 75} for n in range(95_000)]

    def start() -> None:
        with patient_client(trial) as client:
            client.start("large", input=value)

    with ThreadPoolExecutor(size) as threads:
        starting = [threads.submit(start) for _ in range(size)]
    for one in starting:
        one.result()
    yield api_memory(trial, f"with {size} starts of 9.5 MB at once", idle_mib)


def large_cancel(trial: Trial) -> Iterator[Figure]:
    """Eight parents have 100,000 children each, nearly all of them behind a window."""
    each, idle_mib = trial.scaled(100_000), api_peak_mib(trial)
    numbers = {"type": "array", "items": {"type": "integer"}}
    items = {"type": "child_list", "name": "item", "over": "$: input", "concurrency": 100}
    batches = {"type": "child_list", "name": "batch", "over": ["$: input"] * 8}
    trial.client.apply_definitions(
        [{"name": "item", "tasks": [ASK]}]
        + [
            {"name": name, "input_schema": numbers, "tasks": [ASK | {"action": action}]}
            for name, action in (("batch", items), ("top", batches))
        ]
    )
    root = trial.client.start("top", input=[0] * each).id
    wait_until(lambda: count(trial, "waits") == 8 * min(each, 100))
    with patient_client(trial) as operator:
        yield from beside(trial, f"a cancel of {8 * each:,}", lambda: operator.cancel(root))
    assert count(trial, "instances WHERE status = 'cancelled'") == 8 * each + 9
    yield api_memory(trial, f"after a cancel of {8 * each:,}", idle_mib)


ROWS: dict[str, Row] = {
    "pause": pause,
    "why": why,
    "large-tasks": large_tasks,
    "large-starts": large_starts,
    "large-cancel": large_cancel,
}
