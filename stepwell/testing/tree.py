"""Instances in memory, and what a settling child does to its ancestors, as the store does it."""

from collections import deque
from dataclasses import dataclass, field

from stepwell_engine.machine import slots
from stepwell_engine.machine.actions.children import MAX_PAYLOAD_BYTES
from stepwell_engine.machine.state import ChildResult, Instance


@dataclass(slots=True, eq=False, repr=False)
class Node:
    instance: Instance
    values: dict[str, str | None]
    parent: "Node | None"
    path: list[str]
    children: "list[Node]" = field(default_factory=list)
    """Of its latest spawn."""
    held: "deque[Node]" = field(default_factory=deque)
    """Those of them that are behind the window."""
    unsettled: int = 0

    def adopt(self, children: "list[Node]") -> "list[Node]":
        """Give those that begin at once."""
        room = self.instance.concurrency or len(children)
        self.children, self.unsettled, self.held = children, len(children), deque(children[room:])
        return children[:room]

    def tell_parent(self) -> "Node | None":
        """It has settled. Give whom that wakes: the next sibling in the window, or the parent."""
        parent = self.parent
        if parent is None:
            return None
        if self.instance.status == "failed":
            self._mark_ancestors_failing()
        parent.unsettled -= 1
        if parent.held:
            return parent.held.popleft()
        if parent.unsettled:
            return None
        parent.instance.phase = "collecting"
        return parent

    def child_results(self) -> list[ChildResult]:
        outputs = [child.values.get(slots.OUTPUT) or "null" for child in self.children]
        fits = sum(len(output.encode()) for output in outputs) <= MAX_PAYLOAD_BYTES
        results = []
        for child, output in zip(self.children, outputs, strict=True):
            one, marks = child.instance, child.values.get(slots.MARKS)
            ending = one.id, one.process, one.status, one.error_code, one.error
            results.append(ChildResult(*ending, output if fits else None, marks))
        return results

    def _mark_ancestors_failing(self) -> None:
        cause, ancestor = self.instance, self.parent
        while ancestor and ancestor.instance.status != "failing":
            ancestor.instance.status = "failing"
            ancestor.instance.error_code, ancestor.instance.error = cause.error_code, cause.error
            ancestor = ancestor.parent
