"""Hostile requests and instances, on one real API and one real worker that run under caps."""

import gzip
import random
import socketserver
import threading
from contextlib import suppress

import pytest

from tests.limits.capped import MIB, cap_family, family
from tests.support.api import Api
from tests.support.machine import document
from tests.support.remote import Reply
from tests.support.stack import started_stack
from tests.support.waiting import wait_until

DEEP = b"[" * 1_000_000 + b"]" * 1_000_000
EXPONENTS = b"[" + b"1e999," * 1_300_000 + b"0]"
# No automaton of a sane size can follow this pattern through random text.
COSTLY = {"type": "string", "pattern": "a[ab]{999}c"}
NOISE = "".join(random.Random(1).choices("ab", k=100_000)) * 70
END = {"id": "t", "switch": "end"}


@pytest.fixture(scope="module")
def running_stack(databases):
    """Not the shared one, since these tests cap its memory."""
    with started_stack(databases) as stack:
        yield stack


@pytest.fixture(scope="module")
def api(running_stack):
    """Afterwards the same processes must be running, and must have met no fault."""
    api = Api(running_stack)
    api.get("/instances")
    processes = [running_stack.api, *running_stack.workers]
    pids = list(map(cap_family, processes))
    yield api
    assert [process.poll() for process in processes] == [None, None]
    assert list(map(family, processes)) == pids
    assert "Traceback" not in running_stack.output()


@pytest.mark.parametrize(
    ("value", "words"),
    [(DEEP, "128 levels"), (b"1e999999999", "1000 digits"), (EXPONENTS, "numbers together")],
    ids=["deep", "a vast number", "many long numbers"],
)
def test_a_hostile_body_is_refused(api, value, words):
    body = b'{"process": "p", "input": %s}' % value
    headers = {"Content-Type": "application/json"}
    status, _, text = api.refusal("POST", "/instances", data=body, headers=headers)
    assert status == 400
    assert words in text


def test_a_hostile_definition_is_refused_and_fetches_nothing(api, remote):
    url = remote.script("/schema", Reply(json={}))
    for fields, words in [
        ({"output": "$: 1e999999999"}, "1,000 digits"),
        ({"input_schema": {"$ref": url}}, "$ref"),
        ({"input_schema": {"$id": remote.url("/"), "$schema": url, "$ref": "schema"}}, "$ref"),
        ({"input_schema": {"patternProperties": {r"(a+)+\1$": {}}}}, "invalid pattern"),
        ({"input_schema": {"pattern": "((a{1000}){1000}){1000}"}}, "invalid pattern"),
    ]:
        status, _, text = api.refusal("PUT", "/definitions", {"name": "p", "tasks": [END]} | fields)
        assert status == 400
        assert words in text
    assert remote.calls("/schema") == []


@pytest.mark.parametrize(
    ("schema", "value", "words"),
    [({"pattern": "^(a+)+$"}, "a" * MIB + "!", "must match"), (COSTLY, NOISE, "5000000 steps")],
    ids=["backtracking", "many states"],
)
def test_an_input_that_is_costly_to_match_is_refused(api, schema, value, words):
    api.ok("PUT", "/definitions", {"name": "picky", "input_schema": schema, "tasks": [END]})
    status, _, text = api.refusal("POST", "/instances", {"process": "picky", "input": value})
    assert status == 400
    assert words in text


@pytest.fixture
def drip():
    """Makes the URL of a service that sends the start of an answer, then a byte at a time."""
    done, servers = threading.Event(), []

    def serve(start):
        def answer(connection, *_):
            with suppress(OSError):
                serve.requests.append(connection.recv(4096))
                connection.sendall(start)
                while not done.wait(0.05):
                    connection.sendall(b"1")

        servers.append(server := socketserver.TCPServer(("127.0.0.1", 0), answer))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        return f"http://127.0.0.1:{server.server_address[1]}"

    serve.requests = []
    yield serve
    done.set()
    for server in servers:
        server.shutdown()
        server.server_close()


def fetching(url, schema=None, **task):
    action = {"type": "fetch", "url": url, "result_schema": schema or {}}
    return {"tasks": [END | {"action": action, "timeout": "10m"} | task]}


def looping(output):
    return {
        "tasks": [
            {
                "id": "t",
                "output": output,
                "switch": [{"case": "true", "goto": "$t"}, {"goto": "end"}],
            }
        ]
    }


def repeated(text, doublings):
    return (
        f"map([{repeated(text, doublings - 1)}], s => s + s)[0] ?? ''" if doublings else f"'{text}'"
    )


def hoarding():
    """Each output is stored by a step of its own, and never read again."""
    pause = {"type": "delay", "for": "1ms"}
    task = {"action": pause, "output": f"$: {repeated('x', 23)}", "switch": "next"}
    return {"tasks": [*({"id": f"t{n}"} | task for n in range(200)), END]}


