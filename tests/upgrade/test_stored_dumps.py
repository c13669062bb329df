"""This release must finish whatever an earlier one left in its database."""

import json
import re
from collections import defaultdict
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest

import stepwell
from stepwell.local.migrate import migrate
from stepwell.testing import load_tests
from stepwell_engine.errors import Conflict, SetupError
from stepwell_engine.operations import external, hold
from stepwell_engine.preflight import applied_revision
from stepwell_engine.store.database import Database
from stepwell_engine.store.waits import TaskFilter
from tests.support.engine import Rig, as_json
from tests.support.remote import Reply
from tests.support.stack import audited_stack
from tests.support.waiting import wait_until
from tests.upgrade import sagas

DUMPS = sorted(Path(__file__).with_name("dumps").glob("*.sql"))
V1, V1_BEFORE = "v1 paid", "v1 paid before"

# The status, the output or error code, and an event that the upgraded engine must add.
ENDINGS = {
    "ready": ("completed", V1, "action_succeeded"),
    "lapsed": ("completed", V1, "action_succeeded"),
    "lapsed-once": ("completed", "only_once.interrupted", "error_handled"),
    "backoff": ("completed", V1, "action_succeeded"),
    "took-the-turn": ("completed", "paid before", None),
    "rate-limit": ("completed", "paid", "action_succeeded"),
    "delay": ("completed", ["noted delay", "paid"], "action_succeeded"),
    "rules": ("completed", {"points": 1}, "action_succeeded"),
    "completed": ("completed", V1_BEFORE, None),
    "raised": ("raised", "declined", None),
    "failed": ("completed", V1, "inst_retried"),
    "pausing": ("completed", V1, "inst_resumed"),
    "paused": ("completed", V1, "inst_resumed"),
    "cancelling": ("cancelled", None, "inst_cancelled"),
    "cancelled": ("cancelled", None, None),
    "unspawned": ("completed", [V1, V1], "child_spawned"),
    "window": ("completed", [V1, V1], "child_collected"),
    "collecting": ("completed", [V1_BEFORE, V1_BEFORE], "child_collected"),
    "failing": ("failed", "http.400", "inst_settled"),
    "claimed": ("completed", "by its holder", "extern_resolved"),
    "signal-behind-claim": ("completed", "signalled", "extern_resolved"),
    "answered": ("completed", "answered before", "inst_completed"),
    "claimed-once": ("completed", "external.lost", "extern_lost"),
    "unclaimed": ("completed", "by a new claim", "extern_resolved"),
    "deadline-passed": ("completed", "external.timeout", "extern_timeout"),
    "deadline-ahead": ("completed", "in time", "extern_resolved"),
    "early-signals": ("completed", "first", "extern_resolved"),
}
CALLED_ONCE = [
    *("ready", "lapsed", "backoff", "rate-limit", "delay", "failed", "pausing", "paused"),
    *("unspawned-1", "unspawned-2", "window-1", "window-2", "failing-2", "stable", "latest"),
]
NEVER_CALLED = [
    *("lapsed-once", "took-the-turn", "completed", "raised", "cancelling", "cancelled"),
    *("collecting-1", "collecting-2", "failing-1"),
]

SCHEMA = """
    SELECT concat_ws(' ', table_name, column_name, udt_name, collation_name, is_nullable,
        column_default, identity_generation)
    FROM information_schema.columns WHERE table_schema = 'stepwell'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'stepwell'
    UNION SELECT conrelid::regclass || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = 'stepwell'::regnamespace
    UNION SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'stepwell'::regnamespace
"""


@pytest.fixture(params=DUMPS, ids=lambda path: path.stem)
def dump(request):
    return request.param


@pytest.fixture
def old_url(databases, dump):
    with databases.postgres(migrated=False) as url:
        with psycopg.connect(url) as connection:
            connection.execute(dump.read_text(encoding="utf-8"))
        yield url


