"""The clients pass on their caller's trace, and a handler runs in its task's."""

import asyncio
import sys

import pytest
from click.testing import CliRunner
from opentelemetry import trace

from stepwell import AsyncClient, Client, Worker
from stepwell.cli import main
from stepwell_client import tracing
from tests.support.api import Api
from tests.support.machine import document
from tests.support.waiting import wait_until

TRACE_ID = "a1" * 16


@pytest.fixture
def url(running_stack):
    for text in (
        "{name: asks, tasks: [{id: a, action: {type: external}, switch: end}]}",
        "{name: ends, tasks: [{id: a, switch: end}]}",
    ):
        Api(running_stack).ok("PUT", "/definitions", document(text))
    return running_stack.url


def callers_span():
    flags, state = trace.TraceFlags(1), trace.TraceState([("shop", "7")])
    context = trace.SpanContext(int(TRACE_ID, 16), 7, False, flags, state)
    return trace.use_span(trace.NonRecordingSpan(context))


def current_trace_id():
    return f"{trace.get_current_span().get_span_context().trace_id:032x}"


def test_the_async_client_sends_the_current_trace_and_the_command_line_shows_it(url):
    async def start_two():
        async with AsyncClient(url) as client:
            with callers_span():
                traced = await client.start("ends")
            return traced, await client.start("ends")

    traced, plain = asyncio.run(start_two())
    with Client(url) as client:
        assert [client.get_instance(one.id).trace_id for one in (traced, plain)] == [TRACE_ID, None]
    assert (
        TRACE_ID in CliRunner().invoke(main, ["get", traced.id], env={"STEPWELL_URL": url}).output
    )


@pytest.mark.parametrize("is_async", [False, True])
def test_a_handler_runs_in_its_tasks_trace_and_the_next_one_does_not(url, is_async):
    worker, seen = Worker(url), []

    def plain(task):
        seen.append((current_trace_id(), task.tracestate))
        if len(seen) == 2:
            worker.stop()

    async def awaited(task):
        await asyncio.sleep(0)
        plain(task)

    worker.task("asks", "a")(awaited if is_async else plain)
    with Client(url) as client:
        with callers_span():
            first = client.start("asks")
        wait_until(lambda: client.get_instance(first.id).wait_state)
        client.start("asks")
    worker.run()
    assert seen == [(TRACE_ID, "shop=7"), ("0" * 32, None)]


def test_without_opentelemetry_what_a_handler_starts_is_still_in_the_trace(url, monkeypatch):
    worker, started = Worker(url), []
    with Client(url) as client:
        with callers_span():
            client.start("asks")
        monkeypatch.setattr(tracing, "_propagator", tracing._propagator.__wrapped__)
        monkeypatch.setitem(sys.modules, "opentelemetry.trace.propagation.tracecontext", None)

        @worker.task("asks", "a")
        def start_another(task):
            worker.stop()
            started.extend(
                [current_trace_id(), client.get_instance(client.start("ends").id).trace_id]
            )

        worker.run()
    assert started == ["0" * 32, TRACE_ID]
