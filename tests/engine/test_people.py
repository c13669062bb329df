"""`assignee` and `exclude` on a real database."""

from itertools import product
from uuid import UUID

import pytest

from stepwell_engine.errors import Conflict, Forbidden
from stepwell_engine.machine.people import Audience, may_answer
from stepwell_engine.operations import external, inbox, lifecycle, reading, repairs, why
from stepwell_engine.operations.upgrade import CannotUpgrade, upgrade
from stepwell_engine.operations.waiting import claim_topics, topics_to_rouse
from stepwell_engine.pages import PageRequest
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.store.waits import TaskFilter, grant_query
from stepwell_schema.values import dumps, loads
from tests.support.upgrading import World, ask, process


def person(name, *groups, is_admin=False):
    return Principal(name, name, frozenset(groups), is_admin)


U1, U2, MEMBER = person("u1"), person("u2"), person("u3", "finance")
ADMIN, WORKER = person("u9", is_admin=True), Principal("desk")
CALLERS = [
    *(U1, U2, MEMBER, ADMIN, WORKER, EVERYONE),
    Principal("u1"),
    Principal("robot", groups=frozenset(["finance"])),
]


def define(rig, name="p", task="ask", **keys):
    action = dumps({"type": "external", "raises": {"no": None}} | keys)
    rig.define(f"""
        name: {name}
        input_schema: {{type: string}}
        tasks: [{{id: {task}, action: {action}, output: "$: self.actor", switch: end}}]
        output: "$: outputs.{task}"
    """)


def park(rig, name="p", input="u1", **keys):
    define(rig, name, **keys)
    [message] = rig.start(name, input)
    rig.work(message)
    return message


def listed(rig, keep):
    return external.list_tasks(rig.engine, keep, PageRequest(limit=100)).items


def claim(rig, caller):
    keep = TaskFilter(caller=caller)
    return external.claim(rig.engine, keep, worker_id="w", limit=100, lease_ms=60_000)


def output(rig, message):
    rig.settle()
    assert rig.stranded() == []
    return rig.get(message)["context"].get("output")


def logged(rig, event):
    rows = rig.sql("SELECT meta::text FROM stepwell.logs WHERE event = %s ORDER BY id", event)
    return [meta and loads(meta)["actor"] for (meta,) in rows]


def test_lists_claims_and_polls_agree_with_the_rule(rig):
    audiences = {}
    named = product(
        [None, (), ("u1",), ("u2", "finance")], [None, ("u1", "u9"), ("finance", "desk")]
    )
    for n, (assignee, exclude) in enumerate(named):
        keys = {"assignee": "$: null" if assignee == () else assignee, "exclude": exclude}
        park(rig, f"p{n}", **{key: names for key, names in keys.items() if names})
        audiences[f"p{n}"] = Audience(assignee, exclude)
    for caller in CALLERS:
        allowed = {name for name, audience in audiences.items() if may_answer(audience, caller)}
        assert {item.process for item in listed(rig, TaskFilter(caller=caller))} == allowed
        for name in ("p3", "p6", "p9"):
            topics = claim_topics(TaskFilter(process=name, caller=caller))
            assert bool(topics_to_rouse(rig.engine, topics)) == (name in allowed)
        claimed = claim(rig, caller)
        assert {item.process for item in claimed} == allowed
        for item in claimed:
            external.release(rig.engine, item.token, caller=caller)


