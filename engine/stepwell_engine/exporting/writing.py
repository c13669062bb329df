"""Writes test files: their text, their names, and the durations in them."""

import re
from collections.abc import Mapping
from datetime import timedelta
from hashlib import sha256
from typing import Any

from stepwell_engine.yaml_writing import yaml_text
from stepwell_schema.values import dumps

MAX_STEM_LENGTH = 60

_UNITS_MS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_UNSAFE = re.compile(r"[^a-z0-9_-]+")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")


def test_file_text(document: Mapping[str, Any], comment: str = "") -> str:
    """Return a test file as YAML, with each short outcome and command on one line."""
    lines = [line if line.isprintable() else ascii(line) for line in comment.splitlines()]
    heading = "".join(f"# {line}".rstrip() + "\n" for line in lines)
    return heading + yaml_text({**document}, compact=True)


def file_stem(name: str) -> str:
    """Return a name as part of a file's name, safe in any folder or shell.

    A name that has to be changed gets a digest, so that two names never share a file.
    """
    stem = _UNSAFE.sub("-", name.lower())[:MAX_STEM_LENGTH].strip("-")
    if stem == name and name and not _RESERVED_ON_WINDOWS.fullmatch(name):
        return stem
    return f"{stem or 'process'}-{sha256(dumps(name).encode()).hexdigest()[:8]}"


def duration_text(span: timedelta) -> str:
    """Return a span as a test writes it, in whole milliseconds: `1m 30s`."""
    terms, left = [], span // timedelta(milliseconds=1)
    for unit, size in _UNITS_MS.items():
        number, left = divmod(left, size)
        if number:
            terms.append(f"{number}{unit}")
    return " ".join(terms) or "0s"
