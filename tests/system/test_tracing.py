"""Traces through real servers, as a collector and the called services receive them."""

import subprocess
import sys
import threading
from contextlib import closing

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from stepwell import Client, Worker
from tests.support.api import Api
from tests.support.collector import PATH, Collector
from tests.support.machine import document
from tests.support.remote import Remote, Reply
from tests.support.rulesets import mapping, rule
from tests.support.stack import clean_environ, started_stack
from tests.support.waiting import wait_until

TRACE_ID = "a1" * 16
HEADERS = {"traceparent": f"00-{TRACE_ID}-{'b2' * 8}-01", "tracestate": "shop=7"}
SECRET, PAYLOAD = "planted-secret", "planted-payload"
ERROR = 2


@pytest.fixture(scope="module")
def collector():
    with closing(Remote()) as remote:
        yield Collector(remote)


@pytest.fixture(scope="module")
def exporting(databases, collector):
    config = {
        "STEPWELL_CONFIG_GLOBAL_KEY": SECRET,
        "STEPWELL_CONFIG_GLOBAL_HIDDEN_HOST": "localhost",
    }
    with started_stack(databases, collector.environ | config) as stack:
        yield stack


def define(stack, *texts):
    for text in texts:
        Api(stack).ok("PUT", "/definitions", document(text))


def run(stack, process, headers=HEADERS, **more):
    body = {"process": process, "wait_ms": 30_000, **more}
    return Api(stack).ok("POST", "/instances", body, headers=headers)


def calling(url):
    return f"{{name: p, tasks: [{{id: a, action: {{type: fetch, url: '{url}'}}, switch: end}}]}}"


def test_one_trace_spans_a_caller_a_restart_a_child_an_outside_worker_and_a_service(
    exporting, collector, remote
):
    define(
        exporting,
        f"""
        name: parcel
        tasks:
          - {{id: pack, action: {{type: external}}, switch: next}}
          - {{id: ship, action: {{type: fetch, url: "{remote.script("/ship")}"}}, switch: end}}
        """,
        """
        name: order
        tasks:
          - {id: nap, action: {type: delay, for: 1h}, switch: next}
          - {id: send, action: {type: child, name: parcel}, switch: end}
        """,
    )
    provider = TracerProvider(resource=Resource({"service.name": "shop"}), shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(collector.url)))
    tracer, api = provider.get_tracer("shop"), Api(exporting)
    with Client(exporting.url) as client:
        with tracer.start_as_current_span("checkout") as checkout:
            started = client.start("order")
        trace_id = f"{checkout.get_span_context().trace_id:032x}"

        wait_until(lambda: api.execute("SELECT 1 FROM stepwell.instances WHERE phase = 'delay'"))
        exporting.workers[-1].kill()
        api.execute("UPDATE stepwell.instances SET due_at = stepwell.now() WHERE phase = 'delay'")
        exporting.start_worker()

        worker, given = Worker(exporting.url), []

        @worker.task("parcel", "pack")
        def pack(task):
            with tracer.start_as_current_span("packing"):
                given.append(task.traceparent)
            worker.stop()

        worker.run()
        done = client.wait(started.id, timeout_s=30)
    assert (done.status, done.trace_id) == ("completed", trace_id)

    [call] = remote.calls("/ship")
    sent = TraceContextTextMapPropagator().extract({"traceparent": call.headers["traceparent"]})
    tracer.start_span("shipping", sent).end()

    wait_until(
        lambda: collector.named("child order/send") and collector.named("answer parcel/pack")
    )
    spans = {span.id: span for span in collector.spans() if span.trace_id == trace_id}
    tree = [
        (span.service, span.name, span.parent_id and spans[span.parent_id].name)
        for span in spans.values()
    ]
    assert sorted(tree) == [
        ("shop", "checkout", ""),
        ("shop", "packing", "external parcel/pack"),
        ("shop", "shipping", "fetch parcel/ship"),
        ("stepwell-api", "answer parcel/pack", "external parcel/pack"),
        ("stepwell-api", "start order", "checkout"),
        ("stepwell-worker", "child order/send", "start order"),
        ("stepwell-worker", "delay order/nap", "start order"),
        ("stepwell-worker", "external parcel/pack", "start parcel"),
        ("stepwell-worker", "fetch parcel/ship", "start parcel"),
        ("stepwell-worker", "start parcel", "child order/send"),
    ]
    assert given == [f"00-{trace_id}-{collector.named('external parcel/pack')[0].id}-03"]


