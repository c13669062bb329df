"""The roots `now` and `task`."""

from datetime import timedelta
from uuid import UUID

import pytest
from msgspec.structs import replace

from stepwell_engine.machine import slots
from stepwell_engine.machine.advance import apply
from stepwell_engine.machine.events import Reopen, Woken
from stepwell_engine.machine.state import Transition
from stepwell_engine.operations import lifecycle, steps
from stepwell_schema.checker import infer
from stepwell_schema.time import to_unix_ms
from stepwell_schema.values import dumps
from tests.support.checker import expression_type
from tests.support.machine import NOON, Driver, compiled, response

PAY = """
tasks:
  - id: pay
    action:
      type: fetch
      url: http://bank.invalid
      headers: {Key: "$: task.key", Try: "${ task.id } ${ task.attempt }", At: "${ now }"}
    on_error: [{code: [http.503], retry: 1}]
    output: "$: now"
    switch: $pay
"""
PIN = "input_schema: {type: integer, secret: true}"


def sent(driver, event=None):
    headers = driver.decide(event).request.headers
    return headers["Key"], headers["Try"]


def test_their_types():
    assert expression_type("now") == "integer"
    assert expression_type("task") == "{attempt: integer, id: string, key: string}"


def test_a_retry_is_a_new_attempt_and_a_resend_is_not_and_both_keep_the_key():
    driver = Driver(PAY)
    key, _ = sent(driver)
    assert str(UUID(key)) == key
    assert sent(driver) == sent(driver, Woken(expiries=1)) == (key, "pay 1")
    assert sent(driver.step(response(503))) == (key, "pay 2")

    assert driver.step(response(503)).ending == ("failed", "http.503")
    driver.instance = apply(Transition.begin(driver.instance, driver.now), Reopen()).instance
    assert sent(driver) == (key, "pay 2")


def test_each_entry_and_each_instance_has_its_own_key():
    driver = Driver(PAY)
    seen = [sent(driver), sent(driver.step(response(503)).step(response()))]
    driver.instance = replace(driver.instance, id="00000000-0000-7000-8000-000000000002")
    seen += [sent(driver), sent(driver.step(response()))]
    assert len({key for key, _ in seen}) == 4
    assert {attempt for _, attempt in seen} == {"pay 1"}


def test_the_key_of_an_entry_never_changes():
    """An upgrade that changed it would let a call in flight be made twice."""
    assert sent(Driver(PAY))[0] == "ecd553f6-8459-5c4d-9275-9aed0e6dde64"


def test_the_count_of_entries_is_stored(rig):
    rig.define(PAY)
    (message,) = rig.start()
    keys = set()
    for _ in range(3):
        (claim,) = rig.claim(message)
        keys.add(steps.decide(rig.engine, claim, Woken()).request.headers["Key"])
        rig.commit(rig.decide(claim, response()))
        (message,) = rig.outbox.take()
    assert len(keys) == 3


def test_a_call_keeps_its_now_when_the_instance_is_read_again(rig):
    rig.define(PAY)
    (message,) = rig.start()
    (claim,) = rig.claim(message)
    before = steps.decide(rig.engine, claim, Woken()).request.headers["At"]
    lifecycle.pause(rig.engine, UUID(message.instance_id))
    assert to_unix_ms(steps.reread(rig.engine, claim).claimed_at) == int(before)


def test_after_a_call_now_has_moved_on():
    driver = Driver(PAY)
    driver.more_facts, driver.now = {"claimed_at": NOON}, NOON + timedelta(seconds=2)
    assert driver.request().headers["At"] == str(to_unix_ms(NOON))
    assert driver.step(response()).value("outputs.pay") == to_unix_ms(NOON) + 2000


def test_a_secret_made_with_now_is_recognised_in_the_reply():
    action = "{type: fetch, url: 'http://bank.invalid', headers: {Sign: '${ now + input }'}}"
    driver = Driver(f"{{{PIN}, tasks: [{{id: t, action: {action}, switch: end}}]}}", 90210)
    driver.more_facts = {"claimed_at": NOON}
    signature = driver.request().headers["Sign"]
    driver.now += timedelta(seconds=2)
    driver.step(response(401, body=f"bad {signature}".encode()))
    assert driver.instance.error.endswith("bad ***")


def test_a_secret_made_with_now_is_recognised_in_an_answer():
    action = "{type: external, input: 'code ${ now + input }', result_schema: {type: integer}}"
    driver = Driver(f"{{{PIN}, tasks: [{{id: t, action: {action}, switch: end}}]}}", 90210).step()
    driver.values[slots.ANSWER] = dumps({"result": to_unix_ms(NOON) + 90210})
    driver.instance.phase, driver.instance.wait = "answered", None
    driver.now += timedelta(days=1)
    assert driver.step().value(slots.MARKS)["slots"]["outputs.t"] is True


@pytest.mark.parametrize("name", ["now", "task", "vars"])
def test_a_parameter_or_a_comment_may_have_the_name_of_a_root(name):
    output = f"$: map([1, 2], {name} => {name} * 2) // {name}"
    text = f"{{tasks: [{{id: t, switch: end}}], output: '{output}'}}"
    assert Driver(text).step().output == [2, 4]
    assert infer(compiled(text.replace(f"{name} => {name}", "x => x"))).problems == []
    assert infer(compiled(text.replace(f"// {name}", ""))).problems == []
