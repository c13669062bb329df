"""Signing in, permissions, forged forms and the headers that protect every page."""

import html
import json
import pkgutil
import re

import pytest
from flask import Flask
from playwright.sync_api import expect

from stepwell import Client
from stepwell_api.console import views
from stepwell_api.console.access import COOKIE
from stepwell_engine.operations import tokens
from tests.support.console import Visit
from tests.support.examples import EXAMPLES

SIGN_IN = "/console/sign-in"
NOBODY = "00000000-0000-0000-0000-000000000000"
WAIT = {"id": "wait", "action": {"type": "external"}, "switch": "end"}

PERMISSIONS = ("read", "operate", "deploy", "worker", "admin")
PUBLIC = ["GET /api/docs", f"GET {SIGN_IN}", f"POST {SIGN_IN}", "POST /console/sign-out"]
PUBLIC += ["GET /console/answer/<key>", "POST /console/answer/<key>"]
NEEDS = {
    "GET /": "read",
    "GET /console/search": "read",
    "GET /console/processes": "read",
    "GET /console/process": "read",
    "GET /console/start": "operate",
    "POST /console/start": "operate",
    "GET /console/instances": "read",
    "GET /console/instances/<id>": "read",
    "GET /console/instances/<id>/export": "read",
    "GET /console/instances/<id>/value": "read",
    "GET /console/instances/<id>/kept": "read",
    "POST /console/instances/<id>/pause": "operate",
    "POST /console/instances/<id>/resume": "operate",
    "GET /console/instances/<id>/cancel": "operate",
    "POST /console/instances/<id>/cancel": "operate",
    "GET /console/instances/<id>/abandon": "operate",
    "POST /console/instances/<id>/abandon": "operate",
    "GET /console/instances/<id>/supply": "operate",
    "POST /console/instances/<id>/supply": "operate",
    "GET /console/instances/<id>/retry": "operate",
    "POST /console/instances/<id>/retry": "operate",
    "GET /console/instances/<id>/upgrade": "operate",
    "POST /console/instances/<id>/upgrade": "operate",
    "POST /console/instances/bulk": "operate",
    "POST /console/instances/bulk/run": "operate",
    "GET /console/instances/bulk": "read",
    "GET /console/instances/bulk/run": "read",
    "GET /console/process/upgrade": "read",
    "GET /console/inbox": "worker",
    "GET /console/inbox/<id>": "worker",
    "GET /console/inbox/<id>/<int:wait>": "worker",
    "POST /console/inbox/<id>/<int:wait>": "worker",
    "GET /console/events": "read",
    "GET /console/limits": "read",
    "GET /console/limits/<name>/reset": "operate",
    "POST /console/limits/<name>/reset": "operate",
    "GET /console/webhooks": "read",
    "GET /console/webhooks/<name>": "read",
    "GET /console/schedules": "read",
    "POST /console/schedules/<name>/pause": "operate",
    "POST /console/schedules/<name>/resume": "operate",
    "GET /console/schedules/<name>/run": "operate",
    "POST /console/schedules/<name>/run": "operate",
    "GET /console/rulesets": "read",
    "GET /console/rulesets/<name>": "read",
    "POST /console/rulesets/<name>": "operate",
}


@pytest.fixture
def stranger(guarded):
    with Visit(guarded[0]) as visit:
        yield visit


@pytest.fixture
def new_token(guarded):
    return lambda *perms: tokens.create_token(guarded[1], list(perms), label="ops")


def is_signed_in(visit):
    return visit.get("/console/instances", allow_redirects=False).status_code == 200


def test_signing_in_leads_back_to_the_page_that_was_asked_for(stranger, new_token):
    form = stranger.get("/console/instances?status=failed")
    path = form.request.path_url
    assert path.startswith(SIGN_IN)

    token = new_token("read").token
    page = stranger.submit(path, {"token": f" {token}\n"}, form=path)
    assert page.request.path_url == "/console/instances?status=failed"
    cookie = page.history[0].headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert token not in cookie + page.text


