"""What people do in the console, from click to click, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.console import ESCAPES, NASTY
from tests.support.examples import EXAMPLES, definitions_calling
from tests.support.remote import Reply


def status_on(page):
    return page.locator("main .badge").first


def go_to(page, part):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=part).click()


def test_an_expense_is_started_parks_is_approved_and_completes(client, page):
    client.apply_definitions(definitions_calling(None, EXAMPLES / "approval.yaml"))
    page.goto(client.url)
    go_to(page, "Processes")
    page.get_by_role("link", name="expense-approval", exact=True).click()
    page.get_by_role("link", name="Start").click()
    page.get_by_label("Amount").fill("420.10")
    page.get_by_label("Submitter").fill(NASTY)
    page.keyboard.press("Enter")

    page.wait_for_url("**/console/instances/*")
    instance = page.url.rpartition("/")[2]
    expect(page.locator(f'a[href="/console/inbox/{instance}"]')).to_be_visible()
    expect(status_on(page)).to_have_text("running")

    approver = page.context.new_page()
    approver.goto(client.url)
    go_to(approver, "Inbox")
    approver.get_by_role("link", name=f"approval {instance[-8:]}").click()
    expect(approver.get_by_label("The request")).to_contain_text("420.1")
    expect(approver.get_by_label("The request")).to_contain_text(NASTY)
    approver.get_by_role("radio", name="Yes").check()
    approver.get_by_role("button", name="Send answer").click()
    expect(approver.get_by_text("Nothing is waiting for you")).to_be_visible()
    approver.close()

    # Nothing has reloaded the first page.
    expect(status_on(page)).to_have_text("completed")
    assert client.get_instance(instance).output == {"approved": True, "escalated": False}


@pytest.fixture
def failed(client, remote):
    """An instance whose call was refused once."""
    url = remote.script("/ship", Reply(status=500, body=NASTY + ESCAPES), Reply())
    ship = {"id": "ship", "action": {"type": "fetch", "url": url}, "switch": "end"}
    client.put_definition({"name": NASTY, "tasks": [ship]})
    instance = client.start(NASTY, labels={"note": NASTY}).id
    assert client.wait(instance).status == "failed"
    return instance


def test_a_failed_instance_is_found_and_retried(client, remote, failed, page):
    page.goto(client.url)
    page.get_by_role("link", name="http.500").click()
    page.locator(f'a[href="/console/instances/{failed}"]').first.click()
    expect(status_on(page)).to_have_text("failed")
    expect(page.get_by_role("heading", level=1)).to_contain_text(NASTY)
    page.get_by_role("button", name="Retry").click()
    expect(status_on(page)).to_have_text("completed")
    assert len(remote.calls("/ship")) == 2


def test_a_refresh_keeps_the_focus_and_what_is_typed(client, page):
    ask = {"id": "ask", "action": {"type": "external"}, "switch": "end"}
    client.put_definition({"name": "asks", "tasks": [ask]})
    first, second = client.start("asks").id, client.start("asks").id
    page.goto(f"{client.url}/console/inbox?process=asks")
    links = page.locator("a.open")
    expect(links).to_have_count(2)
    page.get_by_role("main").get_by_role("searchbox").fill("half")
    if second not in links.last.get_attribute("href"):
        first, second = second, first
    links.last.focus()
    client.cancel(first)
    expect(links).to_have_count(1)
    expect(links).to_be_focused()
    expect(page.get_by_role("main").get_by_role("searchbox")).to_have_value("half")

    # The notice of why it waits goes, from above everything else.
    page.goto(f"{client.url}/console/instances/{second}")
    summary = page.get_by_text("As a list")
    summary.press("Enter")
    client.cancel(second)
    expect(status_on(page)).to_have_text("cancelled")
    expect(summary).to_be_focused()
    expect(page.locator(".graph-list")).to_be_visible()


def test_no_page_is_wider_than_a_phone(client, failed, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{client.url}/console/instances/{failed}")
    links = page.locator("nav a, main a[href^='/console']:not([href$='/export'])")
    for url in {page.url, *links.evaluate_all("links => links.map(link => link.href)")}:
        assert page.goto(url).ok, url
        assert page.evaluate("document.documentElement.scrollWidth") == 390, url


def test_a_message_on_a_channel_without_rules_is_warned_of(client, page):
    client.put_ruleset("card-risk", json.loads((EXAMPLES / "rules/card-risk.json").read_text()))
    page.goto(f"{client.url}/console/rulesets/card-risk")
    page.get_by_label("Channel").fill("nowhere")
    page.keyboard.press("Enter")
    expect(page.locator("#result .notice.warn")).to_contain_text("No rule ran")
    expect(page.locator("#result .notice.good")).to_have_count(0)
