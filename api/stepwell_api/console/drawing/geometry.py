"""A flowchart laid out: boxes with their text, and the lines between them."""

from dataclasses import dataclass
from itertools import groupby, pairwise

from stepwell_api.console.drawing import text
from stepwell_api.console.drawing.columns import assign_columns
from stepwell_api.console.drawing.rows import Rows, Slot
from stepwell_schema.flowchart import Edge, Node

# The sizes of the fonts in graph.css.
_NAME_FONT = 13
_SMALL_FONT = 11
_MARGIN = 16
_PORT_SPACING = 18
_LONG_EDGE_SLOTS = 10

Point = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Box:
    x: int
    y: int
    width: int
    height: int
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Geometry:
    width: int
    height: int
    nodes: dict[Node, Box]
    labels: dict[Edge, Box]
    paths: dict[Edge, list[Point]]


def lay_out(rows: Rows) -> Geometry:
    slots = rows.slots
    captions = {edge: _caption(edge, chain) for edge, chain in rows.chains.items()}
    labels = {edge: rows.chains[edge][1] for edge, caption in captions.items() if caption}
    lines = {slot: _size_node(slot, node) for node, slot in rows.nodes.items()}
    lines |= {slot: _size_label(slot, captions[edge]) for edge, slot in labels.items()}
    assign_columns(slots)
    left = min(slot.x - slot.width // 2 for slot in slots) - _MARGIN
    for slot in slots:
        slot.x -= left
    bands = _stack_rows(slots)

    def box(slot: Slot) -> Box:
        x, y = slot.x - slot.width // 2, slot.y - slot.height // 2
        return Box(x, y, slot.width, slot.height, lines[slot])

    return Geometry(
        width=max(slot.x + slot.width // 2 for slot in slots) + _MARGIN,
        height=bands[-1][1] + _MARGIN,
        nodes={node: box(slot) for node, slot in rows.nodes.items()},
        labels={edge: box(slot) for edge, slot in labels.items()},
        paths={edge: _path(chain, bands) for edge, chain in rows.chains.items()},
    )


def _size_node(slot: Slot, node: Node) -> tuple[str, ...]:
    name = "".join(text.fit(node.name, cells=26))
    if not node.is_task:
        slot.width, slot.height = text.width(name, _SMALL_FONT) + 32, 26
        return (name,)
    summary = "".join(text.fit(node.summary, cells=56 if node.join else 30))
    widest = max(text.width(name, _NAME_FONT), text.width(summary, _SMALL_FONT))
    slot.width, slot.height = max(widest + 56, 160), 46
    return name, summary


def _caption(edge: Edge, chain: list[Slot]) -> tuple[str, ...]:
    """A long edge says where it leads, which saves following it."""
    goal = text.fit(f"→ {edge.target.name}", cells=26) if len(chain) > _LONG_EDGE_SLOTS else ()
    return (*text.fit(edge.label, cells=26, lines=2), *goal)


def _size_label(slot: Slot, lines: tuple[str, ...]) -> tuple[str, ...]:
    slot.width = max(text.width(line, _SMALL_FONT) for line in lines) + 12
    slot.height = 14 * len(lines) + 4
    return lines


def _stack_rows(slots: list[Slot]) -> list[tuple[int, int]]:
    """Give each slot its y, and each row's top and bottom."""
    bands, top = [], _MARGIN
    for _, group in groupby(slots, key=lambda slot: slot.row):
        row = list(group)
        height = max(slot.height for slot in row)
        for slot in row:
            slot.y = top + height // 2
        bands.append((top, top + height))
        sideways = max((abs(slot.x - one.x) for slot in row for one in slot.below), default=0)
        top += height + (min(26 + sideways // 20, 64) if sideways else 14)
    return bands


def _path(chain: list[Slot], bands: list[tuple[int, int]]) -> list[Point]:
    source, label, target = chain[0], chain[1], chain[-1]
    if source is target:
        x, bottom = _port(source, label), source.y + source.height // 2
        down = [(x, bottom), (x, bands[source.row][1]), (label.x, bands[label.row][0])]
        down.append((label.x, label.y))
        out = 5 if label.x < source.x else -5
        return [(x + out, y) for x, y in down] + [(x - out, y) for x, y in reversed(down)]

    step = label.row - source.row
    points = [(_port(source, label), source.y + step * (source.height // 2))]
    for one, other in pairwise(chain):
        points.append((_port(one, other), bands[one.row][step > 0]))
        points.append((_port(other, one), bands[other.row][step < 0]))
    return [*points, (points[-1][0], target.y - step * (target.height // 2))]


def _port(slot: Slot, towards: Slot) -> int:
    """Lines meet a node side by side, in the order of where they lead."""
    if isinstance(slot.holds, Edge) or towards.x == slot.x:
        return slot.x
    side = 1 if towards.x > slot.x else -1
    neighbours = slot.below if towards.row > slot.row else slot.above
    fan = sorted(side * one.x for one in neighbours if side * one.x > side * slot.x)
    spacing = min(_PORT_SPACING, (slot.width / 2 - 12) / len(fan))
    return slot.x + side * round(spacing * (fan.index(side * towards.x) + 1))
