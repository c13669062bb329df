"""The `form` of a fetch: an object, sent as `application/x-www-form-urlencoded`."""

from collections.abc import Iterator
from urllib.parse import quote_plus

from stepwell_engine.machine.run import Run
from stepwell_engine.machine.scrubbing import MASK
from stepwell_schema.definition.bodies import NESTED_KEY_FAULT, is_nestable_key
from stepwell_schema.expressions import Template
from stepwell_schema.expressions.runtime import MAX_VALUE_BYTES, MIB
from stepwell_schema.values import Json, kind_of, scalar_text


class UnsendableForm(Exception):
    """The value cannot be written as a form. The message quotes nothing from it."""


def build_form(run: Run, template: Template) -> tuple[str, str]:
    """Return the encoded form, and the same with its secrets masked, for the log."""
    form = run.evaluate(template)
    try:
        text = encode_form(form)
    except UnsendableForm as error:
        raise run.unusable(template.path, str(error)) from None
    if (shown := run.shown(template, form)) is form:
        return text, text
    try:
        return text, encode_form(shown)
    except UnsendableForm:
        # The form is secret as a whole, or its masks made it too long.
        return text, MASK


def encode_form(form: Json) -> str:
    """Return the form as the text of a body. Raises `UnsendableForm`."""
    if not isinstance(form, dict):
        raise UnsendableForm(f"must be an object, not {kind_of(form)}")
    fields: list[str] = []
    size = 0
    for key in sorted(form):
        for field in _fields((_quoted(key),), form[key]):
            # Counted on the way, since each element of an array repeats its whole name.
            size += len(field)
            if size + len(fields) > MAX_VALUE_BYTES:
                limit = f"the limit of {MAX_VALUE_BYTES // MIB} MiB"
                raise UnsendableForm(f"once encoded, it is longer than {limit}")
            fields.append(field)
    return "&".join(fields)


def _fields(name: tuple[str, ...], value: Json) -> Iterator[str]:
    """Yield `name=value` for each scalar in the value. The name's parts are already encoded."""
    if isinstance(value, dict):
        for key in sorted(value):
            if not is_nestable_key(key):
                raise UnsendableForm(NESTED_KEY_FAULT)
            yield from _fields((*name, _quoted(f"[{key}]")), value[key])
    elif isinstance(value, list):
        is_indexed = any(isinstance(element, (dict, list)) for element in value)
        for index, element in enumerate(value):
            yield from _fields((*name, f"%5B{index}%5D") if is_indexed else name, element)
    elif (text := scalar_text(value)) is not None:
        yield f"{''.join(name)}={_quoted(text)}"


def _quoted(text: str) -> str:
    # Browsers leave `*` as it is too, and so a mask stays readable in the log.
    return quote_plus(text, safe="*")
