import subprocess
import sys

import psycopg
import pytest

from stepwell.local.migrate import migrate
from stepwell_engine.errors import SetupError
from stepwell_engine.preflight import REVISIONS, applied_revision, check_database
from stepwell_engine.store.database import connect
from stepwell_migrations import head_revision, revisions, upgrade
from tests.support.waiting import wait_until


@pytest.fixture
def empty_url(databases):
    with databases.postgres(migrated=False) as url:
        yield url


def test_the_start_up_check_knows_every_revision():
    assert list(REVISIONS) == revisions()
    assert REVISIONS[-1] == head_revision()


def test_everything_lives_in_the_stepwell_schema(empty_url):
    assert "%2F" in empty_url, "the URL should try both a percent sign and a unix socket"

    upgrade(empty_url)

    with connect(empty_url) as connection:
        schemas = connection.execute(
            "SELECT relnamespace::regnamespace::text FROM pg_class"
            " UNION SELECT pronamespace::regnamespace::text FROM pg_proc"
        ).fetchall()
    built_in = {"pg_catalog", "pg_toast", "information_schema"}
    assert {name for (name,) in schemas} - built_in == {"stepwell"}
    assert applied_revision(empty_url) == head_revision()


def test_migrating_again_does_nothing(empty_url):
    assert [migrate(empty_url), migrate(empty_url)] == [True, False]


def test_overlapping_migrations_both_succeed(empty_url):
    program = "import sys, stepwell_migrations; stepwell_migrations.upgrade(sys.argv[1])"
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with psycopg.connect(empty_url) as gate:
        # Holds up whichever run first creates the schema, until both are under way.
        gate.execute("CREATE SCHEMA stepwell")
        runs = [subprocess.Popen([sys.executable, "-c", program, empty_url]) for _ in range(2)]
        wait_until(lambda: gate.execute(waiting).fetchone() == (2,), timeout=60)
        gate.rollback()

    assert [run.wait() for run in runs] == [0, 0]
    check_database(empty_url)


def test_a_failed_migration_leaves_nothing_behind(empty_url):
    with connect(empty_url) as connection:
        connection.execute("CREATE SCHEMA stepwell; CREATE TABLE stepwell.logs ()")

        with pytest.raises(SetupError, match='"logs" already exists'):
            migrate(empty_url)

        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'stepwell'")
        assert tables.fetchall() == [("logs",)]


def test_a_role_needs_no_more_than_a_schema_of_its_own(empty_url):
    tenant_url = empty_url.replace("//stepwell@", "//tenant@")
    with connect(empty_url) as connection:
        connection.execute("CREATE ROLE tenant LOGIN")
        with pytest.raises(SetupError, match="Grant it CREATE"):
            migrate(tenant_url)

        connection.execute("CREATE SCHEMA stepwell AUTHORIZATION tenant")

    assert migrate(tenant_url)
