"""Templates, and the expression language inside them.

Text becomes tokens (`lexer`), a tree (`parser`, `nodes`) and then closures (`compiler`,
`operators`). `templates` does that for each leaf of a JSON value. A new function goes in the module
of `functions` for its subject.
"""

from stepwell_schema.expressions.errors import EvaluationError
from stepwell_schema.expressions.templates import Template, compile_expression, compile_template
from stepwell_schema.expressions.text import has_interpolation, is_typed_leaf
from stepwell_schema.values import scalar_text

__all__ = [
    "EvaluationError",
    "Template",
    "compile_expression",
    "compile_template",
    "has_interpolation",
    "is_typed_leaf",
    "scalar_text",
]
