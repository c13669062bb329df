"""Strict marshmallow fields. Each takes first what the API reference says about it."""

import re
from collections.abc import Collection
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from stepwell_engine.pages import ORDERS, PageRequest
from stepwell_schema.values import MAX_NAME_LENGTH, is_integer, name_fault

MAX_BODY_BYTES = 10 * 1024 * 1024
MAX_VERSION = 2**31 - 1
MAX_WAIT_MS = 30_000
# What `name_fault` allows, as JSON Schema.
NAME_KEYWORDS = {"maxLength": MAX_NAME_LENGTH, "pattern": r"^[^\x00-\x1f\x7f-\x9f]*$"}

_LARGEST = 2**63 - 1
_DIGITS = re.compile(r"-?[0-9]{1,1000}")


class Name(fields.String):
    """A process name, channel or the like. An optional one that is empty is absent."""

    def __init__(
        self, about: str = "", *, required: bool = False, data_key: str | None = None
    ) -> None:
        super().__init__(required=required, allow_none=not required, data_key=data_key)
        self.metadata = {"description": about, **NAME_KEYWORDS} | (
            {"minLength": 1} if required else {}
        )

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if not isinstance(value, str):
            raise ValidationError("must be a string")
        if self.required and not value:
            raise ValidationError("must not be empty")
        if fault := name_fault(value):
            raise ValidationError(fault)
        return value


class BoundedInteger(fields.Integer):
    """A whole JSON number, for a field where 0 is not the same as absent."""

    def __init__(self, about: str, *, least: int, most: int | None, **options: Any) -> None:
        self._refusal = "must be an integer, " + (f"{least} to {most}" if most else "not negative")
        within = validate.Range(least, most, error=self._refusal)
        super().__init__(allow_none=not options.get("required"), validate=within, **options)
        self.metadata = {"description": about}

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if not is_integer(value):
            raise ValidationError(self._refusal)
        return int(value)


class Integer(BoundedInteger):
    """A whole JSON number from 0 up. Absent or null reads as 0."""

    def __init__(
        self, about: str = "", *, most: int | None = _LARGEST, key: str | None = None
    ) -> None:
        super().__init__(about, least=0, most=most, load_default=0, data_key=key)

    def deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return 0 if value is None else super().deserialize(value, *args, **kwargs)


class QueryInteger(Integer):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if not _DIGITS.fullmatch(value):
            raise ValidationError(self._refusal)
        return int(value)


class Boolean(fields.Boolean):
    """JSON's true or false, or null."""

    def __init__(self, about: str, **options: Any) -> None:
        super().__init__(allow_none=True, metadata={"description": about}, **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError("must be true or false")
        return value


def text(about: str, **options: Any) -> fields.String:
    return fields.String(metadata={"description": about}, **options)


def any_json(about: str, *, required: bool = False, check: Any = None, **keywords: Any) -> Any:
    """Take any JSON value. `keywords` document what `check` or the operation demands of it."""
    metadata = {"description": about, **keywords}
    return fields.Raw(required=required, allow_none=not required, validate=check, metadata=metadata)


def unix_ms(parameter: str) -> QueryInteger:
    """Take a bound on a time. `parameter` is like `created_after` or `updated_before`."""
    event, _, side = parameter.partition("_")
    when = "at or after" if side == "after" else "before"
    about = f"Keeps what was {event} {when} this time, in Unix milliseconds. 0 is no bound."
    return QueryInteger(about, key=parameter)


def query_boolean(about: str) -> fields.Boolean:
    return fields.Boolean(
        truthy={"true", "1"},
        falsy={"false", "0"},
        error_messages={"invalid": "must be true, false, 1 or 0"},
        metadata={"description": about},
    )


def one_of(choices: Collection[str], about: str = "", **options: Any) -> fields.String:
    check = validate.OneOf(choices, error="must be one of {choices}")
    return text(about, validate=check, **options)


def sorts(*names: str) -> fields.String:
    """Document the sorts that a list takes, the default first. The list itself checks them."""
    return fields.String(
        metadata={"description": f"The default is `{names[0]}`.", "enum": [*names]}
    )


class PageQuery(Schema):
    limit = QueryInteger("The page's size. 0 gives 20, and more than 100 gives 100.", most=None)
    sort = fields.String()
    order = one_of(ORDERS, "The default is `desc`, but `asc` for channels and schedules.")
    after = text("An earlier reply's `page.after`, with the same filters, `sort` and `order`.")
    before = text("An earlier reply's `page.before`, in place of `after`.")


def take_page(query: dict[str, Any]) -> PageRequest:
    """Take the paging out of a loaded `PageQuery`, which leaves its filters."""
    names = ("limit", "sort", "order", "after", "before")
    return PageRequest(**{name: query.pop(name) for name in names if name in query})
