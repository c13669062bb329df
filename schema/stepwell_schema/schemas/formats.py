"""The values of `format` that are checked, where a person or a caller can correct the text."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import NamedTuple

MAX_FORMATTED_LENGTH = 254
"""That of the longest email address. Longer text is refused without being read."""

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_CLOCK = r"([01][0-9]|2[0-3]):[0-5][0-9]"
_TIME = re.compile(rf"[Tt]{_CLOCK}:([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[+-]{_CLOCK})")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# Any character beyond ASCII may be in an international address.
_WORD = r"[a-zA-Z0-9!#$%&'*+/=?^_`{|}~\x80-\U0010ffff-]+"
_LABEL = r"(?!-)[a-zA-Z0-9\x80-\U0010ffff-]+(?<!-)"
_EMAIL = re.compile(rf"{_WORD}(\.{_WORD})*@{_LABEL}(\.{_LABEL})+")


class Format(NamedTuple):
    noun: str
    example: str
    test: Callable[[str], object]

    def admits(self, text: str) -> bool:
        return len(text) <= MAX_FORMATTED_LENGTH and bool(self.test(text))

    @property
    def words(self) -> str:
        return f"{self.noun}, such as {self.example}"


def _is_date(text: str) -> bool:
    try:
        return bool(_DATE.fullmatch(text) and date.fromisoformat(text))
    except ValueError:
        return False


def _is_date_time(text: str) -> bool:
    return _is_date(text[:10]) and bool(_TIME.fullmatch(text[10:]))


def _is_email(text: str) -> bool:
    return text.isprintable() and bool(_EMAIL.fullmatch(text))


FORMATS: Mapping[str, Format] = {
    "date": Format("a date", "2030-01-31", _is_date),
    "date-time": Format(
        "a date and time with Z or an offset", "2030-01-31T09:00:00Z", _is_date_time
    ),
    "email": Format("an email address", "name@example.com", _is_email),
    "uuid": Format("a UUID", "01234567-89ab-4def-8123-456789abcdef", _UUID.fullmatch),
}
