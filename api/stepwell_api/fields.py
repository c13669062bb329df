"""Strict marshmallow fields, and the schemas that bodies and queries build on."""

import re
from collections.abc import Collection
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from stepwell_engine.store.paging import ORDERS, PageRequest
from stepwell_schema.values import MAX_NAME_LENGTH, is_integer, name_fault

MAX_VERSION = 2**31 - 1
MAX_WAIT_MS = 30_000
# What `name_fault` allows, as JSON Schema.
NAME_KEYWORDS = {"maxLength": MAX_NAME_LENGTH, "pattern": r"^[^\x00-\x1f\x7f-\x9f]*$"}

_LARGEST = 2**63 - 1
_DIGITS = re.compile(r"-?[0-9]{1,1000}")


class Name(fields.String):
    """A process name, channel or the like. An optional one that is empty is absent."""

    def __init__(self, *, required: bool = False, data_key: str | None = None) -> None:
        super().__init__(required=required, allow_none=not required, data_key=data_key)
        self.metadata = NAME_KEYWORDS | ({"minLength": 1} if required else {})

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if not isinstance(value, str):
            raise ValidationError("must be a string")
        if self.required and not value:
            raise ValidationError("must not be empty")
        if fault := name_fault(value):
            raise ValidationError(fault)
        return value


class Integer(fields.Integer):
    """A whole JSON number from 0 up. Absent or null reads as 0."""

    def __init__(self, *, most: int | None = _LARGEST, data_key: str | None = None) -> None:
        self._refusal = "must be an integer, " + (f"0 to {most}" if most else "not negative")
        within = validate.Range(0, most, error=self._refusal)
        super().__init__(load_default=0, allow_none=True, validate=within, data_key=data_key)

    def deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return 0 if value is None else super().deserialize(value, *args, **kwargs)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if not is_integer(value):
            raise ValidationError(self._refusal)
        return int(value)


class QueryInteger(Integer):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if not _DIGITS.fullmatch(value):
            raise ValidationError(self._refusal)
        return int(value)


class OptionalInteger(fields.Integer):
    """A whole JSON number, for a field where 0 is not the same as absent."""

    def __init__(self, *, least: int, most: int) -> None:
        self._refusal = f"must be an integer, {least} to {most}"
        super().__init__(allow_none=True, validate=validate.Range(least, most, error=self._refusal))

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if not is_integer(value):
            raise ValidationError(self._refusal)
        return int(value)


class RequiredInteger(OptionalInteger):
    def __init__(self, *, least: int, most: int) -> None:
        super().__init__(least=least, most=most)
        self.required, self.allow_none = True, False


class OptionalBoolean(fields.Boolean):
    """JSON's true or false, for a field where false is not the same as absent."""

    def __init__(self) -> None:
        super().__init__(allow_none=True)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError("must be true or false")
        return value


class Boolean(OptionalBoolean):
    """JSON's true or false. Absent or null reads as false."""

    def __init__(self) -> None:
        super().__init__()
        self.load_default = False

    def deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return False if value is None else super().deserialize(value, *args, **kwargs)


def unix_ms(parameter: str) -> QueryInteger:
    return QueryInteger(data_key=parameter)


def query_boolean() -> fields.Boolean:
    return fields.Boolean(
        truthy={"true", "1"},
        falsy={"false", "0"},
        error_messages={"invalid": "must be true, false, 1 or 0"},
    )


def one_of(choices: Collection[str]) -> fields.String:
    return fields.String(validate=validate.OneOf(choices, error="must be one of {choices}"))


class PageQuery(Schema):
    limit = QueryInteger(most=None)
    sort = fields.String()
    order = one_of(ORDERS)
    after = fields.String()
    before = fields.String()


def take_page(query: dict[str, Any]) -> PageRequest:
    """Take the paging out of a loaded `PageQuery`, which leaves its filters."""
    names = ("limit", "sort", "order", "after", "before")
    return PageRequest(**{name: query.pop(name) for name in names if name in query})
