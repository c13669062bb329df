"""A loopback server that answers with exact bytes, over TLS if asked."""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass

PATIENCE_S = 20


def reply(status=200, body=b"", *headers):
    lines = [f"HTTP/1.1 {status} Whatever", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


@dataclass
class Received:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes


class Server:
    """Gives its answers in order and repeats the last.

    An answer is bytes, or a function of the socket, after which the connection is closed
    unless the function returns True.
    """

    def __init__(self, *answers, tls=None, reads_body=True, host="127.0.0.1", port=0):
        self.answers = list(answers or [reply()])
        self.received = []
        self.accepted = []
        self.closed = []
        self._tls = tls
        self._reads_body = reads_body
        self._listener = socket.create_server((host, port), backlog=2048)
        self.port = self._listener.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def stop(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                sock, peer = self._listener.accept()
                self.accepted.append(peer)
                threading.Thread(target=self._serve, args=(sock, peer), daemon=True).start()

    def _serve(self, sock, peer):
        with suppress(OSError):
            sock.settimeout(3 * PATIENCE_S)
            sock = self._tls.wrap_socket(sock, server_side=True) if self._tls else sock
            with sock, sock.makefile("rb") as stream:
                while self._read_request(stream) and self._answer(sock):
                    pass
        self.closed.append(peer)

    def _read_request(self, stream):
        first_line = stream.readline()
        if not first_line:
            return False
        method, target, _ = first_line.decode().split(" ")
        headers = {}
        while line := stream.readline().decode().removesuffix("\r\n"):
            name, value = line.split(": ", 1)
            assert name.lower() not in headers
            headers[name.lower()] = value
        body = stream.read(int(headers.get("content-length", 0)) if self._reads_body else 0)
        self.received.append(Received(method, target, headers, body))
        return True

    def _answer(self, sock):
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if callable(answer):
            return answer(sock)
        sock.sendall(answer)
        return True
