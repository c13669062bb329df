"""The caller's errors, and messages for them that are safe to store and show."""

import http.client
import socket
import ssl


class NotSent(Exception):
    """The lease had expired before the attempt's first byte, so nothing was sent."""


class CallError(Exception):
    """A failure whose text is written here and quotes nothing from the request."""


class NoToken(CallError):
    """An OAuth token could not be obtained."""


def describe(error: Exception) -> str:
    """Return a message for an error. A library's own text may quote a URL or a header."""
    match error:
        case CallError():
            return str(error)
        case socket.gaierror():
            return "the host name could not be resolved"
        case ssl.SSLCertVerificationError():
            return f"the TLS certificate was refused: {error.verify_message}"
        case ssl.SSLEOFError() | http.client.IncompleteRead() | EOFError():
            return "the connection closed before the response was complete"
        case ssl.SSLError() if "_ALERT_" in (error.reason or ""):
            alert = error.reason.partition("_ALERT_")[2].lower().replace("_", " ")
            return f"TLS failed: the server sent the alert '{alert}'"
        case ssl.SSLError():
            return f"TLS failed ({error.reason})"
        case http.client.HTTPException():
            return "the response is not valid HTTP, or its headers are too large"
        case OSError(strerror=str(reason)):
            return reason.lower()
        case _:
            return f"the call failed ({type(error).__name__})"
