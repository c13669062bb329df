"""Back, double clicks and expired sign-ins in Chromium: nothing is done twice, and nothing lost."""

import pytest
from playwright.sync_api import expect

from stepwell import Client
from stepwell_engine.operations import tokens
from tests.support.console import NASTY
from tests.support.forms import form_with
from tests.support.remote import Reply
from tests.support.waiting import wait_until

PAYMENT = {
    "properties": {
        "payee": {"type": "string"},
        "urgent": {"type": "boolean"},
        "pin": {"type": "string", "secret": True},
    },
    "required": ["payee"],
}
DECISION = {"properties": {"approved": {"type": "boolean"}}, "required": ["approved"]}

with_and_without_cache = pytest.mark.parametrize("kind", ["browser", "caching_browser"])
with_and_without_scripts = pytest.mark.parametrize("scripts", [True, False])


def ask(id, switch="end"):
    return {"id": id, "action": {"type": "external", "result_schema": DECISION}, "switch": switch}


@pytest.fixture
def name(request):
    return request.node.name[-60:]


def define(client, name, *tasks, schema=PAYMENT):
    client.put_definition({"name": name, "input_schema": schema, "tasks": [*tasks]})


def started(client, name):
    return [it.id for it in client.list_instances(process=name)]


def waiting_at(client, name, task):
    return wait_until(lambda: list(client.list_tasks(process=name, task=task)))[0]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def status_on(page):
    return page.locator("main .badge").first


def mark(page):
    page.evaluate("window.isMarked = true")


def press_back(page):
    """Go back in history, and say whether that is the very page that was marked.

    Playwright loses track of a page that comes from memory, so this speaks to Chromium itself.
    """
    chromium = page.context.new_cdp_session(page)
    history = chromium.send("Page.getNavigationHistory")
    entry = history["entries"][history["currentIndex"] - 1]
    chromium.send("Page.navigateToHistoryEntry", {"entryId": entry["id"]})
    is_there = f"location.href === {entry['url']!r} && document.readyState === 'complete'"
    wait_until(lambda: evaluate(page, is_there))
    return evaluate(page, "window.isMarked === true")


def evaluate(page, expression):
    reply = page.context.new_cdp_session(page).send("Runtime.evaluate", {"expression": expression})
    return reply["result"].get("value")


def send_form(page):
    evaluate(page, "document.querySelector('main form button').click()")


@with_and_without_cache
@pytest.mark.parametrize("pin", ["", "4711"])
def test_start_back_start_is_one_instance(client, name, open_page, kind, pin):
    define(client, name, ask("ask"))
    page = open_page(kind)
    page.goto(f"{client.url}/console/start?name={name}")
    page.get_by_label("Payee").fill("Ida")
    page.get_by_label("Pin").fill(pin)
    mark(page)
    button(page, "Start").click()
    page.wait_for_url("**/console/instances/*")
    (first,) = started(client, name)

    assert press_back(page) == (kind == "caching_browser")
    wait_until(lambda: evaluate(page, "document.getElementById('input.0').value") == "Ida")
    send_form(page)
    expect(page.get_by_role("alert")).to_contain_text("Already started")
    link = page.get_by_role("link", name="See the instance")
    expect(link).to_have_attribute("href", f"/console/instances/{first}")
    page.get_by_label("Payee").press("Enter")
    assert started(client, name) == [first]

    button(page, "Start another").click()
    page.wait_for_url("**/console/instances/*")
    assert [client.get_instance(id).input["payee"] for id in started(client, name)] == ["Ida"] * 2


