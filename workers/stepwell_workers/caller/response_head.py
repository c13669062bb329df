"""Reads the status line and headers of a response.

`http.client` would pass them through the email parser, which costs a twentieth of a step.
"""

import http.client
import io
import re
from typing import NamedTuple

from stepwell_workers.caller.errors import CallError

MAX_LINE_BYTES = 64 * 1024
MAX_HEADER_LINES = 100

_STATUS_LINE = re.compile(rb"HTTP/1\.([0-9])\s+([1-9][0-9]{2})\s")
_HEADER_NAME = re.compile(r"[!-9;-~]+")


class Head(NamedTuple):
    status: int
    headers: dict[str, str]
    """By lower-case name. The values of a repeated header are joined with commas."""
    is_http_1_0: bool

    @property
    def keeps_connection(self) -> bool:
        connection = self.headers.get("connection", "").lower()
        return "keep-alive" in connection if self.is_http_1_0 else "close" not in connection


def read_final_head(stream: io.BufferedReader) -> Head:
    """Read past any interim responses, such as `100 Continue`, and return the head after them.

    The stream must raise an error where a line is cut short.
    """
    while True:
        if not (found := _STATUS_LINE.match(_read_line(stream))):
            raise http.client.HTTPException
        head = Head(int(found[2]), _read_headers(stream), is_http_1_0=found[1] == b"0")
        if head.status >= 200:
            return head


def _read_headers(stream: io.BufferedReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    name = ""
    for _ in range(MAX_HEADER_LINES):
        line = _read_line(stream).decode(errors="replace").rstrip("\r\n")
        if not line:
            return headers
        if name and line[0] in " \t":
            # An old way to continue a header on the next line.
            headers[name] = " ".join(f"{headers[name]} {line}".split())
            continue
        name, colon, value = line.partition(":")
        if not (colon and _HEADER_NAME.fullmatch(name)) or "\r" in value:
            raise CallError("the response has a malformed header")
        name, value = name.lower(), value.strip(" \t")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    raise http.client.HTTPException


def _read_line(stream: io.BufferedReader) -> bytes:
    line = stream.readline(MAX_LINE_BYTES + 1)
    if len(line) > MAX_LINE_BYTES:
        raise http.client.HTTPException
    return line
