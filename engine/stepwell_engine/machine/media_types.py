"""Reading a `Content-Type`, and finding the charset of a body."""

import codecs
import re

_CHARSET = re.compile(r';\s*charset\s*=\s*"?([\w.:+-]{1,64})', re.IGNORECASE | re.ASCII)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:+-]{1,64})""")
_XML_DECLARATION_BYTES = 1024
# A byte-order mark, or else how `<` is spelt. UTF-32 is first, since it starts as UTF-16 does.
_XML_STARTS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"<\0\0\0": "utf-32-le",
    b"\0\0\0<": "utf-32-be",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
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
    return _codec(declared[1]) if declared else "utf-8"


def xml_charset(content_type: str, document: bytes) -> str:
    """As `charset`, by the first of a byte-order mark, the header and the XML declaration."""
    for start, name in _XML_STARTS.items():
        if document.startswith(start):
            return name
    declared = _XML_DECLARATION.match(document[:_XML_DECLARATION_BYTES])
    if _CHARSET.search(content_type) or not declared:
        return charset(content_type)
    name = _codec(declared[1].decode())
    # The declaration was just read as ASCII, so it is wrong. Some XML writers do this.
    return "utf-8" if name.startswith(("utf-16", "utf-32")) else name


def _codec(label: str) -> str:
    name = codecs.lookup(label).name
    if name in _UNSAFE_CODECS:
        raise LookupError(name)
    return name
