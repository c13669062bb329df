"""Turns a run that showed a fault into a test, runs that test, and tells what happened in it."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from stepwell_engine.exploring.findings import Fault, Finding
from stepwell_engine.exploring.keys import deciding_part
from stepwell_engine.exploring.stand_ins import is_stand_in
from stepwell_engine.exploring.watching import Subject, Watched
from stepwell_engine.exploring.world import World
from stepwell_engine.exporting.writing import duration_text
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Observed, Succeeded
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.offline.commands import TimedCommand
from stepwell_engine.offline.expectations import ENDLESS_TASKS
from stepwell_engine.offline.memory import Node
from stepwell_engine.offline.results import Endless, Failure, Result
from stepwell_engine.offline.scenario import Scenario, read_scenario
from stepwell_schema.definition import Delay, External, Task
from stepwell_schema.problems import Problems
from stepwell_schema.values import Json, dumps

MAX_VALUE_SHOWN = 120
MAX_CLAUSES = 40
MAX_PATH_EXPECTED = 100

_ADVICE = {
    "effect_left": "The effect of {task} stands. Give it an `undo`, or mark a `commit`.",
    "in_doubt": (
        "Nobody knows whether {task} took effect. Give its unknown outcomes a rule of their own, "
        "which goes to a task that finds out."
    ),
    "repeated": (
        "{task} may take effect twice. Go first to a task that finds out what happened, and "
        "repeat it only if it did not."
    ),
    "crash": "No rule can catch that. Test the value first, or narrow the schema that admits it.",
    "endless": "Give the loop a way out, or a delay.",
    "broken": "Mend the process, or narrow the expression.",
}
_ENDINGS = {"completed": "completes", "raised": "raises", "failed": "fails with"}


def replay(subject: Subject, world: World, fault: Fault, loop: list[str]) -> Finding | None:
    """Return the finding, if a test with the outcomes of this ended run shows the fault too."""
    for test in _tests(subject, world):
        problems = Problems()
        scenario = read_scenario(test, subject.library, problems)
        if scenario is None or problems.found:
            continue
        is_endless = world.pause == "endless"
        run = _Told(subject, scenario, test, ENDLESS_TASKS if is_endless else None)
        try:
            result = run.run()
            run.tell_ending(result)
            expect = _expectations(result, fault, _name(subject, fault.process, fault.task or ""))
        except Endless:
            run.tell_loop(fault, loop)
            expect = {"endless": True}
        except Failure:
            continue
        if fault in run.spotted and is_endless == ("endless" in expect):
            name = f"{fault.kind} in {fault.process}" + (f" at {fault.task}" if fault.task else "")
            return Finding(
                kind=fault.kind,
                process=fault.process,
                task=fault.task,
                trace=run.trace(fault),
                advice=_ADVICE[fault.kind].format(task=dumps(fault.task)),
                test={"name": name, **test, "expect": expect},
                loop=loop,
            )
    return None


def _tests(subject: Subject, world: World) -> Iterator[dict[str, Any]]:
    """Yield the run as a test: first without the times, which seldom matter, and then exactly."""
    made, link = [], world.made
    while link:
        made.append(link)
        link = link.before
    for keeps_times, keeps_jitter in ((False, False), (True, False), (True, True)):
        outcomes: dict[str, list[Json]] = {}
        for one in reversed(made):
            written = {k: v for k, v in one.written.items() if keeps_times or k != "after"}
            outcomes.setdefault(_name(subject, *one.name), []).append(written)
        for listed in outcomes.values():
            # The last one repeats.
            while len(listed) > 1 and dumps(listed[-1]) == dumps(listed[-2]):
                listed.pop()
        test: dict[str, Any] = {
            k: v for k, v in world.start.items() if keeps_jitter or k != "jitter"
        }
        test |= {"outcomes": outcomes} if outcomes else {}
        if world.cancelled_at is not None:
            test["commands"] = [{"at": duration_text(world.cancelled_at), "do": "cancel"}]
        yield test


def _name(subject: Subject, process: str, task: str) -> str:
    """Name a task as a test does: by its id, unless another process has that too."""
    return task if task not in subject.shared_ids else f"{process}.{task}"


def _expectations(result: Result, fault: Fault, name: str) -> dict[str, Any]:
    expect: dict[str, Any] = {"status": result.status}
    optional = {
        "error_code": result.error_code,
        "output": result.output if fault.kind == "broken" else None,
        "path": result.path if len(result.path) <= MAX_PATH_EXPECTED else None,
        "undone": result.undone,
        "pending_undos": result.pending_undos,
        "held": result.held,
        "requests": name in result.requests and {name: {"count": len(result.requests[name])}},
    }
    return expect | {key: value for key, value in optional.items() if value}


class _Told(Watched):
    """A run that puts what happens into words."""

    def __init__(
        self, subject: Subject, scenario: Scenario, test: Mapping[str, Any], max_tasks: int | None
    ) -> None:
        self._clauses: list[str] = []
        self._told_until: dict[Fault, int] = {}
        super().__init__(subject, scenario, max_tasks)
        config = {name.rpartition(".")[2]: one for name, one in test.get("config", {}).items()}
        for name, value in (("input", test.get("input")), ("config", config)):
            if shown := self._shown(value, name):
                self._clauses.append(f"the {name} has {shown}")

    def trace(self, fault: Fault) -> list[str]:
        clauses = []
        for clause, same in groupby(self._clauses[: self._told_until[fault]]):
            times = len(list(same))
            clauses.append(clause + {1: "", 2: " twice"}.get(times, f" {times} times"))
        if (extra := len(clauses) - MAX_CLAUSES) > 1:
            half = MAX_CLAUSES // 2
            clauses[half:-half] = [f"{extra} more things happen"]
        if fault.kind == "repeated":
            return [*clauses, f"{fault.task} is entered again"]
        if fault.kind == "crash":
            return [*clauses[:-1], f"{clauses[-1]} ({self.spotted[fault]})"]
        return [*clauses, *filter(None, [self.spotted[fault]])]

    def tell_ending(self, result: Result) -> None:
        verb = _ENDINGS.get(result.status, f"ends {result.status}")
        words = filter(None, [self._root.instance.process, verb, result.error_code])
        self._clauses.append(" ".join(words))
        self.judge_ending()

    def tell_loop(self, fault: Fault, loop: list[str]) -> None:
        if fault.kind == "endless":
            self._spot(fault, f"the loop through {', '.join(loop)} never waits or ends")

    def _spot(self, fault: Fault, detail: str = "") -> None:
        super()._spot(fault, detail)
        self._told_until.setdefault(fault, len(self._clauses))

    def _run_next(self) -> None:
        if self.subject.is_late:
            raise Failure("the time for the search ran out")
        super()._run_next()

    def _carry_out(self, command: TimedCommand) -> None:
        busy = [
            self._label(node, node.instance.task)
            for node in self._memory.nodes.values()
            if node.instance.status not in SETTLED and not node.instance.unsettled_children
            if not node.side_run
        ]
        if busy:
            self._clauses.append(f"a cancel comes during {busy[0]}")
        super()._carry_out(command)

    def _note(self, node: Node, task: Task, what: Observed) -> None:
        if isinstance(what, Failed):
            self._clauses.append(f"{self._label(node, task.id)} gets {what.code}")
        elif isinstance(what, EngineFailure):
            self._clauses.append(f"{self._label(node, task.id)} fails with {what.code}")
        elif isinstance(what, Succeeded):
            self._clauses += self._success(node, task, what)
        super()._note(node, task, what)

    def _success(self, node: Node, task: Task, outcome: Succeeded) -> Iterator[str]:
        label = self._label(node, task.owner_id if task.side == "undo" else task.id)
        if task.side == "undo":
            yield f"{label} is undone"
        elif isinstance(task.action, Delay):
            if node.instance.phase == "delay" and node.instance.task == task.id:
                yield f"{label} passes"
        elif task.calls or isinstance(task.action, External):
            details: Json = {k: v for k, v in outcome.details.items() if v and v != 200}
            shown = [self._shown(outcome.result, task.id), self._shown(details, "")]
            yield " with ".join([f"{label} succeeds", *filter(None, shown)])

    def _label(self, node: Node, task: str) -> str:
        instance = node.instance
        if instance.owner_id == self._root.instance.id:
            return task
        process = instance.process + (f" #{node.number + 1}" if node.number else "")
        if is_stand_in(self._definition_of(instance)):
            return f"the child {process}"
        return f"{task} of {process}"

    def _shown(self, value: Json, name: str) -> str | None:
        """Return the parts of a value that may have decided something."""
        part = deciding_part(value, name, self.subject.clues.deciding)
        text = None if part is None else dumps(part)
        return text[: MAX_VALUE_SHOWN - 3] + "..." if text and len(text) > MAX_VALUE_SHOWN else text