@pytest.mark.parametrize(
    "outsider", [U2, WORKER, Principal("u1"), ADMIN, person("u9", "finance")], ids=str
)
def test_an_outsider_can_do_nothing_even_with_the_token_of_a_claim(rig, outsider):
    message = park(rig, assignee=["$: input", "finance"], exclude="u9")
    engine, id = rig.engine, message.instance_id
    [held] = claim(rig, U1)
    for attempt in (
        lambda: external.resolve(engine, held.token, caller=outsider),
        lambda: external.resolve(engine, f"{id}.1", caller=outsider),
        lambda: external.release(engine, held.token, caller=outsider),
        lambda: external.report_crash(engine, held.token, "x", caller=outsider),
        lambda: external.signal(engine, id, "ask", caller=outsider),
        lambda: repairs.supply(engine, UUID(id), "ask", reason="x", caller=outsider),
        lambda: inbox.get_waiting(engine, id, caller=outsider),
    ):
        with pytest.raises(Forbidden):
            attempt()
    for caller, knows in ((outsider, False), (U1, True)):
        renewal = external.renew(engine, [held.token], worker_id="w", lease_ms=9000, caller=caller)
        assert bool(renewal.renewed) == knows
        assert ("finance" in dumps(why.explain(engine, UUID(id), caller))) == knows
        assert ("finance" in dumps(reading.get_instance(engine, UUID(id), caller))) == knows
    external.resolve(engine, held.token, caller=U1)
    assert (output(rig, message), logged(rig, "extern_resolved")) == ("u1", ["u1"])


def test_a_person_cannot_answer_a_task_with_no_assignee_but_may_repair_it(rig):
    message = park(rig)
    with pytest.raises(Forbidden, match="no `assignee`"):
        external.signal(rig.engine, message.instance_id, "ask", caller=U1)
    error = external.Error("no", "no")
    external.resolve(rig.engine, f"{message.instance_id}.1", error=error, caller=WORKER)
    rig.settle()
    repairs.supply(rig.engine, UUID(message.instance_id), "ask", reason="x", caller=U1)
    assert output(rig, message) == "u1"
    assert logged(rig, "extern_failed") + logged(rig, "supplied_result") == ["desk", "u1"]


def test_early_signals_keep_their_senders(rig):
    define(rig, assignee="$: input")
    [message] = rig.start("p", "u1")
    for caller, key in ((U2, "k"), (MEMBER, None), (U1, None)):
        external.signal(rig.engine, message.instance_id, "ask", idempotency_key=key, caller=caller)
    with pytest.raises(Conflict, match="another person"):
        external.signal(rig.engine, message.instance_id, "ask", idempotency_key="k", caller=U1)
    assert (output(rig, message), logged(rig, "signal_dropped")) == ("u1", ["u2", "u3"])
    assert [len(inbox.latest_answers(rig.engine, one)) for one in (U1, U2)] == [1, 0]


@pytest.mark.parametrize(
    ("keys", "status"),
    [({}, "completed"), ({"assignee": "u1"}, "running"), ({"exclude": "u1"}, "running")],
)
def test_a_signal_with_no_known_sender_answers_only_a_task_that_is_open_to_all(rig, keys, status):
    define(rig, **keys)
    [message] = rig.start("p", "u1")
    external.signal(rig.engine, message.instance_id, "ask")
    rig.sql("UPDATE stepwell.signals SET answer = %s", '{"result":1}')
    assert (output(rig, message), rig.get(message)["status"]) == (None, status)


def test_a_link_answers_for_the_assignee_but_not_under_a_claim_or_an_exclude(rig):
    message = park(rig, assignee="u1")
    [held] = claim(rig, U1)
    with pytest.raises(Conflict, match="claimed"):
        inbox.answer_by_link(rig.engine, message.instance_id, 1)
    external.release(rig.engine, held.token)
    inbox.answer_by_link(rig.engine, message.instance_id, 1)
    assert output(rig, message) == "link"
    with pytest.raises(Forbidden):
        inbox.answer_by_link(rig.engine, park(rig, exclude="$: null").instance_id, 1)


