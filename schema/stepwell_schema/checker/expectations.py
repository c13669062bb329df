"""What the rest of a process expects of an instance that stands at one of its tasks."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from stepwell_schema.checker.analysis import infer
from stepwell_schema.checker.flow import Edge, Known, output_bit
from stepwell_schema.checker.scope import NotInScope, Scope, World
from stepwell_schema.definition import Definition, End, Goto, Stop, Task
from stepwell_schema.expressions import Template
from stepwell_schema.expressions.compiler import Read
from stepwell_schema.types.model import UNKNOWN, Type

_Reader: TypeAlias = Template | Task | None

# The checker says nothing of a task that no route reaches, so all that it reads must be there.
_UNREACHED = Known(certain=-1, possible=-1, facts=0)


class _Outputs(NamedTuple):
    """Two sets of outputs, with a bit for each task's index."""

    read: int = 0
    required: int = 0
    """Those that a reader takes to be set, and gives no default."""


class Expectations:
    """It keeps no reference to its definition, so that the cache does not keep that alive."""

    def __init__(self, definition: Definition) -> None:
        world = World(definition)
        self._ids = {task.index: task.id for task in definition.tasks.values()}
        self._outputs = _live_outputs(world)
        self._errors: dict[str, Type] = {}
        self._types = infer(definition).outputs
        self.results = {task.id: world.result_of(task) for task in definition.tasks.values()}
        """The type of each task's `self.result`."""
        for task in definition.tasks.values():
            known = world.flow.entry.get(task.id, _UNREACHED)
            if task.undo:
                after = world.flow.after_output(task, known)
                self._outputs[task.undo.id] = _among(world, [task.undo], after)
            if any(root == "error" for root, _ in _reads_at(definition, task)):
                with suppress(NotInScope):
                    self._errors[task.id] = Scope(world, task, known).root("error")

    def outputs_read(self, task: str) -> Mapping[str, bool]:
        """The outputs that may be read from this task on, before they are written again.

        With each goes whether it has to be set. For an undo, they are those that it reads itself.
        """
        read, required = self._outputs[task]
        ids = self._ids.items()
        return {name: bool(required >> index & 1) for index, name in ids if read >> index & 1}

    def output_type(self, task: str) -> Type:
        return self._types.get(task, UNKNOWN)

    def error_type(self, task: str) -> Type | None:
        """The type of `error` at a task, or None if the task does not read it."""
        return self._errors.get(task)


_known: WeakKeyDictionary[Definition, Expectations] = WeakKeyDictionary()


def expectations_of(definition: Definition) -> Expectations:
    if definition not in _known:
        _known[definition] = Expectations(definition)
    return _known[definition]


def reads_after_action(task: Task) -> frozenset[Read]:
    """What the task's `output`, `set`, `switch` and `undo` read."""
    return _reads_of(task.output, *_readers_after_output(task))


def _readers_after_output(task: Task) -> list[_Reader]:
    cases = [arm.case for arm in task.switch]
    messages = [arm.route.message for arm in task.switch if isinstance(arm.route, Stop)]
    return [task.assignments, task.undo, *cases, *messages]


def _reads_at(definition: Definition, task: Task) -> frozenset[Read]:
    """What is read while `error` is still the one that the task was entered with."""
    ends = any(isinstance(arm.route, End) for arm in task.switch)
    others = _reads_of(task.notify, definition.output if ends else None)
    return task.reads | reads_after_action(task) | others


def _reads_of(*readers: _Reader) -> frozenset[Read]:
    return frozenset(read for reader in readers if reader for read in reader.reads)


def _live_outputs(world: World) -> dict[str, _Outputs]:
    """Carry each read of an output backward along the routes, as far as a task that writes it."""
    tasks, flow = world.definition.tasks, world.flow
    live = {task.id: _read_by(world, task) for task in tasks.values()}
    entering: dict[str, list[Edge]] = {name: [] for name in tasks}
    for edge in (edge for edges in flow.leaving.values() for edge in edges):
        if isinstance(edge.route, Goto):
            entering[edge.route.task].append(edge)
    pending = dict.fromkeys(tasks)
    while pending:
        target, _ = pending.popitem()
        for edge in entering[target]:
            source = edge.source.id
            grown = _joined([live[source], _before(edge, live[target])])
            if grown != live[source]:
                live[source], pending[source] = grown, None
    return live


def _read_by(world: World, task: Task) -> _Outputs:
    """The earlier outputs that a task reads itself, or by ending the process."""
    flow, own = world.flow, output_bit(task) if task.output else 0
    entry = flow.entry.get(task.id, _UNREACHED)
    later = _among(world, _readers_after_output(task), flow.after_output(task, entry))
    found = [
        _among(world, [task, task.output, task.notify], entry),
        _Outputs(later.read & ~own, later.required & ~own),
    ]
    if not reads_after_action(task).isdisjoint([("self", "previous"), ("self", None)]):
        found.append(_Outputs(own & entry.possible))
    for edge in flow.leaving[task.id]:
        if not isinstance(route := edge.route, Goto):
            last = route.message if isinstance(route, Stop) else world.definition.output
            found.append(_before(edge, _among(world, [last], flow.along(edge, entry))))
    return _joined(found)


def _among(world: World, readers: list[_Reader], known: Known) -> _Outputs:
    bare = (read for reader in readers if reader for read in reader.bare_reads)
    return _Outputs(_bits(world, _reads_of(*readers)), _bits(world, bare) & known.certain)


def _bits(world: World, reads: Iterable[Read]) -> int:
    names, read = {name for root, name in reads if root == "outputs"}, 0
    tasks = world.definition.tasks
    for name in tasks if None in names else names:
        if name is not None and name in tasks and tasks[name].output:
            read |= output_bit(tasks[name])
    return read


def _before(edge: Edge, after: _Outputs) -> _Outputs:
    written = output_bit(edge.source) if edge.sets_output else 0
    return _Outputs(after.read & ~written, after.required & ~written)


def _joined(each: Iterable[_Outputs]) -> _Outputs:
    read = required = 0
    for outputs in each:
        read, required = read | outputs.read, required | outputs.required
    return _Outputs(read, required)
