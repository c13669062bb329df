"""YAML text. Values are built from the parser's events, so no library guesses a scalar's type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from stepwell.documents.model import Document, DocumentError, Fault, Lines, repeated_key
from stepwell.documents.yaml_scalars import BadScalar, scalar_text, scalar_value
from stepwell_schema.values import MAX_NESTING, Json

MAX_ALIASED_MIB = 4

_NEEDS_QUOTES = re.compile(
    r"""(?:^\s*|-\s+|:\s+|[\[,]\s*)(?P<text>\$:|\$\{|[*%@`])  # how a value starts
      | ^[^"':]*:\s+[^\s"'\[{][^#]*?(?P<colon>:)(?:\s|$)      # a second colon in a value""",
    re.VERBOSE,
)
_ODD_SPACE = re.compile(r"^[ -]*(?:[\w$-]+:)?\xa0")
_BLOCK_HEADER = re.compile(r"[:-] [|>][+-]?\s*$")
_END_OF_MEMBER = re.compile(r"\s*[,}]")
_LEADING_MARK = re.compile("^\ufeff", re.MULTILINE)


def parse_yaml(text: str, source: str) -> list[Document]:
    # Files that were joined keep their byte-order marks, which would become parts of keys.
    text = _LEADING_MARK.sub("", text)
    reader = _Reader(text, source)
    try:
        documents = list(reader.documents())
    except MarkedYAMLError as error:
        reader.refuse(*_explain(error, text))
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        hint = "" if error.character else "; save the file as UTF-8"
        reader.refuse(line, f"the character U+{error.character:04X} is not allowed in YAML{hint}")
    if reader.faults:
        raise DocumentError(*reader.faults)
    return documents


@dataclass(slots=True)
class _Node:
    value: Json
    lines: Lines
    size: int = 2
    """About how long its JSON is, with every alias written out."""
    height: int = 0


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self.faults: list[Fault] = []
        self._text = text
        self._source = source
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._line = 1
        self._anchors: dict[str, _Node | None] = {}  # None while the value is being read.
        self._aliased_size = 0

    def documents(self) -> Iterator[Document]:
        while not isinstance(event := self._next(), events.StreamEndEvent):
            if isinstance(event, events.DocumentStartEvent):
                self._anchors.clear()
                first = self._next()
                node = self._node(first, depth=0)
                if node.value is not None or first.value:
                    yield Document(self._source, node.value, node.lines)

    def refuse(self, line: int, message: str) -> NoReturn:
        raise DocumentError(*self.faults, Fault(self._source, line, message)) from None

    def _report(self, line: int, message: str) -> None:
        self.faults.append(Fault(self._source, line, message))

    def _next(self) -> Any:
        try:
            event = next(self._events)
        except (AssertionError, OverflowError, ValueError) as error:
            # How the parser takes an unknown %YAML version, or an escape beyond Unicode.
            self.refuse(self._line, f"invalid YAML on or after this line: {error}")
        self._line = event.start_mark.line + 1
        return event

    def _node(self, event: Any, *, depth: int) -> _Node:
        line = self._line
        if isinstance(event, events.AliasEvent):
            node = self._alias(event.anchor)
            self._check_depth(depth + node.height)
            return node
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, events.ScalarEvent):
            node = _Node(None, Lines(line, {}), size=len(event.value) + 2)
            try:
                node.value = scalar_value(event.value, plain=not event.style, tag=event.tag)
            except BadScalar as error:
                self._report(line, str(error))
        else:
            self._check_depth(depth + 1)
            if event.tag not in (None, "tag:yaml.org,2002:map", "tag:yaml.org,2002:seq"):
                self._report(line, f"the tag {event.tag} is not supported")
            is_list = isinstance(event, events.SequenceStartEvent)
            node = self._list(depth + 1) if is_list else self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            self.refuse(self._line, f"nested deeper than the limit of {MAX_NESTING} levels")

    def _alias(self, name: str) -> _Node:
        if name not in self._anchors:
            self.refuse(
                self._line, f"no anchor &{name} comes before this; if *{name} is text, quote it"
            )
        node = self._anchors[name]
        if node is None:
            self.refuse(self._line, f"the alias *{name} is inside the value that it names")
        self._aliased_size += node.size
        if self._aliased_size > MAX_ALIASED_MIB * 2**20:
            self.refuse(self._line, f"aliases repeat more than the limit of {MAX_ALIASED_MIB} MiB")
        return _Node(node.value, Lines(self._line, node.lines.members), node.size, node.height)

    def _list(self, depth: int) -> _Node:
        values: list[Json] = []
        lines: dict[str | int, Lines] = {}
        node = _Node(values, Lines(self._line, lines), height=1)
        while not isinstance(event := self._next(), events.SequenceEndEvent):
            member = self._node(event, depth=depth)
            lines[len(values)] = member.lines
            values.append(member.value)
            node.size += member.size
            node.height = max(node.height, member.height + 1)
        return node

    def _mapping(self, depth: int) -> _Node:
        values: dict[str, Json] = {}
        lines: dict[str | int, Lines] = {}
        written: dict[str, Lines] = {}
        node = _Node(values, Lines(self._line, lines), height=1)
        while not isinstance(event := self._next(), events.MappingEndEvent):
            line = self._line
            key = self._key(event)
            member = self._node(self._next(), depth=depth)
            if key in written:
                self._report(line, repeated_key(key, written[key]))
            written[key] = Lines(line, member.lines.members)
            if key == "<<" and not event.style:
                for merged_key, value, merged_lines in self._merged(member, line):
                    values.setdefault(merged_key, value)
                    lines.setdefault(merged_key, merged_lines)
            else:
                values[key], lines[key] = member.value, written[key]
            node.size += len(key) + member.size
            node.height = max(node.height, member.height + 1)
        return node

    def _key(self, event: Any) -> str:
        """A key is the text as written, so `200` and `true` are keys like any other."""
        if not isinstance(event, events.ScalarEvent):
            self.refuse(self._line, "a key must be text; if this is all one value, quote it")
        if event.value == "$" and not event.style:
            self._report(self._line, 'YAML reads $: as a key here; quote it, as in "$: input.id"')
        if event.value.startswith("\xa0") and not event.style:
            self._report(self._line, "the line is indented with no-break spaces; use plain ones")
        if _END_OF_MEMBER.match(self._text, event.end_mark.index):
            self._report(
                self._line, "a key in { } has no value; if the value before has a comma, quote it"
            )
        try:
            key = scalar_text(event.value, tag=event.tag)
        except BadScalar as error:
            self.refuse(self._line, str(error))
        if event.anchor:
            self._anchors[event.anchor] = _Node(key, Lines(self._line, {}), size=len(key) + 2)
        return key

    def _merged(self, node: _Node, line: int) -> Iterator[tuple[str, Json, Lines]]:
        for part in Document(self._source, node.value, node.lines).split():
            if isinstance(part.value, dict):
                for key, value in part.value.items():
                    yield key, value, part.lines.members[key]
            else:
                self._report(line, "<< merges a mapping or a list of mappings")


def _explain_block_start(error: MarkedYAMLError, text: str) -> tuple[int, str]:
    """The parser gives no problem, only a context, for a block whose first line is a few spaces."""
    lines = re.split(r"\r\n?|\n", text)[: error.context_mark.line]
    header = max((number for number, line in enumerate(lines, 1) if line.strip()), default=0)
    advice = "this line has only spaces, fewer than the block's text below it; remove them"
    return header + 1, f"invalid YAML: {advice}"


def _overindented_block_start(lines: list[str]) -> int | None:
    """The number of a block's first line, if its extra spaces shut the last line out of it."""
    indents = [len(line) - len(line.lstrip(" ")) for line in lines]
    for index in reversed(range(len(lines) - 2)):
        if lines[index].strip() and indents[index] < indents[-1]:
            is_block = _BLOCK_HEADER.search(lines[index]) and indents[index + 1] > indents[-1]
            return index + 2 if is_block else None
    return None


def _explain(error: MarkedYAMLError, text: str) -> tuple[int, str]:
    """The line of a syntax error, and the parser's words with the likely remedy."""
    mark, opening = error.problem_mark, error.context_mark
    if mark is None:
        return _explain_block_start(error, text)
    message = f"invalid YAML: {error.problem}"
    if opening and opening.line != mark.line:
        message += f" ({error.context} from line {opening.line + 1})"
    lines = re.split(r"\r\n?|\n", text)[: mark.line + 1]
    if "\t" in lines[-1][: mark.column + 1]:
        message += "; use spaces, not tabs"
    elif lines[-1].startswith("```"):
        message += "; remove the Markdown fence"
    elif pasted := [n for n, line in enumerate(lines, 1) if _ODD_SPACE.search(line)]:
        message += f"; line {pasted[-1]} has a no-break space where YAML needs a plain one"
    elif first := _overindented_block_start(lines):
        message += f"; line {first} starts a block, and has more spaces before it than this one"
    elif found := _NEEDS_QUOTES.search(lines[-1][: mark.column + 3]):
        cause = f"starts with {found['text']}" if found["text"] else 'holds ": "'
        message += f"; quote this value, since it {cause}"
    return mark.line + 1, message