def test_an_upgrade_reassigns_a_wait_once_no_claim_is_live(rig):
    message = park(rig, input="u2", assignee="u1")
    id = UUID(message.instance_id)
    [held] = claim(rig, U1)
    define(rig, assignee="u1", input=1)
    upgrade(rig.engine, id, version=2)
    define(rig, assignee="$: input")
    with pytest.raises(CannotUpgrade, match="is to be reassigned"):
        upgrade(rig.engine, id, version=3)
    external.release(rig.engine, held.token)
    upgrade(rig.engine, id, version=3)
    assert [len(listed(rig, TaskFilter(caller=one))) for one in (U1, U2)] == [0, 1]
    define(rig, assignee="${ 1 / (len(input) - 2) }")
    with pytest.raises(CannotUpgrade, match="cannot tell who may answer"):
        upgrade(rig.engine, id, version=4)
    define(rig)
    upgrade(rig.engine, id, version=5)
    assert [len(listed(rig, TaskFilter(caller=one))) for one in (U2, WORKER)] == [0, 1]


@pytest.mark.parametrize("releases", [True, False])
@pytest.mark.parametrize("senders", [[U1], [U1, U1, U2]])
def test_signals_behind_a_claim_are_judged_again_when_it_ends(rig, releases, senders):
    message = park(rig, assignee=["u1", "u2"])
    id = UUID(message.instance_id)
    [held] = claim(rig, U2)
    for sender in senders:
        assert external.signal(rig.engine, str(id), "ask", caller=sender).buffered
    lifecycle.pause(rig.engine, id)
    rig.advance_clock(seconds=61)
    define(rig, assignee="u2")
    upgrade(rig.engine, id, version=2)
    if releases:
        external.release(rig.engine, held.token, caller=U2)
    lifecycle.resume(rig.engine, id)
    assert output(rig, message) == ("u2" if U2 in senders else None)
    assert logged(rig, "signal_dropped") == ["u1"] * senders.count(U1)
    if U2 not in senders:
        assert len(claim(rig, U2)) == 1
        assert rig.sql("SELECT reclaimable FROM stepwell.waits") == [(True,)]


def test_a_claim_reads_only_the_indexes_of_the_tasks_that_it_may_take(rig):
    define(rig, "q")
    define(rig, assignee="$: input")
    rig.work(
        *rig.start("q", "", count=300), *rig.start("p", "u2", count=1000), *rig.start("p", "u1")
    )
    rig.sql("ANALYZE stepwell.instances, stepwell.waits")

    def plan(caller):
        keep = TaskFilter(caller=caller)
        params = keep.values() | {"worker": "w", "limit": 1, "lease_ms": 1}
        with rig.engine.database.connection() as connection:
            return str(connection.execute("EXPLAIN " + grant_query(keep), params).fetchall())

    indexes = ("waits_offered", "assigned_offered", "assigned_by_name", "Merge Append")
    assert [[name for name in indexes if name in plan(one)] for one in (WORKER, U1, ADMIN)] == [
        ["waits_offered"],
        ["assigned_by_name"],
        ["waits_offered", "assigned_offered", "Merge Append"],
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (" EXPENSE  appr ", ["expense-approval"]),
        ("expenseapproval", ["expense-approval"]),
        ("sign off", ["expense-approval", "Überweisung"]),
        ("überw", ["Überweisung"]),
        ("expense überw", []),
        ("%", []),
    ],
)
def test_a_search_forgives_case_spaces_and_partial_names(rig, text, found):
    park(rig, "expense-approval", task="sign_off", assignee="u1")
    park(rig, "Überweisung", task="sign_off")
    keep = inbox.searching(rig.engine, TaskFilter(), text)
    assert sorted(item.process for item in listed(rig, keep)) == found


def test_an_upgrade_reassigns_an_undo_by_the_values_that_were_saved_with_it():
    def version(assignee):
        undo = f"undo: {{action: {{type: external, assignee: {assignee}}}}}"
        return process(ask(switch="[{raise: {code: over, message: Over}}]", more=undo))

    world = World(version("u2"))
    world.signal("ask", by=ADMIN)
    assert world.instance.audience == Audience(("u2",))
    assert world.upgrade(version('"$: self.actor"')) == []
    assert world.instance.audience == Audience(("u9",))
