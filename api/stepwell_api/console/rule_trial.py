"""Trying a message on a ruleset: what was typed, and the run that it led to."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from stepwell_api.console.forms.wording import json_fault
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid
from stepwell_engine.operations import rulesets
from stepwell_engine.rules.explanation import Step, explain
from stepwell_schema.values import InvalidJson, decode
from stepwell_workers.shared.threads import in_rules_thread

FIRST_STEPS = 200
LAST_STEPS = 50

_FIELDS = ("payload", "payload_is", "data", "metadata", "channel", "bucket")
_FIELD_IN_REFUSAL = re.compile(r"payload|data|metadata|channel|bucket")


@dataclass(frozen=True, slots=True)
class TrialResult:
    """What a trial gave. Of a long trace it keeps only the first and the last steps."""

    reply: rulesets.Evaluation
    channel: str | None
    first_steps: list[Step]
    last_steps: list[Step]

    @property
    def steps_left_out(self) -> int:
        return len(self.reply.trace or []) - len(self.first_steps) - len(self.last_steps)


@dataclass(slots=True)
class Trial:
    typed: dict[str, str] = field(default_factory=lambda: dict.fromkeys(_FIELDS, ""))
    faults: dict[str, str] = field(default_factory=dict)
    """By field."""
    run: TrialResult | None = None


def typed_trial(form: Mapping[str, str]) -> Trial:
    """What the form holds, not yet run."""
    # A browser sends each line break as CRLF.
    return Trial({name: form.get(name, "").replace("\r\n", "\n") for name in _FIELDS})


def try_message(engine: Engine, ruleset: rulesets.Ruleset, form: Mapping[str, str]) -> Trial:
    trial = typed_trial(form)
    message = engine.offload(lambda: _read_message(trial))
    if trial.faults:
        return trial
    try:
        reply = rulesets.evaluate(
            engine, ruleset.name, message, version=ruleset.version, offload=in_rules_thread
        )
    except Invalid as refusal:
        if (named := _FIELD_IN_REFUSAL.match(str(refusal))) is None:
            raise
        trial.faults[named[0]] = str(refusal)
    else:
        trial.run = engine.offload(lambda: _run(ruleset, reply, message["channel"]))
    return trial


def _read_message(trial: Trial) -> dict[str, Any]:
    typed = trial.typed
    message: dict[str, Any] = {"channel": typed["channel"] or None, "trace": True}
    for name in ("payload", "data", "metadata"):
        if name == "payload" and typed["payload_is"] == "text":
            message[name] = typed[name]
        elif typed[name].strip():
            try:
                message[name] = decode(typed[name].encode())
            except InvalidJson as error:
                is_xml = name == "payload" and typed[name].lstrip().startswith("<")
                as_text = 'is not JSON; choose "Text" for XML'
                reason = as_text if is_xml else json_fault(typed[name], error)
                trial.faults[name] = f"{name}: {reason}"
    if bucket := typed["bucket"].strip():
        # The engine refuses what is not a bucket.
        message["bucket"] = int(bucket) if re.fullmatch("[0-9]{1,9}", bucket) else bucket
    return message


def _run(ruleset: rulesets.Ruleset, reply: rulesets.Evaluation, channel: str | None) -> TrialResult:
    steps = explain(ruleset.rules, reply.trace or [], reply.audit_trail)
    return TrialResult(
        reply, channel, list(islice(steps, FIRST_STEPS)), list(deque(steps, LAST_STEPS))
    )
