"""The functions that an expression can call, in one module for each subject.

The parser, the compiler, the checker and the manual all follow `FUNCTIONS`.
"""

from stepwell_schema.expressions.functions import (
    arithmetic,
    arrays,
    encodings,
    matching,
    objects,
    strings,
    times,
)
from stepwell_schema.expressions.functions.matching import MAX_PATTERNS
from stepwell_schema.expressions.functions.model import Callback, Form, Function, LambdaGiving

__all__ = ["FUNCTIONS", "MAX_PATTERNS", "Callback", "Form", "Function", "LambdaGiving"]

FUNCTIONS: dict[str, Function] = {
    **arrays.FUNCTIONS,
    **objects.FUNCTIONS,
    **arithmetic.FUNCTIONS,
    **strings.FUNCTIONS,
    **matching.FUNCTIONS,
    **encodings.FUNCTIONS,
    **times.FUNCTIONS,
}
