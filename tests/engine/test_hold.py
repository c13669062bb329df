"""Which copies of the tables are held, and what a hold stops."""

from contextlib import closing
from uuid import UUID

import pytest

from stepwell_engine.operations import external, hold, occurrences, recovery, why
from stepwell_engine.operations.schedules import Schedule, put_schedule
from stepwell_engine.store.database import Database
from stepwell_engine.store.waits import TaskFilter
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.hold_watcher import HoldWatcher
from tests.support.dumps import dump, restore
from tests.support.engine import Rig, as_json

PLAIN = "{name: p, tasks: [{id: t, switch: end}]}"
ASK = "{name: ask, tasks: [{id: t, action: {type: external}, switch: end}]}"


def is_held(database):
    return hold.read_state(database).on_hold


@pytest.fixture
def backup(database_url, tmp_path):
    return lambda: dump(database_url, tmp_path / "stepwell.dump")


def test_a_copy_in_another_database_is_held_and_the_original_is_not(databases, database, backup):
    with databases.postgres(migrated=False) as url, closing(Database(url)) as copy:
        restore(url, backup())
        assert (is_held(copy), is_held(database)) == (True, False)
        assert hold.read_state(copy).installation != hold.read_state(database).installation

        # A new cluster can give the restore the very number that the migration had in the old.
        Rig(copy).sql("UPDATE stepwell.accepted_copy SET written_by = pg_current_xact_id()::xid")
        assert is_held(copy)


def test_each_restore_over_the_same_database_is_held(database, database_url, backup):
    file = backup()
    for _ in range(2):
        restore(database_url, file, "--clean")
        assert is_held(database)
        hold.lift_hold(database)
        assert not is_held(database)


@pytest.mark.parametrize("emptied", [True, False])
def test_a_restore_of_the_data_alone_is_held(rig, database, database_url, backup, emptied):
    file = backup()
    rig.sql("TRUNCATE stepwell.alembic_version" + ", stepwell.accepted_copy" * emptied)
    restore(database_url, file, "--data-only")
    assert is_held(database)


def test_maintenance_holds_nothing(rig, database):
    installation = hold.read_state(database).installation
    for command in ("VACUUM (FULL, FREEZE)", "ANALYZE", "REINDEX SCHEMA stepwell"):
        tables = "" if "REINDEX" in command else "stepwell.accepted_copy, stepwell.this_copy"
        rig.sql(f"{command} {tables}")
        assert not is_held(database)
        assert hold.read_state(database).installation == installation


def test_a_hold_stops_steps_messages_schedules_and_claims_until_it_is_lifted(rig, database):
    engine = rig.engine
    rig.define(PLAIN)
    rig.define(ASK)
    rig.drain(*rig.start("ask"))
    (message,) = rig.start()
    put_schedule(engine, Schedule(name="hourly", process="p", every="1h"))
    rig.advance_clock(hours=1)
    (read_before,) = occurrences.due_schedules(engine, 10)

    def offered():
        return [
            recovery.resend_lost(engine, "default", oldest_queued=None, take_expired=True),
            len(occurrences.due_schedules(engine, 10)),
            len(external.claim(engine, TaskFilter(), worker_id="w", limit=9, lease_ms=60_000)),
            len([answer for answer in rig.claim(message) if answer]),
        ]

    hold.set_hold(database)
    occurrences.fire(engine, read_before)
    assert offered() == [0, 0, 0, 0]
    assert rig.sql("SELECT count(*) FROM stepwell.instances") == [(2,)]
    (wait,) = as_json(why.explain(engine, UUID(message.instance_id)))["waits"]
    assert wait["reason"] == "restored"

    hold.lift_hold(database)
    assert offered() == [1, 1, 1, 1]


def test_a_running_server_forgets_the_versions_that_a_restore_lost(rig, database_url, backup):
    watcher = HoldWatcher(rig.engine, Broker("unix:///dev/null/redis", "test"))
    watcher.look()
    file = backup()
    rig.define(PLAIN)
    assert list(rig.engine.catalog.get("p", 1).definition.tasks) == ["t"]

    restore(database_url, file, "--clean")
    hold.lift_hold(rig.engine.database)
    watcher.look()
    rig.define(PLAIN.replace("id: t", "id: other"))
    assert list(rig.engine.catalog.get("p", 1).definition.tasks) == ["other"]