def rows(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchall()


def test_the_first_dump_is_still_there():
    assert DUMPS[0].name == "0001.sql"


@pytest.mark.parametrize("column", ["status", "phase"])
def test_a_dump_has_every_state_that_its_schema_allows(old_url, column):
    [(check,)] = rows(
        old_url,
        f"SELECT pg_get_constraintdef(oid) FROM pg_constraint"
        f" WHERE conname = 'instances_{column}_check'",
    )
    stored = {value for (value,) in rows(old_url, f"SELECT {column} FROM stepwell.instances")}
    assert stored == set(re.findall(r"'(\w+)'", check))


def test_a_migrated_dump_has_the_schema_of_a_new_database(old_url, database_url):
    migrate(old_url)
    assert set(rows(old_url, SCHEMA)) == set(rows(database_url, SCHEMA)), (
        "Change a released schema by a new migration. "
        "For one that is not released, run: python -m tests.upgrade.make_dump"
    )


@pytest.mark.parametrize("dump", DUMPS[:1], ids=["0001"])
def test_stored_children_and_schedules_learn_whose_they_are(old_url):
    request = json.dumps({"process": "a\\u0000", "input": "\x00"})
    with psycopg.connect(old_url) as connection:
        insert = "INSERT INTO stepwell.schedules (name, request, version) VALUES ('nul', %s, 1)"
        connection.execute(insert, [request])
    migrate(old_url)

    children = """
        SELECT coalesce(i.root_process, i.process) = root.process,
            w.instance_id IS NULL OR w.root_process IS NOT DISTINCT FROM i.root_process
        FROM stepwell.instances i JOIN stepwell.instances root ON root.id = i.root_id
            LEFT JOIN stepwell.waits w ON w.instance_id = i.id
        WHERE i.process <> root.process
    """
    assert set(rows(old_url, children)) == {(True, True)}
    for process, request in rows(old_url, "SELECT process, request FROM stepwell.schedules"):
        assert process == json.loads(request)["process"]


@pytest.mark.parametrize("dump", DUMPS[:1], ids=["0001"])
def test_the_waits_are_not_moved_under_a_live_worker(old_url):
    schema = set(rows(old_url, SCHEMA))
    rows(
        old_url,
        """INSERT INTO stepwell.workers (id, name, pools, slots, stopping)
        VALUES (gen_random_uuid(), 'old', '{default}', 1, true) RETURNING id""",
    )
    with pytest.raises(SetupError, match=r"previous release are still running\. Stop them"):
        migrate(old_url)
    assert (applied_revision(old_url), set(rows(old_url, SCHEMA))) == ("0001", schema)

    rows(old_url, "UPDATE stepwell.workers SET seen_at = now() - interval '11 s' RETURNING id")
    assert migrate(old_url)


@pytest.mark.parametrize("dump", DUMPS[:1], ids=["0001"])
def test_claim_tokens_from_before_the_upgrade_keep_their_meaning(dump, old_url):
    held = json.loads(dump.with_suffix(".json").read_text())
    ids, claims = held["ids"], held["claims"]
    # The first release cancelled an instance in this way, and left its phase and its claim.
    rows(
        old_url,
        f"""UPDATE stepwell.instances SET status = 'cancelled', due_at = NULL, expected_at = NULL
        WHERE id IN ('{ids["claimed-once"]}', '{ids["unclaimed"]}') RETURNING id""",
    )
    migrate(old_url)
    with closing(Database(old_url)) as database:
        rig = Rig(database)
        assert rig.stranded() == []
        lists = as_json(
            external.renew(rig.engine, [*claims.values()], worker_id="desk", lease_ms=60_000)
        )
        assert lists == {
            "renewed": [claims["claimed"], claims["signal-behind-claim"]],
            "cancelled": [claims["claimed-once"]],
            "lost": [],
            "renew_before_ms": 20_000,
        }
        for token in claims.values():
            external.release(rig.engine, token)

        keep = TaskFilter(process="ask")
        [task] = as_json(
            external.claim(rig.engine, keep, worker_id="desk", limit=10, lease_ms=60_000)
        )
        assert task["token"] == f"{ids['claimed']}.1.2"
        with pytest.raises(Conflict, match="released or replaced"):
            external.resolve(rig.engine, claims["claimed"], result="late")


def test_everything_in_a_dump_is_finished_after_an_upgrade(
    dump, old_url, redis_url, remote, tmp_path
):
    held = json.loads(dump.with_suffix(".json").read_text())
    ids, old_events = held["ids"], defaultdict(list)
    for instance_id, event in rows(
        old_url, "SELECT instance_id::text, event FROM stepwell.logs ORDER BY time, id"
    ):
        old_events[instance_id].append(event)
    for ref in CALLED_ONCE:
        remote.script(f"/{ref}", Reply(json="paid"))
    sagas.script(remote)

    migrate(old_url)
    with closing(Database(old_url)) as database:
        # The first schema has no mark by which to notice that it was loaded from a dump.
        assert hold.read_state(database).on_hold == (dump.stem != "0001")
        hold.lift_hold(database)

    settings = {
        "GENROC_GLOBAL_BANK": remote.url(),
        "STEPWELL_AUTH": "true",
        "STEPWELL_LEASE_MS": "4000",
        "STEPWELL_PUBLIC_URL": sagas.PUBLIC_URL,
    }
    with (
        audited_stack(database_url=old_url, redis_url=redis_url) as stack,
        stepwell.Client(stack.url, token=held["api_token"]) as client,
    ):
        stack.start_api(settings)
        answer_questions(client, ids, held["claims"])
        stack.start_worker(settings)
        client.retry(ids["failed"])
        for case in ("paused", "pausing"):
            wait_until(lambda case=case: client.get_instance(ids[case]).status == "paused", 60)
            assert remote.calls(f"/{case}") == []
            client.resume(ids[case])

        for case, instance_id in ids.items():
            check_ending(client, case, instance_id, old_events[instance_id])
        if dump.stem != "0001":
            sagas.finish(held["sagas"], client, stack.url, remote)
        check_exports(client, ids, tmp_path)
        check_registry(client, ids)
        assert [one.id for one in client.list_instances() if not one.settled] == []
        with pytest.raises(stepwell.StepwellError) as refusal:
            stepwell.Client(stack.url, token="x" * 40).list_tokens()
        assert refusal.value.status == 401

    assert ids.keys() == ENDINGS.keys()
    body = {"amount": Decimal("10.50"), "pin": "pin-4711"}
    calls = {ref: [c.json for c in remote.calls(f"/{ref}")] for ref in CALLED_ONCE + NEVER_CALLED}
    assert calls == {ref: [body] for ref in CALLED_ONCE} | {ref: [] for ref in NEVER_CALLED}


def answer_questions(client, ids, claims):
    client.resolve(claims["claimed"], "by its holder")
    for task in client.list_tasks(process="ask-until"):
        if task.token.startswith(ids["deadline-ahead"]):
            assert task.deadline.year == 2250
            client.resolve(task.token, "in time")
    [task] = client.claim("new-desk", process="ask", limit=10)
    assert task.input == {"about": "ž\x00" * 1000}
    client.resolve(task.token, "by a new claim")


def check_ending(client, case, instance_id, old_events):
    status, value, added = ENDINGS[case]
    instance = client.wait(instance_id, timeout_s=60)
    assert (instance.status, instance.error_code or instance.output) == (status, value), case
    assert [one.id for one in client.list_instances(labels={"case": case})] == [instance_id]

    entries = list(client.list_logs(instance_id))
    events = [entry.event for entry in entries]
    assert events[: len(old_events)] == old_events, case
    new_events = events[len(old_events) :]
    assert (added in new_events) if added else (new_events == []), (case, new_events)
    if instance.process.startswith("pay"):
        assert instance.input["pin"] == "***"
        assert "pin-4711" not in repr([entry.raw for entry in entries])


def check_exports(client, ids, folder):
    exports = {case: client.export(instance_id) for case, instance_id in ids.items()}
    assert {case: one.difference for case, one in exports.items() if not one.passes} == {}
    assert "pin-4711" not in repr([one.files[0] for one in exports.values()])
    for case in ("completed", "raised", "cancelled", "failing", "rules", "claimed"):
        (test,) = load_tests(exports[case].save(folder))
        assert test.run().status == ENDINGS[case][0]


def check_registry(client, ids):
    for channel, output in (("stable", V1), ("latest", "v2 paid")):
        started = client.start("pay", {"ref": channel}, channel=channel)
        assert client.wait(started.id, timeout_s=60).output == output
    assert client.evaluate("points").data == {"points": 2}

    again = client.start(
        "pay", {"ref": "completed"}, labels={"case": "completed"}, idempotency_key="order-7"
    )
    assert (again.id, again.replayed) == (ids["completed"], True)

    scheduled = wait_until(lambda: client.get_schedule("yearly").last_instance)
    assert client.wait(scheduled, timeout_s=60).output == {"points": 1}
