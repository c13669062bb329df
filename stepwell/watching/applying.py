"""Stores a folder's definitions, rulesets, schedules and webhooks, as far as each is right."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from stepwell.cli.checking import check_documents, compile_documents, locate_warnings
from stepwell.cli.triggers import put_trigger, read_triggers
from stepwell.documents import Document, DocumentError, Fault, read_file
from stepwell.documents.kinds import has_test_name, is_test, is_trigger
from stepwell.documents.rulesets import RulesetFile, is_ruleset, read_ruleset
from stepwell.watching.scanning import Stamps
from stepwell_client.client import Client
from stepwell_client.errors import Conflict, Invalid, NotFound
from stepwell_client.records import AppliedVersion
from stepwell_engine.rules import installed_functions
from stepwell_schema.definition import BatchError, order_batch
from stepwell_schema.near_miss import near_miss
from stepwell_schema.values import canonical, dumps


@dataclass(slots=True)
class _Contents:
    definitions: list[Document] = field(default_factory=list)
    triggers: list[Document] = field(default_factory=list)
    ruleset: RulesetFile | None = None
    faults: list[Fault] = field(default_factory=list)
    is_ours: bool = False
    """Whether the file holds, or has held, something of Stepwell's."""


class Applier:
    """A file with a mistake is left out, so the server keeps what it last took from it."""

    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        self._client, self._say = client, say
        self._stamps: Stamps | None = None
        self._contents: dict[Path, _Contents] = {}
        self._stored: dict[str, object] = {}
        """By title: the version that was last reported, or a trigger's fields."""
        self._faults: list[Fault] = []

    def update(self, stamps: Stamps) -> None:
        """Raises `StepwellError` if the server takes nothing. The next call then tries again."""
        if stamps == self._stamps:
            return
        before = self._stamps or {}
        saved = [file for file in stamps if stamps[file] != before.get(file)]
        self._contents = {
            file: self._read(file) if file in saved else self._contents.get(file, _Contents())
            for file in stamps
        }
        shown = {fault for fault in self._faults if Path(fault.source) not in saved}
        self._faults = [fault for one in self._contents.values() for fault in one.faults]
        self._put_rulesets()
        definitions = self._put_definitions()
        self._put_triggers(definitions)
        for fault in dict.fromkeys(self._faults):
            if fault not in shown:
                self._say(str(fault))
        for fault in locate_warnings([one for one in definitions if Path(one.source) in saved]):
            self._say(str(Fault(fault.source, fault.line, f"warning: {fault.message}")))
        self._stamps = stamps

    def _read(self, file: Path) -> _Contents:
        contents = _Contents(is_ours=self._contents.get(file, _Contents()).is_ours)
        try:
            documents = [] if has_test_name(file.name) else read_file(file)
            parts = [part for document in documents for part in document.split()]
            if not parts or all(map(is_test, parts)):
                return contents
            contents.is_ours |= any(map(_looks_ours, parts))
            if contents.is_ours and all(map(is_ruleset, parts)):
                contents.ruleset = read_ruleset(documents, source=str(file))
            elif contents.is_ours:
                contents.triggers = [part for part in parts if is_trigger(part)]
                contents.definitions = [part for part in parts if not is_trigger(part)]
            elif self._stamps is not None and file not in self._contents:
                self._say(f"{file}: passed over, since it holds no definition, ruleset or the like")
        except DocumentError as error:
            contents.faults += error.faults
        return contents

    def _put_rulesets(self) -> None:
        files = [one.ruleset for one in self._contents.values() if one.ruleset]
        names = Counter(file.name for file in files)
        for file in files:
            title = f"ruleset {dumps(file.name)}"
            with self._noting_refusal(file.body, title):
                if names[file.name] > 1:
                    raise DocumentError(Fault(file.body.source, None, f"{title} is given twice"))
                file.compile(installed_functions())
                self._report(title, self._client.put_ruleset(file.name, file.rules, **file.options))

    def _put_definitions(self) -> list[Document]:
        """Store them one by one, children first, so that a parent moves on with its child."""
        documents = [one for contents in self._contents.values() for one in contents.definitions]
        # Neither of two with one name is taken, since the first may be an old copy.
        names = Counter(map(_name, documents))
        problems = check_documents(documents).problems
        self._faults += sorted(problems, key=lambda fault: (fault.source, fault.line or 0))
        faulty = {fault.source for fault in problems}
        sound = {
            _name(one): one
            for one in documents
            if one.source not in faulty and names[_name(one)] == 1
        }
        try:
            order = [one.name for one in order_batch(compile_documents([*sound.values()])[0])]
        except BatchError:
            order = [*sound]
        for name in order:
            title = f"process {dumps(name)}"
            with self._noting_refusal(sound[name], title):
                (applied,) = self._client.apply_definitions([cast(Any, sound[name].value)])
                self._report(title, applied)
        return [*sound.values()]

    def _put_triggers(self, definitions: list[Document]) -> None:
        documents = [one for contents in self._contents.values() for one in contents.triggers]
        triggers, faults = read_triggers(documents, definitions)
        self._faults += faults
        for trigger in triggers:
            # Only if it has changed, or each save would undo a pause made by hand.
            if self._stored.get(trigger.title) != (fields := canonical(trigger.fields)):
                with self._noting_refusal(trigger.document, trigger.title):
                    put_trigger(self._client, trigger)
                    self._stored[trigger.title] = fields
                    self._say(f"applied {trigger.title}")

    def _report(self, title: str, applied: AppliedVersion) -> None:
        if self._stored.get(title) != applied.version:
            self._stored[title] = applied.version
            self._say(f"applied {title}, version {applied.version}")

    @contextmanager
    def _noting_refusal(self, document: Document, title: str) -> Iterator[None]:
        try:
            yield
        except DocumentError as error:
            self._faults += error.faults
        except (Invalid, NotFound, Conflict) as refusal:
            message = f"{title} was refused: {refusal}"
            self._faults.append(Fault(document.source, document.line_of(), message))


def _name(document: Document) -> str:
    return str(document.value.get("name")) if isinstance(document.value, dict) else ""


def _looks_ours(document: Document) -> bool:
    """Tell Stepwell's files, even with a slip in them, from those of other tools."""
    value = document.value
    if not isinstance(value, dict) or "apiVersion" in value or "hosts" in value:
        return False
    if is_trigger(document):
        return "name" in value
    rules = value.get("rules")
    if isinstance(rules, list) and any(isinstance(one, dict) and "tasks" in one for one in rules):
        return True
    has_tasks = any(key == "tasks" or near_miss(key, ["tasks"]) for key in value)
    is_named = "name" in value and (has_tasks or "input_schema" in value)
    return is_named or isinstance(value.get("tasks"), list)
