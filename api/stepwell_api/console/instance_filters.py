"""The filters of the list of instances: the API's and a few more, as a form sends them."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from flask import request
from marshmallow import ValidationError
from werkzeug.datastructures import MultiDict

from stepwell_api.console.trimming import TrimmedQuery
from stepwell_api.fields import Name, QueryInteger, query_boolean, take_page
from stepwell_api.routes.instances import InstancesQuery
from stepwell_api.routing import read_query
from stepwell_engine.operations.reading import InstanceFilter
from stepwell_engine.pages import PageRequest
from stepwell_schema.time import TimeError, from_unix_ms, to_unix_ms

# Whoever filters by one of these wants what matches, wherever it is in its tree.
_FINDS_CHILDREN = [
    "process",
    "task",
    "error_code",
    "needs_attention",
    "parent_id",
    "labels",
    "short_id",
]


class Moment(QueryInteger):
    """Unix milliseconds, or a date and time. One that names no zone is in UTC."""

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if value.isdigit():
            return super()._deserialize(value)
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise ValidationError("must be like 2027-01-04T09:00, or Unix milliseconds") from None
        # 0 would be no bound at all.
        return max(to_unix_ms(moment.replace(tzinfo=moment.tzinfo or UTC)), 1)


class ListQuery(TrimmedQuery, InstancesQuery):
    children = query_boolean("Lists children too, or only roots.")
    task = Name()
    settled = query_boolean("Keeps those that have settled, or those that have not.")
    created_after_ms = Moment(key="created_after")
    created_before_ms = Moment(key="created_before")
    updated_after_ms = Moment(key="updated_after")
    updated_before_ms = Moment(key="updated_before")


_FILTERS = {it.data_key or name for name, it in ListQuery().fields.items()} - {"after", "before"}


def read_filter() -> tuple[InstanceFilter, PageRequest]:
    """Read which instances the query string asks for, and which page of them."""
    query = read_query(ListQuery())
    paging, with_children = take_page(query), query.pop("children", None)
    if with_children is None:
        with_children = any(query.get(name) for name in _FINDS_CHILDREN)
    return InstanceFilter(**query, is_root=None if with_children else True), paging


def as_typed() -> MultiDict[str, str]:
    """Return the filters in the query string, valid or not, without the cursors."""
    try:
        given = [(name, text.strip()) for name, text in request.args.items(multi=True)]
        return MultiDict([(name, text) for name, text in given if text and name in _FILTERS])
    except UnicodeError:
        return MultiDict()


def field_time(text: str) -> str:
    """Format a time for a `datetime-local` field. Return "" if the text is not a time."""
    with suppress(ValidationError, TimeError):
        if unix_ms := Moment().deserialize(text):
            return f"{from_unix_ms(unix_ms):%Y-%m-%dT%H:%M:%S.%f}"[:-3].removesuffix(".000")
    return ""
