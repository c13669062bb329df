"""Compiles the regular expressions that users write, with RE2, which matches in linear time."""

import re
from typing import Any

import re2

_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|.)", re.DOTALL)


def compile_regex(text: str, *, captures: bool = False, max_bytes: int | None = None) -> Any:
    """Return RE2's object, which searches UTF-8 bytes, or raise `ValueError`."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = not captures
    options.max_mem = max_bytes or options.max_mem
    # Patterns written for JavaScript spell a code point \u00e9, where RE2 wants \x{00e9}.
    source = _ESCAPE.sub(lambda match: rf"\x{{{match[1]}}}" if match[1] else match[0], text)
    try:
        return re2.compile(source.encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None
