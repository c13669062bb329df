"""XML to JSON and back, for `parse_xml` and `publish_xml`."""

import re
from collections import Counter
from typing import Any, NoReturn
from xml.parsers import expat

from stepwell_engine.rules.syntax import is_scalar
from stepwell_engine.rules.values import as_text, levels

_TEXT = "$text"
_WHITESPACE = " \t\r\n"
_KEPT_PREFIXES = ("xmlns:", "xml:")
_NOT_IN_A_NAME = re.compile(r"^[.-]|[^A-Za-z0-9_.-]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})
# A reader turns these into spaces in an attribute, unless they are written as references.
_ATTRIBUTE_ESCAPES = _ESCAPES | str.maketrans({"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})
_ATTRIBUTE_KEY = re.compile(r"@([A-Za-z_][A-Za-z0-9_.-]*:)?[A-Za-z_][A-Za-z0-9_.-]*")


class XmlError(ValueError):
    """The text is not XML, or uses an entity beyond the five standard ones."""


class XmlTooDeep(XmlError):
    """Elements nest deeper than the limit."""


class XmlTooLarge(XmlError):
    """There are more elements and attributes than the limit."""


def from_xml(text: str, *, max_depth: int, max_nodes: int | None = None) -> dict[str, Any]:
    """Parse XML, and return its root element as an object. The root is at depth 1."""
    tree = _Tree(max_depth, max_nodes)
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
    """Write a JSON value as one element named `root`. What `from_xml` gave reads back the same."""
    name = _element_name(root)
    if not isinstance(value, dict):
        return f"<{name}>{_content(value)}</{name}>"
    attributes, content = [], []
    for key, member in sorted(value.items()):
        if key == _TEXT and is_scalar(member):
            content.append(_content(member))
        elif _ATTRIBUTE_KEY.fullmatch(key) and is_scalar(member):
            attributes.append(f' {key[1:]}="{_text(member).translate(_ATTRIBUTE_ESCAPES)}"')
        elif _is_repeated_element(member):
            content += [to_xml(element, root=key) for element in member]
        else:
            content.append(to_xml(member, root=key))
    return f"<{name}{''.join(attributes)}>{''.join(content)}</{name}>"


class _Tree:
    def __init__(self, max_depth: int, max_nodes: int | None) -> None:
        self.root: dict[str, Any] = {}
        self.text: list[str] = []
        # Each open element, with the runs of text between its children.
        self._open: list[tuple[dict[str, Any], list[str]]] = []
        self._max_depth = max_depth
        self._max_nodes = max_nodes
        self._nodes = 0

    def open(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) >= self._max_depth:
            raise XmlTooDeep(f"XML nests more than {self._max_depth} levels deep")
        self._nodes += 1 + len(attributes)
        if self._max_nodes is not None and self._nodes > self._max_nodes:
            raise XmlTooLarge(f"the XML has over {self._max_nodes} elements and attributes")
        element = _attributes(attributes) if attributes else {}
        if self._open:
            self._end_text()
            _add_child(self._open[-1][0], _local_name(name), element)
        else:
            self.root = element
        self._open.append((element, []))

    def close(self, _name: str) -> None:
        self._end_text()
        element, runs = self._open.pop()
        if runs:
            element[_TEXT] = "".join(runs)

    def _end_text(self) -> None:
        run = "".join(self.text)
        self.text.clear()
        if run.strip(_WHITESPACE):
            self._open[-1][1].append(run)


def _attributes(attributes: dict[str, str]) -> dict[str, Any]:
    """Return attributes without their prefixes, except where two would then have one name."""
    short = {key: key if key.startswith(_KEPT_PREFIXES) else _local_name(key) for key in attributes}
    uses = Counter(short.values())
    return {f"@{name if uses[name] == 1 else key}": attributes[key] for key, name in short.items()}


def _add_child(parent: dict[str, Any], name: str, element: dict[str, Any]) -> None:
    if name not in parent:
        parent[name] = element
    elif isinstance(parent[name], list):
        parent[name].append(element)
    else:
        parent[name] = [parent[name], element]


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


def _is_repeated_element(value: Any) -> bool:
    """Whether it is a list as `from_xml` makes them, and not one of plain JSON records."""
    if not isinstance(value, list) or not value or not all(type(one) is dict for one in value):
        return False
    is_empty = True
    for level in levels(value):
        for container in level:
            if isinstance(container, dict) and any(k == _TEXT or k[:1] == "@" for k in container):
                return True
            members = container.values() if isinstance(container, dict) else container
            is_empty = is_empty and not any(map(is_scalar, members))
    return is_empty


def _content(value: Any) -> str:
    if isinstance(value, list):
        return "".join([to_xml(entry, root="item") for entry in value])
    return _text(value).translate(_ESCAPES)


def _text(scalar: Any) -> str:
    return "" if scalar is None else as_text(scalar)


def _element_name(key: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", key) or "_element"
    return "_" + name if name[0].isdigit() else name
