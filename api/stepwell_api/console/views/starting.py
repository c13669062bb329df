"""Starting an instance from a form."""

import hashlib
import secrets

from flask import render_template, request
from marshmallow import Schema, ValidationError
from werkzeug import Response

from stepwell_api.authentication import principal
from stepwell_api.console.access import visitor
from stepwell_api.console.forms import Form, fixed_schema, is_edit
from stepwell_api.console.pages import PREFIX, Pages, go_to
from stepwell_api.fields import MAX_VERSION, Name, QueryInteger
from stepwell_api.labels import Labels
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_api.tracing import request_trace
from stepwell_engine.errors import Conflict, Invalid
from stepwell_engine.ids import new_id
from stepwell_engine.operations.start import StartRequest, started_with_key
from stepwell_schema.definition import PRIORITIES
from stepwell_schema.values import Json, canonical, dumps

pages = Pages("starting")

_LABELS = fixed_schema(
    {
        "description": "To find the instance by later, each as key:value, such as order:1042.",
        "items": {"type": "string"},
    }
)
_PRIORITY = fixed_schema(
    {"description": "The default is the definition's, or else normal.", "enum": [*PRIORITIES]}
)


class StartQuery(Schema):
    name = Name(required=True)
    version = QueryInteger(most=MAX_VERSION)
    nonce = Name()


class StartPage:
    """One copy of the form, which its `nonce` tells from all others."""

    def __init__(self, nonce: str) -> None:
        self.nonce = nonce
        query = read_query(StartQuery())
        principal().require_reach(query["name"])
        catalog = services().engine.catalog
        self.process = catalog.choose(query["name"], version=query.get("version", 0))
        # The schema is part of the definition, which takes `read` to see.
        schema, opaque = self.process.definition.input_schema, not visitor().may("read")
        self.input = Form("input", schema, label="Input", opaque=opaque)
        self.labels = Form("labels", _LABELS, label="Labels", optional=True)
        self.priority = Form("priority", _PRIORITY, label="Priority", optional=True)

    def take_typed(self) -> None:
        for form in (self.input, self.labels, self.priority):
            form.take(request.form.to_dict(flat=False))

    def render(self, refusal: str = "", *, earlier: str | None = None) -> tuple[str, int]:
        """`earlier` is the instance that this form has started already."""
        refused = bool(refusal or self.input.faults or self.labels.faults or self.priority.faults)
        page = render_template(
            "starting/form.html",
            page=self,
            refusal=refusal,
            refused=refused,
            earlier=earlier,
            another=_new_nonce(),
        )
        return page, 400 if refused else 200


@pages.route("GET", f"{PREFIX}/start", permission="operate", scope="caller")
def form() -> Response | tuple[str, int]:
    page = StartPage(request.args.get("nonce", ""))
    if page.nonce:
        return page.render()
    # Back may load the page anew, and only its address can make that the same form.
    process = page.process
    return go_to("starting.form", name=process.name, version=process.version, nonce=_new_nonce())


@pages.route("POST", f"{PREFIX}/start", permission="operate", scope="caller")
def start() -> Response | str | tuple[str, int]:
    page = StartPage(request.form.get("another") or request.form["nonce"])
    page.take_typed()
    if "switch" in request.form:
        page.input.switch()
    if is_edit(request.form):
        return page.render()
    value, labels = page.input.value(), _read_labels(page.labels)
    chosen = page.priority.value()
    if page.input.faults or page.labels.faults or page.priority.faults:
        return page.render()

    engine, key = services().engine, _idempotency_key(page, value, labels)
    asked = StartRequest(
        process=page.process.name,
        version=page.process.version,
        input=value,
        labels=labels,
        priority=next((level for level in PRIORITIES if level == chosen), None),
        idempotency_key=key,
        trace=request_trace(),
    )
    try:
        started = services().starts.start_or_replay(asked, instance_id=new_id(), caller=principal())
    except Invalid as error:
        return page.render(str(error))
    except Conflict as error:
        # The key is taken by a start that differs from this one only in its secrets or priority.
        earlier = started_with_key(engine, key)
        return page.render("" if earlier else str(error), earlier=earlier)
    if started.replayed:
        return page.render(earlier=started.id)
    if visitor().may("read"):
        return go_to("instances.show", id=started.id)
    return render_template("starting/started.html", started=started)


@pages.unsent(start)
def bring_back() -> str:
    page = StartPage(request.form["nonce"])
    page.take_typed()
    return page.render()[0]


def _new_nonce() -> str:
    return secrets.token_hex(16)


def _idempotency_key(page: StartPage, value: Json, labels: dict[str, str]) -> str:
    """With the values in the key, a form that is changed and sent again is another start.

    Secrets stay out of it: Back empties a password field, and the key is shown to readers.
    """
    shown = page.input.without_secrets(value)
    parts: Json = [page.nonce, page.process.name, page.process.version, shown, dict(labels)]
    return f"console-{hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]}"


def _read_labels(form: Form) -> dict[str, str]:
    rows = form.value()
    labels: dict[str, str] = {}
    for index, row in enumerate(rows if isinstance(rows, list) else ()):
        key, colon, text = (part.strip() for part in str(row).partition(":"))
        if not colon:
            form.refuse("must be written as key:value", (index,))
        elif key in labels:
            form.refuse(f"the key {dumps(key[:64])} is there twice", (index,))
        elif fault := _labels_fault({key: text}):
            form.refuse(fault, (index,))
        else:
            labels[key] = text
    if fault := _labels_fault(labels):
        form.refuse(fault)
    return labels


def _labels_fault(labels: dict[str, str]) -> str | None:
    try:
        Labels().deserialize(labels)
    except ValidationError as error:
        return str(error.args[0])
    return None
