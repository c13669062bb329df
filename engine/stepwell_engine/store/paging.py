"""Keyset paging, for every list."""

import base64
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from types import GenericAlias
from typing import Annotated, Any, NamedTuple

import msgspec
from psycopg.rows import dict_row

from stepwell_engine.errors import Invalid
from stepwell_engine.pages import (
    DEFAULT_PAGE_SIZE,
    MAX_COUNT,
    MAX_PAGE_BYTES,
    MAX_PAGE_SIZE,
    ORDERS,
    Item,
    PageOf,
    Position,
)
from stepwell_engine.pages import PageRequest as PageRequest
from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection

# What a cursor may hold, besides UUID. Each admits only values that Postgres accepts.
Time = Annotated[datetime, msgspec.Meta(tz=True)]
Integer = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_MS = 253_402_300_799_999  # The end of the year 9999.

# One statement, so that the page and its counts agree.
_READ_PAGE = """
    {prelude}
    SELECT page.*,
        (SELECT count(*) FROM (
            SELECT FROM {counted_ahead} {scan_ahead} LIMIT {size} + {max_count}
        ) AS counted) AS rows_ahead,
        (SELECT count(*) FROM (
            SELECT FROM {counted_behind} {scan_behind} LIMIT {max_count}
        ) AS counted) AS rows_behind
    FROM ({page}) AS page
    {order}
"""

_WITHIN_BYTES = """
    SELECT * FROM (
        SELECT *, row_number() OVER so_far AS place, sum({bytes}) OVER so_far AS bytes_so_far
        FROM ({page}) AS page WINDOW so_far AS ({order} ROWS UNBOUNDED PRECEDING)
    ) AS page
    WHERE place = 1 OR bytes_so_far <= {max_bytes}
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    """A kind of list. Its texts are SQL, and never come from a request."""

    name: str
    columns: str
    source: str
    sorts: Mapping[str, Mapping[str, Any]]
    """The type of each key column, by sort. The first sort is the default; each key is unique."""
    default_order: str = "desc"
    large: Sequence[str] = ()
    """Those of `columns` that can be long. Their bytes count toward `MAX_PAGE_BYTES`."""
    prelude: str = ""
    """A `WITH` clause that `source` reads."""
    within: str | None = None
    """A column that is filtered to one value, and has an index that goes on with the sort key.

    Ordering by it first makes the planner use that index. Left alone it assumes that matching rows
    are spread evenly, and walks a million newer rows to reach them. The filter must be written
    `= ANY(ARRAY[...])`, since after a plain `=` the planner drops the column from the order.
    """
    by_reach: str | None = None
    """In place of `within`, walk the indexes of each process in `reach`. It is the rows' alias."""
    by_statuses: Sequence[str] = ()
    """In place of `within`, walk the index on status once for each of these."""


class Page(NamedTuple):
    rows: list[dict[str, Any]]
    position: Position

    def of(self, record: Callable[[dict[str, Any]], Item]) -> PageOf[Item]:
        """Make a record of each row."""
        return PageOf([record(row) for row in self.rows], self.position)


def time_bound(unix_ms: int) -> datetime | None:
    """Convert a time filter's Unix milliseconds, where 0 means no bound."""
    return _EPOCH + timedelta(milliseconds=min(unix_ms, _LAST_MS)) if unix_ms else None


