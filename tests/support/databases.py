"""Lends out empty databases of the test run's private servers."""

import itertools
from contextlib import contextmanager
from functools import cached_property

import psycopg
import redis

from stepwell.local.migrate import migrate


class Databases:
    def __init__(self, servers):
        self._servers = servers
        self._numbers = itertools.count(1)
        self._free_redis_databases = list(range(16))

    @contextmanager
    def postgres(self, *, migrated=True, options=""):
        """The URL of a new database."""
        name = f"test_{next(self._numbers)}"
        template = self._template if migrated else "template0"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
        try:
            yield self._servers.database_url(name)
        finally:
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
        with psycopg.connect(self._servers.database_url(), autocommit=True) as connection:
            connection.execute(statement)

    @cached_property
    def _template(self):
        self.execute("CREATE DATABASE migrated")
        migrate(self._servers.database_url("migrated"))
        return "migrated"
