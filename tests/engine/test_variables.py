"""Variables and a definition's labels, as they are stored and read."""

import pytest

from stepwell_engine.errors import Invalid
from stepwell_engine.ids import new_id
from stepwell_engine.operations.schedules import Schedule, put_schedule
from stepwell_engine.operations.start import StartRequest, start_or_replay
from stepwell_workers.duties.scheduler import Scheduler

KID = """
name: kid
input_schema: {type: string}
labels: {order: "$: input", team: pay}
vars_schema: {properties: {n: {type: integer, default: 1}}}
tasks: [{id: t, set: {n: "$: vars.n + 1"}, switch: end}]
output: "$: vars.n"
"""


def labels(rig):
    return sorted(row[0] for row in rig.sql("SELECT label FROM stepwell.labels"))


def start(rig, **fields):
    start_or_replay(rig.engine, StartRequest(process="kid", **fields), instance_id=new_id())


def test_a_get_shows_the_variables_from_the_start_with_secrets_masked(rig):
    rig.define("""
        input_schema: {type: string, secret: true}
        vars_schema:
          properties:
            n: {type: integer, default: 1}
            copy: {type: string}
            key: {type: string, secret: true, default: first}
        tasks: [{id: t, set: {n: 2, copy: "$: input"}, switch: end}]
    """)
    (message,) = rig.start(input="wren-2290")
    assert rig.get(message)["context"]["vars"] == {"n": 1, "copy": None, "key": "***"}
    rig.work(message)
    assert rig.get(message)["context"]["vars"] == {"n": 2, "copy": "***", "key": "***"}


def test_a_definition_without_variables_stores_and_shows_none(rig):
    rig.define("tasks: [{id: t, switch: end}]")
    (message,) = rig.start()
    rig.work(message)
    assert "vars" not in rig.get(message)["context"]
    assert rig.sql("SELECT slot FROM stepwell.payloads") == [("input",)]


def test_children_have_their_own_variables_and_labels(rig):
    rig.define(KID)
    rig.define("""
        tasks:
          - id: t
            action: {type: child_list, name: kid, over: [a, b], result_schema: {type: integer}}
            switch: end
    """)
    (message,) = rig.start()
    rig.settle()
    assert rig.get(message)["context"]["outputs"] == {"t": [2, 2]}
    assert labels(rig) == ["order:a", "order:b", "team:pay", "team:pay"]


def test_the_callers_label_wins_and_a_replay_matches_after_the_labels_change(rig):
    request = {"input": "a", "labels": {"team": "ops"}, "idempotency_key": "k"}
    rig.define(KID)
    start(rig, **request)
    for order in ("'${ input }!'", "'${ 1 / 0 }'"):
        rig.define(KID.replace('"$: input"', order))
        start(rig, **request)
    assert labels(rig) == ["order:a", "team:ops"]


def test_a_label_over_the_limit_refuses_a_start_and_a_schedule(rig):
    rig.define(KID)
    with pytest.raises(Invalid, match=r"labels\.order: the value is longer"):
        start(rig, input="x" * 256)
    with pytest.raises(Invalid, match=r"labels\.order: the value is longer"):
        put_schedule(rig.engine, Schedule(name="s", process="kid", every="1h", input="x" * 256))
    assert rig.sql("SELECT id FROM stepwell.instances") == []


def test_a_scheduled_start_gets_them(rig):
    rig.define(KID)
    put_schedule(rig.engine, Schedule(name="s", process="kid", every="1h", input="a"))
    rig.advance_clock(hours=1)
    Scheduler(rig.engine).run_once()
    assert labels(rig) == ["order:a", "schedule:s", "team:pay"]
