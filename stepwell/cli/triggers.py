"""Checking and applying triggers: the webhooks and schedules that files hold beside definitions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from stepwell.documents import Document, DocumentError, Fault
from stepwell.documents.kinds import TRIGGER_KINDS
from stepwell_client.client import Client
from stepwell_client.errors import Invalid, NotFound
from stepwell_schema.definition import read_definition
from stepwell_schema.fields import read_choice
from stepwell_schema.problems import Problems
from stepwell_schema.schedule import check_schedule
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import dumps
from stepwell_schema.webhook import read_webhook


class Trigger(NamedTuple):
    kind: str
    fields: dict[str, Any]
    """Without `kind`."""
    document: Document

    @property
    def title(self) -> str:
        return f"{self.kind} {dumps(self.fields.get('name'))}"


def read_triggers(
    documents: Sequence[Document], definitions: Sequence[Document]
) -> tuple[list[Trigger], list[Fault]]:
    """Make the checks that need no server. `definitions` are those that will be on `latest`."""
    triggers: dict[str, Trigger] = {}
    faults = []
    for document in documents:
        problems = Problems()
        if trigger := _read(document, definitions, problems):
            first = triggers.setdefault(trigger.title, trigger).document
            if first is not document:
                where = f"{first.source}:{first.line_of(('name',))}"
                problems.at("name").add(f"{trigger.title} is given twice; it is also at {where}")
        faults += [
            Fault(document.source, document.line_of(problem.path), str(problem))
            for problem in problems.found
        ]
    return list(triggers.values()), faults


def put_trigger(client: Client, trigger: Trigger) -> dict[str, Any]:
    """Store it, and return the server's reply. A refusal is traced to its file."""
    try:
        if trigger.kind == "webhook":
            return client.put_webhook(trigger.fields).raw
        return {"kind": "schedule", **client.put_schedule(**trigger.fields).raw}
    except (Invalid, NotFound) as refusal:
        document, message = trigger.document, f"{trigger.title} was refused: {refusal}"
        raise DocumentError(Fault(document.source, document.line_of(), message)) from None


def _read(
    document: Document, definitions: Sequence[Document], problems: Problems
) -> Trigger | None:
    written: Any = document.value
    fields = {key: value for key, value in written.items() if key != "kind"}
    if written.get("kind") is None:
        problems.add(
            f"add `kind: {'webhook' if 'verify' in fields else 'schedule'}` to this document"
        )
        return None
    kind = read_choice(written["kind"], TRIGGER_KINDS, "a kind of document", problems.at("kind"))
    if kind == "webhook":
        read_webhook(fields, problems)
    elif kind == "schedule":
        check_schedule(fields, problems)
        _check_input(fields, definitions, problems.at("input"))
    return Trigger(kind, fields, document) if kind and not problems.found else None


def _check_input(
    fields: dict[str, Any], definitions: Sequence[Document], problems: Problems
) -> None:
    if fields.get("channel") not in (None, "latest"):
        return
    for document in definitions:
        if isinstance(document.value, dict) and document.value.get("name") == fields.get("process"):
            definition, faults = read_definition(document.value)
            if definition and definition.input_schema and not faults:
                try:
                    definition.input_schema.conform_submitted(fields.get("input"))
                except Mismatch as mismatch:
                    problems.add(f"does not fit the process's input_schema: {mismatch}")
