"""The counts of instances that a process's graph shows on its tasks."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from flask import url_for

from stepwell_api.console.drawing import text
from stepwell_api.console.drawing.geometry import Box, Point
from stepwell_engine.operations.task_counts import TaskCounts

# As in graph.css and graph.html.
_FONT = 11
_HEIGHT = 18


@dataclass(frozen=True, slots=True)
class Badge:
    kind: Literal["waiting", "failed"]
    text: str
    link: str

    @property
    def tone(self) -> str:
        return "busy" if self.kind == "waiting" else "bad"

    @property
    def width(self) -> int:
        return text.width(self.text, _FONT) + 10

    def place_on(self, box: Box) -> Point:
        """Put it astride the box's top or bottom, to the left of the arrows in the middle."""
        x = box.x + min(8, box.width // 2 - 8 - self.width)
        y = box.y - _HEIGHT + 6 if self.kind == "waiting" else box.y + box.height - 6
        return max(x, 1), y


def badges_by_task(counts: TaskCounts, process: str, version: int) -> dict[str, list[Badge]]:
    """Make a badge of each count, with a link to the list of the instances that it counts."""

    def link(task: str, **filters: str) -> str:
        query = {"process": process, "version": str(version), "task": task, **filters}
        return f"{url_for('instances.index')}?{urlencode(query)}"

    waiting, failed = counts
    found = defaultdict(list)
    for task, number in waiting.counts.items():
        words = f"{number:,}{'' if waiting.is_whole else '+'} waiting"
        found[task].append(Badge("waiting", words, link(task, settled="false", children="true")))
    for task, number in failed.counts.items():
        words = f"{number:,}{'' if failed.is_whole else '+'} failed"
        found[task].append(Badge("failed", words, link(task, needs_attention="true")))
    return dict(found)
