"""The order in which control can reach a definition's tasks."""

from collections.abc import Iterator

from stepwell_schema.definition.model import Definition, Goto, Task


def flow_order(definition: Definition, *, as_written: bool = False) -> list[Task]:
    """The tasks that can be reached, each before those it leads to, but for loops.

    With `as_written`, what closes a loop is the way back, even if a shortcut enters the loop.
    """

    def following(task: Task) -> Iterator[Task]:
        routes = [arm.route for arm in task.switch] + [rule.route for rule in task.on_error]
        targets = (definition.tasks[route.task] for route in routes if isinstance(route, Goto))
        return iter(sorted(targets, key=lambda target: target.index)) if as_written else targets

    first = definition.first_task
    finished, seen = [], {first.id}
    stack = [(first, following(first))]
    while stack:
        task, targets = stack[-1]
        target = next((target for target in targets if target.id not in seen), None)
        if target is None:
            finished.append(task)
            stack.pop()
        else:
            seen.add(target.id)
            stack.append((target, following(target)))
    return finished[::-1]
