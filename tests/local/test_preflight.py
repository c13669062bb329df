import subprocess
import sys
from contextlib import nullcontext

import psycopg
import pytest
import redis

from stepwell.local.ports import reserve_port
from stepwell_engine import preflight
from stepwell_engine.errors import SetupError
from stepwell_engine.preflight import check_database
from stepwell_engine.store import health
from stepwell_engine.store.database import connect
from stepwell_workers.shared import redis_check
from stepwell_workers.shared.redis_check import check_redis
from tests.support.waiting import wait_until


def refusal(check, url):
    with pytest.raises(SetupError) as raised:
        check(url)
    message = str(raised.value)
    assert "hunter" not in message
    assert "\n" not in message
    return message


def test_good_servers_pass_without_alembic_being_loaded(database_url, redis_url):
    program = (
        "import sys; from stepwell_engine.preflight import *;"
        "from stepwell_workers.shared.redis_check import check_redis;"
        "check_database(sys.argv[1]); check_redis(sys.argv[2]);"
        "print({'alembic', 'sqlalchemy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, database_url, redis_url])
    assert output == b"set()\n"


def test_an_unreachable_server_is_named_with_its_setting():
    address = f"me:hunter2@127.0.0.1:{reserve_port()}"

    message = refusal(check_database, f"postgresql://{address}/db")
    assert message.startswith("Cannot reach Postgres") and "STEPWELL_DATABASE_URL" in message
    message = refusal(check_redis, f"redis://{address}/0")
    assert message.startswith("Cannot reach Redis") and "STEPWELL_REDIS_URL" in message


@pytest.mark.parametrize(
    ("check", "url"),
    [
        (check_database, "postgresql://me:hunter%zz@127.0.0.1:{port}/db"),
        (check_database, "postgresql://me:hunter%ff@127.0.0.1:{port}/db"),
        (check_database, "postgresql://me:x@hunter@127.0.0.1:{port}/db"),
        (check_database, "postgresql://me:hunter/2@127.0.0.1:{port}/db"),
        (check_database, "postgresql://me:hunter2@127.0.0.1:{port}/db?colour=red"),
        (check_database, "postgresql://me:hunter2@127.0.0.1:port/db"),
        (check_redis, "redis://:hunter/2@127.0.0.1:{port}/0"),
        (check_redis, "redis://:x@hunter/2@127.0.0.1:{port}/0"),
        (check_redis, "redis://:hunter#2@127.0.0.1:{port}/0"),
        (check_redis, "redis://:hunter2@127.0.0.1:port/0"),
        (check_redis, "redis://:hunter2@127.0.0.1:{port}/0?colour=red"),
    ],
)
def test_a_malformed_url_is_refused_without_being_repeated(check, url):
    assert "not a well-formed URL" in refusal(check, url.format(port=reserve_port()))


def test_a_missing_database_is_told_from_a_missing_server(servers):
    assert "createdb" in refusal(check_database, servers.database_url("nowhere"))


def test_a_wrong_postgres_password_is_a_refused_login(servers, database_url):
    with connect(database_url) as connection:
        connection.execute("CREATE ROLE guarded LOGIN PASSWORD 'right'")
        connection.execute(
            "COPY (VALUES ('local all guarded scram-sha-256'), ('local all all trust'))"
            " TO PROGRAM 'cat > pg_hba.conf'"
        )
        connection.execute("SELECT pg_reload_conf()")
    url = database_url.replace("//stepwell@", "//guarded:hunter2@")

    wait_until(lambda: "Postgres refused the login" in refusal(check_database, url))

    assert "may not read the schema" in refusal(check_database, url.replace("hunter2", "right"))


def test_a_wrong_redis_password_is_a_refused_login(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        client.execute_command("ACL", "SETUSER", "guarded", "on", ">right", "+@all", "~*", "&*")

    check_redis(redis_url.replace("unix://", "unix://guarded:right@"))
    wrong = redis_url.replace("unix://", "unix://guarded:hunter2@")
    assert "Redis refused the login" in refusal(check_redis, wrong)


def test_a_redis_database_that_does_not_exist_is_refused(servers):
    assert "database number" in refusal(check_redis, servers.redis_url(9999))


def test_a_database_must_be_utf8(databases):
    with databases.postgres(migrated=False, options="ENCODING 'LATIN1'") as url:
        assert "is LATIN1, and Stepwell needs UTF-8" in refusal(check_database, url)


def test_old_servers_are_refused(database_url, redis_url, monkeypatch):
    monkeypatch.setattr(preflight, "OLDEST_POSTGRES", 99)
    monkeypatch.setattr(redis_check, "OLDEST_REDIS", (99, 2))

    assert "Postgres 99 or newer" in refusal(check_database, database_url)
    assert "Redis 99.2 or newer" in refusal(check_redis, redis_url)


def test_a_database_that_is_behind_asks_for_migrate(databases, database_url, monkeypatch):
    with databases.postgres(migrated=False) as url:
        assert "Run `stepwell migrate`" in refusal(check_database, url)

    monkeypatch.setattr(preflight, "REVISIONS", (*preflight.REVISIONS, "next"))
    assert "needs next. Run `stepwell migrate`" in refusal(check_database, database_url)


def test_a_database_that_is_ahead_asks_for_an_upgrade(database_url):
    with connect(database_url) as connection:
        connection.execute("UPDATE stepwell.alembic_version SET version_num = '9999'")

    assert "newer release" in refusal(check_database, database_url)


@pytest.mark.parametrize("shared", [True, False])
def test_a_pooler_is_refused_if_its_clients_share_prepared_statements(
    database_url, monkeypatch, shared
):
    # A pooler shows by a process id of its own.
    monkeypatch.setattr(psycopg.ConnectionInfo, "backend_pid", 0)
    if shared:
        with connect(database_url) as session:
            for module in (preflight, health):
                monkeypatch.setattr(module, "connect", lambda url: nullcontext(session))
            assert "pool_mode = session" in refusal(check_database, database_url)
    else:
        assert preflight.applied_revision(database_url) == preflight.REVISIONS[-1]
