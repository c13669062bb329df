"""The live instances of each version, the preview of an upgrade, and moving one instance."""

from tests.console.test_instances import (
    ASK,
    LIST,
    commands,
    link,
    page_with,
    section,
    settled,
    start,
    text_of,
)
from tests.console.test_repairs import call, choose, follow
from tests.support.console import NASTY
from tests.support.remote import Reply


def waiting(client, visit, name, task):
    instance = start(client, name, task)
    page_with(visit, instance, "Waits for an answer")
    return instance


def test_a_process_counts_its_live_instances_and_previews_their_upgrade(client, visit):
    stuck = [waiting(client, visit, "aging", ASK | {"id": NASTY}), client.start("aging").id]
    waiting(client, visit, "aging", ASK)
    waiting(client, visit, "aging", ASK | {"description": "The third."})
    page = visit.page("/console/process", name="aging")
    assert "Version 3 1 Version 2 1 Version 1 2" in text_of(section(page, "live"))

    preview = section(follow(visit, page, "Preview"), "preview")
    assert "1 can move, and 2 cannot On version 3 already: 1" in text_of(preview)
    assert (NASTY in text_of(preview), NASTY in preview) == (True, False)
    assert sum(instance in preview for instance in stuck) == 1

    for query, status, words in [
        ({"version": 9}, 404, "version 9"),
        ({"tasks": "ask"}, 400, "as old=new"),
    ]:
        refused = visit.get("/console/process/upgrade", params={"name": "aging", **query})
        assert (refused.status_code, words in refused.text.lower()) == (status, True)


def test_an_instance_is_offered_a_move_only_when_it_can_make_it(client, visit):
    instance = waiting(client, visit, "renamed", ASK)
    assert "upgrade" not in commands(visit.page(f"{LIST}/{instance}"))
    client.put_definition({"name": "renamed", "tasks": [ASK | {"id": "approve"}]})
    page = follow(visit, visit.page(f"{LIST}/{instance}"), "Upgrade")
    assert ("It cannot move" in page, 'method="post"' in page) == (True, False)

    page = visit.page(f"{LIST}/{instance}/upgrade", tasks="ask = approve\r\n")
    assert "from version 1 to 2" in text_of(choose(visit, page, "Upgrade").text)
    moved = client.get_instance(instance)
    assert (moved.version, moved.task) == (2, "approve")

    client.cancel(instance)
    assert link(visit.page(f"{LIST}/{instance}"), "Move to another") is None
    assert choose(visit, page, "Upgrade").status_code == 409


def test_a_failure_is_retried_on_the_version_that_mends_it(client, visit, remote):
    broken = call(remote, "old", Reply(status=404), switch="end")
    instance = settled(client, start(client, "mended", broken))
    mended = call(remote, "new", switch="end") | {"id": "old"}
    client.put_definition({"name": "mended", "tasks": [mended]})
    page = follow(visit, visit.page(f"{LIST}/{instance}"), "Retry on version 2")
    assert choose(visit, page, "Upgrade and retry").ok
    assert client.wait(instance).status == "completed"
    assert choose(visit, page, "Upgrade and retry").status_code == 409
    assert [len(remote.calls(path)) for path in ("/old", "/new")] == [1, 1]
