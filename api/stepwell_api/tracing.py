"""The trace that a request names in its headers."""

from flask import has_request_context, request

from stepwell_engine.machine.traces import Trace, read_trace


def request_trace() -> Trace | None:
    if not has_request_context():
        return None
    return read_trace(request.headers.get("traceparent"), request.headers.get("tracestate"))
