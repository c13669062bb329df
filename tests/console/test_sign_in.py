"""The way in: addresses that are nearly right, several tabs, and each token's first page."""

import pytest
from playwright.sync_api import expect

from stepwell import Client
from stepwell_api.console.access import COOKIE
from stepwell_engine.operations import tokens
from tests.support.console import Visit
from tests.support.forms import form_with

both_widths = pytest.mark.parametrize("width", [1280, 390])


@pytest.fixture
def new_token(guarded):
    return lambda *perms: tokens.create_token(guarded[1], list(perms), label="ops").token


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def menu(page):
    return page.get_by_role("navigation", name="Main").get_by_role("link").all_inner_texts()


def test_an_address_that_is_nearly_right_leads_to_its_page(guarded):
    with Visit(guarded[0]) as visit:
        for path, meant in {
            "/console": "/",
            "/console/": "/",
            "/console/overview": "/",
            "/console/login/": "/console/sign-in",
            "/console/instances/?status=failed&q=a%20b": "/console/instances?status=failed&q=a%20b",
            "/console/rulesets/a%3Fb//": "/console/rulesets/a%3Fb",
            "/console/answer/key/": "/console/answer/key",
            "/api/docs/": "/api/docs",
        }.items():
            assert visit.get(path, allow_redirects=False).headers["Location"] == meant


def test_an_address_that_is_far_off_is_not_found(visit):
    for path in ("/console/none/", "/consoles"):
        assert visit.get(path, allow_redirects=False).status_code == 404


@both_widths
def test_several_tabs_sign_in_and_out(guarded, new_token, open_page, width):
    url, token = guarded[0], new_token("read")
    first = open_page(viewport={"width": width, "height": 800})
    second, third, fourth = (first.context.new_page() for _ in range(3))
    for page, path in [(first, ""), (second, "/limits/"), (third, "/events"), (fourth, "/inbox")]:
        page.goto(f"{url}/console{path}")
    sign_in(first, token)
    expect(first).to_have_url(f"{url}/")
    cookies = first.context.cookies()
    sign_in(second, token)
    expect(second).to_have_url(f"{url}/console/limits")
    assert first.context.cookies() == cookies, "the first tab's forms still hold"
    third.reload()
    expect(third).to_have_url(f"{url}/console/events")
    sign_in(fourth, new_token("worker"))
    expect(fourth.get_by_role("heading", level=1)).to_have_text("Inbox")

    second.get_by_role("button", name="Sign out").click()
    expect(second.get_by_label("Token")).to_be_visible()
    fourth.reload()
    expect(fourth.get_by_label("Token")).to_be_visible()


@pytest.mark.parametrize(
    "headers", [{}, {"Origin": "http://x.invalid"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_an_old_form_signs_nobody_in_unless_it_is_from_this_server(guarded, new_token, headers):
    with Visit(guarded[0]) as visit:
        fields = {"csrf": "old", "token": new_token("read")}
        assert visit.post("/console/sign-in", data=fields, headers=headers).status_code == 403
        own = {"Origin": guarded[0]}
        assert visit.post("/console/sign-in", data=fields, headers=own).request.path_url == "/"


def test_a_held_form_is_not_sent_by_signing_in_again(guarded, new_token):
    token = new_token("admin")
    with Visit(guarded[0]) as visit:
        visit.sign_in(token)
        key = visit.cookies[COOKIE]
        form = form_with(visit.page("/console/sign-in"), "token")
        form.action += "?next=/console/instances/00000000-0000-0000-0000-000000000000/pause"
        form.send(visit, {"token": token, "holds_form": "1"})
        assert visit.cookies[COOKIE] != key


@both_widths
def test_each_token_has_a_first_page_and_one_menu(guarded, new_token, open_page, width):
    url = guarded[0]
    with Client(url, token=new_token("deploy")) as client:
        client.put_definition({"name": "greet", "tasks": [{"id": "done", "switch": "end"}]})
    page = open_page(viewport={"width": width, "height": 800})
    page.goto(url)
    for held, heading in [
        ("read", "Overview"),
        ("worker", "Inbox"),
        ("deploy", "Deploy definitions"),
        ("operate", "Start a process"),
    ]:
        sign_in(page, new_token(held))
        expect(page.get_by_role("heading", name=heading)).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if held == "operate":
            page.get_by_label("Name of the process").fill("greet")
            page.keyboard.press("Enter")
            page.get_by_role("button", name="Start", exact=True).click()
            expect(page.get_by_role("heading", level=1)).to_have_text("Started greet")
        elsewhere = menu(page)
        page.goto(f"{url}/api/docs")
        assert menu(page) == elsewhere
        page.locator("form.account button").click()