@pytest.mark.parametrize("back", ["//x.invalid/", "https://x.invalid/", "/console/\r\nX: y", ""])
def test_signing_in_leads_nowhere_else(stranger, new_token, back):
    csrf = re.search(r'name="csrf" value="(\w+)"', stranger.page(SIGN_IN))[1]
    fields = {"csrf": csrf, "token": new_token("read").token}
    reply = stranger.post(SIGN_IN, params={"next": back}, data=fields, allow_redirects=False)
    assert reply.headers["Location"] == "/"


def test_a_wrong_token_is_refused_and_not_repeated(stranger):
    reply = stranger.sign_in("stepwell_sk_wrong\x00")
    assert reply.status_code == 403
    assert "unknown or revoked" in reply.text
    assert "sk_wrong" not in reply.text
    assert not is_signed_in(stranger)


def test_a_key_that_someone_planted_is_not_the_one_that_is_signed_in(guarded, stranger, new_token):
    stranger.page(SIGN_IN)
    with Visit(guarded[0]) as planter:
        planter.cookies.update(stranger.cookies)
        stranger.sign_in(new_token("read").token)
        assert (is_signed_in(stranger), is_signed_in(planter)) == (True, False)


@pytest.mark.parametrize("ending", ["signing out", "revoking", "time"])
def test_a_session_ends(guarded, stranger, new_token, ending):
    _, database = guarded
    token = new_token("read")
    stranger.sign_in(token.token)
    key = stranger.cookies[COOKIE]
    assert is_signed_in(stranger)
    if ending == "signing out":
        stranger.submit("/console/sign-out", form="/")
    elif ending == "revoking":
        tokens.revoke_token(database, token.id)
    else:
        with database.connection() as connection:
            connection.execute(
                "UPDATE stepwell.sessions SET expires_at = expires_at - interval '12h'"
            )
    assert stranger.cookies[COOKIE] == key
    assert not is_signed_in(stranger)


def test_the_cookie_opens_nothing_in_the_api(stranger, new_token):
    stranger.sign_in(new_token("admin").token)
    assert stranger.get("/api/instances").status_code == 401
    bearer = {"Authorization": f"Bearer {stranger.cookies[COOKIE]}"}
    assert stranger.get("/api/instances", headers=bearer).status_code == 401


def test_a_token_that_only_answers_tasks_lands_in_the_inbox(stranger, new_token):
    assert stranger.sign_in(new_token("worker").token).request.path_url == "/console/inbox"


def test_no_page_is_missing_from_the_table():
    app = Flask(__name__, static_folder=None)
    for module in pkgutil.iter_modules(views.__path__):
        app.register_blueprint(
            pkgutil.resolve_name(f"{views.__name__}.{module.name}:pages").blueprint
        )
    routes = [
        f"{method} {rule}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods & {"GET", "POST"}
    ]
    assert sorted(routes) == sorted([*PUBLIC, *NEEDS])


@pytest.mark.parametrize("held", [None, *PERMISSIONS])
def test_each_page_needs_the_permission_that_the_api_does(stranger, new_token, held):
    if held:
        stranger.sign_in(new_token(held).token)
    csrf = re.search(r'name="csrf" value="(\w+)"', stranger.page(SIGN_IN))[1]
    for route, needed in NEEDS.items():
        method, path = re.sub("<\\w+>", NOBODY, route.replace("<int:wait>", "1")).split()
        fields = {"csrf": csrf} if method == "POST" else None
        reply = stranger.request(method, path, data=fields, allow_redirects=False)
        if held is None and method == "POST":
            assert (reply.status_code, "was not sent" in reply.text) == (403, True), route
        elif held is None:
            assert reply.headers["Location"].startswith(SIGN_IN), route
        elif held == "operate" and route.startswith("POST /console/instances/bulk"):
            assert (reply.status_code, "&#34;read&#34;" in reply.text) == (403, True), route
        elif held in (needed, "admin") and route.startswith("GET /console/instances/bulk"):
            assert reply.headers["Location"] == "/console/instances", route
        elif held in (needed, "admin"):
            assert reply.status_code in (200, 400, 404), route
        elif route != "GET /":
            assert reply.status_code == 403, route


