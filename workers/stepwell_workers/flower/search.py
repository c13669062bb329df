"""Flower's search index, brought up to date only when somebody searches."""

from typing import Any

from flower.utils.search import TaskSearchEngine


class LazyIndex(TaskSearchEngine):
    """Flower would parse a task's arguments anew for each of its three events."""

    def __init__(self) -> None:
        super().__init__()
        self._changed: dict[str, Any] = {}

    def upsert(self, task: Any) -> None:
        self._changed[task.uuid] = task

    def remove(self, task_id: str) -> None:
        self._changed.pop(task_id, None)
        super().remove(task_id)

    def search(self, *arguments: Any, **options: Any) -> Any:
        for task in list(self._changed.values()):
            super().upsert(task)
        self._changed.clear()
        return super().search(*arguments, **options)
