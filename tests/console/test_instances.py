"""The list of instances, one instance's page, and the commands on it."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest

from stepwell_api.console import timeline
from stepwell_api.console.access import COOKIE, Visitor
from stepwell_api.console.views.instances import CHILDREN_PAGE_SIZE, LOG_PAGE_SIZE, PAGE_SIZE
from stepwell_engine.machine.log import LEVELS
from stepwell_engine.operations.progress import MAX_COUNTED_CHILDREN, PATH_ENTRIES
from stepwell_engine.operations.reading import LogEntry
from tests.support.console import ESCAPES, NASTY
from tests.support.forms import form_with
from tests.support.remote import Reply
from tests.support.waiting import wait_until

LIST = "/console/instances"
ASK = {"id": "ask", "action": {"type": "external"}, "switch": "end"}


def start(client, name, *tasks, value=None, labels=None, **definition):
    client.put_definition({"name": name, "tasks": list(tasks), **definition})
    return client.start(name, value, labels=labels).id


def fetch(url, action=None, **task):
    action = {"type": "fetch", "url": url} | (action or {})
    return {"id": "call", "action": action, "switch": "end"} | task


def settled(client, instance):
    client.wait(instance, timeout_s=60)
    return instance


def page_with(visit, instance, words, **query):
    def look():
        page = visit.page(f"{LIST}/{instance}", **query)
        return words in text_of(page) and page

    wait_until(look)
    # A page is made of several reads, and the first of those may have been too early.
    return wait_until(look)


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def section(page, id):
    return re.search(f'<section id="{id}".*?</section>', page, re.DOTALL)[0]


def rows(page, kind="instance"):
    return re.findall(f'<tr id="{kind}-([\\w-]+)"', page)


def link(page, words):
    found = re.search(f'href="([^"#]*)[^>]*>[^<]*{words}', page)
    return found and html.unescape(found[1])


def commands(page):
    return re.findall(r'<(?:form|a) id="(\w+)"', page)


def command(visit, instance, name, state=""):
    """Whether or not its page offers it."""
    csrf = Visitor(needs_token=False, key=visit.cookies[COOKIE]).csrf
    shown = re.search(r'state(?:" value="|=)([\w.]*)', visit.get(f"{LIST}/{instance}").text)
    fields = {"csrf": csrf, "state": shown[1] if shown else state}
    return visit.post(f"{LIST}/{instance}/{name}", data=fields)


def test_each_filter_keeps_what_it_names(client, visit, remote):
    waiting = start(client, "sieved", ASK, labels={"team": "a", "tier": "1"})
    url = remote.script("/gone", Reply(status=410))
    failed = settled(client, start(client, "sieved", fetch(url), labels={"team": "a"}))
    soon = datetime.now(UTC) + timedelta(hours=1)
    soon_ms = int(soon.timestamp() * 1000)
    for query, expected in [
        ({"status": "", "label": ""}, [failed, waiting]),
        ({"status": "failed"}, [failed]),
        ({"error_code": "http.410"}, [failed]),
        ({"label": ["team:a", "tier:1"]}, [waiting]),
        ({"version": 1}, [waiting]),
        ({"created_before": soon_ms}, [failed, waiting]),
        ({"created_after": soon_ms}, []),
        ({"updated_before": f"{soon:%Y-%m-%dT%H:%M}"}, [failed, waiting]),
        ({"updated_after": f"{soon:%Y-%m-%dT%H:%M}"}, []),
        ({"created_before": "1970-01-01T00:00"}, []),
    ]:
        assert rows(visit.page(LIST, process="sieved", **query)) == expected, query
    page = visit.page(LIST, process="nothing", created_after=1_800_000_000_250)
    assert "No instance matches" in page
    assert form_with(page, "process").fields["created_after"] == "2027-01-15T08:00:00.250"


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        ({"label": NASTY}, "label: must be key:value"),
        ({"status": "asleep"}, "status: must be one of"),
        ({"created_after": "yesterday"}, "created_after: must be like"),
        ({"created_after": "9" * 30}, "created_after: must be an integer"),
        ({"after": "garbled"}, "the cursor is garbled"),
    ],
)
def test_a_bad_filter_is_explained_beside_the_form(visit, query, fault):
    reply = visit.get(LIST, params={"process": "kept", **query})
    assert (reply.status_code, fault in text_of(reply.text)) == (400, True)
    assert form_with(reply.text, "process").fields["process"] == "kept"
    assert "<script>alert" not in reply.text


def test_the_list_is_paged_and_only_its_first_page_is_live(client, visit):
    made = [start(client, "many", ASK)] + [client.start("many").id for _ in range(PAGE_SIZE)]
    first = visit.page(LIST, process="many")
    second = visit.page(LIST + link(first, "Older"))
    assert rows(first) + rows(second) == made[::-1]
    assert ("data-live" in first, "data-live" in second) == (True, False)


def test_the_timeline_tells_of_requests_retries_and_routes(client, visit, remote):
    url = remote.script("/pay", Reply(status=503, body="busy"), Reply(status=402, json={"due": 5}))
    rules = [{"code": ["http.503"], "retry": {"attempts": 2, "delay": "10ms"}}, {"goto": "$mend"}]
    call = fetch(url, {"body": {"amount": 7}}, on_error=rules, switch="$skipped")
    others = [{"id": "mend", "switch": "end"}, {"id": "skipped", "switch": "end"}]
    page = visit.page(f"{LIST}/{settled(client, start(client, 'story', call, *others))}")
    story = [
        *(f"Called POST {url}", '"amount": 7', "Failed http.503", "busy", "retry 1 of 2 in"),
        *("Called", "Failed http.402", '"due": 5', "on to mend", "The instance completed"),
    ]
    assert re.search(".*".join(map(re.escape, story)), text_of(section(page, "timeline")))
    assert re.findall(r"<h3>(\w+)", section(page, "timeline")) == ["call", "mend"]
    assert re.search("call.*had an error.*mend.*done.*skipped.*not reached", text_of(page))
    assert 'class="edge error taken"' in page
    assert "data-live" not in page


def path_of(visit, instance):
    """The labels of the edges that were taken, and each node's state."""
    graph = section(visit.page(f"{LIST}/{instance}"), "path")
    taken = re.findall(r'class="label \w+ taken".*?<title>(.*?)</title>', graph, re.DOTALL)
    states = re.findall(r"<title>([\w ]+?)(?::.*)? \((.*)\)</title>", graph)
    return set(map(html.unescape, taken)), dict(states)