@pytest.mark.parametrize("held", ["read", "worker"])
def test_no_page_offers_what_the_token_would_be_refused(guarded, stranger, new_token, held):
    with Client(guarded[0], token=new_token("admin").token) as client:
        client.put_definition({"name": "wait", "tasks": [WAIT]})
        client.start("wait")
        rules = json.loads((EXAMPLES / "rules/card-risk.json").read_text())
        client.put_ruleset("card-risk", rules)
    stranger.sign_in(new_token(held).token)
    pages = ["/"]
    for path in pages:
        page = stranger.page(path)
        assert re.findall(r'method="post" action="([^"]*)', page) == ["/console/sign-out"], path
        links = {
            html.unescape(link) for link in re.findall(r'<a[^>]* href="(/console/[^"]*)', page)
        }
        pages += links - set(pages)
    assert ("/console/rulesets/card-risk" if held == "read" else "/console/inbox") in pages


def test_in_a_browser_a_reader_signs_in_and_cannot_cancel(guarded, new_token, page):
    url, _ = guarded
    with Client(url, token=new_token("admin").token) as client:
        client.put_definition({"name": "wait", "tasks": [WAIT]})
        instance = client.start("wait").id
        page.goto(f"{url}/console/instances/{instance}")
        page.get_by_label("Token").fill(new_token("read").token)
        page.keyboard.press("Enter")
        expect(page).to_have_url(f"{url}/console/instances/{instance}")
        expect(page.get_by_role("link", name="Cancel")).to_have_count(0)

        # The button is hidden, so the only form that is there is aimed at its address.
        page.locator("form.account").evaluate("form => form.action = location.pathname + '/cancel'")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("alert")).to_contain_text('lacks the permission "operate"')
        page.goto(f"{url}/console/inbox")
        expect(page.get_by_role("alert")).to_contain_text('lacks the permission "worker"')
        assert client.get_instance(instance).status == "running"

        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Token").fill(new_token("read", "operate").token)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{url}/")
        page.goto(f"{url}/console/instances/{instance}")
        page.get_by_role("link", name="Cancel").click()
        page.get_by_role("button", name="Cancel the instance").click()
        expect(page.locator("main .badge").first).to_have_text("cancelled")


def test_a_form_from_elsewhere_changes_nothing(client, visit):
    client.put_definition({"name": "wait", "tasks": [WAIT]})
    instance = client.start("wait").id
    page, cancel = f"/console/instances/{instance}", f"/console/instances/{instance}/cancel"
    csrf = re.search(r'name="csrf" value="(\w+)"', visit.page(page))[1]
    with Visit(client.url) as other:
        others = re.search(r'name="csrf" value="(\w+)"', other.page(page))[1]

    for fields, headers in [
        ({}, {}),
        ({"csrf": others}, {}),
        ({"csrf": csrf}, {"Sec-Fetch-Site": "same-site"}),
        ({"csrf": csrf}, {"Origin": "http://x.invalid"}),
    ]:
        reply = visit.post(cancel, data=fields | {"state": "running"}, headers=headers)
        assert reply.status_code == 403
    assert "Cancel the instance" in visit.page(cancel), "a GET only asks"
    assert client.get_instance(instance).status == "running"
    assert visit.post(cancel, data={"csrf": csrf, "state": "running"}).status_code == 200
    assert client.get_instance(instance).status == "cancelled"


@pytest.mark.parametrize(
    "header", [{"Origin": "http://x.invalid"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_a_form_from_elsewhere_is_not_held_for_signing_in(stranger, header):
    reply = stranger.post("/console/start?name=pay", data={"input": "planted"}, headers=header)
    assert (reply.status_code, "planted" in reply.text) == (403, False)


def test_without_authentication_another_host_name_is_refused(visit):
    assert visit.get("/", headers={"Host": "x.invalid"}).status_code == 403


@pytest.mark.parametrize("path", ["/", "/api/docs", "/console/none", "/console/static/console.js"])
def test_every_reply_has_the_policy(visit, path):
    headers = visit.get(path).headers
    policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
    assert set(policy.values()) == {"'self'", "'none'"}
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Cache-Control"] in ("no-store", "no-cache")
