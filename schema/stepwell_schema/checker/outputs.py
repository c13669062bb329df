"""The type of each task's output, which in a loop may depend on itself."""

import heapq
from collections import Counter, defaultdict
from functools import partial

from stepwell_schema.checker.scope import Scope, World
from stepwell_schema.checker.templates import Finding, TemplateCheck
from stepwell_schema.definition import Task
from stepwell_schema.types.algebra import union, without_values
from stepwell_schema.types.model import NEVER, SECRET, UNDECLARED, Ref, Type

MAX_ROUNDS = 16
_ROUNDS_WITH_VALUES = 8
"""Literals go round a loop one at a time, so after these rounds only their kinds are kept."""

_GROWS = (
    "its type keeps growing from one pass of the loop to the next; "
    "store an earlier output whole, as in `$: self.previous`, and not a part of it"
)
# Anything may be done with it, so one refusal brings no others, and nothing of it is shown.
_GIVEN_UP = UNDECLARED | SECRET


def output_scope(world: World, task: Task) -> Scope:
    return Scope(world, task, world.flow.entry[task.id], sees_result=True)


def infer_outputs(world: World) -> list[Finding]:
    """Fill in `world.outputs`. Each starts empty, and is inferred again when what it read grows."""
    tasks = [task for task in world.flow.order if task.output]
    estimates = [NEVER] * len(tasks)
    readers: dict[int, set[int]] = defaultdict(set)
    current = 0

    def read(position: int) -> Type:
        readers[position].add(current)
        return estimates[position]

    refs = [Ref(partial(read, position)) for position in range(len(tasks))]
    world.outputs = {task.id: frozenset([ref]) for task, ref in zip(tasks, refs, strict=True)}

    findings, changes = [], Counter[int]()
    # A sweep takes the tasks in order; one that is behind the sweep waits for the next.
    pending = [(0, position) for position in range(len(tasks))]
    queued = set(range(len(tasks)))
    while pending:
        sweep, current = heapq.heappop(pending)
        queued.remove(current)
        task, old = tasks[current], estimates[current]
        if task.output is None or old is _GIVEN_UP:
            continue
        check = TemplateCheck(task.output, output_scope(world, task))
        # A part in error is empty, and forgetting what it was could go round in circles.
        new = union([old, check.type]) if check.findings else check.type
        if new != old and changes[current] >= _ROUNDS_WITH_VALUES:
            new = without_values(new)
        if new == old:
            continue
        changes[current] += 1
        if changes[current] > _ROUNDS_WITH_VALUES + MAX_ROUNDS:
            new = _GIVEN_UP
            findings.append(Finding(task.output.path, _GROWS))
        estimates[current] = new
        for reader in readers[current] - queued:
            queued.add(reader)
            heapq.heappush(pending, (sweep + (reader <= current), reader))

    for ref, estimate in zip(refs, estimates, strict=True):
        ref.resolve = partial(frozenset, estimate)
    return findings
