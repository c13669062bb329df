"""Upgrades on real Postgres: what is stored, the preview, and races with steps and answers."""

from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict, Invalid, NotFound
from stepwell_engine.machine.http import NoResponse
from stepwell_engine.operations import external, lifecycle, registration, repairs, upgrade_preview
from stepwell_engine.operations.upgrade import CannotUpgrade, upgrade
from stepwell_engine.store import upgrades
from stepwell_engine.store.waits import TaskFilter
from stepwell_schema.values import loads
from tests.support.engine import as_json
from tests.support.machine import document, response
from tests.support.upgrading import ask, call, process, undo

TEXT, NUMBER = "result_schema: {type: string}", "result_schema: {type: integer}"
RESULT = "output: $:outputs.ask"


@pytest.fixture(autouse=True)
def audit(rig):
    yield
    assert rig.stranded() == []


def move(rig, message, version=2, **options):
    return upgrade(rig.engine, UUID(message.instance_id), version=version, **options)


def waiting(rig, *texts, input=None):
    """Store the versions, and run an instance of the first as far as it goes."""
    rig.define(texts[0])
    [root] = rig.start(input=input)
    rig.settle()
    for text in texts[1:]:
        rig.define(text)
    return root


def apply(rig, *texts, channel=None):
    registration.apply_batch(rig.engine, [*map(document, texts)], channel=channel)


def versions(rig, name):
    query = "SELECT version FROM stepwell.instances WHERE process = %s ORDER BY id"
    return [version for (version,) in rig.sql(query, name)]


def test_values_signals_undos_and_the_wait_are_stored_under_their_new_names(rig):
    def version(a, now, later, path):
        first = f"{{id: {a}, output: 1, {undo(path)}, switch: next}}"
        second = "{id: z, output: 2, switch: next}"
        return process(
            first, second, ask(now, "next"), ask(later, "next", action=TEXT), ask("last")
        )

    root = waiting(rig, version("a", "b", "c", "old"), version("x", "c", "b", "new"))
    external.signal(rig.engine, root.instance_id, "c", result="early")
    renames = {"a": "x", "b": "c", "c": "b"}
    assert move(rig, root, tasks=renames, actor="ops").instances == 1

    [task] = external.claim(
        rig.engine,
        TaskFilter(process="p", version=2, task="c"),
        worker_id="w",
        limit=5,
        lease_ms=1000,
    )
    assert task.token == f"{root.instance_id}.1.1"
    external.resolve(rig.engine, task.token)
    rig.settle()
    assert list(rig.get(root)["context"]["outputs"].items()) == [("x", 1), ("z", 2), ("b", "early")]
    assert rig.sql("SELECT task FROM stepwell.undos") == [("x.undo",)]
    [(meta,)] = rig.sql("SELECT meta FROM stepwell.logs WHERE event = 'inst_upgraded'")
    assert loads(meta) == {"from": 1, "to": 2, "tasks": renames, "instances": 1, "actor": "ops"}


def test_a_wait_that_keeps_its_task_is_offered_under_the_new_version(rig):
    move(rig, waiting(rig, process(ask()), process(ask())))
    assert rig.sql("SELECT version FROM stepwell.waits") == [(2,)]


def test_a_dry_run_a_refusal_and_a_second_upgrade_change_nothing(rig):
    root = waiting(rig, process(ask()), process(ask()), process(ask("other")))
    rows = "SELECT i::text, (SELECT count(*) FROM stepwell.logs) FROM stepwell.instances i"
    before = rig.sql(rows)
    assert move(rig, root, dry_run=True).upgraded
    assert not move(rig, root, 3, dry_run=True).upgraded
    with pytest.raises(CannotUpgrade, match='at "ask", version 3 has no task "ask"'):
        move(rig, root, 3)
    assert move(rig, root, 1).instances == 0
    assert rig.sql(rows) == before


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"version": 0}, Invalid, "either a version or a channel"),
        ({"channel": "latest"}, Invalid, "either a version or a channel"),
        ({"version": 3}, NotFound, "has no version 3"),
        ({"tasks": {"ask": "aks"}}, Invalid, 'no such task; did you mean "ask"'),
        ({"if_state": "paused.1"}, Conflict, "has changed since you saw it"),
    ],
)
def test_a_faulty_request_is_refused(rig, options, error, words):
    with pytest.raises(error, match=words):
        move(rig, waiting(rig, process(ask()), process(ask())), **options)


