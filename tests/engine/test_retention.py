"""Deleting expired trees, on a real database with the test's clock."""

import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from stepwell_engine.errors import Conflict, NotFound, SetupError
from stepwell_engine.operations import reading, repairs, retention
from stepwell_engine.settings import read_settings
from stepwell_engine.store import retention as store
from stepwell_engine.store.database import connect
from stepwell_schema.time import parse_duration
from stepwell_workers.duties.pruner import pruning
from tests.support.api import Api
from tests.support.engine import as_json
from tests.support.waiting import wait_until

MONTH = parse_duration("30d")
URLS = {"STEPWELL_DATABASE_URL": "postgresql:///x", "STEPWELL_REDIS_URL": "redis://x"}
TABLES = ("instances", *store.OWNED_TABLES)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(retention, "BATCH_TREES", 3)
    monkeypatch.setattr(retention, "BATCH_INSTANCES", 4)
    monkeypatch.setattr(retention, "BATCH_ROWS", 10)


def prune(rig, period=MONTH):
    pruner = pruning(rig.engine, period)
    while pruner.run():
        pass


def counts(rig):
    return {table: rig.sql(f"SELECT count(*) FROM stepwell.{table}")[0][0] for table in TABLES}


def stored(rig):
    return {id for (id,) in rig.sql("SELECT id::text FROM stepwell.instances")}


def orphans(rig):
    references = {"instances": "parent_id"} | dict.fromkeys(store.OWNED_TABLES, "instance_id")
    return [
        table
        for table, column in references.items()
        if rig.sql(f"""
            SELECT 1 FROM stepwell.{table} WHERE {column} NOT IN (SELECT id FROM stepwell.instances)
        """)
    ]


def plant(rig, status="completed", *, parent=None, entries=1):
    """An instance with a row in each table, that settled just now."""
    id = str(uuid.uuid4())
    rig.sql(
        """
        INSERT INTO stepwell.instances (
            id, parent_id, root_id, depth, status, error_code, process, version, task, phase, pool,
            created_at, updated_at)
        SELECT new.id, p.id, coalesce(p.root_id, new.id), coalesce(p.depth + 1, 0), new.status,
            CASE WHEN new.status IN ('failed', 'raised') THEN 'no' END, 'p', 1, 't', 'ready',
            'default', stepwell.now(), stepwell.now()
        FROM (SELECT %s::uuid AS id, %s::text AS status) new
        LEFT JOIN stepwell.instances p ON p.id = %s::uuid
        """,
        *(id, status, parent),
    )
    rig.sql("INSERT INTO stepwell.payloads VALUES (%s, 'input', 0, '1')", id)
    rig.sql("INSERT INTO stepwell.labels VALUES (%s, 'a:b', stepwell.now())", id)
    rig.sql("INSERT INTO stepwell.idempotency_keys VALUES (%s, %s, '')", id, id)
    rig.sql("INSERT INTO stepwell.answers VALUES (%s, 'u1', 'p', 't', stepwell.now())", id)
    rig.sql("INSERT INTO stepwell.signal_keys VALUES (%s, 'k', '', true)", id)
    rig.sql("INSERT INTO stepwell.signals (instance_id, task, answer) VALUES (%s, 't', '1')", id)
    rig.sql(
        """
        INSERT INTO stepwell.logs (instance_id, time, level, event)
        SELECT %s, stepwell.now(), 'info', 'e' FROM generate_series(1, %s)
        """,
        *(id, entries),
    )
    return id


def plant_forest(rig, seed):
    choose = random.Random(seed)
    ids = [plant(rig) for _ in range(5)]
    for _ in range(45):
        parent = choose.choice([ids[0], ids[-1], choose.choice(ids)])
        ids.append(plant(rig, parent=parent, entries=choose.choice([0, 1, 2, 25])))


