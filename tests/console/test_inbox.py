"""The list of waiting tasks, and answering one."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest

from stepwell import TaskError
from stepwell.documents import read_file
from stepwell_api.console.views.inbox import PAGE_SIZE
from tests.support.console import ESCAPES, NASTY
from tests.support.forms import form_with
from tests.support.waiting import wait_until

INBOX = "/console/inbox"
EXAMPLE = Path(__file__).parents[2] / "examples/approval.yaml"
YES, NO = {"result.0": "0"}, {"result.0": "1"}


def waits(client, instance_id, task):
    return wait_until(
        lambda: next(
            (it for it in client.list_tasks(task=task) if it.instance_id == instance_id), None
        )
    )


def park(client, process, value=None, task="ask"):
    instance_id = client.start(process, value).id
    waits(client, instance_id, task)
    return instance_id


def define(client, name, action=None, *, schema=None, **task):
    action = {"type": "external", "input": {"given": "$: input"}} | (action or {})
    tasks = [{"id": "ask", "action": action, "switch": "end"} | task]
    client.put_definition({"name": name, "input_schema": schema or {}, "tasks": tasks})
    return name


def form_of(visit, instance_id, outcome="result"):
    return form_with(visit.page(f"{INBOX}/{instance_id}"), "outcome", outcome)


def listed(page):
    return re.findall(r'href="/console/inbox/([\w-]+)', page)


@pytest.fixture
def expense(client):
    client.apply_definitions([it.value for it in read_file(EXAMPLE)])
    value = {"amount": Decimal("75.50"), "submitter": "u-17"}
    return park(client, "expense-approval", value, "approval")


@pytest.mark.parametrize(("typed", "approved"), [(YES, True), (NO, False)])
def test_an_expense_is_decided(client, visit, expense, typed, approved):
    page = visit.page(f"{INBOX}/{expense}", process="expense-approval")
    assert all(text in page for text in ("is paid back", "Amount", "75.50", "Do you approve"))
    reply = form_with(page, "outcome").send(visit, typed)
    assert reply.request.path_url == f"{INBOX}?answered={expense}&process=expense-approval"
    assert "Your answer is saved" in reply.text
    assert expense not in listed(reply.text)
    assert client.wait(expense, timeout_s=60).output["approved"] is approved


def test_a_form_that_was_not_touched_approves_nothing(client, visit, expense):
    reply = form_of(visit, expense).send(visit)
    assert (reply.status_code, "Needs an answer" in reply.text) == (400, True)
    assert expense in listed(visit.page(INBOX, task="approval"))


def test_an_error_is_reported_with_its_message_and_data(client, visit):
    data = {"properties": {"limit": {"type": "number", "minimum": 0}}}
    name = define(client, "raising", {"raises": {"unclear": None, "too_much": data}})
    instance = park(client, name)
    typed = {"error1.message": "Too\r\nmuch", "error1.data.0": "-1"}
    refused = form_of(visit, instance, "error1").send(visit, typed)
    assert (refused.status_code, "Must be at least 0." in refused.text) == (400, True)
    form = form_with(refused.text, "outcome", "error1")
    assert form.send(visit, {"error1.message": "x" * 4097, "error1.data.0": "1"}).status_code == 400
    form.send(visit, {"error1.data.0": "10.10"})
    error = client.wait(instance, timeout_s=60).context["error"]
    assert (error["code"], error["message"]) == ("too_much", "Too\nmuch")
    assert error["data"] == {"limit": Decimal("10.10")}


def test_of_two_answers_at_once_one_stands(client, visit, expense):
    form = form_of(visit, expense)
    with ThreadPoolExecutor(2) as pool:
        yes, no = pool.map(lambda typed: form.send(visit, typed), [YES, NO])
    assert sorted([yes.status_code, no.status_code]) == [200, 409]
    assert client.wait(expense, timeout_s=60).output["approved"] is yes.ok
    assert "answered already" in visit.get(f"{INBOX}/{expense}").text


def test_a_stale_page_cannot_answer_a_later_arming(client, visit):
    again = [{"code": ["again"], "goto": "$ask"}]
    instance = park(client, define(client, "looping", {"raises": {"again": None}}, on_error=again))
    stale = form_of(visit, instance)
    first = waits(client, instance, "ask").token
    client.resolve(first, error=TaskError("again", "once more"))
    later = waits(client, instance, "ask").token
    reply = stale.send(visit)
    assert (reply.status_code, "a new request" in reply.text) == (409, True)
    assert waits(client, instance, "ask").token == later != first


def test_an_address_of_a_wait_that_timed_out_does_not_claim_an_answer(client, visit):
    instance = client.start(define(client, "brief", timeout="1ms")).id
    assert client.wait(instance, timeout_s=60).status == "failed"
    assert "<h1>Already answered, or timed out</h1>" in visit.get(f"{INBOX}/{instance}/1").text
    assert "has not waited at such a task" in visit.get(f"{INBOX}/{instance}/2").text


def test_a_task_that_a_worker_holds_keeps_what_was_typed(client, visit):
    instance = park(client, define(client, "held"))
    form = form_of(visit, instance)
    (claim,) = client.claim(NASTY, process="held", lease_ms=600_000)
    assert f"Held by {NASTY}" in html.unescape(visit.page(INBOX, process="held"))
    reply = form.send(visit, {"result": '"mine"'})
    assert (reply.status_code, "holds this task" in reply.text) == (409, True)
    client.release(claim.token)
    kept = form_with(reply.text, "outcome")
    assert kept.fields["result"] == '"mine"'
    assert kept.send(visit).status_code == 200
    assert client.wait(instance, timeout_s=60).status == "completed"


def test_a_cancelled_task_says_so(client, visit, expense):
    form = form_of(visit, expense)
    client.cancel(expense)
    reply = form.send(visit, YES)
    assert (reply.status_code, "was cancelled" in reply.text) == (409, True)


def test_the_list_is_oldest_first_in_pages(client, visit):
    name = define(client, "many / tasks")
    assert "No such task is waiting" in visit.page(INBOX, process=name)
    for number in range(PAGE_SIZE):
        client.start(name, number)
    wait_until(lambda: len(list(client.list_tasks(process=name))) == PAGE_SIZE)
    newest = park(client, name)
    first = visit.page(INBOX, process=name, task="ask")
    second = visit.page(INBOX + html.unescape(re.search(r'rel="next" href="(.*?)"', first)[1]))
    assert (len(listed(first)), listed(second)) == (PAGE_SIZE, [newest])
    assert listed(visit.page(INBOX, process=name, task="other")) == []


def test_secrets_are_masked_and_text_stays_text(client, visit):
    pin = {"type": "string", "secret": True}
    schema = {"properties": {"pin": pin, NASTY: {"type": "string"}}, "required": ["pin"]}
    shown = {"given": "$: input", "line": "PIN ${ input.pin }"}
    name = define(client, NASTY, {"input": shown}, schema=schema, description=NASTY)
    instance = park(client, name, {"pin": "hush-hush", NASTY: ESCAPES})
    for page in (visit.page(INBOX, process=name), visit.page(f"{INBOX}/{instance}")):
        assert "***" in page
        assert NASTY in html.unescape(page)
        assert not any(text in page for text in ("hush-hush", "<script>alert", "\x1b"))


def test_a_secret_that_came_back_in_an_error_is_masked(client, visit):
    first = {"type": "external", "raises": {"refused": None}}
    second = {"type": "external", "input": {"why": "$: error.message"}}
    on_error = [{"code": ["refused"], "goto": "$second"}]
    tasks = [
        {"id": "ask", "action": first, "on_error": on_error, "switch": "end"},
        {"id": "second", "action": second, "switch": "end"},
    ]
    schema = {"type": "string", "secret": True}
    client.put_definition({"name": "echo", "input_schema": schema, "tasks": tasks})
    instance = park(client, "echo", "hush-hush")
    form_of(visit, instance, "error0").send(visit, {"error0.message": "bad key hush-hush"})
    waits(client, instance, "second")
    for page in (visit.page(INBOX, process="echo"), visit.page(f"{INBOX}/{instance}")):
        assert ("bad key ***" in page, "hush-hush" in page) == (True, False)


@pytest.mark.parametrize(
    ("tail", "status"),
    [
        ("?after=x", 400),
        ("?process=%00", 400),
        ("?answered=x", 400),
        ("/x", 404),
        ("/00000000-0000-0000-0000-000000000000", 404),
    ],
)
def test_a_bad_address_is_refused(visit, tail, status):
    assert visit.get(INBOX + tail).status_code == status


@pytest.mark.parametrize("changes", [{"outcome": "error9"}, {"outcome": None}])
def test_a_damaged_form_is_refused(visit, expense, changes):
    assert form_of(visit, expense).send(visit, YES | changes).status_code == 400
