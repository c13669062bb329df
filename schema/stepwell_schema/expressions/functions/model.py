"""What is known of a function: its documentation, its type rule and its evaluation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from stepwell_schema.expressions.runtime import Evaluation
from stepwell_schema.types.model import STRING, UNKNOWN, Type, array_of, object_of
from stepwell_schema.values import Json

Callback: TypeAlias = Callable[[Evaluation, Json, int], Json]
"""A compiled lambda, called with an element and its index."""

ARRAY = array_of(UNKNOWN)
OBJECT = object_of({})
STRINGS = array_of(STRING)


class LambdaGiving(NamedTuple):
    """A lambda over the elements of the first argument."""

    result: Type


Form: TypeAlias = tuple[Type | LambdaGiving, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Function:
    usage: str
    summary: str
    takes: list[Form]
    """Each form in which it can be called."""
    repeats_last: bool = False
    """It takes any number of further arguments like its last."""
    parsers: Mapping[int, Callable[[str], object]] = field(default_factory=dict)
    """By position, what parses an argument that has a syntax of its own, or raises `ValueError`.

    The checker tries it on an argument that is written as a literal.
    """
    pattern_index: int | None = None
    """The position of an argument that is a regular expression, which must be a literal."""
    gives: Type | Callable[..., Type]
    """Its result, or a rule that takes the type of each argument, a lambda's being its result."""
    reads_elements: bool = False
    """Its result tells of the elements' values, so a secret element makes it secret."""
    reads_all_parts: bool = False
    """A secret at any depth of its argument makes its result secret."""
    evaluate: Callable[..., Json]
    """Takes the `Evaluation`, then each argument's value, or its `Callback`."""

    def forms(self, count: int) -> list[Form]:
        """The forms that have this many arguments."""
        forms = self.takes
        if self.repeats_last:
            forms = [form + form[-1:] * (count - len(form)) for form in forms]
        return [form for form in forms if len(form) == count]

    @property
    def lambda_index(self) -> int | None:
        return 1 if isinstance(self.takes[0][-1], LambdaGiving) else None
