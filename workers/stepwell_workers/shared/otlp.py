"""Sends spans to a collector, through OpenTelemetry's SDK and OTLP over HTTP."""

import logging
import time
from collections.abc import Sequence

import gevent
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import (
    Link,
    NonRecordingSpan,
    SpanContext,
    SpanKind,
    Status,
    StatusCode,
    TraceFlags,
    TraceState,
    set_span_in_context,
)

from stepwell_engine.machine.traces import Trace
from stepwell_engine.tracing import Span

logger = logging.getLogger("stepwell.tracing")

LAST_EXPORT_S = 3
"""How long a server that stops waits for the collector."""

_SCOPE = InstrumentationScope("stepwell")
# These quote the endpoint and malformed headers, which may hold credentials, or callers' text.
_QUOTING_LOGGERS = ("opentelemetry.exporter", "opentelemetry.util.re", "opentelemetry.trace.span")


class OtlpExporter:
    """Queues spans, which a greenlet of the SDK sends in batches. A full queue drops the oldest."""

    def __init__(self, service_name: str) -> None:
        for name in _QUOTING_LOGGERS:
            logging.getLogger(name).setLevel(logging.CRITICAL)
        provider = TracerProvider(shutdown_on_exit=False)
        self._sampler, self._resource = provider.sampler, provider.resource
        if str(self._resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            self._resource = self._resource.merge(Resource({SERVICE_NAME: service_name}))
        self._batches = BatchSpanProcessor(_Sender())

    def samples(self, trace_id: str, parent: Trace | None) -> bool:
        context = set_span_in_context(NonRecordingSpan(_context(parent))) if parent else None
        result = self._sampler.should_sample(context, int(trace_id, 16), "")
        return result.decision is Decision.RECORD_AND_SAMPLE

    def export(self, span: Span) -> None:
        # The SDK's tracer would choose the id, which may have been given out a month ago.
        trace, code = span.trace, span.error_code
        state = TraceState.from_header([trace.state]) if trace.state else None
        finished = ReadableSpan(
            span.name,
            context=_context(trace, state),
            parent=_context(trace.under(span.parent_id)) if span.parent_id else None,
            resource=self._resource,
            attributes=span.attributes | {"error.type": code} if code else span.attributes,
            links=[Link(_context(span.link))] if span.link else (),
            kind=SpanKind[span.kind.upper()],
            status=Status(StatusCode.ERROR if code else StatusCode.UNSET),
            start_time=span.start_ns,
            end_time=span.end_ns or time.time_ns(),
            instrumentation_scope=_SCOPE,
        )
        self._batches.on_end(finished)

    def close(self) -> None:
        with gevent.Timeout(LAST_EXPORT_S, False):
            self._batches.shutdown()  # type: ignore[no-untyped-call]
            return
        logger.warning("the last spans are lost: the collector took over %d s", LAST_EXPORT_S)


class _Sender(OTLPSpanExporter):
    """Logs when exports begin to fail, and when they work again."""

    _is_failing = False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = super().export(spans)
        was_failing, self._is_failing = self._is_failing, result is SpanExportResult.FAILURE
        if self._is_failing and not was_failing:
            logger.warning(
                "spans are being lost: the collector cannot be reached, or refuses them; "
                "check it, and the OTEL_EXPORTER_OTLP_* variables"
            )
        elif was_failing and not self._is_failing:
            logger.info("the collector takes spans again")
        return result


def _context(trace: Trace, state: TraceState | None = None) -> SpanContext:
    return SpanContext(
        int(trace.id, 16),
        int(trace.span_id, 16),
        is_remote=True,
        trace_flags=TraceFlags(trace.flags),
        trace_state=state,
    )
