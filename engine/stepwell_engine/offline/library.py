"""The definitions and rulesets that offline runs may use, and the branches that they have taken."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from stepwell_engine.rules import Ruleset
from stepwell_schema.definition import Definition, End, Goto, Route, Stop, Task, child_refs
from stepwell_schema.problems import Path, place_text


class Branch(NamedTuple):
    """A switch arm, an `on_error` rule or a side task."""

    process: str
    task: str
    key: str
    position: int


@dataclass(frozen=True, slots=True)
class Library:
    definitions: Mapping[str, Definition]
    rulesets: Mapping[str, Ruleset]
    taken: set[Branch] = field(default_factory=set, kw_only=True)
    """By all runs so far."""

    @property
    def has_undos(self) -> bool:
        return any(task.undo for one in self.definitions.values() for task in one.tasks.values())

    def family(self, process: str) -> list[Definition]:
        """A process, and all that it can spawn."""
        names = [process]
        for name in names:
            names += [one for one in _children(self.definitions[name]) if one not in names]
        return [self.definitions[name] for name in names]

    def branches(self) -> Iterator[tuple[Branch, Path, str]]:
        """Each one, with its place in its definition and a description."""
        for name, definition in self.definitions.items():
            for task in definition.tasks.values():
                arms = [_route_text(arm.route) for arm in task.switch]
                rules = [", ".join(rule.patterns) or "any error" for rule in task.on_error]
                for key, texts in (("on_error", rules), ("switch", arms)):
                    for position, text in enumerate(texts):
                        path = ("tasks", task.index, key, position)
                        message = f"{place_text(path, task.id)} ({text})"
                        yield Branch(name, task.id, key, position), path, message
                yield from (_side_branch(name, one, task.id) for one in task.side_tasks)
            if definition.on_end:
                yield _side_branch(name, definition.on_end, None)


def _side_branch(process: str, task: Task, owner: str | None) -> tuple[Branch, Path, str]:
    return Branch(process, task.id, "side", 0), task.path, place_text(task.path, owner)


def _children(definition: Definition) -> list[str]:
    return list(dict.fromkeys(ref.name for _, ref in child_refs(definition)))


def _route_text(route: Route) -> str:
    match route:
        case Goto():
            return f"to {route.task}"
        case End():
            return "end"
        case Stop():
            return f"{route.kind} {route.code}"
