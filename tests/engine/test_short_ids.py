"""Lists by the end of an id: the right rows, found without reading the table."""

import pytest

from stepwell_engine.errors import Invalid
from stepwell_engine.operations import reading
from stepwell_engine.principal import Principal
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.reading import InstanceFilter, list_instances

# Ids 1 and 2 end alike, and so do 3 and 4, and so on. Odd ones are of the process `odd`.
FILL = """
    INSERT INTO stepwell.instances (
        id, root_id, depth, process, version, created_at, updated_at, status, task, phase, pool)
    SELECT id, id, 0, CASE WHEN mod(n, 2) = 1 THEN 'odd' ELSE 'even' END, n,
        to_timestamp(n), to_timestamp(n), 'completed', 't', 'ready', 'default'
    FROM generate_series(1, {count}) n, LATERAL (
        SELECT (lpad(n::text, 24, '0') || 'abcd' || lpad(((n + 1) / 2)::text, 4, '0'))::uuid AS id
    ) made;
    INSERT INTO stepwell.payloads
    SELECT id, slot, 0, 'null' FROM stepwell.instances, unnest(ARRAY['input', 'output']) slot
"""
ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relnamespace = 'stepwell'::regnamespace
"""


def fill(rig, count):
    with rig.engine.database.connection() as connection:
        connection.execute(FILL.format(count=count), prepare=False)


def found(rig, short_id, caller=None, **filters):
    keep = InstanceFilter(short_id=short_id, **filters)
    page = reading.list_instances(rig.engine, keep, PageRequest(), caller=caller or Principal(None))
    return [one.version for one in page.items]


def test_it_finds_every_instance_in_reach_whose_id_ends_so(rig):
    fill(rig, 6)
    assert found(rig, "abcd0002") == found(rig, "ABCD0002") == [4, 3]
    assert found(rig, "3abcd0002") == found(rig, "0000-0003abcd0002") == [3]
    assert found(rig, "abcd0009") == found(rig, "00000000") == []
    assert found(rig, "abcd0002", Principal("x", processes=frozenset({"odd"}))) == [3]
    assert found(rig, "abcd0002", process="even") == [4]
    assert found(rig, "abcd0002", labels=["a:b"]) == []


def test_it_finds_an_instance_that_was_started_with_no_input(rig):
    rig.define("{name: p, tasks: [{id: t, switch: end}]}")
    rig.start("p")
    ((id,),) = rig.sql("SELECT id::text FROM stepwell.instances")
    assert found(rig, id[-8:]) == [1]
    assert found(rig, id[-8:], parent_id=id) == []


def test_what_is_not_the_end_of_an_id_is_refused(rig):
    for text in ["", "bcd0002", "abcd000g", "abcd-0002", "%abcd0002", "abcd0002\n", "a" * 37]:
        with pytest.raises(Invalid, match="last 8 or more characters"):
            found(rig, text)


def test_it_reads_only_the_matches(rig):
    fill(rig, 2000)
    for statistics in ("SELECT", "ANALYZE stepwell.instances, stepwell.payloads"):
        with rig.engine.database.connection() as connection, connection.transaction():
            connection.execute(statistics)
            (before,) = connection.execute(ROWS_READ).fetchone()
            page = list_instances(connection, InstanceFilter(short_id="abcd0002"), PageRequest())
            (after,) = connection.execute(ROWS_READ).fetchone()
        assert len(page.rows) == 2
        assert after - before < 50
