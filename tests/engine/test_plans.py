"""The statements behind every answer and join are planned once, and not for each use."""

import pytest

from stepwell_engine.store import instances, tree_locks, trees

FILL = """
    INSERT INTO stepwell.instances (
        id, root_id, depth, process, version, created_at, updated_at, status, task, phase, pool)
    SELECT id, id, 0, 'p', 1, now(), now(), 'completed', 't', 'ready', 'default'
    FROM (SELECT gen_random_uuid() AS id FROM generate_series(1, {count})) made
"""
PLANS = "SELECT sum(custom_plans), sum(generic_plans) FROM pg_prepared_statements"
BLOCKS_READ = """
    SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
    WHERE relnamespace = 'stepwell'::regnamespace
"""
USES = 30
TRIAL_PLANS = 5
"""Postgres plans so many uses of a statement on their own, before it may keep a plan."""


def lock_with_losers(connection, ids):
    trees.lock_with_losers(connection, ids, [])


each_statement = pytest.mark.parametrize(
    "use",
    [
        instances.read,
        instances.lock,
        tree_locks.lock_unless_busy,
        tree_locks.in_busy_trees,
        lock_with_losers,
    ],
)


def fill(rig, count):
    """Store so many instances, tell the planner of them, and return the id of one."""
    rig.sql(FILL.format(count=count))
    rig.sql("ANALYZE stepwell.instances")
    return rig.sql("SELECT id::text FROM stepwell.instances LIMIT 1")[0][0]


@each_statement
def test_a_statement_about_one_instance_keeps_its_plan(rig, use):
    id = fill(rig, 2000)
    with rig.engine.database.connection() as connection:
        connection.execute("DEALLOCATE ALL")
        for _ in range(USES):
            use(connection, [id])
        [(fresh, kept)] = connection.execute(PLANS, prepare=False).fetchall()
    assert fresh <= TRIAL_PLANS < kept


@each_statement
def test_a_plan_from_a_small_table_reads_little_of_a_large_one(rig, use):
    id = fill(rig, 50)
    with rig.engine.database.connection() as connection:
        for _ in range(USES):
            use(connection, [id])
        with connection.transaction():
            connection.execute(FILL.format(count=5000))
            [(before,)] = connection.execute(BLOCKS_READ).fetchall()
            use(connection, [id])
            [(after,)] = connection.execute(BLOCKS_READ).fetchall()
    assert 0 < after - before < 20
