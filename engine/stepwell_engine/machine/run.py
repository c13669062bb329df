"""The working copy of an instance during one transition."""

import dataclasses
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from uuid import UUID, uuid5

from msgspec import convert
from msgspec.structs import replace

from stepwell_engine.machine import declared, ending, holds, lifecycle, log, side_runs, slots
from stepwell_engine.machine.marks import InstanceMarks, Marks, mask, secret_values, union
from stepwell_engine.machine.outcomes import EngineFailure, Failed, Succeeded
from stepwell_engine.machine.outputs_size import OutputsSize
from stepwell_engine.machine.pacing import Cooldown
from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.side_scope import ROOTS, SideScope
from stepwell_engine.machine.state import (
    Facts,
    Instance,
    Need,
    NeedUndos,
    NeedValues,
    NewInstance,
    NewSideRun,
    Transition,
)
from stepwell_engine.machine.undo_state import Hold, Undo
from stepwell_schema.checker.actions import fields_of
from stepwell_schema.definition import Definition, External, Task
from stepwell_schema.expressions import EvaluationError, Template
from stepwell_schema.problems import Path, place_text
from stepwell_schema.time import to_unix_ms
from stepwell_schema.values import Json, Number, dumps, is_integer, is_number, loads
from stepwell_schema.work import Allowance

MAX_OUTPUTS_MIB = 64
"""The limit on the outputs of all of an instance's tasks, which one step may read together."""


class Missing(Exception):
    """Raised to stop a decision that lacks a fact. The driver looks it up, and decides again."""

    def __init__(self, need: Need) -> None:
        self.need = need


