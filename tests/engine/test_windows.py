"""Fan-out windows and the rows of rate limits, on real Postgres."""

from uuid import UUID

import pytest

from stepwell_engine.operations import lifecycle, repairs
from tests.support.machine import response

LEAF = """
name: leaf
input_schema: {type: integer}
tasks: [{id: call, action: {type: fetch, url: "http://a.invalid"}, switch: end}]
output: "$: input"
"""


def fan_out(child, count, concurrency, *, name="p"):
    return f"""
        name: {name}
        tasks:
          - id: all
            action:
              type: child_list
              name: {child}
              over: {list(range(count))}
              concurrency: {concurrency}
              result_schema: {{}}
            switch: end
        output: "$: outputs.all"
    """


def begin(rig, count, concurrency):
    rig.define(LEAF)
    rig.define(fan_out("leaf", count, concurrency))
    (root,) = rig.start()
    return root, rig.work(root)


def inputs(rig, messages):
    return sorted(rig.get(message)["context"]["input"] for message in messages)


def command(rig, name, root):
    getattr(repairs if name == "retry" else lifecycle, name)(rig.engine, UUID(root.instance_id))
    assert rig.stranded() == []
    return rig.outbox.take()


@pytest.mark.parametrize("concurrency", [2, '"$: 1 + 1"'])
def test_children_begin_in_order_as_earlier_ones_settle(rig, concurrency):
    root, (first, second) = begin(rig, 6, concurrency)
    (third,) = rig.work(second)
    assert rig.get(root)["children"] == {"total": 6, "settled": 1}
    assert rig.stranded() == []
    next_two = rig.work(first, third)
    assert inputs(rig, [first, second, third]) + inputs(rig, next_two) == [0, 1, 2, 3, 4]
    rig.drain(*next_two)
    assert rig.get(root)["context"]["output"] == list(range(6))


@pytest.mark.parametrize("concurrency", [3, 10**30])
def test_a_window_as_wide_as_the_fan_out_holds_nobody(rig, concurrency):
    assert len(begin(rig, 3, concurrency)[1]) == 3


@pytest.mark.parametrize("concurrency", ['"$: 0"', '"$: 3 / 2"'])
def test_a_computed_window_must_be_a_positive_whole_number(rig, concurrency):
    root, children = begin(rig, 3, concurrency)
    assert (children, rig.get(root)["error_code"]) == ([], "engine.expression")


def test_a_map_begins_in_the_order_of_its_keys(rig):
    rig.define(LEAF)
    entries = "{b: {name: leaf, input: 2}, a: {name: leaf, input: 1}}"
    action = f"{{type: child_map, children: {entries}, concurrency: 1}}"
    rig.define(f"tasks: [{{id: all, action: {action}, switch: end}}]")
    assert inputs(rig, rig.work(*rig.start())) == [1]


def test_resume_lets_out_no_more_and_cancel_takes_those_behind_the_window(rig):
    root, _ = begin(rig, 5, 2)
    command(rig, "pause", root)
    assert inputs(rig, command(rig, "resume", root)) == [0, 1]
    command(rig, "cancel", root)
    assert rig.sql("SELECT DISTINCT status FROM stepwell.instances") == [("cancelled",)]


def test_a_failure_stops_no_sibling_and_the_window_holds_after_a_retry(rig):
    rig.define(LEAF)
    rig.define(fan_out("leaf", 3, 2, name="middle"))
    rig.define(fan_out("middle", 3, 1))
    (root,) = rig.start()

    def widths(messages, answer):
        """How many leaves were under way at each round."""
        found = []
        while messages:
            found.append(sum(message.process == "leaf" for message in messages))
            messages = rig.work(*messages, answer=answer)
            assert rig.stranded() == []
        return [width for width in found if width]

    assert widths([root], response(500)) == [2, 1] * 3
    assert rig.get(root)["status"] == "failed"
    reopened = command(rig, "retry", root)
    assert rig.sql("SELECT DISTINCT status FROM stepwell.instances") == [("running",)]
    assert widths(reopened, response()) == [2, 1] * 3
    assert rig.get(root)["context"]["output"] == [[0, 1, 2]] * 3
