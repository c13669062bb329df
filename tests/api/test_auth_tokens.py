"""The token routes, and a server that has authentication on."""

import base64
import hashlib
import re
import socket
import uuid
from contextlib import closing

import psycopg
import pytest

from stepwell_engine.operations import sessions, tokens
from stepwell_engine.principal import Principal
from stepwell_engine.settings import SeedToken
from stepwell_engine.store.database import Database
from tests.support.api import Api

SECRET = "0123456789abcdef" * 2


def as_bearer(token):
    return {"headers": {"Authorization": f"Bearer {token}".encode()}}


def test_a_token_is_shown_once_and_stored_as_its_digest(api):
    made = api.ok("POST", "/tokens", {"perms": ["worker", "read", "worker"], "label": "till"})
    token = made.pop("token")
    assert made == {"id": made["id"], "label": "till", "perms": ["worker", "read"]}
    assert re.fullmatch(r"stepwell_sk_[\w-]+", token)
    assert len(base64.urlsafe_b64decode(token.removeprefix("stepwell_sk_") + "=")) == 32

    query = "SELECT digest, t::text FROM stepwell.tokens t WHERE id = %s"
    ((digest, row),) = api.execute(query, [made["id"]])
    assert digest == hashlib.sha256(token.encode()).digest()
    assert token not in row + api.send("GET", "/tokens").text


def test_tokens_are_listed_newest_first_and_revoked_once(api):
    old, new = (api.ok("POST", "/tokens", {"perms": ["read"], "label": ""}) for _ in range(2))
    assert api.ok("DELETE", f"/tokens/{old['id']}") == {"revoked": True}

    first, second, *_ = api.get("/tokens")["items"]
    assert (first["id"], set(first)) == (new["id"], {"id", "perms", "created_at"})
    assert second["id"] == old["id"]
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}Z", second["revoked_at"])
    for token_id in (old["id"], uuid.uuid4(), "nonsense", "%00"):
        assert api.refusal("DELETE", f"/tokens/{token_id}")[:2] == (404, "not_found")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "perms"),
        ({"perms": []}, "perms"),
        ({"perms": "read"}, "perms"),
        ({"perms": ["read", "public"]}, "perms[1]"),
        ({"perms": [["read"]]}, "perms[0]"),
        ({"perms": ["read"], "label": "x" * 256}, "label"),
        ({"perms": ["read"], "label": "a\nb"}, "label"),
        ({"perms": ["read"], "subject": ""}, "subject"),
        ({"perms": ["read"], "groups": "finance"}, "groups"),
        ({"perms": ["read"], "groups": ["a", 1]}, "groups[1]"),
        ({"perms": ["read"], "processes": []}, "processes"),
        ({"perms": ["read"], "processes": [""]}, "processes[0]"),
        ({"perms": ["read"], "processes": ["a\x00"]}, "processes[0]"),
        ({"perms": ["read"], "processes": list(map(str, range(101)))}, "processes"),
        ({"perms": ["read"], "expires_in_ms": 0}, "expires_in_ms"),
        ({"perms": ["read"], "expires_in_ms": 10**30}, "expires_in_ms"),
    ],
)
def test_a_bad_request_makes_no_token(api, body, field):
    before = api.get("/tokens")
    status, _, text = api.refusal("POST", "/tokens", body)
    assert (status, text.partition(":")[0]) == (400, field)
    assert api.get("/tokens") == before


def test_a_token_in_the_wrong_place_is_not_repeated(api):
    for method, path, body in [
        ("DELETE", f"/tokens/{SECRET}", None),
        ("GET", f"/tokens/{SECRET}", None),
        ("GET", f"/instances/stepwell_sk_{SECRET}", None),
        ("POST", "/tokens", {"perms": [SECRET]}),
    ]:
        assert SECRET not in api.refusal(method, path, body)[2]

    with socket.create_connection(("127.0.0.1", api.stack.port), timeout=20) as connection:
        connection.sendall(f"GET / HTTP/1.1\r\nAuthorization Bearer {SECRET}\r\n\r\n".encode())
        with connection.makefile() as stream:
            reply = stream.read()
    assert reply.startswith("HTTP/1.1 400")
    assert SECRET not in reply + api.stack.api.output()


def test_use_is_recorded_at_most_once_a_minute(rig, database):
    token = tokens.create_token(database, ["read"]).token.encode()

    def use():
        assert tokens.grant_of(database, token).perms == ["read"]
        return rig.sql("SELECT last_used_at FROM stepwell.tokens")[0][0]

    first = use()
    rig.advance_clock(seconds=20)
    assert use() == first
    rig.advance_clock(seconds=41)
    assert use() > first


def test_a_read_only_database_still_admits_tokens(database, database_url):
    token = tokens.create_token(database, ["read"]).token.encode()
    url = psycopg.conninfo.make_conninfo(
        database_url, options="-c default_transaction_read_only=on"
    )
    with closing(Database(url)) as read_only:
        assert tokens.grant_of(read_only, token).perms == ["read"]


