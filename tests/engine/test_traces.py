"""Reading the W3C headers, and the spans that the engine makes."""

from dataclasses import replace

import pytest

from stepwell_engine import tracing
from stepwell_engine.ids import new_id
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.traces import Trace, read_trace
from stepwell_engine.operations import external, lifecycle, steps
from stepwell_engine.operations.rulesets import put_ruleset
from stepwell_engine.operations.start import StartRequest, start_or_replay
from stepwell_engine.tracing import Tracer
from stepwell_workers.shared.logs import about
from tests.support.rulesets import mapping, rule

TRACE_ID, SPAN_ID = "a1" * 16, "b2" * 8
HEADER = f"00-{TRACE_ID}-{SPAN_ID}-01"
CALLER = Trace(TRACE_ID, SPAN_ID, 1, "shop=7")


@pytest.mark.parametrize(
    "header",
    [
        None,
        "",
        HEADER.upper(),
        HEADER[:-1],
        f"{HEADER}-more",
        f"{HEADER},{HEADER}",
        f"{HEADER}\n",
        f"ff{HEADER[2:]}",
        f"01{HEADER[2:]}more",
        HEADER.replace(TRACE_ID, "0" * 32),
        HEADER.replace(SPAN_ID, "0" * 16),
    ],
)
def test_an_invalid_parent_is_ignored_with_its_state(header):
    assert read_trace(header, "shop=7") is None


def test_a_later_version_is_passed_on_with_the_fields_and_flags_that_are_known():
    trace = read_trace(f" 7e-{TRACE_ID}-{SPAN_ID}-ff-more\t")
    assert trace.traceparent == f"00-{TRACE_ID}-{SPAN_ID}-03"


@pytest.mark.parametrize(
    ("state", "kept"),
    [
        ("a=1 ,,\tb@c=x y", "a=1,b@c=x y"),
        ("a=1,a=2", None),
        ("a=1,B=2", None),
        ("a=1,b", None),
        ("a=é", None),
        ("a=1\r\nb: 2", None),
        (",".join(f"k{n}=1" for n in range(33)), None),
        (f"a={'x' * 256},b={'y' * 256},c=1", f"a={'x' * 256},c=1"),
        (
            ",".join(f"{key}={'x' * 100}" for key in "abcdef"),
            ",".join(f"{key}={'x' * 100}" for key in "abcd"),
        ),
    ],
    ids=range(9),
)
def test_the_state_is_checked_and_bounded(state, kept):
    assert read_trace(HEADER, state) == Trace(TRACE_ID, SPAN_ID, 1, kept)


def test_a_definitions_own_headers_win():
    assert CALLER.added_to({}) == {"traceparent": HEADER, "tracestate": "shop=7"}
    assert CALLER.added_to({"TraceParent": "own"}) == {"TraceParent": "own"}
    assert CALLER.added_to({"Tracestate": "a=1"}) == {"Tracestate": "a=1", "traceparent": HEADER}


class Recorder:
    """Samples as the SDK does by default."""

    def __init__(self):
        self.spans = []

    def samples(self, trace_id, parent):
        return parent is None or parent.is_sampled

    def export(self, span):
        self.spans.append(span)

    def outcomes(self):
        return [(span.name, span.error_code) for span in self.spans]


@pytest.fixture
def recorder(rig):
    recorder = Recorder()
    rig.engine = replace(rig.engine, tracer=Tracer(recorder))
    return recorder


def start(rig, trace=CALLER, **more):
    request = StartRequest(process="p", trace=trace, **more)
    started = start_or_replay(rig.engine, request, instance_id=new_id())
    rig.settle()
    return started.id


def claim(rig):
    [task] = external.claim(
        rig.engine, external.TaskFilter(), worker_id="w", limit=1, lease_ms=9999
    )
    return task


ASK = """
name: p
tasks:
  - id: ask
    timeout: 1h
    action: {type: external, raises: {refused: null}}
    switch: end
"""


def test_with_no_trace_and_no_exporter_nothing_is_stored_or_sent(rig):
    rig.define("{name: p, tasks: [{id: a, action: {type: fetch, url: 'http://a'}, switch: end}]}")
    [claimed] = rig.claim(*rig.start())
    call = steps.decide(rig.engine, claimed, Woken(0))
    assert rig.engine.tracer.begin_call(claimed.snapshot.instance, call) == (call, None)
    rig.commit(rig.decide(claimed))
    assert rig.sql("SELECT trace IS NULL FROM stepwell.instances") == [(True,)]


def test_an_unsampled_trace_is_passed_on_and_not_recorded(rig, recorder):
    rig.define(ASK)
    start(rig, read_trace(f"{HEADER[:-1]}0"))
    task = claim(rig)
    external.resolve(rig.engine, task.token)
    rig.settle()
    assert (task.traceparent, recorder.spans) == (f"{HEADER[:-1]}0", [])


