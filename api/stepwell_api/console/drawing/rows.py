"""The first stage of a layout: a row for everything.

Nodes take the even rows, and labels the odd ones. An edge holds a slot in each row that it passes,
and moves sideways only between rows. So keeping slots apart keeps edges off nodes and labels.
"""

from dataclasses import dataclass, field
from itertools import pairwise

from stepwell_schema.flowchart import Edge, Flowchart, Node


@dataclass(slots=True, eq=False)
class Slot:
    row: int
    holds: Node | Edge
    """An edge that it holds is one of those that run through it."""
    width: int = 0
    height: int = 0
    x: int = 0
    y: int = 0
    """Both are of its centre."""
    above: list["Slot"] = field(default_factory=list, repr=False)
    below: list["Slot"] = field(default_factory=list, repr=False)


@dataclass(frozen=True, slots=True)
class Rows:
    nodes: dict[Node, Slot]
    chains: dict[Edge, list[Slot]]
    """From source to target. The second slot is the label's."""

    @property
    def slots(self) -> list[Slot]:
        """From the top down."""
        passed = (slot for chain in self.chains.values() for slot in chain)
        return sorted(dict.fromkeys(passed), key=lambda slot: slot.row)


def assign_rows(chart: Flowchart) -> Rows:
    nodes = {node: Slot(0, node) for node in chart.nodes}
    for edge in chart.edges:
        if not edge.is_loop:
            nodes[edge.target].row = max(nodes[edge.target].row, nodes[edge.source].row + 2)

    # Past their labels, like edges to one node share a lane: twenty ways to a refund are one line.
    lanes: dict[tuple[Slot, bool, int], Slot] = {}
    chains = {}
    for edge in chart.edges:
        source, target = nodes[edge.source], nodes[edge.target]
        step = -1 if target.row < source.row else 1
        label = Slot(source.row + step, edge)
        lane = [
            lanes.setdefault((target, edge.is_error, row), Slot(row, edge))
            for row in range(label.row + step, target.row, step)
        ]
        chains[edge] = [source, label, *lane, target]
        for one, other in pairwise(chains[edge]):
            upper, lower = (one, other) if one.row < other.row else (other, one)
            if lower not in upper.below:
                upper.below.append(lower)
                lower.above.append(upper)
    return Rows(nodes, chains)
