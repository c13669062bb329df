"""Why a call failed, in words that are safe to store and show."""

import http.client
import socket
import ssl


class NotSent(Exception):
    """The lease check said no before the attempt's first byte: nothing left this process."""


class CallError(Exception):
    """A failure whose text is written here and quotes nothing from the request."""


def describe(error: Exception) -> str:
    """Libraries quote URLs and headers in their errors, so their text is not passed on."""
    match error:
        case CallError():
            return str(error)
        case socket.gaierror():
            return "the host name could not be resolved"
        case ssl.SSLCertVerificationError():
            return f"the TLS certificate was refused: {error.verify_message}"
        case ssl.SSLEOFError() | http.client.IncompleteRead() | EOFError():
            return "the connection closed before the response was complete"
        case ssl.SSLError():
            return f"TLS failed ({error.reason})"
        case http.client.HTTPException():
            return "the response is not valid HTTP, or its headers are too large"
        case OSError(strerror=str(reason)):
            return reason.lower()
        case _:
            return f"the call failed ({type(error).__name__})"
