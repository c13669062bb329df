"""Writes what a run met as a test's input, config, outcomes and commands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any

from stepwell_engine.exporting.config import filled_config
from stepwell_engine.exporting.history import Attempt, Command, History, Story
from stepwell_engine.exporting.recorded import RecordedInstance, RecordedRun
from stepwell_engine.exporting.replies import Outcome, Replies
from stepwell_engine.exporting.stand_ins import filled
from stepwell_engine.exporting.writing import duration_text
from stepwell_engine.machine import slots
from stepwell_engine.machine.actions.fetch import DEFAULT_TIMEOUT_MS
from stepwell_schema.definition import External, Fetch, Rules, Task
from stepwell_schema.time import Duration, time_text
from stepwell_schema.values import Json, dumps

_MS = timedelta(milliseconds=1)
_TIMEOUTS = ("pre.timeout", "http.timeout", "external.timeout")


class Detail(IntEnum):
    """How much of the run a test pins down. The less, the easier it is to read and edit."""

    PLAIN = 0
    IDS = 1
    STEPS = 2


class Script:
    def __init__(self, run: RecordedRun, history: History, detail: Detail, variant: int) -> None:
        self.gaps: list[str] = []
        self._run, self._history = run, history
        self._detail, self._variant = detail, variant
        self._top = top = run.instances[0]
        self._start = top.created_at - top.created_at.microsecond % 1000 * timedelta(0, 0, 1)
        self._offsets = _offsets(_times(history), self._start)

    def fields(self) -> dict[str, Any]:
        """Return the keys of the test, but for `name` and `expect`."""
        top, is_exact = self._top, self._detail is Detail.STEPS
        fields = {
            "process": top.definition.name,
            "input": filled(
                top.values.get(slots.INPUT), top.definition.input_schema, self._variant
            ),
            "config": self._config() or None,
            "now": time_text(self._start, milliseconds=True),
            "scheduled_at": top.scheduled_at and time_text(top.scheduled_at, milliseconds=True),
            "outcomes": self._outcomes() or None,
            "commands": [*filter(None, map(self._command, self._history.commands))] or None,
            "jitter": 0 if is_exact else None,
            "instances": self._instances() if self._detail else None,
        }
        return {key: value for key, value in fields.items() if value is not None}

    def name_of(self, instance: RecordedInstance, task: Task) -> str:
        """Return the task's id, with its process if another process has that id too."""
        name = instance.definition.name
        others = (one for other, (_, one) in self._run.definitions.items() if other != name)
        return f"{name}.{task.id}" if any(task.id in one.all_tasks for one in others) else task.id

    def _config(self) -> dict[str, Json]:
        config: dict[str, Json] = {}
        for name, masked in self._run.config.items():
            values: Any = filled_config(self._run.definitions[name][1], masked, self._variant)
            prefix = f"{name}." if len(self._run.definitions) > 1 else ""
            config |= {prefix + variable: value for variable, value in values.items()}
        return config

    # Outcomes

    def _outcomes(self) -> dict[str, list[Outcome]]:
        found: defaultdict[str, dict[int, list[Outcome]]] = defaultdict(dict)
        for story in self._history.stories:
            replies = Replies(story.instance, self._variant, self.gaps)
            by_task = defaultdict(list)
            for attempt in story.attempts:
                by_task[attempt.task.id].append(attempt)
            for attempts in by_task.values():
                if not self._runs_its_ruleset(attempts):
                    good = [one for one in attempts if one.reply and not one.reply.code]
                    last = good[-1] if good else None
                    found[self.name_of(story.instance, attempts[0].task)][story.instance.number] = [
                        self._outcome(one, replies, is_last=one is last) for one in attempts
                    ]
        outcomes = {
            name: [
                ({"instance": number} if len(by_instance) > 1 else {}) | one
                for number, listed in by_instance.items()
                for one in listed
            ]
            for name, by_instance in found.items()
        }
        for name in self._reminders():
            # A replay may remind where the run did not, since reminders are not timed.
            if all("instance" in one for one in outcomes.setdefault(name, [])):
                outcomes[name].append({})
        return outcomes

    def _reminders(self) -> set[str]:
        return {
            self.name_of(story.instance, notify)
            for story in self._history.stories
            for notify in (attempt.task.notify for attempt in story.attempts)
            if notify and isinstance(notify.action, Fetch)
        }

    def _runs_its_ruleset(self, attempts: list[Attempt]) -> bool:
        action = attempts[0].task.action
        ruleset = self._run.rulesets.get(action.ruleset.name) if isinstance(action, Rules) else None
        return bool(ruleset and ruleset.compiled) and all(one.reply for one in attempts)

    def _outcome(self, attempt: Attempt, replies: Replies, *, is_last: bool) -> Outcome:
        task, reply = attempt.task, attempt.reply
        span = self._offsets[attempt.ended or attempt.began] - self._offsets[attempt.began]
        if reply is None and isinstance(task.action, External):
            if not attempt.was_claimed:
                return {"after": "never"}
            outcome: Outcome = {"error": "external.lost"}
            if not task.only_once:
                self.gaps.append(f"task {dumps(task.id)}: a claim that expired during a stop")
                return {"after": "never"}
        elif reply is None:
            outcome = {"interrupted": True}
        elif isinstance(task.action, External):
            outcome = replies.of_answer(task, reply, is_last=is_last)
            # The log has the time of the step that read the answer, and that is under `steps`.
            if self._detail is Detail.STEPS and reply.event != "extern_lost":
                span = timedelta()
        else:
            read = replies.of_fetch if isinstance(task.action, Fetch) else replies.of_rules
            outcome = read(task, reply, is_last=is_last)
            span = min(span, _longest_call(task, span))
        if span <= timedelta() or (reply and reply.code in _TIMEOUTS):
            return outcome
        return outcome | {"after": duration_text(span)}

    # Commands and steps

    def _command(self, command: Command) -> dict[str, Any] | None:
        to, meta = command.to, command.entry.meta
        written: dict[str, Any] = {"at": self._at(command.at), "do": command.do}
        is_top = to is self._top
        if command.do in ("signal", "supply"):
            task = to.definition.all_tasks.get(meta.get("task", command.entry.task))
            if task is None or command.answer is None:
                self.gaps.append("what a supply gave, since no step read it")
                return None
            is_own = to.definition.name == self._top.definition.name
            written["task"] = task.id if is_own else f"{to.definition.name}.{task.id}"
            written |= {} if is_top else {"instance": to.number}
            written |= Replies(to, self._variant, self.gaps).of_answer(task, command.answer)
            written |= {"admin": True} if written.get("actor", "link") != "link" else {}
        elif command.do in ("retry", "abandon") and not is_top:
            written |= {"process": to.definition.name, "instance": to.number}
        elif command.do != "resume" and not is_top:
            self.gaps.append(f"a {command.do} of a child alone, which a test cannot send")
            return None
        if meta.get("force") or (command.do == "supply" and self._detail is Detail.STEPS):
            written["force"] = True
        return written | ({"undo": False} if meta.get("undo") is False else {})

    def _instances(self) -> dict[str, list[dict[str, Any]]]:
        listed = defaultdict(list)
        for story in self._history.stories:
            listed[story.instance.definition.name].append(self._plan(story))
        return dict(listed)

    def _plan(self, story: Story) -> dict[str, Any]:
        plan: dict[str, Any] = {"id": story.instance.id}
        if story.instance.version > 1:
            plan["version"] = story.instance.version
        if self._detail is Detail.STEPS:
            plan["steps"] = [self._at(time) for time in story.steps]
            plan |= {"timeout_at": self._at(story.timeout_at)} if story.timeout_at else {}
        return plan

    def _at(self, time: datetime) -> str:
        return duration_text(self._offsets[time])


def _times(history: History) -> Iterator[datetime]:
    yield from (command.at for command in history.commands)
    for story in history.stories:
        yield from story.steps
        yield from filter(None, [story.timeout_at])
        for attempt in story.attempts:
            yield from filter(None, (attempt.began, attempt.ended))


def _offsets(times: Iterable[datetime], start: datetime) -> dict[datetime, timedelta]:
    """Give each time in whole milliseconds from the start, a different one for each."""
    offsets, last = {}, -1
    for time in sorted(set(times)):
        last = max(last + 1, (time - start) // _MS)
        offsets[time] = last * _MS
    return offsets


def _longest_call(task: Task, otherwise: timedelta) -> timedelta:
    """Return the most that a call can take in a test. The log's times include the worker's own."""
    limit = task.timeout.value if task.timeout else DEFAULT_TIMEOUT_MS
    if isinstance(limit, Duration) and limit.is_fixed:
        limit = limit.milliseconds
    is_known = isinstance(task.action, Fetch) and isinstance(limit, int)
    return (limit - 1) * _MS if is_known and isinstance(limit, int) else otherwise