def test_every_table_that_belongs_to_instances_is_emptied_through_an_index(rig):
    owned = rig.sql("""
        SELECT relname::text, EXISTS (
            SELECT FROM pg_index WHERE indrelid = t.oid AND indkey[0] = attnum AND indpred IS NULL)
        FROM pg_class t JOIN pg_attribute ON attrelid = t.oid AND attname = 'instance_id'
        WHERE relnamespace = 'stepwell'::regnamespace AND relkind IN ('r', 'p')
            AND relname <> 'webhook_deliveries' -- they belong to their webhook, and are few
    """)
    assert dict(owned) == dict.fromkeys(store.OWNED_TABLES, True)


def test_a_tree_is_kept_for_the_period_from_when_its_root_settled(rig):
    rig.define("name: leaf\ntasks: [{id: a, output: 1, switch: end}]")
    rig.define("""
        tasks:
          - {id: call, action: {type: child, name: leaf}, switch: next}
          - {id: rest, action: {type: delay, for: 100d}, switch: end}
    """)
    [root] = rig.start()
    rig.settle()
    rig.advance_clock(days=101)
    prune(rig)
    assert len(stored(rig)) == 2

    rig.settle()
    assert rig.get(root)["status"] == "completed"
    whole = counts(rig)
    rig.advance_clock(days=29, hours=23)
    prune(rig)
    assert counts(rig) == whole

    rig.advance_clock(hours=1)
    prune(rig, None)
    prune(rig, parse_duration("2mo"))
    prune(rig, parse_duration("30d 1h"))
    assert counts(rig) == whole
    prune(rig)
    assert counts(rig) == dict.fromkeys(TABLES, 0)


def test_trees_go_however_they_ended_but_not_with_an_unsettled_instance(rig, small_batches):
    kept = {plant(rig, "paused")}
    for _ in range(retention.BATCH_TREES):
        root = plant(rig, "failed")
        child = plant(rig, parent=root)
        kept |= {root, child, plant(rig, "paused", parent=child)}
    whole = counts(rig)
    for status in ("completed", "raised", "failed", "cancelled"):
        plant(rig, status)
    rig.advance_clock(days=31)
    prune(rig)
    assert (stored(rig), counts(rig)) == (kept, whole)
    assert rig.sql("SELECT 1 FROM stepwell.instances WHERE closed") == []


@pytest.mark.parametrize("seed", range(3))
def test_each_batch_is_bounded_and_leaves_no_orphan_and_no_open_remnant(rig, small_batches, seed):
    plant_forest(rig, seed)
    rig.advance_clock(days=31)
    open_trees = """
        SELECT root.id, count(*) FROM stepwell.instances root
        JOIN stepwell.instances member ON member.root_id = root.id
        JOIN stepwell.logs ON instance_id = member.id
        WHERE NOT root.closed GROUP BY root.id
    """
    whole_trees = set(rig.sql(open_trees))
    before = counts(rig)
    while retention.prune(rig.engine, MONTH):
        after = counts(rig)
        deleted = {table: before[table] - after[table] for table in TABLES}
        assert 0 < max(deleted.values()) <= retention.BATCH_ROWS
        assert deleted["instances"] <= retention.BATCH_INSTANCES
        assert orphans(rig) == []
        assert after["idempotency_keys"] == after["instances"]
        assert set(rig.sql(open_trees)) <= whole_trees
        before = after
    assert before == dict.fromkeys(TABLES, 0)


def test_an_instance_that_has_lost_its_values_can_still_be_read(rig, monkeypatch):
    monkeypatch.setattr(retention, "BATCH_ROWS", 1)
    root = plant(rig)
    rig.advance_clock(days=31)
    while counts(rig)["payloads"]:
        retention.prune(rig.engine, MONTH)
    assert as_json(reading.get_instance(rig.engine, uuid.UUID(root)))["status"] == "completed"


def test_a_batch_that_is_cut_short_changes_nothing(rig, monkeypatch):
    plant(rig, parent=plant(rig))
    rig.advance_clock(days=31)
    whole = counts(rig)
    monkeypatch.setattr(store, "delete_instances", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        prune(rig)
    assert counts(rig) == whole


def test_several_workers_prune_at_once(rig, small_batches):
    plant_forest(rig, 0)
    rig.advance_clock(days=31)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(prune, [rig] * 4))
    assert counts(rig) == dict.fromkeys(TABLES, 0)


