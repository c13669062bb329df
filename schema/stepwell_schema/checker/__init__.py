"""The static checker. It gives every expression a type, and evaluates none.

`flow` finds what is known on entry to each task, `scope` the names that a template can read there,
and `expressions` the types, narrowed by `guards`. `analysis` runs them over a whole definition.
"""

from stepwell_schema.checker.analysis import Inference, check_types, infer

__all__ = ["Inference", "check_types", "infer"]
