"""What an export may show, and to whom, and its limits."""

from uuid import UUID

import pytest

from stepwell_engine.errors import Forbidden, TooLarge
from stepwell_engine.machine import log
from stepwell_engine.operations import exports, lifecycle
from stepwell_engine.principal import Principal
from stepwell_engine.store import logs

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


def test_no_secret_that_is_written_in_a_definition_is_exported(rig):
    rig.define("""
        name: p
        config_schema:
          type: object
          properties:
            key: {type: string, secret: true, default: hush-1}
            token: {type: string, default: hush-2}
            region: {type: string, default: north}
        input_schema:
          $defs: {pin: {type: integer, minimum: 1000, secret: true}}
          properties:
            pin: {$ref: "#/$defs/pin", default: 987654321}
            card: {properties: {cvc: {type: string, format: password}}, default: {cvc: hush-3}}
            login: {secret: true, properties: {word: {type: string, default: hush-4}}}
        vars_schema: {properties: {seed: {type: string, secret: true, default: hush-5}}}
        tasks:
          - id: one
            action:
              type: fetch
              url: https://bank.invalid
              auth: {bearer: "$: config.token"}
              body: ["$: vars.seed", "$: config.key", "$: input"]
            switch: next
          - id: two
            action: {type: fetch, url: "https://bank.invalid", auth: {basic: {user: ida, password: hush-6}}}
            switch: end
    """)  # noqa: E501
    export = exports.export_run(rig.engine, finished(rig, input={"login": {}}))
    assert (export.passes, export.not_recorded) == (True, [])
    text = "".join(file.text for file in export.files)
    assert not any(word in text for word in ("hush", "987654321", "as_stored")), text
    assert "default: north" in text and "user: ida" in text


@pytest.mark.parametrize("ending", ["completed", "cancelled", "failed"])
def test_a_run_that_waited_for_another_ones_lock_is_replayed(rig, ending):
    rig.define("""
        name: holder
        lock: {key: bank}
        tasks: [{id: rest, action: {type: delay, for: 1h}, switch: end}]
    """)
    rig.define("""
        name: p
        lock: {key: bank}
        priority: high
        timeout: 2h
        tasks: [{id: pay, action: {type: fetch, url: "https://bank.invalid"}, switch: end}]
    """)
    rig.start("holder")
    rig.settle()
    rig.start("p")
    [(id,)] = rig.sql("SELECT id FROM stepwell.instances WHERE phase = 'lock'")
    if ending == "cancelled":
        lifecycle.cancel(rig.engine, id)
    rig.advance_clock(minutes=130 if ending == "failed" else 61)
    lifecycle.stop_timed_out(rig.engine)
    rig.settle()
    export = exports.export_run(rig.engine, id)
    assert (export.difference, export.not_recorded) == (None, [])
    assert f"status: {ending}" in export.files[0].text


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


def test_dropped_entries_are_named(rig, monkeypatch):
    rig.define("""
        name: p
        vars_schema: {properties: {n: {type: integer, default: 0}}}
        tasks:
          - id: poll
            action: {type: fetch, url: "https://bank.invalid"}
            set: {n: "$: vars.n + 1"}
            switch: [{case: vars.n < 8, goto: $poll}, {goto: end}]
    """)
    id = finished(rig)
    monkeypatch.setattr(log, "FIRST_KEPT", 3)
    monkeypatch.setattr(log, "NEWEST_KEPT", 5)
    rig.engine.database.transaction(lambda connection: logs.trim(connection, str(id)))
    export = exports.export_run(rig.engine, id)
    assert not export.passes
    assert "the middle of its log" in export.not_recorded[0]
