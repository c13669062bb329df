"""Starting an instance from a form."""

import hashlib
import secrets

from flask import render_template, request
from marshmallow import Schema, ValidationError
from werkzeug import Response

from stepwell_api.console.access import visitor
from stepwell_api.console.forms import Form, fixed_schema
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.fields import MAX_VERSION, Name, QueryInteger
from stepwell_api.labels import Labels
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.errors import Invalid
from stepwell_engine.ids import new_id
from stepwell_engine.operations.replies import Reply
from stepwell_engine.operations.start import StartRequest, start_or_replay
from stepwell_schema.values import Json, dumps, encode

pages = Pages("starting")

_LABELS = fixed_schema(
    {
        "description": "To find the instance by later, each as key:value, such as order:1042.",
        "items": {"type": "string"},
    }
)


class StartQuery(Schema):
    name = Name(required=True)
    version = QueryInteger(most=MAX_VERSION)


class StartPage:
    def __init__(self, nonce: str) -> None:
        self.nonce = nonce
        self.process = services().engine.catalog.choose(**read_query(StartQuery()))
        # The schema is part of the definition, which takes `read` to see.
        schema, opaque = self.process.definition.input_schema, not visitor().may("read")
        self.input = Form("input", schema, label="Input", opaque=opaque)
        self.labels = Form("labels", _LABELS, label="Labels", optional=True)

    def render(self, refusal: str = "") -> tuple[str, int]:
        refused = bool(refusal or self.input.faults or self.labels.faults)
        page = render_template("starting/form.html", page=self, refusal=refusal, refused=refused)
        return page, 400 if refused else 200


@pages.route("GET", f"{PREFIX}/start", permission="operate")
def form() -> tuple[str, int]:
    return StartPage(secrets.token_hex(16)).render()


@pages.route("POST", f"{PREFIX}/start", permission="operate")
def start() -> Response | str | tuple[str, int]:
    page, typed = StartPage(request.form["nonce"]), request.form.to_dict(flat=False)
    page.input.take(typed)
    page.labels.take(typed)
    if "switch" in typed:
        page.input.switch()
        return page.render()
    value, labels = page.input.value(), _read_labels(page.labels)
    if page.input.faults or page.labels.faults:
        return page.render()
    try:
        started = _start_once(page, value, labels)
    except Invalid as error:
        return page.render(str(error))
    if visitor().may("read"):
        return go_to("instances.show", id=started["id"])
    return render_template("starting/started.html", started=started)


def _start_once(page: StartPage, value: Json, labels: dict[str, str]) -> Reply:
    name, version = page.process.name, page.process.version
    # With the content in the key, a form that is changed and sent again is another start.
    digest = hashlib.sha256(encode([page.nonce, name, version, value, labels])).hexdigest()
    asked = StartRequest(
        process=name,
        version=version,
        input=value,
        labels=labels,
        idempotency_key=f"console-{digest[:32]}",
    )
    return start_or_replay(services().engine, asked, instance_id=new_id(), trips=services().trips)


def _read_labels(form: Form) -> dict[str, str]:
    lines, labels = form.value(), {}
    try:
        for line in lines if isinstance(lines, list) else ():
            key, colon, text = (part.strip() for part in str(line).partition(":"))
            if not colon:
                raise ValidationError("must each be written as key:value")
            if key in labels:
                raise ValidationError(f"the key {dumps(key[:64])} is there twice")
            labels[key] = text
        Labels().deserialize(labels)
    except ValidationError as error:
        form.refuse(error.args[0])
    return labels
