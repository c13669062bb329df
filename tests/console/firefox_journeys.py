"""The main journeys in Firefox. `make test-firefox` runs them, and `make test` does not."""

from contextlib import closing

import pytest
from marionette_driver.keys import Keys

from stepwell import Client
from stepwell_engine.operations import tokens
from stepwell_engine.store.database import Database
from tests.support.examples import EXAMPLES, definitions_calling
from tests.support.firefox import started_firefox
from tests.support.remote import Reply
from tests.support.stack import started_stack


def named(tag, words):
    return f"//{tag}[normalize-space() = '{words}']"


def saying(words):
    return f"//main//*[text()[contains(., '{words}')]]"


def field(label):
    return f"//*[@id = //label[normalize-space() = '{label}']/@for]"


def status(name):
    return f"(//main//*[contains(@class, 'badge')])[1][. = '{name}']"


@pytest.fixture(scope="module")
def server(databases):
    """The address of a stack that asks for tokens, and an admin's token."""
    with (
        started_stack(databases, {"STEPWELL_AUTH": "true"}) as stack,
        closing(Database(stack.database_url)) as database,
    ):
        yield stack.url, tokens.create_token(database, ["admin"], subject="operator").token


@pytest.fixture
def client(server):
    with Client(server[0], token=server[1]) as client:
        yield client


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with started_firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture(params=[1280, 390])
def page(request, firefox, server):
    """Firefox, signed in, at the width of a desktop or a phone. No script may throw."""
    url, token = server
    firefox.driver.navigate(url)
    firefox.set_width(request.param)
    firefox.driver.delete_all_cookies()
    firefox.driver.navigate(url)
    firefox.type("//input[@name = 'token']", token + Keys.ENTER)
    firefox.find(named("h1", "Overview"))
    yield firefox
    assert firefox.errors() == []


@pytest.fixture
def name(request):
    return request.node.name[-60:]


def go_to(page, part):
    page.click(f"//nav[@aria-label = 'Main']/a[. = '{part}']")
    page.find(named("h1", part))


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def open_instance(page):
    return page.evaluate("location.pathname").rpartition("/")[2]


def test_an_expense_is_started_approved_found_and_read(client, page):
    client.apply_definitions(definitions_calling(None, EXAMPLES / "approval.yaml"))
    go_to(page, "Processes")
    page.click(named("a", "expense-approval"))
    page.find(named("h1", "expense-approval"))
    page.click(named("a", "Start"))
    page.type(field("Amount"), "420.10")
    page.type(field("Submitter"), "a clerk" + Keys.ENTER)
    page.find(status("running"))
    instance = open_instance(page)

    go_to(page, "Inbox")
    page.click(f"//main//a[contains(., '{instance[-8:]}')]")
    page.click(named("label", "Yes"))
    assert fits(page)
    page.click(named("button", "Send answer"))
    page.find(saying("Nothing is waiting for you"))
    assert client.wait(instance).output == {"approved": True, "escalated": False}

    page.type("//header//input[@type = 'search']", f" {instance[-8:]} " + Keys.ENTER)
    page.find(status("completed"))
    assert open_instance(page) == instance
    timeline = page.find("//*[@id = 'timeline']").text
    assert "approval" in timeline
    assert "operator" in timeline
    assert fits(page)


def test_a_form_gains_a_row_for_each_item(client, page, name):
    item = {"properties": {"sku": {"type": "string"}}, "required": ["sku"]}
    schema = {"properties": {"items": {"items": item, "minItems": 1}}, "required": ["items"]}
    tasks = [{"id": "done", "switch": "end"}]
    client.put_definition(
        {"name": name, "input_schema": schema, "tasks": tasks, "output": "$: input"}
    )
    page.driver.navigate(f"{client.url}/console/start?name={name}")
    page.type(field("Sku"), "kettle")
    page.click(named("button", "Add a row"))
    page.type(f"({field('Sku')})[2]", "tea" + Keys.ENTER)
    page.find(status("completed"))
    assert client.wait(open_instance(page)).output == {"items": [{"sku": "kettle"}, {"sku": "tea"}]}


def test_failures_are_seen_and_retried_alone_and_together(client, remote, page, name):
    url = remote.script("/ship", *[Reply(status=500)] * 3, Reply())
    ship = {"id": "ship", "action": {"type": "fetch", "url": url}, "switch": "end"}
    client.put_definition({"name": name, "tasks": [ship]})
    first, *others = (client.wait(client.start(name).id).id for _ in range(3))

    # Nothing reloads the overview.
    page.find("//*[@id = 'last-hour']" + named("li", "3 failed and not repaired"))
    page.find("//*[@id = 'last-hour']//*[@class = 'plot']//*[@class = 'bar failures']")
    assert fits(page)
    page.click(named("a", "http.500"))
    page.click(f"//main//a[contains(@href, '{first}')]")
    page.click(named("button", "Retry"))
    page.find(status("completed"))

    page.driver.navigate(f"{client.url}/console/instances?needs_attention=true")
    page.click(named("label", "Select all 2 that match"))
    assert fits(page)
    page.click(named("button", "Retry…"))
    page.click(named("button", "Retry 2 instances"))
    page.find(named("h1", "Retried 2 of 2 instances"))
    assert [client.wait(other).status for other in others] == ["completed"] * 2
