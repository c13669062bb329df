"""Undos on an instance's page, and the repairs that it offers."""

import html
import re

import pytest
from playwright.sync_api import expect

from stepwell import Client
from stepwell_engine.operations import tokens
from stepwell_engine.operations.standing import MAX_ROWS
from tests.console.test_instances import (
    ASK,
    LIST,
    command,
    commands,
    link,
    page_with,
    path_of,
    rows,
    section,
    settled,
    start,
    text_of,
)
from tests.support.console import NASTY, Visit
from tests.support.forms import form_with
from tests.support.remote import Reply

RECEIPT = {"required": ["receipt"], "properties": {"receipt": {"type": "string"}}}


def call(remote, id, *replies, undo=None, **task):
    """A task that fetches /ID, with an undo that fetches /unID if `undo` gives its replies."""
    url = remote.script(f"/{id}", *replies or [Reply()])
    task = {"id": id, "action": {"type": "fetch", "url": url}, "switch": "next"} | task
    if undo:
        task["undo"] = {"action": {"type": "fetch", "url": remote.script(f"/un{id}", *undo)}}
    return task


def order(remote, *, unreserve=None):
    """Its charge may or may not have gone through, and its shipping is refused."""
    charge = call(remote, "charge", Reply(status=500), undo=[Reply()], only_once=True)
    charge["action"]["result_schema"] = RECEIPT
    return [
        call(remote, "reserve", undo=unreserve or [Reply()]),
        charge,
        call(remote, "ship", Reply(status=400), switch="end"),
    ]


def follow(visit, page, words):
    return visit.get(link(page, words)).text


def choose(visit, page, label):
    """Press the button that has this label."""
    form = next(one for one in re.findall("<form.*?</form>", page, re.DOTALL) if label in one)
    return form_with(form, "csrf").send(visit)


def needing_attention(visit):
    """Their ids. The overview must count the same, in its tile and among the recent failures."""
    ids = set(rows(visit.page(LIST, needs_attention="true")))
    page = visit.page("/")
    tile = re.findall(r'id="count-failed".*?<strong>(\d+)', page)
    recent = re.findall(r'<td class="count">(\d+)', section(page, "failures"))
    assert sum(map(int, tile)) == sum(map(int, recent)) == len(ids)
    return ids


def test_a_held_failure_is_explained_supplied_and_then_undone(client, visit, remote):
    instance = settled(client, start(client, "held", *order(remote)))
    page = visit.page(f"{LIST}/{instance}")
    assert commands(page) == ["supply", "retry", "abandon"]
    assert "may or may not have taken effect (http.500)" in text_of(section(page, "held"))
    assert "newest first reserve.undo Undone Nothing so far" in text_of(section(page, "undos"))

    address = link(page, "Supply the outcome")
    form = form_with(visit.get(address).text, "outcome", "result")
    [receipt] = [name for name in form.fields if name.startswith("result")]
    refused = form.send(visit, {receipt: "R-1", "why-result": " "})
    assert (refused.status_code, form_with(refused.text, receipt).fields[receipt]) == (400, "R-1")
    assert form.send(visit, {receipt: "R-1", "why-result": NASTY}).ok

    page = page_with(visit, instance, "Nothing is left to undo")
    story = ["Told what came of", NASTY, "R-1", "Began to undo", "charge.undo", "reserve.undo"]
    assert re.search(".*".join(map(re.escape, story)), text_of(section(page, "timeline")))
    assert NASTY not in page
    assert "Undone charge.undo reserve.undo" in text_of(section(page, "undos"))
    assert re.search(r"<title>charge.undo.* \(done\)", page)
    assert commands(page) == ["abandon"]

    # As after Back, or a double click.
    assert visit.get(address).status_code == 409
    assert form.send(visit, {receipt: "R-2", "why-result": "again"}).status_code == 409
    assert [len(remote.calls(path)) for path in ("/charge", "/uncharge")] == [1, 1]


@pytest.mark.parametrize(("label", "undone"), [("and undo", 1), ("without undoing", 0)])
def test_abandoning_asks_first_and_ends_the_need_for_attention(
    client, visit, remote, label, undone
):
    instance = settled(client, start(client, "given-up", *order(remote)))
    before = needing_attention(visit)
    question = follow(visit, visit.page(f"{LIST}/{instance}"), "Abandon")
    assert "That task is not undone" in question
    assert "reserve.undo" in section(question, "pending")
    assert choose(visit, question, f"Abandon {label}").ok
    page = visit.page(f"{LIST}/{settled(client, instance)}")
    assert (commands(page), len(remote.calls("/unreserve"))) == ([], undone)
    assert ("Abandoned, without undoing" in text_of(page)) == (not undone)
    assert needing_attention(visit) == before - {instance} != before
    assert choose(visit, question, f"Abandon {label}").status_code == 409


