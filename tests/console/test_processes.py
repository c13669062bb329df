"""The list of processes, and the page of one."""

import html
import re
from decimal import Decimal

from playwright.sync_api import expect

from stepwell.documents import read_documents
from stepwell_engine.yaml_writing import yaml_text
from stepwell_schema.values import dumps
from tests.support.api import Api
from tests.support.console import ESCAPES, NASTY

LIST, SHOW = "/console/processes", "/console/process"


def definition(name, task="done", **more):
    return {"name": name, "tasks": [{"id": task, "switch": "end"}], **more}


def read_yaml(text):
    [document] = read_documents(text, source="a.yaml")
    return document.value


def source_on(page):
    return html.unescape(re.search(r"(?s)<pre[^>]*>(.*?)</pre>", page)[1])


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def link(page, text):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>{text}', page)[1])


def test_the_list_shows_each_process_once_and_is_paged(client, visit):
    client.apply_definitions([definition("0-a"), definition("0-b")], channel="stable")
    client.apply_definitions([definition("0-a", description="Says hello.")], channel="beta")
    first = visit.page(LIST, limit=1)
    assert re.search(r"0-a Says hello\. beta v2 (latest v\d )?stable v1 v2", words(first))
    assert "0-b" not in first
    second = visit.page(LIST + link(first, "Next"))
    assert "0-b" in second
    assert "0-a" not in second


def test_a_process_opens_at_the_version_that_a_start_would_run(client, visit):
    name = "shop/order 1"
    for number in range(1, 11):
        client.apply_definitions([definition(name, f"task{number}")])
    client.set_channel(name, "latest", 9)
    page = visit.page(SHOW, name=name)
    assert read_yaml(source_on(page)) == definition(name, "task9")
    assert "Channels latest Version 9 Versions Version 10" in words(page)
    assert link(page, "Start<").endswith("&version=9")
    older = visit.page(SHOW + link(page, "Older"))
    assert "<title>task1: switch</title>" in visit.page(link(older, "Version 1<"))


def test_what_is_not_stored_is_not_found(client, visit):
    client.put_definition(definition("stored"))
    assert visit.get(SHOW, params={"name": "never stored"}).status_code == 404
    assert visit.get(SHOW, params={"name": "stored", "version": 99}).status_code == 404
    assert visit.get(SHOW).status_code == 400


def test_a_large_process_is_listed_and_its_source_is_cut(client, visit):
    tasks = [{"id": f"task{index}", "switch": "next"} for index in range(1500)]
    client.put_definition({"name": "large", "tasks": [*tasks, {"id": "last", "switch": "end"}]})
    page = visit.page(SHOW, name="large")
    assert "<svg" not in page
    assert "These are 200 of 1,501 tasks." in page
    assert "Cut after" in page


def test_the_source_reads_back_as_the_same_values():
    texts = ["01234", ".5e3", "1e3", "0o7", "true", "~", "", "$: a", "a: b", "a #b", "<<", "é東"]
    texts += ["a\nb", "a\n", " a\n b\n\n", "\n", "a \nb", "a\x85b\u2028", ESCAPES, NASTY, "a " * 99]
    numbers = [Decimal("0.10"), Decimal("1E+30"), Decimal("-1E-30"), Decimal(5), 2**70 + 1]
    value = {"z": texts, "keys": dict.fromkeys(texts, 1), "a": [*numbers, None, True, {}, []]}
    read = read_yaml(yaml_text(value))
    assert read == value
    assert list(read) == ["z", "keys", "a"]


def test_names_cases_and_codes_stay_text(client, running_stack, page):
    case = "input.note == '<script>alert(3)</script> and words enough to be cut'"
    task = {
        "id": "ask",
        "action": {"type": "external"},
        "on_error": [{"code": [f"{NASTY}{ESCAPES}%"], "goto": "end"}],
        "switch": [{"case": case, "goto": "$ask"}, {"goto": "end"}],
    }
    schema = {"type": "object", "properties": {"note": {"type": "string"}}}
    document = {"name": NASTY, "description": NASTY + ESCAPES, "input_schema": schema}
    client.apply_definitions([{**document, "tasks": [task | {"on_error": None}]}], channel=NASTY)
    # Registration refuses such a pattern, but a stored definition may have one.
    Api(running_stack).execute(
        "UPDATE stepwell.definitions SET document = %s WHERE name = %s",
        [dumps({**document, "tasks": [task]}), NASTY],
    )

    page.goto(f"{running_stack.url}{LIST}?limit=100")
    page.get_by_role("link", name=NASTY, exact=True).click()
    expect(page.locator("h1")).to_have_text(NASTY)
    expect(page.locator(".prose")).to_contain_text(NASTY + "␛[31m")
    expect(page.get_by_role("rowheader", name=NASTY, exact=True)).to_be_visible()
    expect(page.locator(".label.loop title")).to_contain_text(case)
    expect(page.locator(".label.error title")).to_contain_text(NASTY + "␛[31m")
    assert "\x1b" not in page.content()
    spills = """groups => groups.filter((group) => {
        const box = group.querySelector("rect").getBBox();
        const texts = [...group.querySelectorAll("text")].map((text) => text.getBBox());
        return texts.some((text) => text.x < box.x || text.x + text.width > box.x + box.width);
    }).map((group) => group.textContent)"""
    assert page.locator(".label, .node").evaluate_all(spills) == []
