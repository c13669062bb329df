"""The rows of a form's lists.

A list sends the numbers of its rows under its own name. A row keeps its number when another is
removed, so what was typed in it stays under the same names.
"""

import re
from dataclasses import replace

from stepwell_api.console.forms.fields import Field, Typed

MAX_ROWS = 100
"""Of one list."""
MAX_FIELDS_WITH_ROWS = 2000

_ROW_NUMBER = re.compile(r"[0-9]{1,6}")
_OPTIONS_PER_FIELD = 10
"""This many options take as much room on a page as one field."""


class TooManyRows(ValueError):
    def __str__(self) -> str:
        return (
            f"a form holds at most {MAX_ROWS} rows in one list, and {MAX_FIELDS_WITH_ROWS:,} "
            'fields in all; for more, choose "Edit as JSON"'
        )


def with_rows(root: Field, typed: Typed) -> Field:
    """Return the fields with each list's rows as its children. Raises `TooManyRows`."""
    fields_left = MAX_FIELDS_WITH_ROWS

    def placed(field: Field, name: str, *, in_row: bool) -> Field:
        nonlocal fields_left
        fields_left -= 1 + (len(field.options) // _OPTIONS_PER_FIELD if in_row else 0)
        if fields_left < 0:
            raise TooManyRows
        if field.row is None:
            children = [
                placed(child, f"{name}.{position}", in_row=in_row)
                for position, child in enumerate(field.children)
            ]
        else:
            children = [
                placed(field.row, f"{name}.{number}", in_row=True)
                for number in _numbers(name, typed)
            ]
        return replace(field, name=name, children=tuple(children))

    return placed(root, root.name, in_row=False)


def row_numbers(field: Field) -> list[str]:
    return [row.name.rpartition(".")[2] for row in field.children]


def _numbers(name: str, typed: Typed) -> list[str]:
    sent = typed.get(name, ())
    if len(sent) > MAX_ROWS:
        raise TooManyRows
    return list(filter(_ROW_NUMBER.fullmatch, dict.fromkeys(sent)))
