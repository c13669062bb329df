"""Drives the transition function as the workers do, but in memory and on a virtual clock."""

import heapq
import random
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, TypeVarTuple

from msgspec.structs import replace

from stepwell_engine.errors import Conflict, Forbidden
from stepwell_engine.machine import holds, http, links, people, repair, side_runs, slots
from stepwell_engine.machine.advance import advance
from stepwell_engine.machine.events import Signalled, StepEvent, Woken
from stepwell_engine.machine.outcomes import Observed
from stepwell_engine.machine.pacing import Deferred
from stepwell_engine.machine.rule_runs import RuleRun, perform
from stepwell_engine.machine.sleepers import is_asleep
from stepwell_engine.machine.state import (
    SETTLED,
    Call,
    Facts,
    Instance,
    NeedChildren,
    NeedProcesses,
    NeedSignal,
    Process,
    Transition,
)
from stepwell_engine.machine.tree import Tree
from stepwell_engine.machine.waits import TAKES_ANSWERS, accept
from stepwell_engine.offline.addressing import NoAddressee, addressee
from stepwell_engine.offline.agenda import Due
from stepwell_engine.offline.attempts import end_of_fetch, recorded
from stepwell_engine.offline.commands import Addressee, TimedCommand
from stepwell_engine.offline.events import Events
from stepwell_engine.offline.forms import sent_body
from stepwell_engine.offline.library import Branch, Library
from stepwell_engine.offline.memory import Memory, Node
from stepwell_engine.offline.outcomes import Outcome, Reply, Resolution
from stepwell_engine.offline.rate_limits import PlannedCall, RateLimits
from stepwell_engine.offline.results import Endless, Failure, Refused, Request, Result, path_taken
from stepwell_engine.offline.scenario import Scenario, answerable
from stepwell_engine.offline.stuck import waits_below
from stepwell_engine.offline.timetable import does_work
from stepwell_engine.principal import Principal
from stepwell_schema.definition import Arm, Definition, ErrorRule, Task
from stepwell_schema.problems import did_you_mean
from stepwell_schema.time import TimeError
from stepwell_schema.values import Json, dumps, loads

MAX_TASKS = 100_000
"""That a whole tree may enter in one run. A caught error counts as one more."""

_Ts = TypeVarTuple("_Ts")


