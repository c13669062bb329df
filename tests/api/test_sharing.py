"""Reads leave connections to others, and large bodies take turns."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from io import BytesIO

import gevent
import pytest
from gevent.event import Event

from stepwell_api import bodies
from stepwell_api.app import create_app
from stepwell_api.sharing import JoinedReads
from stepwell_api.waiters import Waiters
from stepwell_engine.engine import connect
from stepwell_engine.operations import start
from stepwell_engine.store import shares
from stepwell_schema.values import encode
from stepwell_workers.shared.broker import Broker
from tests.support.callers import NO_REDIS
from tests.support.waiting import wait_until

LARGE = encode({"process": "p", "input": "x" * 200_000})


@pytest.fixture
def app(rig, redis_url, monkeypatch):
    monkeypatch.setattr(bodies, "ARRIVING_BYTES", 3 * len(LARGE))
    monkeypatch.setattr(bodies, "WORKING_BYTES", 2 * len(LARGE))
    rig.define("{name: p, input_schema: {}, tasks: [{id: t, switch: end}]}")
    with closing(Waiters(Broker(redis_url, "test"), poll=lambda topics: [])) as waiters:
        yield create_app(rig.engine, waiters, broker=NO_REDIS, auth=False)


def start_small(app):
    return app.test_client().post("/api/instances", json={"process": "p"}).status_code


def test_reads_and_claims_that_hang_leave_a_connection_for_a_start(
    app, rig, database_url, monkeypatch
):
    def send(method, path, body=None):
        return app.test_client().open(path, method=method, json=body).status_code

    monkeypatch.setattr(shares, "MAX_WAIT_S", 0.1)
    requests = [
        ("GET", "/api/external-tasks"),
        ("GET", "/console/inbox"),
        ("POST", "/api/external-tasks/claim", {"worker_id": "w"}),
    ] * 4
    with ThreadPoolExecutor(12) as threads, connect(database_url) as gate, gate.transaction():
        gate.execute("LOCK stepwell.waits")
        sent = [threads.submit(send, *request) for request in requests]
        blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_until(lambda: gate.execute(blocked).fetchone() == (7,))
        wait_until(lambda: sum(one.done() for one in sent) == 5)
        assert (start_small(app), send("GET", "/api/healthz")) == (200, 200)
    assert sorted(one.result() for one in sent) == [200] * 7 + [503] * 5


class Sender(BytesIO):
    """A body whose last part waits for `go_on`. It is `stalled` once the server asks for that."""

    def __init__(self, go_on):
        super().__init__(LARGE)
        self.go_on, self.stalled = go_on, False

    def readinto(self, buffer):
        if self.tell() > 150_000:
            self.stalled = True
            self.go_on.wait()
        return super().readinto(buffer)


def post(app, sender, path="/api/instances"):
    return gevent.spawn(app.test_client().post, path, input_stream=sender)


@pytest.mark.parametrize(("path", "status"), [("/api/instances", 200), ("/console/sign-in", 403)])
def test_only_so_many_large_bodies_arrive_at_once_and_a_small_one_passes(app, path, status):
    go_on = Event()
    senders = [Sender(go_on) for _ in range(8)]
    posts = [post(app, sender, path) for sender in senders]
    gevent.idle()
    assert [sender.stalled for sender in senders] == [True] * 3 + [False] * 5
    assert start_small(app) == 200
    go_on.set()
    assert [one.get().status_code for one in posts] == [status] * 8


def test_only_so_many_large_bodies_are_worked_on_at_once(app, monkeypatch):
    go_on, working, prepare = Event(), [], start.prepare_start

    def prepare_slowly(*arguments, **options):
        working.append(1)
        go_on.wait()
        return prepare(*arguments, **options)

    monkeypatch.setattr(start, "prepare_start", prepare_slowly)
    posts = [post(app, BytesIO(LARGE)) for _ in range(6)]
    gevent.idle()
    assert len(working) == 2
    go_on.set()
    assert [one.get().status_code for one in posts] == [200] * 6


def test_a_start_that_waits_for_its_instance_holds_no_room(app, rig):
    body = encode({"process": "p", "input": "x" * 200_000, "wait_ms": 1})
    budget, free = app.extensions[bodies.EXTENSION].working, []
    watch = app.extensions["stepwell"].waiters.watch

    @contextmanager
    def noting(*topics, **options):
        with watch(*topics, **options) as watching:
            watching.wait = lambda wait=watching.wait: (free.append(budget._free_bytes), wait())
            yield watching

    app.extensions["stepwell"].waiters.watch = noting
    assert post(app, BytesIO(body)).get().status_code == 200
    assert set(free) == {budget.capacity_bytes}


def test_senders_that_stall_are_refused_and_their_room_goes_to_the_next(app, monkeypatch):
    monkeypatch.setattr(bodies, "GRACE_S", 0.05)
    stalling = [post(app, Sender(Event())) for _ in range(4)]
    assert post(app, BytesIO(LARGE)).get().status_code == 200
    assert {(one.get().status_code, one.get().json["error"]) for one in stalling} == {
        (400, "the body came at under 64 KiB a second")
    }


def test_a_body_that_finds_no_room_in_time_is_a_503(app, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_WAIT_S", 0.05)
    go_on = Event()
    holders = [post(app, Sender(go_on)) for _ in range(3)]
    assert post(app, BytesIO(LARGE)).get().status_code == 503
    monkeypatch.undo()
    go_on.set()
    assert [one.get().status_code for one in holders] == [200] * 3


def test_equal_reads_share_a_look_but_never_one_that_began_before_them():
    reads, go_on, looks = JoinedReads(), Event(), []

    def look():
        looks.append(number := len(looks) + 1)
        if number == 1:
            go_on.wait()
        return number

    first = gevent.spawn(reads.read, "tree", look)
    gevent.idle()
    later = [gevent.spawn(reads.read, "tree", look) for _ in range(11)]
    assert gevent.spawn(reads.read, "another", look).get() == 2
    go_on.set()
    assert (first.get(), [one.get() for one in later]) == (1, [3] * 11)
