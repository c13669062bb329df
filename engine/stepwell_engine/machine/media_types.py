"""Reading a `Content-Type`."""

import codecs
import re

FORM = "application/x-www-form-urlencoded"

_CHARSET = re.compile(r';\s*charset\s*=\s*"?([\w.:+-]{1,64})', re.IGNORECASE | re.ASCII)
# Python has codecs by these names, but they take quadratic time or give half of a surrogate pair.
_UNSAFE_CODECS = frozenset({"idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7"})


def media_type(content_type: str) -> str:
    """The type and subtype in lower case, without parameters."""
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_json(content_type: str) -> bool:
    return media_type(content_type).endswith(("/json", "+json"))


def is_xml(content_type: str) -> bool:
    return media_type(content_type).endswith(("/xml", "+xml"))


def charset(content_type: str) -> str:
    """The codec of the declared charset, or UTF-8 if none is. Raises `LookupError` if unknown."""
    declared = _CHARSET.search(content_type)
    name = codecs.lookup(declared[1]).name if declared else "utf-8"
    if name in _UNSAFE_CODECS:
        raise LookupError(name)
    return name