def stop(kind, code):
    return {kind: {"code": code, "message": "no"}}


@pytest.mark.parametrize("kind", ["raise", "panic"])
@pytest.mark.parametrize(
    ("status", "way", "state"),
    [(200, "self.status == 200", "done"), (402, "http.402", "had an error")],
)
def test_the_path_tells_an_arm_from_an_error_rule(client, visit, remote, kind, status, way, state):
    url = remote.script("/pay", Reply(status=500), Reply(status=status))
    arms = [{"case": "self.status == 200", **stop(kind, "no")}, {"goto": "end"}]
    call = fetch(url, switch=arms, on_error=[{"code": ["http.402"], **stop(kind, "no")}])
    instance = settled(client, start(client, "stops", call))
    assert path_of(visit, instance)[0] == set()
    command(visit, instance, "retry")
    taken, states = path_of(visit, settled(client, instance))
    assert (taken, states["call"]) == ({f"{way} → {kind} no"}, state)


def test_the_path_keeps_each_turn_of_a_loop_whatever_is_scrubbed(client, visit, remote):
    url = remote.script("/pay", Reply(status=500), Reply())
    arms = [{"case": "self.status == 201", "goto": "$mend"}, {"goto": "end"}]
    tasks = [
        fetch(url, switch=arms, on_error=[{"goto": "$mend"}]),
        {"id": "mend", "switch": "$call"},
    ]
    schema = {"type": "string", "secret": True}
    instance = settled(client, start(client, "turns", *tasks, value="end", input_schema=schema))
    assert path_of(visit, instance)[0] == {"any error → mend", "otherwise → end"}


def test_a_childs_panic_is_not_drawn_as_its_parents(client, visit):
    client.put_definition(
        {"name": "below", "tasks": [{"id": "a", "switch": [stop("panic", "no")]}]}
    )
    spawn = {"id": "spawn", "action": {"type": "child", "name": "below"}}
    root = settled(client, start(client, "above", spawn | {"switch": [stop("panic", "no")]}))
    assert path_of(visit, root)[1] == {
        "start": "done",
        "spawn": "failed",
        "panic no": "not reached",
    }


