"""A definition as nodes and edges."""

import pytest

from stepwell_schema.definition import read_definition
from stepwell_schema.flowchart import flowchart

FETCH = {"type": "fetch", "url": "http://shop.test"}


def chart_of(*tasks):
    definition, problems = read_definition({"name": "p", "tasks": list(tasks)})
    assert problems == []
    return flowchart(definition)


def test_arms_and_rules_become_labelled_edges():
    stop = {"code": "declined", "message": "No"}
    chart = chart_of(
        {
            "id": "pay",
            "action": FETCH,
            "on_error": [
                {"code": ["pre.%"], "retry": {"attempts": 2}},
                {"code": ["http.402", "http.403"], "raise": stop},
                {"code": ["http.409"], "raise": stop},
                {"goto": "$check"},
            ],
            "switch": "next",
        },
        {
            "id": "check",
            "switch": [
                {"case": "input.a", "goto": "$pay"},
                {"case": "input.b", "goto": "$check"},
                {"case": "input.c", "panic": {**stop, "code": "broken"}},
                {"case": "input.d", "goto": "$pay"},
                {"goto": "end"},
            ],
        },
    )
    assert [
        (e.source.name, e.target.name, e.label, e.is_error, e.is_loop) for e in chart.edges
    ] == [
        ("start", "pay", "", False, False),
        ("pay", "check", "", False, False),
        ("pay", "raise declined", "http.402, http.403, http.409", True, False),
        ("pay", "check", "any other error", True, False),
        ("check", "pay", "input.a or input.d", False, True),
        ("check", "check", "input.b", False, True),
        ("check", "panic broken", "input.c", False, False),
        ("check", "end", "otherwise", False, False),
    ]
    assert chart.nodes[1].summary == "fetch · retries"


def test_a_jump_to_a_task_that_is_written_earlier_is_not_always_a_loop():
    chart = chart_of(
        {"id": "start", "switch": "$c"}, {"id": "b", "switch": "end"}, {"id": "c", "switch": "$b"}
    )
    assert [node.name for node in chart.nodes] == ["start", "start", "b", "c", "end"]
    assert not any(edge.is_loop for edge in chart.edges)


@pytest.mark.parametrize(
    ("task", "summary"),
    [
        ({}, "switch"),
        ({"action": FETCH, "only_once": True}, "fetch · only once"),
        ({"action": {"type": "delay", "for": "1s"}}, "delay"),
        ({"action": {"type": "external"}}, "external"),
        ({"action": {"type": "rules", "name": "risk", "input": {}}}, "rules risk"),
        ({"action": {"type": "child", "name": "ship"}}, "child ship"),
        ({"action": {"type": "child_list", "name": "ship", "over": "$: []"}}, "child_list ship"),
        ({"action": {"type": "child_map", "children": {"a": {"name": "ship"}}}}, "child_map"),
    ],
)
def test_a_node_says_what_its_task_does(task, summary):
    assert chart_of({"id": "a", "switch": "end", **task}).nodes[1].summary == summary


def test_a_summary_names_the_variables_that_a_task_sets():
    chart = chart_of({"id": "a", "action": FETCH, "set": {"page": 1, "total": 2}, "switch": "end"})
    assert chart.nodes[1].summary == "fetch · sets page, total"


def test_undos_commits_and_joins_are_shown():
    batch = {"type": "child_list", "name": "pay", "over": [1], "join": "settled"}
    chart = chart_of(
        {"id": "hold", "action": FETCH, "undo": {"action": FETCH}, "switch": "next"},
        {"id": "ask", "undo": {"action": {"type": "external"}}, "switch": "next"},
        {"id": "all", "action": batch, "commit": True, "switch": "end"},
    )

    assert [(node.name, node.summary) for node in chart.nodes if node.is_task] == [
        ("hold", "fetch"),
        ("hold.undo", "fetch · retries"),
        ("ask", "switch"),
        ("ask.undo", "external"),
        ("all", "child_list pay · commit · join settled"),
    ]
    assert [(e.source.name, e.label, e.target.name) for e in chart.edges if e.side] == [
        ("hold", "undo", "hold.undo"),
        ("ask", "undo", "ask.undo"),
    ]
