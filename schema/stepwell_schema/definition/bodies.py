"""Reading what a fetch sends and how it reads the reply: `body`, `form` and `response_format`."""

from collections.abc import Mapping

from stepwell_schema.definition.fields import Fields
from stepwell_schema.definition.model import RESPONSE_FORMATS, ResponseFormat
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Schema
from stepwell_schema.values import Json, dumps

FORM_TYPE = "application/x-www-form-urlencoded"

FORM_BODY_FAULT = (
    "would be sent as JSON, but the `Content-Type` says that it is a form; remove the header, "
    "and to send a URL-encoded form write `form` in place of `body`"
)
NESTED_KEY_FAULT = (
    "a key inside another must not be empty or have `[` or `]`, which a form cannot escape; "
    "send such an object as text, with `to_json`"
)


def check_body_and_form(fields: Fields) -> None:
    method = (fields.text("method") or "").strip().upper()
    headers = fields.mapping("headers")
    if method in ("GET", "HEAD"):
        for key in sorted(fields.values.keys() & {"body", "form"}):
            advice = "put the values in `query`, or change the `method`"
            fields.at(key).add(f"a {method} request sends no {key}; {advice}")
    elif {"body", "form"} <= fields.written:
        fields.at("form").add("cannot stand beside `body`; keep one of the two")
    elif isinstance(fields.values.get("body"), dict | list) and is_form(headers):
        fields.at("body").add(FORM_BODY_FAULT)
    elif "form" in fields.values and _written_type(headers) not in (None, FORM_TYPE):
        fields.at("form").add(
            f"is sent as {FORM_TYPE}, but the `Content-Type` says otherwise; remove the header"
        )
    for key, member in fields.mapping("form").items():
        _check_nested_keys(member, fields.at("form", key))


def is_form(headers: Json) -> bool:
    """Whether the headers, as written, have the `Content-Type` of a form."""
    return _written_type(headers) in (FORM_TYPE, "multipart/form-data")


def is_nestable_key(key: str) -> bool:
    """Whether a reader of the form field `outer[key]` would find this key in it."""
    return key != "" and "[" not in key and "]" not in key


def read_response_format(
    fields: Fields, result_schema: Schema | None, responses: Mapping[str, Schema | None]
) -> ResponseFormat:
    written = fields.text("response_format")
    known = next((name for name in RESPONSE_FORMATS if name == written), None)
    if written is not None and known is None:
        message = f"must be one of {', '.join(RESPONSE_FORMATS)}, not {dumps(written)}"
        fields.at("response_format").add(message)
    if known == "text":
        _check_admits_text(result_schema, fields.at("result_schema"))
        for key in fields.mapping("responses"):
            schema = responses.get(key.partition(",")[0].strip())
            _check_admits_text(schema, fields.at("responses", key))
    return known or "json"


def _written_type(headers: Json) -> str | None:
    """Return the media type in the `Content-Type`, unless there is none or it is computed."""
    written = headers.items() if isinstance(headers, dict) else ()
    types = [str(value) for name, value in written if name.lower() == "content-type"]
    media_type = types[-1].partition(";")[0].strip().lower() if types else None
    return None if media_type and "$" in media_type else media_type


def _check_nested_keys(value: Json, problems: Problems) -> None:
    if isinstance(value, dict):
        for key, member in value.items():
            if not is_nestable_key(key):
                problems.at(key).add(NESTED_KEY_FAULT)
            _check_nested_keys(member, problems.at(key))
    elif isinstance(value, list):
        for index, element in enumerate(value):
            _check_nested_keys(element, problems.at(index))


def _check_admits_text(schema: Schema | None, problems: Problems) -> None:
    if schema and schema.node.types and "string" not in schema.node.types:
        problems.add(
            "admits no string, but `response_format: text` gives one for every status; "
            "write `type: string`, or change the format"
        )
