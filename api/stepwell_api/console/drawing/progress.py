"""Which parts of a flowchart an instance has been through."""

from collections.abc import Set
from dataclasses import dataclass

from stepwell_schema.flowchart import Edge, Flowchart, Node

_ENDING_BY_STATUS = {"completed": "end", "raised": "raise", "failed": "panic"}


@dataclass(frozen=True, slots=True)
class Progress:
    visited: Set[str] = frozenset()
    moves: Set[tuple[str, str]] = frozenset()
    error_moves: Set[tuple[str, str]] = frozenset()
    failed: Set[str] = frozenset()
    current: str | None = None
    """The task that the instance is at, or that it settled at."""
    stopped_at: str | None = None
    """While it is undoing, the task that it was at before."""
    status: str = "running"
    error_code: str | None = None
    """Tells which `raise` or `panic` it ended with."""


def taken_edges(chart: Flowchart, progress: Progress) -> set[Edge]:
    return {edge for edge in chart.edges if _was_taken(edge, progress)}


def node_states(chart: Flowchart, progress: Progress, taken: Set[Edge]) -> dict[Node, str]:
    """Each is `current`, `errored`, `visited`, `stopped` or `unvisited`."""
    ending = next((edge.target for edge in taken if edge.target.is_ending), None)

    def state(node: Node) -> str:
        if not node.is_task:
            return "current" if node == ending else "unvisited" if node.is_ending else "visited"
        if node.task == progress.current and not ending:
            return "current"
        if node.task in progress.failed:
            return "errored"
        if node.task == progress.stopped_at and node.task not in progress.visited:
            return "stopped"
        has_run = node.task in progress.visited or node.task == progress.current
        return "visited" if has_run else "unvisited"

    return {node: state(node) for node in chart.nodes}


def _was_taken(edge: Edge, progress: Progress) -> bool:
    source, target = edge.source, edge.target
    if edge.side:
        return target.task in (progress.current, *progress.visited, *progress.failed)
    if target.is_ending:
        return (
            source.task == progress.current
            and target.kind == _ENDING_BY_STATUS.get(progress.status)
            and target.code in ("", progress.error_code)
            and edge.is_error == (source.task in progress.failed)
        )
    moves = progress.error_moves if edge.is_error else progress.moves
    return source.kind == "start" or (source.task, target.task) in moves
