"""JSON text. The codec gives the value; a scan adds its lines and finds repeated keys."""

import re
from collections.abc import Iterator

from stepwell.documents.model import Document, DocumentError, Fault, Lines, repeated_key
from stepwell_schema.values import InvalidJson, decode, loads

# The text is known to be JSON, so commas and colons say nothing new.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s,:\[\]{}]+|[\[\]{}]|\r\n?|\n')
_OFFSET = re.compile(r" \(byte (\d+)\)$")


class NotJson(DocumentError):
    pass


def read_json(text: str, *, source: str) -> Document:
    """One JSON value, such as a file or a command's argument. Raises `DocumentError`."""
    data = text.encode(errors="surrogatepass")
    try:
        value = decode(data)
    except InvalidJson as error:
        raise NotJson(_locate(str(error), data, source)) from None
    tokens = _tokens(text.removeprefix("\ufeff"))
    faults: list[Fault] = []

    def scan(token: str, line: int) -> Lines:
        members: dict[str | int, Lines] = {}
        if token in ("[", "{"):
            for member, member_line in tokens:
                if member in ("]", "}"):
                    break
                if token == "[":
                    members[len(members)] = scan(member, member_line)
                    continue
                key = loads(member)
                if key in members:
                    faults.append(Fault(source, member_line, repeated_key(key, members[key])))
                members[key] = scan(next(tokens)[0], member_line)
        return Lines(line, members)

    lines = scan(*next(tokens))
    if faults:
        raise DocumentError(*faults)
    return Document(source, value, lines)


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for match in _TOKEN.finditer(text):
        if match[0][0] in "\r\n":
            line += 1
        else:
            yield match[0], line


def _locate(reason: str, data: bytes, source: str) -> Fault:
    offset = _OFFSET.search(reason)
    if offset is None or not data:
        return Fault(source, None, f"cannot be read as JSON: {reason}")
    lines = data[: int(offset[1]) + 1].splitlines()
    written = data.splitlines()[len(lines) - 1]
    column = len(lines[-1])
    near = written[max(0, column - 20) : column + 20].decode(errors="ignore").strip()
    hint = "; JSON has no comments" if re.match(rb"\s*(#|/[/*])", written[column - 1 :]) else ""
    if written.startswith(b"```"):
        hint = "; remove the Markdown fence"
    return Fault(source, len(lines), f"{reason[: offset.start()]}, near: {near}{hint}")
