"""Upgrades of instances that wait for an event, or have got one."""

import pytest

from stepwell_engine.operations import external, repairs, why
from stepwell_engine.operations.upgrade import CannotUpgrade, upgrade
from tests.engine.test_event_waits import WAITS, output, post, start, uuid

PLAIN = WAITS.replace("event: {name", "input: {name").replace("self.event", "1")
TAKES_TEXT = WAITS.replace("{type: integer}", "{type: string}")


@pytest.mark.parametrize(("old", "new"), [(WAITS, PLAIN), (PLAIN, WAITS)])
def test_a_wait_for_an_event_and_outside_work_are_different_kinds(rig, old, new):
    first = "tasks:\n  - {id: first, action: {type: external}, switch: next}"
    rig.define(old.replace("tasks:", first))
    waiting, signalled = start(rig), start(rig)
    rig.define(new.replace("tasks:", first))
    external.signal(rig.engine, waiting.instance_id, "first")
    external.signal(rig.engine, signalled.instance_id, "paid", result=1)
    rig.settle()
    for message in (waiting, signalled):
        with pytest.raises(CannotUpgrade, match="a wait for an event"):
            upgrade(rig.engine, uuid(message), version=2)


def test_a_wait_keeps_its_names_and_key(rig):
    rig.define(WAITS)
    message = start(rig)
    rig.define(WAITS.replace('[ok, bad], key: "$: input"', "new, key: 5").replace("paid", "got"))
    upgrade(rig.engine, uuid(message), version=2, tasks={"paid": "got"})
    assert post(rig, 1, name="new", key=5).buffered
    assert post(rig, 2).delivered
    assert output(rig, message) == ["ok", 2]


def test_a_key_is_hidden_once_its_source_is_secret(rig):
    rig.define(WAITS)
    message = start(rig, "hunter22")
    rig.define(WAITS.replace("{type: string}", "{type: string, secret: true}"))
    upgrade(rig.engine, uuid(message), version=2)
    assert why.explain(rig.engine, uuid(message)).waits[0].event_key is None
    assert post(rig, 1, key="hunter22").delivered


def test_an_event_that_is_not_routed_yet_is_conformed_by_the_new_version(rig):
    rig.define(WAITS)
    message = start(rig)
    post(rig, 1)
    rig.define(TAKES_TEXT)
    upgrade(rig.engine, uuid(message), version=2)
    rig.settle()
    assert rig.get(message)["error_code"] == "output.invalid"


@pytest.mark.parametrize(("mark", "shown"), [("", "hunter22"), (", secret: true", "***")])
def test_a_retry_on_a_mended_version_conforms_the_kept_event(rig, mark, shown):
    rig.define(WAITS.replace("{type: integer}", f"{{type: integer{mark}}}"))
    message = start(rig)
    post(rig, "hunter22", name="bad")
    rig.settle()
    assert rig.get(message)["error_code"] == "output.invalid"

    rig.define(TAKES_TEXT)
    repairs.retry(rig.engine, uuid(message), version=2)
    assert output(rig, message)[1] == shown
    assert ("hunter22" in str(rig.sql("TABLE stepwell.logs"))) == (not mark)