def test_no_span_holds_a_secret_or_a_payload(exporting, collector, remote):
    host = remote.url().removeprefix("http://")
    port = host.partition(":")[2]
    echo = Reply(status=500, body=f"{SECRET} {PAYLOAD}", headers={"X-Echo": PAYLOAD})
    remote.script(f"/{SECRET}/{PAYLOAD}", echo)
    define(
        exporting,
        f"""
        name: leaky
        config_schema:
          type: object
          properties:
            key: {{type: string, secret: true}}
            hidden_host: {{type: string, secret: true}}
          required: [key, hidden_host]
        input_schema: {{type: object, properties: {{note: {{type: string}}}}, required: [note]}}
        tasks:
          - id: call
            action:
              type: fetch
              url: "http://me:${{ config.key }}@{host}/${{ config.key }}/${{ input.note }}"
              query: {{note: "$: input.note", key: "$: config.key"}}
              headers: {{X-Key: "$: config.key"}}
              body: "$: input"
            on_error: [{{goto: $hidden}}]
            switch: next
          - id: hidden
            action: {{type: fetch, url: "http://${{ config.hidden_host }}:{port}/"}}
            on_error: [{{goto: $odd}}]
            switch: next
          - id: odd
            action: {{type: fetch, method: "$: input.note", url: "{remote.url("/")}"}}
            on_error: [{{goto: $ask}}]
            switch: next
          - id: ask
            action: {{type: external, input: "$: input", raises: {{refused: null}}}}
            switch: end
        """,
    )
    api = Api(exporting)
    start = {"input": {"note": PAYLOAD}, "labels": {"a": PAYLOAD}, "idempotency_key": PAYLOAD}
    api.ok("POST", "/instances", {"process": "leaky", **start})
    asked = {"worker_id": PAYLOAD, "process": "leaky", "wait_ms": 30_000}
    [task] = api.ok("POST", "/external-tasks/claim", asked)["items"]
    error = {"code": "refused", "message": f"{SECRET} {PAYLOAD}"}
    api.ok("POST", "/external-tasks/resolve", {"token": task["token"], "error": error})

    wait_until(
        lambda: collector.named("external leaky/ask") and collector.named("answer leaky/ask")
    )
    assert len(remote.calls(f"/{SECRET}/{PAYLOAD}")) == 1
    [call], [hidden] = collector.named("fetch leaky/call"), collector.named("fetch leaky/hidden")
    assert call.message.status.code == ERROR
    assert {name: value for name, value in call.attributes.items() if "stepwell" not in name} == {
        "http.request.method": "POST",
        "server.address": "127.0.0.1",
        "server.port": int(port),
        "http.response.status_code": 500,
        "error.type": "http.500",
    }
    assert hidden.attributes["http.response.status_code"] == 404
    assert collector.named("fetch leaky/odd")[0].attributes["http.request.method"] == "_OTHER"
    exported = b"".join(collector.bodies()).lower()
    assert b"planted" not in exported and b"localhost" not in exported


def test_a_rules_action_has_a_span_with_its_code_and_none_of_its_data(exporting, collector):
    check = {"name": "validation", "input": {"rules": [{"logic": False, "message": PAYLOAD}]}}
    rules = {"fees": rule(mapping("data.fee", PAYLOAD)), "checks": rule(check)}
    rules["checks"]["tasks"][0]["halt_on"] = "failure"
    for name, one in rules.items():
        Api(exporting).ok("PUT", "/rulesets", {"name": name, "rules": [one]})
    define(
        exporting,
        f"""
        name: judge
        tasks:
          - id: fee
            action: {{type: rules, name: fees, input: {{data: {{note: {PAYLOAD}}}}}}}
            switch: next
          - {{id: check, action: {{type: rules, name: checks, input: {{data: {{}}}}}}, switch: end}}
        """,
    )
    instance = run(exporting, "judge")
    wait_until(lambda: collector.named("start judge") and collector.named("rules judge/check"))
    [start], [fee] = collector.named("start judge"), collector.named("rules judge/fee")
    [failed] = collector.named("rules judge/check")
    assert (fee.trace_id, fee.parent_id, failed.parent_id) == (TRACE_ID, start.id, start.id)
    assert fee.attributes == start.attributes | {"stepwell.task": "fee", "stepwell.attempt": 1}
    assert failed.attributes["error.type"] == instance["error_code"] == "rules.rejected"
    assert b"planted" not in b"".join(collector.bodies())


