"""The layout of the graph, and an instance's way through it."""

import random
from itertools import combinations, pairwise

import pytest

from stepwell_api.console.drawing import Progress, draw, text
from stepwell_api.console.drawing.picture import MAX_DRAWN_TASKS, MAX_LISTED_TASKS
from stepwell_schema.definition import read_definition

CODES = ["late", *("a" * length for length in range(1, 71))]
EXTERNAL = {"type": "external", "raises": dict.fromkeys(CODES)}


def define(tasks):
    definition, problems = read_definition({"name": "p", "tasks": tasks})
    assert problems == []
    return definition


def stop(kind, code):
    return {kind: {"code": code, "message": "No"}}


def tangle(seed):
    chance = random.Random(seed)
    ids = [f"t{index}" + "x" * chance.randrange(30) for index in range(chance.randint(1, 40))]

    def route():
        far = {"goto": f"${chance.choice(ids)}"}
        return chance.choice([far, far, far, {"goto": "end"}, stop("raise", "no")])

    def some(key, value):
        count = chance.choice([0, 0, 0, 1, 1, 3])
        return [{key: value("a" * chance.randint(1, 70)), **route()} for _ in range(count)]

    return define(
        [
            {
                "id": id,
                "action": EXTERNAL,
                "undo": chance.choice([None, None, {"action": EXTERNAL}]),
                "on_error": some("code", lambda word: [word]),
                "switch": [
                    *some("case", lambda word: f"input.{word}"),
                    {"goto": "end" if id == ids[-1] else "next"},
                ],
            }
            for id in ids
        ]
    )


def chain(length):
    tasks = [{"id": f"t{index}", "switch": "next"} for index in range(length - 1)]
    return define([*tasks, {"id": "last", "switch": "end"}])


def corners(box):
    return (box.x, box.y), (box.x + box.width, box.y + box.height)


def overlap(one, other):
    return all(
        min(one[0][axis], one[1][axis]) < other[1][axis]
        and max(one[0][axis], one[1][axis]) > other[0][axis]
        for axis in (0, 1)
    )


@pytest.mark.parametrize("seed", range(20))
def test_nothing_is_drawn_over_anything_else(seed):
    geometry = draw(tangle(seed)).geometry
    boxes = {key: corners(box) for key, box in (geometry.nodes | geometry.labels).items()}
    for one, other in combinations(boxes.values(), 2):
        assert not overlap(one, other)
    for (left, top), (right, bottom) in boxes.values():
        assert 0 <= left < right <= geometry.width
        assert 0 <= top < bottom <= geometry.height
    for edge, points in geometry.paths.items():
        for (x, y), node in ((points[0], edge.source), (points[-1], edge.target)):
            (left, top), (right, bottom) = boxes[node]
            assert left < x < right
            assert y in (top, bottom)
        for piece in pairwise(points):
            low, high = sorted((piece[0][1], piece[1][1]))
            near = (key for key, box in boxes.items() if box[0][1] < high and box[1][1] > low)
            assert not [key for key in near if overlap(piece, boxes[key]) and key != edge]


def test_the_main_path_is_straight_and_error_routes_to_one_task_share_a_lane():
    to_refund = {"action": EXTERNAL, "on_error": [{"goto": "$refund"}]}
    tasks = [{"id": f"t{index}", "switch": "next", **to_refund} for index in range(39)]
    tasks[-1]["switch"] = "end"
    geometry = draw(define([*tasks, {"id": "refund", "switch": "end"}])).geometry
    main = [box for node, box in geometry.nodes.items() if node.task != "refund"]
    assert len({box.x + box.width // 2 for box in main}) == 1
    assert geometry.width < 500
    assert next(iter(geometry.labels.values())).lines == ("any error", "→ refund")


@pytest.mark.parametrize(
    ("written", "lines"),
    [
        ("short", ("short",)),
        ("one two\n three", ("one two", "three")),
        ("a" * 30, ("a" * 8, "a" * 7 + "…")),
        ("東" * 9, ("東" * 4, "東" * 3 + "…")),
    ],
)
def test_text_is_wrapped_and_cut_by_its_width(written, lines):
    assert text.fit(written, cells=8, lines=2) == lines


ASKING = [
    {
        "id": "ask",
        "action": EXTERNAL,
        "on_error": [{"code": ["late"], "goto": "$decide"}],
        "switch": "next",
    },
    {
        "id": "decide",
        "switch": [
            {"case": "input.a", **stop("raise", "a")},
            {"case": "input.b", **stop("raise", "b")},
            {"goto": "end"},
        ],
    },
]


@pytest.mark.parametrize(
    ("facts", "labels", "current"),
    [
        ({"status": "running"}, {""}, "decide"),
        ({"status": "running", "error_moves": {("ask", "decide")}}, {"", "late"}, "decide"),
        ({"status": "completed"}, {"", "otherwise"}, "end"),
        ({"status": "raised", "error_code": "b"}, {"", "input.b"}, "raise b"),
        ({"status": "failed", "error_code": "a"}, {""}, "decide"),
    ],
)
def test_the_path_and_the_position_are_marked(facts, labels, current):
    progress = Progress(visited={"ask"}, moves={("ask", "decide")}, current="decide", **facts)
    drawing = draw(define(ASKING), progress)
    assert {edge.label for edge in drawing.taken} == labels
    assert [node.name for node, state in drawing.states.items() if state == "current"] == [current]


def test_undos_lie_beside_the_main_path_and_are_marked_once_they_run():
    tasks = [{"id": id, "undo": {"action": EXTERNAL}, "switch": "next"} for id in "abc"]
    progress = Progress(visited={"a", "b", "c", "c.undo"}, current="b.undo", status="undoing")
    drawing = draw(define([*tasks, {"id": "d", "switch": "end"}]), progress)
    undos = {edge.target for edge in drawing.edges if edge.side}
    main = [box for node, box in drawing.geometry.nodes.items() if node not in undos]

    assert len({box.x + box.width // 2 for box in main}) == 1
    assert {edge.target.name for edge in drawing.taken if edge.side} == {"b.undo", "c.undo"}
    assert {node.name: drawing.states[node] for node in undos} == {
        "a.undo": "unvisited",
        "b.undo": "current",
        "c.undo": "visited",
    }


def test_the_edge_that_goes_back_is_the_loop_though_a_shortcut_enters_it():
    def task(id, *targets):
        return {"id": id, "switch": [*({"case": "input.x", "goto": to} for to in targets), onward]}

    onward = {"goto": "next"}
    tasks = [task("a", "$d"), task("b"), task("c"), task("d", "$b"), {"id": "e", "switch": "end"}]
    loops = [edge for edge in draw(define(tasks)).edges if edge.is_loop]
    assert [(edge.source.task, edge.target.task) for edge in loops] == [("d", "b")]


def test_a_large_flow_is_a_short_list_that_keeps_the_current_task():
    assert draw(chain(MAX_DRAWN_TASKS)).geometry
    assert draw(chain(MAX_DRAWN_TASKS + 1)).geometry is None
    listed = list(draw(chain(MAX_LISTED_TASKS + 50), Progress(current="last")).listed())
    assert (len(listed), listed[-1].name) == (MAX_LISTED_TASKS + 1, "last")
    assert [*draw(chain(MAX_LISTED_TASKS + 50)).listed(also={"last"})] == listed
