"""Types as JSON Schema, for people and tools to read."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

from stepwell_schema.types.model import (
    Array,
    Concrete,
    Mark,
    Object,
    Scalar,
    Type,
    concrete_arms,
    flatten,
)
from stepwell_schema.values import Json, dumps

_MAX_INLINE_DEPTH = 8
_BOUND_KEYWORDS = {"string": ("minLength", "maxLength"), "array": ("minItems", "maxItems")}


def json_schemas(
    types: Sequence[Type], *, taken: Collection[str] = ()
) -> tuple[list[Json], dict[str, Json]]:
    """A schema for each type, and the `$defs` that they share, under names that are not taken."""
    writer = _Writer(taken)
    schemas: list[Json] = [writer.schema(type, set(), 0) for type in types]
    defs: dict[str, Json] = {}
    while writer.unwritten:
        arm = writer.unwritten.pop()
        defs[writer.names[arm]] = writer.arm(arm, {arm}, 0)
    return schemas, defs


class _Writer:
    """A shape that recurs or lies deep is written once, in `$defs`."""

    def __init__(self, taken: Collection[str]) -> None:
        self.names: dict[Concrete, str] = {}
        self.unwritten: list[Concrete] = []
        self._fresh = (name for n in itertools.count(1) if (name := f"type{n}") not in taken)

    def schema(self, type: Type, seen: set[Concrete], depth: int) -> dict[str, Json]:
        marks = flatten(type)
        secret: dict[str, Json] = {"secret": True} if Mark.SECRET in marks else {}
        if Mark.UNKNOWN in marks or Mark.UNDECLARED in marks:
            return secret
        arms = [self._arm_or_ref(arm, seen, depth) for arm in concrete_arms(type)]
        if len(arms) < 2:
            return (arms[0] if arms else {"not": {}}) | secret
        if all(list(arm) == ["type"] for arm in arms):
            return {"type": [arm["type"] for arm in arms]} | secret
        return {"anyOf": [*arms], **secret}

    def _arm_or_ref(self, arm: Concrete, seen: set[Concrete], depth: int) -> dict[str, Json]:
        inline = arm not in seen and arm not in self.names and depth < _MAX_INLINE_DEPTH
        if isinstance(arm, Scalar) or inline:
            seen.add(arm)
            return self.arm(arm, seen, depth)
        if arm not in self.names:
            self.names[arm] = next(self._fresh)
            self.unwritten.append(arm)
        return {"$ref": f"#/$defs/{self.names[arm]}"}

    def arm(self, arm: Concrete, seen: set[Concrete], depth: int) -> dict[str, Json]:
        schema: dict[str, Any] = {"type": arm.kind}
        if isinstance(arm, Object):
            members = arm.members.items()
            schema["properties"] = {k: self.schema(m.type, seen, depth + 1) for k, m in members}
            if required := [key for key, member in members if member.present]:
                schema["required"] = required
            if arm.rest is not None:
                schema["additionalProperties"] = self.schema(arm.rest, seen, depth + 1)
            return schema
        if isinstance(arm, Array):
            if arm.prefix:
                schema["prefixItems"] = [self.schema(one, seen, depth + 1) for one in arm.prefix]
            schema["items"] = self.schema(arm.items, seen, depth + 1)
        elif arm.values is not None:
            schema["enum"] = sorted(arm.values, key=dumps)
        keywords = _BOUND_KEYWORDS.get(arm.kind, ("minimum", "maximum"))
        bounds = zip(keywords, (arm.low, arm.high), strict=True)
        return schema | {keyword: bound for keyword, bound in bounds if bound is not None}