def test_a_root_that_is_being_reopened_is_passed_over(rig, database_url):
    root = plant(rig, "failed")
    child = plant(rig, parent=root)
    plant(rig)
    rig.advance_clock(days=31)
    with connect(database_url) as operator, operator.transaction():
        reopen = "UPDATE stepwell.instances SET status = 'paused', error_code = NULL WHERE id = %s"
        operator.execute(reopen, [root])
        prune(rig)
    prune(rig)
    assert stored(rig) == {root, child}


def test_a_tree_that_is_partly_deleted_cannot_be_retried(rig, small_batches):
    root = plant(rig, "failed")
    plant(rig, "failed", parent=root, entries=25)
    rig.advance_clock(days=31)
    assert retention.prune(rig.engine, MONTH)
    with pytest.raises(Conflict, match="being deleted"):
        repairs.retry(rig.engine, uuid.UUID(root), force=True)


def test_a_retry_that_waited_for_a_batch_finds_the_tree_gone(rig, database_url):
    root = plant(rig, "failed")
    rig.advance_clock(days=31)
    with ThreadPoolExecutor() as threads, connect(database_url) as pruning:
        with pruning.transaction():
            assert store.close_expired(pruning, MONTH, limit=1) == [root]
            retrying = threads.submit(repairs.retry, rig.engine, uuid.UUID(root), force=True)
            wait_until(lambda: rig.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
            store.delete_instances(pruning, [root])
        assert isinstance(retrying.exception(30), (Conflict, NotFound))
    assert rig.sql("SELECT event FROM stepwell.logs") == [("e",)]


def test_a_retry_starts_the_period_afresh(rig):
    rig.define("tasks: [{id: a, switch: [{panic: {code: broken, message: broken}}]}]")
    [root] = rig.start()
    rig.settle()
    rig.advance_clock(days=29)
    repairs.retry(rig.engine, uuid.UUID(root.instance_id))
    rig.settle()
    rig.advance_clock(days=29)
    prune(rig)
    assert rig.get(root)["status"] == "failed"
    rig.advance_clock(days=1)
    prune(rig)
    assert stored(rig) == set()


def test_expired_roots_are_found_without_reading_children_or_unsettled_instances(rig):
    root = plant(rig, "paused")
    for _ in range(30):
        plant(rig, parent=root)
        plant(rig, "paused")
    rig.advance_clock(days=31)
    rig.sql("ANALYZE stepwell.instances")
    rows_read = """
        SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
        WHERE relname = 'instances'
    """
    with rig.engine.database.connection() as connection, connection.transaction():
        [(before,)] = connection.execute(rows_read)
        assert store.close_expired(connection, MONTH, limit=100) == []
        [(after,)] = connection.execute(rows_read)
    # The planner may look at the ends of an index.
    assert after - before <= 2


@pytest.mark.parametrize(
    ("text", "period"), [("", None), (" 30d ", MONTH), ("1y", parse_duration("12mo"))]
)
def test_the_period_is_a_duration(text, period):
    assert read_settings(URLS | {"STEPWELL_RETENTION": text}).retention == period


@pytest.mark.parametrize("text", ["30", "0", "0d", "999ms", "-1d", "1M", "101y", "9" * 20 + "d"])
def test_any_other_period_is_refused(text):
    with pytest.raises(SetupError, match="STEPWELL_RETENTION"):
        read_settings(URLS | {"STEPWELL_RETENTION": text})


def test_a_worker_deletes_what_has_expired_and_frees_its_idempotency_key(rig, stack):
    stack.start_api()
    api = Api(stack)
    rig.define("tasks: [{id: a, switch: end}]")
    request = {"process": "p", "labels": {"order": "7"}, "idempotency_key": "order-7"}
    old = api.ok("POST", "/instances", request)["id"]
    rig.settle()
    rig.advance_clock(days=31)
    recent = plant(rig)

    stack.start_worker({"STEPWELL_RETENTION": "30d"})
    wait_until(lambda: stored(rig) == {recent})
    assert orphans(rig) == []
    assert api.refusal("GET", f"/instances/{old}")[0] == 404
    assert api.ok("POST", "/instances", request)["id"] != old
