"""Drops the spaces around what is typed into a filter, which pasting often brings along."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, pre_load


class TrimmedQuery(Schema):
    """A query whose values are trimmed. One that is only spaces is absent."""

    @pre_load
    def trim(self, given: Mapping[str, Any], **_: Any) -> dict[str, Any]:
        trimmed = {name: _trimmed(value) for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value}


def _trimmed(value: str | list[str]) -> str | list[str]:
    if isinstance(value, str):
        return value.strip()
    return [text.strip() for text in value if text.strip()]
