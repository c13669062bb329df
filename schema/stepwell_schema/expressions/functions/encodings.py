"""The functions that encode, decode and hash."""

import base64
import hashlib
import hmac
from urllib.parse import quote

from stepwell_schema.expressions.functions.arguments import (
    need_scalar_text,
    need_string,
)
from stepwell_schema.expressions.functions.model import (
    Function,
)
from stepwell_schema.expressions.runtime import (
    Evaluation,
    check_result,
    string_bytes,
)
from stepwell_schema.types.model import (
    NULL,
    SCALAR,
    STRING,
    UNKNOWN,
)
from stepwell_schema.values import (
    Json,
    dumps,
)

_CALL_UNITS = 20
# Writing a value costs this many times as much as passing it on.
_JSON_FACTOR = 4


def _utf8(run: Evaluation, name: str, value: Json) -> bytes:
    run.spend(_CALL_UNITS)
    return run.scan(need_string(name, value)).encode()


def urlencode(run: Evaluation, value: Json) -> Json:
    text = need_scalar_text(run, "urlencode", value)
    run.spend(string_bytes(text) // 2)
    return run.join([quote(text, safe="")])


def to_json(run: Evaluation, value: Json) -> Json:
    run.spend(_JSON_FACTOR * check_result(value))
    return run.join([dumps(value)])


def to_base64(run: Evaluation, text: Json) -> Json:
    return run.join([base64.b64encode(_utf8(run, "base64", text)).decode()])


def from_base64(run: Evaluation, text: Json) -> Json:
    encoded = _utf8(run, "from_base64", text)
    try:
        data = base64.b64decode(encoded)
        decoded = data.decode()
    except ValueError:
        return None
    # What else the decoder lets through varies with the Python version.
    return run.join([decoded]) if base64.b64encode(data) == encoded else None


def sha256(run: Evaluation, text: Json) -> Json:
    return run.join([hashlib.sha256(_utf8(run, "sha256", text)).hexdigest()])


def hmac_sha256(run: Evaluation, *arguments: Json) -> Json:
    key, message = (_utf8(run, "hmac_sha256", argument) for argument in arguments)
    return run.join([hmac.digest(key, message, "sha256").hex()])


FUNCTIONS = {
    "urlencode": Function(
        usage="urlencode(scalar)",
        summary="its text, percent-encoded to stand as one segment of a URL",
        takes=[(SCALAR,)],
        gives=STRING,
        evaluate=urlencode,
    ),
    "to_json": Function(
        usage="to_json(x)",
        summary="the value as JSON text with no spaces, its keys in their order",
        takes=[(UNKNOWN,)],
        gives=STRING,
        reads_all_parts=True,
        evaluate=to_json,
    ),
    "base64": Function(
        usage="base64(s)",
        summary="the string's UTF-8 in standard base64, with padding",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=to_base64,
    ),
    "from_base64": Function(
        usage="from_base64(s)",
        summary="the string that `base64` turns into `s`, or null if there is none",
        takes=[(STRING,)],
        gives=STRING | NULL,
        evaluate=from_base64,
    ),
    "sha256": Function(
        usage="sha256(s)",
        summary="the SHA-256 of the string's UTF-8, in lower-case hexadecimal",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=sha256,
    ),
    "hmac_sha256": Function(
        usage="hmac_sha256(key, s)",
        summary="the HMAC-SHA-256 of the string under the key, in lower-case hexadecimal",
        takes=[(STRING, STRING)],
        gives=STRING,
        evaluate=hmac_sha256,
    ),
}
