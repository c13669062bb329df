"""The engine on a real database, with the test in the place of the workers and of Redis."""

from datetime import UTC, datetime, timedelta

from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Engine
from stepwell_engine.ids import new_id
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.state import Call
from stepwell_engine.operations import reading, registration, steps
from stepwell_engine.operations.start import prepare_start, start_instances
from stepwell_engine.store.audit import stranded_instances
from stepwell_engine.store.steps import ClaimRequest
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import dumps, loads
from tests.support.machine import document, response

LEASE_MS = 60_000
HORIZON_MS = 60_000


def as_json(record):
    """A record as a caller of the API reads it."""
    return loads(dumps(record))


def step_clock(connection, **span):
    """Move the clock that Stepwell reads in this database, forward or back."""
    [(offset,)] = connection.execute("SELECT stepwell.now() - statement_timestamp()")
    offset += timedelta(**span)
    connection.execute(f"""
        CREATE OR REPLACE FUNCTION stepwell.now() RETURNS timestamptz LANGUAGE sql STABLE
        AS $$ SELECT statement_timestamp() + interval '{offset.total_seconds():f} s' $$
    """)


class Outbox:
    def __init__(self):
        self.wake_ups, self.topics = [], []

    def wake(self, wake_ups):
        self.wake_ups += wake_ups

    def announce(self, topics):
        self.topics += topics

    def take(self):
        taken, self.wake_ups = self.wake_ups, []
        return taken


class Rig:
    def __init__(self, database):
        self.outbox = Outbox()
        self.engine = Engine(database, Catalog(database), self.outbox, {})

    def sql(self, query, *params):
        with self.engine.database.connection() as connection:
            cursor = connection.execute(query, params or None)
            return cursor.fetchall() if cursor.description else None

    def advance_clock(self, **span):
        with self.engine.database.connection() as connection:
            step_clock(connection, **span)

    def set_clock(self, moment):
        """It runs on from there."""
        [(now,)] = self.sql("SELECT stepwell.now()")
        self.advance_clock(seconds=(moment - now).total_seconds())

    def define(self, text):
        registration.put_definition(self.engine, document(text))

    def start(self, process="p", input=None, *, count=1):
        """The first message of each new instance."""
        starts = [prepare_start(self.engine, process, input=input) for _ in range(count)]
        start_instances(self.engine, starts)
        return self.outbox.take()

    def claim(self, *messages, take_expired=True, max_expiries=100, claim=None):
        requests = [
            ClaimRequest(m.instance_id, m.step, claim or new_id(), max_expiries) for m in messages
        ]
        bound = datetime(9000, 1, 1, tzinfo=UTC) if take_expired else None
        return steps.claim_steps(self.engine, requests, lease_ms=LEASE_MS, expired_before=bound)

    def decide(self, claim, answer=None):
        decision = steps.decide(self.engine, claim, Woken(claim.snapshot.instance.expiries))
        if isinstance(decision, Call):
            decision = steps.decide(self.engine, claim, answer or response())
        return decision

    def commit(self, *commits):
        answers = steps.commit_steps(self.engine, commits, horizon_ms=HORIZON_MS)
        return [
            steps.commit_sweeping_step(self.engine, commit, horizon_ms=HORIZON_MS)
            if answer is None
            else answer
            for commit, answer in zip(commits, answers, strict=True)
        ]

    def work(self, *messages, answer=None):
        """Run the messages as one group, and give the messages that follow."""
        assert all(self.commit(*[self.decide(claim, answer) for claim in self.claim(*messages)]))
        return self.outbox.take()

    def run_due(self):
        """Do as a worker does with whatever is due, racing callers and all."""
        due = "SELECT id::text, step FROM stepwell.instances WHERE due_at <= stepwell.now()"
        messages = [WakeUp(*row, "default", None, None) for row in self.sql(due)]
        claims = [claim for claim in self.claim(*messages) if isinstance(claim, steps.Claim)]
        for claim in claims:
            while not self.commit(self.decide(claim))[0]:
                claim = steps.reread(self.engine, claim)
        return len(messages)

    def settle(self):
        while self.run_due():
            pass
        self.outbox.take()

    def drain(self, *messages):
        while messages:
            messages = self.work(*messages)

    def get(self, message):
        return as_json(
            reading.get_instance(self.engine, reading.instance_uuid(message.instance_id))
        )

    def events(self, message):
        query = "SELECT event FROM stepwell.logs WHERE instance_id = %s ORDER BY time, id"
        return [event for (event,) in self.sql(query, message.instance_id)]

    def stranded(self):
        with self.engine.database.connection() as connection:
            return stranded_instances(connection)
