"""The result of a `child_map` or `child_list` whose `join` wraps the children's outputs."""

from stepwell_schema.definition import Child, ChildList, ChildMap
from stepwell_schema.types import SchemaTypes
from stepwell_schema.types.algebra import literal, union
from stepwell_schema.types.model import (
    INTEGER,
    NULL,
    STRING,
    UNKNOWN,
    Member,
    Type,
    array_of,
    object_of,
    record,
)

_STATUS = union(map(literal, ("completed", "raised", "failed", "cancelled")))


def settled_result(action: ChildMap | ChildList, types: SchemaTypes) -> Type:
    def report(child: Child | ChildList) -> Type:
        output, text = _output_of(child, types) | NULL, STRING | NULL
        return record(id=STRING, status=_STATUS, output=output, error_code=text, error=text)

    if isinstance(action, ChildList):
        return array_of(report(action))
    return object_of({key: Member(report(child)) for key, child in action.children.items()})


def first_result(action: ChildMap | ChildList, types: SchemaTypes) -> Type:
    if isinstance(action, ChildList):
        return record(index=INTEGER, output=_output_of(action, types))
    # An alternative for each child, so that a test of `key` tells which `output` it is.
    return union(
        record(key=literal(key), output=_output_of(child, types))
        for key, child in action.children.items()
    )


def _output_of(child: Child | ChildList, types: SchemaTypes) -> Type:
    return types.of(child.result_schema) if child.result_schema else UNKNOWN
