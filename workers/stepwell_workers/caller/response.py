"""Reads one HTTP response from a socket.

`http.client` reads the body. It accepts several kinds of broken framing, so this module adds the
checks that it lacks.
"""

import gzip
import http.client
import io
import re
import socket
import zlib
from collections.abc import Callable
from typing import Any, cast

import gevent
import urllib3

from stepwell_engine.machine.http import MAX_RESPONSE_BYTES
from stepwell_workers.caller.errors import CallError
from stepwell_workers.caller.response_head import read_final_head
from stepwell_workers.shared.budget import SMALL_BYTES

# Bounds what adds nothing to the body: interim responses, trailers, empty compressed blocks.
MAX_RECEIVED_BYTES = 8 * MAX_RESPONSE_BYTES
_READS_BETWEEN_YIELDS = 32
_LENGTH = re.compile(r"([0-9]{1,18})(?:, *\1)*")


class ResponseReader:
    """Reads the final status and its headers as it is created, and the body on request."""

    def __init__(self, incoming: "SocketReader", *, method: str) -> None:
        self._incoming = incoming
        self._buffer = _SharedBuffer(self._incoming)
        self._head = read_final_head(self._buffer)
        self.status, self.headers = self._head.status, self._head.headers
        self._parser = http.client.HTTPResponse(cast(socket.socket, self._buffer), method=method)
        self._parser.chunked = self.headers.get("transfer-encoding", "").lower() == "chunked"
        self._parser.length = self._parser.chunk_left = None
        self._has_body = method != "HEAD" and self.status not in (204, 304)
        self._was_read = False

    @property
    def can_reuse_connection(self) -> bool:
        """Whether the connection is open, with no byte of this response left to read."""
        announces_nothing = (
            not self._parser.chunked and self.headers.get("content-length", "0") == "0"
        )
        return (
            (self._was_read if self._has_body else announces_nothing)
            and self._head.keeps_connection
            and self._buffer.tell() == self._incoming.tell()
        )

    def read_body(self, make_room: Callable[[int], None]) -> bytes:
        """Return the whole body, decompressed, or one byte more than the limit.

        Before it reads more than a small body, it calls `make_room` with the most that it will.
        """
        if not self._has_body:
            return b""
        self._check_framing()
        try:
            body = self._read_within_limit(make_room)
        except (gzip.BadGzipFile, zlib.error, urllib3.exceptions.DecodeError):
            raise CallError("the response body could not be decompressed") from None
        if len(body) <= MAX_RESPONSE_BYTES:
            if self._parser.length:
                raise EOFError
            # With neither chunks nor a length, the body ended because the connection did.
            is_framed = self._parser.chunked or self._parser.length is not None
            self._was_read = is_framed and self._parser.isclosed()
        return body

    def _read_within_limit(self, make_room: Callable[[int], None]) -> bytes:
        stream, most_bytes = self._decompressed(), MAX_RESPONSE_BYTES + 1
        length = self._parser.length if stream is self._parser else None
        if length is not None:
            if length > SMALL_BYTES:
                make_room(min(length, most_bytes))
            return stream.read(most_bytes)
        # In pieces, since `http.client` keeps an object for every chunk of one read.
        pieces = [stream.read(SMALL_BYTES + 1)]
        size_bytes = len(pieces[0])
        if size_bytes > SMALL_BYTES:
            make_room(most_bytes)
            while size_bytes < most_bytes and pieces[-1]:
                pieces.append(stream.read(min(SMALL_BYTES, most_bytes - size_bytes)))
                size_bytes += len(pieces[-1])
        return b"".join(pieces)

    def _check_framing(self) -> None:
        if self._parser.chunked:
            return
        length = self.headers.get("content-length", "0")
        if "transfer-encoding" in self.headers or not _LENGTH.fullmatch(length):
            raise CallError("the response does not say clearly where its body ends")
        if "content-length" in self.headers:
            self._parser.length = int(length.partition(",")[0])

    def _decompressed(self) -> io.BufferedIOBase | urllib3.HTTPResponse:
        encoding = self.headers.get("content-encoding", "").lower()
        if not encoding:
            return self._parser
        if encoding in ("gzip", "x-gzip"):
            # Unlike urllib3, this notices a stream that stops short.
            return gzip.GzipFile(fileobj=self._parser, mode="rb")
        return urllib3.HTTPResponse(
            self._parser, headers={"content-encoding": encoding}, preload_content=False
        )


class SocketReader(io.RawIOBase):
    """Reads the bytes of one response from a socket. `tell` returns how many have arrived."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._reads = 0
        self._received_bytes = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._received_bytes

    def readinto(self, buffer: Any) -> int:
        self._reads += 1
        if self._reads % _READS_BETWEEN_YIELDS == 0:
            # A fast sender never makes us wait, and deadlines and other calls run only in a wait.
            gevent.sleep(1e-6)
        if self._received_bytes > MAX_RECEIVED_BYTES:
            raise CallError(f"the response went on for more than {MAX_RECEIVED_BYTES >> 20} MiB")
        count = self._sock.recv_into(buffer)
        self._received_bytes += count
        return count


class _SharedBuffer(io.BufferedReader):
    """Stands in for the socket, so that the head and the body come from one buffer."""

    def makefile(self, mode: str) -> "_SharedBuffer":
        return self

    def close(self) -> None:
        """Stay open. The parser closes its stream when done, but `tell` is still needed."""

    def readline(self, size: int | None = -1, /) -> bytes:
        """Refuse a line that is cut short. It would pass for a whole header, or a chunk's size."""
        line = super().readline(size)
        if not line.endswith(b"\n") and len(line) != size:
            raise EOFError
        return line
