"""The values that a side task sees in place of the instance's present ones."""

from typing import Any

from msgspec import Struct

ROOTS = ("self", "outputs", "vars", "error")


class SideScope(Struct, frozen=True, omit_defaults=True):
    values: dict[str, Any]
    """By root of an expression. What the side task does not read may be left out."""
    marks: Any = False
    """Which of those values are secret."""
