"""The body of a fetch. In text, each `${ }` is escaped for the literal `Content-Type`."""

import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from urllib.parse import quote

from stepwell_engine.machine.media_types import is_xml, media_type
from stepwell_engine.machine.run import Run
from stepwell_schema.definition import Fetch
from stepwell_schema.definition.bodies import FORM_TYPE
from stepwell_schema.expressions import Template, nodes
from stepwell_schema.expressions.blocks import Piece, evaluate_pieces, kinds_of_pieces
from stepwell_schema.expressions.runtime import MAX_VALUE_BYTES, MIB
from stepwell_schema.values import Json, dumps

_Escaper = Callable[[Sequence[Piece]], Iterator[str]]

_JSON_MARKS = re.compile(r'\\.|"', re.DOTALL)
_XML_MARKS = re.compile(r"<!\[CDATA\[|]]>|<!--|-->|[<>\"']")
# From each context, the marks that lead to another.
_XML_MOVES = {
    "text": {"<": "tag", "<![CDATA[": "cdata", "<!--": "comment"},
    "tag": {">": "text", '"': '"', "'": "'"},
    '"': {'"': "tag"},
    "'": {"'": "tag"},
    "cdata": {"]]>": "text"},
    "comment": {"-->": "text"},
}
# Where `]]>` is, or could be formed with the text on either side.
_CDATA_BREAKS = re.compile(r"(?:\A]?|]])(?=>)|]\Z")


def build_body(run: Run, action: Fetch) -> Json:
    """The body's value: a string is sent as it is, and anything else as JSON."""
    if action.body is None:
        return None
    escaper = _escaper(action.headers) if isinstance(action.body.node, nodes.Text) else None
    if escaper is None or (pieces := evaluate_pieces(action.body, run.evaluate)) is None:
        return run.evaluate(action.body)
    # A lone block is the whole document. A YAML `|` block adds a line break to it.
    if sum(piece.kind != "literal" or not piece.text.isspace() for piece in pieces) == 1:
        return "".join(piece.text for piece in pieces)
    text = "".join(escaper(pieces))
    if len(text.encode()) > MAX_VALUE_BYTES:
        limit = f"the limit of {MAX_VALUE_BYTES // MIB} MiB"
        raise run.unusable(action.body.path, f"once escaped, it is longer than {limit}")
    return text


def escapes_values(action: Fetch) -> bool:
    """Whether the body is text with a `${ }` that may be escaped."""
    body, escaper = action.body, _escaper(action.headers)
    if body is None or escaper is None or not isinstance(body.node, nodes.Text):
        return False
    is_lone = sum(not isinstance(p, str) or not p.isspace() for p in body.node.parts) == 1
    written_as_is = {"literal", "urlencoded"} if escaper is _form else {"literal"}
    return not is_lone and not written_as_is.issuperset(kinds_of_pieces(body))


def _escaper(headers: Template | None) -> _Escaper | None:
    content_type = media_type(_literal_content_type(headers))
    if content_type == FORM_TYPE:
        return _form
    if is_xml(content_type):
        return _xml
    # This takes in JSON's relatives, such as `application/x-ndjson`.
    return _json if "json" in content_type else None


def _literal_content_type(headers: Template | None) -> str:
    """As much of the header as is written out, which may leave a parameter to be computed."""
    members: dict[str, Json | nodes.TemplateNode] = {}
    match headers.node if headers else None:
        case nodes.Constant(value=dict(written)):
            members |= written
        case nodes.ObjectTemplate(members=written_nodes):
            members |= written_nodes
    match {name.lower(): member for name, member in members.items()}.get("content-type"):
        case str(text) | nodes.Constant(value=str(text)):
            return text
        case nodes.Text(parts=(str(text), *_)) if ";" in text:
            return text
    return ""


def _form(pieces: Sequence[Piece]) -> Iterator[str]:
    for piece in pieces:
        yield piece.text if piece.kind in ("literal", "urlencoded") else quote(piece.text, safe="")


def _json(pieces: Sequence[Piece]) -> Iterator[str]:
    in_string = False
    for piece in pieces:
        if piece.kind == "literal":
            in_string ^= _JSON_MARKS.findall(piece.text).count('"') % 2 == 1
        yield dumps(piece.text)[1:-1] if in_string and piece.kind != "literal" else piece.text


def _xml(pieces: Sequence[Piece]) -> Iterator[str]:
    context = "text"
    for piece in pieces:
        if piece.kind == "literal":
            for mark in _XML_MARKS.findall(piece.text):
                context = _XML_MOVES[context].get(mark, context)
            yield piece.text
        elif context == "cdata":
            yield _CDATA_BREAKS.sub(r"\g<0>]]><![CDATA[", piece.text)
        else:
            # A parser would turn these into a line feed, or in an attribute into spaces.
            text = escape(piece.text).replace("\r", "&#13;")
            yield text if context == "text" else text.replace("\n", "&#10;").replace("\t", "&#9;")
