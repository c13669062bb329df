"""A request's body, and the fields of a form, as a test sees them."""

from contextlib import suppress
from urllib.parse import parse_qs

from stepwell_engine.machine.actions.fetch_form import UnsendableForm, encode_form
from stepwell_engine.machine.http import Request
from stepwell_engine.machine.media_types import media_type
from stepwell_schema.definition.bodies import FORM_TYPE
from stepwell_schema.problems import Problems
from stepwell_schema.values import InvalidJson, Json, decode


def sent_form(request: Request) -> dict[str, str | list[str]] | None:
    """Return the fields of the request's body, or None if it is not a form."""
    types = [media_type(v) for name, v in request.headers.items() if name.lower() == "content-type"]
    if request.body is None or types != [FORM_TYPE]:
        return None
    return _fields(request.body.decode())


def expected_form(value: Json, problems: Problems) -> dict[str, str | list[str]]:
    """Return the fields that a fetch with this `form` would send."""
    try:
        return _fields(encode_form(value))
    except UnsendableForm as error:
        problems.add(str(error))
        return {}


def _fields(text: str) -> dict[str, str | list[str]]:
    fields = parse_qs(text, keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def sent_body(request: Request) -> Json:
    """Return the body, as a value if it was sent as JSON."""
    if request.body is None:
        return None
    if any(name.lower() == "content-type" and "json" in v for name, v in request.headers.items()):
        with suppress(InvalidJson):
            return decode(request.body)
    return request.body.decode()
