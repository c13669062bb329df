"""What a form needs to know of a schema's nodes."""

from collections.abc import Iterable

from stepwell_schema.schemas import Node, Shape
from stepwell_schema.values import Json


def shapes_of(nodes: Iterable[Node]) -> list[Shape]:
    """With each choice replaced by its arms, in the order written."""
    seen: dict[Node, None] = {}
    waiting = list(nodes)[::-1]
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen[node] = None
            if not isinstance(node, Shape):
                waiting += reversed(node.arms)
    return [node for node in seen if isinstance(node, Shape)]


def without_secrets(nodes: Iterable[Node], value: Json) -> Json:
    """Secret parts are left out, since a mask could be sent back as if it were the secret."""
    shapes = shapes_of(nodes)
    if not shapes:
        return value
    if _any_secret(shapes):
        return None
    if isinstance(value, list):
        items = [shape.items for shape in shapes if shape.items]
        return [] if _any_secret(items) else [without_secrets(items, item) for item in value]
    if isinstance(value, dict):
        kept = {}
        for key, member in value.items():
            below = [node for one in shapes if (node := one.properties.get(key, one.additional))]
            if not _any_secret(below):
                kept[key] = without_secrets(below, member)
        return kept
    return value


def _any_secret(nodes: Iterable[Node]) -> bool:
    return any(node.secret for node in nodes)
