"""A process that has no undo pays for none: it sends no further statement, and none on `undos`."""

from uuid import UUID

import psycopg
import pytest

from stepwell_engine.operations import lifecycle
from tests.support.machine import response

FETCH = '{type: fetch, url: "http://a.invalid"}'
CHAIN = f"""
    name: chain
    tasks: [{{id: a, action: {FETCH}, switch: next}}, {{id: b, action: {FETCH}, switch: end}}]
"""
FAN_OUT = """
    name: fan
    tasks: [{id: all, action: {type: child_list, name: chain, over: [1, 2, 3]}, switch: end}]
"""


def chain(rig):
    rig.drain(*rig.start("chain"))


def fan_out(rig):
    rig.drain(*rig.start("fan"))


def failure(rig):
    rig.drain(*rig.work(*rig.work(*rig.start("fan")), answer=response(400)))


def cancel(rig):
    [root] = rig.start("fan")
    rig.work(root)
    lifecycle.cancel(rig.engine, UUID(root.instance_id))


# Each group of steps within a tree also asks, once, whether that tree is busy with a command.
# A spawn takes room from its tree.
@pytest.mark.parametrize(("play", "most"), [(chain, 6), (fan_out, 22), (failure, 19), (cancel, 14)])
def test_a_process_without_undos_sends_no_more_than_it_did_before_there_were_any(
    rig, monkeypatch, play, most
):
    rig.define(CHAIN)
    rig.define(FAN_OUT)
    # This fills the catalog, whose statements are sent only once.
    fan_out(rig)
    sent, execute = [], psycopg.Cursor.execute

    def record(cursor, query, *arguments, **options):
        sent.append(str(query))
        return execute(cursor, query, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(psycopg.Cursor, "execute", record)
        play(rig)
    # The pool may open a connection at any time.
    sent = [query for query in sent if "SET enable_seqscan" not in query]
    assert [query for query in sent if "stepwell.undos" in query] == []
    assert 0 < len(sent) <= most
