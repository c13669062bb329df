"""Selecting instances in the list and repairing them together, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.console.test_bulk import failures
from tests.console.test_instances import ASK, LIST, settled, start
from tests.console.test_repairs import call
from tests.support.remote import Reply
from tests.support.waiting import wait_until

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}


def press(page, name):
    """By keyboard, which need not wait until a deliberate button takes clicks."""
    button = page.get_by_role("button", name=name)
    expect(button).to_be_enabled()
    page.wait_for_load_state()
    button.press("Enter")


def shows(page, heading):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_rows_and_then_all_that_match_are_retried(client, remote, open_page, viewport):
    page, name = open_page(viewport=viewport), f"together-{viewport['width']}"
    ids = failures(client, remote, name, 23, Reply())
    charge = call(remote, "charge", Reply(status=500), only_once=True, switch="end")
    in_doubt = settled(client, start(client, name, charge))
    page.goto(f"{client.url}{LIST}?process={name}&needs_attention=true&limit=10")
    shows(page, "Instances")
    expect(page.get_by_role("button", name="Retry…")).to_be_disabled()
    page.get_by_label("Select all 24 that match").check()
    page.get_by_label(in_doubt[-8:]).uncheck()
    expect(page.locator("#selected")).to_have_text("9 selected")
    page.get_by_label("Select this page").check()
    expect(page.locator("#selected")).to_have_text("10 selected")
    page.get_by_label("Select this page").uncheck()

    page.get_by_label(ids[-1][-8:]).check()
    page.evaluate("new Promise((done) => document.addEventListener('refreshed', () => done()))")
    expect(page.locator("#selected")).to_have_text("1 selected")
    press(page, "Retry…")
    shows(page, "Retry 1 instance?")
    page.get_by_role("button", name="Retry 1 instance").dblclick()
    shows(page, "Retried 1 of 1 instance")
    page.get_by_role("link", name="Back to the list").click()

    page.get_by_label("Select all 23 that match").check()
    press(page, "Retry…")
    shows(page, "Retry 23 instances?")
    press(page, "Retry 23 instances")
    shows(page, "Retried 22 of 23 instances")
    expect(page.locator("#needs_force li")).to_contain_text([in_doubt[-8:]])
    assert {client.wait(id).status for id in ids} == {"completed"}
    page.reload()
    shows(page, "Retried 0 of 23 instances")
    assert [len(remote.calls(path)) for path in ("/ship", "/charge")] == [2 * 23, 1]


def test_a_job_can_be_stopped_and_goes_on_after_a_lost_batch(client, page):
    client.put_definition({"name": "stopped", "tasks": [ASK]})
    for _ in range(41):
        client.start("stopped")
    held = []
    page.route(
        "**/bulk/run*",
        lambda route: (
            route.continue_() if route.request.is_navigation_request() else held.append(route)
        ),
    )
    page.goto(f"{client.url}{LIST}?process=stopped")
    page.get_by_label("Select all 41 that match").check()
    press(page, "Cancel…")
    press(page, "Cancel 41 and undo")
    shows(page, "Cancelled 20 of 41 instances")
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 20)
    press(page, "Stop")
    next_batch(page, held).continue_()
    expect(page.get_by_role("button", name="Continue")).to_be_focused()
    shows(page, "Cancelled 40 of 41 instances")

    press(page, "Continue")
    next_batch(page, held).abort()
    expect(page.get_by_role("alert")).to_contain_text("It is safe to continue")
    press(page, "Continue")
    next_batch(page, held).continue_()
    shows(page, "Cancelled 41 of 41 instances")
    assert list(client.list_instances(process="stopped", status="running")) == []


def next_batch(page, held):
    # Playwright hands over a request only while it is being called.
    wait_until(lambda: page.evaluate("true") and held)
    return held.pop()


def test_without_scripts_rows_are_upgraded_and_abandoned(client, remote, open_page):
    page = open_page(viewport=PHONE, java_script_enabled=False)
    ids = failures(client, remote, "plainly", 2)
    mended = call(remote, "mended", switch="end") | {"id": "ship"}
    client.put_definition({"name": "plainly", "tasks": [mended]})
    page.goto(f"{client.url}{LIST}?process=plainly")
    page.get_by_label("Select all 2 that match").check()
    press(page, "Upgrade…")
    press(page, "Upgrade 2 instances")
    page.get_by_role("link", name="Back to the list").click()
    page.get_by_label(ids[0][-8:]).check()
    press(page, "Abandon…")
    press(page, "Abandon 1 without undoing")
    expect(page.get_by_role("heading", level=1)).to_have_text("Abandoned 1 of 1 instance")
    found = [client.get_instance(id) for id in ids]
    assert [(one.version, bool(one.abandoned)) for one in found] == [(2, True), (2, False)]