def test_a_collector_that_hangs_holds_up_no_step_and_a_stop_sends_the_last_spans(stack, remote):
    with closing(Remote()) as slow:
        hung, working = Collector(slow, Reply(hold=threading.Event())), Collector(remote)
        worker = stack.start_worker(
            hung.environ | {"OTEL_EXPORTER_OTLP_TIMEOUT": "3600"}, wait=False
        )
        late = {"OTEL_BSP_SCHEDULE_DELAY": "3600000", "OTEL_SERVICE_NAME": "front"}
        stack.start_api(working.environ | late)
        define(stack, calling(remote.script("/a")))
        assert run(stack, "p")["status"] == "completed"
        wait_until(lambda: slow.calls(PATH))
        assert run(stack, "p")["status"] == "completed"

        assert working.spans() == []
        worker.terminate()
        stack.api.terminate()
        assert (worker.wait(25), stack.api.wait(25)) == (0, 0)
    assert "the last spans are lost" in worker.output()
    assert [(span.service, span.name) for span in working.spans()] == [("front", "start p")] * 2


def test_with_no_exporter_every_kind_of_fetch_carries_the_trace(running_stack, remote):
    with closing(Remote()) as elsewhere:
        remote.script("/do", Reply(status=303, headers={"Location": elsewhere.script("/there")}))

        def fetch(path):
            return f"{{type: fetch, url: '{remote.script(path)}'}}"

        define(
            running_stack,
            f"{{name: c, tasks: [{{id: a, action: {fetch('/child')}, switch: end}}]}}",
            f"""
            name: everything
            tasks:
              - id: do
                action: {{type: fetch, url: "{remote.url("/do")}"}}
                undo: {{action: {fetch("/undo")}}}
                switch: next
              - id: own
                action: {{type: fetch, url: "{remote.script("/own")}", headers: {{TraceParent: x}}}}
                switch: next
              - {{id: child, action: {{type: child, name: c}}, switch: next}}
              - id: ask
                action: {{type: external}}
                notify: {{action: {fetch("/notify")}}}
                switch: end
            on_end: {{action: {fetch("/end")}}}
            """,
        )
        api = Api(running_stack)
        id = run(running_stack, "everything", wait_ms=0)["id"]
        wait_until(lambda: remote.calls("/notify"))
        [task] = api.ok("POST", "/external-tasks/claim", {"worker_id": "w"})["items"]
        api.ok("POST", "/external-tasks/release", {"token": task["token"]})
        api.send("POST", f"/instances/{id}/cancel").raise_for_status()
        wait_until(lambda: remote.calls("/end"))

        def carried(headers):
            return {name: headers.get(name) for name in HEADERS}

        assert carried(task) == HEADERS
        for path in ("/do", "/child", "/notify", "/undo", "/end"):
            assert carried(remote.calls(path)[0].headers) == HEADERS, path
        assert carried(remote.calls("/own")[0].headers) == {"traceparent": "x", "tracestate": None}
        assert carried(elsewhere.calls("/there")[0].headers) == dict.fromkeys(HEADERS)
    assert api.get(f"/instances/{id}")["trace_id"] == TRACE_ID
    assert TRACE_ID in api.request("GET", f"/console/instances/{id}").text


def test_an_invalid_header_starts_an_instance_with_no_trace(running_stack, remote):
    define(running_stack, calling(remote.script("/a")))
    instance = run(running_stack, "p", {"traceparent": "00-\xe9"})
    assert instance["status"] == "completed" and "trace_id" not in instance
    assert "traceparent" not in remote.calls("/a")[0].headers


def test_a_webhooks_start_continues_the_trace_of_its_request(running_stack, remote):
    define(running_stack, calling(remote.script("/a")))
    api, verify = Api(running_stack), {"scheme": "token", "header": "X-Key", "secret": "s" * 32}
    api.ok("PUT", "/webhooks", {"name": "shop", "verify": verify, "start": {"process": "p"}})
    started = api.ok("POST", "/hooks/shop", {}, headers=HEADERS | {"X-Key": "s" * 32})
    assert api.get(f"/instances/{started['instance_id']}")["trace_id"] == TRACE_ID


def test_servers_that_export_nothing_do_not_load_opentelemetry():
    script = (
        "import sys, stepwell_workers.__main__, stepwell_api.server, stepwell.cli\n"
        "with stepwell_api.server.span_exporter('api') as exporter:\n"
        "    print(exporter, 'opentelemetry' in sys.modules)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], env=clean_environ(), capture_output=True, text=True
    )
    assert ran.stdout == "None False\n", ran.stderr
