"""The built-in JSONLogic operators. Each compiles a call into a Python function of a `Scope`.

They give datalogic's results, except that numbers are exact. datalogic itself cannot do that,
since it holds every number in 64 bits. It is called only for dates and durations.
"""

from stepwell_engine.rules.operators import (
    arithmetic,
    arrays,
    comparison,
    control,
    text,
    times,
    variables,
)
from stepwell_engine.rules.operators.calls import Operator

OPERATORS: dict[str, Operator] = {
    **arithmetic.OPERATORS,
    **arrays.OPERATORS,
    **comparison.OPERATORS,
    **control.OPERATORS,
    **text.OPERATORS,
    **times.OPERATORS,
    **variables.OPERATORS,
}
BUILT_IN_OPERATORS = frozenset({*OPERATORS, "secret"})
