"""The run-time assertions that `jsonschema` checks.

It is only ever given flat keywords, with a function in place of each subschema. So it has no
reference to follow or fetch, runs no pattern, and does no work that is not counted.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from jsonschema import Draft202012Validator, ValidationError, validators

from stepwell_schema.schemas.limits import ATTEMPT_STEPS, BYTES_PER_STEP
from stepwell_schema.schemas.mismatches import Mismatch
from stepwell_schema.values import Json, Number, canonical, dumps, is_number

# The library's own messages quote the value, which may be a secret.
_MESSAGES = {
    "multipleOf": "must be a multiple of {}",
    "exclusiveMinimum": "must be above {}",
    "exclusiveMaximum": "must be below {}",
    "uniqueItems": "must not have two equal elements",
    "minProperties": "has fewer keys than the minimum of {}",
    "maxProperties": "has more keys than the maximum of {}",
}
ASSERTION_KEYWORDS = (*_MESSAGES, "dependentRequired")

Subschema: TypeAlias = Callable[[Json], Mismatch | None]
"""Tells what is wrong with a value, if anything."""


def _subschema(_: object, fault: Subschema, value: Json, __: object) -> Iterator[ValidationError]:
    if mismatch := fault(value):
        yield ValidationError("subschema", cause=mismatch)


def _multiple_of(_: object, step: Number, value: Json, __: object) -> Iterator[ValidationError]:
    if is_number(value) and Fraction(value) % Fraction(step):
        yield ValidationError("multipleOf")


def _unique_items(_: object, unique: bool, value: Json, __: object) -> Iterator[ValidationError]:
    if unique and isinstance(value, list) and len(set(map(canonical, value))) < len(value):
        yield ValidationError("uniqueItems")


_Validator: Any = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {"subschema": _subschema, "multipleOf": _multiple_of, "uniqueItems": _unique_items},
)


def assertion_steps(keywords: Mapping[str, Any], value: Json) -> int:
    """What it costs to check the value."""
    steps = ATTEMPT_STEPS
    if isinstance(value, dict):
        dependents = keywords.get("dependentRequired", {}).values()
        steps += len(value) + sum(1 + len(names) for names in dependents)
    elif isinstance(value, list):
        steps += len(value)
        if keywords.get("uniqueItems"):
            steps += len(dumps(value)) // BYTES_PER_STEP
    elif "multipleOf" in keywords and is_number(value):
        steps += len(dumps([value, keywords["multipleOf"]])) // BYTES_PER_STEP
    return steps


def compile_assertions(keywords: Mapping[str, Any]) -> Subschema:
    errors_of = _Validator(keywords).iter_errors

    def fault(value: Any) -> Mismatch | None:
        for error in errors_of(value):
            if error.validator == "dependentRequired":
                return next(
                    Mismatch((name,), f"is required when {dumps(given)} is given")
                    for given, names in error.validator_value.items()
                    for name in names
                    if given in value and name not in value
                )
            return Mismatch((), _MESSAGES[error.validator].format(dumps(error.validator_value)))
        return None

    return fault


def contains(value: Json, element: Subschema, least: int, most: int | None) -> bool:
    """Whether the number of elements that match lies within the bounds."""
    schema = {"contains": {"subschema": element}, "minContains": least}
    return bool(
        _Validator(schema | ({} if most is None else {"maxContains": most})).is_valid(value)
    )


def conditional_fault(value: Json, branches: Mapping[str, Subschema]) -> Mismatch | None:
    """What is wrong with a value under `if`, `then` and `else`, which are the keys given."""
    schema = {keyword: {"subschema": branch} for keyword, branch in branches.items()}
    for error in _Validator(schema).iter_errors(value):
        verb = "holds" if error.schema_path[0] == "then" else "does not hold"
        return Mismatch(
            error.cause.path, f'{error.cause.message} (since the schema\'s "if" {verb})'
        )
    return None