def test_descendants_move_to_their_pins_wherever_they_are_in_the_tree(rig):
    def family(mark):
        def child(name, switch, more=""):
            action = f"{{type: child_list, name: {name}, over: [1], {more}}}"
            return f"{{id: {name}, action: {action}, switch: {switch}}}"

        more = f"output: {mark}"
        return [
            process(f"{{id: a, {undo('una')}, switch: end}}", name="undoable", more=more),
            process(call("a", "end", undo("una")), name="risky", more=more),
            process(child("risky", "end", "join: settled"), name="done", more=more),
            process(ask(), name="live", more=more),
            process(child("done", "next"), child("undoable", "next"), child("live", "end")),
        ]

    apply(rig, *family("one"))
    [root] = messages = rig.start()
    while messages:
        messages = rig.work(*messages, answer=NoResponse("http.disconnected", "broke"))
    apply(rig, *family("two"), channel="next")
    apply(rig, *family("three"))
    assert move(rig, root, 0, channel="next").instances == 4
    found = {name: versions(rig, name) for name in ("p", "done", "risky", "undoable", "live")}
    assert found == {"p": [2], "done": [1], "risky": [2], "undoable": [2], "live": [2]}
    preview = upgrade_preview.preview_upgrade(rig.engine, "p", version=3)
    assert (preview.can_move, preview.cannot_move) == (1, 0)


@pytest.mark.parametrize(
    ("earlier", "status"),
    [(NoResponse("http.timeout", "no reply"), "failed"), (response(503), "cancelled")],
)
def test_an_earlier_attempt_holds_a_cancel_once_its_task_has_an_undo(rig, earlier, status):
    def version(more):
        rules = "on_error: [{retry: {attempts: 5, delay: 1s}}]"
        return process(call("before", more=rules), call("a", "end", f"{rules}, {more}"))

    rig.define(version(""))
    [root] = messages = rig.start()
    for answer in (NoResponse("http.timeout", "no reply"), response(), earlier, response(503)):
        rig.advance_clock(minutes=1)
        messages = rig.work(*messages, answer=answer)
    rig.define(version(undo("una")))
    move(rig, root)
    assert lifecycle.cancel(rig.engine, UUID(root.instance_id)).status == status


@pytest.mark.parametrize(("limit", "sizes"), [(1000, [3, 2]), (100, [1] * 5)])
def test_large_values_are_read_a_few_instances_at_a_time(rig, monkeypatch, limit, sizes):
    over = ", ".join(["x" * 400] * 4)
    spawn = f"{{id: s, action: {{type: child_list, name: kid, over: [{over}]}}, switch: end}}"
    apply(rig, process(ask(), name="kid", more="input_schema: {}"), process(spawn))
    [root] = rig.start()
    rig.settle()
    apply(rig, process(ask(), name="kid", more="input_schema: {}, output: new"), process(spawn))
    groups, read = [], upgrades.Reader._read
    monkeypatch.setattr(upgrades, "MAX_BYTES_READ", limit)
    monkeypatch.setattr(
        upgrades.Reader, "_read", lambda self, some: groups.append(len(some)) or read(self, some)
    )
    assert move(rig, root).instances == 5
    assert groups[-len(sizes) :] == sizes


# Retry


def test_a_retry_that_is_refused_leaves_the_version_alone(rig):
    once = process(call("a", "end", "only_once: true"))
    rig.define(once)
    [root] = rig.start()
    rig.work(root, answer=response(500))
    rig.define(once)
    with pytest.raises(Conflict, match="only_once"):
        repairs.retry(rig.engine, UUID(root.instance_id), version=2)
    assert versions(rig, "p") == [1]
    reply = repairs.retry(rig.engine, UUID(root.instance_id), force=True)
    assert as_json(reply) == {
        "retried": True,
        "newer_version": 2,
        "note": '"p" runs on version 1, and the newer version 2 is not used',
    }


# Races


def test_a_call_in_flight_is_a_problem_that_passes(rig):
    root = waiting(rig, process(ask(switch="next"), call("a"), ask("last")))
    external.signal(rig.engine, root.instance_id, "ask")
    [claim] = rig.claim(*rig.work(*rig.outbox.take()))
    rig.define(process(call("a"), ask("last")))
    assert [one.code for one in move(rig, root, dry_run=True).problems] == ["in_flight"]
    assert rig.commit(rig.decide(claim)) == [True]
    assert move(rig, root).upgraded


def interrupted(rig, old, new):
    """Move an instance whose worker stalled during its call. Returns it, and the late commit."""
    rig.define(process(call("a", "end", old)))
    [root] = rig.start()
    [claim] = rig.claim(root)
    late = rig.decide(claim)
    rig.define(process(call("a", "end", new)))
    rig.advance_clock(hours=1)
    assert move(rig, root).upgraded
    return root, late


@pytest.mark.parametrize(
    ("old", "ending"),
    [("only_once: true", ("failed", "only_once.interrupted")), ("", ("completed", None))],
)
def test_an_attempt_whose_lease_has_expired_moves_and_keeps_its_only_once(rig, old, ending):
    _, late = interrupted(rig, old, "on_error: [{retry: 3}]")
    assert rig.commit(late) == [False]
    rig.settle()
    assert rig.sql("SELECT status, error_code FROM stepwell.instances") == [ending]


@pytest.mark.parametrize(("old", "new"), [(undo("una"), undo("unb")), ("", undo("unb"))])
def test_a_cancel_right_after_such_a_move_is_held(rig, old, new):
    root, _ = interrupted(rig, old, new)
    assert lifecycle.cancel(rig.engine, UUID(root.instance_id)).status == "failed"


