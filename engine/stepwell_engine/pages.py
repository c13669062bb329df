"""How a page of a list is asked for, and what comes back."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from stepwell_engine.records import Count, Record, about

Item = TypeVar("Item")

DEFAULT_PAGE_SIZE = 20
MAX_PAGE_SIZE = 100
MAX_PAGE_BYTES = 4 * 1024 * 1024
"""A page or a claim ends before its stored values pass this, but always has its first item."""
MAX_COUNT = 1001
ORDERS = ("asc", "desc")


@dataclass(frozen=True, slots=True, kw_only=True)
class PageRequest:
    limit: int = 0
    sort: str | None = None
    order: str | None = None
    after: str | None = None
    before: str | None = None


class Position(Record):
    """Where a page lies in its list."""

    size: Annotated[Count, about("The limit that was applied.", DEFAULT_PAGE_SIZE)]
    items_before: Annotated[Count, about(f"Counting stops at {MAX_COUNT}.")]
    items_after: Annotated[Count, about(f"Counting stops at {MAX_COUNT}.")]
    sort: Annotated[str, about(example="created")]
    order: Annotated[str, about(example="desc", enum=list(ORDERS))]
    before: Annotated[str | None, about("The cursor of the previous page, if any.")] = None
    after: Annotated[str | None, about("The cursor of the next page, if any.")] = None


class PageOf(Record, Generic[Item]):
    """One page of the list. Large items make it short; `page.after` says if more follow."""

    items: list[Item]
    page: Position
