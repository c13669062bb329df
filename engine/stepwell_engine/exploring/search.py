"""The search: tries every move from every new state of a process's runs, within a budget."""

import heapq
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from time import monotonic
from typing import Any, NamedTuple

from stepwell_engine.exploring.always import applies_to
from stepwell_engine.exploring.choices import Choices
from stepwell_engine.exploring.findings import KINDS, Budget, Exploration, Fault, Finding
from stepwell_engine.exploring.keys import Keys
from stepwell_engine.exploring.replaying import replay
from stepwell_engine.exploring.samples import Samples
from stepwell_engine.exploring.stand_ins import is_stand_in, stand_ins_for
from stepwell_engine.exploring.starts import seeded_outcomes, starts
from stepwell_engine.exploring.watching import Subject
from stepwell_engine.exploring.world import Move, TooLarge, World
from stepwell_engine.offline.library import Library
from stepwell_engine.offline.results import Failure, Refused
from stepwell_engine.offline.scenario import read_scenario
from stepwell_schema.expressions import Template
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError
from stepwell_schema.values import dumps

STEPS_PER_STATE = 8
"""The steps of the machine that the budget allows, for each of its states."""
MAX_FINISHING_MOVES = 100


def explore(
    library: Library,
    process: str,
    *,
    budget: Budget | None = None,
    tests: Sequence[Mapping[str, Any]] = (),
    always: Sequence[Template] = (),
) -> Exploration:
    """Search the runs of a process and its children. It does no I/O, and changes no argument.

    `tests` are entries of a test file, which have been checked. Their values are tried too.
    """
    budget = budget or Budget()
    deadline = None if budget.seconds is None else monotonic() + budget.seconds
    library = Library({**library.definitions, **stand_ins_for(library.definitions)}, {})
    family = library.family(process)
    subject = Subject(library, family, [one for one in always if applies_to(one, family)], deadline)
    search = _Search(subject, budget, tests)
    search.run()
    if subject.deadline and budget.seconds:
        subject.deadline = monotonic() + budget.seconds
    findings = search.findings()
    written = {one.name for one in family if not is_stand_in(one)}
    branches = (branch for branch, _, _ in library.branches() if branch.process in written)
    return Exploration(
        findings=findings,
        states=search.states,
        limits=list(search.limits),
        untaken=[branch for branch in branches if branch not in library.taken],
        stand_ins=[one.name for one in family if is_stand_in(one)],
    )


class _Turn(NamedTuple):
    """The next move to try from a state. The lowest cost goes first, and then the shortest run."""

    cost: int
    length: int
    order: int
    world: World
    moves: Sequence[Move]
    position: int
    rank: int
    """How many earlier states had their instances at the same places."""


