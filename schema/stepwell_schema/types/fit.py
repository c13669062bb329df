"""Whether the values of one type will do where another is wanted."""

from dataclasses import dataclass, replace
from typing import Any

from stepwell_schema.problems import did_you_mean, path_text
from stepwell_schema.types.describe import describe
from stepwell_schema.types.model import (
    NEVER,
    Array,
    Concrete,
    Mark,
    Object,
    Scalar,
    Type,
    concrete_arms,
    flatten,
)
from stepwell_schema.values import Number, dumps

ELEMENT = 0
"""In a misfit's path, any element of an array."""

_MAX_DEPTH = 200


@dataclass(frozen=True, slots=True)
class Misfit:
    message: str
    path: tuple[str | int, ...] = ()
    found: str | None = None
    """The kind that the value may be, if that is the trouble."""
    wanted: Type = NEVER


def misfit(given: Type, wanted: Type, *, unknown_fits: bool = False) -> Misfit | None:
    """The first reason why `given` does not fit, if there is one."""
    return _Comparison(unknown_fits).types(given, wanted)


class _Comparison:
    def __init__(self, unknown_fits: bool) -> None:
        self._unknown_fits = unknown_fits
        self._faults: dict[tuple[Concrete, Concrete], Misfit] = {}
        self._fitting: dict[tuple[Concrete, Concrete], None] = {}
        self._depth = 0

    def types(self, given: Type, wanted: Type) -> Misfit | None:
        if Mark.UNKNOWN in flatten(wanted):
            return None
        if Mark.UNKNOWN in flatten(given):
            message = f"must be {describe(wanted)}, but its type is unknown"
            return None if self._unknown_fits else Misfit(f"{message}; declare it in its schema")
        targets = concrete_arms(wanted)
        for arm in concrete_arms(given):
            candidates = [target for target in targets if _kinds_agree(arm, target)]
            if not candidates:
                verb = "is" if len(concrete_arms(given)) == 1 else "may be"
                found = describe(frozenset([arm]))
                message = f"must be {describe(wanted)}, but {verb} {found}"
                return Misfit(message, found=arm.kind, wanted=wanted)
            if isinstance(arm, Scalar):
                if not _scalar_fits(arm, [c for c in candidates if isinstance(c, Scalar)]):
                    return _too_loose(arm, candidates)
            elif all(faults := [self._shapes(arm, target) for target in candidates]):
                return faults[0]
        return None

    def _shapes(self, given: Concrete, wanted: Concrete) -> Misfit | None:
        pair = given, wanted
        # No value nests deeper than the limit, so what lies below it cannot matter.
        if pair in self._faults or pair in self._fitting or self._depth >= _MAX_DEPTH:
            return self._faults.get(pair)
        # A pair that is already being compared counts as fitting.
        settled, fault = len(self._fitting), None
        self._fitting[pair] = None
        self._depth += 1
        if isinstance(given, Array) and isinstance(wanted, Array):
            fault = self._arrays(given, wanted)
        elif isinstance(given, Object) and isinstance(wanted, Object):
            fault = self._objects(given, wanted)
        self._depth -= 1
        if fault:
            self._faults[pair] = fault
            # What was found to fit since then may have counted on this pair.
            while len(self._fitting) > settled:
                self._fitting.popitem()
        return fault

    def _arrays(self, given: Array, wanted: Array) -> Misfit | None:
        if not _within(given.low or 0, given.high, wanted):
            return _too_loose(given, [wanted])
        for index, (element, target) in enumerate(zip(given.prefix, wanted.prefix, strict=False)):
            if fault := self.types(element, target):
                return Misfit(f"its element {index} {_placed(fault)}")
        return _under(ELEMENT, self.types(given.items, wanted.items))

    def _objects(self, given: Object, wanted: Object) -> Misfit | None:
        for key, target in wanted.members.items():
            member = given.members.get(key)
            if target.required and member is None:
                spare = [name for name in given.members if name not in wanted.members]
                near = did_you_mean(key, spare).replace("did you mean", "is it misspelt as")
                return Misfit(f"lacks the required key {dumps(key)}{near}")
            if target.required and member and not member.present:
                return Misfit("is required, but may be absent", (key,))
        for key, member in given.members.items():
            if key in wanted.members:
                fault = self.types(member.type, wanted.members[key].type)
            elif wanted.sealed:
                fault = Misfit(f"is not an allowed key{did_you_mean(key, wanted.members)}")
            else:
                fault = None if wanted.rest is None else self.types(member.type, wanted.rest)
            if fault:
                return _under(key, fault)
        if given.rest is None or (wanted.rest is None and not wanted.sealed):
            return None
        if wanted.sealed:
            return Misfit("may have keys that are not allowed")
        fault = self.types(given.rest, wanted.rest or NEVER)
        return fault and Misfit(f"each of its other keys {fault.message}")


def _under(key: str | int, fault: Misfit | None) -> Misfit | None:
    return fault and replace(fault, path=(key, *fault.path))


def _placed(fault: Misfit) -> str:
    return f"at {path_text(fault.path)} {fault.message}" if fault.path else fault.message


def _kinds_agree(given: Concrete, wanted: Concrete) -> bool:
    return given.kind == wanted.kind or (given.kind, wanted.kind) == ("integer", "number")


def _too_loose(given: Concrete, candidates: list[Concrete]) -> Misfit:
    wanted, found = (describe(frozenset(arms), exactly=True) for arms in (candidates, [given]))
    return Misfit(f"must be {wanted}, but is {found}")


def _scalar_fits(given: Scalar, candidates: list[Scalar]) -> bool:
    values = frozenset([True, False]) if given == Scalar("boolean") else given.values
    if values is not None:
        return all(any(admits(target, value) for target in candidates) for value in values)
    low = (given.low or 0) if given.kind == "string" else given.low
    return any(target.values is None and _within(low, given.high, target) for target in candidates)


def admits(arm: Scalar, value: Any) -> bool:
    """The value is of the arm's kind."""
    if arm.values is not None:
        return value in arm.values
    size = len(value) if isinstance(value, str) else value
    return _within(size, size, arm)


def _within(low: Number | None, high: Number | None, wanted: Scalar | Array) -> bool:
    return (wanted.low is None or (low is not None and low >= wanted.low)) and (
        wanted.high is None or (high is not None and high <= wanted.high)
    )
