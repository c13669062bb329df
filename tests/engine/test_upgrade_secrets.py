"""What either version calls secret stays masked through an upgrade."""

import pytest

from tests.engine.test_upgrade_rules import ID, with_schema
from tests.support.machine import response
from tests.support.upgrading import World, ask, call, process, undo

PIN = "pin: {type: string, secret: true}"
PLAIN_PIN = "pin: {type: string}"


@pytest.mark.parametrize("has_stored_marks", [True, False])
@pytest.mark.parametrize(("old", "new"), [(PIN, PLAIN_PIN), (PLAIN_PIN, PIN)])
def test_what_either_version_calls_secret_is_masked(old, new, has_stored_marks):
    def version(pin, name):
        copy = f"{{id: {name}, output: '$: input.pin', switch: next}}"
        return process(copy, ask(), more=f"input_schema: {{properties: {{{pin}}}}}")

    world = World(version(old, "a"), input={"pin": "4711-0815"})
    if not has_stored_marks:
        world.root.values.pop("marks", None)
    assert world.upgrade(version(new, "b"), tasks={"a": "b"}) == []
    assert (world.shown("input"), world.shown("outputs.b")) == ({"pin": "***"}, "***")
    assert world.value("outputs.b") == "4711-0815"


def test_a_secret_in_a_buffered_signal_stays_masked_under_a_version_without_it():
    def version(pin):
        return process(
            ask("first", "next"), ask(action=f"result_schema: {{properties: {{{pin}}}}}")
        )

    world = World(version(PIN))
    world.signal("ask", {"pin": "4711-0815"})
    assert world.upgrade(version(PLAIN_PIN)) == []
    world.signal("first")
    assert world.shown("outputs.ask") == {"pin": "***"}
    assert "4711" not in repr(world.log)


def test_an_output_that_becomes_a_credential_is_masked():
    login = call("login", action=ID)
    world = World(process(login, ask()), replies={"login": response(json={"id": "tok-123456"})})
    use = call("use", "end", action="auth: {bearer: '$: outputs.login.id'}")
    assert world.upgrade(process(login, ask(switch="next"), use)) == []
    assert world.shown("outputs.login") == {"id": "***"}


def test_a_secret_that_is_saved_with_an_undo_stays_out_of_the_log():
    old = call("a", more=undo("old"), action=ID.replace("string", "string, secret: true"))
    world = World(process(old, ask()), replies={"a": response(json={"id": "4711-0815"})})
    world.replies["4711-0815"] = response(400, {"unknown": "4711-0815"})
    new = call("b", more=undo("${ outputs.b.id }"), action=ID)
    assert world.upgrade(process(new, ask()), tasks={"a": "b"}) == []
    world.cancel()
    assert (world.ending, world.sent[-1]) == (("failed", "undo.failed"), "4711-0815")
    assert "4711" not in repr(world.log)


def test_a_problem_names_no_key_of_a_value():
    world = World(
        with_schema("input", "keys: {type: object, secret: true}"), input={"keys": {"k1": "v"}}
    )
    assert world.upgrade(with_schema("input", "keys: {additionalProperties: {type: integer}}")) == [
        'version 2 does not accept the input: keys["***"]: must be integer, got string'
    ]


def test_variables_that_a_retry_puts_back_are_masked_as_the_new_version_asks():
    def version(pin, *tasks):
        first = "{id: first, set: {pin: 4711-0815}, switch: next}"
        return process(first, *tasks, more=f"vars_schema: {{properties: {{{pin}}}}}")

    broken = "{id: a, set: {pin: other}, switch: [{panic: {code: bad, message: m}}]}"
    world = World(version(PLAIN_PIN, broken))
    assert world.upgrade(version(PIN, "{id: a, switch: next}", ask()), retry=True) == []
    assert (world.value("vars"), world.shown("vars")) == ({"pin": "4711-0815"}, {"pin": "***"})
