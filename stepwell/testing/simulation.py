"""Drives the transition function as the workers do, but in memory and on a virtual clock."""

import heapq
import random
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count

from stepwell.testing.library import Branch, Library
from stepwell.testing.memory import Memory, Node
from stepwell.testing.outcomes import Outcome, Reply, Resolution
from stepwell.testing.results import Failure, Request, Result, path_taken
from stepwell.testing.scenario import Scenario, answerable
from stepwell_engine.machine import http, slots
from stepwell_engine.machine.advance import advance, apply
from stepwell_engine.machine.events import Answered, StepEvent, Woken
from stepwell_engine.machine.pacing import Deferred, Line
from stepwell_engine.machine.rule_runs import RuleRun, perform
from stepwell_engine.machine.state import (
    Call,
    Facts,
    NeedChildren,
    NeedProcesses,
    NeedSignal,
    Process,
    Transition,
)
from stepwell_engine.machine.wait_tokens import Token
from stepwell_schema.definition import Arm, ErrorRule, Task
from stepwell_schema.problems import did_you_mean
from stepwell_schema.time import TimeError
from stepwell_schema.values import InvalidJson, Json, decode, dumps, loads

MAX_TASKS = 100_000
"""That a whole tree may enter in one run. A caught error counts as one more."""


class Simulation:
    """One run. Whatever is due at the same instant happens in the order that it was planned."""

    def __init__(self, library: Library, scenario: Scenario) -> None:
        self._library = library
        self._scenario = scenario
        self._now = scenario.now
        self._agenda: list[tuple[datetime, int, Node, Callable[[], None]]] = []
        self._order = count()
        self._random = random.Random(0)
        self._lines: dict[str, Line] = {}
        self._attempts: Counter[str] = Counter()
        self._tasks = 1
        names = answerable(library.family(scenario.root.process))
        self._requests: dict[str, list[Request]] = {name: [] for name in names}
        self._changed_at = self._now
        self._memory = Memory(self._wake)
        self._root = self._memory.start(scenario.root, self._now)

    def run(self) -> Result:
        """Raises `Failure` if the process cannot reach its end."""
        root = self._root
        while self._agenda:
            self._now, _, node, work = heapq.heappop(self._agenda)
            try:
                work()
            except (TimeError, OverflowError):
                raise self._failure(node, "takes the clock past the year 9999") from None
            if self._tasks > MAX_TASKS:
                limit = f"the limit of {MAX_TASKS:,} tasks and retries"
                raise self._failure(node, f"was stopped at {limit}; does the process ever end?")
        return Result(
            status=root.instance.status,
            error_code=root.instance.error_code,
            error=root.instance.error,
            output=loads(root.values.get(slots.OUTPUT) or "null"),
            path=root.path,
            elapsed=self._changed_at - self._scenario.now,
            requests=self._requests,
        )

    def _plan(self, node: Node, at: datetime, work: Callable[[], None]) -> None:
        heapq.heappush(self._agenda, (max(at, self._now), next(self._order), node, work))

    def _wake(self, node: Node) -> None:
        def claim_and_step(step: int) -> None:
            if self._memory.claim(node, step, self._now):
                self._step(node, Woken())

        at = node.instance.due_at or self._now
        self._plan(node, at, partial(claim_and_step, node.instance.step))

    def _reply(self, node: Node, at: datetime, event: StepEvent) -> None:
        self._plan(node, at, partial(self._step, node, event))

    def _failure(self, node: Node, what: str) -> Failure:
        task, process = dumps(node.instance.task), dumps(node.instance.process)
        lines = [f"task {task} of {process} {what}", f"path: {path_taken(self._root.path)}"]
        if node.instance.parent_id:
            lines.append(f"path in {process}: {path_taken(node.path)}")
        return Failure("\n".join(lines))

    # Steps

    def _step(self, node: Node, event: StepEvent) -> None:
        decision = self._decide(node, event)
        if isinstance(decision, Transition):
            self._commit(node, decision)
        elif decision.pace is None:
            self._call(node, decision)
        elif isinstance(
            turn := self._line(decision.pace.line).ask(decision.pace, self._now), Deferred
        ):
            self._step(node, turn)
        else:
            self._plan(node, self._now + turn, partial(self._call, node, decision))

    def _decide(self, node: Node, event: StepEvent) -> Transition | Call:
        definitions = self._library.definitions
        seen: list[tuple[Task, Arm | ErrorRule | None]] = []
        facts = Facts(
            now=self._now,
            environ=self._scenario.environ,
            jitter=self._random.random(),
            values=node.values,
            observe=lambda task, branch: seen.append((task, branch)),
        )
        while True:
            seen.clear()
            match advance(definitions[node.instance.process], node.instance, event, facts):
                case Transition() | Call() as decision:
                    for task, branch in seen:
                        self._note(node, task, branch)
                    return decision
                case NeedProcesses(refs):
                    for ref in refs:
                        facts.processes[ref] = Process(ref.version or 1, definitions[ref.name])
                case NeedChildren():
                    facts.children = node.child_results()
                case NeedSignal(task):
                    facts.signals[task] = node.oldest_signal(task)
                case need:
                    raise AssertionError(f"every value is loaded: {need}")

    def _note(self, node: Node, task: Task, branch: Arm | ErrorRule | None) -> None:
        self._tasks += not isinstance(branch, Arm)
        if branch is None:
            node.path.append(task.id)
            return
        key = "switch" if isinstance(branch, Arm) else "on_error"
        position = [one is branch for one in getattr(task, key)].index(True)
        self._library.taken.add(Branch(node.instance.process, task.id, key, position))

    def _commit(self, node: Node, transition: Transition) -> None:
        instance = transition.instance
        if instance.lacks_config_since:
            raise self._failure(node, f"lacks config: {transition.log[0].message}")
        if transition.hold:
            self._line(transition.hold.line).hold(transition.hold, self._now)
        self._memory.save_step(transition)
        self._tasks += len(transition.spawn)
        self._changed_at = self._now
        if instance.wait and instance.waits != transition.before.waits:
            self._await_answer(node)

    def _line(self, key: str) -> Line:
        return self._lines.setdefault(key, Line(self._now, self._now))

    # The world outside

    def _attempt(self, node: Node, body: Json, sent: http.Request | None = None) -> Outcome | None:
        """Record the attempt, and give the test's outcome for it."""
        process, task = node.instance.process, node.instance.task
        request = Request(
            elapsed=self._now - self._scenario.now,
            body=body,
            method=sent.method if sent else None,
            url=sent.url if sent else None,
            headers={name.lower(): text for name, text in sent.headers.items()} if sent else {},
        )
        for name in (task, f"{process}.{task}"):
            self._requests[name].append(request)
        if (script := self._scenario.scripts.get((process, task))) is None:
            return None
        self._attempts[script.name] += 1
        return script.outcomes[min(self._attempts[script.name], len(script.outcomes)) - 1]

    def _call(self, node: Node, call: Call) -> None:
        if isinstance(call.request, RuleRun):
            self._run_rules(node, call.request)
        else:
            self._fetch(node, call.request)

    def _fetch(self, node: Node, request: http.Request) -> None:
        reply = self._attempt(node, _body(request), request)
        if not isinstance(reply, Reply):
            raise self._failure(node, "is a fetch that was reached without an outcome")
        deadline = self._now + timedelta(milliseconds=request.timeout_ms)
        if reply.after is None:
            self._reply(node, deadline, reply.event)
        elif (at := reply.after.after(self._now, UTC)) < deadline:
            self._reply(node, at, reply.event)
        elif isinstance(reply.event, http.NoResponse) and reply.event.code == "pre.error":
            message = f"no connection within {request.timeout_ms} ms"
            self._reply(node, deadline, http.NoResponse("pre.timeout", message))
        else:
            message = f"no complete response within {request.timeout_ms} ms"
            self._reply(node, deadline, http.NoResponse("http.timeout", message))

    def _run_rules(self, node: Node, run: RuleRun) -> None:
        reply, rulesets = self._attempt(node, dict(run.message)), self._library.rulesets
        if isinstance(reply, Reply):
            at = reply.after.after(self._now, UTC) if reply.after else self._now
            self._reply(node, at, reply.event)
        elif run.name in rulesets:
            self._reply(node, self._now, perform(rulesets[run.name], run))
        else:
            lack = f"ruleset {dumps(run.name)} is not among the test's rulesets"
            raise self._failure(
                node, f"has no outcome, and {lack}{did_you_mean(run.name, rulesets)}"
            )

    def _await_answer(self, node: Node) -> None:
        given = self._attempt(node, loads(node.values[slots.EXTERNAL_INPUT] or "null"))
        if not isinstance(given, Resolution):
            raise self._failure(node, "is an external task that was reached without an outcome")
        if given.after is None:
            return
        at = given.after.after(self._now, UTC)
        if given.answer is None:
            self._memory.grant(node, "test", at)
        else:
            self._plan(node, at, partial(self._answer, node, node.instance.waits, given.answer))

    def _answer(self, node: Node, wait: int, answer: str) -> None:
        """Answer that wait, unless it has ended meanwhile."""
        instance = node.instance
        if instance.wait and instance.wait.number == wait:
            answered = Answered(Token(instance.id, str(wait), None), answer)
            self._memory.save([apply(Transition.begin(instance, self._now), answered)])


def _body(request: http.Request) -> Json:
    if request.body is None:
        return None
    if any(name.lower() == "content-type" and "json" in v for name, v in request.headers.items()):
        try:
            return decode(request.body)
        except InvalidJson:
            pass
    return request.body.decode()
