"""What the template needs to show a definition, and an instance's way through it."""

from collections import defaultdict
from collections.abc import Container, Mapping, Set
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

from stepwell_api.console.drawing.geometry import Geometry, Point, lay_out
from stepwell_api.console.drawing.progress import Progress, node_states, taken_edges
from stepwell_api.console.drawing.rows import assign_rows
from stepwell_schema.definition import Definition
from stepwell_schema.flowchart import Edge, Flowchart, Node, flowchart

# Past either of these, the flow is a list.
MAX_DRAWN_TASKS = 120
MAX_DRAWN_EDGES = 300
MAX_LISTED_TASKS = 200

# A page that follows an instance asks for the same layout every second or two.
_layouts: WeakKeyDictionary[Definition, tuple[Flowchart, Geometry | None]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Drawing:
    chart: Flowchart
    geometry: Geometry | None
    """None when the flow is too large to draw."""
    status: str
    """Empty, as the next two are, without an instance."""
    taken: Set[Edge]
    states: Mapping[Node, str]

    def path(self, edge: Edge) -> str:
        assert self.geometry
        # From the target back, so that the dashes of edges that share a lane coincide.
        return _svg_path(self.geometry.paths[edge][::-1])

    @property
    def edges(self) -> list[Edge]:
        """Those taken come last, so that they lie on top where lanes are shared."""
        return sorted(self.chart.edges, key=lambda edge: edge in self.taken)

    @property
    def tasks(self) -> list[Node]:
        return [node for node in self.chart.nodes if node.is_task]

    def listed(self, also: Container[str | None] = ()) -> dict[Node, list[Edge]]:
        """The first tasks, the current one and those named, each with the edges that leave it."""
        leaving = defaultdict(list)
        for edge in self.chart.edges:
            leaving[edge.source.task].append(edge)
        return {
            node: leaving[node.task]
            for index, node in enumerate(self.tasks)
            if index < MAX_LISTED_TASKS or self.states.get(node) == "current" or node.task in also
        }


def draw(definition: Definition, progress: Progress | None = None) -> Drawing:
    if definition not in _layouts:
        chart = flowchart(definition)
        fits = len(definition.all_tasks) <= MAX_DRAWN_TASKS and len(chart.edges) <= MAX_DRAWN_EDGES
        _layouts[definition] = chart, lay_out(assign_rows(chart)) if fits else None
    chart, geometry = _layouts[definition]
    if progress is None:
        return Drawing(chart, geometry, "", set(), {})
    taken = taken_edges(chart, progress)
    return Drawing(chart, geometry, progress.status, taken, node_states(chart, progress, taken))


def _svg_path(points: list[Point]) -> str:
    """Each curve stays within the rectangle of its two ends."""
    steps = ["M{} {}".format(*points[0])]
    for (from_x, from_y), (x, y) in pairwise(points):
        middle = (from_y + y) // 2
        if x != from_x:
            steps.append(f"C{from_x} {middle} {x} {middle} {x} {y}")
        elif steps[-1].startswith("V"):
            steps[-1] = f"V{y}"
        elif y != from_y:
            steps.append(f"V{y}")
    return "".join(steps)