class Run:
    """Collects what one step changes: the instance, its values, its log and its children."""

    def __init__(self, definition: Definition, instance: Instance, facts: Facts) -> None:
        self.definition = definition
        self.before = instance
        self.instance = replace(instance)
        self.instance.expiries, self.instance.lacks_room = 0, False
        self.facts = facts
        self.config: dict[str, Json] = {}
        self.spawn: list[NewInstance] = []
        self.side_run: NewSideRun | None = None
        self.used_signal: int | None = None
        self.answered_by: tuple[str, str] | None = None
        self.cooldown: Cooldown | None = None
        self.new_undos: dict[int, Undo] = {}
        self.drops_children_from: int | None = None
        self.undoes_children = False
        self.found_rules_interrupted = False
        self.has_pushed_undo = False
        """Whether this entry into the current task has made its undo pending already."""
        self._side: SideScope | None = None
        self.allowance = Allowance()
        """The work that the current task's expressions may still do."""
        self._now = facts.claimed_at if facts.claimed_at and self.task.calls else facts.now
        """The root `now`. A call's fields are evaluated again after it, and must give the same."""
        self._drafts: list[partial[log.Entry]] = []
        self._decoded: dict[str, Json] = {}
        self._written: dict[str, str] = {}
        self._action_drafts = 0
        """Where in `_drafts` the entries of the current task begin."""
        self._outputs_size = OutputsSize(facts)
        self.secrets = Secrets.load(
            definition, instance.task, facts.environ, facts.values, self.read_all
        )

    @property
    def task(self) -> Task:
        task = self.definition.all_tasks[self.instance.task]
        return dataclasses.replace(task, only_once=True) if self.instance.keeps_only_once else task

    @property
    def now(self) -> datetime:
        return self.facts.now

    # Values

    def read(self, slot: str) -> Json:
        if slot not in self._decoded:
            self._decoded[slot] = loads(self.stored(slot))
        return self._decoded[slot]

    def stored(self, slot: str) -> str:
        """Return the JSON text that the slot held before this step."""
        text = self.facts.values.get(slot, "null")
        if text is None:
            raise Missing(NeedValues((slot,)))
        return text

    def written(self, slot: str) -> str | None:
        """Return the JSON text that this step has put in the slot, if any."""
        return self._written.get(slot)

    def loaded(self, slot: str) -> str | None:
        """Return the slot's present JSON text, if that needs no look-up."""
        return self._written.get(slot) or self.facts.values.get(slot)

    def slot_names(self) -> list[str]:
        return list(self.facts.values | self._written)

    def undo(self, number: int) -> Undo:
        """Return the newest entry of the stack of undos, or the one below it."""
        if number not in self.facts.undos:
            raise Missing(NeedUndos(self.before.undos.depth if self.before.undos else 0))
        return self.facts.undos[number]

    def enter_undo(self) -> None:
        """Let templates see the values that were saved with the undo that is to run."""
        undo = self.undo(self.before.undos.depth if self.before.undos else 0)
        self._side = side = convert(loads(undo.scope or "null"), SideScope)
        if side.marks and not self.secrets:
            self.secrets = Secrets(InstanceMarks(), {}, {})
        if self.secrets:
            self.secrets.enter_side(side)

    def read_all(self, wanted: Iterable[str]) -> dict[str, Json]:
        """Return the values of those slots that exist."""
        held = [slot for slot in wanted if self.has(slot)]
        # All at once, because each request makes the driver start the decision again.
        unread = (slot for slot in held if slot not in self._decoded)
        if lacking := tuple(slot for slot in unread if self.facts.values[slot] is None):
            raise Missing(NeedValues(lacking))
        return {slot: self.read(slot) for slot in held}

    def write(self, slot: str, value: Json, marks: Marks, text: str | None = None) -> None:
        self._decoded[slot], self._written[slot] = value, text or dumps(value)
        if self.secrets:
            self.secrets.write(slot, value, marks)

    def write_from(self, slot: str, template: Template, own: dict[str, Json] | None = None) -> Json:
        """Evaluate a template into a slot, with the marks of what it read, and return the value."""
        value = self.evaluate(template, own)
        text = dumps(value)
        if slots.task_of(slot) and self._outputs_size.after(slot, text) > MAX_OUTPUTS_MIB * 2**20:
            message = f"the tasks' outputs together are over the limit of {MAX_OUTPUTS_MIB} MiB"
            raise self.unusable(template.path, message)
        marks: Marks = False
        if secrets := self.secrets:
            marks = secrets.marks_of(template)
            secrets.stored.exports_errors |= declared.reads_error_text(template)
            if slot == slots.EXTERNAL_INPUT and marks and ("now", None) in template.reads:
                secrets.stored.external_input_at = to_unix_ms(self._now)
            if slot == slots.OUTPUT and self.instance.parent_id:
                marks = union([marks, secrets.echoed_in(template, value)])
                secrets.adopt(secrets.parts_of(secret_values(marks, value)))
        self.write(slot, value, marks, text)
        return value

    def has(self, slot: str) -> bool:
        return slot in self._written or slot in self.facts.values

    def evaluate(self, template: Template, own: dict[str, Json] | None = None) -> Json:
        """Evaluate a template, with `own` as the root `self`."""
        scope = self._scope(template, own)
        try:
            value = template.evaluate(scope, self.allowance)
            if self.secrets:
                self.secrets.note(template, value, scope)
        except EvaluationError as error:
            raise self.unusable(error.path, error.message) from None
        return value

    def number(self, option: Number | Template, *, least: Number, whole: bool = True) -> Number:
        """Return the value of a field that is a number, or a template that computes one."""
        if not isinstance(option, Template):
            return option
        value = self.evaluate(option)
        if not is_number(value) or (whole and not is_integer(value)) or value < least:
            kind = "a whole number" if whole else "a number"
            raise self.unusable(option.path, f"must be {kind}, at least {least}")
        return value

    def reads_self(self, member: str) -> bool:
        """Whether the current task's output, set, switch or undo may read `self.<member>`."""
        return not self.task.later_reads.isdisjoint([("self", member), ("self", None)])

    def unusable(self, path: Path, message: str) -> EngineFailure:
        """Return the error to raise for a template that failed, or gave an unusable value."""
        in_task = path[:1] == ("tasks",)
        place = place_text(path, self.task.owner_id if in_task else None)
        if not (in_task or self.instance.side):
            place = f"process {place}, ending at task {dumps(self.instance.task)}"
        return EngineFailure("engine.expression", f"{place}: {message}")

    def _scope(self, template: Template, own: dict[str, Json] | None) -> dict[str, Json]:
        """Build the roots that the template reads. A large value is loaded only if it is used."""
        scope: dict[str, Json] = {"self": own, "config": self.config}
        tasks: set[str | None] = set()
        for root, member in template.reads:
            if self._side and root in ROOTS:
                scope[root] = self._side.values.get(root)
            elif root == "outputs":
                tasks.add(member)
            elif root == "input" and self.definition.input_schema:
                scope[root] = self.read(slots.INPUT)
            elif root == "error":
                ended = slots.FINAL_ERROR in self._written
                scope[root] = self.read(slots.FINAL_ERROR if ended else slots.ERROR)
            elif root == "instance":
                scope[root] = self._identity()
            elif root in ("vars", "wait"):
                scope[root] = self.read(slots.VARS if root == "vars" else slots.WAIT)
            elif root == "ending" and isinstance(told := self.read(slots.ENDING), dict):
                scope[root] = told | {"output": self.read(slots.OUTPUT)}
            elif root == "now":
                scope[root] = to_unix_ms(self._now)
            elif root == "task":
                scope[root] = self._entry()
        if tasks:
            scope["outputs"] = self._outputs(tasks)
        return scope

    def _outputs(self, tasks: set[str | None]) -> dict[str, Json]:
        """Return the outputs of these tasks. None among them stands for all."""
        everything = None in tasks
        wanted = map(slots.task_of, [*self.facts.values, *self._written]) if everything else tasks
        held = {task: slots.task_output(task) for task in wanted if task is not None}
        values = self.read_all(held.values())
        return {task: values[slot] for task, slot in held.items() if slot in values}

    def _identity(self) -> dict[str, Json]:
        instance, side = self.instance, self.instance.side
        return {
            "id": instance.owner_id,
            "root_id": instance.root_id,
            "process": instance.process,
            "version": instance.version,
            "started_at": to_unix_ms(side.started_at if side else instance.created_at),
            "scheduled_at": to_unix_ms(instance.scheduled_at) if instance.scheduled_at else None,
        }

    def _entry(self) -> dict[str, Json]:
        instance = self.instance
        # A UUID, because some providers take nothing else as an idempotency key.
        key = uuid5(UUID(instance.id), str(instance.entries))
        return {"id": instance.task, "attempt": instance.retry_count + 1, "key": str(key)}

    # Secrets

    def note_sent(self) -> None:
        """Collect the secrets in the current task's fields, which may come back in its outcome."""
        for template, _ in fields_of(self.task) if self.secrets else ():
            if self.secrets and self.secrets.marks_of(template):
                scope = self._scope(template, None)
                if isinstance(self.task.action, External) and self.secrets.stored.external_input_at:
                    scope["now"] = self.secrets.stored.external_input_at
                self.secrets.note_sent(template, scope)

    def receive(self, outcome: Succeeded | Failed) -> Succeeded | Failed:
        """Mark the secrets in an action's outcome, and mask them in the entries that it logged.

        Every outcome passes through here, so an action logs what it got as it is.
        """
        self._now = self.facts.now
        if outcome.marks and not self.secrets:
            self.secrets = Secrets(InstanceMarks(), {}, {})
        if not self.secrets:
            return outcome
        for entry in (draft.keywords for draft in self._drafts[self._action_drafts :]):
            if reply := entry["data"]:
                entry["data"] = self.secrets.loggable(self.definition, self.task, outcome, reply)
        return self.secrets.receive(self.definition, self.task, outcome)

    def marks_in(self, slot: str) -> Marks:
        return self.secrets.stored.slots.get(slot, False) if self.secrets else False

    def marks_for_child(self, template: Template, value: Json) -> Marks:
        if not (secrets := self.secrets):
            return False
        return union([secrets.marks_of(template, exact=True), secrets.echoed_in(template, value)])

    def shown(self, template: Template | None, value: Json) -> Json:
        """Return a template's value with its secrets masked, for the log."""
        return mask(self.secrets.marks_of(template), value) if self.secrets and template else value

    def scrubber(self) -> Scrubber | None:
        """Return a scrubber for the stored secrets, and those that this step has met so far."""
        return self.secrets.scrubber() if self.secrets else None

    def _store_secrets(self, secrets: Secrets) -> None:
        if secrets.echoes != (self.read(slots.ECHOES) or []):
            self._written[slots.ECHOES] = dumps(secrets.echoes)
        if (text := dumps(secrets.stored)) != self.facts.values.get(slots.MARKS):
            self._written[slots.MARKS] = text

    # The log

    def log(
        self,
        event: str,
        *,
        message: str | None = None,
        code: str | None = None,
        data: str | None = None,
        meta: dict[str, Json] | None = None,
    ) -> None:
        """Add a log entry. It is scrubbed when the step finishes and all its secrets are known."""
        self._drafts.append(
            partial(
                log.entry,
                event,
                time=self.facts.now,
                task=self.instance.task,
                message=message,
                code=code,
                data=data,
                meta=meta,
                body_bytes=self.facts.log_body_bytes,
            )
        )

    note = log

    # Movement

    def enter(self, task: str, *, error: Json = None, marks: Marks = False) -> None:
        if error is not None or self.has(slots.ERROR):
            self.write(slots.ERROR, error, marks)
        self._action_drafts = len(self._drafts)
        self.instance.task, self.instance.keeps_only_once = task, False
        self.instance.entries += 1
        self.allowance = Allowance()
        if self.facts.observe:
            self.facts.observe(self.task, None)
        self.instance.pool, self.instance.calls = self.task.pool, self.task.calls
        self.instance.retry_count, self.instance.retries = 0, None
        self.instance.repeatable = True
        self.instance.spawn_step = self.instance.concurrency = None
        self.instance.hold = self.instance.joining = self.instance.audience = None
        self.has_pushed_undo = False
        self.instance.park("ready", until=self.facts.now)

    def end(
        self,
        status: ending.Settled,
        event: str,
        code: str | None = None,
        message: str | None = None,
        *,
        data: str | None = None,
    ) -> None:
        """End the instance, and log the event that says why."""
        own = (None, None) if status == "completed" else (code, message)
        entry = partial(self.log, event, code=code, message=message, data=data)
        ending.end(self, status, *own, log=entry)

    def fail(self, code: str, message: str) -> None:
        self.hold_if_asked(code)
        self.end("failed", "inst_failed", code, message)

    def hold_if_asked(self, code: str) -> None:
        if self.definition.holds_failures:
            asked = f"{dumps(self.definition.name)} has `on_failure: hold`"
            holds.add(self.instance, Hold("asked", code, asked))

    def finish(self) -> Transition:
        instance, scrubber = self.instance, self.scrubber()
        instance.claim = None
        if not (instance.status == "cancelling" and lifecycle.awaits_outcome(self)):
            lifecycle.come_to_rest(self)
        if (later := instance.ending) and later.error:
            instance.ending = replace(later, error=log.storable(later.error, scrubber))
        if hold := instance.hold:
            instance.hold = replace(hold, message=log.storable(hold.message, scrubber))
        instance.step += 1
        instance.repeatable &= instance.status == "failed"
        instance.error = instance.error and log.storable(instance.error, scrubber)
        entries = [draft(scrubber=scrubber) for draft in self._drafts]
        if self.secrets:
            self._store_secrets(self.secrets)
        return Transition(
            self.facts.now,
            self.before,
            instance,
            self._written,
            side_runs.for_owner(entries) if instance.side else entries,
            is_step=True,
            slots=self.facts.values,
            spawn=self.spawn,
            # A wait may be past its deadline as it begins.
            side_run=self.side_run if instance.wait and instance.wait.notifies else None,
            used_signal=self.used_signal,
            answered_by=self.answered_by,
            cooldown=self.cooldown,
            new_undos=self.new_undos,
            drops_children_from=self.drops_children_from,
            undoes_children=self.undoes_children,
            found_rules_interrupted=self.found_rules_interrupted,
        )