def test_a_step_that_the_old_version_decided_is_not_saved(rig):
    rig.define(process("{id: a, switch: end}", more="output: old"))
    [root] = rig.start()
    [claim] = rig.claim(root)
    decided = rig.decide(claim)
    rig.define(process("{id: a, pool: other, switch: end}", more="output: new"))
    move(rig, root)
    assert rig.commit(decided) == [False]
    [message] = rig.outbox.take()
    assert message.pool == "other"
    rig.work(message)
    assert rig.get(root)["context"]["output"] == "new"


@pytest.mark.parametrize("way", ["resolve", "signal"])
def test_an_answer_is_judged_again_if_the_version_changes_before_the_lock(rig, monkeypatch, way):
    root = waiting(rig, process(ask(action=TEXT)), process(ask(action=NUMBER)))
    conform = external.result_answer

    def conform_then_upgrade(*arguments):
        answer = conform(*arguments)
        move(rig, root)
        return answer

    monkeypatch.setattr(external, "result_answer", conform_then_upgrade)
    where = [f"{root.instance_id}.1"] if way == "resolve" else [root.instance_id, "ask"]
    with pytest.raises(Invalid, match="must be integer"):
        getattr(external, way)(rig.engine, *where, result="text")
    assert rig.get(root)["wait_state"] == "external"


def test_upgrades_answers_and_steps_at_once_never_mix_two_versions(rig):
    rig.define(process(ask(action=TEXT), more=RESULT))
    roots = rig.start(count=30)
    rig.settle()
    rig.define(process(ask(action=NUMBER), more=RESULT))

    def succeeds(act, refusal):
        try:
            act()
        except refusal:
            return False
        return True

    with ThreadPoolExecutor(3) as threads:
        for root in roots:
            token = f"{root.instance_id}.1"
            moved = threads.submit(succeeds, lambda r=root: move(rig, r), CannotUpgrade)
            answer = lambda t=token: external.resolve(rig.engine, t, result="text")  # noqa: E731
            answered = threads.submit(succeeds, answer, Invalid)
            threads.submit(rig.run_due).result()
            assert moved.result() != answered.result()
    rig.settle()
    endings = {(one["status"], one["version"]) for one in map(rig.get, roots)}
    assert endings <= {("completed", 1), ("running", 2)}


# The preview


def needing(key):
    return process(ask(), more=f"input_schema: {{required: [{key}]}}")


@pytest.fixture
def five(rig):
    """Live: three on version 1, one of which has `a`, and one on version 2."""
    rig.define(process(ask(), more="input_schema: {}"))
    roots = [*rig.start(input={"a": 1}), *rig.start(input={}, count=3)]
    rig.define(needing("a"))
    rig.start(input={"a": 1})
    rig.settle()
    lifecycle.cancel(rig.engine, UUID(roots[-1].instance_id))
    return roots


def test_a_preview_counts_the_versions_and_groups_the_problems(rig, five):
    assert as_json(upgrade_preview.preview_upgrade(rig.engine, "p", version=2)) == {
        "version": 2,
        "can_move": 1,
        "cannot_move": 2,
        "already_there": 1,
        "not_judged": 0,
        "problems": [
            {
                "task": "ask",
                "message": "version 2 does not accept the input: a: is required",
                "roots": 2,
                "example": min(one.instance_id for one in five[1:3]),
            }
        ],
        "live": {
            "versions": [
                {"version": 2, "instances": 1, "roots": 1},
                {"version": 1, "instances": 3, "roots": 3},
            ],
            "complete": True,
        },
    }


def test_a_preview_says_what_its_limits_left_out(rig, five, monkeypatch):
    monkeypatch.setattr(upgrade_preview, "MAX_JUDGED_ROOTS", 1)
    assert upgrade_preview.preview_upgrade(rig.engine, "p", version=2).not_judged == 2
    # The walk by process is cut short, but the one by status finds all four.
    monkeypatch.setattr(upgrade_preview, "MAX_WALKED", 5)
    assert upgrade_preview.live_versions(rig.engine, "p").complete
    monkeypatch.setattr(upgrade_preview, "MAX_WALKED", 2)
    assert not upgrade_preview.live_versions(rig.engine, "p").complete


def test_a_preview_judges_children_by_documents_that_are_not_stored(rig, monkeypatch):
    parent = process("{id: kids, action: {type: child_list, name: kid, over: [1, 2]}, switch: end}")
    apply(rig, process(ask(), name="kid"), parent)
    rig.start(count=2)
    rig.settle()
    drafts = [document(parent), document(process(ask("other"), name="kid"))]
    preview = upgrade_preview.preview_upgrade(rig.engine, "p", definitions=drafts)
    assert [(one.message, one.roots) for one in preview.problems] == [
        ('version 2 has no task "ask"', 2)
    ]
    assert rig.sql("SELECT max(version) FROM stepwell.definitions") == [(1,)]

    monkeypatch.setattr(upgrade_preview, "MAX_JUDGED_DESCENDANTS", 3)
    preview = upgrade_preview.preview_upgrade(rig.engine, "p", definitions=drafts[:1])
    assert (preview.can_move, preview.not_judged) == (1, 1)