def test_a_replay_keeps_the_first_trace_and_has_no_span(rig, recorder):
    rig.define(ASK)
    start(rig, idempotency_key="k")
    start(rig, Trace("c3" * 16, SPAN_ID, 1), idempotency_key="k")
    assert recorder.outcomes() == [("start p", None)]
    assert TRACE_ID in claim(rig).traceparent


def test_a_start_with_no_caller_begins_a_trace(rig, recorder):
    rig.define(ASK)
    rig.start(count=2)
    assert [span.parent_id for span in recorder.spans] == [None, None]
    assert len({span.trace.id for span in recorder.spans}) == 2


def test_a_waits_span_lasts_until_its_timeout(rig, recorder):
    rig.define(ASK)
    start(rig)
    given_out = claim(rig).traceparent
    rig.advance_clock(hours=2)
    rig.settle()
    assert recorder.outcomes() == [("start p", None), ("external p/ask", "external.timeout")]
    span = recorder.spans[1]
    assert span.trace.traceparent == given_out
    assert (span.end_ns - span.start_ns) // (3600 * 10**9) == 2


def test_an_answer_from_another_trace_links_to_it(rig, recorder):
    rig.define(ASK)
    start(rig)
    sender = Trace("c3" * 16, SPAN_ID, 1)
    rig.engine = replace(rig.engine, tracer=Tracer(recorder, caller=lambda: sender))
    external.resolve(rig.engine, claim(rig).token, error=external.Error("refused", "no"))
    rig.settle()
    _, answer, wait = recorder.spans
    assert (answer.parent_id, answer.link) == (wait.trace.span_id, sender)
    assert wait.error_code == "refused"


def test_a_cancel_ends_the_span_of_a_wait(rig, recorder):
    rig.define(ASK)
    lifecycle.cancel(rig.engine, start(rig))
    rig.settle()
    assert recorder.outcomes() == [("start p", None), ("external p/ask", None)]
    assert recorder.spans[1].attributes["stepwell.cancelled"] is True


def test_an_early_signal_has_a_span_and_so_has_the_task_that_takes_it(rig, recorder):
    rig.define(ASK)
    [message] = rig.start()
    external.signal(rig.engine, message.instance_id, "ask", error=external.Error("refused", "no"))
    rig.settle()
    assert recorder.outcomes()[1:] == [("answer p/ask", None), ("external p/ask", "refused")]
    assert recorder.spans[1].attributes["stepwell.buffered"] is True


def test_each_round_of_a_loop_has_its_own_span(rig, recorder):
    rig.define("""
        name: p
        tasks:
          - {id: ask, action: {type: external}, switch: [{goto: $ask}]}
    """)
    start(rig)
    given_out = []
    for _ in range(2):
        task = claim(rig)
        given_out.append(task.traceparent)
        external.resolve(rig.engine, task.token)
        rig.settle()
    waits = [span.trace.traceparent for span in recorder.spans if span.name == "external p/ask"]
    assert waits == given_out and len(set(waits)) == 2


@pytest.mark.parametrize("stop", ["raise", "panic"])
def test_a_childs_error_marks_the_span_of_the_action(rig, recorder, stop):
    rig.define(f"{{name: c, tasks: [{{id: a, switch: [{{{stop}: {{code: bad, message: m}}}}]}}]}}")
    rig.define("{name: p, tasks: [{id: a, action: {type: child, name: c}, switch: end}]}")
    start(rig)
    assert recorder.outcomes() == [("start p", None), ("start c", None), ("child p/a", "bad")]


def test_children_past_the_limit_stay_in_the_trace_with_no_span(rig, recorder, monkeypatch):
    monkeypatch.setattr(tracing, "MAX_SPANS_PER_COMMIT", 2)
    rig.define("{name: c, input_schema: {type: integer}, tasks: [{id: a, switch: end}]}")
    rig.define("""
        name: p
        tasks:
          - {id: a, action: {type: child_list, name: c, over: "$: [1, 2, 3]"}, switch: end}
    """)
    start(rig)
    assert [name for name, _ in recorder.outcomes()].count("start c") == 2
    assert rig.sql("SELECT trace ->> 'id' FROM stepwell.instances") == [(TRACE_ID,)] * 4


@pytest.mark.parametrize(
    ("kind", "fields"), [("fetch", "url: 'http://a'"), ("rules", "name: fees, input: {data: {}}")]
)
def test_an_interrupted_call_has_a_span_and_a_log_line_has_the_trace(rig, recorder, kind, fields):
    put_ruleset(rig.engine, name="fees", rules=[rule(mapping("data.fee", 1))])
    rig.define(f"""
        name: p
        tasks: [{{id: a, only_once: true, action: {{type: {kind}, {fields}}}, switch: end}}]
    """)
    [claimed] = rig.claim(*rig.start())
    decided = steps.decide(rig.engine, claimed, Woken(1))
    rig.engine.tracer.end_call(None, Woken(1), decided)
    rig.commit(decided)
    assert recorder.outcomes() == [("start p", None), (f"{kind} p/a", "only_once.interrupted")]
    assert about(decided.instance)["about"]["trace_id"] == recorder.spans[0].trace.id
