"""What the pool promises about transactions and lost connections."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from stepwell_engine.errors import Unavailable
from stepwell_engine.store.database import connect


def test_a_transaction_after_an_earlier_query_is_committed_or_undone_whole(database, database_url):
    def insert_and_fail(connection):
        connection.execute("INSERT INTO kept VALUES (2)")
        connection.execute("SELECT 1 / 0")

    with database.connection() as connection:
        connection.execute("CREATE TABLE kept (n integer)")
    database.transaction(lambda connection: connection.execute("INSERT INTO kept VALUES (1)"))
    with pytest.raises(psycopg.errors.DivisionByZero):
        database.transaction(insert_and_fail)

    with connect(database_url) as other:
        assert other.execute("SELECT n FROM kept").fetchall() == [(1,)]


def test_the_loser_of_a_deadlock_is_run_again(database):
    both_hold_one, tries = threading.Barrier(2, timeout=30), []

    def lock(first, second):
        def work(connection):
            tries.append(first)
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [first])
            if tries.count(first) == 1:
                both_hold_one.wait()
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [second])
            return first

        return database.transaction(work)

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(lock, (1, 2), (2, 1))) == [1, 2]
    assert len(tries) >= 3


def test_a_pool_of_dead_connections_fails_one_caller_and_not_one_each(database, database_url):
    with ExitStack() as lent:
        pids = [lent.enter_context(database.connection()).info.backend_pid for _ in range(6)]
    with connect(database_url) as other:
        other.execute("SELECT pg_terminate_backend(pid, 20000) FROM unnest(%s::int[]) pid", [pids])

    with pytest.raises(Unavailable), database.connection() as connection:
        connection.execute("SELECT 1")
    for _ in pids:
        with database.connection(timeout=30) as connection:
            assert connection.execute("SELECT 1").fetchone() == (1,)


def test_a_process_that_stalls_in_a_transaction_loses_its_locks(database, database_url):
    def stall(connection):
        connection.execute("SELECT pg_advisory_xact_lock(1)")
        with connect(database_url) as other:
            other.execute("SET lock_timeout = '30s'")
            taken.append(other.execute("SELECT true FROM pg_advisory_xact_lock(1)").fetchone())

    taken = []
    with pytest.raises(Unavailable):
        database.transaction(stall)
    assert taken == [(True,)]


def test_the_connection_that_was_given_back_last_is_lent_first(database):
    with database.connection() as outer, database.connection() as inner:
        assert inner is not outer

    for _ in range(3):
        with database.connection() as connection:
            assert connection is outer


def test_a_connection_is_not_left_idle_for_a_proxy_to_cut(database):
    with database.connection() as warm, database.connection() as cold:
        pass
    cold.idle_since -= 11

    with database.connection() as connection:
        assert connection is cold
    with database.connection() as first, database.connection() as second:
        assert (first, second) == (cold, warm)
