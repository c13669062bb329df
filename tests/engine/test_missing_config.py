"""A worker that lacks a config variable leaves the step to one that has it."""

from dataclasses import replace
from uuid import UUID

import pytest

from stepwell_engine.machine.events import Woken
from stepwell_engine.operations import external
from stepwell_engine.operations.why import explain
from tests.support.engine import as_json
from tests.support.machine import Driver

HEAD = "config_schema: {type: object, required: [key], properties: {key: {type: string}}}\n"
ENVIRON = {"GENROC_P_KEY": "k"}


def as_worker(rig, environ):
    rig.engine = replace(rig.engine, environ=environ)
    rig.advance_clock(minutes=1)
    rig.run_due()


def test_an_answer_waits_for_a_worker_that_has_the_config(rig):
    as_worker(rig, ENVIRON)
    rig.define(
        HEAD + "tasks: [{id: t, action: {type: external}, output: '$: self.result', switch: end}]"
    )
    (message,) = rig.start()
    rig.settle()
    external.signal(rig.engine, message.instance_id, "t", result="yes")

    as_worker(rig, {})
    as_worker(rig, {})
    (wait,) = as_json(explain(rig.engine, UUID(message.instance_id)))["waits"]
    assert wait["reason"] == "config"
    assert "GENROC_P_KEY" in wait["detail"]
    assert rig.events(message).count("config_missing") == 1

    as_worker(rig, ENVIRON)
    instance = rig.get(message)
    assert (instance["status"], instance["context"]["outputs"]) == ("completed", {"t": "yes"})


def test_the_step_is_offered_at_a_falling_rate():
    run = Driver(HEAD + "tasks: [{id: t, switch: end}]")
    waits = [run.step().wait_ms for _ in range(40)]
    assert waits == sorted(waits)
    assert (waits[0], waits[-1]) == (pytest.approx(50), 30_000)
    assert run.ending == ("running", None)


def test_an_interrupted_payment_is_still_known_to_the_next_worker():
    pay = "{id: t, only_once: true, action: {type: fetch, url: 'http://a.invalid'}, switch: end}"
    assert Driver(f"{HEAD}tasks: [{pay}]").step(Woken(expiries=1)).instance.expiries == 1
