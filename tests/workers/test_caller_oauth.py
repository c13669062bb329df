"""The caller's OAuth tokens, against a real OAuth server and against broken ones."""

import threading
from base64 import b64encode
from contextlib import closing
from urllib.parse import quote

import gevent
import gevent.event
import pytest

from stepwell.local.ports import reserve_port
from stepwell_engine.machine.http import MAX_RESPONSE_BYTES, Response, Tls, TokenRequest
from stepwell_schema.values import encode
from stepwell_workers.caller import NotSent, tokens
from stepwell_workers.caller.errors import NoToken
from stepwell_workers.caller.redaction import redact, token_texts
from tests.support.oauth import OAuthServer
from tests.support.remote import Reply
from tests.workers.test_caller_rig import PatchedCaller, allow_many_sockets, request


@pytest.fixture(scope="module")
def caller():
    allow_many_sockets()
    patched = PatchedCaller(STEPWELL_EGRESS_DENY="127.0.0.2")
    yield patched
    patched.stop()


@pytest.fixture
def oauth():
    with closing(OAuthServer({"shop": "right", "depot": "right"})) as server:
        yield server


@pytest.fixture
def grant(request):
    """Makes token requests that no other test shares, even if a port is used again."""

    def grant(url, login="shop:right", more=""):
        form = f"grant_type=client_credentials&test={quote(request.node.name)}{more}"
        return TokenRequest(url, f"Basic {b64encode(login.encode()).decode()}", form.encode())

    return grant


def token_reply(token="a-long-token", **more):
    return Reply(json={"access_token": token, **more})


def test_500_concurrent_calls_ask_for_one_token_and_replace_it_once(caller, oauth, grant):
    calls = [request(oauth.script("/api"), oauth2=grant(oauth.token_url))] * 500
    assert {outcome.status for outcome in caller.call_together(calls)} == {200}
    assert (len(oauth.calls("/token")), len(oauth.calls("/api"))) == (1, 500)

    oauth.revoke_all()
    assert {outcome.status for outcome in caller.call_together(calls)} == {200}
    assert len(oauth.calls("/token")) == 2


def test_a_token_is_shared_only_by_calls_that_would_ask_in_the_same_way(caller, oauth, grant):
    url, token_url = oauth.script("/api"), oauth.token_url
    calls = [
        request(url, oauth2=grant(token_url)),
        request(url, oauth2=grant(f"{token_url}?realm=2")),
        request(url, oauth2=grant(token_url, "depot:right")),
        request(url, oauth2=grant(token_url, more="&scope=write")),
        request(url, oauth2=grant(token_url, more="&audience=stock")),
        request(url, oauth2=grant(token_url), tls=Tls(ca="unused over http")),
    ]
    assert {outcome.status for outcome in caller.call_together(calls * 2)} == {200}
    assert len(oauth.issued) == len(calls)
    assert caller.call(url, oauth2=grant(token_url, "shop:wrong")).code == "pre.auth"


def test_an_expired_token_is_not_sent(caller, oauth, grant):
    oauth.lifetime_s, url = 0, oauth.script("/api")
    assert [caller.call(url, oauth2=grant(oauth.token_url)).status for _ in "ab"] == [200, 200]
    sent = [call.headers["Authorization"] for call in oauth.calls("/api")]
    assert sent == [f"Bearer {token}" for token in oauth.issued]


def test_a_refusal_is_shared_by_its_waiters_and_not_kept(caller, oauth, grant):
    call = request(oauth.script("/api"), oauth2=grant(oauth.token_url, "shop:wrong"))
    [outcome] = set(caller.call_together([call] * 50))
    assert outcome.code == "pre.auth"
    assert outcome.message.endswith("it answered with status 401 (invalid_client)")
    assert (len(oauth.calls("/token")), oauth.calls("/api")) == (1, [])
    caller.call_together([call])
    assert len(oauth.calls("/token")) == 2


def test_a_call_that_gives_up_leaves_the_request_to_those_that_still_wait(grant):
    def send(sent):
        asked.append(gevent.getcurrent())
        may_answer.wait()
        return Response(200, {}, b'{"access_token": "t"}')

    asked, may_answer = [], gevent.event.Event()
    cache, key = tokens.TokenCache(send), tokens.TokenKey(grant("a"), None)
    hasty, patient = gevent.spawn(cache.get, key), gevent.spawn(cache.get, key)
    gevent.idle()
    hasty.kill()
    may_answer.set()
    assert (patient.get().text, len(asked)) == ("t", 1)

    may_answer.clear()
    alone = gevent.spawn(cache.get, tokens.TokenKey(grant("b"), None))
    gevent.idle()
    alone.kill()
    gevent.idle()
    assert asked[1].dead


def test_an_only_once_call_is_not_resent_after_a_401_but_its_token_is_dropped(caller, oauth, grant):
    url, options = oauth.script("/api"), {"oauth2": grant(oauth.token_url), "only_once": True}
    assert caller.call(url, **options).status == 200
    oauth.revoke_all()
    assert [caller.call(url, **options).status for _ in "ab"] == [401, 200]
    assert (len(oauth.calls("/api")), len(oauth.issued)) == (3, 2)


def test_a_second_401_is_the_response(caller, oauth, grant):
    url = oauth.script("/api", Reply(status=401))
    assert caller.call(url, oauth2=grant(oauth.token_url)).status == 401
    assert len(oauth.calls("/api")) == 2


def test_a_401_stands_if_no_new_token_can_be_had(caller, remote, grant):
    token_url = remote.script("/token", token_reply(), Reply(status=503))
    url = remote.script("/api", Reply(status=401))
    assert caller.call(url, oauth2=grant(token_url)).status == 401
    assert (len(remote.calls("/token")), len(remote.calls("/api"))) == (2, 1)


