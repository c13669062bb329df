"""What an operator's retry repeats, and when it needs force."""

from dataclasses import replace
from uuid import UUID

import pytest

from stepwell_engine.machine.events import Fault
from stepwell_engine.machine.http import NoResponse
from stepwell_engine.machine.repair import NeedsForce
from stepwell_engine.operations import external, repairs, steps
from tests.support.machine import response

CONFIG = "config_schema: {type: object, properties: {n: {type: integer, default: 0}}}"
PAY = 'action: {type: fetch, url: "http://bank.invalid", result_schema: {type: integer}}'
ASK = "action: {type: external, result_schema: {type: integer}}"


def start(rig, task, output="null"):
    rig.define(f"{{{CONFIG}, tasks: [{{id: t, {task}}}], output: {output}}}")
    return rig.start()[0]


def mend_and_retry(rig, message):
    """Retry with a config under which the expression works. Any call would end the test."""
    assert rig.get(message)["error_code"].startswith("engine.")
    rig.engine = replace(rig.engine, environ={"GENROC_P_N": "1"})
    repairs.retry(rig.engine, UUID(message.instance_id))
    (claim,) = rig.claim(*rig.outbox.take())
    rig.commit(rig.decide(claim, NoResponse("pre.error", "it was sent again")))
    return rig.get(message)


@pytest.mark.parametrize(
    ("rest", "output"),
    [
        ("output: '$: self.result / config.n', switch: end", "'$: outputs.t'"),
        ("switch: [{case: 1 / config.n > 0, goto: end}, {goto: end}]", "'$: outputs.t'"),
        ("switch: end", "'$: outputs.t / config.n'"),
    ],
)
def test_a_payment_is_not_made_again(rig, rest, output):
    message = start(rig, f"only_once: true, {PAY}, {rest}", output)
    rig.work(message, answer=response(json=70))
    assert mend_and_retry(rig, message)["context"]["output"] == 70


def test_a_refusal_is_kept_like_a_result(rig):
    task = f"only_once: true, {PAY}, on_error: [{{code: [http.402], goto: end}}], switch: end"
    message = start(rig, task, "['$: error.code', '$: 1 / config.n']")
    rig.work(message, answer=response(402))
    assert mend_and_retry(rig, message)["context"]["output"] == ["http.402", 1]


def test_an_answer_is_kept_and_counts_once_in_a_running_total(rig):
    total = "output: '$: (self.previous ?? 0) + self.result'"
    switch = "switch: [{case: self.output < 5, goto: $t}, {goto: end}]"
    message = start(rig, f"{ASK}, {total}, {switch}", "'$: outputs.t / config.n'")
    for _ in range(2):
        rig.settle()
        external.signal(rig.engine, message.instance_id, "t", result=3)
    rig.settle()
    assert mend_and_retry(rig, message)["context"]["output"] == 6


@pytest.mark.parametrize("action", ["", "action: {type: child, name: kid},", f"{PAY},"])
def test_a_task_that_is_run_again_counts_once_in_a_running_total(rig, action):
    rig.define("{name: kid, tasks: [{id: a, switch: end}]}")
    total = "output: '$: (self.previous ?? 0) + 3'"
    switch = "switch: [{case: self.output < 5, goto: $t}, {goto: end}]"
    message = start(rig, f"{action} {total}, {switch}", "'$: outputs.t / config.n'")

    def run(*messages):
        while messages:
            messages = rig.work(*messages, answer=response(json=1))

    run(message)
    assert rig.get(message)["error_code"] == "engine.expression"
    rig.engine = replace(rig.engine, environ={"GENROC_P_N": "1"})
    repairs.retry(rig.engine, UUID(message.instance_id))
    run(*rig.outbox.take())
    assert rig.get(message)["context"]["output"] == 6


def test_a_delay_does_not_start_again(rig):
    message = start(rig, "action: {type: delay, for: 1h}, switch: end", "'$: 1 / config.n'")
    rig.settle()
    rig.advance_clock(hours=2)
    rig.settle()
    assert mend_and_retry(rig, message)["status"] == "completed"


def test_an_answer_is_kept_through_a_fault_in_stepwell(rig):
    message = start(rig, f"{ASK}, only_once: true, switch: end", "'$: outputs.t'")
    rig.settle()
    external.signal(rig.engine, message.instance_id, "t", result=3)
    (claim,) = rig.claim(*rig.outbox.take())
    rig.commit(steps.decide(rig.engine, claim, Fault("broken")))
    assert mend_and_retry(rig, message)["context"]["output"] == 3


def test_an_ordinary_call_is_made_again(rig):
    message = start(rig, f"{PAY}, switch: end", "'$: 1 / config.n'")
    rig.work(message, answer=response(json=70))
    assert mend_and_retry(rig, message)["error_code"] == "pre.error"


def test_a_kept_outcome_is_used_once(rig):
    switch = "switch: [{case: 1 / config.n > 0, goto: $t}, {goto: end}]"
    message = start(rig, f"{ASK}, {switch}")
    rig.settle()
    external.signal(rig.engine, message.instance_id, "t", result=3)
    rig.settle()
    assert mend_and_retry(rig, message)["wait_state"] == "external"


@pytest.mark.parametrize(
    ("action", "answer"),
    [
        (PAY, NoResponse("pre.error", "refused")),
        (PAY, NoResponse("pre.timeout", "no connection")),
        ("action: {type: fetch, url: 'http://bank.invalid', body: '$: 1 / config.n'}", None),
        ("action: {type: external, input: {n: '$: 1 / config.n'}}", None),
    ],
)
def test_a_task_that_sent_nothing_needs_no_force(rig, action, answer):
    message = start(rig, f"only_once: true, {action}, switch: end")
    rig.work(message, answer=answer)
    assert rig.get(message)["status"] == "failed"
    repairs.retry(rig.engine, UUID(message.instance_id))
    assert rig.get(message)["status"] == "running"


@pytest.mark.parametrize(
    "answer",
    [
        NoResponse("http.timeout", "no reply"),
        NoResponse("pre.error", "after a redirect", acted_on=True),
        response(500),
        response(json="no integer"),
        Fault("broken"),
    ],
)
def test_a_task_that_may_have_taken_effect_needs_force(rig, answer):
    message = start(rig, f"only_once: true, {PAY}, switch: end")
    rig.work(message, answer=NoResponse("pre.error", "refused"))
    repairs.retry(rig.engine, UUID(message.instance_id))
    rig.work(*rig.outbox.take(), answer=answer)
    with pytest.raises(NeedsForce):
        repairs.retry(rig.engine, UUID(message.instance_id))
