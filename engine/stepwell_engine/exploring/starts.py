"""The inputs and config with which runs begin, and the outcomes that tests lend it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from stepwell_engine.exploring.choices import Written
from stepwell_engine.exploring.samples import Samples, combinations
from stepwell_engine.exploring.watching import Subject
from stepwell_engine.offline.scenario import answerable
from stepwell_schema.definition import Definition
from stepwell_schema.values import Json

_STARTING_KEYS = ("input", "config", "now", "scheduled_at")
_JITTER = 1
"""Backoffs are the same in every run, so that copies need no random numbers."""


def starts(
    subject: Subject, samples: Samples, tests: Sequence[Mapping[str, Any]]
) -> Iterator[Written]:
    """Yield the fields of a test that say how its run begins."""
    root = subject.family[0]
    own = [test for test in tests if test.get("process") == root.name]
    inputs = samples.of(root.input_schema.node, "input") if root.input_schema else [None]
    inputs = inputs or [test.get("input") for test in own]
    trusted = Samples(subject.clues, is_trusted=True)
    configs = [_configs(one, trusted) for one in subject.family if one.config]
    plain: dict[str, Json] = {}
    for number, (value, *parts) in enumerate(combinations([inputs, *configs])):
        config = {name: one for part in parts for name, one in part.items()}
        plain = plain if number else config
        yield _start(root, {"input": value, "config": config})
    for test in own:
        given = test.get("config") or {}
        # A name with its process would win over the test's plain one.
        rest = {name: one for name, one in plain.items() if name.rpartition(".")[2] not in given}
        yield _start(root, {**test, "config": rest | given})


def _start(root: Definition, fields: Mapping[str, Any]) -> Written:
    given = {key: fields[key] for key in _STARTING_KEYS if fields.get(key) is not None}
    if not given.get("config"):
        given.pop("config", None)
    return {"process": root.name, **given, "jitter": _JITTER}


def _configs(definition: Definition, samples: Samples) -> list[Any]:
    assert definition.config, "it has config"
    return [
        {f"{definition.name}.{name}": one for name, one in config.items()}
        for config in samples.of(definition.config.schema.node, "config")
        # In the environment, an empty value is a missing one.
        if isinstance(config, dict) and "" not in config.values()
    ]


def seeded_outcomes(
    family: Sequence[Definition], tests: Sequence[Mapping[str, Any]]
) -> dict[tuple[str, str], list[Written]]:
    """Return the outcomes that the tests give, by process and task."""
    tasks, found = answerable(family), dict[tuple[str, str], list[Written]]()
    for test in tests:
        for name, given in (test.get("outcomes") or {}).items():
            for written in given if isinstance(given, list) else [given]:
                outcome = {key: one for key, one in (written or {}).items() if key != "instance"}
                for process, task in () if "handler" in outcome else tasks.get(name, ()):
                    found.setdefault((process, task.id), []).append(outcome)
    return found
