"""The type of the values that have been conformed to a schema."""

from functools import cache, partial

from stepwell_schema.schemas import Choice, Node, Schema, Shape
from stepwell_schema.types.model import (
    NEVER,
    NULL,
    SECRET,
    UNKNOWN,
    Member,
    Ref,
    Scalar,
    Type,
    array_of,
    object_of,
)
from stepwell_schema.values import Json, is_integer, kind_of


class SchemaTypes:
    """Each node becomes one reference, so a recursive schema gives a recursive type."""

    def __init__(self) -> None:
        self._types: dict[Node, Type] = {}

    def of(self, schema: Schema) -> Type:
        return self._of(schema.node)

    def _of(self, node: Node) -> Type:
        if node not in self._types:
            self._types[node] = frozenset([Ref(cache(partial(self._arms, node)))])
        return self._types[node]

    def _arms(self, node: Node) -> Type:
        mark = SECRET if node.secret else NEVER
        if isinstance(node, Choice):
            return mark.union(*map(self._of, node.arms))
        if node.types is None:
            return mark | UNKNOWN
        return mark.union(*(self._arm(node, kind) for kind in node.types))

    def _arm(self, shape: Shape, kind: str) -> Type:
        match kind:
            case "null":
                return NULL if shape.enum is None or None in shape.enum else NEVER
            case "array":
                return self._array(shape)
            case "object":
                members = {key: self._member(shape, key) for key in shape.properties}
                others = [*(node for _, node in shape.patterns), *filter(None, [shape.additional])]
                rest = NEVER.union(*map(self._of, others)) if others else None
                return object_of(members, rest, sealed=shape.refuses_additional and not others)
        if shape.enum is not None:
            values = frozenset(value for value in shape.enum if _is_of(value, kind))
            return frozenset([Scalar(kind, values)]) if values else NEVER
        if kind == "string":
            return frozenset([Scalar(kind, None, shape.min_length, shape.max_length)])
        if kind == "boolean":
            return frozenset([Scalar(kind)])
        return frozenset([Scalar(kind, None, shape.minimum, shape.maximum)])

    def _array(self, shape: Shape) -> Type:
        prefix = tuple(map(self._of, shape.prefix))
        rest = UNKNOWN if shape.items is None else self._of(shape.items)
        if prefix and shape.max_items is not None and shape.max_items <= len(prefix):
            rest = NEVER
        return array_of(rest.union(*prefix), shape.min_items, shape.max_items, prefix)

    def _member(self, shape: Shape, key: str) -> Member:
        node, required = shape.properties[key], key in shape.required
        return Member(self._of(node), required or node.default is not None, required)


def _is_of(value: Json, kind: str) -> bool:
    return is_integer(value) if kind == "integer" else kind_of(value) == kind
