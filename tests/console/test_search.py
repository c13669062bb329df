"""The search box at the top of every page, and the bar around it."""

import pytest
from playwright.sync_api import expect

from stepwell import Client
from stepwell_engine.operations.tokens import create_token
from tests.console.test_instances import ASK, start, text_of
from tests.support.console import NASTY, Visit

SEARCH = "/console/search"


def found_at(visit, text):
    return visit.get(SEARCH, params={"find": text}, allow_redirects=False).headers.get("Location")


def test_one_match_is_opened_however_it_is_named(client, visit):
    client.put_definition({"name": "sought", "tasks": [ASK]})
    # These keys sort on both sides of "order:" in the index.
    labels = {"order": "A:17", "order-line": "L-1", "order_note": NASTY}
    id = client.start("sought", labels=labels, idempotency_key="L-1").id
    other = client.start("sought", idempotency_key="once").id
    for text in [id, id.upper(), id[-8:], "order:A:17", "order: A:17", "A:17", "L-1", NASTY]:
        assert found_at(visit, f" {text}\t") == f"/console/instances/{id}", text
    assert found_at(visit, "once") == f"/console/instances/{other}"
    assert found_at(visit, " sought ") == "/console/process?name=sought"


def test_no_match_and_bad_text_are_explained(visit):
    for text in ["deadbeef", "no:" + NASTY, "%", "\x1b", "x" * 500]:
        page = visit.page(SEARCH, find=text)
        assert "It was tried as each of these" in page
        assert NASTY not in page
    assert "You can search for" in visit.page(SEARCH, find="  ")
    for text, fault in [("x" * 501, "at most 500 characters"), ("a\x00", "NUL")]:
        reply = visit.get(SEARCH, params={"find": text})
        assert (reply.status_code, fault in reply.text) == (400, True)


def test_the_filters_of_events_are_trimmed(visit):
    assert 'name="key" value="A-1"' in visit.page("/console/events", name=" ", key=" A-1\t")


def test_a_token_finds_only_what_it_may_read(guarded):
    url, database = guarded
    with Client(url, token=create_token(database, ["admin"]).token) as admin:
        ours = start(admin, "ours", ASK, labels={"order": "7"})
        admin.put_definition({"name": "theirs", "tasks": [ASK]})
        theirs = admin.start("theirs", labels={"order": "7", "own": "8"}, idempotency_key="k").id
    with Visit(url) as visit:
        visit.sign_in(create_token(database, ["read"], processes=["ours"]).token)
        assert found_at(visit, "7") == f"/console/instances/{ours}"
        for text in [theirs, theirs[-8:], "theirs", "k", "own:8", "8"]:
            assert "Nothing matches" in text_of(visit.page(SEARCH, find=text)), text
        refreshed = visit.get("/console/instances", headers={"Stepwell-Shown": f"{theirs} {ours}"})
        assert (ours in refreshed.text, theirs in refreshed.text) == (True, False)
    with Visit(url) as visit:
        assert SEARCH not in visit.sign_in(create_token(database, ["worker"]).token).text


@pytest.mark.parametrize("width", [1280, 390])
def test_several_matches_are_listed_under_a_bar_that_fits(client, open_page, width):
    name = f"batch-{width}"
    client.put_definition({"name": name, "tasks": [ASK]})
    ids = [client.start(name, labels={"run": name}).id for _ in range(11)]
    page = open_page(viewport={"width": width, "height": 800})
    page.goto(f"{client.url}/console/limits")
    for link in page.get_by_role("navigation", name="Main").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=0.99)
    box = page.get_by_role("banner").get_by_role("searchbox")
    box.fill(f" {name} ")
    box.press("Enter")
    expect(page.get_by_role("heading", level=2)).to_have_text(
        ["The process of that name", f"With the label run:{name}"]
    )
    expect(box).to_have_value(name)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_role("link", name="Show all in the list").click()
    expect(page.locator(".instances tbody tr")).to_have_count(11)
    box.fill(ids[0][-8:])
    page.get_by_role("button", name="Find", exact=True).click()
    page.wait_for_url(f"**/instances/{ids[0]}")
