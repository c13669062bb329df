"""An OTLP endpoint on loopback, which decodes the spans that it is sent."""

from dataclasses import dataclass
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

PATH = "/v1/traces"


@dataclass(frozen=True)
class Received:
    service: str
    name: str
    trace_id: str
    id: str
    parent_id: str
    attributes: dict[str, Any]
    message: Any
    """The span as it was decoded."""


class Collector:
    def __init__(self, remote, *replies):
        self._remote = remote
        self.url = remote.script(PATH, *replies)
        self.environ = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": remote.url(),
            "OTEL_BSP_SCHEDULE_DELAY": "20",
        }

    def bodies(self):
        return [call.body for call in self._remote.calls(PATH)]

    def spans(self):
        return [
            Received(
                _values(group.resource.attributes)["service.name"],
                span.name,
                span.trace_id.hex(),
                span.span_id.hex(),
                span.parent_span_id.hex(),
                _values(span.attributes),
                span,
            )
            for body in self.bodies()
            for group in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]

    def named(self, name):
        return [span for span in self.spans() if span.name == name]


def _values(attributes):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in attributes}
