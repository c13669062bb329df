"""Rows about sharing workers: batches, hosts that hang, and heavy steps."""

import time
from collections.abc import Iterator

from fairness_rows.service import service
from fairness_rows.trial import PATIENCE_S, Figure, Row, Trial


def apply_batch(trial: Trial, *tasks: dict[str, object]) -> None:
    """Store `item`, a process of these tasks, and `batch`, which runs one for each of its input."""
    spawn = {"type": "child_list", "name": "item", "over": "$: input"}
    batch = {
        "name": "batch",
        "input_schema": {"type": "array", "items": {"type": "integer"}},
        "tasks": [{"id": "all", "action": spawn, "switch": "end"}],
    }
    trial.client.apply_definitions([{"name": "item", "tasks": list(tasks)}, batch])


def start_batch(trial: Trial, size: int) -> str:
    return trial.client.start("batch", input=list(range(size))).id


def finish(trial: Trial, instance_id: str) -> None:
    ended = trial.client.wait(instance_id, timeout_s=PATIENCE_S)
    assert ended.status == "completed", ended.error


def call(url: str, **more: object) -> dict[str, object]:
    return {"id": "call", "action": {"type": "fetch", "url": url, **more}, "switch": "end"}


def fan_out(trial: Trial) -> Iterator[Figure]:
    size = trial.scaled(20_000)
    with service() as called:
        apply_batch(trial, call(called.url))

        began = time.perf_counter()
        finish(trial, start_batch(trial, size))
        alone = size / (time.perf_counter() - began)

        began = time.perf_counter()
        parent = start_batch(trial, size)
        samples = trial.bystander.run_while(lambda: called.calls < 2 * size)
        finish(trial, parent)
        beside = size / (time.perf_counter() - began)
    yield from trial.bystander.figures(f"a fan-out of {size:,}", samples, under=1)
    yield Figure("the batch's rate", beside, "/s", idle=alone, at_least=0.9 * alone)


ROWS: dict[str, Row] = {"fan-out": fan_out}
