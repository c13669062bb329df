"""Carries a program's trace to the API, and a claim's trace into its handler.

OpenTelemetry is used if the program has it, and is not needed.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

from stepwell_client.records import ExternalTask

_claim_headers: ContextVar[dict[str, str]] = ContextVar("stepwell_claim_headers")


def trace_headers() -> dict[str, str]:
    """Return the W3C headers of the current span, or else of the claim that is being handled."""
    headers: dict[str, str] = {}
    # A program that has not imported it has no span, and is spared the import.
    if sys.modules.get("opentelemetry.trace") and (propagator := _propagator()):
        propagator.inject(headers)
    return headers or _claim_headers.get({})


@contextmanager
def in_trace_of(task: ExternalTask) -> Iterator[None]:
    """Make the task's trace the current one, if it has any."""
    with ExitStack() as stack:
        if task.traceparent:
            headers = {"traceparent": task.traceparent}
            if task.tracestate:
                headers["tracestate"] = task.tracestate
            stack.callback(_claim_headers.reset, _claim_headers.set(headers))
            if propagator := _propagator():
                context = import_module("opentelemetry.context")
                stack.callback(context.detach, context.attach(propagator.extract(headers)))
        yield


@cache
def _propagator() -> Any:
    """Return the W3C one, or None. The program's own may write other formats, and baggage."""
    try:
        module = import_module("opentelemetry.trace.propagation.tracecontext")
    except ImportError:
        return None
    return module.TraceContextTextMapPropagator()
