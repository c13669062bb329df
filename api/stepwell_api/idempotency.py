"""A request's idempotency key, which may come in its body or in a header."""

from typing import Any

from flask import request

from stepwell_api.openapi.operation import parameter
from stepwell_engine.errors import Invalid
from stepwell_schema.values import name_fault

KEY_HEADER = [parameter("header", "Idempotency-Key", "It may stand for `idempotency_key`.")]


def read_idempotency_key(body: dict[str, Any]) -> str | None:
    in_body: str | None = body.get("idempotency_key")
    try:
        # WSGI hands over a header's bytes as Latin-1.
        in_header = request.headers.get("Idempotency-Key", "").encode("latin-1").decode()
    except UnicodeError:
        raise Invalid("the header Idempotency-Key is not UTF-8") from None
    if fault := name_fault(in_header):
        raise Invalid(f"the header Idempotency-Key {fault}")
    if in_body and in_header and in_body != in_header:
        raise Invalid("idempotency_key and the header Idempotency-Key differ; give one of them")
    return in_body or in_header or None
