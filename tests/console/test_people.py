"""The inbox as a person's own, with authentication on."""

import re

import pytest

from stepwell import Client
from stepwell_client.errors import Forbidden
from stepwell_engine.operations.tokens import create_token
from tests.support.console import NASTY, Visit
from tests.support.engine import Rig
from tests.support.forms import form_with

INBOX = "/console/inbox"


@pytest.fixture
def rig(guarded):
    return Rig(guarded[1])


@pytest.fixture
def token(guarded):
    return lambda perms, **fields: create_token(guarded[1], perms, **fields).token


@pytest.fixture
def signed_in(guarded, token):
    def signed_in(perms, **fields):
        visit = Visit(guarded[0])
        assert visit.sign_in(token(perms, **fields)).ok
        return visit

    return signed_in


def park(rig, name, action, more=""):
    rig.define(f"""
        name: {name}
        input_schema: {{type: string}}
        tasks:
          - {{id: ask, action: {{type: external, {action}}}, switch: next, {more}}}
          - {{id: stop, switch: [{{raise: {{code: over, message: Over}}}}]}}
    """)
    [message] = rig.start(name, NASTY)
    rig.settle()
    return message.instance_id


def listed(page):
    return re.findall(r'class="open" href="/console/inbox/([\w-]+)', page)


def totals(page):
    return re.findall(r'(\w+) tasks <span class="total">(\d+)', page)


def test_a_person_has_their_own_tasks_and_what_they_answered(rig, signed_in):
    own = park(rig, "trip-own", 'assignee: [u1, "$: input"]')
    shared = park(rig, "trip-shared", "assignee: travel")
    foreign, plain = park(rig, "trip-foreign", "assignee: u2"), park(rig, "trip-plain", "")
    visit = signed_in(["worker"], subject="u1", groups=["travel"])
    page = visit.page("/")
    assert (listed(page), totals(page)) == ([own, shared], [("My", "2")])
    assert "<script>alert" not in page
    assert listed(visit.page(INBOX, q=" TRIP sha")) == [shared]
    assert listed(visit.page(INBOX, show="all")) == [own, shared]
    assert [visit.get(f"{INBOX}/{id}/1").status_code for id in (foreign, plain)] == [403, 403]
    assert "Go to your inbox" in visit.get("/console/instances").text

    admin = signed_in(["admin"], subject="u2")
    page = admin.page(INBOX, q="trip")
    assert (listed(page), totals(page)) == ([foreign], [("My", "1"), ("All", "4")])

    page = form_with(visit.page(f"{INBOX}/{own}"), "outcome").send(visit, {"result": "1"}).text
    assert listed(page) == [shared]
    assert "trip-own" in page.partition("You answered lately")[2]
    assert "You answered lately" not in admin.page(INBOX)
    rig.settle()
    assert "answered by</span> <bdi>u1<" in admin.page(f"/console/instances/{own}")


def test_the_overview_counts_only_what_the_inbox_would_show(rig, signed_in):
    park(rig, "counted", "assignee: u5")
    park(rig, "uncounted", "assignee: u6")
    assert "<strong>1</strong> In the inbox" in signed_in(["read", "worker"], subject="u5").page(
        "/"
    )


def test_the_routes_know_the_caller(guarded, rig, token):
    id = park(rig, "routes", "assignee: audit, exclude: u4")
    perms = ["worker", "read", "operate"]
    with Client(guarded[0], token=token(["admin"], subject="u4", label="other")) as excluded:
        assert list(excluded.list_tasks(process="routes")) == []
        assert list(excluded.claim("w", process="routes")) == []
        assert excluded.get_instance(id).assignee is None
        for attempt in (
            lambda: excluded.resolve(f"{id}.1"),
            lambda: excluded.signal(id, "ask"),
            lambda: excluded.supply(id, "ask", reason="x"),
        ):
            with pytest.raises(Forbidden, match="exclude"):
                attempt()
    with Client(guarded[0], token=token(perms, subject="u3", groups=["audit"])) as member:
        [task] = member.claim("w", process="routes")
        assert (task.assignee, task.exclude) == (["audit"], ["u4"])
        assert member.get_instance(id).assignee == member.why(id).waits[0].assignee == ["audit"]
        member.resolve(task.token)


def test_an_undo_is_not_described_as_the_work_that_it_takes_back(rig, signed_in):
    more = "description: Pay it, undo: {action: {type: external, assignee: u7}}"
    id = park(rig, "undone", "assignee: u7", more)
    visit = signed_in(["worker"], subject="u7")
    form_with(visit.page(f"{INBOX}/{id}"), "outcome").send(visit, {"result": "1"})
    rig.settle()
    page = visit.page(f"{INBOX}/{id}")
    assert "<h1>Undo: Ask</h1>" in page
    assert "must not be done again, was: “Pay it”" in page
