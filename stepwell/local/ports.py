"""Ports on the loopback interface."""

import errno
import socket

from stepwell_engine.errors import SetupError

HOST = "127.0.0.1"


def reserve_port(port: int = 0) -> int:
    """Check that the port is free, or for 0 choose one, for a server that is about to start."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        fault = "is in use" if error.errno == errno.EADDRINUSE else "is closed to this user"
        raise SetupError(
            f"Port {port} {fault}. Choose another with --port; --port 0 picks a free one."
        ) from None
    # Closing our side first leaves the port in TIME_WAIT. For a minute the system then gives it
    # to nobody who asks for any free port, while a server that names it can still bind it.
    with listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])