def test_a_401_after_a_redirect_repeats_only_the_refused_request(caller, oauth, grant):
    url = oauth.script("/pay", Reply(status=303, headers={"Location": "/receipt"}))
    oauth.script("/receipt", Reply(status=401), Reply())
    outcome = caller.call(url, oauth2=grant(oauth.token_url))
    assert (outcome.status, outcome.acted_on) == (200, True)
    assert (len(oauth.calls("/pay")), len(oauth.calls("/receipt"))) == (1, 2)


def test_another_origin_gets_no_token_and_cannot_have_it_dropped(caller, oauth, remote, grant):
    elsewhere = remote.script("/file", Reply(status=401))
    url = oauth.script("/api", Reply(status=302, headers={"Location": elsewhere}))
    assert caller.call(url, method="GET", oauth2=grant(oauth.token_url)).status == 401
    assert [call.headers["Authorization"] for call in remote.calls("/file")] == [None]
    assert len(oauth.issued) == 1


def test_the_lease_is_checked_after_the_token_has_come(caller, oauth, grant):
    outcome = caller.call(oauth.script("/api"), oauth2=grant(oauth.token_url), lease=[False])
    assert isinstance(outcome, NotSent)
    assert (len(oauth.issued), oauth.calls("/api")) == (1, [])


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Reply(disconnect=True), "the connection closed"),
        (Reply(hold=threading.Event()), "did not answer within 1000 ms"),
        (Reply(status=500, json={"error": "Bad secret: right"}), "status 500"),
        (Reply(body="<html>"), "not a JSON object with an `access_token`"),
        (token_reply("line\r\nX-Injected: 1"), "visible ASCII"),
        (token_reply(token_type="mac"), "not Bearer"),
        (token_reply(padding="x" * 200_000), "over 128 KiB"),
        ("http://127.0.0.1:{closed}", "connection refused"),
        ("http://127.0.0.2:{closed}", "STEPWELL_EGRESS_DENY"),
        ("ftp://127.0.0.1", "must start with http"),
    ],
)
def test_any_failure_to_get_a_token_is_pre_auth(caller, remote, grant, answer, words):
    if isinstance(answer, str):
        token_url = answer.format(closed=reserve_port())
    else:
        token_url = remote.script("/token", answer)
    timeout_ms = 1000 if "within" in words else 20_000
    url = remote.script("/api")
    outcome = caller.call(url, oauth2=grant(token_url), only_once=True, timeout_ms=timeout_ms)
    assert (outcome.code, remote.calls("/api")) == ("pre.auth", [])
    assert words in outcome.message
    assert "right" not in outcome.message


def test_a_token_that_comes_back_does_not_leave_the_caller(caller, remote, grant):
    token = "canary/token+1="
    url = remote.script("/api", Reply(status=307, headers={"Location": f"/next?t={quote(token)}"}))
    body = f'"{token}" "canary\\/token\\u002B1=" canary&#x2F;token%2b1&#61; '
    body += b64encode(token.encode()).decode()
    remote.script("/next", Reply(body=body, headers={"X-Seen": f"Bearer {token}"}))
    outcome = caller.call(url, oauth2=grant(remote.script("/token", token_reply(token))))
    assert (outcome.body, outcome.headers["x-seen"]) == (b'"***" "***" *** ***', "Bearer ***")
    assert outcome.redirects[0].location == remote.url("/next?t=***")
    assert remote.calls("/next")[0].query_string == f"t={quote(token)}"


def test_a_short_token_is_not_taken_out_of_innocent_text():
    response = Response(200, {}, b"money for one, Bearer one")
    assert redact(response, token_texts("one")).body == b"money for one, ***"


def test_a_body_that_was_cut_stays_too_large_without_its_tokens():
    response = Response(200, {}, b"a-long-token".ljust(MAX_RESPONSE_BYTES + 1))
    assert len(redact(response, token_texts("a-long-token")).body) > MAX_RESPONSE_BYTES


@pytest.mark.parametrize(
    ("expires_in", "kept_s"),
    [(3600, 3570), ("3600", 3570), (40, 30), (-5, 0), (None, 270), ("soon", 270), (10**30, 86370)],
)
def test_a_token_is_kept_until_shortly_before_it_expires(expires_in, kept_s):
    response = Response(200, {}, encode({"access_token": "t", "expires_in": expires_in}))
    assert tokens.read_token(response, asked_at=100).renew_at == 100 + kept_s


def test_the_cache_forgets_the_token_that_was_used_longest_ago(monkeypatch, grant):
    def send(sent):
        asked.append(sent.url)
        return Response(200, {}, b'{"access_token": "t"}')

    monkeypatch.setattr(tokens, "MAX_TOKENS", 2)
    asked, cache = [], tokens.TokenCache(send)
    for url in "abacab":
        cache.get(tokens.TokenKey(grant(url), None))
    assert asked == [*"abcb"]


def test_a_late_401_does_not_drop_the_token_that_replaced_its_own(grant):
    answers = [Response(200, {}, b'{"access_token": "t"}')] * 2 + [Response(500, {}, b"")]
    cache, key = tokens.TokenCache(lambda _: answers.pop(0)), tokens.TokenKey(grant("a"), None)
    old = cache.get(key)
    cache.drop(key, old)
    new = cache.get(key)
    cache.drop(key, old)
    assert cache.get(key) is new
    cache.drop(key, new)
    with pytest.raises(NoToken, match="status 500"):
        cache.get(key)
