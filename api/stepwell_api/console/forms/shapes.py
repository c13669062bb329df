"""What a form needs to know of a schema's nodes."""

from collections.abc import Iterable
from itertools import islice

from stepwell_schema.schemas import Node, Shape
from stepwell_schema.values import Json, dumps, is_number

_SKETCHED_DEPTH = 3
_SKETCHED_PARTS = 8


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


def filled_shapes(node: Node) -> list[Shape]:
    """Its shapes that admit some value other than null."""
    return [shape for shape in shapes_of([node]) if shape.types not in ((), ("null",))]


def admits_negatives(shape: Shape) -> bool:
    bounds = [shape.minimum, *(one.get("exclusiveMinimum") for one in shape.assertions.keywords)]
    return not any(is_number(bound) and bound >= 0 for bound in bounds)


def without_secrets(nodes: Iterable[Node], value: Json) -> Json:
    """Secret parts are left out, since a mask could be sent back as if it were the secret."""
    shapes = shapes_of(nodes)
    if not shapes:
        return value
    if _any_secret(shapes):
        return None
    if isinstance(value, list):
        if _any_secret(node for one in shapes for node in (*one.prefix, one.items) if node):
            return []
        return [
            without_secrets(filter(None, (shape.element(index) for shape in shapes)), item)
            for index, item in enumerate(value)
        ]
    if isinstance(value, dict):
        kept = {}
        for key, member in value.items():
            below = [node for one in shapes for node in one.members(key)]
            if not _any_secret(below):
                kept[key] = without_secrets(below, member)
        return kept
    return value


def sketch(node: Node, depth: int = 0) -> str:
    """The outline of a value, such as `[{"sku": string, "count": integer}]`."""
    shapes = filled_shapes(node)
    if len(shapes) == 1 and depth < _SKETCHED_DEPTH:
        if prefix := shapes[0].prefix:
            parts = [sketch(element, depth + 1) for element in prefix[:_SKETCHED_PARTS]]
            has_more = shapes[0].max_items != len(parts)
            return "[" + ", ".join(parts + ["…"] * has_more) + "]"
        if shapes[0].items:
            return f"[{sketch(shapes[0].items, depth + 1)}]"
        if members := shapes[0].properties:
            shown = islice(members.items(), _SKETCHED_PARTS)
            parts = [f"{dumps(key[:64])}: {sketch(member, depth + 1)}" for key, member in shown]
            return "{" + ", ".join(parts + ["…"] * (len(members) > _SKETCHED_PARTS)) + "}"
        if patterns := shapes[0].patterns[:_SKETCHED_PARTS]:
            parts = [f"/{key.text[:64]}/: {sketch(member, depth + 1)}" for key, member in patterns]
            return "{" + ", ".join(parts) + "}"
    return " or ".join(node.types or ("any value",))


def _any_secret(nodes: Iterable[Node]) -> bool:
    return any(node.secret for node in nodes)
