"""What every record has."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Record:
    raw: dict[str, Any] = field(repr=False, compare=False)
    """The API's JSON object, with any fields that a newer server adds."""
