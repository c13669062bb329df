"""Whether a value has the shape of a type."""

from stepwell_schema.schemas import Mismatch
from stepwell_schema.types.describe import describe
from stepwell_schema.types.model import Array, Concrete, Object, Type, concrete_arms, kinds_of
from stepwell_schema.values import Json, is_integer, kind_of


def require_shape(type: Type, value: Json) -> None:
    """Raise `Mismatch` unless the value has the type's kinds and members, at every depth.

    Listed values and bounds are not compared, since the type of `output: 5` lists only 5.
    """
    if mismatch := _Comparison().fault(type, value):
        raise mismatch


class _Comparison:
    def __init__(self) -> None:
        # Without this, alternatives within alternatives would take exponential time.
        self._faults: dict[tuple[Type, int], Mismatch | None] = {}

    def fault(self, type: Type, value: Json) -> Mismatch | None:
        if (type, id(value)) not in self._faults:
            self._faults[type, id(value)] = self._compare(type, value)
        return self._faults[type, id(value)]

    def _compare(self, type: Type, value: Json) -> Mismatch | None:
        kinds = kinds_of(type)
        # The elements of `[]` have no type at all.
        if not kinds or kinds & {"unknown", "undeclared"}:
            return None
        own = {kind_of(value), *["integer", "number"] * is_integer(value)}
        faults = [self._inside(arm, value) for arm in concrete_arms(type) if arm.kind in own]
        if not faults:
            return Mismatch((), f"must be {describe(type)}, got {kind_of(value)}")
        return None if None in faults else faults[0]

    def _inside(self, arm: Concrete, value: Json) -> Mismatch | None:
        parts: list[tuple[str | int, Type, Json]] = []
        if isinstance(arm, Array) and isinstance(value, list):
            for index, element in enumerate(value):
                wanted = arm.prefix[index] if index < len(arm.prefix) else arm.items
                parts.append((index, wanted, element))
        elif isinstance(arm, Object) and isinstance(value, dict):
            for key, member in arm.members.items():
                if key in value:
                    parts.append((key, member.type, value[key]))
                elif member.present and self.fault(member.type, None):
                    return Mismatch((key,), "is required")
            # An undeclared key may be part of a secret, so it is not named.
            if rest := arm.rest:
                parts += [("***", rest, value[key]) for key in value if key not in arm.members]
        for place, wanted, part in parts:
            if fault := self.fault(wanted, part):
                return Mismatch((place, *fault.path), fault.message)
        return None
