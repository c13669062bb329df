"""Parks instances in every state, and stores the database as dumps/REVISION.sql.

Beside it, REVISION.json has what callers were given and still hold: ids and tokens.
"""

import json
import re
import subprocess
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from stepwell.documents import read_file
from stepwell.local.migrate import migrate
from stepwell.local.programs import find_postgres
from stepwell.local.servers import private_servers
from stepwell_engine.ids import new_id
from stepwell_engine.machine.events import Woken
from stepwell_engine.operations import (
    channels,
    external,
    lifecycle,
    registration,
    rulesets,
    schedules,
    steps,
    tokens,
)
from stepwell_engine.operations.rate_limits import take_turns
from stepwell_engine.operations.start import StartRequest, start_or_replay
from stepwell_engine.settings import SeedToken
from stepwell_engine.store.database import Database
from stepwell_engine.store.waits import TaskFilter
from stepwell_migrations import head_revision
from tests.support.engine import Rig, as_json
from tests.support.machine import response
from tests.support.rulesets import mapping, rule
from tests.upgrade import sagas

HERE = Path(__file__).parent
# So long ago that every timer and lease has run out, whenever the dump is opened.
THEN = datetime(2024, 6, 3, 9, tzinfo=UTC)
PAID = response(json="paid before")
API_TOKEN = "made-up-token-for-the-upgrade-test"


class Parker:
    def __init__(self, rig):
        self.rig, self.engine = rig, rig.engine
        self.ids, self.claims = {}, {}

    def start(self, case, process, input, **options):
        """Gives its first message."""
        self.rig.outbox.take()
        request = StartRequest(process=process, input=input, labels={"case": case}, **options)
        self.ids[case] = as_json(start_or_replay(self.engine, request, instance_id=new_id()))["id"]
        [message] = self.rig.outbox.take()
        return message

    def payment(self, case, process="pay", **options):
        return self.start(case, process, {"ref": case}, **options)

    def batch(self, case, *, width):
        payments = [{"ref": f"{case}-{number}"} for number in (1, 2)]
        return self.start(case, "batch", {"payments": payments, "width": width})

    def question(self, case, process="ask", input=None):
        self.rig.work(self.start(case, process, input))

    def claimed_question(self, case, process="ask"):
        self.question(case, process)
        [task] = as_json(
            external.claim(
                self.engine, TaskFilter(process=process), worker_id="desk", limit=1, lease_ms=30_000
            )
        )
        assert task["token"].startswith(self.ids[case])
        self.claims[case] = task["token"]

    def ask_for_turn(self, message):
        [claim] = self.rig.claim(message)
        call = steps.decide(self.engine, claim, Woken(0))
        [deferred] = take_turns(self.engine, [call.turn_request])
        self.rig.commit(steps.decide(self.engine, claim, deferred or PAID))

    def command(self, operation, case):
        operation(self.engine, UUID(self.ids[case]))


def park_calls(parker):
    rig, payment = parker.rig, parker.payment
    payment("ready")
    rig.claim(payment("lapsed"), payment("lapsed-once", "pay-once"))
    rig.work(payment("backoff"), answer=response(503))
    for case in ("took-the-turn", "rate-limit"):
        parker.ask_for_turn(payment(case, "pay-paced"))
    rig.work(payment("delay", "pay-later"))
    parker.start("rules", "score", None)

    rig.work(payment("completed", idempotency_key="order-7"), answer=PAID)
    rig.work(payment("raised"), answer=response(402))
    rig.work(payment("failed"), answer=response(400))

    rig.claim(payment("pausing"), payment("cancelling"))
    payment("paused")
    payment("cancelled")
    for case in ("pausing", "paused"):
        parker.command(lifecycle.pause, case)
    for case in ("cancelling", "cancelled"):
        parker.command(lifecycle.cancel, case)


def park_trees(parker):
    rig = parker.rig
    parker.batch("unspawned", width=2)
    rig.work(parker.batch("window", width=1))
    rig.work(*rig.work(parker.batch("collecting", width=2)), answer=PAID)
    children = rig.work(parker.batch("failing", width=2))
    [first] = [one for one in children if rig.get(one)["context"]["input"]["ref"] == "failing-1"]
    rig.work(first, answer=response(400))


def park_questions(parker):
    engine, ids = parker.engine, parker.ids
    for case in ("claimed", "signal-behind-claim", "answered"):
        parker.claimed_question(case)
    parker.claimed_question("claimed-once", "ask-once")
    external.signal(engine, ids["signal-behind-claim"], "ask", result="signalled")
    external.resolve(engine, parker.claims.pop("answered"), result="answered before")

    parker.question("unclaimed", input="ž\x00" * 1000)
    for case, year in (("deadline-passed", 2025), ("deadline-ahead", 2250)):
        parker.question(case, "ask-until", int(THEN.replace(year=year).timestamp() * 1000))
    parker.start("early-signals", "ask", None)
    for result in ("first", "second"):
        external.signal(engine, ids["early-signals"], "ask", result=result)


def fill(rig):
    engine, parker = rig.engine, Parker(rig)
    engine.environ["GENROC_GLOBAL_BANK"] = "http://bank.invalid"
    [processes] = (document.value for document in read_file(HERE / "processes.yaml"))
    rulesets.put_ruleset(engine, name="points", rules=[rule(mapping("data.points", 1))])
    registration.apply_batch(engine, processes)
    channels.set_channel(engine, "pay", "stable", 1)
    yearly = schedules.Schedule(name="yearly", process="score", cron="0 0 1 1 *", tz="Asia/Tokyo")
    schedules.put_schedule(engine, yearly)

    park_calls(parker)
    park_trees(parker)
    park_questions(parker)
    held_for_sagas = sagas.park(rig)

    # Newer versions, which nothing that is pinned may take up.
    rulesets.put_ruleset(engine, name="points", rules=[rule(mapping("data.points", 2))])
    registration.put_definition(engine, processes[0] | {"output": "v2 ${ outputs.send }"})
    assert rig.stranded() == []
    return {"ids": parker.ids, "claims": parker.claims, "sagas": held_for_sagas}


def plain_sql(database_url):
    """Without psql's own commands, or settings that only some versions of Postgres have."""
    options = ["--schema=stepwell", "--inserts", "--no-owner", "--no-privileges", "--encoding=UTF8"]
    command = [find_postgres() / "pg_dump", *options, database_url]
    dump = subprocess.check_output(command, encoding="utf-8")
    return re.sub(r"(?m)^(--.*|\\(un)?restrict .*|SET .*|)\n", "", dump)


def main():
    with tempfile.TemporaryDirectory() as folder, private_servers(Path(folder)) as servers:
        url = servers.database_url()
        migrate(url)
        with closing(Database(url)) as database:
            rig = Rig(database)
            [(real_clock,)] = rig.sql("SELECT pg_get_functiondef('stepwell.now'::regproc)")
            rig.set_clock(THEN)
            seed = SeedToken(label="ops", perms=("admin",), token=API_TOKEN)
            tokens.store_seed_tokens(url, [seed])
            held = fill(rig) | {"api_token": API_TOKEN}
            rig.sql(real_clock)
        dump = HERE / "dumps" / f"{head_revision()}.sql"
        dump.write_text(plain_sql(url), encoding="utf-8")
        dump.with_suffix(".json").write_text(json.dumps(held, indent=2) + "\n")
        print(f"Wrote {dump}")


if __name__ == "__main__":
    main()
