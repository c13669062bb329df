"""Reads a log back into what a test gives: attempts, commands, and the times of the steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from stepwell_engine.exporting.recorded import RecordedEntry, RecordedInstance, RecordedRun
from stepwell_engine.offline.timetable import STEP_EVENTS
from stepwell_schema.definition import Task

INSTANT = timedelta(microseconds=1)
INTERRUPTED = "only_once.interrupted"

_COMMANDS = {
    "inst_pause_requested": "pause",
    "inst_resumed": "resume",
    "inst_cancel_requested": "cancel",
    "inst_retried": "retry",
    "inst_abandoned": "abandon",
    "outcome_supplied": "supply",
}
_STARTS = ("action_started", "work_started")
_STOPS = ("inst_cancelling", "inst_cancelled", "inst_timed_out", "inst_pausing")
_ENDINGS = ("inst_completed", "inst_raised", "inst_failed", "error_handled")
_ANSWERS = ("extern_resolved", "extern_failed")
_MOST_ENTRIES_IN_A_COMMIT = 200


@dataclass(slots=True)
class Attempt:
    """One call, or one wait at an external task."""

    task: Task
    began: datetime
    sent: RecordedEntry | None = None
    ended: datetime | None = None
    reply: RecordedEntry | None = None
    """None for a call whose worker died, or a wait that nothing answered."""
    was_claimed: bool = False
    """Whether a stop had to wait for it."""


@dataclass(slots=True)
class Command:
    do: str
    at: datetime
    to: RecordedInstance
    entry: RecordedEntry
    answer: RecordedEntry | None = None
    """What a signal or a supply gave."""


@dataclass(slots=True)
class Story:
    """What one instance did."""

    instance: RecordedInstance
    attempts: list[Attempt] = field(default_factory=list)
    steps: list[datetime] = field(default_factory=list)
    path: list[str] = field(default_factory=list)
    timeout_at: datetime | None = None


@dataclass(slots=True)
class History:
    stories: list[Story]
    commands: list[Command]
    undone: list[tuple[RecordedInstance, str]]


def read_history(run: RecordedRun) -> History:
    history = History([Story(one) for one in run.instances], [], [])
    readers = {story.instance.id: _Reader(story, history) for story in history.stories}
    for entry in _in_order(run.log):
        readers[entry.instance].read(entry)
    for reader in readers.values():
        reader.finish()
    history.commands.sort(key=lambda command: command.at)
    return history


def _in_order(log: Sequence[RecordedEntry]) -> Iterator[RecordedEntry]:
    """Give the entries times that agree with the order in which they took effect.

    A step has its worker's time from before the commit, and a command has the database's.
    """
    latest: datetime | None = None
    last_of: dict[str, tuple[datetime, datetime]] = {}
    """For each instance, the logged time of its last step, and the time that it was given."""
    for entry in _with_stops_after_their_causes(log):
        logged, given = last_of.get(entry.instance, (None, None))
        if entry.event in _STARTS:
            # A worker that has lost its lease may log its start long afterwards.
            if not (logged and entry.time < logged and entry.event == "action_started"):
                yield replace(entry, time=max(entry.time, given + INSTANT if given else entry.time))
        elif entry.event in STEP_EVENTS or entry.event in _COMMANDS:
            if entry.time != logged or given is None:
                given = latest = max(entry.time, latest + 3 * INSTANT) if latest else entry.time
                last_of[entry.instance] = entry.time, given
            yield replace(entry, time=given)
        else:
            yield replace(entry, time=latest or entry.time)


def _with_stops_after_their_causes(log: Sequence[RecordedEntry]) -> list[RecordedEntry]:
    """Move a child's last step past others that were saved before it had stopped its siblings."""
    entries = list(log)
    for stop, entry in enumerate(log):
        if entry.event not in _STOPS:
            continue
        for index in range(stop - 1, max(stop - _MOST_ENTRIES_IN_A_COMMIT, -1), -1):
            cause = entries[index]
            if cause.event in _STOPS or cause.event in _COMMANDS:
                break
            if cause.event in _ENDINGS and cause.instance != entry.instance:
                first = index
                while first and _is_same_step(entries[first - 1], cause):
                    first -= 1
                between = entries[first:stop]
                between.sort(key=lambda one: one.instance == cause.instance)
                entries[first:stop] = between
                break
    return entries


def _is_same_step(one: RecordedEntry, other: RecordedEntry) -> bool:
    return (one.instance, one.time) == (other.instance, other.time)


