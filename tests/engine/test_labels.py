"""Lists by label: the right rows, found without reading the table."""

from dataclasses import replace

import pytest

from stepwell_engine.errors import Invalid
from stepwell_engine.ids import new_id
from stepwell_engine.operations import registration
from stepwell_engine.operations.changes import commit
from stepwell_engine.operations.start import (
    StartRequest,
    prepare_start,
    start_instances,
    start_or_replay,
    store_starts,
)
from stepwell_engine.store.database import connect
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.reading import InstanceFilter, list_instances
from stepwell_engine.store.starts import IdempotencyKey
from tests.support.engine import as_json
from tests.support.registry import plain, quiet_engine

COUNT = 20_000

# Each instance's version is its number. The rare ones are the oldest, where a walk comes last.
FILL = f"""
    INSERT INTO stepwell.instances (
        id, root_id, depth, process, version, created_at, updated_at, status, task, phase, pool)
    SELECT md5(n::text)::uuid, md5(n::text)::uuid, 0, 'p', n, to_timestamp(n), to_timestamp(n),
        CASE WHEN n <= 3 THEN 'cancelled' ELSE 'completed' END, 't', 'ready', 'default'
    FROM generate_series(1, {COUNT}) n;
    INSERT INTO stepwell.labels (instance_id, label, created_at)
    SELECT id, label, created_at FROM stepwell.instances,
        unnest(ARRAY['is:common', 'is:old', 'is:rare']) label
    WHERE label = 'is:common' OR version <= 5 OR (label = 'is:old' AND version <= 12000);
    ANALYZE
"""
INSTANCES_READ = """
    SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'instances'
"""
NEWEST = [COUNT, COUNT - 1, COUNT - 2]


@pytest.fixture(scope="module")
def connection(databases):
    with databases.postgres() as url, connect(url) as connection:
        connection.execute(FILL)
        yield connection


@pytest.mark.parametrize("sort", ["created", "updated"])
@pytest.mark.parametrize(
    ("keep", "numbers", "most_read"),
    [
        (InstanceFilter(labels=["is:rare"]), [5, 4, 3], 50),
        (InstanceFilter(labels=["is:common", "is:rare"]), [5, 4, 3], 50),
        (InstanceFilter(labels=["is:common"], status="cancelled"), [3, 2, 1], 50),
        (InstanceFilter(labels=["is:unused"]), [], 50),
        (InstanceFilter(labels=["is:common"]), NEWEST, 1100),
    ],
)
def test_a_page_costs_what_its_narrowest_filter_keeps(connection, sort, keep, numbers, most_read):
    with connection.transaction():
        (before,) = connection.execute(INSTANCES_READ).fetchone()
        page = list_instances(connection, keep, PageRequest(limit=3, sort=sort))
        (after,) = connection.execute(INSTANCES_READ).fetchone()

    assert [row["version"] for row in page.rows] == numbers
    assert after - before <= most_read


def test_of_two_common_labels_the_one_that_is_sparser_at_the_head_is_walked(connection):
    with connection.transaction():
        (before,) = connection.execute(INSTANCES_READ).fetchone()
        keep = InstanceFilter(labels=["is:common", "is:old"])
        page = list_instances(connection, keep, PageRequest(limit=2))
        (after,) = connection.execute(INSTANCES_READ).fetchone()

    assert [row["version"] for row in page.rows] == [12000, 11999]
    assert after - before <= 1100


@pytest.mark.parametrize("sort", ["created", "updated"])
def test_a_labelled_list_is_paged_both_ways(connection, sort):
    def read(**cursor):
        keep = InstanceFilter(labels=["is:rare"], created_after_ms=2000)
        return list_instances(connection, keep, PageRequest(limit=3, sort=sort, **cursor))

    second = read(after=read().position.after)
    assert [row["version"] for row in second.rows] == [2]
    assert second.position.items_before == 3
    assert [row["version"] for row in read(before=second.position.before).rows] == [5, 4, 3]


def test_stored_starts_stand_or_fall_with_the_transaction_of_their_caller(rig):
    registration.put_definition(rig.engine, plain("p"))
    starts = [prepare_start(rig.engine, "p", labels=labels) for labels in ({"a": "1"}, None)]
    joined = """
        SELECT id::text, label FROM stepwell.labels l FULL JOIN stepwell.instances i
        ON (l.instance_id, l.created_at) = (i.id, i.created_at) ORDER BY label
    """

    def store_and_fail(changes):
        store_starts(changes, starts)
        raise LookupError

    with pytest.raises(LookupError):
        commit(rig.engine, store_and_fail)
    assert rig.sql(joined) == rig.outbox.take() == []
    commit(rig.engine, lambda changes: store_starts(changes, starts))
    wake_ups = rig.outbox.take()

    assert rig.sql(joined) == [(starts[0].id, "a:1"), (starts[1].id, None)]
    assert {wake_up.instance_id for wake_up in wake_ups} == {start.id for start in starts}


def test_a_replay_needs_no_config(database):
    configured = quiet_engine(database, {"GENROC_GLOBAL_BANK": "x"})
    needs = {"type": "object", "required": ["bank"], "properties": {"bank": {"type": "string"}}}
    registration.put_definition(configured, plain("p", config_schema=needs))
    request = StartRequest(process="p", idempotency_key="k")
    first = as_json(start_or_replay(configured, request, instance_id=new_id()))

    unset = quiet_engine(database)
    assert as_json(start_or_replay(unset, request, instance_id=new_id())) == first | {
        "replayed": True
    }
    with pytest.raises(Invalid, match="bank"):
        start_or_replay(unset, replace(request, idempotency_key="new"), instance_id=new_id())


def test_a_taken_key_leaves_the_rest_of_its_group_stored(rig):
    registration.put_definition(rig.engine, plain("p"))

    def starts(*keys):
        keyed = [key and IdempotencyKey(key, b"digest") for key in keys]
        return [replace(prepare_start(rig.engine, "p"), key=key) for key in keyed]

    assert start_instances(rig.engine, starts("old")) == [True]
    old, new, plain_one, *twins = start_instances(rig.engine, starts("old", "new", None, "t", "t"))
    assert (old, new, plain_one, sorted(twins)) == (False, True, True, [False, True])
