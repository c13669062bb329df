"""Writes what a run did as a test's `expect`."""

from collections import Counter
from contextlib import suppress
from typing import Any

from stepwell_engine.exporting.history import History
from stepwell_engine.exporting.recorded import RecordedRun
from stepwell_engine.exporting.script import Script
from stepwell_engine.machine import slots
from stepwell_engine.machine.scrubbing import MASK
from stepwell_engine.offline.results import Result
from stepwell_schema.values import InvalidJson, Json, canonical, decode


def expectation(
    run: RecordedRun, history: History, script: Script, replay: Result | None
) -> dict[str, Any]:
    """Return the expectation. Where the run had a secret, it has what the replay has."""
    top = run.instances[0]
    expect: dict[str, Any] = {"status": top.status}
    if top.error_code:
        expect["error_code"] = top.error_code
    if top.status == "completed" and top.definition.output:
        expect["output"] = top.values.get(slots.OUTPUT)
    if top.values.get(slots.VARS):
        expect["vars"] = top.values[slots.VARS]
    for key in expect.keys() & {"output", "vars"} if replay else ():
        if _agrees(expect[key], getattr(replay, key)):
            expect[key] = getattr(replay, key)
    expect["path"] = history.stories[0].path
    tasks = (task for _, one in run.definitions.values() for task in one.tasks.values())
    if any(task.undo for task in tasks):
        expect["undone"] = [
            task if one.definition.name == top.definition.name else f"{one.definition.name}.{task}"
            for one, task in history.undone
        ]
        expect["pending_undos"] = sum(one.pending_undos for one in run.instances)
        expect["held"] = any(one.is_held for one in run.instances)
    if requests := _requests(history, script, replay):
        expect["requests"] = requests
    return expect


def _requests(history: History, script: Script, replay: Result | None) -> dict[str, Json]:
    """Return how often each task was attempted, and the last body where the replay has it too."""
    attempts = [
        (script.name_of(story.instance, attempt.task), attempt)
        for story in history.stories
        for attempt in story.attempts
        if attempt.task.side != "notify"
    ]
    counts = Counter(name for name, _ in attempts)
    # The log does not say how many calls were sent by workers that died.
    unsure = {name for name, one in attempts if one.task.calls and one.reply is None}
    requests: dict[str, Any] = {k: {"count": n} for k, n in counts.items() if k not in unsure}
    for name, attempt in dict(sorted(attempts, key=lambda pair: pair[1].began)).items():
        made = replay.requests.get(name) if replay else None
        if made and attempt.sent and attempt.sent.data:
            with suppress(InvalidJson):
                if _agrees(decode(attempt.sent.data.encode()), made[-1].body):
                    requests.setdefault(name, {})["body"] = made[-1].body
    return requests


def _agrees(recorded: Json, got: Json) -> bool:
    """Whether two values are the same, but for what is masked in the first."""
    if recorded == MASK:
        return got is not None
    if isinstance(recorded, str) and isinstance(got, str) and MASK in recorded:
        head, *_, tail = recorded.split(MASK)
        return got.startswith(head) and got.endswith(tail)
    if isinstance(recorded, list) and isinstance(got, list):
        return len(recorded) == len(got) and all(map(_agrees, recorded, got))
    if isinstance(recorded, dict) and isinstance(got, dict):
        return recorded.keys() == got.keys() and all(_agrees(recorded[k], got[k]) for k in got)
    return canonical(recorded) == canonical(got)