@pytest.mark.parametrize(("label", "undone"), [("and undo", 1), ("without undoing", 0)])
def test_cancelling_asks_first(client, visit, remote, label, undone):
    instance = start(client, "called-off", call(remote, "reserve", undo=[Reply()]), ASK)
    question = follow(visit, page_with(visit, instance, "Waits for an answer"), "Cancel")
    assert choose(visit, question, f"Cancel {label}").ok
    assert client.wait(instance).status == "cancelled"
    assert len(remote.calls("/unreserve")) == undone


def test_with_nothing_to_undo_there_is_one_way_to_cancel(client, visit):
    question = visit.page(f"{LIST}/{start(client, 'plain', ASK)}/cancel")
    buttons = re.findall("<button.*>(.*)</button>", question.partition("<main")[2])
    assert buttons == ["Cancel the instance"]


def test_an_undo_under_way_is_drawn_and_can_be_dropped(client, visit):
    book = {"id": "book", "undo": {"action": {"type": "external"}}, "switch": "next"}
    instance = start(client, "undoing", book, ASK)
    page_with(visit, instance, "Waits for an answer at ask")
    client.cancel(instance)
    page = page_with(visit, instance, "Waits for an answer at book.undo")
    assert commands(page) == ["supply", "pause", "drop_undos"]
    assert re.search(r"<title>book.undo.* \(undoing\)", page)
    assert path_of(visit, instance)[1]["ask"] == "stopped here"
    assert "Afterwards it ends cancelled" in page
    assert instance in rows(visit.page(LIST, status="undoing"))
    assert 'id="count-undoing"' in visit.page("/")
    assert choose(visit, follow(visit, page, "Stop undoing"), "Drop the remaining").ok
    assert client.wait(instance).status == "cancelled"


def test_a_failed_undo_is_marked_as_done_by_hand(client, visit, remote):
    reserve, _, ship = order(remote, unreserve=[Reply(status=403)])
    instance = settled(client, start(client, "stuck", reserve, ship))
    page = visit.page(f"{LIST}/{instance}")
    assert ("An undo has failed" in page, "Retry the undo" in page) == (True, True)
    assert re.search(r"<title>reserve.undo.* \(failed\)", page)
    form = form_with(follow(visit, page, "Supply the outcome"), "outcome", "result")
    assert form.send(visit, {"why-result": "released in the back office"}).ok
    assert client.wait(instance).error_code == "http.400"
    assert len(remote.calls("/unreserve")) == 1


def test_an_error_is_supplied_to_one_visit_of_a_waiting_task(client, visit):
    again = ASK | {"on_error": [{"goto": "$ask"}]}
    instance = start(client, "looping", again)
    page = follow(visit, page_with(visit, instance, "Waits for an answer"), "Supply the outcome")
    form = form_with(page, "outcome", "error")
    typed = {"error.message": "later", "why-error": "they rang"}
    refused = form.send(visit, typed | {"error.code": "engine.panic"})
    assert (refused.status_code, "Stepwell's own" in html.unescape(refused.text)) == (400, True)
    assert form.send(visit, typed | {"error.code": "busy"}).ok
    page_with(visit, instance, "Caught the error")
    assert form.send(visit, typed | {"error.code": "busy"}).status_code == 409


def spawn(client, name, tasks, kinds, *after, **action):
    client.put_definition({"name": "leg", "input_schema": {"type": "string"}, "tasks": tasks})
    action |= {"type": "child_list", "name": "leg", "over": "$: input"}
    fan = {"id": "fan", "action": action, "switch": "next" if after else "end"}
    schema = {"type": "array", "items": {"type": "string"}}
    return start(client, name, fan, *after, value=kinds, input_schema=schema)


def legs(remote):
    """Each books, and then ends, waits, or fails with its outcome unknown."""
    arms = [
        {"case": "input == 'wait'", "goto": "$ask"},
        {"case": "input == 'doubt'", "goto": "$pay"},
        {"goto": "end"},
    ]
    pay = call(remote, "pay", Reply(status=500), only_once=True, switch="end")
    return [call(remote, "book", undo=[Reply()], switch=arms), pay, ASK]


