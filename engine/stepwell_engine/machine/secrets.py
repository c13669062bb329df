"""The secrets of one instance: where they are, and what may be shown in their place."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from msgspec import convert

from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.marks import (
    InstanceMarks,
    Marks,
    holding,
    mask,
    member,
    of_members,
    secret_values,
    trimmed,
    union,
)
from stepwell_engine.machine.outcomes import Failed, Succeeded
from stepwell_engine.machine.propagation import Propagation
from stepwell_engine.machine.scrubbing import MASK, Scrubber, texts_in
from stepwell_engine.machine.side_scope import ROOTS, SideScope
from stepwell_schema.definition import Child, ChildList, ChildMap, Definition, Rules, Task
from stepwell_schema.expressions import EvaluationError, Template
from stepwell_schema.values import InvalidJson, Json, decode, dumps

MAX_ECHOES = 1000
MAX_PARTS = 100
# In a remote's result a shorter secret would turn up by chance: as a value, or inside one.
MIN_ECHO_LENGTH = 4
MIN_INNER_ECHO_LENGTH = 8


class Secrets:
    """It holds the marks of the slots, and collects the secret values to find them in free text."""

    def __init__(
        self, stored: InstanceMarks, config: Mapping[str, Json], values: Mapping[str, Any]
    ) -> None:
        self.stored = stored
        self.echoes: list[str] = values.get(slots.ECHOES) or []
        self._config = of_members(dict.fromkeys(config, True))
        self._texts: dict[str, None] = {}
        self._cuts: list[tuple[str, int]] = []
        self._sent: list[str] = []
        self._own: dict[str, Marks] = {}
        self._side: dict[str, Marks] = {}
        self._error_slot = slots.ERROR
        self.add([*config.values(), *stored.parts, *self.echoes])
        for slot, marks in stored.slots.items():
            self.add(list(secret_values(marks, values.get(slot))))

    @classmethod
    def load(
        cls,
        definition: Definition | None,
        task: str,
        environ: Mapping[str, str],
        held: Collection[str],
        read: Callable[[Iterable[str]], Mapping[str, Json]],
    ) -> "Secrets | None":
        """None if the instance has no secret. `read` gives those of the slots that are `held`.

        An instance whose definition has a secret stores marks from its creation, unless it is
        older than schema 0002. Then its version's types say what is secret, up to its next step.
        """
        if slots.MARKS in held:
            stored = convert(read([slots.MARKS])[slots.MARKS], InstanceMarks)
            values = read([*stored.slots, slots.ECHOES])
        elif definition and declared.has_secrets(definition):
            values = read(held)
            stored = declared.inferred_marks(definition, task, values)
        else:
            return None
        config = declared.config_secrets(definition, environ) if definition else {}
        return cls(stored, config, values)

    # Templates

    def marks_of(self, template: Template, *, exact: bool = False) -> Marks:
        return self._propagation(template).template(template.node, exact=exact)

    def note(self, template: Template, value: Json, scope: Mapping[str, Json]) -> list[str]:
        """Collect what a template made of secrets, and return it."""
        made = self._propagation(template).secrets(template.node, value)
        found = [one.evaluate(scope) if isinstance(one, Template) else one for one in made]
        self.add(found)
        return list(texts_in(found))

    def note_sent(self, template: Template, scope: Mapping[str, Json]) -> None:
        """Collect the secrets that the current action hands to others, who may repeat them."""
        # A template that fails is reported where its value is needed.
        with suppress(EvaluationError):
            self._sent += self.note(template, template.evaluate(scope), scope)

    def add_sent(self, texts: list[str]) -> None:
        """Collect secrets that the current action hands to others, and that no mark shows."""
        self.add([*texts])
        self._sent += texts

    def _propagation(self, template: Template) -> Propagation:
        marked = self.stored.slots
        roots: dict[str, Marks] = {
            "input": marked.get(slots.INPUT, False),
            "vars": marked.get(slots.VARS, False),
            "error": marked.get(self._error_slot, False),
            "config": self._config,
            "self": self.own_marks,
            "wait": marked.get(slots.WAIT, False),
            "ending": of_members({"output": marked.get(slots.OUTPUT, False)}),
        }
        if any(root == "outputs" for root, _ in template.reads):
            outputs = {task: one for slot, one in marked.items() if (task := slots.task_of(slot))}
            roots["outputs"] = of_members(outputs)
        return Propagation(roots | self._side)

    @property
    def own_marks(self) -> Marks:
        """The marks of the root `self`."""
        return of_members(self._own)

    def enter_side(self, scope: SideScope) -> None:
        """Take the marks of the roots that a side task sees in place of the present ones."""
        self._side = {root: member(scope.marks, root) for root in ROOTS}
        self.add(list(secret_values(scope.marks, scope.values)))

    # Slots

    def write(self, slot: str, value: Json, marks: Marks) -> None:
        self.stored.slots.pop(slot, None)
        if marks := trimmed(marks, value):
            self.stored.slots[slot] = marks
            self.add(list(secret_values(marks, value)))
        if slots.task_of(slot):
            self._own["output"] = marks
        elif slot == slots.FINAL_ERROR:
            self._error_slot = slot

    # Outcomes

    def receive(
        self, definition: Definition, task: Task, outcome: Succeeded | Failed
    ) -> Succeeded | Failed:
        """Return the outcome with all its marks, and collect its secrets."""
        action, sent, self._sent = task.action, self._sent, []
        marks = union([outcome.marks, _declared_marks(definition, task, outcome)])
        if isinstance(outcome, Failed):
            self.add(list(secret_values(marks, outcome.details)))
            self._keep_echoes([outcome.message, mask(marks, outcome.details)])
            return replace(outcome, marks=marks)

        own = {"result": outcome.result, **outcome.details}
        self.adopt(outcome.parts)
        self.add(list(secret_values(marks, own)))
        sent += self.parts_of(sent)
        if isinstance(action, Rules):
            data = member(self.marks_of(action.input, exact=True), "data")
            marks = union([marks, of_members({"result": data}), holding(sent, own)])
        elif not isinstance(action, (Child, ChildList, ChildMap)):
            long_enough = [text for text in sent if len(text) >= MIN_ECHO_LENGTH]
            marks = union([marks, holding(long_enough, own, min_length=MIN_INNER_ECHO_LENGTH)])
        self._own = {name: member(marks, name) for name in own}
        self._own["previous"] = self.stored.slots.get(slots.task_output(task.id), False)
        return replace(outcome, marks=marks)

    def loggable(
        self, definition: Definition, task: Task, outcome: Succeeded | Failed, reply: str
    ) -> str:
        """What the log may hold in place of the text of the reply that led to an outcome."""
        if isinstance(outcome, Failed) and outcome.code.startswith("output."):
            # There is no telling where the secrets are in a body that does not fit.
            return MASK if declared.reply_has_secrets(definition, task) else reply
        name = "result" if isinstance(outcome, Succeeded) else "data"
        every = union([outcome.marks, _declared_marks(definition, task, outcome)])
        if not (marks := member(every, name)):
            return reply
        if isinstance(outcome, Succeeded):
            return dumps(mask(marks, outcome.result))
        # The message quotes the reply as it came, with the members that conforming dropped.
        with suppress(InvalidJson):
            self.add(list(secret_values(marks, decode(reply.encode()))))
        return dumps(mask(marks, outcome.details["data"]))

    def _keep_echoes(self, error: Json) -> None:
        scrubber = self.scrubber()
        pieces = [piece for text in texts_in(error) for piece in scrubber.found(text)]
        self.echoes = [*dict.fromkeys([*self.echoes, *pieces])][-MAX_ECHOES:]

    # Parents and children

    def echoed_in(self, template: Template, value: Json) -> Marks:
        """Mark the secrets that a value copied from an error, as it leaves the instance."""
        may_have = self.stored.exports_errors or declared.reads_error_text(template)
        return holding(self.echoes, value) if may_have else False

    def parts_of(self, secrets: Iterable[Json]) -> list[str]:
        """The secrets known here that lie inside these longer ones."""
        texts = set(texts_in([*secrets]))
        joined = "\n".join(texts)
        return [one for one in islice(self._texts, MAX_PARTS) if one not in texts and one in joined]

    def adopt(self, parts: Collection[str]) -> None:
        self.stored.parts = [*dict.fromkeys([*self.stored.parts, *parts])][-MAX_PARTS:]
        self.add([*parts])

    # Free text

    def add(self, value: Json) -> None:
        self._texts |= dict.fromkeys(texts_in(value))

    def add_cut(self, text: str, limit_bytes: int) -> None:
        """The text is used up to the limit, which may fall inside a secret."""
        self._cuts.append((text, limit_bytes))

    def scrubber(self) -> Scrubber:
        while self._cuts:
            text, limit_bytes = self._cuts.pop()
            self.add(Scrubber(self._texts).stump(text, limit_bytes=limit_bytes))
        return Scrubber(self._texts)

    def shown(self, slot: str, value: Any) -> Json:
        """A slot's value, as a reply may hold it."""
        masked = mask(self.stored.slots.get(slot, False), value)
        if slot in slots.ERRORS and isinstance(masked, dict):
            scrub = self.scrubber().value
            return masked | {key: scrub(masked[key]) for key in masked.keys() & {"message", "data"}}
        if slot != slots.INPUT and self.stored.exports_errors and self.echoes:
            return Scrubber(self.echoes).value(masked)
        return masked


def _declared_marks(definition: Definition, task: Task, outcome: Succeeded | Failed) -> Marks:
    if isinstance(outcome, Failed):
        error = {"code": outcome.code, **outcome.details}
        return declared.error_marks(definition, task.action, error)
    own = {"result": outcome.result, **outcome.details}
    return declared.result_marks(definition, task, own)
