"""Whether the caller of a held request is still there."""

import select
import socket

from flask import request


def has_hung_up() -> bool:
    connection: socket.socket | None = request.environ.get("gunicorn.socket")
    if connection is None:
        return False
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    try:
        # A closed connection is readable, and gives nothing.
        return bool(poll.poll(0)) and not connection.recv(1, socket.MSG_PEEK)
    except OSError:
        return True
