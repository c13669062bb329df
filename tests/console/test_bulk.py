"""Retrying, upgrading, cancelling and abandoning many instances, without a browser's scripts."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from stepwell import Client
from stepwell_api.console.access import COOKIE, Visitor
from stepwell_api.console.bulk import job as jobs
from stepwell_api.console.bulk import selection
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import lifecycle, tokens
from stepwell_engine.operations.reading import InstanceFilter
from stepwell_engine.principal import EVERYONE
from tests.console.test_instances import ASK, LIST, page_with, section, settled, start, text_of
from tests.console.test_repairs import call, choose, order
from tests.support.console import NASTY, Visit
from tests.support.forms import form_with
from tests.support.remote import Reply
from tests.support.waiting import wait_until

BULK = f"{LIST}/bulk"


def post(visit, path, fields, filters=None):
    visit.get("/console/sign-in")
    csrf = Visitor(needs_token=False, key=visit.cookies[COOKIE]).csrf
    return visit.post(f"{path}?{urlencode(filters or {})}", data={"csrf": csrf, **fields})


def ask(visit, command, ids=None, fields=None, **filters):
    """The confirmation for these ids, or else for all that match."""
    chosen = {"all": "on"} if ids is None else {"instance": ids}
    return post(visit, BULK, {"command": command, **chosen, **(fields or {})}, filters).text


def heading(page):
    return text_of(re.search("<h1.*?</h1>", page, re.DOTALL)[0])


def failures(client, remote, name, number, *replies):
    """Instances that have failed at /ship, which answers their retries with `replies`."""
    ship = call(remote, "ship", *[Reply(status=500)] * number, *replies, switch="end")
    client.put_definition({"name": name, "tasks": [ship]})
    return [settled(client, id) for id in [client.start(name).id for _ in range(number)]]


def test_what_was_confirmed_is_retried_once_however_often_it_is_sent(client, visit, remote):
    ids = failures(client, remote, "bulk-once", 3)
    question = ask(visit, "retry", process="bulk-once")
    assert heading(question) == "Retry 3 instances?"
    assert "bulk-once v1 failed http.500 3" in text_of(section(question, "chosen"))
    settled(client, client.start("bulk-once").id)

    with ThreadPoolExecutor() as pool:
        clicks = list(pool.map(lambda _: choose(visit, question, "Retry 3").text, range(2)))
    assert sum(int(heading(page).split()[1]) for page in clicks) == 3
    assert [client.wait(id).status for id in ids] == ["failed"] * 3

    reloaded = choose(visit, question, "Retry 3").text
    assert heading(reloaded) == "Retried 0 of 3 instances"
    assert text_of(section(reloaded, "changed")).count("is failed again") == 3
    assert len(remote.calls("/ship")) == 3 + 1 + 3


def test_an_only_once_task_is_never_repeated_and_each_refusal_is_told(client, visit, remote):
    in_doubt = settled(client, start(client, "bulk-pay", *order(remote)))
    broken = call(remote, "flaky", Reply(status=500), Reply(), switch="end")
    plain = settled(client, start(client, NASTY, broken))
    waiting = start(client, "bulk-waits", ASK)
    question = ask(visit, "retry", [in_doubt, plain, waiting, plain])
    assert heading(question) == "Retry 2 instances?"
    assert f"1 instance left out bulk-waits {waiting[-8:]} It is running." in text_of(question)

    form = form_with(question, "job")
    form.action += "?force=true"
    first = form.send(visit, {"batch": 1, "force": "true"}).text
    assert (heading(first), "1 still to do" in first) == ("Retried 0 of 2 instances", True)
    last = choose(visit, first, "Continue").text
    assert (heading(last), "Continue" in last) == ("Retried 1 of 2 instances", False)
    refusal = f'{in_doubt[-8:]} Task "charge" of instance {in_doubt[-8:]} is only_once'
    assert refusal in text_of(section(last, "needs_force"))
    assert (NASTY in text_of(last), NASTY in question + first + last) == (True, False)
    assert (client.wait(plain).status, len(remote.calls("/charge"))) == ("completed", 1)

    question = ask(visit, "abandon", [in_doubt])
    assert "That task is not undone" in question
    assert "Abandoned 1 of 1" in choose(visit, question, "Abandon 1 and undo").text
    assert (client.wait(in_doubt).abandoned, len(remote.calls("/unreserve"))) == (True, 1)


def test_abandoning_does_not_claim_to_pass_over_a_failed_undo(client, visit, remote):
    book = call(remote, "book", undo=[Reply(status=400), Reply()])
    id = start(client, "bulk-undo-failed", book, ASK)
    page_with(visit, id, "Waits for an answer")
    client.cancel(id)
    assert client.wait(id).error_code == "undo.failed"
    question = ask(visit, "abandon", [id])
    assert "That task is not undone" not in question
    choose(visit, question, "Abandon 1 and undo")
    assert (client.wait(id).abandoned, len(remote.calls("/unbook"))) == (True, 2)


@pytest.mark.parametrize(("way", "undone"), [("and undo", 1), ("without undoing", 0)])
def test_a_cancel_spares_one_that_no_longer_matches(client, visit, remote, way, undone):
    name = f"bulk-cancel-{undone}"
    tasks = [call(remote, "book", undo=[Reply()]), ASK | {"switch": "next"}, ASK | {"id": "pay"}]
    stays, goes_on = start(client, name, *tasks), client.start(name).id
    for id in (stays, goes_on):
        page_with(visit, id, "Waits for an answer")
    question = ask(visit, "cancel", process=name, task="ask")
    client.supply(goes_on, "ask", result={}, reason="Approved meanwhile.")
    page_with(visit, goes_on, "Waits for an answer at pay")

    account = choose(visit, question, f"Cancel 2 {way}").text
    assert f"{goes_on[-8:]} It no longer matches" in text_of(section(account, "changed"))
    assert (client.wait(stays).status, len(remote.calls("/unbook"))) == ("cancelled", undone)
    assert client.get_instance(goes_on).status == "running"


def test_an_upgrade_moves_those_that_can_and_retries_if_asked(client, visit, remote):
    [failed] = failures(client, remote, "bulk-move", 1)
    waiting = start(client, "bulk-move", ASK)
    page_with(visit, waiting, "Waits for an answer")
    mended = call(remote, "mended", switch="end") | {"id": "ship"}
    client.put_definition({"name": "bulk-move", "tasks": [mended]})
    question = ask(visit, "upgrade", process="bulk-move")
    assert heading(question) == "Upgrade 2 instances to version 3?"
    account = choose(visit, question, "Upgrade, and retry 1").text
    assert 'version 3 has no task "ask"' in text_of(section(account, "refused"))
    assert (client.wait(failed).status, client.wait(failed).version) == ("completed", 3)

    client.put_definition({"name": "bulk-move", "tasks": [ASK | {"id": "approve"}]})
    target = form_with(choose(visit, account, "Try these again").text, "version")
    missing = target.send(visit, {"version": 9})
    assert (missing.status_code, 'name="job"' in missing.text) == (404, False)
    question = target.send(visit, {"version": 4, "tasks": "ask=approve"}).text
    assert heading(choose(visit, question, "Upgrade 1").text) == "Upgraded 1 of 1 instance"
    assert client.get_instance(waiting).task == "approve"
    assert "on version 4 already" in ask(visit, "upgrade", [waiting])
    other = start(client, "bulk-other", ASK)
    assert "Versions belong to one process" in ask(visit, "upgrade", [waiting, other])


def test_a_token_keeps_to_its_processes_and_its_name_is_recorded(guarded):
    url, database = guarded

    def signed_in(*perms, **options):
        visit = Visit(url)
        visit.sign_in(tokens.create_token(database, list(perms), **options).token)
        return visit

    with (
        Client(url, token=tokens.create_token(database, ["admin"]).token) as client,
        signed_in("admin") as admin,
        signed_in("operate") as blind,
        signed_in("read", "operate", subject="on-call", processes=["ours"]) as visit,
    ):
        ours, theirs = start(client, "ours", ASK), start(client, "theirs", ASK)
        for question in (ask(visit, "cancel"), ask(visit, "cancel", [ours, theirs])):
            assert (heading(question), theirs in question) == ("Cancel 1 instance?", False)
        both = {"job": form_with(ask(admin, "cancel", [ours, theirs]), "job").fields["job"]}
        assert post(blind, f"{BULK}/run", both).status_code == 403
        assert post(blind, BULK, {"command": "cancel", "all": "on"}).status_code == 403

        account = post(visit, f"{BULK}/run", both).text
        assert (heading(account), "theirs" in account) == ("Cancelled 1 of 2 instances", False)
        assert [client.get_instance(id).status for id in (ours, theirs)] == ["cancelled", "running"]
        assert "on-call" in section(visit.page(f"{LIST}/{ours}"), "timeline")


def test_bad_forms_are_refused_with_the_reason(visit):
    nobody = "00000000-0000-0000-0000-000000000000"
    too_long = json.dumps({"command": "retry", "pending": [[nobody, "failed.1", 1]] * 1001})
    for path, fields, status, words in [
        (BULK, {"command": "retry"}, 400, "no instance is selected"),
        (BULK, {"command": "delete", "all": "on"}, 400, "must be retry"),
        (BULK, {"command": "retry", "instance": [nobody] * 1001}, 400, "at most 1,000"),
        (BULK, {"command": "retry", "instance": "x"}, 404, "there is no instance"),
        (BULK, {"command": "retry", "all": "on", "after": "x"}, 400, "cursor is garbled"),
        (f"{BULK}/run", {"job": "{"}, 400, "damaged"),
        (f"{BULK}/run", {"job": too_long}, 400, "damaged"),
        (f"{BULK}/run", {"csrf": "old"}, 403, "was not sent"),
    ]:
        reply = post(visit, path, fields)
        assert (reply.status_code, words in reply.text.lower()) == (status, True), words
    assert post(visit, BULK, {"command": "cancel", "all": "on"}, {"status": "x"}).status_code == 400
    assert visit.get(f"{BULK}/run?process=a").url.endswith(f"{LIST}?process=a")


def waiting_in(rig, number):
    rig.define(json.dumps({"name": "p", "tasks": [ASK]}))
    return sorted(message.instance_id for message in rig.start(count=number))


def test_a_selection_stops_at_its_limit_and_the_next_goes_on_from_there(rig, monkeypatch):
    monkeypatch.setattr(selection, "MAX_INSTANCES", 3)
    monkeypatch.setattr(selection, "MAX_PAGE_SIZE", 2)
    ids, groups, place = waiting_in(rig, 6), [], selection.Place()
    while place:
        chosen = selection.by_filter(rig.engine, "upgrade", InstanceFilter(), place, EVERYONE)
        groups.append([one.id for one in chosen.instances])
        place = chosen.rest
    assert groups == [ids[:3], ids[3:]]
    settled_only = InstanceFilter(settled=True)
    none = selection.by_filter(rig.engine, "cancel", settled_only, selection.Place(), EVERYONE)
    assert none.instances == []


def test_a_batch_that_meets_an_outage_or_takes_long_leaves_the_rest_pending(rig, monkeypatch):
    chosen = selection.by_ids(rig.engine, waiting_in(rig, 3), EVERYONE)
    job = jobs.Job(command="cancel", pending=list(map(jobs.Target.of, chosen.instances)))
    batch, cancel = jobs.Batch(rig.engine, job, EVERYONE, keep=None, renames={}), lifecycle.cancel

    def commit_unheard(*arguments, **options):
        cancel(*arguments, **options)
        raise Unavailable("the database is away")

    with monkeypatch.context() as patch:
        patch.setattr(lifecycle, "cancel", commit_unheard)
        with pytest.raises(Unavailable):
            batch.run(3)
    assert len(job.pending) == 3
    monkeypatch.setattr(jobs, "MAX_BATCH_S", -1)
    batch.run(3)
    batch.run(3)
    assert ([one.kind for one in job.outcomes], len(job.pending)) == (["changed", "done"], 1)


def test_a_child_is_left_out_and_its_root_is_named(client, visit):
    client.put_definition({"name": "bulk-part", "tasks": [ASK]})
    part = {"id": "part", "action": {"type": "child", "name": "bulk-part"}, "switch": "end"}
    root = start(client, "bulk-whole", part)
    [child] = wait_until(lambda: list(client.list_instances(process="bulk-part")))
    question = ask(visit, "cancel", [child.id])
    assert heading(question) == "Nothing to cancel"
    assert f"for its root, instance {root[-8:]}" in text_of(question)