class _Reader:
    """Reads one instance's entries, among which are those of its `notify`s and its `on_end`."""

    def __init__(self, story: Story, history: History) -> None:
        self._story = story
        self._history = history
        self._tasks = story.instance.definition.all_tasks
        self._open: dict[str, Attempt] = {}
        """The attempt under way, by task."""
        self._taken_over: dict[str, datetime] = {}
        """When a worker took over a task's step, which it has not finished."""
        self._stopped_at: datetime | None = None
        """When a pause or a stop met a call that is not in the log yet."""
        self._stepped_at: datetime | None = None
        self._entered_at: datetime | None = None
        self._has_begun = self._is_stopped = self._keeps_event = self._took_signal = False
        self._supply: Command | None = None
        story.path.append(story.instance.definition.first_task.id)

    def read(self, entry: RecordedEntry) -> None:
        task = self._tasks.get(entry.task)
        if entry.event in _COMMANDS:
            self._read_command(entry)
        elif entry.event in _STOPS or entry.event == "inst_paused":
            self._read_stop(entry, task)
        elif task and entry.event == "work_started":
            if task.calls and (self._has_begun or task.runs_beside):
                self._interrupt(task, entry.time)
            self._has_begun = True
        elif task and entry.event in STEP_EVENTS:
            self._read_step(entry, task)
            self._has_begun = True

    def finish(self) -> None:
        """Hold back the step that the instance never took, since it was stopped first."""
        if self._is_stopped and self._stepped_at:
            self._story.steps.append(self._stepped_at + INSTANT)

    def _read_command(self, entry: RecordedEntry) -> None:
        command = Command(_COMMANDS[entry.event], entry.time, self._story.instance, entry)
        commands = self._history.commands
        if command.do == "resume":
            # Each member logs it, and a cancel resumes those that are undoing.
            earlier = (one.do for one in reversed(commands))
            if next((do for do in earlier if do in ("pause", "resume", "cancel")), "") != "pause":
                return
        commands.append(command)
        if command.do == "supply":
            self._supply = command
            self._open.pop(entry.meta.get("task", ""), None)

    def _read_stop(self, entry: RecordedEntry, task: Task | None) -> None:
        story, attempt = self._story, self._open.get(entry.task)
        if entry.event == "inst_paused":
            if entry.task in self._taken_over:
                # It goes on in a step of its own.
                self._taken_over[entry.task] = datetime.min.replace(tzinfo=entry.time.tzinfo)
        elif entry.event in ("inst_cancelling", "inst_pausing") and task and task.calls:
            self._stopped_at = None if attempt else entry.time
        elif entry.event == "inst_cancelling" and attempt:
            attempt.was_claimed = True
        elif attempt and entry.event != "inst_pausing":
            self._open.pop(entry.task).ended = entry.time
        if entry.event in ("inst_cancelling", "inst_timed_out") and not story.timeout_at:
            story.timeout_at = entry.time + INSTANT if story.instance.definition.timeout else None
        self._is_stopped, self._stepped_at = True, entry.time + INSTANT

    def _read_step(self, entry: RecordedEntry, task: Task) -> None:
        event = entry.event
        if event == "action_started":
            if task.id in self._open:
                self._interrupt(task, entry.time)
            self._begin_call(task, entry.time).sent = entry
        elif event == "action_failed" and entry.code == INTERRUPTED:
            if task.id not in self._taken_over:
                self._interrupt(task, entry.time)
            self._go_on(task, entry.time)
            self._stepped_at = entry.time
        elif event in ("action_succeeded", "action_failed") and self._was_sent(entry):
            if task.id not in self._open:
                self._begin_call(task, entry.time - INSTANT)
            self._end(entry)
            self._stepped_at = self._stepped_at if task.runs_beside else entry.time
        else:
            self._note_step(task, entry.time)
            self._read_routing(entry, task)

    def _was_sent(self, reply: RecordedEntry) -> bool:
        """Whether a call was attempted. One that a value made unsafe fails before it starts."""
        return reply.task in self._open or not (reply.code or "").startswith("pre.")

    def _read_routing(self, entry: RecordedEntry, task: Task) -> None:
        story, event = self._story, entry.event
        is_signal = event in _ANSWERS and task.id not in self._open and not self._keeps_event
        if event == "extern_armed":
            self._begin(task, entry.time)
        elif event.startswith("extern_") and task.id in self._open:
            self._end(entry)
        elif is_signal:
            # The task did not wait, so the signal was there when it was entered.
            came_at = (self._entered_at or entry.time) - INSTANT
            signal = Command("signal", came_at, story.instance, entry, entry)
            self._history.commands.append(signal)
        elif event.startswith("supplied_") and self._supply:
            self._supply.answer = entry
        elif event in ("task_completed", "error_routed"):
            story.path.append((entry.message or "").removeprefix("on to "))
            # Signals in a row come together, since a busy worker takes more steps than a replay.
            self._entered_at = self._entered_at if self._took_signal else entry.time
        elif event == "undo_completed":
            self._history.undone.append((story.instance, task.owner_id))
        self._took_signal = is_signal
        if event in _ANSWERS:
            # A retry conforms the same event again.
            self._keeps_event = entry.code == "output.invalid"

    def _note_step(self, task: Task, time: datetime) -> None:
        if not task.runs_beside and time != self._stepped_at:
            self._story.steps.append(time)
            self._stepped_at, self._is_stopped = time, False

    def _go_on(self, task: Task, time: datetime) -> datetime:
        """Return when the step began: a worker that takes over goes on with the same one."""
        taken_over_at = self._taken_over.pop(task.id, None)
        if taken_over_at and taken_over_at > self._story.instance.created_at:
            return taken_over_at
        self._note_step(task, time)
        return time

    def _begin_call(self, task: Task, time: datetime) -> Attempt:
        if self._stopped_at and not task.runs_beside:
            time, self._stopped_at = min(time, self._stopped_at - INSTANT), None
        return self._begin(task, self._go_on(task, time))

    def _begin(self, task: Task, time: datetime) -> Attempt:
        attempt = self._open[task.id] = Attempt(task, time)
        self._story.attempts.append(attempt)
        return attempt

    def _end(self, entry: RecordedEntry) -> None:
        attempt = self._open.pop(entry.task)
        attempt.ended, attempt.reply = entry.time, entry

    def _interrupt(self, task: Task, time: datetime) -> None:
        """Note that a worker died during the task's call, which it may not have logged."""
        if task.id not in self._open:
            if task.id in self._taken_over:
                return
            self._begin_call(task, time - INSTANT)
        self._open.pop(task.id).ended = self._taken_over[task.id] = time
