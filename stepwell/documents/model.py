"""A value read from a file, and what can be wrong with the file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stepwell_schema.problems import Path
from stepwell_schema.values import Json


class Lines(NamedTuple):
    """The line of a value (of its key, if it has one), and the lines of its members."""

    line: int
    members: "Mapping[str | int, Lines]"


@dataclass(frozen=True, slots=True)
class Document:
    source: str
    """The file's name, as messages give it."""
    value: Json
    """Parts that came from one YAML anchor are one object, so copy before changing."""
    lines: Lines

    def line_of(self, path: Path = ()) -> int:
        """Where the path is written or, if it is absent, the nearest value around it."""
        lines = self.lines
        for key in path:
            if key not in lines.members:
                break
            lines = lines.members[key]
        return lines.line

    def split(self) -> "list[Document]":
        """Each element of a list as a document of its own; any other document as it is."""
        if not isinstance(self.value, list):
            return [self]
        return [
            Document(self.source, element, self.lines.members[index])
            for index, element in enumerate(self.value)
        ]


@dataclass(frozen=True, slots=True)
class Fault:
    source: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = self.source if self.line is None else f"{self.source}:{self.line}"
        return f"{place}: {self.message}"


class DocumentError(ValueError):
    """A file cannot be read as JSON values."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


def repeated_key(key: str, first: Lines) -> str:
    return f'the key "{key}" is given twice; it is also on line {first.line}'
