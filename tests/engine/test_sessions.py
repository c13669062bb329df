"""What Stepwell makes of a role's defaults and the URL's options, and how it names a failure."""

from contextlib import closing

import psycopg
import pytest

from stepwell.local.migrate import migrate
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations.troubles import DatabaseCheck
from stepwell_engine.store.database import Database, connect
from stepwell_workers.stepping.leases import Leases
from tests.support.engine import Rig
from tests.support.waiting import wait_until

AWKWARD = {
    "statement_timeout": "2s",
    "lock_timeout": "1ms",
    "idle_session_timeout": "2s",
    "idle_in_transaction_session_timeout": "1ms",
    "default_transaction_isolation": "serializable",
    "DateStyle": "SQL, DMY",
    "TimeZone": "Asia/Kathmandu",
    "IntervalStyle": "iso_8601",
    "client_encoding": "LATIN1",
    "extra_float_digits": "-10",
    "standard_conforming_strings": "off",
    "array_nulls": "off",
    "synchronous_commit": "off",
}
TRAP = """
    CREATE SCHEMA traps;
    CREATE FUNCTION traps.statement_timestamp() RETURNS timestamptz
        LANGUAGE sql AS $$ SELECT timestamptz '1999-01-01' $$
"""
NAP = """
    input_schema: {type: string}
    tasks: [{id: t, action: {type: delay, for: 1h}, switch: end}]
"""


@pytest.fixture(scope="module")
def awkward_url(databases):
    """A database that was migrated under these defaults."""
    with databases.postgres(migrated=False) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(TRAP)
            for_role = f"ALTER ROLE stepwell IN DATABASE {connection.info.dbname} SET"
            connection.execute(f"{for_role} search_path = traps, pg_catalog")
            for name, value in AWKWARD.items():
                connection.execute(f"{for_role} {name} = '{value}'")
        assert migrate(url)
        yield url


def test_every_kind_of_connection_overrides_the_roles_defaults(awkward_url):
    leases = Leases(awkward_url, lease_ms=1000)
    leases.run_once()
    with (
        closing(Database(awkward_url)) as database,
        database.connection() as pooled,
        connect(awkward_url) as single,
        leases._connection as renewing,
    ):
        for connection in (pooled, single, renewing):
            kept = [
                name
                for name, value in AWKWARD.items()
                if connection.execute(f"SHOW {name}").fetchone() == (value,)
            ]
            assert kept == []
        assert DatabaseCheck(database, with_workers=True)() == []


def test_an_instance_runs_under_such_a_role(awkward_url):
    with closing(Database(awkward_url)) as database:
        rig = Rig(database)
        rig.define(NAP)
        [first] = rig.start(input="Žofie \\ 🚲")
        rig.settle()
        assert rig.get(first)["status"] == "running"
        assert not rig.get(first)["created_at"].startswith("1999")
        rig.advance_clock(hours=1)
        rig.settle()
        assert rig.get(first)["status"] == "completed"
        assert rig.sql("SELECT value FROM stepwell.payloads WHERE slot = 'input'") == [
            ('"Žofie \\\\ 🚲"',)
        ]


def test_a_stronger_synchronous_commit_is_kept(database_url):
    with connect(f"{database_url}?options=-csynchronous_commit%3Dremote_apply") as connection:
        assert connection.execute("SHOW synchronous_commit").fetchone() == ("remote_apply",)


@pytest.mark.parametrize(
    ("query", "expected"),
    [("", ("stepwell", "3")), ("?application_name=billing&connect_timeout=20", ("billing", "20"))],
)
def test_the_urls_options_win_over_the_defaults(database_url, query, expected):
    url = database_url + query
    with closing(Database(url)) as database, database.connection() as pooled, connect(url) as one:
        for connection in (pooled, one):
            options = connection.info.get_parameters()
            assert (options["application_name"], options["connect_timeout"]) == expected


def test_a_setting_that_a_pooler_has_lost_is_named(database_url):
    with closing(Database(database_url, max_connections=1)) as database:
        with database.connection() as connection:
            connection.execute("SET lock_timeout = '1s'; SET synchronous_commit = off")
        [trouble] = DatabaseCheck(database, with_workers=False)()
    assert (trouble.cause, trouble.stops_work) == ("postgres_settings", False)
    assert "`lock_timeout`, `synchronous_commit`" in trouble.explanation


def test_a_failed_statement_is_named_and_logged_once_without_its_text(database, caplog):
    check = DatabaseCheck(database, with_workers=False)
    reason = "the database failed a statement: out of memory (53200)"
    for _ in range(2):
        with pytest.raises(Unavailable) as refusal, database.connection() as connection:
            connection.execute("DO $$ BEGIN RAISE 'a secret' USING ERRCODE = '53200'; END $$")
        assert str(refusal.value) == reason
        assert check() == []
    assert caplog.messages == [reason]


def reason_for_no_connection(database):
    with pytest.raises(Unavailable) as refusal, database.connection(timeout=0.02):
        pass
    return str(refusal.value)


def test_a_busy_pool_is_not_called_an_outage(database_url):
    with closing(Database(database_url, max_connections=1)) as database, database.connection():
        assert "connections to the database are busy" in reason_for_no_connection(database)


@pytest.mark.parametrize(
    ("role", "reason"),
    [
        ("LOGIN CONNECTION LIMIT 0", "the database has no connection to spare"),
        ("NOLOGIN", "the database refuses this server's login"),
    ],
)
def test_a_refused_connection_is_told_by_its_cause(databases, database_url, role, reason):
    databases.execute(f"CREATE ROLE refused {role}")
    try:
        with closing(Database(database_url.replace("//stepwell@", "//refused@"))) as database:
            wait_until(lambda: reason_for_no_connection(database) == reason)
    finally:
        databases.execute("DROP ROLE refused")