def read_page(
    connection: Connection,
    listing: Listing,
    request: PageRequest,
    *,
    conditions: Mapping[str, str],
    values: Mapping[str, Any],
) -> Page:
    """Read a page. A condition applies if the value of the same name is not None.

    A value whose name ends in `_ms` is a bound on a time, as `time_bound` takes it.
    """
    values = {name: time_bound(it) if name.endswith("_ms") else it for name, it in values.items()}
    sort = request.sort or next(iter(listing.sorts))
    order = request.order or listing.default_order
    _check(listing, request, sort=sort, order=order)
    key = listing.sorts[sort]
    scope = f"{listing.name} {sort} {order}".encode()
    size = min(request.limit or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
    backwards = request.before is not None
    ascending = (order == "asc") != backwards

    ahead, behind, marks = "true", "false", {}
    if (cursor := request.before if backwards else request.after) is not None:
        marks = {f"mark_{i}": mark for i, mark in enumerate(_read_cursor(cursor, scope, key))}
        row, mark = ", ".join(key), ", ".join(f"%({name})s" for name in marks)
        ahead = f"({row}) {'>' if ascending else '<'} ({mark})"
        behind = f"({row}) {'<=' if ascending else '>='} ({mark})"
    where = [sql for name, sql in conditions.items() if values.get(name) is not None]
    ordering = [listing.within, *key] if listing.within else list(key)

    def rows_on(side: str, *, ascending: bool, most: int) -> str:
        kept = " AND ".join([*where, side])
        if listing.by_statuses:
            order_by = _order_by(["status", *key], ascending=ascending)
            walks = " UNION ALL ".join(
                f"(SELECT * FROM {listing.source} WHERE status = ANY(ARRAY['{status}']) AND {kept}"
                f" {order_by} LIMIT {most})"
                for status in listing.by_statuses
            )
            return f"({walks}) AS by_status"
        if not listing.by_reach:
            return f"{listing.source} WHERE {kept}"
        way = "ASC" if ascending else "DESC"
        firsts = reach.first_of_each(listing.source, kept, key=key, order=way, limit=most)
        return f"{firsts} AS {listing.by_reach}"

    in_order = _order_by(ordering, ascending=ascending)
    shown = rows_on(ahead, ascending=ascending, most=size)
    page = f"SELECT {listing.columns} FROM {shown} {in_order} LIMIT {size}"
    if listing.large:
        # octet_length reads a value's header, so what is left out is never fetched.
        lengths = " + ".join(f"coalesce(octet_length({name}::text), 0)" for name in listing.large)
        page = _WITHIN_BYTES.format(
            page=page, bytes=lengths, order=in_order, max_bytes=MAX_PAGE_BYTES
        )
    query = _READ_PAGE.format(
        prelude=listing.prelude,
        page=page,
        counted_ahead=rows_on(ahead, ascending=ascending, most=size + MAX_COUNT),
        counted_behind=rows_on(behind, ascending=not ascending, most=MAX_COUNT),
        order=in_order,
        scan_ahead=in_order if listing.within else "",
        scan_behind=_order_by(ordering, ascending=not ascending) if listing.within else "",
        size=size,
        max_count=MAX_COUNT,
    )
    # Not prepared: which index is best depends on the values.
    reader = connection.cursor(row_factory=dict_row)
    rows = reader.execute(query, {**values, **marks}, prepare=False).fetchall()

    before, after = (rows[0]["rows_behind"], rows[0]["rows_ahead"] - len(rows)) if rows else (0, 0)
    if backwards:
        rows.reverse()
        before, after = after, before
    position = Position(size, before, after, sort, order)
    if before:
        position.before = _cursor([rows[0][column] for column in key], scope)
    if after:
        position.after = _cursor([rows[-1][column] for column in key], scope)
    return Page(rows, position)


def _order_by(columns: Sequence[str], *, ascending: bool) -> str:
    return "ORDER BY " + ", ".join(f"{name} {'ASC' if ascending else 'DESC'}" for name in columns)


def _check(listing: Listing, request: PageRequest, *, sort: str, order: str) -> None:
    if sort not in listing.sorts:
        raise Invalid(f"sort: must be one of {', '.join(listing.sorts)}")
    if order not in ORDERS:
        raise Invalid(f"order: must be one of {', '.join(ORDERS)}")
    if request.after is not None and request.before is not None:
        raise Invalid("give one of the cursors after and before, not both")


def _cursor(marks: Sequence[object], scope: bytes) -> str:
    """Encode a cursor. Its checksum catches damage, and use with another list, sort or order."""
    payload = msgspec.json.encode([_in_utc(mark) for mark in marks])
    checksum = zlib.crc32(scope + payload).to_bytes(4)
    return base64.urlsafe_b64encode(checksum + payload).decode().rstrip("=")


def _in_utc(mark: object) -> object:
    return mark.astimezone(UTC) if isinstance(mark, datetime) else mark


def _read_cursor(cursor: str, scope: bytes, key: Mapping[str, Any]) -> Sequence[object]:
    shape: Any = GenericAlias(tuple, tuple(key.values()))
    try:
        payload = base64.urlsafe_b64decode(cursor + "==")[4:]
        marks: Sequence[object] = msgspec.json.decode(payload, type=shape)
        if _cursor(marks, scope) == cursor:
            return marks
    except (ValueError, OverflowError, msgspec.DecodeError):
        pass
    raise Invalid(
        "the cursor is garbled, or was made under another sort or order; "
        "send page.after or page.before back unchanged"
    )
