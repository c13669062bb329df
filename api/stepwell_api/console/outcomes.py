"""The forms in which a person gives a task its result, or an error."""

from dataclasses import dataclass
from typing import Any

from flask import request

from stepwell_api.console.forms import Form, fixed_schema, is_edit, label_of
from stepwell_api.routes.external import MAX_MESSAGE_LENGTH
from stepwell_engine.errors import Invalid
from stepwell_engine.operations import external
from stepwell_schema.definition import Action, External
from stepwell_schema.definition.model import event_of

MAX_ERRORS_WITH_FIELDS = 20
"""The data of a task's further errors is typed as JSON."""

MESSAGE = fixed_schema({"type": "string", "maxLength": MAX_MESSAGE_LENGTH})


@dataclass(frozen=True, slots=True)
class Outcome:
    """One way to answer: with the result, or with the error of that `code`."""

    name: str
    data: Form | None
    code: str = ""
    message: Form | None = None
    typed_code: Form | None = None
    """For an error whose code the person chooses."""
    reason: Form | None = None
    """For an outcome that is supplied."""
    event: Form | None = None
    """For the result of a task that waits for one of several events."""

    @property
    def label(self) -> str:
        return label_of(self.code)

    @property
    def forms(self) -> list[Form]:
        forms = (self.event, self.typed_code, self.message, self.data, self.reason)
        return [form for form in forms if form]

    @property
    def has_faults(self) -> bool:
        return any(form.faults for form in self.forms)

    def edit(self) -> bool:
        """Say whether the button that was pressed only changes the form, and see that it has."""
        if "switch" in request.form and self.data:
            self.data.switch()
        return is_edit(request.form)

    def read(self) -> dict[str, Any]:
        """Return what was typed, as `resolve` and `supply` take it."""
        data = self.data.value() if self.data else None
        given: dict[str, Any] = {"reason": self.reason.value()} if self.reason else {}
        if self.event:
            given["event"] = self.event.value()
        if self.message is None:
            return given | {"result": data}
        code = str(self.typed_code.value()).strip() if self.typed_code else self.code
        return given | {"error": external.Error(code, str(self.message.value()), data)}


def declared_errors(action: External, *, message_label: str) -> list[Outcome]:
    """Make an outcome for each code in the action's `raises`."""
    outcomes = []
    for position, (code, schema) in enumerate((action.raises or {}).items()):
        name, opaque = f"error{position}", position >= MAX_ERRORS_WITH_FIELDS
        data = Form(f"{name}.data", schema, label="Details", opaque=opaque) if schema else None
        message = Form(f"{name}.message", MESSAGE, label=message_label)
        outcomes.append(Outcome(name, data, code, message))
    return outcomes


def event_choice(action: Action | None) -> Form | None:
    """Make the field that asks which event a result stands for, if there is a choice."""
    event = event_of(action)
    if event is None or len(event.names) == 1:
        return None
    return Form("event", fixed_schema({"type": "string", "enum": [*event.names]}), label="Event")


def take_typed(outcomes: list[Outcome]) -> Outcome:
    """Fill in the outcome whose form was sent, and return it."""
    used = next((one for one in outcomes if one.name == request.form.get("outcome")), None)
    if used is None:
        raise Invalid("the task has no such outcome")
    for form in used.forms:
        form.take(request.form.to_dict(flat=False))
    return used
