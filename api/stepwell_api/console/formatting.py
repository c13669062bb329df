"""How values read on a page. Jinja escapes whatever these give."""

import re
from collections.abc import Callable
from urllib.parse import urlencode

import msgspec
from flask import request
from jinja2 import pass_context
from markupsafe import Markup

from stepwell_api.console import times
from stepwell_schema.time import time_text
from stepwell_schema.values import Json, encode

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CONTROL_PICTURES = 0x2400
_NAMED_INSTANCE = re.compile(r"(?<=instance )([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


def visible(value: object) -> object:
    """Replace control characters with their symbols, since a browser would hide them."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _CONTROL.sub(lambda found: chr(_CONTROL_PICTURES + ord(found[0])), value)
    return value


def json_text(value: Json) -> str:
    """Return indented JSON, with every number exact."""
    return msgspec.json.format(encode(value), indent=2).decode()


# Without this, Jinja works out constant changes once, for the first request to load the template.
@pass_context
def with_query(_: object, changes: dict[str, object]) -> str:
    """This page's address with other parameters. None takes one out."""
    query = {**request.args.to_dict(flat=False), **changes}
    return "?" + urlencode({name: value for name, value in query.items() if value}, doseq=True)


FILTERS: dict[str, Callable[..., object]] = {
    "json": json_text,
    "json_line": lambda value: encode(value).decode(),
    "with_query": with_query,
    "number": "{:,}".format,
    "sentence": lambda text: text[:1].upper() + text[1:] + "." * (not text.endswith((".", "?"))),
    # Words and the ids that they name, by turns.
    "split_at_ids": _NAMED_INSTANCE.split,
    "split_at_times": times.split_at_times,
    "time_text": time_text,
    "in_utc": times.in_utc,
    "duration": times.duration,
    # The start of an id is its time, which neighbours share.
    "short_id": lambda id: id[-8:],
}
