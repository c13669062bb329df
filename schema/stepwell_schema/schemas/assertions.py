"""The run-time assertions that `jsonschema` checks.

It is only ever given the flat keywords below, so it has no reference to follow or fetch.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from stepwell_schema.regex import compile_regex
from stepwell_schema.schemas.limits import ATTEMPT_STEPS, BYTES_PER_STEP, PATTERN_WORK_PER_STEP
from stepwell_schema.values import Json, Number, canonical, dumps, is_number

# The library's own messages quote the value, which may be a secret.
_MESSAGES = {
    "pattern": "must match the pattern {}",
    "multipleOf": "must be a multiple of {}",
    "exclusiveMinimum": "must be above {}",
    "exclusiveMaximum": "must be below {}",
    "uniqueItems": "must not have two equal elements",
    "minProperties": "has fewer keys than the minimum of {}",
    "maxProperties": "has more keys than the maximum of {}",
}
ASSERTION_KEYWORDS = tuple(_MESSAGES)


@dataclass(frozen=True, slots=True)
class Pattern:
    text: str
    search: Callable[[bytes], object]
    instructions: int


def compile_pattern(text: str) -> Pattern:
    """Compile with RE2, which matches in linear time. Raises `ValueError`."""
    compiled = compile_regex(text)
    return Pattern(text, compiled.search, compiled.programsize)


def _pattern(_: object, pattern: Pattern, value: Json, __: object) -> Iterator[ValidationError]:
    if isinstance(value, str) and not pattern.search(value.encode()):
        yield ValidationError("pattern")


def _multiple_of(_: object, step: Number, value: Json, __: object) -> Iterator[ValidationError]:
    if is_number(value) and Fraction(value) % Fraction(step):
        yield ValidationError("multipleOf")


def _unique_items(_: object, unique: bool, value: Json, __: object) -> Iterator[ValidationError]:
    if unique and isinstance(value, list) and len(set(map(canonical, value))) < len(value):
        yield ValidationError("uniqueItems")


_Validator: Any = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {"pattern": _pattern, "multipleOf": _multiple_of, "uniqueItems": _unique_items},
)


def assertion_steps(keywords: Mapping[str, object], value: Json) -> int:
    """The most that checking the value can cost."""
    steps = ATTEMPT_STEPS
    if isinstance(value, str):
        if isinstance(pattern := keywords.get("pattern"), Pattern):
            size_bytes = len(value) if value.isascii() else len(value.encode())
            steps += size_bytes * pattern.instructions // PATTERN_WORK_PER_STEP
    elif isinstance(value, (list, dict)):
        steps += len(value)
        if isinstance(value, list) and keywords.get("uniqueItems"):
            steps += len(dumps(value)) // BYTES_PER_STEP
    elif "multipleOf" in keywords:
        steps += len(dumps([value, keywords["multipleOf"]])) // BYTES_PER_STEP
    return steps


def compile_assertions(keywords: Mapping[str, object]) -> Callable[[Json], str | None]:
    """A function that tells what is wrong with a value, if anything."""
    errors_of = _Validator(keywords).iter_errors

    def fault(value: Json) -> str | None:
        for error in errors_of(value):
            limit = error.validator_value
            shown = dumps(limit.text if isinstance(limit, Pattern) else limit)
            return _MESSAGES[error.validator].format(shown)
        return None

    return fault