def test_every_event_of_the_log_has_its_own_words():
    entries = (LogEntry("2027-01-04T09:00:00Z", "", 0, "info", it) for it in LEVELS)
    chapters = timeline.tell(enumerate(entries))
    words = [line.words for chapter in chapters for line in chapter.lines]
    assert len(words) == len(LEVELS)
    assert not set(words) & set(LEVELS)


def test_a_long_loop_is_shown_a_page_at_a_time(client, visit):
    turns = 2 * PATH_ENTRIES + 50
    again = {"case": f"self.output < {turns}", "goto": "$turn"}
    loop = {"id": "turn", "output": "$: (self.previous ?? 0) + 1"}
    tasks = [loop | {"switch": [again, {"goto": "$last"}]}, {"id": "last", "switch": "end"}]
    path = f"{LIST}/{settled(client, start(client, 'loop', *tasks))}"
    end = visit.page(path)
    assert end.count('class="line ') == LOG_PAGE_SIZE
    assert ("The instance completed" in end, link(end, "Later")) == (True, None)
    assert "of a long log" in end
    assert "not reached" not in end

    earlier = visit.page(path + link(end, "Earlier"))
    assert "The instance completed" not in earlier
    assert section(visit.page(path + link(earlier, "Later")), "timeline") == section(
        end, "timeline"
    )
    beginning = visit.page(path + link(earlier, "To the start"))
    assert ("A worker took it up" in beginning, link(beginning, "Earlier")) == (True, None)
    assert "A worker took it up" not in visit.page(path + link(beginning, "Later"))


def test_the_commands_that_apply_are_offered_and_work(client, visit):
    instance = start(client, "commanded", ASK)
    page = page_with(visit, instance, "Waits for an answer at ask")
    assert link(page, "Open the task") == f"/console/inbox/{instance}"
    assert (commands(page), "data-live" in page) == (["supply", "pause", "cancel"], True)
    for name, status, offered in [
        ("pause", "paused", ["supply", "resume", "cancel"]),
        ("resume", "running", ["supply", "pause", "cancel"]),
        ("cancel", "cancelled", []),
    ]:
        assert commands(command(visit, instance, name).text) == offered
        assert client.get_instance(instance).status == status
    for name, reason in [
        ("pause", "No instance of this tree is running"),
        ("cancel", "had settled already"),
        ("retry", "only a failed instance"),
    ]:
        refused = command(visit, instance, name, "cancelled")
        assert (refused.status_code, reason in refused.text) == (409, True)
        assert "force" not in refused.text


def test_an_only_once_call_is_repeated_only_after_a_warning(client, visit, remote):
    url = remote.script("/charge", Reply(status=500), Reply())
    instance = settled(client, start(client, "once", fetch(url, only_once=True)))
    page = visit.page(f"{LIST}/{instance}")
    assert (commands(page), "data-live" in page) == (["supply", "retry", "abandon"], True)
    warning = command(visit, instance, "retry")
    assert (warning.status_code, "it is done a second time" in warning.text) == (409, True)
    assert warning.text.index("Supply the outcome") < warning.text.index("Retry with force")
    assert client.get_instance(instance).status == "failed"

    assert "Told to retry, with force" in form_with(warning.text, "csrf").send(visit).text
    assert client.wait(instance, timeout_s=60).status == "completed"
    assert len(remote.calls("/charge")) == 2


def fan_out(client, name, kinds, **action):
    arms = [
        {"case": "input == 'fail'", "panic": {"code": "broken", "message": "it broke"}},
        {"case": "input == 'wait'", "goto": "$ask"},
        {"goto": "end"},
    ]
    tasks = [{"id": "choose", "switch": arms}, ASK]
    client.put_definition({"name": "item", "input_schema": {"type": "string"}, "tasks": tasks})
    action |= {"type": "child_list", "name": "item", "over": "$: input"}
    schema = {"type": "array", "items": {"type": "string"}}
    fan = {"id": "fan", "action": action, "switch": "end"}
    return start(client, name, fan, value=kinds, input_schema=schema)


