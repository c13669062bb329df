"""The list of instances: which rows it has, what they say, and that they stay put."""

import pytest
from playwright.sync_api import expect

from tests.console.test_instances import ASK, LIST, fetch, rows, settled, start
from tests.support.remote import Reply
from tests.support.waiting import wait_until


def test_children_are_listed_only_when_chosen_or_filtered_for(client, visit):
    client.put_definition({"name": "twig", "tasks": [ASK]})
    spawn = {"id": "spawn", "action": {"type": "child", "name": "twig"}, "switch": "end"}
    root = start(client, "trunk", spawn)
    (child,) = wait_until(lambda: rows(visit.page(LIST, parent_id=f" {root} ")))
    for query, expected in [
        ({}, {root}),
        ({"status": "running", "process": "  ", "label": " "}, {root}),
        ({"children": "true"}, {root, child}),
        ({"process": " twig\t"}, {child}),
        ({"task": "ask "}, {child}),
        ({"process": "twig", "children": "false"}, set()),
    ]:
        assert set(rows(visit.page(LIST, **query))) & {root, child} == expected, query
    assert "its children: 0 of 1 settled" in visit.page(LIST, process="trunk")


@pytest.mark.parametrize("width", [1280, 390])
def test_rows_stay_put_and_links_keep_what_was_chosen(client, remote, open_page, width):
    name, url = f"steady-{width}", remote.script("/gone", Reply(status=410))
    failed = settled(client, start(client, name, fetch(url), labels={"team": "a"}))
    waiting = start(client, name, ASK)
    page = open_page(viewport={"width": width, "height": 800}, timezone_id="Asia/Tokyo")
    page.goto(f"{client.url}{LIST}?process={name}&limit=2")
    shown, row = page.locator(".instances tbody tr"), page.locator(f"#instance-{waiting}")
    expect(row).to_contain_text("an answer", use_inner_text=True)
    top = row.bounding_box()["y"]

    # These push both rows off the first page, and yet the rows stay, and stay fresh.
    newer = [client.start(name).id for _ in range(2)]
    client.cancel(waiting)
    expect(row).to_contain_text("cancelled")
    expect(shown).to_have_count(2)
    assert row.bounding_box()["y"] == top
    page.get_by_role("link", name="Show 2+ new").click()
    expect(shown.first).to_contain_text(newer[1][-8:])

    page.goto(f"{client.url}/console/process?name={name}&version=1")
    page.get_by_role("main").get_by_role("link", name="Instances", exact=True).click()
    expect(shown).to_contain_text([failed[-8:]])
    expect(shown).to_have_count(1)
    page.get_by_role("link", name="http.410").click()
    page.wait_for_url(f"**?process={name}&version=1&error_code=http.410")

    page.get_by_label("Started from (UTC)").fill("2020-01-04T09:00")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_text("That is")).to_contain_text("4 Jan 2020, 18:00:00 GMT+9")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
