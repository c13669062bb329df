"""What an export may show, and to whom, and its limits."""

from uuid import UUID

import pytest

from stepwell_engine.errors import Forbidden, TooLarge
from stepwell_engine.operations import exports
from stepwell_engine.principal import Principal

CONFIGURED = """
name: p
config_schema:
  type: object
  required: [bank, key, marked, limit, proxy]
  properties:
    bank: {type: string}
    key: {type: string}
    marked: {type: string, secret: true}
    limit: {type: integer}
    proxy: {type: string}
tasks:
  - id: pay
    action: {type: fetch, url: "${ config.bank }/pay", headers: {X-Key: "$: config.key"}}
    switch: end
"""
CONFIG = {
    "BANK": "https://inner.invalid",
    "KEY": "an unmarked key",
    "MARKED": "a marked key",
    "LIMIT": "4711",
    "PROXY": "https://ida:password@proxy.invalid",
}


def finished(rig, process="p", input=None):
    (message,) = rig.start(process, input)
    rig.drain(message)
    return UUID(message.instance_id)


@pytest.mark.parametrize(("shows_config", "shown"), [(True, ["BANK", "LIMIT"]), (False, [])])
def test_config_is_shown_only_if_it_may_be_and_never_a_likely_key(rig, shows_config, shown):
    rig.engine.environ.update({f"STEPWELL_CONFIG_P_{name}": text for name, text in CONFIG.items()})
    rig.define(CONFIGURED)
    export = exports.export_run(rig.engine, finished(rig), shows_config=shows_config)
    assert export.passes
    config = export.files[0].text.partition("config:")[2].partition("now:")[0]
    assert [name for name, text in CONFIG.items() if text in config] == shown
    assert len(config.split(": ")) == len(CONFIG) + 1


@pytest.mark.parametrize("pin", ["1234", "9999"])
def test_stand_ins_follow_a_condition_on_secrets(rig, pin):
    rig.define("""
        name: p
        input_schema:
          required: [pin, again]
          properties: {pin: &secret {type: string, secret: true}, again: *secret}
        tasks:
          - id: check
            switch: [{case: input.pin == input.again, goto: end}, {raise: {code: x, message: x}}]
    """)
    export = exports.export_run(rig.engine, finished(rig, input={"pin": pin, "again": "1234"}))
    assert (export.passes, export.not_recorded) == (True, [])
    assert "pin: stand-in" in export.files[0].text


@pytest.fixture
def tree(rig):
    rig.define("{name: c, tasks: [{id: t, switch: end}]}")
    rig.define("{name: p, tasks: [{id: t, action: {type: child, name: c}, switch: end}]}")
    return finished(rig)


def test_a_limited_token_must_reach_every_definition(rig, tree):
    with pytest.raises(Forbidden, match='"c" is not one'):
        exports.export_run(rig.engine, tree, caller=Principal("a", processes=frozenset("p")))
    both = Principal("a", processes=frozenset("pc"))
    assert exports.export_run(rig.engine, tree, caller=both).passes


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("MAX_INSTANCES", 1, "instances"), ("MAX_ENTRIES", 1, "log entries"), ("MAX_MIB", 0, "MiB")],
)
def test_a_run_over_a_limit_is_refused(rig, tree, monkeypatch, limit, value, words):
    monkeypatch.setattr(exports, limit, value)
    with pytest.raises(TooLarge, match=f"limit of {value} {words}"):
        exports.export_run(rig.engine, tree)


def test_dropped_entries_are_named(rig, tree):
    rig.sql("UPDATE stepwell.logs SET event = 'entries_dropped' WHERE event = 'child_collected'")
    (gap,) = exports.export_run(rig.engine, tree).not_recorded
    assert "the middle of its log" in gap
