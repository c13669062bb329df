import json
import re
import uuid
from datetime import datetime, timedelta

import psycopg
import pytest

from stepwell import Client
from stepwell.local.stack import local_stack
from tests.support.stack import clean_environ


@pytest.fixture(params=["STEPWELL_DATABASE_URL", "STEPWELL_URL"])
def either_way(request, cli, running_stack, monkeypatch):
    monkeypatch.delenv("STEPWELL_DATABASE_URL", raising=False)
    is_direct = request.param == "STEPWELL_DATABASE_URL"
    monkeypatch.setenv(
        request.param, running_stack.database_url if is_direct else running_stack.url
    )


def newest(cli):
    return json.loads(cli("token", "list", "--json").stdout)[0]


def test_a_token_is_created_listed_and_revoked(cli, either_way):
    made = cli("token", "create", "--perms", "read, deploy", "--perms", "worker", "--label", "ci")
    assert re.fullmatch(r"stepwell_sk_[\w-]{43}\n", made.output)

    token_id = newest(cli)["id"]
    assert set(newest(cli)) == {"id", "label", "perms", "created_at"}
    table = cli("token", "list").stdout
    assert table.splitlines()[1].split()[:3] == [token_id, "ci", "read,deploy,worker"]
    assert made.output.strip() not in table

    assert cli("token", "revoke", token_id).stdout == f"Revoked {token_id}.\n"
    assert "revoked_at" in newest(cli)
    assert "already revoked" in cli("token", "revoke", token_id, status=1).stderr


def test_a_token_is_made_for_a_person_and_chosen_processes(cli, either_way):
    person = ["--subject", "ana", "--group", "finance", "--group", "legal"]
    cli("token", "create", "--perms", "worker", *person, "--process", "a,b", "--expires-in", "2d")
    made = newest(cli)
    assert (made["subject"], made["groups"]) == ("ana", ["finance", "legal"])
    assert made["processes"] == ["a,b"]
    created, expires = (datetime.fromisoformat(made[key]) for key in ("created_at", "expires_at"))
    assert expires - created == timedelta(days=2)
    assert cli("token", "list").stdout.splitlines()[1].split()[-3:] == [
        "ana",
        "finance,legal",
        "a,b",
    ]
    # An unset shell variable must not make a token that can do more.
    for option in ("--subject", "--process"):
        assert "not empty" in cli("token", "create", "--perms", "read", option, "", status=1).stderr


def test_listings_say_who_stored_a_version_if_anyone_did(cli, running_stack):
    name = f"by-{uuid.uuid4().hex}"
    with Client(running_stack.url) as client:
        client.put_definition({"name": name, "tasks": [{"id": "a", "switch": "end"}]})
    listing = ("channels", "list", name, "--url", running_stack.url)
    assert cli(*listing).stdout.split() == ["CHANNEL", "VERSION", "latest", "1"]
    with psycopg.connect(running_stack.database_url) as connection:
        connection.execute("UPDATE stepwell.channels SET actor = 'ana' WHERE name = %s", [name])
    assert cli(*listing).stdout.split() == ["CHANNEL", "VERSION", "BY", "latest", "1", "ana"]


def test_bad_input_is_refused_and_no_token_is_repeated(cli, either_way):
    assert "must be one of read" in cli("token", "create", "--perms", "root", status=1).stderr
    refused = cli("token", "create", "--perms", "read", "--label", "x" * 256, status=1)
    assert "255" in refused.stderr
    token = cli("token", "create", "--perms", "read").stdout.strip()
    assert token not in cli("token", "revoke", token, status=1).output


def test_a_url_option_outranks_the_database(cli, running_stack, databases, monkeypatch):
    with databases.postgres(migrated=False) as url:
        monkeypatch.setenv("STEPWELL_DATABASE_URL", url)
        assert "stepwell migrate" in cli("token", "list", status=1).stderr
        cli("token", "list", "--url", running_stack.url)
        cli("--url", running_stack.url, "token", "list")


def test_dev_with_authentication_says_how_to_make_the_first_token(cli, tmp_path, monkeypatch):
    lines = []
    with local_stack(
        tmp_path / "data",
        workers=0,
        environ=clean_environ() | {"STEPWELL_AUTH": "true"},
        on_line=lambda name, line: lines.append(line),
    ) as stack:
        hint = re.search(r"STEPWELL_DATABASE_URL='?(\S+?)'? stepwell (.*)", "".join(lines))
        token = cli(*hint[2].split(), env={"STEPWELL_DATABASE_URL": hint[1]}).stdout.strip()

        monkeypatch.delenv("STEPWELL_DATABASE_URL", raising=False)
        monkeypatch.setenv("STEPWELL_URL", stack.url)
        refusal = cli("token", "list", status=1).stderr
        assert "needs a token" in refusal and "STEPWELL_TOKEN" in refusal
        monkeypatch.setenv("STEPWELL_TOKEN", token)
        assert newest(cli)["perms"] == ["admin"]