class _Search:
    """Prefers places that it has seldom seen, and runs with few faults.

    So a loop or a large schema cannot use up the budget before the rest has been looked at.
    """

    def __init__(
        self, subject: Subject, budget: Budget, tests: Sequence[Mapping[str, Any]]
    ) -> None:
        self.states = 0
        self.limits: dict[str, None] = {}
        self._subject, self._budget, self._tests = subject, budget, tests
        self._samples = Samples(subject.clues)
        seeds = seeded_outcomes(subject.family, tests)
        self._choices = Choices(subject.clues, seeds, self._samples)
        self._work = 0
        self._queue: list[_Turn] = []
        self._order = count()
        self._seen: dict[Hashable, frozenset[Hashable]] = {}
        """With the burdens that each state has been seen to carry."""
        self._visits: Counter[Hashable] = Counter()
        self._shortest: dict[Fault, World] = {}

    def run(self) -> None:
        self._begin()
        while self._queue:
            if limit := self._spent():
                self.limits[limit] = None
                break
            turn = heapq.heappop(self._queue)
            self._offer(turn.world, turn.moves, turn.position + 1, turn.rank)
            if world := self._after(turn.world, turn.moves[turn.position]):
                self._arrive(world)
        self._queue.clear()
        for process, task in self._choices.lacking:
            self._lack(f"result that fits task {dumps(task)} of {dumps(process)}")
        if not self._samples.is_complete:
            self.limits["the schemas are too large to make all their values"] = None

    def _begin(self) -> None:
        subject, keys = self._subject, Keys()
        for rank, start in enumerate(starts(subject, self._samples, self._tests)):
            if self._queue and subject.is_late:
                return
            problems = Problems()
            scenario = read_scenario(start, subject.library, problems)
            if scenario and not problems.found:
                self._offer(
                    World(subject, scenario, start, self._choices, keys), ["go on"], 0, rank
                )
        if not self._queue:
            self._lack(f"input and config that fit {dumps(subject.family[0].name)}")

    def _lack(self, what: str) -> None:
        self.limits[f"no {what} could be made, so give one in a test file"] = None

    def _spent(self) -> str | None:
        states = self._budget.states
        if self.states >= states:
            return f"the budget of {states:,} states ran out"
        if self._work >= states * STEPS_PER_STATE:
            return f"the budget of {states:,} states ran out, at {STEPS_PER_STATE} steps for each"
        return "the time for it ran out" if self._subject.is_late else None

    def _offer(self, world: World, moves: Sequence[Move], position: int, rank: int) -> None:
        if position < len(moves):
            move = moves[position]
            is_fault = move == "cancel" if isinstance(move, str) else move.is_fault
            cost = (1 + rank) * (1 + world.faults + is_fault) ** 2
            turn = _Turn(cost, world.length, next(self._order), world, moves, position, rank)
            heapq.heappush(self._queue, turn)

    def _after(self, before: World, move: Move) -> World | None:
        """Return a copy of the run that has made the move, or None if it cannot be followed."""
        world = before.fork()
        try:
            world.make(move)
        except Refused:
            return None
        except TooLarge as limit:
            self.limits[str(limit)] = None
            return None
        except Failure as failure:
            self.limits[str(failure).partition("\n")[0]] = None
            return None
        except (TimeError, OverflowError):
            self.limits["a run takes the clock past the year 9999"] = None
            return None
        finally:
            self._work += 1 + world.work
        return world

    def _arrive(self, world: World) -> None:
        for fault in world.spotted:
            best = self._shortest.setdefault(fault, world)
            if _size(world) < _size(best):
                self._shortest[fault] = world
        if world.pause == "stuck":
            self.limits["a run can never end, as when children wait for each other's locks"] = None
        places, whole, burdens = world.key()
        # A long run is on its way somewhere, though no part of its key may show that.
        if world.pause != "long":
            carried = self._seen.get(whole)
            if carried is not None and burdens <= carried:
                return
            self._seen[whole] = burdens | carried if carried else burdens
        self.states += 1
        self._offer(world, world.moves(), 0, self._visits[places])
        self._visits[places] += 1

    # Findings

    def findings(self) -> list[Finding]:
        """Return each fault whose test has been run and shows it, in the order of the tasks."""
        tasks = [(one.name, task) for one in self._subject.family for task in one.all_tasks]
        places = {task: number for number, task in enumerate(tasks)}

        def position(fault: Fault) -> tuple[int, int]:
            return places.get((fault.process, fault.task or ""), len(places)), KINDS.index(
                fault.kind
            )

        found = []
        for fault in sorted(self._shortest, key=position):
            if self._subject.is_late:
                self.limits["the time for it ran out"] = None
                break
            world = self._shortest[fault]
            loop = [task for _, task in world.loop] if fault.kind == "endless" else []
            ended = self._finished(world, cancels=False) or self._finished(world, cancels=True)
            if finding := ended and replay(self._subject, ended, fault, loop):
                found.append(finding)
            else:
                self.limits[f"a run that may show {fault.kind} could not be replayed"] = None
        return found

    def _finished(self, start: World, *, cancels: bool) -> World | None:
        """Take a run to its end with no further fault, or with a cancel as soon as one can come."""
        world: World | None = start
        for _ in range(MAX_FINISHING_MOVES):
            if world is None or world.pause in ("ended", "endless"):
                return world
            if cancels and world.pause == "wait":
                world = self._after(world, "cancel")
            else:
                world = self._after(world, moves[0]) if (moves := world.moves()) else None
        return None


def _size(world: World) -> tuple[int, int, bool]:
    return world.length, world.faults, world.cancelled_at is not None
