"""The shapes that replies share."""

from collections.abc import Callable
from typing import Any, TypeAlias

from stepwell_engine.store.paging import Page

Reply: TypeAlias = dict[str, Any]


def present(**fields: object) -> Reply:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None}


def page_reply(page: Page, render: Callable[[dict[str, Any]], Reply]) -> Reply:
    return {"items": [render(row) for row in page.rows], "page": page.position}