def test_a_parent_leads_to_the_child_whose_outcome_is_unknown(client, visit, remote):
    root = settled(client, spawn(client, "trip", legs(remote), ["end"] * 4 + ["doubt"]))
    page = visit.page(f"{LIST}/{root}")
    doubtful = rows(page, "child")[-1]
    assert commands(page) == ["retry", "abandon"]
    assert f'href="{LIST}/{doubtful}"' in section(page, "held")
    assert link(page, "Supply its outcome").startswith(f"{LIST}/{doubtful}/supply")
    assert f"{doubtful}/supply" in command(visit, root, "retry").text
    pending = text_of(section(page, "undos"))
    assert ("The undos of 5 children of fan" in pending, pending.count("book.undo")) == (True, 3)
    assert visit.get(f"{LIST}/{root}/supply").status_code == 409


def test_a_long_stack_is_cut(client, visit):
    again = {"case": f"self.output < {MAX_ROWS + 5}", "goto": "$turn"}
    turn = {"id": "turn", "output": "$: (self.previous ?? 0) + 1"}
    turn |= {"undo": {"action": {"type": "external"}}, "switch": [again, {"goto": "$ask"}]}
    instance = start(client, "tall", turn, ASK)
    page_with(visit, instance, "Waits for an answer")
    client.pause(instance)
    undos = text_of(section(visit.page(f"{LIST}/{instance}"), "undos"))
    assert undos.count("turn.undo") == MAX_ROWS
    assert f"{MAX_ROWS + 5} of its own" in undos


def test_children_show_how_their_join_went(client, visit, remote):
    root = spawn(client, "race", legs(remote), ["wait", "wait", "doubt"], ASK, join="first")
    page_with(visit, root, "2 instances of leg")
    winner, loser, doubtful = rows(page_with(visit, root, "failed 1"), "child")
    before = needing_attention(visit)
    form = form_with(visit.get(f"{LIST}/{winner}/supply").text, "outcome", "result")
    assert form.send(visit, {"why-result": "it came first"}).ok
    page = page_with(visit, root, f"{winner[-8:]} won")
    told = [f"{winner[-8:]} completed won", f"{loser[-8:]} cancelled stopped and undone"]
    told += [f"{doubtful[-8:]} failed set apart"]
    assert re.search(".*".join(told), text_of(section(page, "children")))
    assert doubtful in section(page, "apart")
    assert needing_attention(visit) == before | {doubtful} != before
    assert commands(visit.page(f"{LIST}/{doubtful}")) == ["supply", "retry", "abandon"]


def test_a_failing_root_is_retried_once_for_each_look(client, visit, remote):
    pay = call(remote, "pay", Reply(status=500), switch="end")
    book, _, ask = legs(remote)
    root = spawn(client, "half", [book, pay, ask], ["wait", "doubt"])
    page = page_with(visit, root, "Failing at fan")
    assert choose(visit, page, "Retry").ok
    page_with(visit, root, "Failing at fan")
    assert choose(visit, page, "Retry").status_code == 409
    assert len(remote.calls("/pay")) == 2


def test_the_timeline_says_who_asked(guarded):
    url, database = guarded
    token = tokens.create_token(database, ["admin"], label="night shift").token
    with Client(url, token=token) as client, Visit(url) as visit:
        instance = start(client, "watched", ASK)
        visit.sign_in(token)
        page = choose(visit, visit.page(f"{LIST}/{instance}"), "Pause").text
    assert "Told to pause · asked by night shift" in text_of(page)


def test_a_token_that_only_reads_is_advised_no_command(guarded):
    url, database = guarded
    admin, reader = (tokens.create_token(database, [perm]).token for perm in ("admin", "read"))
    with Client(url, token=admin) as client, Client(url, token=reader) as watcher:
        instance = start(client, "resting", ASK)
        client.pause(instance)
        assert "stepwell resume" in client.why(instance).waits[0].detail
        assert "stepwell resume" not in watcher.why(instance).waits[0].detail
    with Visit(url) as visit:
        visit.sign_in(reader)
        assert "a resume needs the permission" in visit.page(f"{LIST}/{instance}")


def test_in_a_browser_a_doubtful_charge_is_supplied_in_place_of_a_retry(client, remote, page):
    reserve, charge, _ = order(remote)
    instance = settled(client, start(client, "doubted", reserve, charge | {"switch": "end"}))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{client.url}{LIST}/{instance}")
    expect(page.get_by_label("Held")).to_contain_text("may or may not have taken effect")
    page.get_by_role("button", name="Retry").click()
    page.get_by_role("link", name="Supply the outcome").click()
    succeeded = page.locator("#succeeded")
    succeeded.get_by_label("Receipt").fill("R-7")
    succeeded.get_by_label("Reason").fill("The bank confirmed it.")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Supply the result").dblclick()
    expect(page.locator("main .badge").first).to_have_text("completed")
    expect(page.locator("#timeline")).to_contain_text("The bank confirmed it.")
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("no longer applies")
    assert (len(remote.calls("/charge")), remote.calls("/unreserve")) == (1, [])