def test_children_are_counted_paged_filtered_and_lead_back(client, visit):
    root = fan_out(client, "tree", ["end"] * CHILDREN_PAGE_SIZE + ["wait", "fail"])
    path = f"{LIST}/{root}"
    page_with(visit, root, "Waits for an answer")
    page = page_with(visit, root, "all 12 unsettled 1 running 1 completed 10 failed 1")
    assert "11 of 12 settled" in page
    assert len(rows(page, "child")) == CHILDREN_PAGE_SIZE
    waiting, failed = rows(visit.page(path + link(page, "Next")), "child")
    assert rows(visit.page(path + link(page, "children that failed")), "child") == [failed]
    assert rows(visit.page(path + link(page, "unsettled")), "child") == [waiting]
    assert link(page, "Open the task") == f"/console/inbox/{waiting}"

    child = visit.page(f"{LIST}/{failed}")
    assert (commands(child), link(child, "its root")) == (["supply"], path)
    assert f"its root is {root}" in command(visit, failed, "retry").text

    # The root stays `failing` through both.
    assert commands(page) == ["retry", "pause", "cancel"]
    assert commands(command(visit, root, "pause").text) == ["retry", "resume", "cancel"]


def test_a_wide_instance_reads_all_its_children_only_when_asked(client, visit):
    width = MAX_COUNTED_CHILDREN + 1
    root = fan_out(client, "wide", ["wait"] * width, concurrency=1)
    page = page_with(visit, root, f"Waits for {width:,} of its children")
    assert f"0 of {width:,} settled" in page
    assert (len(rows(page, "child")), "Waits for a sibling" in page) == (CHILDREN_PAGE_SIZE, False)
    asked = text_of(visit.page(f"{LIST}/{root}{link(page, 'Count by status')}"))
    assert (f"running {width:,}" in asked, "Waits for a sibling" in asked) == (True, True)


def test_variables_are_shown_as_text(client, visit):
    schema = {"properties": {"note": {"type": "string", "default": "<b>unpaid"}}}
    instance = start(client, "with-variables", ASK, vars_schema=schema)
    page = visit.page(f"{LIST}/{instance}")
    assert client.get_instance(instance).vars == {"note": "<b>unpaid"}
    assert re.search("Variables .*<b>unpaid", text_of(page))
    assert "<b>unpaid" not in page


def test_secrets_are_masked(client, visit, remote):
    schema = {"type": "object", "properties": {"pin": {"type": "string", "secret": True}}}
    url = remote.script("/vault", Reply(status=403, echo=True))
    keep = {"id": "keep", "output": {"pin": "$: input.pin"}, "switch": "next"}
    call = fetch(url, {"body": {"pin": "$: input.pin"}, "query": {"pin": "$: input.pin"}})
    value = {"pin": "hunter2x"}
    instance = settled(client, start(client, "vault", keep, call, value=value, input_schema=schema))
    assert remote.calls("/vault")[0].json == value
    page = visit.page(f"{LIST}/{instance}")
    assert text_of(section(page, "values")).count('"pin": "***"') >= 2
    assert "pin=***" in page
    assert "hunter2x" not in page + visit.page(LIST, process="vault")


def test_names_labels_and_payloads_stay_text(client, visit, remote):
    url = remote.script("/nasty", Reply(status=500, body=NASTY + ESCAPES))
    call = fetch(url, {"body": NASTY + ESCAPES}, id=NASTY)
    client.put_definition({"name": NASTY, "tasks": [call]})
    spawn = {"id": "spawn", "action": {"type": "child", "name": NASTY}, "switch": "end"}
    root = settled(client, start(client, "nasty", spawn, labels={"note": NASTY}))
    (child,) = rows(visit.page(LIST, parent_id=root))
    for path, places in [
        (f"{LIST}?status=failed", ["instances"]),
        (f"{LIST}/{root}", ["facts", "children"]),
        (f"{LIST}/{child}", ["facts", "error", "timeline"]),
    ]:
        page = visit.page(path)
        assert not re.search("<script>alert|<img src=x|[\x1b\x07]", page)
        assert all(NASTY in text_of(section(page, place)) for place in places)


@pytest.mark.parametrize("id", ["nonsense", "00000000-0000-0000-0000-000000000000"])
def test_an_unknown_instance_is_not_found(visit, id):
    assert visit.get(f"{LIST}/{id}").status_code == 404
    assert command(visit, id, "pause").status_code == 404


def test_a_body_that_the_log_did_not_keep_still_has_its_size():
    meta = {"bytes": 70_000, "truncated": True}
    entry = LogEntry("2027-01-04T09:00:00Z", "", 0, "info", "action_started", meta=meta)
    (line,) = timeline.tell([(1, entry)])[0].lines
    assert (line.is_cut, line.true_bytes, line.kept_bytes) == (True, 70_000, 0)