class Simulation:
    """One run. What is due at one instant happens in the order it was planned, commands last."""

    def __init__(self, library: Library, scenario: Scenario, max_tasks: int | None = None) -> None:
        self._max_tasks = max_tasks or MAX_TASKS
        self._library = library
        self._scenario = scenario
        self._now = scenario.now
        self._agenda: list[Due] = []
        self._order = count()
        self._random = random.Random(0)
        self._attempts: Counter[tuple[str, int | None]] = Counter()
        self._tasks = 1
        names = answerable(library.family(scenario.root.process))
        self._requests: dict[str, list[Request]] = {name: [] for name in names}
        self._undone: list[str] = []
        self._changed_at = self._now
        self._events = Events()
        self._memory = Memory(self._wake, scenario.timetable)
        self._rate_limits = RateLimits(self._memory, self._plan_sleepers_call)
        self._root = self._memory.start(scenario.root, self._now)

    def run(self) -> Result:
        """Raises `Failure` if the process cannot reach its end."""
        for command in self._scenario.commands:
            self._run_until(command.at)
            self._now = command.at
            self._send(command)
        while not self._has_nothing_due():
            self._run_until(self._agenda[0].at)
        tops = (node for node in self._memory.nodes.values() if node.instance.is_top)
        ending = (one for one in tops if not one.only_reminds)
        if unsettled := [one for one in ending if one.instance.status not in (*SETTLED, "paused")]:
            raise self._run_failure(
                "the run can never end:", *waits_below(unsettled[0], self._memory)
            )
        return self.result()

    @property
    def is_held(self) -> bool:
        """Whether a failure waits for a person, at the root or at a child that is set apart."""
        nodes = self._memory.nodes.values()
        return any(_is_held(one.instance) for one in nodes if one.instance.is_top)

    def result(self) -> Result:
        root, nodes = self._root, self._memory.nodes.values()
        variables: Any = loads(root.values.get(slots.VARS) or "{}")
        return Result(
            status=root.instance.status,
            error_code=root.instance.error_code,
            error=root.instance.error,
            output=loads(root.values.get(slots.OUTPUT) or "null"),
            vars=variables,
            labels={**(self._scenario.root.labels or {})},
            path=root.path,
            undone=self._undone,
            pending_undos=sum(one.instance.undos.pending for one in nodes if one.instance.undos),
            held=self.is_held,
            elapsed=self._changed_at - self._scenario.now,
            requests=self._requests,
        )

    def _has_nothing_due(self) -> bool:
        # Reminders may go on for ever, but they never end their wait.
        return all(self._memory.nodes[due.node_id].only_reminds for due in self._agenda)

    def _run_until(self, end: datetime) -> None:
        while self._agenda and self._agenda[0].at <= end:
            self._run_next()

    def _run_next(self) -> None:
        due = heapq.heappop(self._agenda)
        self._now, node = due.at, self._memory.nodes[due.node_id]
        try:
            getattr(self, due.method)(node, *due.arguments)
        except (TimeError, OverflowError):
            raise self._failure(node, "takes the clock past the year 9999") from None
        if self._tasks > self._max_tasks:
            limit = f"was stopped at the limit of {self._max_tasks:,} tasks and retries"
            raise self._failure(node, f"{limit}; does the process ever end?", Endless)

    def _plan(
        self, node: Node, at: datetime, method: Callable[[Node, *_Ts], None], *arguments: *_Ts
    ) -> None:
        due = Due(
            max(at, self._now), next(self._order), node.instance.id, method.__name__, arguments
        )
        heapq.heappush(self._agenda, due)

    def _wake(self, node: Node) -> None:
        if is_asleep(node.instance):
            self._rate_limits.add_sleeper(node.instance, self._now)
        elif at := node.instance.due_at:
            self._plan(node, at, self._claim_and_step, node.instance.step)
        else:
            self._watch_deadline(node)

    def _plan_sleepers_call(self, node: Node, call: PlannedCall) -> None:
        self._plan(node, call.at, self._call_sleepers, call)

    def _call_sleepers(self, _: Node, call: PlannedCall) -> None:
        self._rate_limits.call(call)

    def _claim_and_step(self, node: Node, step: int) -> None:
        woken, planned = Woken(node.instance.expiries), node.next_step_at
        is_planned = planned and node.is_claimable(step, self._now)
        if planned and is_planned and does_work(self._decide(node, woken, is_trial=True)):
            if planned > self._now:
                self._plan(node, planned, self._claim_and_step, step)
                return
            node.steps_taken += 1
        if self._memory.claim(node, step, self._now):
            self._step(node, woken)

    def _reply(self, node: Node, at: datetime, event: StepEvent) -> None:
        if isinstance(event, Woken):
            self._tasks += 1
            self._plan(node, at, self._expire_lease)
        self._plan(node, at, self._step, event)

    def _expire_lease(self, node: Node) -> None:
        """Let another worker take over the claimed step, as when its worker has died."""
        node.instance = replace(node.instance, expiries=1)

    def _failure(self, node: Node, what: str, kind: type[Failure] = Failure) -> Failure:
        task, process = dumps(node.instance.task), dumps(node.instance.process)
        lines = [f"task {task} of {process} {what}", f"path: {path_taken(self._root.path)}"]
        if node.instance.parent_id:
            lines.append(f"path in {process}: {path_taken(node.path)}")
        return kind("\n".join(lines))

    def _run_failure(self, *lines: str) -> Failure:
        return Failure("\n".join([*lines, f"path: {path_taken(self._root.path)}"]))

    # Commands

    def _send(self, command: TimedCommand) -> None:
        """Carry out the command, and fail unless it is accepted or refused as the test expects."""
        label, wanted = command.label, command.refused
        try:
            self._carry_out(command)
        except (Conflict, Forbidden) as refusal:
            if wanted is True or (wanted and wanted in str(refusal)):
                return
            other = f", but not with {dumps(wanted)}" if wanted else ""
            raise self._run_failure(f"{label} was refused{other}: {refusal}") from None
        if wanted:
            raise self._run_failure(f"{label} was accepted, but the test expects a refusal")

    def _carry_out(self, command: TimedCommand) -> None:
        tree, to = Tree(self._memory, self._now), command.to
        instance = (self._addressee(to, command.label) if to else self._root).instance
        if (
            to
            and (task := self._definition_of(instance).all_tasks.get(to.task))
            and task.runs_beside
        ):
            instance = side_runs.require_sending(instance, task.id, self._memory.sending)
        match command.do:
            case "event" if command.event:
                everyone = (node.instance for node in self._memory.nodes.values())
                self._memory.save(self._events.post(command.event, everyone, self._now))
            case "signal" if to:
                definition = self._definition_of(instance)
                tree.tell(instance, Signalled(definition, to.task, command.answer, command.by))
            case "supply" if to:
                repair.require_suppliable(instance, to.task, tree)
                answer, force, by = command.answer, command.force, command.by
                repair.supply(
                    tree, instance, answer, self._definition_of, by, reason="a test", force=force
                )
            case _ if not instance.is_top:
                raise Conflict("this is a child, and the command acts on a whole tree")
            case "retry":
                repair.retry(tree, instance, self._definition_of, None, force=command.force)
            case "abandon":
                repair.abandon(tree, instance, self._definition_of, None, undo=command.undo)
            case "cancel":
                tree.cancel(instance, undo=command.undo)
            case "pause":
                tree.pause(instance)
            case "resume":
                tree.resume(instance)
        self._save(tree)

    def _save(self, tree: Tree) -> None:
        self._memory.save(tree.transitions)
        if any(one.instance != one.before for one in tree.transitions):
            self._changed_at = self._now
        for transition in tree.transitions:
            self._watch_deadline(self._memory.nodes[transition.instance.id])

    def _definition_of(self, instance: Instance) -> Definition:
        return self._library.definitions[instance.process]

    def _addressee(self, to: Addressee, label: str) -> Node:
        try:
            return addressee(to, self._memory, self._root)
        except NoAddressee as lack:
            raise self._run_failure(f"{label}: {lack}") from None

    # A definition's timeout

    def _watch_deadline(self, node: Node) -> None:
        instance = node.instance
        if instance.times_out_at and instance.status in ("running", "failing"):
            noticed_at = max(instance.times_out_at, node.plan.timeout_at or self._now)
            self._plan(node, noticed_at, self._time_out)

    def _time_out(self, node: Node) -> None:
        tree = Tree(self._memory, self._now)
        tree.time_out(node.instance)
        self._save(tree)

    # Steps

    def _step(self, node: Node, event: StepEvent) -> None:
        decision = self._decide(node, event)
        if isinstance(decision, Transition):
            self._commit(node, decision)
        elif decision.turn_request is None:
            self._call(node, decision)
        elif isinstance(turn := self._rate_limits.ask(decision.turn_request, self._now), Deferred):
            self._step(node, turn)
        else:
            self._plan(node, self._now + turn, self._call, decision)

    def _decide(self, node: Node, event: StepEvent, is_trial: bool = False) -> Transition | Call:
        definitions, jitter = self._library.definitions, self._scenario.jitter
        seen: list[tuple[Task, Observed]] = []
        facts = Facts(
            now=self._now,
            claimed_at=node.claimed_at,
            should_yield=self._should_yield,
            environ=self._scenario.environ,
            jitter=self._random.random() if jitter is None else jitter,
            values=node.values,
            undos=node.undos,
            new_link_key=lambda: f"{links.KEY_PREFIX}test",
            observe=lambda task, branch: seen.append((task, branch)),
        )
        while True:
            seen.clear()
            match advance(definitions[node.instance.process], node.instance, event, facts):
                case Transition() | Call() as decision:
                    for task, branch in () if is_trial else seen:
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

    def _should_yield(self) -> bool:
        return False

    def _note(self, node: Node, task: Task, branch: Observed) -> None:
        if not isinstance(branch, Arm | ErrorRule | None):
            return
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
        if transition.cooldown:
            self._rate_limits.cool_down(transition.cooldown, self._now)
        if transition.spawn:
            self._cover_side_task(transition.instance)
        if any(entry.event == "undo_completed" for entry in transition.log):
            task = transition.before.task.removesuffix(".undo")
            is_tested = instance.process == self._root.instance.process
            self._undone.append(task if is_tested else f"{instance.process}.{task}")
        self._memory.save_step(transition)
        if instance.times_out_at != transition.before.times_out_at:
            self._watch_deadline(node)
        self._tasks += len(transition.spawn) + bool(instance.side)
        if not node.side_run:
            self._changed_at = self._now
        if instance.wait and instance.waits != transition.before.waits:
            self._await_answer(node)

    def _cover_side_task(self, instance: Instance) -> None:
        """Count the action that is beginning as taken, if it is a side task's."""
        if instance.is_undoing or instance.side:
            self._library.taken.add(Branch(instance.process, instance.task, "side", 0))

    # The world outside

    def _attempt(self, node: Node, body: Json, sent: http.Request | None = None) -> Outcome | None:
        """Record the attempt, and give the test's outcome for it."""
        process, task = node.instance.process, node.instance.task
        self._cover_side_task(node.instance)
        request = recorded(node.instance, self._now - self._scenario.now, body, sent)
        for name in (task, f"{process}.{task}"):
            self._requests[name].append(request)
        script = self._scenario.scripts.get((process, task))
        if script is None or not (outcomes := script.outcomes_of(node.number)):
            return None
        queue = script.name, node.number if node.number in script.by_instance else None
        self._attempts[queue] += 1
        outcome = outcomes[min(self._attempts[queue], len(outcomes)) - 1]
        return outcome(request) if callable(outcome) else outcome

    def _call(self, node: Node, call: Call) -> None:
        if isinstance(call.request, RuleRun):
            self._run_rules(node, call.request)
        else:
            self._fetch(node, call.request)

    def _fetch(self, node: Node, request: http.Request) -> None:
        reply = self._attempt(node, sent_body(request), request)
        if not isinstance(reply, Reply):
            raise self._failure(node, "is a fetch that was reached without an outcome")
        self._reply(node, *end_of_fetch(reply, self._now, request.timeout_ms))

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
        if answered := self._events.take_unread(node.instance, self._now):
            self._memory.save(answered)
            return
        may_end = (
            self._scenario.commands
            or node.only_reminds
            or self._memory.may_be_stopped(node.instance)
        )
        if given is None and may_end:
            return
        if not isinstance(given, Resolution):
            raise self._failure(node, "is an external task that was reached without an outcome")
        if given.after is None:
            return
        at = given.after.after(self._now, UTC)
        if given.answer is None:
            self._memory.grant(node, "test", at)
        elif reason := people.refusal(node.instance.audience, given.by):
            refusal = f"would refuse the answer of {given.by.actor}: {reason}"
            raise self._failure(node, refusal, Refused)
        else:
            if given.is_claimed:
                self._memory.grant(node, "test", at + timedelta(milliseconds=1))
            self._plan(node, at, self._answer, node.instance.waits, given.answer, given.by)

    def _answer(self, node: Node, wait: int, answer: str, by: Principal) -> None:
        """Answer that wait, unless it has ended meanwhile."""
        instance = node.instance
        if not instance.wait or instance.wait.number != wait:
            return
        is_awaited = instance.status == "cancelling" and instance.wait.claimed_by
        if is_awaited or instance.status in TAKES_ANSWERS:
            transition = Transition.begin(instance, self._now)
            accept(transition, answer, by)
            self._memory.save([transition])


def _is_held(top: Instance) -> bool:
    return top.status == "failed" and holds.is_held(top, by_cancel=False)