def test_seeded_tokens_work_until_revoked_and_stay_revoked(stack, tmp_path):
    admin, odd = f"admin-{SECRET}", f"a=b#c é {SECRET}=="
    file = tmp_path / "tokens"
    file.write_text(f"ops=admin={admin}\nodd=read={odd}\n", encoding="utf-8")
    env = {"STEPWELL_AUTH": "true", "STEPWELL_SEED_TOKENS_FILE": str(file)}
    server, api = stack.start_api(env | {"STEPWELL_LOG_LEVEL": "debug"}), Api(stack)

    assert api.refusal("GET", "/instances")[0] == 401
    api.ok("GET", "/instances", **as_bearer(odd))
    listed = api.ok("GET", "/tokens", **as_bearer(admin))["items"]
    assert [(item["label"], "last_used_at" in item) for item in listed] == [
        ("odd", True),
        ("ops", True),
    ]
    for item, token in zip(listed, (odd, admin), strict=True):
        api.ok("DELETE", f"/tokens/{item['id']}", **as_bearer(admin))
        assert api.refusal("GET", "/instances", **as_bearer(token))[0] == 401
    server.terminate()
    server.wait(30)
    assert SECRET not in server.output()
    assert "stepwell token create" not in server.output()

    server = stack.start_api(env)
    assert api.refusal("GET", "/instances", **as_bearer(admin))[0] == 401
    assert api.execute("SELECT count(*) FROM stepwell.tokens") == [(2,)]
    server.terminate()
    server.wait(30)
    assert "stepwell token create --perms admin" in server.output()


def seed(database_url, **perms_by_label):
    lines = [
        SeedToken(label=label, perms=tuple(perms.split(",")), token=label + SECRET)
        for label, perms in perms_by_label.items()
    ]
    return tokens.store_seed_tokens(database_url, lines)


def perms_of(database, label):
    grant = tokens.grant_of(database, (label + SECRET).encode())
    return grant and grant.perms


def test_the_seed_file_is_the_truth_for_its_tokens_and_their_sessions(database, database_url):
    made = tokens.create_token(database, ["admin"]).token.encode()
    seed(database_url, narrowed="admin", removed="read")
    for label in ("narrowed", "removed"):
        assert sessions.begin(database, label, token=label + SECRET)

    seed(database_url, narrowed="read,worker")
    assert perms_of(database, "narrowed") == ["read", "worker"]
    assert sessions.find(database, "narrowed").perms == ["read", "worker"]
    assert (perms_of(database, "removed"), sessions.find(database, "removed")) == (None, None)

    seed(database_url, removed="deploy")
    assert (perms_of(database, "removed"), sessions.find(database, "removed")) == (["deploy"], None)
    assert tokens.grant_of(database, made).perms == ["admin"]


def test_the_seed_file_decides_whose_a_token_is_and_what_it_reaches(database, database_url):
    def stored(**fields):
        line = SeedToken(label="ci", perms=("read",), token=SECRET, **fields)
        tokens.store_seed_tokens(database_url, [line])
        return tokens.grant_of(database, SECRET.encode()).principal

    assert stored(subject="ana", groups=("finance",), processes=("refund",)) == Principal(
        "ana", "ana", frozenset(["finance"]), processes=frozenset(["refund"])
    )
    assert stored() == Principal("ci")


def test_a_token_and_its_sessions_end_when_it_expires(rig, database, database_url):
    token = tokens.create_token(database, ["admin"], expires_in_ms=3_600_000).token
    assert sessions.begin(database, "early", token=token)
    rig.advance_clock(minutes=59)
    assert 0 < tokens.grant_of(database, token.encode()).expires_in_ms <= 60_000
    assert sessions.find(database, "early")
    rig.advance_clock(minutes=1)
    assert tokens.grant_of(database, token.encode()) is None
    assert sessions.find(database, "early") is None
    assert not sessions.begin(database, "late", token=token)
    assert tokens.store_seed_tokens(database_url, None) is False


def test_an_empty_seed_file_revokes_its_tokens_and_no_file_changes_nothing(database, database_url):
    seed(database_url, ops="admin")
    assert tokens.store_seed_tokens(database_url, None) is True
    assert perms_of(database, "ops") == ["admin"]
    assert seed(database_url) is False
    assert perms_of(database, "ops") is None


@pytest.mark.parametrize("removed_first", [False, True])
def test_putting_a_line_back_does_not_undo_a_revocation(database, database_url, removed_first):
    seed(database_url, ops="admin")
    if removed_first:
        seed(database_url)
    tokens.revoke_token(database, tokens.list_tokens(database)[0].id)
    seed(database_url)
    seed(database_url, ops="admin")
    assert perms_of(database, "ops") is None


def test_a_token_with_no_recorded_origin_is_the_files_once_seen_there(database, database_url):
    with database.connection() as connection:
        connection.execute(
            "INSERT INTO stepwell.tokens (id, digest, perms) VALUES (%s, %s, '{admin}')",
            [uuid.uuid4(), tokens.digest_of(f"old{SECRET}".encode())],
        )
    seed(database_url, other="read")
    assert perms_of(database, "old") == ["admin"]
    seed(database_url, old="read")
    assert perms_of(database, "old") == ["read"]
    seed(database_url)
    assert perms_of(database, "old") is None


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Real-IP"])
@pytest.mark.parametrize("path", ["/api/tokens", "/metrics", "/", "/api/docs"])
def test_a_proxied_request_is_refused_while_authentication_is_off_by_default(api, path, header):
    assert api.request("GET", path).status_code == 200
    refused = api.request("GET", path, headers={header: "192.0.2.7"})
    assert refused.status_code == 403
    assert "STEPWELL_AUTH=true" in refused.text


def test_a_proxied_request_is_served_when_authentication_was_turned_off(stack):
    stack.start_api({"STEPWELL_AUTH": "false"})
    for path in ("/api/tokens", "/"):
        reply = Api(stack).request("GET", path, headers={"X-Forwarded-For": "192.0.2.7"})
        assert reply.status_code == 200