def computing(expression):
    """`xs` is an array of 131,073 empty strings."""
    output = f"$: map([split({repeated(',', 17)}, ',')], xs => {expression})"
    return {"tasks": [END | {"output": output}]}


def poisons(remote, drip):
    """By name: the definition, and the code and words of the error that it must end with."""
    bomb = Reply(body=gzip.compress(b" " * 16 * MIB) * 256, headers={"Content-Encoding": "gzip"})
    ok = b"HTTP/1.1 200 OK\r\n"

    def served(name, body, schema=None):
        return fetching(remote.script(f"/{name}", Reply(body=body)), schema)

    def spawning(**action):
        return {"tasks": [END | {"action": action}]}

    wide = f"$: map(split({repeated(',', 17)}, ','), x => {{}})"
    expression = "engine.expression"
    return {
        "slow-headers": (fetching(drip(ok + b"A: "), timeout="5s"), "http.timeout", ""),
        "slow-body": (fetching(drip(ok + b"\r\n"), timeout="5s"), "http.timeout", ""),
        "deep": (served("deep", DEEP), "output.parse", "128 levels"),
        "number": (served("number", "1e999999999"), "output.parse", "1000 digits"),
        "numbers": (served("numbers", EXPONENTS), "output.parse", "numbers together"),
        "pattern": (served("pattern", f'"{NOISE}"', COSTLY), "output.invalid", "5000000 steps"),
        "gzip": (fetching(remote.script("/gzip", bomb)), "output.too_large", "over"),
        "squaring": (
            looping("$: (self.previous ?? 2) * (self.previous ?? 2)"),
            expression,
            "digits",
        ),
        "string": (
            looping("${ self.previous ?? 'x' }${ self.previous ?? 'x' }"),
            expression,
            "16 MiB",
        ),
        "array": (
            looping(f"$: flatten(map([1, 2], n => self.previous ?? [{repeated('x', 10)}]))"),
            expression,
            "16 MiB",
        ),
        "adding": (
            looping(f"$: (self.previous ?? '') + ({repeated('x', 21)})"),
            expression,
            "16 MiB",
        ),
        "hoarding": (hoarding(), expression, "64 MiB"),
        "quadratic": (computing("filter(xs, x => contains(xs, 'y'))"), expression, "units of work"),
        "wide": (spawning(type="child_list", name="wide", over=wide), "engine.spawn", "100000"),
    }


DESCENDING = """
name: descending
tasks:
  - {id: hold, action: {type: external}, switch: next}
  - {id: down, action: {type: child, name: endless}, switch: end}
"""
ENDLESS = "{name: endless, tasks: [{id: t, action: {type: child, name: endless}, switch: end}]}"


def test_poisonous_instances_end_with_named_errors_and_harm_no_other(api, remote, drip):
    def start(name, definition=None):
        if definition:
            api.ok("PUT", "/definitions", definition | {"name": name})
        return api.ok("POST", "/instances", {"process": name})["id"]

    def settled(instance_id):
        def read():
            instance = api.get(f"/instances/{instance_id}", wait_ms=10_000)
            return instance if instance["status"] not in ("running", "failing") else None

        return wait_until(read, timeout=180)

    release = threading.Event()
    payment = start(
        "pay", fetching(remote.script("/pay", Reply(json=1, hold=release)), only_once=True)
    )
    wait_until(lambda: remote.calls("/pay"))
    healthy = [start("healthy", fetching(remote.script("/ok", Reply(json=1)), only_once=True))]

    cases, started = poisons(remote, drip), {}
    for name, (definition, _, _) in cases.items():
        started[name] = start(name, definition)
        healthy.append(start("healthy"))
        # The drips go first, lest a busy worker time them out before they have connected.
        wait_until(lambda: len(drip.requests) >= min(len(started), 2))

    # It begins near the limit, to spare the test ten thousand levels.
    api.ok("PUT", "/definitions", document(ENDLESS))
    started["descending"] = root = start("descending", document(DESCENDING))
    cases["descending"] = None, "engine.spawn", "10000 deep"
    api.execute("UPDATE stepwell.instances SET depth = 9980 WHERE id = %s", [root])
    api.ok("POST", "/external-tasks/signal", {"instance_id": root, "task": "hold"})

    for name, (_, code, words) in cases.items():
        instance = settled(started[name])
        assert (name, instance["status"], instance["error_code"]) == (name, "failed", code)
        assert words in instance["error"]
    release.set()
    assert {settled(one)["status"] for one in [payment, *healthy]} == {"completed"}
    assert (len(remote.calls("/pay")), len(remote.calls("/ok"))) == (1, len(healthy))
    # A step that is taken over after a lapse logs `work_started` again.
    assert not api.execute(
        "SELECT instance_id FROM stepwell.logs WHERE event IN ('work_started', 'lease_lost') "
        "GROUP BY instance_id HAVING count(*) > 1"
    )
