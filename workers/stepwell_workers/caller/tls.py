"""TLS contexts, built from a fetch's `tls` key without writing anything to disk."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NoReturn

from stepwell_engine.machine.http import Tls
from stepwell_workers.caller.errors import CallError

MAX_CONTEXTS = 128
MAX_CA_BYTES = 512 * 1024
# A certificate or a key must fit in a pipe, which holds 64 KiB.
MAX_PEM_BYTES = 32 * 1024

# A TLS 1.3 server sends these only during the handshake, and reads no request after them.
_HANDSHAKE_ALERTS = frozenset(
    {
        "BAD_CERTIFICATE",
        "CERTIFICATE_EXPIRED",
        "CERTIFICATE_REQUIRED",
        "CERTIFICATE_REVOKED",
        "CERTIFICATE_UNKNOWN",
        "DECRYPT_ERROR",
        "HANDSHAKE_FAILURE",
        "UNKNOWN_CA",
        "UNSUPPORTED_CERTIFICATE",
    }
)


def build_context(tls: Tls) -> ssl.SSLContext:
    """Return a context that verifies the server in the same way on every Python version."""
    # `ssl.create_default_context` changes its flags between versions.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    if tls.ca is None:
        context.load_default_certs()
    else:
        _load_authorities(context, tls.ca)
    if tls.cert is not None:
        _load_client_certificate(context, tls.cert, tls.key or "")
    return context


cached_context = lru_cache(maxsize=MAX_CONTEXTS)(build_context)


def is_handshake_refusal(error: BaseException) -> bool:
    """Whether the error is an alert with which a server turns down the client's certificate."""
    return _reason(error).partition("_ALERT_")[2] in _HANDSHAKE_ALERTS


def _reason(error: BaseException) -> str:
    """Return OpenSSL's name for an error, or "" if it has none."""
    return getattr(error, "reason", None) or ""


def _load_authorities(context: ssl.SSLContext, pem: str) -> None:
    try:
        context.load_verify_locations(cadata=_ascii(pem, "ca", MAX_CA_BYTES).decode())
    except (ssl.SSLError, ValueError):
        raise CallError("`tls.ca` must be the PEM text of one or more certificates") from None


def _load_client_certificate(context: ssl.SSLContext, cert: str, key: str) -> None:
    with (
        _as_path(_ascii(cert, "cert", MAX_PEM_BYTES)) as cert_path,
        _as_path(_ascii(key, "key", MAX_PEM_BYTES)) as key_path,
    ):
        try:
            context.load_cert_chain(cert_path, key_path, password=_refuse_encrypted_key)
        except OSError as error:
            # Any fault in the key is reported as the pipe's failure to seek, without its cause.
            if _reason(error).endswith(("_TOO_SMALL", "_TOO_WEAK")):
                raise CallError("`tls.cert` has a key or a signature that is too weak") from None
            raise CallError(
                "`tls.cert` and `tls.key` must be a certificate and its own key, "
                "as PEM text with real line breaks"
            ) from None


def _refuse_encrypted_key() -> NoReturn:
    # Without a callback, OpenSSL would ask for the passphrase at the terminal.
    raise CallError("`tls.key` is encrypted; give it without a passphrase")


def _ascii(pem: str, name: str, limit_bytes: int) -> bytes:
    if len(pem) > limit_bytes:
        raise CallError(f"`tls.{name}` is over {limit_bytes // 1024} KiB")
    # The comments between the certificates of a bundle may be in any script.
    return pem.encode("ascii", errors="ignore")


@contextmanager
def _as_path(data: bytes) -> Iterator[str]:
    """Give a path from which the data can be read once. `ssl` loads a key only from a path."""
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", buffering=0):
        with os.fdopen(writer, "wb", buffering=0) as pipe:
            # Nothing reads yet, so a write that blocked would stop the worker for good.
            os.set_blocking(writer, False)
            if pipe.write(data) != len(data):
                raise CallError("the system gave no pipe large enough for the client certificate")
        yield f"/dev/fd/{reader}"
