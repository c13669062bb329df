"""The page behind `wait.url`, on a server that asks everyone else to sign in."""

from contextlib import closing

import pytest
import requests
from playwright.sync_api import expect

from stepwell import Client
from stepwell_engine.operations import tokens
from stepwell_engine.store.database import Database
from tests.support.console import NASTY
from tests.support.stack import started_stack
from tests.support.waiting import wait_until

PUBLIC_URL = "https://flows.example"
PROXIED = {"X-Forwarded-For": "192.0.2.7", "Host": "flows.example", "Origin": "null"}


@pytest.fixture(scope="module")
def server(databases):
    settings = {"STEPWELL_AUTH": "true", "STEPWELL_PUBLIC_URL": PUBLIC_URL}
    with (
        started_stack(databases, settings) as stack,
        closing(Database(stack.database_url)) as database,
        Client(stack.url, token=tokens.create_token(database, ["admin"]).token) as client,
    ):
        yield stack, client


@pytest.fixture
def asked(server, remote, request):
    """An instance that waits, and its link as the proxy in front of the server would pass it on."""
    stack, client = server
    action = {
        "type": "external",
        "assignee": "ann",
        "input": {"note": NASTY},
        "result_schema": {
            "properties": {"approved": {"type": "boolean"}, "notes": {"items": {"type": "string"}}},
            "required": ["approved"],
        },
    }
    mail = {"type": "fetch", "url": remote.script("/mail"), "body": {"link": "$: wait.url"}}
    task = {"id": "approve", "action": action, "notify": {"action": mail, "every": 200, "times": 3}}
    task |= {"output": ["$: self.result.approved", "$: self.actor"], "switch": "end"}
    client.put_definition(
        {"name": request.node.name, "tasks": [task], "output": "$: outputs.approve"}
    )
    instance = client.start(request.node.name).id
    link = wait_until(lambda: remote.calls("/mail"))[0].json["link"]
    return instance, link.replace(PUBLIC_URL, stack.url)


def send(method, url, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, url, timeout=30, **options)


def test_a_row_is_added_without_answering(server, asked, open_page):
    (_, client), (instance, link) = server, asked
    page = open_page(viewport={"width": 390, "height": 800}, java_script_enabled=False)
    page.goto(link)
    page.get_by_role("radio", name="Yes").check()
    page.get_by_label("Notes, Row 1").fill("first")
    page.get_by_role("button", name="Add a row").click()
    expect(page.get_by_label("Notes, Row 1")).to_have_value("first")
    assert client.get_instance(instance).status == "running"
    page.get_by_label("Notes, Row 2").press("Enter")
    assert client.wait(instance).output == [True, "link"]


def test_the_first_link_answers_once_after_two_more_reminders(server, asked, remote, open_page):
    (stack, client), (instance, link) = server, asked
    wait_until(lambda: len(remote.calls("/mail")) == 3)
    assert len({call.json["link"] for call in remote.calls("/mail")}) == 1

    phone = {"viewport": {"width": 360, "height": 640}, "java_script_enabled": False}
    first, second = open_page(**phone), open_page()
    for page in (first, second):
        page.goto(link)
    expect(first.get_by_label("The request")).to_contain_text(NASTY)
    assert first.evaluate("document.documentElement.scrollWidth") <= 360
    assert first.locator("a:not(.skip)").count() == 0
    assert instance[-8:] not in first.content()
    first.get_by_role("radio", name="Yes").check()
    first.get_by_role("button", name="Send answer").click()
    expect(first.get_by_role("heading")).to_have_text("Thank you")
    assert client.wait(instance).output == [True, "link"]

    second.get_by_role("radio", name="No").check()
    second.get_by_role("button", name="Send answer").click()
    expect(second.get_by_text("changed nothing")).to_be_visible()
    assert first.goto(link).status == 404
    expect(first.get_by_role("heading")).to_have_text("This link no longer works")
    assert link[-20:] not in stack.output() + str(list(client.list_logs(instance)))


def test_looking_changes_nothing_and_leaks_nothing(server, asked):
    instance, link = asked
    for method in ("GET", "HEAD"):
        reply = send(method, link, params={"outcome": "result"}, headers=PROXIED)
        assert reply.status_code == 200
        assert reply.headers["Referrer-Policy"] == "no-referrer"
        assert reply.headers["Cache-Control"] == "no-store"
        assert "Set-Cookie" not in reply.headers
    assert send("POST", link, data={"outcome": "result"}, headers=PROXIED).status_code == 400
    assert send("GET", link[:-1] + "x").status_code == 404
    assert server[1].get_instance(instance).wait_state == "external"


def test_a_live_claim_wins(server, asked, open_page, request):
    client, (instance, link) = server[1], asked
    page = open_page()
    page.goto(link)
    [claim] = client.claim("robot-7", process=request.node.name)
    page.get_by_role("radio", name="Yes").check()
    page.get_by_role("button", name="Send answer").click()
    expect(page.get_by_role("alert")).to_contain_text("not sent. Someone else holds this task")

    client.release(claim.token)
    page.get_by_role("button", name="Send answer").click()
    assert client.wait(instance).output == [True, "link"]


def test_without_authentication_a_proxy_reaches_only_links_and_stylesheets(running_stack):
    paths = "/console/answer/unknown", "/console/static/form.css", "/console/inbox"
    replies = [send("GET", running_stack.url + path, headers=PROXIED) for path in paths]
    assert [reply.status_code for reply in replies] == [404, 200, 403]


def test_the_instances_page_tells_of_reminders_and_on_end(client, remote, page):
    send = {"action": {"type": "fetch", "url": remote.script("/mail")}}
    task = {"id": "ask", "action": {"type": "external"}, "notify": send | {"every": "1h"}}
    on_end = {"action": {"type": "external"}}
    client.put_definition({"name": "told", "tasks": [task | {"switch": "end"}], "on_end": on_end})
    instance = client.start("told").id
    page.goto(f"{client.url}/console/instances/{instance}")
    expect(page.get_by_text("Sent notice 1")).to_be_visible()
    expect(page.get_by_label("Why it waits")).to_contain_text("The next reminder")

    client.signal(instance, "ask")
    expect(page.get_by_label("Why it waits")).to_contain_text("on_end: waits for an answer")
    [asked] = client.list_tasks(task="on_end")
    page.goto(f"{client.url}/console/instances/{asked.instance_id}")
    assert page.url.endswith(instance)
    client.signal(instance, "on_end")
    expect(page.get_by_label("Why it waits")).to_have_count(0)
