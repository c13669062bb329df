"""Instances that the first release stored can be moved to another version, and supplied."""

import json
from contextlib import closing
from pathlib import Path
from uuid import UUID

import psycopg
import pytest

from stepwell.local.migrate import migrate
from stepwell_engine.operations import external, reading, registration, repairs
from stepwell_engine.operations.upgrade import upgrade
from stepwell_engine.store.database import Database
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps, loads
from tests.support.engine import Rig

DUMP = Path(__file__).with_name("dumps") / "0001.sql"
HELD = json.loads(DUMP.with_suffix(".json").read_text())
IDS = {case: UUID(id) for case, id in HELD["ids"].items()}


@pytest.fixture
def rig(databases):
    """The dump, with each process on the channel `next` with one more task, and no secret."""
    with databases.postgres(migrated=False) as url:
        with psycopg.connect(url) as connection:
            connection.execute(DUMP.read_text(encoding="utf-8"))
        migrate(url)
        with closing(Database(url)) as database:
            rig = Rig(database)
            rig.engine.environ["GENROC_GLOBAL_BANK"] = "http://bank.invalid"
            texts = rig.sql("SELECT document FROM stepwell.definitions WHERE version = 1")
            documents = [
                loads(text.replace('"secret":true,', "").replace("v1 ", "next "))
                for (text,) in texts
            ]
            for document in documents:
                # Registration now refuses a rule that can never match.
                if document["name"] == "ask":
                    del document["tasks"][0]["on_error"]
                    document["output"] = "$: outputs.ask"
                document["tasks"].insert(0, {"id": "added", "switch": "next"})
            registration.apply_batch(rig.engine, documents, channel="next")
            yield rig
            assert rig.stranded() == []


def get(rig, case):
    return reading.get_instance(rig.engine, IDS[case])


def finish(rig, case):
    """Run that instance alone, from its step that is due, and give its output."""
    [row] = rig.sql("SELECT id::text, step FROM stepwell.instances WHERE id = %s", IDS[case])
    rig.outbox.take()
    rig.drain(WakeUp(*row, "default", None, None))
    return get(rig, case).context.output


def test_every_live_instance_moves_also_one_whose_worker_has_gone(rig):
    timers = "SELECT id, due_at FROM stepwell.instances ORDER BY id"
    rig.sql("UPDATE stepwell.instances SET lease_until = '2000-01-01' WHERE claim IS NOT NULL")
    before, stayed = rig.sql(timers), {}
    for case, id in IDS.items():
        verdict = upgrade(rig.engine, id, channel="next", dry_run=True)
        if verdict.upgraded:
            upgrade(rig.engine, id, channel="next")
            instance = get(rig, case)
            assert instance.version == verdict.version > 1
            assert "pin-4711" not in dumps(instance), case
        else:
            stayed[case] = [problem.code for problem in verdict.problems]
    assert stayed == {
        case: ["ended"] for case in ("took-the-turn", "completed", "raised", "cancelled")
    }
    assert rig.sql(timers) == before

    external.resolve(rig.engine, HELD["claims"]["claimed"], result="by its holder")
    assert finish(rig, "claimed") == "by its holder"
    assert finish(rig, "early-signals") == "first"
    assert finish(rig, "lapsed-once") == "only_once.interrupted"


@pytest.mark.parametrize(("channel", "output"), [(None, "v1 by hand"), ("next", "next by hand")])
def test_a_failed_instance_is_supplied_before_or_after_an_upgrade(rig, channel, output):
    if channel:
        upgrade(rig.engine, IDS["failed"], channel=channel)
    repairs.supply(rig.engine, IDS["failed"], "send", result="by hand", reason="the bank says so")
    assert finish(rig, "failed") == output
    assert get(rig, "failed").context.input["pin"] == "***"
