"""Lends out empty databases of the test run's private servers."""

import itertools
from contextlib import contextmanager
from functools import cached_property

import psycopg
import redis

from stepwell.local.migrate import migrate

# What a test may change besides rows: the schema, the planner's statistics, the database's
# settings, and the two tables that a migration fills. Any write to a row changes its `xmin`.
_FINGERPRINT = """
SELECT ARRAY(
    SELECT concat(oid, ' ', xmin, ' ', reltuples) FROM pg_class WHERE oid >= 16384
    UNION ALL SELECT concat(oid, ' ', xmin) FROM pg_proc WHERE oid >= 16384 AND proname <> 'now'
    UNION ALL SELECT concat(oid, ' ', xmin) FROM pg_constraint WHERE oid >= 16384
    UNION ALL SELECT concat(oid, ' ', xmin) FROM pg_trigger
    UNION ALL SELECT concat(oid, ' ', xmin) FROM pg_namespace
    UNION ALL SELECT xmin::text FROM pg_attribute WHERE attrelid >= 16384
    UNION ALL SELECT xmin::text FROM pg_statistic WHERE starelid >= 16384
    UNION ALL SELECT setconfig::text FROM pg_db_role_setting WHERE setdatabase <> 0
    UNION ALL SELECT xmin::text FROM stepwell.alembic_version
    UNION ALL SELECT xmin::text FROM stepwell.accepted_copy
    ORDER BY 1
)
"""
# The planner takes a table that was never vacuumed to have at least ten pages. Up to that size,
# deleted rows do not change what it expects of the table.
_HAS_GROWN = """
SELECT max(pg_relation_size(oid)) > 10 * 8192 FROM pg_class WHERE oid >= 16384 AND relkind = 'r'
"""
_CLOCK = "SELECT pg_get_functiondef('stepwell.now'::regproc)"
_DISCONNECT_OTHERS = """
SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid()
"""
_RESTART_SEQUENCES = "SELECT setval(seqrelid, seqstart, false) FROM pg_sequence"
_TABLES = """
SELECT tablename FROM pg_tables
WHERE schemaname = 'stepwell' AND tablename NOT IN ('alembic_version', 'accepted_copy')
"""


def delete_rows(connection, *, keep=()):
    """Empty Stepwell's tables. It is one statement, so foreign keys need no order."""
    tables = [table for (table,) in connection.execute(_TABLES) if table not in keep]
    deletes = ", ".join(f"{table} AS (DELETE FROM stepwell.{table})" for table in tables)
    connection.execute(f"WITH {deletes} SELECT")


class Databases:
    def __init__(self, servers):
        self._servers = servers
        self._numbers = itertools.count(1)
        self._emptied = []
        self._free_redis_databases = list(range(16))

    @contextmanager
    def postgres(self, *, migrated=True, options=""):
        """The URL of an empty database.

        A migrated one is emptied and lent again, unless the test changed more than rows and the
        clock. Then it is dropped.
        """
        reusable = migrated and not options
        if reusable and self._emptied:
            name, fingerprint = self._emptied.pop()
        else:
            name = f"test_{next(self._numbers)}"
            template = self._template if migrated else "template0"
            self.execute(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
            fingerprint = self._read(name, _FINGERPRINT) if reusable else None
        try:
            yield self._servers.database_url(name)
        finally:
            if reusable and self._empty(name, fingerprint):
                self._emptied.append((name, fingerprint))
            else:
                self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def redis(self):
        """The URL of an empty database that nothing else is using."""
        number = self._free_redis_databases.pop(0)
        url = self._servers.redis_url(number)
        with redis.Redis.from_url(url) as client:
            client.flushdb()
        try:
            yield url
        finally:
            self._free_redis_databases.append(number)

    def execute(self, statement):
        """Run a statement as the superuser, outside any test's database."""
        with self._connect("postgres") as connection:
            connection.execute(statement)

    def _empty(self, name, fingerprint):
        """Make the database as good as new. Return False if that is not possible."""
        try:
            with self._connect(name) as connection:
                while connection.execute(_DISCONNECT_OTHERS).fetchone() != (0,):
                    connection.execute("SELECT pg_sleep(0.002)")
                found = connection.execute(f"SELECT ({_FINGERPRINT}), ({_HAS_GROWN})").fetchone()
                if found != (fingerprint, False):
                    return False
                # Otherwise the writes of many tests would add up, and call in autovacuum.
                connection.execute("SELECT pg_stat_reset()")
                delete_rows(connection)
                connection.execute(f"{_RESTART_SEQUENCES}; {self._clock}")
        except psycopg.Error:
            # The test closed the database to connections, or removed one of the tables.
            return False
        return True

    def _connect(self, name):
        return psycopg.connect(self._servers.database_url(name), autocommit=True)

    def _read(self, name, query):
        with self._connect(name) as connection:
            return connection.execute(query).fetchone()[0]

    @cached_property
    def _template(self):
        self.execute("CREATE DATABASE migrated")
        migrate(self._servers.database_url("migrated"))
        self._clock = self._read("migrated", _CLOCK)
        return "migrated"