@with_and_without_cache
def test_back_and_send_does_not_answer_the_next_task(client, name, open_page, kind):
    define(client, name, ask("first", "$second"), ask("second"), schema={})
    instance = client.start(name).id
    waiting_at(client, name, "first")
    page = open_page(kind)
    page.goto(f"{client.url}/console/instances/{instance}")
    page.get_by_role("link", name="Open the task").click()
    page.get_by_role("radio", name="Yes").check()
    mark(page)
    button(page, "Send answer").click()
    expect(page.get_by_text("Your answer is saved")).to_be_visible()
    second = waiting_at(client, name, "second")

    assert press_back(page) == (kind == "caching_browser")
    if kind == "caching_browser":
        send_form(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Already answered")
    assert waiting_at(client, name, "second").token == second.token
    page.get_by_role("link", name="second").click()
    expect(page.get_by_role("radio", name="Yes")).not_to_be_checked()


def double_click_across_pages(page, name, *, then):
    """The second click comes at the same spot, just as the next page shows the button `then`."""
    box = button(page, name).bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    wait_until(lambda: evaluate(page, "document.getAnimations().length") == 0)

    def slow_down(route):
        """The next page's first moment lasts for the whole test, however slow this machine is."""
        response = route.fetch()
        slowed = ".deliberate { animation-duration: 3600s; }"
        route.fulfill(response=response, body=response.text() + slowed)

    page.route("**/console.css*", slow_down)
    with page.expect_navigation():
        page.mouse.click(*spot)
    box = button(page, then).bounding_box()
    assert box["x"] < spot[0] < box["x"] + box["width"]
    sent = []
    page.on("request", lambda request: sent.append(request.method))
    page.mouse.click(*spot)
    page.unroute("**/console.css*")
    page.reload()
    assert "POST" not in sent


@with_and_without_scripts
def test_a_double_click_on_pause_does_not_resume(client, name, open_page, scripts):
    define(client, name, ask("ask"), schema={})
    instance = client.start(name).id
    page = open_page(java_script_enabled=scripts)
    page.goto(f"{client.url}/console/instances/{instance}")
    double_click_across_pages(page, "Pause", then="Resume")
    assert client.get_instance(instance).status == "paused"


@pytest.fixture
def failed(client, remote, name):
    """An instance whose call is refused every time."""
    url = remote.script("/ship", Reply(status=500))
    ship = {"id": "ship", "action": {"type": "fetch", "url": url}, "switch": "end"}
    define(client, name, ship, schema={})
    instance = client.start(name).id
    assert client.wait(instance).status == "failed"
    return instance


def test_a_double_click_on_retry_retries_once(client, remote, failed, page):
    page.goto(f"{client.url}/console/instances/{failed}")
    double_click_across_pages(page, "Retry", then="Retry")
    assert client.wait(failed).status == "failed"
    assert len(remote.calls("/ship")) == 2


def test_retry_applies_only_to_the_failure_that_the_page_showed(client, remote, failed, open_page):
    page = open_page(java_script_enabled=False)
    page.goto(f"{client.url}/console/instances/{failed}")
    client.retry(failed)
    assert client.wait(failed).status == "failed"
    button(page, "Retry").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since you saw it")
    assert len(remote.calls("/ship")) == 2


def test_resume_and_cancel_apply_only_to_the_state_that_the_page_showed(client, visit, name):
    define(client, name, ask("ask"), schema={})
    instance = client.start(name).id
    path = f"/console/instances/{instance}"
    running = form_with(visit.page(path), "state").fields
    client.pause(instance)
    paused = form_with(visit.page(path), "state").fields
    client.resume(instance)
    client.pause(instance)
    assert visit.post(f"{path}/cancel", data=running).status_code == 409
    assert visit.post(f"{path}/resume", data=paused).status_code == 409
    assert client.get_instance(instance).status == "paused"


def test_spaces_are_no_answer(client, name, page):
    define(client, name, ask("ask"))
    page.goto(f"{client.url}/console/start?name={name}")
    page.get_by_label("Payee").fill(" \N{NO-BREAK SPACE} ")
    button(page, "Start").click()
    expect(page.get_by_label("Payee")).to_have_accessible_description("Needs an answer.")
    assert started(client, name) == []


def test_typed_json_may_hold_no_undeclared_key(client, name, page):
    define(client, name, ask("ask"))
    page.goto(f"{client.url}/console/start?name={name}")
    button(page, "Edit as JSON").click()
    page.get_by_label("Input").fill('{"payee": "Ida", "hurry": true}')
    button(page, "Start").click()
    expect(page.locator(".fault")).to_have_text("At hurry: is not a declared property.")
    assert started(client, name) == []


class Guarded:
    """A server that asks for tokens, and a page that is signed in to it."""

    def __init__(self, client, database, token, page):
        self.client, self.database, self.token, self.page = client, database, token, page

    def sign_in(self, page=None, token=None):
        page = page or self.page
        page.get_by_label("Token").fill(token or self.token)
        with page.expect_navigation():
            button(page, "Sign in").click()

    def open(self, path):
        self.page.goto(self.client.url + path)
        self.sign_in()

    def expire(self):
        with self.database.connection() as connection:
            connection.execute("UPDATE stepwell.sessions SET expires_at = stepwell.now()")


@pytest.fixture
def server(guarded, open_page):
    url, database = guarded
    token = tokens.create_token(database, ["admin"], label="ops").token
    with Client(url, token=token) as client:
        yield Guarded(client, database, token, open_page(java_script_enabled=False))


@pytest.mark.parametrize("mishap", ["expiry", "lost cookie", "sign-in in another tab"])
def test_a_form_outlives_its_sign_in(server, name, mishap):
    client, page = server.client, server.page
    define(client, name, ask("ask"))
    server.open(f"/console/start?name={name}")
    page.get_by_label("Payee").fill(NASTY)
    page.get_by_role("radio", name="Yes").check()
    page.get_by_label("Pin").fill("typed-pin")
    seen = []
    page.on("request", lambda request: seen.append(request.url + str(request.all_headers())))
    server.expire()
    if mishap == "lost cookie":
        page.context.clear_cookies()
    if mishap == "sign-in in another tab":
        other = page.context.new_page()
        other.goto(client.url)
        server.sign_in(other)
        button(page, "Start").click()
    else:
        button(page, "Start").click()
        expect(page.get_by_role("alert")).to_contain_text("Your form was not sent")
        seen.append(page.content())
        server.sign_in(token="mistyped")
        server.sign_in()

    expect(page.get_by_role("alert")).to_contain_text("Your form has not been sent")
    expect(page.get_by_label("Payee")).to_have_value(NASTY)
    expect(page.get_by_role("radio", name="Yes")).to_be_checked()
    expect(page.get_by_text("enter this one once more")).to_be_visible()
    seen.append(page.content())
    assert not any(secret in text for secret in ("typed-pin", server.token) for text in seen)
    page.reload()
    assert started(client, name) == []

    button(page, "Start").click()
    page.wait_for_url("**/console/instances/*")
    (instance,) = started(client, name)
    assert client.get_instance(instance).input == {"payee": NASTY, "urgent": True}


def test_a_command_is_not_carried_out_by_signing_in(server, name):
    define(server.client, name, ask("ask"), schema={})
    instance = server.client.start(name).id
    server.open(f"/console/instances/{instance}")
    server.expire()
    button(server.page, "Pause").click()
    server.sign_in()
    expect(server.page.get_by_role("alert")).to_contain_text("the command was not sent")
    assert server.client.get_instance(instance).status == "running"


def test_a_trial_of_rules_outlives_its_sign_in(server):
    task = {"id": "t", "name": "t", "function": {"name": "log", "input": {"message": "m"}}}
    server.client.put_ruleset("logs", [{"id": "r", "name": "r", "tasks": [task]}])
    server.open("/console/rulesets/logs")
    server.page.get_by_label("Data", exact=True).fill('{\n"a": 1}')
    server.expire()
    server.page.locator("form.trial button").click()
    server.sign_in()
    expect(server.page.get_by_label("Data", exact=True)).to_have_value('{\n"a": 1}')


def test_an_answer_comes_back_unsent_when_the_cookie_is_gone(client, name, page):
    define(client, name, ask("ask"), schema={})
    instance = client.start(name).id
    token = waiting_at(client, name, "ask").token
    page.goto(f"{client.url}/console/inbox/{instance}")
    page.get_by_role("radio", name="No").check()
    page.context.clear_cookies()
    button(page, "Send answer").click()
    expect(page.get_by_role("alert")).to_contain_text("Your form has not been sent")
    expect(page.get_by_role("radio", name="No")).to_be_checked()
    assert waiting_at(client, name, "ask").token == token
    button(page, "Send answer").click()
    assert client.wait(instance, timeout_s=60).status == "completed"
