"""XML to JSON and back, for `parse_xml` and `publish_xml`."""

import re
from typing import Any, NoReturn
from xml.parsers import expat

from stepwell_engine.rules.values import json_text

_WHITESPACE = " \t\r\n"
_KEPT_PREFIXES = ("xmlns:", "xml:")
_NOT_IN_A_NAME = re.compile(r"^[.-]|[^A-Za-z0-9_.-]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


class XmlError(ValueError):
    """The text is not XML, or uses an entity beyond the five standard ones."""


class XmlTooDeep(XmlError):
    """Elements nest deeper than the limit."""


def from_xml(text: str, *, max_depth: int) -> dict[str, Any]:
    """The root element as an object. The root is at depth 1."""
    tree = _Tree(max_depth)
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler = tree.open
    parser.EndElementHandler = tree.close
    parser.CharacterDataHandler = tree.text.append
    try:
        parser.Parse(_without_prolog(text.lstrip().encode()), True)
    except (expat.ExpatError, UnicodeEncodeError) as error:
        raise XmlError(f"malformed XML: {error}") from None
    return tree.root


def to_xml(value: Any, *, root: str) -> str:
    """A JSON value as one element named `root`."""
    name = _element_name(root)
    return f"<{name}>{_content(value)}</{name}>"


class _Tree:
    def __init__(self, max_depth: int) -> None:
        self.root: dict[str, Any] = {}
        self.text: list[str] = []
        self._open: list[dict[str, Any]] = []
        self._max_depth = max_depth

    def open(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) >= self._max_depth:
            raise XmlTooDeep(f"XML nests more than {self._max_depth} levels deep")
        element: dict[str, Any] = {
            "@" + (key if key.startswith(_KEPT_PREFIXES) else _local_name(key)): value
            for key, value in attributes.items()
        }
        if self._open:
            self._end_text()
            self._open[-1][_local_name(name)] = element
        else:
            self.root = element
        self._open.append(element)

    def close(self, _name: str) -> None:
        self._end_text()
        self._open.pop()

    def _end_text(self) -> None:
        run = "".join(self.text)
        self.text.clear()
        if run.strip(_WHITESPACE):
            self._open[-1]["$text"] = run


class _RootReached(Exception):
    pass


def _without_prolog(document: bytes) -> bytes:
    """Check what precedes the root, and blank it, so that errors keep their lines.

    Given a DOCTYPE, expat would add its default attributes and pass over unknown entities.
    """
    parser = expat.ParserCreate("utf-8")

    def stop(*_: object) -> NoReturn:
        raise _RootReached(parser.CurrentByteIndex)

    parser.StartElementHandler = stop
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity
    # This makes expat report `%name;`. It reads nothing itself, and is given no handler that does.
    parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
    try:
        parser.Parse(document, True)
    except _RootReached as reached:
        (start,) = reached.args
        return re.sub(rb"[^\r\n]", b" ", document[:start]) + document[start:]
    return document


def _refuse_entity(name: str, *_: object) -> NoReturn:
    raise XmlError(f"the XML entity {name[:80]!r} is not allowed: only the five standard ones are")


def _local_name(name: str) -> str:
    return name.split(":", 1)[-1]


def _content(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value.translate(_ESCAPES)
    if isinstance(value, dict):
        return "".join([to_xml(value[key], root=key) for key in sorted(value)])
    if isinstance(value, list):
        return "".join([to_xml(entry, root="item") for entry in value])
    return json_text(value)


def _element_name(key: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", key) or "_element"
    return "_" + name if name[0].isdigit() else name
