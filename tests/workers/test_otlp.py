"""What the `OTEL_*` variables do to the export of spans."""

import logging
import subprocess
import sys

import pytest

from stepwell_engine.machine.traces import Trace
from stepwell_engine.tracing import Span
from stepwell_workers.shared.tracing import is_asked_for, span_exporter
from tests.support.collector import Collector
from tests.support.remote import Reply
from tests.support.waiting import wait_until

TRACE = Trace("a1" * 16, "b2" * 8, 1, "shop=7")
ENDPOINT = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:4318"}


@pytest.mark.parametrize(
    ("environ", "exports", "warning"),
    [
        ({}, False, ""),
        ({"OTEL_SERVICE_NAME": "a", "OTEL_EXPORTER_OTLP_ENDPOINT": ""}, False, ""),
        (ENDPOINT, True, ""),
        ({"OTEL_TRACES_EXPORTER": "console, otlp"}, True, ""),
        (ENDPOINT | {"OTEL_SDK_DISABLED": "True"}, False, ""),
        (ENDPOINT | {"OTEL_TRACES_EXPORTER": "none"}, False, ""),
        (ENDPOINT | {"OTEL_TRACES_EXPORTER": "zipkin"}, False, "to otlp"),
        (ENDPOINT | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, False, "to http/protobuf"),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "127.0.0.1:4318"}, False, "with http://"),
    ],
)
def test_which_variables_turn_the_export_on(environ, exports, warning, caplog):
    assert is_asked_for(environ) is exports
    assert warning in caplog.text and bool(caplog.text) == bool(warning)


@pytest.fixture
def collector(remote, monkeypatch):
    collector = Collector(remote)
    for name, value in collector.environ.items():
        monkeypatch.setenv(name, value)
    return collector


def test_a_span_arrives_with_its_state_link_and_resource(collector, monkeypatch):
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "service.name=billing")
    with span_exporter("api") as exporter:
        exporter.export(Span("a", TRACE, None, {}, link=Trace("c3" * 16, "d4" * 8, 1)))
    [span] = collector.spans()
    assert (span.service, span.id, span.parent_id) == ("billing", TRACE.span_id, "")
    assert span.message.trace_state == "shop=7"
    assert [link.span_id.hex() for link in span.message.links] == ["d4" * 8]


def test_the_sampler_decides_new_traces_and_follows_a_parent(collector, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0.5")
    low, high = "1" * 32, "f" * 32
    with span_exporter("api") as exporter:
        assert exporter.samples(low, None) and not exporter.samples(high, None)
        assert exporter.samples(high, Trace(high, TRACE.span_id, 1))
        assert not exporter.samples(low, Trace(low, TRACE.span_id, 0))


def test_a_refusal_is_logged_once_and_no_header_is(collector, remote, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "stepwell.tracing")
    remote.script("/v1/traces", Reply(status=401), Reply(status=401), Reply())
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization: Bearer planted")
    with span_exporter("api") as exporter:
        for sent in (1, 2, 3):
            exporter.export(Span("a", TRACE, None, {}))
            wait_until(lambda sent=sent: len(collector.bodies()) == sent)
    assert [message.partition(":")[0] for message in caplog.messages] == [
        "spans are being lost",
        "the collector takes spans again",
    ]


def test_a_bad_value_turns_the_export_off(collector, monkeypatch, caplog):
    monkeypatch.setenv("OTEL_BSP_MAX_QUEUE_SIZE", "-1")
    with span_exporter("api") as exporter:
        assert exporter is None
    assert "check the OTEL_* variables" in caplog.text


def test_a_bad_value_that_the_sdk_reads_on_import_stops_no_server(collector, monkeypatch):
    monkeypatch.setenv("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "many")
    script = (
        "from stepwell_workers.shared.tracing import span_exporter\n"
        "with span_exporter('api') as exporter: print(exporter)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout == "None\n", ran.stderr
    assert "check the OTEL_* variables" in ran.stderr
